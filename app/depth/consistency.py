"""Keeps the depths that other views confirm."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Ints
from app.mapping.views import DepthMap

_TOLERANCE_PX = 4.0  # Two depths agree when they differ by less than this many pixels' width,
_MAX_TOLERANCE = 0.012  # and less than this share of the depth.
_SEEN_THROUGH = 3.0  # Tolerances. A view that measures this much further saw nothing at the point.


def confirmed(measured: DepthMap, others: Sequence[DepthMap], min_votes: int) -> DepthMap:
    """Depths that at least `min_votes` others share, and that fewer see through; averaged over those that agree."""
    view = measured.view
    agree, disagree = np.zeros((2, *measured.depth.shape), np.int32)
    ratios = np.ones_like(measured.depth)
    tolerance = min(_TOLERANCE_PX / view.camera.fx, _MAX_TOLERANCE)
    for other in others:
        other_from_camera = other.view.mission_from_camera.inverse() @ view.mission_from_camera
        matrix = other.view.camera.matrix
        projection = np.column_stack(
            [
                matrix @ other_from_camera.rotation @ np.linalg.inv(view.camera.matrix),
                matrix @ other_from_camera.translation,
            ]
        )
        _vote(measured.depth, other.depth, projection, tolerance, agree, disagree, ratios)
    kept = (agree >= min_votes) & (agree >= disagree)
    return DepthMap(view, (measured.depth * kept * ratios / (agree + 1)).astype(np.float32))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _vote(
    depth: Floats, other: Floats, projection: Floats, tolerance: float, agree: Ints, disagree: Ints, ratios: Floats
) -> None:
    (xx, xy, x1, xt), (yx, yy, y1, yt), (zx, zy, z1, zt) = projection[0], projection[1], projection[2]
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            here = depth[y, x]
            expected = (zx * x + zy * y + z1) * here + zt
            if here <= 0 or expected <= 0:
                continue
            across = ((xx * x + xy * y + x1) * here + xt) / expected + 0.5
            down = ((yx * x + yy * y + y1) * here + yt) / expected + 0.5
            if 0 <= across < other.shape[1] and 0 <= down < other.shape[0]:
                ratio = other[int(down), int(across)] / expected
                if abs(ratio - 1) < tolerance:
                    agree[y, x] += 1
                    ratios[y, x] += ratio
                elif ratio > 1 + _SEEN_THROUGH * tolerance:
                    disagree[y, x] += 1
