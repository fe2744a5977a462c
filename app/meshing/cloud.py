"""Depth maps merged into one cloud of coloured points with normals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from app.geometry.arrays import Floats, Image, Mask
from app.mapping.cells import cell_means, cell_owners
from app.mapping.threads import on_all_cores
from app.mapping.views import DepthMap

_MERGE_EVERY_POINTS = 2_000_000
_BOUNDS_CELLS = 400
_MAX_SLOPE = 10.0  # Depth gained for each unit sideways. A steeper step crosses an edge.
_OUTWEIGHED_SPACINGS = 4.0
_MIN_WEIGHT_SHARE = 0.2  # Of the weight that is usual nearby.
_MIN_SIGHTINGS_SHARE = 0.04
_MIN_FACING = 0.25  # The cosine between a point's normal and the ray that measured it.


@dataclass(frozen=True, eq=False)
class Cloud:
    samples: Floats  # N x 10: position, normal, colour, and the width of the pixel that measured it.
    weights: Floats
    spacing: float

    @property
    def points(self) -> Floats:
        return self.samples[:, :3]

    @property
    def normals(self) -> Floats:
        """Towards the cameras that saw each point."""
        return _unit(self.samples[:, 3:6])

    @property
    def colours(self) -> Image:
        return self.samples[:, 6:9].round().astype(np.uint8)

    @property
    def pixel_widths(self) -> Floats:
        return self.samples[:, 9]

    def __len__(self) -> int:
        return len(self.samples)

    def where(self, kept: Mask) -> Cloud:
        return Cloud(self.samples[kept], self.weights[kept], self.spacing)

    def thinned(self, spacing: float) -> Cloud:
        return Cloud(*cell_means(self.points, self.samples, self.weights, spacing), spacing)

    def without_outweighed(self) -> Cloud:
        """Drops the haze that poor views leave round a well-measured surface, and what very few of many views saw."""
        owners = cell_owners(self.points, _OUTWEIGHED_SPACINGS * self.spacing)
        weights = self.weights.astype(float)
        usual = np.bincount(owners, weights**2) / np.bincount(owners, weights)
        sightings = np.bincount(owners, weights * self.pixel_widths.astype(float) ** 4)[owners]
        well_seen = sightings >= _MIN_SIGHTINGS_SHARE * np.median(sightings)
        return self.where(well_seen & (weights >= _MIN_WEIGHT_SHARE * usual[owners]))

    def at_most(self, count: int) -> Cloud:
        cloud = self
        while len(cloud) > count:
            cloud = self.thinned(cloud.spacing * 1.05 * math.sqrt(len(cloud) / count))
        return cloud


def merge(maps: Iterable[DepthMap], spacing: float, bounds: shapely.Polygon | None) -> Cloud:
    """One point for each cell of `spacing`, or for a larger cell if there would be millions."""
    parts = [Cloud(np.empty((0, 10), np.float32), np.empty(0, np.float32), spacing)]
    inside = None if bounds is None else _inside_test(bounds)

    def points_of(measured: DepthMap) -> Cloud:
        part = _oriented_points(measured)
        return (part.where(inside(part.points)) if inside else part).thinned(spacing)

    for part in on_all_cores(points_of, maps):
        parts.append(part)
        if sum(map(len, parts[1:])) > _MERGE_EVERY_POINTS:
            parts = [_joined(parts).at_most(_MERGE_EVERY_POINTS)]
    cloud = _joined(parts)
    return cloud.without_outweighed() if len(cloud) else cloud


def _inside_test(bounds: shapely.Polygon) -> Callable[[Floats], Mask]:
    """Looks points up in a grid, which is much quicker than asking the polygon about millions."""
    low, high = np.reshape(bounds.bounds, (2, 2))
    across, down = np.linspace(low, high, _BOUNDS_CELLS).T
    grid = np.pad(shapely.contains_xy(bounds, across[:, None], down), 1)

    def inside(points: Floats) -> Mask:
        cells = (points[:, :2] - low) / (high - low) * (_BOUNDS_CELLS - 1) + 1.5
        return grid[tuple(np.clip(cells, 0, _BOUNDS_CELLS + 1).astype(int).T)]

    return inside


def _joined(parts: Sequence[Cloud]) -> Cloud:
    samples, weights = np.vstack([part.samples for part in parts]), np.concatenate([part.weights for part in parts])
    return Cloud(samples, weights, 0.0).thinned(parts[0].spacing)


def _oriented_points(measured: DepthMap) -> Cloud:
    view, points = measured.view, measured.points_camera()
    # Both tangents are averaged over a window, leaving out the steps that cross a hole or an edge.
    across, down = (cv2.blur(_steps(points, axis, view.camera.fx), (5, 5)) for axis in (1, 0))
    known = _without_rim(measured.depth > 0)
    points, normals = points[known], _unit(np.cross(down[known], across[known]))
    facing = -np.sum(normals * _unit(points), axis=1)
    pose, widths = view.mission_from_camera, points[:, 2] / view.camera.fx
    samples = np.column_stack([pose.apply(points), normals @ pose.rotation.T, view.image[known], widths])
    return Cloud(samples.astype(np.float32), facing / widths**2, 0.0).where(facing > _MIN_FACING)


def _without_rim(known: Mask) -> Mask:
    """Stereo fattens an outline by about a pixel. The rims of pinholes stay."""
    solid = cv2.morphologyEx(known.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    return known & (cv2.erode(solid, np.ones((3, 3), np.uint8)) > 0)


def _steps(points: Floats, axis: int, focal_px: float) -> Floats:
    steps = np.diff(points, axis=axis, append=np.float32(0))
    steps[np.abs(steps[..., 2]) >= points[..., 2] * (_MAX_SLOPE / focal_px)] = 0
    return steps


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-30))
