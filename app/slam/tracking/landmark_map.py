"""The tracker's working map: views, the landmarks that they see, and the frames between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats, Image, Ints, Mask
from app.geometry.camera import Camera
from app.geometry.pose import Pose, Similarity
from app.slam.tracking.bundle import Bundle, Points, Solution, locate
from app.slam.tracking.patches import PATCH_SIDE

OUTLIER_PX = 2.5
_MEASURED_SHARE = 0.05  # A landmark has a depth once a pixel of noise moves it by less than this.

_LANDMARK = np.dtype(
    [
        ("anchor", np.int64),  # The view that first saw it. It moves with that view.
        ("coordinates", float, 3),  # (a, b, inverse depth) in the anchor's frame.
        ("expected", float),  # The inverse depth of the scene when it was first seen.
        ("sigma", float),  # Of the inverse depth.
        ("noise", float),  # How many pixels it strays. More than one only where the scene sways.
        ("patch", np.uint8, (PATCH_SIDE, PATCH_SIDE)),
    ]
)


@dataclass(eq=False)
class View:
    """A keyframe. Views of one segment share a frame and a scale; a loss of tracking starts another."""

    index: int
    name: str
    stamp_s: float
    segment: int
    pose: Pose  # map_from_camera
    ids: Ints
    pixels: Floats
    thumbnail: Floats
    scale: float = 1.0  # The product of all rescalings since it was made.

    def see(self, ids: Ints, pixels: Floats) -> None:
        new = ~np.isin(ids, self.ids)
        self.ids, self.pixels = np.concatenate([self.ids, ids[new]]), np.concatenate([self.pixels, pixels[new]])


@dataclass(frozen=True, eq=False)
class Sighting:
    """Enough of an ordinary frame to place it again after the map has moved."""

    name: str
    stamp_s: float
    view: View
    view_from_camera: Pose  # In the view's first scale.
    ids: Ints
    pixels: Floats

    @property
    def rough_pose(self) -> Pose:
        offset = self.view_from_camera
        return self.view.pose @ Pose(offset.rotation, offset.translation * self.view.scale)


@dataclass(frozen=True, eq=False)
class Selection:
    """A bundle, and where in the map its parts came from."""

    bundle: Bundle
    views: Sequence[View]
    ids: Ints


class LandmarkMap:
    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.views: list[View] = []
        self._store = np.zeros(4096, _LANDMARK)
        self.landmarks = self._store[:0]

    def segment(self, number: int) -> list[View]:
        return [view for view in self.views if view.segment == number]

    def add_landmarks(self, view: View, pixels: Floats, patches: Image, inverse_depth: Floats | float) -> Ints:
        first, end = len(self.landmarks), len(self.landmarks) + len(pixels)
        if end > len(self._store):
            self._store = np.concatenate([self.landmarks, np.zeros(end, _LANDMARK)])
        self.landmarks = self._store[:end]
        new = self.landmarks[first:]
        new["anchor"], new["patch"], new["expected"], new["sigma"] = view.index, patches, inverse_depth, inverse_depth
        new["coordinates"], new["noise"] = self.camera.rays(pixels), 1.0
        new["coordinates"][:, 2] = inverse_depth
        ids = np.arange(first, end)
        view.see(ids, pixels)
        return ids

    def restore(self, camera: Camera, views: Sequence[View], landmarks: np.ndarray) -> None:
        self.camera, self.views = camera, list(views)
        self._store = self.landmarks = landmarks

    def forget_views_from(self, index: int) -> None:
        del self.views[index:]
        self.landmarks = self.landmarks[: np.searchsorted(self.landmarks["anchor"], index)]

    def points(self, ids: Ints) -> Points:
        anchors = self.landmarks["anchor"][ids]
        used = np.bincount(anchors) > 0
        rotations, centres = _stack([self.views[anchor] for anchor in np.flatnonzero(used).tolist()])
        rows = (np.cumsum(used) - 1)[anchors]
        return Points(rotations[rows], centres[rows], self.landmarks["coordinates"][ids])

    def measured(self, ids: Ints) -> Mask:
        return self.landmarks["sigma"][ids] < _MEASURED_SHARE * self.landmarks["coordinates"][ids, 2]

    def positions(self, ids: Ints) -> Floats:
        """Where measured landmarks are."""
        points = self.points(ids)
        return directions_from(np.zeros(3), points) / points.coordinates[:, 2:]

    def inverse_depths(self, ids: Ints, pose: Pose) -> Floats:
        points = self.points(ids)
        return points.coordinates[:, 2] / (directions_from(pose.translation, points) @ pose.rotation[:, 2])

    def locate(self, guess: Pose, ids: Ints, pixels: Floats) -> tuple[Pose, Floats]:
        return locate(self.camera, guess, self.points(ids), self.landmarks["sigma"][ids], pixels, self._noise(ids))

    def _noise(self, ids: Ints) -> Floats | None:
        noise = self.landmarks["noise"][ids]
        return noise if noise.max(initial=1.0) > 1 else None

    def place(self, sighting: Sighting) -> Pose:
        if sighting.name == sighting.view.name:
            return sighting.view.pose
        return self.locate(sighting.rough_pose, sighting.ids, sighting.pixels)[0]

    def select(self, free: Sequence[View], held: Sequence[View]) -> Selection | None:
        """The landmarks that the `free` views see, with every sighting of them in both lists."""
        views = [*held, *free]
        seen = np.concatenate([view.ids for view in views])
        pose_of = np.repeat(np.arange(len(views)), [len(view.ids) for view in views])
        ids, point_of, counts = np.unique(seen, return_inverse=True, return_counts=True)
        wanted = np.zeros(len(ids), dtype=bool)
        wanted[point_of[pose_of >= len(held)]] = True
        wanted &= counts > 1
        if not wanted.any():
            return None
        rows = np.flatnonzero(wanted[point_of])
        rows = rows[np.argsort(point_of[rows], kind="stable")]
        ids = ids[wanted]
        bundle = Bundle(
            self.camera,
            *_stack(views),
            free=np.arange(len(views)) >= len(held),
            points=self.points(ids),
            expected_inverse_depths=self.landmarks["expected"][ids],
            pose_of=pose_of[rows],
            point_of=(np.cumsum(wanted) - 1)[point_of[rows]],
            pixels=np.concatenate([view.pixels for view in views])[rows],
            noise=self._noise(seen[rows]),
        )
        return Selection(bundle, views, ids)

    def accept(self, selection: Selection, solution: Solution) -> None:
        """Takes an adjustment's result, and forgets the sightings that do not fit it."""
        bundle, ids = solution.bundle, selection.ids
        self.camera = bundle.camera
        for view, rotation, centre in zip(selection.views, bundle.rotations, bundle.centres, strict=True):
            view.pose = Pose(rotation, centre)
        anchors = self.points(ids)
        local = np.einsum("nji,nj->ni", anchors.axes, directions_from(anchors.origins, bundle.points))
        depths = np.maximum(local[:, 2], 1e-3)
        self.landmarks["coordinates"][ids] = (
            np.column_stack([local[:, :2], bundle.points.coordinates[:, 2]]) / depths[:, None]
        )
        self.landmarks["sigma"][ids] = solution.inverse_depth_sigmas / depths
        # A point well beyond infinity moves against the scene: it is no point at all.
        impossible = bundle.points.coordinates[:, 2] < -4 * solution.inverse_depth_sigmas
        bad = (solution.errors_px > OUTLIER_PX) | impossible[bundle.point_of]
        bad_poses, bad_ids = bundle.pose_of[bad], ids[bundle.point_of[bad]]
        for row in np.unique(bad_poses):
            view = selection.views[row]
            kept = ~np.isin(view.ids, bad_ids[bad_poses == row])
            view.ids, view.pixels = view.ids[kept], view.pixels[kept]

    def move(self, views: Sequence[View], poses: Sequence[Pose], scales: Floats) -> None:
        """Gives each view a new pose, and scales the depths of the landmarks that it anchors."""
        factors = np.ones(len(self.views))
        for view, pose, scale in zip(views, poses, scales, strict=True):
            view.pose, view.scale, factors[view.index] = pose, view.scale * float(scale), scale
        self.rescale_landmarks(slice(None), factors[self.landmarks["anchor"]])

    def rescale_landmarks(self, ids: Ints | slice, factors: Floats | float) -> None:
        self.landmarks["coordinates"][ids, 2] /= factors
        self.landmarks["expected"][ids] /= factors
        self.landmarks["sigma"][ids] /= factors

    def move_segment(self, number: int, new_from_old: Similarity) -> None:
        views = self.segment(number)
        self.move(views, [new_from_old.move(view.pose) for view in views], np.full(len(views), new_from_old.scale))


def separations(pose: Pose, inverse_depth: float, views: Sequence[View]) -> Floats:
    """Roughly the angle by which each of the views sees the scene differently from `pose`."""
    rotations, centres = _stack(views)
    turns = np.linalg.norm(rotations[:, :, 2] - pose.rotation[:, 2], axis=1)
    return np.linalg.norm(centres - pose.translation, axis=1) * abs(inverse_depth) + turns


def directions_from(eyes: Floats, points: Points) -> Floats:
    """From `eyes` to each point, times its inverse depth: finite even for a point at infinity."""
    bearings = np.einsum("nij,nj->ni", points.axes[:, :, :2], points.coordinates[:, :2]) + points.axes[:, :, 2]
    return bearings + points.coordinates[:, 2:] * (points.origins - eyes)


def _stack(views: Sequence[View]) -> tuple[Floats, Floats]:
    rotations = np.array([view.pose.rotation for view in views]).reshape(-1, 3, 3)
    return rotations, np.array([view.pose.translation for view in views]).reshape(-1, 3)
