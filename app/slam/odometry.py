"""Follows the camera from frame to frame, and grows the map with keyframes."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from app.geometry.arrays import Floats, Image
from app.geometry.pose import Pose, Similarity
from app.messages import Frame
from app.slam.bundle import adjust
from app.slam.first_depth import find_first_depth
from app.slam.landmark_map import OUTLIER_PX, LandmarkMap, Sighting, View, directions_from
from app.slam.patches import cut_patches
from app.slam.pictures import Pictures, thumbnail
from app.slam.recognition import Recognition, refind
from app.slam.tracks import Tracks, new_corners

_KEPT_PER_FRAME = 150  # Tracks remembered for placing an ordinary frame again.


@dataclass(frozen=True)
class OdometryOptions:
    window: int = 8  # The newest views, which each adjustment moves.
    neighbourhood: int = 30  # The newest views, whose landmarks are looked for again.
    baseline_share: float = 0.05  # A keyframe comes after moving this share of the scene's depth,
    surviving_share: float = 0.7  # or when only this share of the tracks is left.
    fewest_tracks: int = 15  # With fewer, tracking is lost.


class Odometry:
    """One segment of the map, from its first picture until tracking is lost."""

    def __init__(self, world: LandmarkMap, pictures: Pictures, options: OdometryOptions) -> None:
        self._world, self._pictures, self._options = world, pictures, options
        self.segment = len(world.views)
        self.pose = Pose.identity()
        self.tracks = Tracks()
        self.has_depth = False
        self.nearby: deque[View] = deque(maxlen=options.neighbourhood)
        self._grey: Image = np.empty((0, 0), np.uint8)
        self._turn = np.eye(3)  # Between the last two frames.
        self._inverse_depth = 1.0
        self._fresh_views = 0  # How many at the end of `nearby` were made in a row, and may be moved.

    def start(self, frame: Frame, grey: Image) -> bool:
        if len(new_corners(grey, self.tracks.pixels)) < 3 * self._options.fewest_tracks:
            return False
        self._grey = grey
        self._add_view(frame)
        return True

    def follow(self, frame: Frame, grey: Image) -> bool:
        """False if the frame could not be placed. Nothing changes then, so the next frame may be tried."""
        for turn in (self._turn, np.eye(3)):
            guess = self.pose @ Pose(turn, np.zeros(3))
            tracks = self.tracks.followed(self._grey, grey, self._turned_pixels(turn))
            if len(tracks) >= len(self.tracks) / 2:
                break
        if len(tracks) < self._options.fewest_tracks:
            return False
        pose, errors_px = self._world.locate(guess, tracks.ids, tracks.pixels)
        fitting = errors_px < 2 * OUTLIER_PX
        if fitting.sum() < max(self._options.fewest_tracks, 0.4 * len(tracks)):
            return False
        # Made a true rotation again, because rounding that is fed back doubles with every frame.
        self._turn = Rotation.from_matrix(self.pose.rotation.T @ pose.rotation).as_matrix()
        self.pose, self.tracks, self._grey = pose, tracks[fitting], grey
        if self._needs_view():
            self._add_view(frame)
        return True

    def sighting(self, frame: Frame) -> Sighting:
        view = self.nearby[-1]
        offset = view.pose.inverse() @ self.pose
        sample = self.tracks[np.arange(0, len(self.tracks), -(-len(self.tracks) // _KEPT_PER_FRAME) or 1)]
        offset = Pose(offset.rotation, offset.translation / view.scale)
        return Sighting(frame.name, frame.stamp_s, view, offset, sample.ids, sample.pixels.astype(np.float32))

    def move(self, new_from_old: Similarity) -> None:
        self._world.move_segment(self.segment, new_from_old)
        self.pose = new_from_old.move(self.pose)
        self._inverse_depth /= new_from_old.scale

    def rejoin(self, frame: Frame, known: Recognition) -> None:
        """Makes this segment part of the one in which the present picture was recognised."""
        scale = self._scale_to(known)
        rotation = known.pose.rotation @ self.pose.rotation.T
        self.move(Similarity(scale, rotation, known.pose.translation - scale * rotation @ self.pose.translation))
        older = self._world.segment(known.view.segment)
        for view in self._world.segment(self.segment):
            view.segment = known.view.segment
        self.segment, self.has_depth = known.view.segment, True
        neighbours = sorted(older, key=lambda view: abs(view.index - known.view.index))[: self._options.window]
        own = list(self.nearby)[-self._options.window :]
        self.nearby.clear()
        self.nearby.extend([*neighbours, *own])
        self.tracks = known.tracks + self.tracks
        if own[-1].name == frame.name:
            own[-1].see(known.tracks.ids, known.tracks.pixels)
        else:
            self._add_view(frame)

    def _scale_to(self, known: Recognition) -> float:
        """Compares the depths of neighbouring landmarks of the two segments."""
        theirs = self._inverse_depths(known.tracks, known.pose)
        own = self.tracks[self._world.measured(self.tracks.ids)]
        if not self.has_depth or len(own) < self._options.fewest_tracks:
            return self._inverse_depth / float(np.median(theirs))
        nearest = np.linalg.norm(known.tracks.pixels[:, None] - own.pixels, axis=2).argmin(axis=1)
        return float(np.median(self._inverse_depths(own, self.pose)[nearest] / theirs))

    def _turned_pixels(self, turn: Floats) -> Floats:
        camera = self._world.camera.without_distortion()
        return camera.project(camera.rays(self.tracks.pixels) @ turn)

    def _inverse_depths(self, tracks: Tracks, pose: Pose) -> Floats:
        points = self._world.points(tracks.ids)
        return points.coordinates[:, 2] / (directions_from(pose.translation, points) @ pose.rotation[:, 2])

    def _needs_view(self) -> bool:
        last, options = self.nearby[-1], self._options
        moved = np.linalg.norm(self.pose.translation - last.pose.translation) * self._inverse_depth
        # Until there is depth the pose is a guess, and close views keep it from going far wrong.
        far = moved > options.baseline_share * (1.0 if self.has_depth else 0.4)
        return bool(far or len(self.tracks) < options.surviving_share * len(last.ids))

    def _add_view(self, frame: Frame) -> None:
        world, grey = self._world, self._grey
        tracks = self._steadied_tracks()
        view = View(
            len(world.views), frame.name, frame.stamp_s, self.segment, self.pose, tracks.ids, tracks.pixels,
            thumbnail(grey),
        )  # fmt: skip
        self._pictures.save(view.index, frame.image)
        world.views.append(view)
        self.nearby.append(view)
        self._fresh_views += 1
        self._adjust_window()
        self.pose, tracks = view.pose, tracks[np.isin(tracks.ids, view.ids)]

        measured = tracks[world.measured(tracks.ids)]
        if len(measured) < self._options.fewest_tracks:
            self.has_depth = False
        elif self.has_depth:
            self._inverse_depth = float(np.median(self._inverse_depths(measured, self.pose)))
        corners = new_corners(grey, tracks.pixels)
        ids = world.add_landmarks(view, corners.astype(float), cut_patches(grey, corners), self._inverse_depth)
        self.tracks = tracks + Tracks(ids, corners.astype(float), np.tile(np.eye(2), (len(ids), 1, 1)))

    def _steadied_tracks(self) -> Tracks:
        """The tracks without their creep, and with the landmarks that have come back into view."""
        if not self.nearby:
            return self.tracks
        tracks = self.tracks.anchored(self._grey, self._world.landmarks["patch"][self.tracks.ids])
        if len(tracks) < 2 * self._options.fewest_tracks:
            tracks = self.tracks
        dropped = np.setdiff1d(np.concatenate([view.ids for view in self.nearby]), tracks.ids)
        return tracks + refind(self._world, self._grey, self.pose, dropped, tracks.pixels, reach_px=3)

    def _adjust_window(self) -> None:
        views = list(self.nearby)
        if not self.has_depth and find_first_depth(self._world, views[-min(self._fresh_views, 12) :]):
            self.has_depth = True
        held = max(1, len(views) - min(self._options.window, self._fresh_views))
        if selection := self._world.select(views[held:], views[:held]):
            self._world.accept(selection, adjust(selection.bundle, rounds=4))
