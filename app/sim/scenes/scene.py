"""A scene's triangles, and the range queries of the drone's sensors. The ground is a plane through the origin."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from shapely import Geometry, LineString, Polygon

from app.geometry.arrays import Floats, Image, Mask
from app.geometry.pose import Pose
from app.messages import KeyPoint, Vector3

Colour = tuple[float, float, float]
WHITE: Colour = (1.0, 1.0, 1.0)
_DOWN = np.array([0.0, 0.0, -1.0])
FLOOR_M = 0.004  # A floor or paving lies just over the ground, which it hides.
STONES_BELOW_M = 0.15
_GROUND_REACH_M = 200.0
_CELL_M = 0.5


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles of one material, anticlockwise from outside."""

    material: str
    corners_m: Floats  # Triangles x 3 x 3
    uv: Floats  # Triangles x 3 x 2, v up: metres for a built-in material, repeats of the picture for a scene's own.
    normals: Floats  # As the corners.
    tint: Floats  # As the corners: red, green and blue gains.

    def moved(self, pose: Pose) -> Part:
        return replace(self, corners_m=pose.apply(self.corners_m), normals=self.normals @ pose.rotation.T)

    def only(self, kept: Mask) -> Part:
        return Part(self.material, self.corners_m[kept], self.uv[kept], self.normals[kept], self.tint[kept])


@dataclass(frozen=True, eq=False)
class Plot:
    """A piece of the ground that is painted: a field, a road, a yard or a pond."""

    outline_m: Polygon  # Holes do not count.
    colour: Colour
    gravel: float = 0.0  # Its grain: 0 is grass, and 1 is gravel.
    rows_per_m: tuple[float, float] = (0.0, 0.0)  # Of a crop, along x and along y.
    blur_m: float = 0.2


def placed(parts: Iterable[Part], x_m: float, y_m: float, yaw_rad: float = 0.0, z_m: float = 0.0) -> list[Part]:
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    pose = Pose(np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]]), np.array([x_m, y_m, z_m]))
    return [part.moved(pose) for part in parts]


def triangles_of(parts: Iterable[Part]) -> Floats:
    return np.concatenate([part.corners_m for part in parts])


def outline_of(parts: Iterable[Part]) -> Polygon:
    """The convex hull, seen from above."""
    return LineString(triangles_of(parts)[..., :2].reshape(-1, 2)).convex_hull


@dataclass(frozen=True, eq=False)
class Scene:
    seed: int
    target: list[Part]  # In a place to fly through: all that is built there.
    clutter: list[Part]
    towards_sun: Floats
    pictures: Mapping[str, Image] = field(default_factory=dict)  # The materials that a GLB brought.
    slope: tuple[float, float] = (0.0, 0.0)  # How much the ground rises in a metre, along x and along y.
    grass_m: float = 0.0  # The height of long grass.
    goals_m: tuple[Vector3, ...] = ()  # Of a place to fly through. They are the same for every seed.
    junctions: tuple[KeyPoint, ...] = ()  # Each with all its openings, the one that leads back included.
    open_m: Geometry | None = None  # The ground of a place that is inside no wall or closed building.
    ceiling_m: float | None = None  # Indoors.
    buildings_m: tuple[Polygon, ...] = ()  # Of a village: the outlines of its roofs.
    plots: tuple[Plot, ...] = ()  # Later ones cover earlier ones.

    @cached_property
    def target_triangles_m(self) -> Floats:
        return triangles_of(self.target)

    @cached_property
    def triangles_m(self) -> Floats:
        """Everything but the ground."""
        return triangles_of(self.target + self.clutter)

    @cached_property
    def obstacle_triangles_m(self) -> Floats:
        """The same without floors and stones, which a drone may land on or among."""
        tall = [part for part in self.clutter if self._top_m(part.corners_m) > STONES_BELOW_M]
        return triangles_of(self.target + tall)

    @property
    def ground_triangles_m(self) -> Floats:
        corners_m = _GROUND_REACH_M * np.array([[(-1, -1), (1, -1), (1, 1)], [(-1, -1), (1, 1), (-1, 1)]])
        return np.dstack([corners_m, self.ground_m(corners_m)])

    @cached_property
    def outline_m(self) -> Polygon:
        return outline_of(self.target)

    @property
    def centre_m(self) -> Floats:
        """Of the target, on the ground: x and y."""
        return np.array(self.outline_m.centroid.coords[0])

    @property
    def height_m(self) -> float:
        return self._top_m(self.target_triangles_m)

    def on_slope(self, rise_x: float, rise_y: float) -> Scene:
        """From level ground. Every point is lifted as the ground under it is, so that walls stay upright."""
        shear = Pose(np.array([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [rise_x, rise_y, 1.0]]), np.zeros(3))
        target, clutter = (
            [replace(part, corners_m=shear.apply(part.corners_m)) for part in parts]
            for parts in (self.target, self.clutter)
        )
        return replace(self, target=target, clutter=clutter, slope=(rise_x, rise_y))

    def ground_m(self, points_m: Floats) -> Floats:
        """The ground's height under each point, of which only x and y count."""
        return points_m[..., :2] @ self.slope

    def floor_m(self, position_m: Floats) -> float:
        """The height of whatever is straight below."""
        x_m, y_m, z_m = position_m.tolist()
        ground_m = self.slope[0] * x_m + self.slope[1] * y_m
        is_open = self._is_open(math.floor(x_m / _CELL_M), math.floor(y_m / _CELL_M))
        range_m = None if is_open else self.range_m(position_m, _DOWN, reach_m=z_m - ground_m)
        return ground_m if range_m is None else z_m - range_m

    def range_m(self, origin_m: Floats, direction: Floats, reach_m: float) -> float | None:
        """How far along a unit direction the first triangle is, or None if there is none within reach."""
        ends_m = np.array([origin_m, origin_m + reach_m * direction])
        low_m, high_m = self._bounds_m
        near = ((low_m <= ends_m.max(axis=0)[:, None]) & (high_m >= ends_m.min(axis=0)[:, None])).all(axis=0)
        if not near.any():
            return None
        first, second, third = self.triangles_m[near].transpose(1, 0, 2)
        systems = np.stack([second - first, third - first, np.broadcast_to(-direction, first.shape)], axis=-1)
        crossed = np.abs(np.linalg.det(systems)) > 1e-12
        u, v, ranges_m = np.linalg.solve(systems[crossed], (origin_m - first)[crossed, :, None])[..., 0].T
        hits = (u >= 0) & (v >= 0) & (u + v <= 1) & (ranges_m >= 0) & (ranges_m <= reach_m)
        return float(ranges_m[hits].min()) if hits.any() else None

    def _top_m(self, corners_m: Floats) -> float:
        return float((corners_m[..., 2] - self.ground_m(corners_m)).max())

    def _is_open(self, *cell: int) -> bool:
        """Whether nothing stands in a square of the ground, as in most that a drone flies over."""
        if cell not in self._open_cells:
            low_m, high_m = self._bounds_m
            corner_m = _CELL_M * np.array(cell)[:, None]
            self._open_cells[cell] = not ((low_m[:2] <= corner_m + _CELL_M) & (high_m[:2] >= corner_m)).all(0).any()
        return self._open_cells[cell]

    @cached_property
    def _open_cells(self) -> dict[tuple[int, ...], bool]:
        return {}

    @cached_property
    def _bounds_m(self) -> tuple[Floats, Floats]:
        return self.triangles_m.min(axis=1).T.copy(), self.triangles_m.max(axis=1).T.copy()
