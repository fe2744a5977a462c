"""Multi-view stereo by a coarse-to-fine sweep in inverse depth.

The coarsest level sweeps planes through the whole range. Each finer level sweeps a few copies of the surface found so
far, so its windows follow slanted ground. Nothing is rectified: a baseline may point anywhere, even straight ahead.

This is the whole method. An `Engine` does its heavy steps, on the CPU or on a GPU.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from app.depth.interface import BracketedMap, DepthRange
from app.depth.stereo.brackets import bracket_of, plausible_planes
from app.depth.stereo.sweep_engine import Array, Engine
from app.geometry.arrays import Floats, Mask
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, View
from app.networks.sweep_constants import NO_MATCH

_MIN_PLANES = 16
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
        from app.depth.stereo.sweep_cpu import CpuEngine  # Here, so that the GPU's engine can be timed without Numba.

        return self.measure_with(CpuEngine(), reference, sources, depths)

    def measure_with(self, engine: Engine, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        nearest, farthest = 1 / depths.near, 1 / depths.far
        levels = self.levels(reference, sources, nearest, farthest)
        with engine.upload([array for level in levels for array in level.arrays]) as uploaded:
            remaining = iter(uploaded)
            plausible: Sequence[Array] = ()
            for level in levels:
                projections, sizes, offsets, grey, *source_greys = islice(remaining, len(level.arrays))
                if level is levels[0]:
                    costs = engine.costs(grey, source_greys, projections, engine.zeros_like(grey), offsets)
                    inverse_depth, cost = _cheapest(engine, costs, level.offsets)
                    plausible = plausible_planes(engine, costs) if self.brackets else ()
                    continue
                surface = _enlarged(engine, inverse_depth, 2 * level.step)
                inherited_cost = inherited(engine, cost, inverse_depth, 2 * level.step)
                costs = engine.costs(grey, source_greys, projections, surface, offsets)
                shift, cost = _cheapest(engine, costs, level.offsets)
                # Where fine texture drowns in noise, the coarser match stands.
                inverse_depth = engine.where(engine.blur(cost - inherited_cost, (5, 5)) < 0, surface + shift, surface)
                cost = engine.minimum(cost, inherited_cost)
            inverse_depth = engine.median(inverse_depth, 3)
            parallax_px = engine.parallax_px(projections, sizes, inverse_depth)
            known = trusted(engine, inverse_depth, cost, parallax_px, reference.camera, depths)
            blank = blank_patches(levels[-1].grey)  # While a GPU catches up.
            inverse_depth, known, *plausible = engine.download([inverse_depth, known, *plausible])
        depth = depth_where(known & ~blank, inverse_depth)
        if self.brackets:
            return BracketedMap(reference, depth, bracket_of(plausible, levels[0].offsets, levels[0].grey))
        return DepthMap(reference, depth)

    def levels(self, reference: View, sources: Sequence[View], nearest: float, farthest: float) -> list["Level"]:
        """Coarsest first. `nearest` and `farthest` are inverse depths."""
        views = (reference, *sources)
        greys = [_grey(view) for view in views]
        poses = [source.mission_from_camera.inverse() @ reference.mission_from_camera for source in sources]
        levels = []
        for halvings in range(self.halvings, -1, -1):
            sizes = [(view.camera.width >> halvings, view.camera.height >> halvings) for view in views]
            camera, *cameras = (view.camera.resized(*size) for view, size in zip(views, sizes, strict=True))
            projections = np.stack([projection_of(camera, *source) for source in zip(cameras, poses, strict=True)])
            step = pixel_step(camera, projections, (nearest + farthest) / 2)
            if halvings == self.halvings:
                planes = int(np.clip((nearest - farthest) / step, _MIN_PLANES, self.max_planes))
                offsets: Floats = np.linspace(farthest, nearest, planes)
            else:
                offsets = (np.arange(self.refinements) - self.refinements // 2) * step
            grey, *source_greys = (_shrunk(*each) for each in zip(greys, sizes, strict=True)) if halvings else greys
            arrays = [projections, np.array(sizes[1:], np.float32), offsets.astype(np.float32), grey, *source_greys]
            levels.append(Level(grey, step, offsets, arrays))
        return levels


@dataclass(frozen=True, eq=False)
class Level:
    """The reference and its sources at one size."""

    grey: Floats
    step: float
    offsets: Floats  # The inverse depths to try, from the surface found so far.
    arrays: Sequence[Floats]  # All that an engine needs.


def pixel_step(camera: Camera, projections: Floats, inverse_depth: float) -> float:
    """The change of inverse depth that moves a typical pixel by one in a typical source."""
    shares = (0.2, 0.5, 0.8)
    probes = np.array([(x * camera.width, y * camera.height, 1, inverse_depth) for x in shares for y in shares])
    rates = []
    for projection in projections:
        seen = probes @ projection.T
        rate = (projection[:2, 3] - seen[:, :2] / seen[:, 2:] * projection[2, 3]) / seen[:, 2:]
        rates.append(np.median(np.linalg.norm(rate, axis=1)))
    return 1 / max(float(np.mean(rates)), 1e-9)


def _cheapest(engine: Engine, costs: Array, offsets: Floats) -> tuple[Array, Array]:
    """Each pixel's best among the evenly spaced `offsets`, and its cost."""
    labels, cost = engine.pick_labels(engine.aggregate(costs), costs)
    return float(offsets[0]) + labels * float(offsets[1] - offsets[0]), cost


