"""Multi-view stereo by a coarse-to-fine sweep in inverse depth.

The coarsest level sweeps planes through the whole range. Each finer level sweeps a few copies of the surface found so
far, so its windows follow slanted ground. Nothing is rectified: a baseline may point anywhere, even straight ahead.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from app.depth import kernels
from app.depth.brackets import bracket_of
from app.depth.interface import BracketedMap, DepthRange
from app.geometry.arrays import Floats, Mask
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, View

_MIN_PLANES = 16
_STEP_PENALTY, _JUMP_PENALTY = 0.2, 1.5
_MAX_COST = 0.45
_INHERITANCE_COST = 0.2
_EDGE_STEPS = 3.5
_MIN_PARALLAX_PX = 10.0  # With less, a fifth of a pixel is over 2 % of the depth.
_MAX_SLOPE = 12.0  # Depth gained for each unit sideways. Anything steeper is an edge between two surfaces.
_BLANK_CONTRAST = 3  # Grey levels within 3 x 3 pixels.
_BLANK_PATCH_SHARE = 0.04  # Of the picture. A smaller blank patch takes its depth from around it,
_BLACK_PATCH_PX = 7  # unless it is black, and so probably a gap.
_BLACK_GREY = 16 - 128
_MIN_ISLAND_SHARE = 5e-4


@dataclass(frozen=True)
class SweepStereo:
    halvings: int = 1  # Between the views' size and the level that sweeps the whole range.
    max_planes: int = 56
    refinements: int = 5  # Copies of the surface at each finer level, about a pixel apart.
    brackets: bool = False  # Also say how near each pixel may be, for free space.

    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        greys = [_grey(view) for view in (reference, *sources)]
        coarsest = _Level(reference, sources, greys, self.halvings)
        nearest, farthest = 1 / depths.near, 1 / depths.far
        middle = (nearest + farthest) / 2
        planes = int(np.clip((nearest - farthest) / coarsest.pixel_step(middle), _MIN_PLANES, self.max_planes))
        level = coarsest
        inverse_depths = np.linspace(farthest, nearest, planes)
        costs = level.costs(np.zeros_like(level.grey), inverse_depths)
        inverse_depth, cost = _cheapest(costs, inverse_depths)
        for halvings in reversed(range(self.halvings)):
            level = _Level(reference, sources, greys, halvings)
            step = level.pixel_step(middle)
            offsets = (np.arange(self.refinements) - self.refinements // 2) * step
            surface = _enlarged(inverse_depth, 2 * step)
            inherited_cost = _inherited(cost, inverse_depth, 2 * step)
            shift, cost = _cheapest(level.costs(surface, offsets), offsets)
            # Where fine texture drowns in noise, the coarser match stands.
            inverse_depth = np.where(cv2.blur(cost - inherited_cost, (5, 5)) < 0, surface + shift, surface)
            cost = np.minimum(cost, inherited_cost)
        inverse_depth = np.asarray(cv2.medianBlur(inverse_depth, 3), dtype=np.float32)
        known = (cv2.blur(cost, (3, 3)) < _MAX_COST) & (inverse_depth > farthest) & (inverse_depth < nearest)
        known &= level.parallax_px(inverse_depth) > _MIN_PARALLAX_PX
        known &= ~_blank(level.grey) & ~_on_edge(inverse_depth, reference.camera)
        depth = _without_islands(known) / np.maximum(inverse_depth, np.float32(1e-12))
        if self.brackets:
            return BracketedMap(reference, depth, bracket_of(costs, inverse_depths, coarsest.grey))
        return DepthMap(reference, depth)


class _Level:
    """The reference and its sources at one size."""

    def __init__(self, reference: View, sources: Sequence[View], greys: Sequence[Floats], halvings: int) -> None:
        cameras = [
            view.camera.resized(view.camera.width >> halvings, view.camera.height >> halvings)
            for view in (reference, *sources)
        ]
        self.grey, *self._source_greys = (
            np.asarray(cv2.resize(grey, (camera.width, camera.height), interpolation=cv2.INTER_AREA), dtype=np.float32)
            for grey, camera in zip(greys, cameras, strict=True)
        )
        self._projections = [
            _projection(cameras[0], camera, source.mission_from_camera.inverse() @ reference.mission_from_camera)
            for source, camera in zip(sources, cameras[1:], strict=True)
        ]

    def pixel_step(self, inverse_depth: float) -> float:
        """The change of inverse depth that moves a typical pixel by one in a typical source."""
        height, width = self.grey.shape
        probes = np.array([(x * width, y * height, 1, inverse_depth) for x in (0.2, 0.5, 0.8) for y in (0.2, 0.5, 0.8)])
        rates = []
        for projection in self._projections:
            seen = probes @ projection.T
            rate = (projection[:2, 3] - seen[:, :2] / seen[:, 2:] * projection[2, 3]) / seen[:, 2:]
            rates.append(np.median(np.linalg.norm(rate, axis=1)))
        return 1 / max(float(np.mean(rates)), 1e-9)

    def costs(self, surface: Floats, offsets: Floats) -> Floats:
        """Height x offsets x width: how badly the views match at each inverse depth `surface + offset`."""
        height, width = self.grey.shape
        window = (2 * kernels.RADIUS + 1,) * 2
        mean = np.asarray(cv2.blur(self.grey, window), dtype=np.float32)
        variance = np.maximum(cv2.blur(self.grey * self.grey, window) - mean * mean, 0)
        costs = np.empty((height, len(offsets), width), np.float32)
        across, down, warped, best, second = np.empty((5, height, width), np.float32)
        for label, offset in enumerate(offsets):
            best[:], second[:] = kernels.NO_MATCH, kernels.NO_MATCH
            for projection, grey in zip(self._projections, self._source_greys, strict=True):
                kernels.source_pixels(projection, surface, float(offset), across, down)
                cv2.remap(grey, across, down, cv2.INTER_LINEAR, warped, cv2.BORDER_CONSTANT, (kernels.OUTSIDE,))
                kernels.keep_two_best(self.grey, mean, variance, warped, best, second)
            # Only the two best count, as the other sources may be hidden.
            costs[:, label] = cv2.addWeighted(best, 0.6, second, 0.4, 0) if len(self._projections) > 1 else best
        return costs

    def parallax_px(self, inverse_depth: Floats) -> Floats:
        """How far each pixel lies from where it would at infinity, in the source that shows it best."""
        across, down, far_across, far_down, parallax = np.zeros((5, *inverse_depth.shape), np.float32)
        infinity = np.zeros_like(inverse_depth)
        for projection, grey in zip(self._projections, self._source_greys, strict=True):
            kernels.source_pixels(projection, inverse_depth, 0.0, across, down)
            kernels.source_pixels(projection, infinity, 0.0, far_across, far_down)
            inside = (across >= 0) & (across < grey.shape[1]) & (down >= 0) & (down < grey.shape[0])
            np.maximum(parallax, cv2.magnitude(across - far_across, down - far_down) * inside, out=parallax)
        return parallax


def _cheapest(costs: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """Each pixel's best among the evenly spaced `offsets`, and its cost."""
    labels, cost = kernels.pick_labels(kernels.aggregate(costs, _STEP_PENALTY, _JUMP_PENALTY), costs)
    return float(offsets[0]) + labels * float(offsets[1] - offsets[0]), cost


