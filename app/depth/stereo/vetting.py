"""Holds another method's depth to the tests that the default stereo's own must pass."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.depth.interface import DepthRange
from app.depth.stereo.sweep import Level, SweepStereo, blank_patches, depth_where, inherited, trusted
from app.depth.stereo.sweep_cpu import CpuEngine
from app.geometry.arrays import Floats, Mask
from app.mapping.views import DepthMap, View

_ENGINE = CpuEngine()


def vetted(view: View, sources: Sequence[View], depths: DepthRange, inverse_depth: Floats, known: Mask) -> DepthMap:
    """Of the `known` pixels, those that the sources bear out. The view's sides must be even."""
    coarse, fine = SweepStereo(halvings=1).levels(view, sources, 1 / depths.near, 1 / depths.far)
    halved = np.asarray(cv2.resize(inverse_depth, coarse.grey.shape[::-1], interpolation=cv2.INTER_AREA), np.float32)
    # Where fine texture drowns in noise, a match at half the size will do.
    cost = np.minimum(_cost(fine, inverse_depth), inherited(_ENGINE, _cost(coarse, halved), halved, 2 * fine.step))
    projections, sizes, *_ = fine.arrays
    parallax_px = _ENGINE.parallax_px(projections, sizes, inverse_depth)
    known = known & trusted(_ENGINE, inverse_depth, cost, parallax_px, view.camera, depths) & ~blank_patches(fine.grey)
    return DepthMap(view, depth_where(known, inverse_depth))


def _cost(level: Level, inverse_depth: Floats) -> Floats:
    projections, _, _, grey, *source_greys = level.arrays
    return _ENGINE.costs(grey, source_greys, projections, inverse_depth, np.zeros(1))[:, 0]
