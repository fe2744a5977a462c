"""Holds another method's depth to the tests that the default stereo's own must pass."""

from collections.abc import Sequence

import numpy as np

from app.depth import sweep
from app.depth.interface import DepthRange
from app.depth.sweep_cpu import CpuEngine
from app.geometry.arrays import Floats, Mask
from app.mapping.views import DepthMap, View


def pixel_step(reference: View, sources: Sequence[View], inverse_depth: float) -> float:
    """The change of inverse depth that moves a typical pixel by one in a typical source."""
    poses = [source.mission_from_camera.inverse() @ reference.mission_from_camera for source in sources]
    projections = [sweep._projection(reference.camera, s.camera, pose) for s, pose in zip(sources, poses, strict=True)]
    return sweep._pixel_step(reference.camera, np.stack(projections), inverse_depth)


def vetted(
    reference: View, sources: Sequence[View], depths: DepthRange, inverse_depth: Floats, known: Mask
) -> DepthMap:
    """Of the `known` pixels, those that match in the sources, in range, with parallax. The sides must be even."""
    engine, nearest, farthest = CpuEngine(), 1 / depths.near, 1 / depths.far
    coarse, fine = sweep.SweepStereo()._levels(reference, sources, nearest, farthest)
    costs = []
    halved = sweep._shrunk(inverse_depth, coarse.grey.shape[::-1])
    for level, surface in ((coarse, halved), (fine, inverse_depth)):
        projections, sizes, _, grey, *source_greys = level.arrays
        costs.append(engine.costs(grey, source_greys, projections, surface, np.zeros(1))[:, 0])
    cost = np.minimum(costs[1], sweep._inherited(engine, costs[0], halved, 2 * fine.step))
    known = (
        known & (engine.blur(cost, (3, 3)) < sweep._MAX_COST) & (inverse_depth > farthest) & (inverse_depth < nearest)
    )
    known &= engine.parallax_px(projections, sizes, inverse_depth) > sweep._MIN_PARALLAX_PX
    known &= ~sweep._on_edge(engine, inverse_depth, reference.camera) & ~sweep._blank(fine.grey)
    return DepthMap(reference, sweep._without_islands(known) / np.maximum(inverse_depth, np.float32(1e-12)))
