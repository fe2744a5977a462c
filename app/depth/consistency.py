"""Keeps the depths that other views confirm."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from app.geometry.arrays import Floats
from app.mapping.views import DepthMap

_FEW_WITNESSES = 3  # Where no more than this many measured anything, one vote is all that can be had.
# In tolerances. A view that measures something nearer still has that in the way, and says nothing of the point.
_SAME_LAYER, _OTHER_LAYER = 0.4, 3.0

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def confirmed(
    measured: DepthMap, others: Sequence[DepthMap], min_votes: int, tolerance: float, seen_through: float = 3.0
) -> DepthMap:
    """Depths that `min_votes` others share, to within that part of the depth, and that no more than those see through.

    A view sees through a point if it measures so many tolerances further. Each is averaged with the views that agree.
    """
    votes, vetoes, witnesses, excess = _poll(measured, others, tolerance, seen_through * tolerance)
    kept = (votes >= np.where(witnesses > _FEW_WITNESSES, min_votes, 1)) & (votes >= vetoes)
    return DepthMap(measured.view, measured.depth * kept * (1 + excess / (votes + 1)))


def settled(measured: DepthMap, others: Sequence[DepthMap], tolerance: float) -> DepthMap:
    """Faint texture leaves several confirmed layers of one surface. Keeps the depths that lie in the commonest."""
    votes, rivals, _, excess = _poll(measured, others, _SAME_LAYER * tolerance, -_OTHER_LAYER * tolerance)
    return DepthMap(measured.view, measured.depth * (votes + 1 >= rivals) * (1 + excess / (votes + 1)))


def _poll(measured: DepthMap, others: Sequence[DepthMap], agrees_within: float, objects_from: float) -> Floats:
    """For each pixel: the views that agree, that object and that measured anything, and the agreeing ones' excess."""
    view, tally = measured.view, np.zeros((4, *measured.depth.shape), np.float32)
    for other in others:
        other_from_camera = other.view.mission_from_camera.inverse() @ view.mission_from_camera
        matrix = other.view.camera.matrix
        at_infinity = matrix @ other_from_camera.rotation @ np.linalg.inv(view.camera.matrix)
        projection = np.column_stack([at_infinity, matrix @ other_from_camera.translation])
        _add_view(measured.depth, other.depth, projection, agrees_within, objects_from, tally)
    return tally


@_compiled
def _add_view(
    depth: Floats, other: Floats, projection: Floats, agrees_within: float, objects_from: float, tally: Floats
) -> None:
    """An excess is how much further than the point the other view measured, as a share of the point's depth there."""
    (xx, xy, x1, xt), (yx, yy, y1, yt), (zx, zy, z1, zt) = projection[0], projection[1], projection[2]
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            here = depth[y, x]
            expected = (zx * x + zy * y + z1) * here + zt
            if here <= 0 or expected <= 0:
                continue
            shrink = 1 / expected
            across = ((xx * x + xy * y + x1) * here + xt) * shrink
            down = ((yx * x + yy * y + y1) * here + yt) * shrink
            if not (0 <= across < other.shape[1] - 1 and 0 <= down < other.shape[0] - 1):
                continue
            found = _depth_at(other, across, down)
            if found > 0:
                excess = found * shrink - 1
                agrees = abs(excess) < agrees_within
                tally[0, y, x] += agrees
                tally[1, y, x] += excess > objects_from and not agrees
                tally[2, y, x] += 1
                tally[3, y, x] += excess * agrees


@_compiled
def _depth_at(depth: Floats, across: float, down: float) -> float:
    """Interpolated, because ground seen at a slant changes by more than the tolerance from one pixel to the next."""
    x, y = int(across), int(down)
    a, b, c, d = depth[y, x], depth[y, x + 1], depth[y + 1, x], depth[y + 1, x + 1]
    if min(a, b, c, d) <= 0:
        return depth[int(down + 0.5), int(across + 0.5)]
    right, below = across - x, down - y
    return (a + (b - a) * right) * (1 - below) + (c + (d - c) * right) * below
