"""Which depths a sweep rules out. Free space needs no exact depth, only proof that nothing nearer fits.

The costs are read before semi-global smoothing, which lends a bar or a pole the depth of what lies behind it.
"""

import cv2
import numpy as np
from numba import njit

from app.depth.interface import Bracket
from app.geometry.arrays import Floats, Ints

_TIGHT_PX, _WIDE_PX = (3, 5), (21, 5)  # Width and height. A wide window settles a skyline, but would lose a pole.
_MAX_COST = 0.5
_MIN_MARGIN, _MAX_MARGIN = 0.04, 0.14  # A depth whose cost is within this of the best may be the true one.
_MIN_CONTRAST = 1.2  # Grey levels. A codec's blocks stand still on a blank wall, and would match at infinity.
_MISMATCH_CONTRAST = 3.0
_SLACK_PLANES = 0.6  # Planes are about a pixel apart, and the truth lies between two.

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def bracket_of(costs: Floats, inverse_depths: Floats, grey: Floats) -> Bracket:
    """`costs` is height x planes x width. `inverse_depths` rise evenly."""
    rows = costs.reshape(len(costs), -1)
    tight, wide = (
        np.asarray(cv2.blur(rows, window), np.float32).reshape(costs.shape) for window in (_TIGHT_PX, _WIDE_PX)
    )
    best, farthest, nearest = _plausible(tight, wide)
    step = inverse_depths[1] - inverse_depths[0]
    near = 1 / (inverse_depths + _SLACK_PLANES * step)
    near[-1] = 0  # It may be nearer still.
    far = 1 / np.maximum(inverse_depths - _SLACK_PLANES * step, 1e-9)
    contrast = np.sqrt(np.maximum(cv2.blur(grey * grey, (5, 5)) - cv2.blur(grey, (5, 5)) ** 2, 0))
    matched = (best < _MAX_COST) & (contrast > _MIN_CONTRAST)
    unmatched_far = np.where(contrast > _MISMATCH_CONTRAST, 0, np.inf)
    near_m, far_m = near[nearest] * matched, np.where(matched, far[farthest], unmatched_far)
    return Bracket(near_m.astype(np.float32), far_m.astype(np.float32))


@_compiled
def _plausible(tight: Floats, wide: Floats) -> tuple[Floats, Ints, Ints]:
    """Each pixel's lowest cost, and the first and last plane that come near it.

    The wide window chooses among the planes that the tight one allows, but never against its first choice.
    """
    height, planes, width = tight.shape
    best = np.full((height, width), np.float32(9))
    first, last = np.full((height, width), planes - 1, np.int32), np.zeros((height, width), np.int32)
    limit, wide_best = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        lowest, first_row, last_row = best[y], first[y], last[y]
        for plane in range(planes):
            costs = tight[y, plane]
            for x in range(width):
                lowest[x] = min(lowest[x], costs[x])
        for x in range(width):
            limit[x], wide_best[x] = _limit(lowest[x]), 9
        for plane in range(planes):
            costs, wide_costs = tight[y, plane], wide[y, plane]
            for x in range(width):
                wide_best[x] = min(wide_best[x], wide_costs[x] if costs[x] < limit[x] else np.float32(9))
        for plane in range(planes):
            costs, wide_costs = tight[y, plane], wide[y, plane]
            for x in range(width):
                fits = (costs[x] < limit[x]) & ((wide_costs[x] < _limit(wide_best[x])) | (costs[x] == lowest[x]))
                first_row[x] = min(first_row[x], np.int32(plane)) if fits else first_row[x]
                last_row[x] = np.int32(plane) if fits else last_row[x]
    return best, first, last


@_compiled
def _limit(cost: np.float32) -> np.float32:
    return cost + min(np.float32(_MIN_MARGIN) + np.float32(0.5) * cost, np.float32(_MAX_MARGIN))
