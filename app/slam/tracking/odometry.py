"""Follows the camera from frame to frame, and grows the map with keyframes."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from app.geometry.arrays import Floats, Ints
from app.geometry.pose import Pose, Similarity
from app.messages import Frame
from app.slam.pictures import Picture, Pictures, thumbnail
from app.slam.tracking.bundle import adjust
from app.slam.tracking.first_depth import find_first_depth, motions
from app.slam.tracking.landmark_map import OUTLIER_PX, LandmarkMap, Sighting, View, separations
from app.slam.tracking.patches import cut_patches
from app.slam.tracking.recognition import refind
from app.slam.tracking.refinement import same_size
from app.slam.tracking.tracks import Tracks, new_corners

_KEPT_PER_FRAME = 120  # Tracks remembered for placing an ordinary frame again.
_EASY_SHARE = 0.7  # Of the tracks. When quick flow keeps fewer, a wider search is tried.
_CALM_PX, _CALM_SHARE = 16.0, 0.85  # With less flow in a frame, and more tracks kept, frames may be skimmed.
_MOST_SKIMMED = 2
_FEWEST_FOR_SCALE = 5
_BACKDROP_GUESSES = 3.0  # What is so many times the deepest guess away holds the heading, but not the scale.
_FLOOR_GUESSES = 0.5  # The floor is guessed to twice the deepest guess.
_SETTLED_SHARE = 0.65  # Of the tracks, that have a depth.
_FIRST_DEPTH_VIEWS = 12


@dataclass(frozen=True)
class OdometryOptions:
    window: int = 6  # The newest views, which each adjustment moves.
    recent: int = 18  # The last views, whose landmarks are looked for again,
    revisited: int = 6  # as are those of so many older views from about the same place.
    baseline_share: float = 0.07  # A keyframe comes after moving this share of the scene's depth,
    surviving_share: float = 0.7  # or when only this share of the tracks is left,
    largest_turn_rad: float = math.inf  # or after turning so far,
    longest_move: float = math.inf  # or after moving so far in the map's units, however deep the scene.
    # New landmarks are first taken to be no further. A far guess for near things would drag the scale along.
    deepest_guess: float = math.inf
    holds_size: bool = False  # Of a young map, which a flight has already given its scale.
    fewest_tracks: int = 15  # With fewer, tracking is lost.


class Odometry:
    """One segment of the map, from its first picture until tracking is lost."""

    def __init__(self, world: LandmarkMap, pictures: Pictures, options: OdometryOptions, picture: Picture) -> None:
        self._world, self._pictures, self._options, self._picture = world, pictures, options, picture
        self.segment = len(world.views)
        self.pose = Pose.identity()
        self.tracks = Tracks()
        self.has_depth = False
        self.unscaled_since: View | None = None  # Set while no depth in view ties the scale to that before this view.
        self.scaled_ids: Ints = np.empty(0, int)  # The landmarks that had a depth by then.
        self.inverse_depth = 1.0  # Of the scene in view.
        self.over_floor: float | None = None  # The camera's height, if it is known and the map's z is up.
        self.recent: deque[View] = deque(maxlen=options.recent)
        self._velocity: Floats = np.zeros(6)  # The turn and the shift of one frame.
        self._skimmed = 0  # Frames since `tracks` were last followed.
        self._is_calm = self._had_depth = False
        self._fresh_views = 0  # How many at the end of `recent` were made in a row, and may be moved.
        self._renewed_at = Pose.identity()  # Relative to the last recent view.
        self._renewed_tracks = 0

    def start(self, frame: Frame) -> bool:
        if len(new_corners(self._picture, self.tracks.pixels)) < 3 * self._options.fewest_tracks:
            return False
        self._add_view(frame, [])
        return True

    def follow(self, frame: Frame, picture: Picture) -> bool:
        """False if the frame could not be placed. The tracks stay as they were, so the next frame may be tried."""
        if len(self.tracks) < self._options.fewest_tracks:
            return False
        guess = self._expected_pose()
        guesses = self._expected_pixels(self.tracks, guess)
        pose, tracks = self._located(guess, self.tracks.followed(self._picture, picture, guesses))
        for start, pixels in ((guess, guesses), (self.pose, self.tracks.pixels)):
            if len(tracks) < _EASY_SHARE * len(self.tracks):
                careful = self._located(start, self.tracks.followed_with_care(self._picture, picture, pixels))
                pose, tracks = max((pose, tracks), careful, key=lambda found: len(found[1]))
        if len(tracks) < max(self._options.fewest_tracks, 0.1 * len(self.tracks)):
            self._skimmed, self._is_calm = min(self._skimmed + 1, 2 * _MOST_SKIMMED), False
            return False
        motion = self.pose.inverse() @ pose
        steps, self._skimmed = self._skimmed + 1, 0
        self._velocity = np.append(cv2.Rodrigues(motion.rotation)[0], motion.translation) / steps
        flow_px = np.median(np.linalg.norm(guesses - self.tracks.pixels, axis=1)) / steps
        self._is_calm = self.has_depth and flow_px < _CALM_PX and len(tracks) > _CALM_SHARE * len(self.tracks)
        self.pose, self.tracks, self._picture = pose, tracks, picture
        if self._needs_renewal():
            self._renew(frame)
        return True

    def skim(self, frame: Frame, picture: Picture) -> Sighting | None:
        """Places a frame by a few tracks and leaves them where they were. None if it must be followed in full."""
        if not self._is_calm or self._skimmed >= _MOST_SKIMMED:
            return None
        guess, few = self._expected_pose(), _sample(self.tracks)
        pose, found = self._located(guess, few.followed(self._picture, picture, self._expected_pixels(few, guess)))
        if len(found) < _CALM_SHARE * len(few):
            return None
        self._skimmed += 1
        return self._sighting(frame, pose, found)

    def sighting(self, frame: Frame) -> Sighting:
        return self._sighting(frame, self.pose, _sample(self.tracks))

    def move(self, new_from_old: Similarity) -> None:
        self._world.move_segment(self.segment, new_from_old)
        self.pose = new_from_old.move(self.pose)
        self.inverse_depth /= new_from_old.scale
        self._velocity[3:] *= new_from_old.scale

    def older_views(self) -> list[View]:
        recent = set(self.recent)
        return [view for view in self._world.segment(self.segment) if view not in recent]

    def take_up(self, known: Tracks) -> None:
        """Follows these landmarks too, which were recognised in the present picture."""
        self.tracks = known + self.tracks[~np.isin(self.tracks.ids, known.ids)]
        self.has_depth, self._had_depth, self.unscaled_since = True, True, None
        self.inverse_depth = self.scene_inverse_depth(self._world.inverse_depths(known.ids, self.pose))

    def scene_inverse_depth(self, inverse_depths: Floats) -> float:
        return max(float(np.median(inverse_depths)), 1 / self._options.deepest_guess)

    def keep(self, frame: Frame) -> None:
        """Makes sure that the present frame is a view, and that it sees all the present tracks."""
        if self.recent[-1].name == frame.name:
            self.recent[-1].see(self.tracks.ids, self.tracks.pixels)
        else:
            self._add_view(frame, self._revisited_views())

    def _sighting(self, frame: Frame, pose: Pose, tracks: Tracks) -> Sighting:
        ids, pixels = tracks.ids.astype(np.int32), tracks.pixels.astype(np.float32)
        return Sighting(frame.name, frame.stamp_s, self.recent[-1], self._offset(pose), ids, pixels)

    def _expected_pose(self) -> Pose:
        step = self._velocity * (self._skimmed + 1)
        return self.pose @ Pose.from_turn(step[:3], step[3:])

    def _expected_pixels(self, tracks: Tracks, pose: Pose) -> Floats:
        camera = self._world.camera.without_distortion()
        points = camera.rays(tracks.pixels)
        inverse_depths = self._world.inverse_depths(tracks.ids, self.pose)[:, None]
        step = self.pose.inverse() @ pose
        points = (points - inverse_depths * step.translation) @ step.rotation
        points[:, 2] = points[:, 2].clip(0.1)
        return camera.project(points)

    def _located(self, guess: Pose, tracks: Tracks) -> tuple[Pose, Tracks]:
        if len(tracks) < self._options.fewest_tracks:
            return self.pose, Tracks()
        pose, errors_px = self._world.locate(guess, tracks.ids, tracks.pixels)
        if not self.has_depth and np.mean(errors_px < OUTLIER_PX) < _EASY_SHARE:
            # With every depth a guess, a move can pass for a turn, so the pose needs a start from the pictures alone.
            rays = self._world.camera.rays(self.tracks[np.isin(self.tracks.ids, tracks.ids)].pixels)
            for step in motions(rays, self._world.camera.rays(tracks.pixels), self._world.camera.fx):
                start = self.pose @ Pose(step.rotation, step.translation / self.inverse_depth)
                rival = self._world.locate(start, tracks.ids, tracks.pixels)
                pose, errors_px = min((pose, errors_px), rival, key=lambda found: np.log1p(found[1] ** 2).sum())
        # Flow into a blank or unrelated picture goes nowhere, or anywhere, and some of it fits by chance.
        if np.median(errors_px) > 2 * OUTLIER_PX:
            return self.pose, Tracks()
        return pose, tracks[errors_px < 2 * OUTLIER_PX]

    def _offset(self, pose: Pose) -> Pose:
        view = self.recent[-1]
        offset = view.pose.inverse() @ pose
        return Pose(offset.rotation, offset.translation / view.scale)

    def _needs_renewal(self) -> bool:
        step = self._renewed_at.inverse() @ self._offset(self.pose)
        moved = np.linalg.norm(step.translation) * self.recent[-1].scale
        # Until there is depth the pose is a guess, and close views keep it from going far wrong.
        far = moved * self.inverse_depth > self._options.baseline_share * (1.0 if self.has_depth else 0.3)
        far |= step.rotation[2, 2] < math.cos(min(self._options.largest_turn_rad, math.pi))
        far |= moved > self._options.longest_move
        return bool(far or len(self.tracks) < self._options.surviving_share * self._renewed_tracks)

    def _renew(self, frame: Frame) -> None:
        """Takes the creep out of the tracks, finds the landmarks that are back in view, and adds a view if needed."""
        world, grey, revisited = self._world, self._picture.grey, self._revisited_views()
        tracks = self.tracks.anchored(grey, world.landmarks["patch"][self.tracks.ids])
        if len(tracks) < 2 * self._options.fewest_tracks:
            tracks = self.tracks
        dropped = np.setdiff1d(np.concatenate([view.ids for view in (*revisited, *self.recent)]), tracks.ids)
        self.tracks = tracks + refind(world, grey, self.pose, dropped, tracks.pixels, reach_px=3)
        if same := self._view_from_here([*revisited, *list(self.recent)[:-2]]):
            if same in self.recent:
                self.recent.remove(same)
            self.recent.append(same)
            self.pose = world.locate(self.pose, self.tracks.ids, self.tracks.pixels)[0]
            self._fresh_views, self._renewed_at, self._renewed_tracks = 0, self._offset(self.pose), len(self.tracks)
        else:
            self._add_view(frame, revisited)

    def _revisited_views(self) -> list[View]:
        """Older views from about here that are tied to the present tracks, so that no drift lies between."""
        old = self.older_views()
        nearest = np.argsort(separations(self.pose, self.inverse_depth, old), kind="stable")[: self._options.revisited]
        return [old[row] for row in nearest if np.isin(old[row].ids, self.tracks.ids).sum() >= 8]

    def _view_from_here(self, views: list[View]) -> View | None:
        """Going over old ground adds no views, so the map grows with the scene and not with time."""
        if not views or not self.has_depth:
            return None
        apart = separations(self.pose, self.inverse_depth, views)
        view = views[int(apart.argmin())]
        enough = max(6 * self._options.fewest_tracks, 0.7 * self._world.measured(view.ids).sum())
        near = apart.min() < 1.2 * self._options.baseline_share
        near &= np.linalg.norm(view.pose.translation - self.pose.translation) < self._options.longest_move
        return view if near and self._world.measured(self.tracks.ids).sum() >= enough else None

    def _add_view(self, frame: Frame, revisited: list[View]) -> None:
        world, picture, tracks = self._world, self._picture, self.tracks
        index, small = len(world.views), thumbnail(picture)
        view = View(index, frame.name, frame.stamp_s, self.segment, self.pose, tracks.ids, tracks.pixels, small)
        self._pictures.save(index, frame.image)
        world.views.append(view)
        self.recent.append(view)
        self._fresh_views += 1
        self._adjust_window(revisited)
        self.pose, tracks = view.pose, tracks[np.isin(tracks.ids, view.ids)]

        measured = tracks[world.measured(tracks.ids)]
        self._watch_scale(view, measured)
        if len(measured) < self._options.fewest_tracks:
            self.has_depth = False
        elif self.has_depth:
            self.inverse_depth = self.scene_inverse_depth(world.inverse_depths(measured.ids, self.pose))
        corners = new_corners(picture, tracks.pixels)
        ids = world.add_landmarks(view, corners.astype(float), cut_patches(picture.grey, corners), self._guess(corners))
        self.tracks = tracks + Tracks(ids, corners.astype(float), np.tile(np.eye(2), (len(ids), 1, 1)))
        self._renewed_at, self._renewed_tracks = Pose.identity(), len(self.tracks)

    def _guess(self, corners: Ints) -> Floats | float:
        """Their inverse depths. With one depth for a floor that slants away, a move can pass for a turn."""
        if self.over_floor is None or not len(corners):
            return self.inverse_depth
        on_floor = -(self._world.camera.rays(corners.astype(float)) @ self.pose.rotation[2]) / self.over_floor
        return np.where(on_floor > _FLOOR_GUESSES / self._options.deepest_guess, on_floor, self.inverse_depth)

    def _watch_scale(self, view: View, measured: Tracks) -> None:
        inverse_depths = self._world.inverse_depths(measured.ids, self.pose)
        measured = measured[np.abs(inverse_depths) * _BACKDROP_GUESSES > 1 / self._options.deepest_guess]
        if self.unscaled_since:
            if np.isin(measured.ids, self.scaled_ids).sum() >= self._options.fewest_tracks:
                self.unscaled_since = None
        elif self._had_depth and len(measured) < _FEWEST_FOR_SCALE:
            self.unscaled_since = view
            ids = np.arange(len(self._world.landmarks))
            self.scaled_ids = ids[self._world.measured(ids)]
        self._had_depth |= self.has_depth

    def _adjust_window(self, revisited: list[View]) -> None:
        views = [*revisited, *self.recent]
        if not self.has_depth:
            self.has_depth = find_first_depth(self._world, views[-min(self._fresh_views, _FIRST_DEPTH_VIEWS) :])
        settled = self.has_depth and len(views) > 2 * self._options.window
        # Two rounds can leave the map twisted after a turn. With no floor to guess by, many can twist a first climb.
        is_unmeasured = self._world.measured(self.tracks.ids).sum() < _SETTLED_SHARE * len(self.tracks)
        is_turned = self.over_floor is not None and is_unmeasured
        held = max(1, len(views) - min(self._options.window, self._fresh_views))
        if held < len(views) and (selection := self._world.select(views[held:], views[:held])):
            solution = adjust(selection.bundle, rounds=12 if is_turned else 2 if settled else 8)
            holds_size = self._options.holds_size and held == 1 and self.has_depth
            self._world.accept(selection, same_size(selection.bundle, solution) if holds_size else solution)


def _sample(tracks: Tracks) -> Tracks:
    return tracks[np.arange(0, len(tracks), -(-len(tracks) // _KEPT_PER_FRAME) or 1)]
