"""A map of lines, the junctions where they meet, and corners; and its adjustment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from app.geometry.arrays import Floats, Ints
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.slam.plain.segments import axes_of, junctions, lengths_px
from app.slam.plain.sketch import Sketch
from app.slam.tracking.bundle import Bundle, LensPrior, Points, adjust

NO_LINE = -1
_WRONG_PX = 2.5
_TRUSTED_LENGTH_PX = 100.0  # Shorter segments count for less.
_JUNCTION_WEIGHT, _CORNER_WEIGHT = 0.6, 0.6
_USUAL_PARALLAX_PX = 30.0
_LOCATING_ROUNDS = 5
_NEAREST, _FARTHEST = 1e3, 1e-2  # Inverse depths, where the first view's usual depth is 1.


@dataclass(eq=False)
class View:
    index: int
    sketch: Sketch
    pose: Pose
    lines: Ints  # For each segment, the id of its line's first point. The second has the next id.
    corner_ids: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    corners: Floats = field(default_factory=lambda: np.zeros((0, 2)))

    def __post_init__(self) -> None:
        self.junction_segments, self.junctions = junctions(self.sketch.segments)

    def known_lines(self) -> Ints:
        return self.lines[self.lines != NO_LINE]


@dataclass(frozen=True, eq=False)
class _WeightedBundle(Bundle):
    """Each error passes through a 2 x 2 matrix. With one row of it zero, a point need only lie on a line."""

    weights: Floats

    def linearise(self) -> tuple[Floats, Floats]:
        residuals, slopes = super().linearise()
        return np.einsum("nab,nb->na", self.weights, residuals), self.weights @ slopes


class Wireframe:
    """Points are kept as `Points` are. A line is any two of its points, and so needs no solver of its own."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.views: list[View] = []
        self.axes, self.origins, self.coordinates = np.zeros((0, 3, 3)), np.zeros((0, 3)), np.zeros((0, 3))
        self.doubts = np.zeros(0)  # Of each point's depth, as a share, for one pixel of noise.
        self.junction_ids: dict[tuple[int, int], int] = {}

    def positions(self, ids: Ints) -> Floats:
        coordinates = self.coordinates[ids]
        local = np.concatenate([coordinates[..., :2], np.ones_like(coordinates[..., 2:])], axis=-1)
        offsets = np.einsum("...ij,...j->...i", self.axes[ids], local / coordinates[..., 2:].clip(_FARTHEST, _NEAREST))
        return self.origins[ids] + offsets

    def seen_from(self, pose: Pose, ids: Ints) -> tuple[Floats, Floats]:
        """Pixels and depths."""
        points = pose.inverse().apply(self.positions(ids))
        return self.camera.project(points), points[..., 2]

    def add_points(self, pose: Pose, pixels: Floats, depths: Floats) -> Ints:
        ids = len(self.doubts) + np.arange(len(pixels))
        self.axes = np.concatenate([self.axes, np.tile(pose.rotation, (len(ids), 1, 1))])
        self.origins = np.concatenate([self.origins, np.tile(pose.translation, (len(ids), 1))])
        self.coordinates = np.vstack([self.coordinates, np.column_stack([self.camera.rays(pixels)[:, :2], 1 / depths])])
        self.doubts = np.append(self.doubts, np.ones(len(ids)))
        return ids

    def move_points(self, ids: Ints, pose: Pose, positions: Floats) -> None:
        x, y, z = pose.inverse().apply(positions).T
        self.axes[ids], self.origins[ids] = pose.rotation, pose.translation
        self.coordinates[ids] = np.column_stack([x / z, y / z, 1 / z])

    def junctions_of(self, view: View) -> Ints:
        """The id of each junction in the view, or -1."""
        pairs = np.sort(view.lines[view.junction_segments], axis=1).tolist()
        return np.array([self.junction_ids.get(tuple(pair), -1) for pair in pairs], dtype=np.int64)

    def point_ids(self, view: View) -> Ints:
        lines, meeting = view.known_lines(), self.junctions_of(view)
        return np.concatenate([lines, lines + 1, meeting[meeting >= 0], view.corner_ids])

    def errors_px(self, view: View) -> tuple[Floats, Floats]:
        """Of each known line, at the worse end of its segment, and of each corner."""
        lines = self.seen_from(view.pose, ends_of(view.known_lines()))[0]
        offsets = view.sketch.segments[view.lines != NO_LINE] - lines[:, :1]
        across = np.abs(np.einsum("nea,na->ne", offsets, axes_of(lines)[:, 0])).max(axis=1)
        return across, np.linalg.norm(self.seen_from(view.pose, view.corner_ids)[0] - view.corners, axis=1)

    def forget_wrong(self, view: View) -> None:
        line_errors_px, corner_errors_px = self.errors_px(view)
        view.lines[view.lines != NO_LINE] = np.where(line_errors_px < _WRONG_PX, view.known_lines(), NO_LINE)
        right = corner_errors_px < _WRONG_PX
        view.corner_ids, view.corners = view.corner_ids[right], view.corners[right]

    def adjust(
        self,
        held: Sequence[View],
        free: Sequence[View],
        rounds: int,
        slack_px: float = 1.0,
        lens: LensPrior | None = None,
    ) -> float:
        """Moves the `free` views and what they see; errors of theirs past `slack_px` are doubted. Gives the cost."""
        views = [*held, *free]
        rows = [self._observations(view) for view in views]
        pose_of = np.repeat(np.arange(len(views)), [len(ids) for ids, _, _ in rows])
        ids, pixels, weights = (np.concatenate(column) for column in zip(*rows, strict=True))
        moving = pose_of >= len(held)
        weights[moving] /= slack_px
        order = np.lexsort((pose_of, ids))
        order = order[np.isin(ids, ids[moving])[order] & (np.bincount(ids)[ids] > 1)[order]]
        if not len(order):
            return 0.0
        ids, firsts, point_of = np.unique(ids[order], return_index=True, return_inverse=True)
        weights = weights[order]
        # Nothing else keeps a point from sliding along its line.
        weights[firsts, 1] = weights[firsts, 0, ::-1] * (-1, 1)
        bundle = self._bundle(views, len(held), ids, pose_of[order], point_of, pixels[order], weights)
        solution = adjust(bundle, rounds, lens)
        adjusted = solution.bundle
        self.camera, self.coordinates[ids] = adjusted.camera, adjusted.points.coordinates
        self.doubts[ids] = solution.inverse_depth_sigmas / self.coordinates[ids, 2].clip(1e-9)
        for view, rotation, centre in zip(views, adjusted.rotations, adjusted.centres, strict=True):
            view.pose = Pose(rotation, centre)
        return solution.cost

    def locate(self, view: View, slack_px: float) -> None:
        """Moves the view alone. Each landmark counts as far as its depth is known."""
        ids, pixels, weights = self._observations(view)
        weights /= np.hypot(1, _USUAL_PARALLAX_PX * self.doubts[ids])[:, None, None]
        rows = np.arange(len(ids))
        for _ in range(_LOCATING_ROUNDS):
            residuals, slopes = self._bundle([view], 0, ids, 0 * rows, rows, pixels, weights).linearise()
            trust = 1 / np.hypot(slack_px, np.linalg.norm(residuals, axis=1, keepdims=True))
            step = np.linalg.lstsq((slopes[..., :6] * trust[..., None]).reshape(-1, 6), -(residuals * trust).ravel())[0]
            view.pose = view.pose @ Pose.from_turn(step[:3], step[3:])

    def _bundle(
        self, views: list[View], held: int, ids: Ints, pose_of: Ints, point_of: Ints, pixels: Floats, weights: Floats
    ) -> _WeightedBundle:
        return _WeightedBundle(
            self.camera,
            np.array([view.pose.rotation for view in views]),
            np.array([view.pose.translation for view in views]),
            np.arange(len(views)) >= held,
            Points(self.axes[ids], self.origins[ids], self.coordinates[ids]),
            self.coordinates[ids, 2].clip(0.2, _NEAREST),
            pose_of,
            point_of,
            pixels,
            weights,
        )

    def _observations(self, view: View) -> tuple[Ints, Floats, Floats]:
        """Ids, pixels and weights. A line's point is observed at its foot on the segment's own line."""
        ids = self.point_ids(view)
        segments = np.tile(view.sketch.segments[view.lines != NO_LINE], (2, 1, 1))
        axes, middles, spans_px = axes_of(segments), segments.mean(axis=1), lengths_px(segments)
        along_px = np.einsum("na,na->n", self.seen_from(view.pose, ids[: len(segments)])[0] - middles, axes[:, 1])
        # A segment says less of its line the farther the point lies beyond its end.
        trust = np.sqrt(spans_px / _TRUSTED_LENGTH_PX).clip(max=1) / (2 * np.abs(along_px) / spans_px).clip(1)
        meeting = view.junctions[self.junctions_of(view) >= 0]
        point_weights = np.repeat([_JUNCTION_WEIGHT, _CORNER_WEIGHT], [len(meeting), len(view.corners)])
        weights = [axes * [[1], [0]] * trust[:, None, None], point_weights[:, None, None] * np.eye(2)]
        return ids, np.vstack([middles + along_px[:, None] * axes[:, 1], meeting, view.corners]), np.vstack(weights)


def ends_of(lines: Ints) -> Ints:
    return lines[:, None] + np.arange(2)
