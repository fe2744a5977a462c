"""Keeps the depths that other views confirm."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from app.geometry.arrays import Floats
from app.mapping.views import DepthMap

_SEEN_THROUGH = 3.0  # Tolerances. A view that measures this much further saw nothing at the point.
_FEW_WITNESSES = 3  # Where no more than this many measured anything, one vote is all that can be had.

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def confirmed(measured: DepthMap, others: Sequence[DepthMap], min_votes: int, tolerance: float) -> DepthMap:
    """Depths that `min_votes` others share, to within that part of the depth, and that no more than those see through.

    Each is averaged with the views that agree.
    """
    view = measured.view
    votes, vetoes, witnesses, excess = np.zeros((4, *measured.depth.shape), np.float32)
    for other in others:
        other_from_camera = other.view.mission_from_camera.inverse() @ view.mission_from_camera
        matrix = other.view.camera.matrix
        at_infinity = matrix @ other_from_camera.rotation @ np.linalg.inv(view.camera.matrix)
        projection = np.column_stack([at_infinity, matrix @ other_from_camera.translation])
        ratios = _depth_ratios(measured.depth, other.depth, projection)
        agrees = np.abs(ratios - 1) < tolerance
        votes += agrees
        vetoes += ratios > 1 + _SEEN_THROUGH * tolerance
        witnesses += ratios > 0
        excess += (ratios - 1) * agrees
    kept = (votes >= np.where(witnesses > _FEW_WITNESSES, min_votes, 1)) & (votes >= vetoes)
    return DepthMap(view, measured.depth * kept * (1 + excess / (votes + 1)))


@_compiled
def _depth_ratios(depth: Floats, other: Floats, projection: Floats) -> Floats:
    """What the other view measured towards each point, over that point's depth there. 0 if it measured nothing."""
    (xx, xy, x1, xt), (yx, yy, y1, yt), (zx, zy, z1, zt) = projection[0], projection[1], projection[2]
    ratios = np.zeros_like(depth)
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            here = depth[y, x]
            expected = (zx * x + zy * y + z1) * here + zt
            if here > 0 and expected > 0:
                across = ((xx * x + xy * y + x1) * here + xt) / expected
                down = ((yx * x + yy * y + y1) * here + yt) / expected
                if 0 <= across < other.shape[1] - 1 and 0 <= down < other.shape[0] - 1:
                    ratios[y, x] = _depth_at(other, across, down) / expected
    return ratios


@_compiled
def _depth_at(depth: Floats, across: float, down: float) -> float:
    """Interpolated, because ground seen at a slant changes by more than the tolerance from one pixel to the next."""
    x, y = int(across), int(down)
    a, b, c, d = depth[y, x], depth[y, x + 1], depth[y + 1, x], depth[y + 1, x + 1]
    if min(a, b, c, d) <= 0:
        return depth[int(down + 0.5), int(across + 0.5)]
    right, below = across - x, down - y
    return (a + (b - a) * right) * (1 - below) + (c + (d - c) * right) * below