def _grey(view: View) -> Floats:
    """Centred on zero, which keeps float32 sums of squares exact enough."""
    return cv2.cvtColor(view.image.astype(np.float32), cv2.COLOR_RGB2GRAY) - np.float32(128)


def _projection(reference: Camera, source: Camera, source_from_reference: Pose) -> Floats:
    at_infinity = source.matrix @ source_from_reference.rotation @ np.linalg.inv(reference.matrix)
    return np.column_stack([at_infinity, source.matrix @ source_from_reference.translation]).astype(np.float32)


def _enlarged(inverse_depth: Floats, step: float) -> Floats:
    """Twice the size, smooth within each surface, and with the edges between surfaces kept sharp."""
    steps = cv2.bilateralFilter(cv2.medianBlur(inverse_depth, 5) / np.float32(step), 5, 1.5, 2.0)
    blended = cv2.resize(steps, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
    blocky = cv2.resize(steps, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    return np.where(np.abs(blended - blocky) < 0.5, blended, blocky) * np.float32(step)


def _inherited(cost: Floats, inverse_depth: Floats, step: float) -> Floats:
    """What a match counts for at the next finer level. Near an edge nothing, as coarse windows fatten it."""
    change = cv2.morphologyEx(cv2.medianBlur(inverse_depth, 3), cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    worth = np.where(change < _EDGE_STEPS * step, cost + np.float32(_INHERITANCE_COST), np.float32(kernels.NO_MATCH))
    return np.asarray(cv2.resize(worth, None, fx=2, fy=2), dtype=np.float32)


def _blank(grey: Floats) -> Mask:
    """Sky and plain backdrops, right up to their border, where a window would borrow the depth of what it touches."""
    contrast = cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    flat = contrast < _BLANK_CONTRAST
    blank = _patches(flat, round(_BLANK_PATCH_SHARE * np.sqrt(grey.size)))
    blank |= _patches(flat & (grey < _BLACK_GREY), _BLACK_PATCH_PX)
    return cv2.dilate(blank.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0


def _patches(mask: Mask, side_px: int) -> Mask:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((side_px | 1,) * 2, np.uint8)) > 0


def _on_edge(inverse_depth: Floats, camera: Camera) -> Mask:
    change = cv2.morphologyEx(inverse_depth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return change > inverse_depth * np.float32(2 * _MAX_SLOPE / camera.fx)


def _without_islands(known: Mask) -> Mask:
    islands = np.asarray(cv2.connectedComponents(known.astype(np.uint8), connectivity=4)[1], dtype=np.int32)
    return known & (np.bincount(islands.ravel()) > _MIN_ISLAND_SHARE * known.size)[islands]