def _grey(view: View) -> Floats:
    """Centred on zero, which keeps float32 sums of squares exact enough."""
    return cv2.cvtColor(view.image.astype(np.float32), cv2.COLOR_RGB2GRAY) - np.float32(128)


def _shrunk(grey: Floats, size: tuple[int, int]) -> Floats:
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), dtype=np.float32)


def projection_of(reference: Camera, source: Camera, source_from_reference: Pose) -> Floats:
    at_infinity = source.matrix @ source_from_reference.rotation @ np.linalg.inv(reference.matrix)
    return np.column_stack([at_infinity, source.matrix @ source_from_reference.translation]).astype(np.float32)


def _enlarged(engine: Engine, inverse_depth: Array, step: float) -> Array:
    """Twice the size, smooth within each surface, and with the edges between surfaces kept sharp."""
    steps = engine.bilateral(engine.median(inverse_depth, 5) / step, 5, 1.5, 2.0)
    blended, blocky = engine.doubled(steps, blend=True), engine.doubled(steps, blend=False)
    return engine.where(abs(blended - blocky) < 0.5, blended, blocky) * step


def inherited(engine: Engine, cost: Array, inverse_depth: Array, step: float) -> Array:
    """What a match counts for at the next finer level. Near an edge nothing, as coarse windows fatten it."""
    change = engine.spread(engine.median(inverse_depth, 3), 7)
    return engine.doubled(engine.where(change < _EDGE_STEPS * step, cost + _INHERITANCE_COST, NO_MATCH), blend=True)


def trusted(
    engine: Engine, inverse_depth: Array, cost: Array, parallax_px: Array, camera: Camera, depths: DepthRange
) -> Array:
    """The pixels that match, within the range, with enough parallax, and not on an edge between surfaces."""
    in_range = (inverse_depth > 1 / depths.far) & (inverse_depth < 1 / depths.near)
    on_edge = engine.spread(inverse_depth, 3) > inverse_depth * float(2 * _MAX_SLOPE / camera.fx)
    return (engine.blur(cost, (3, 3)) < _MAX_COST) & in_range & (parallax_px > _MIN_PARALLAX_PX) & ~on_edge


def depth_where(known: Mask, inverse_depth: Floats) -> Floats:
    return _without_islands(known) / np.maximum(inverse_depth, np.float32(1e-12))


def blank_patches(grey: Floats) -> Mask:
    """Sky and plain backdrops, right up to their border, where a window would borrow the depth of what it touches."""
    contrast = cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    flat = contrast < _BLANK_CONTRAST
    blank = _patches(flat, round(_BLANK_PATCH_SHARE * np.sqrt(grey.size)))
    blank |= _patches(flat & (grey < _BLACK_GREY), _BLACK_PATCH_PX)
    return cv2.dilate(blank.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0


def _patches(mask: Mask, side_px: int) -> Mask:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((side_px | 1,) * 2, np.uint8)) > 0


def _without_islands(known: Mask) -> Mask:
    islands = np.asarray(cv2.connectedComponents(known.astype(np.uint8), connectivity=4)[1], dtype=np.int32)
    return known & (np.bincount(islands.ravel()) > _MIN_ISLAND_SHARE * known.size)[islands]
