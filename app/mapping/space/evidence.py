"""How a sight changes the voxels. Evidence is above zero where something is, below where nothing is, and else zero."""

from enum import IntEnum

import numpy as np
from numba import njit

from app.geometry.arrays import Floats
from app.geometry.flight_plan import LOWEST_ROOF_M
from app.mapping.sight import Sight

REACH_M = 10.0  # Along the camera's axis. Depth from further is too rough for these voxels.
_TRUSTED_M = 4.0  # A view from further counts for less, so that it cannot erase a pole that was seen from near.
_HIT_GAIN = 3.0  # In clear views.
_MAX_EVIDENCE = 6.0
_FULL_HIT_SHARE = 0.1  # Of a voxel's face: what a rod of 2 cm covers. A smaller hit may be a stray pixel.
_FREED = -0.1
_MIN_EVIDENCE = -2.0
# Marks too slight to outweigh any measurement: a guess's free space, a guessed or far point, and a speck of depth.
_GUESSED_FREE, HINT, SPECK = -(2.0**-10), 2.0**-10, 2.0**-9
_HINT_OUTWEIGHS = -1.0
_BESIDE_M, _BEHIND_M = 2.6, 0.8

_compiled = njit(cache=True, nogil=True, error_model="numpy")


class Source(IntEnum):
    SURFACES = 0
    SPECKS = 1
    GUESSES = 2


@_compiled
def carve(
    evidence: Floats, cell_m: float, eye_m: Floats, rotation: Floats, lens: Floats, clear_m: Floats, guessed: bool
) -> None:
    """Frees each voxel whose whole footprint in the picture is clear past it. If `guessed`, only unknown ones, barely.

    `eye_m` counts from the grid's corner, `rotation` is the camera's, and `lens` holds fx, fy, cx and cy.
    """
    fx, fy, cx, cy = lens
    height, width = clear_m.shape
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation[0], rotation[1], rotation[2]
    half_m = cell_m / 2
    half_depth_m = half_m * (abs(xz) + abs(yz) + abs(zz))
    reach_m = min(REACH_M, clear_m.max())
    first, last = _frustum_box(eye_m / cell_m, rotation, lens, width, height, reach_m / cell_m)
    for i in range(max(first[0], 0), min(last[0], evidence.shape[0])):
        x = (i + 0.5) * cell_m - eye_m[0]
        for j in range(max(first[1], 0), min(last[1], evidence.shape[1])):
            y = (j + 0.5) * cell_m - eye_m[1]
            for k in range(max(first[2], 0), min(last[2], evidence.shape[2])):
                z = (k + 0.5) * cell_m - eye_m[2]
                depth_m = xz * x + yz * y + zz * z
                if not 2 * half_depth_m < depth_m < reach_m or evidence[i, j, k] <= _MIN_EVIDENCE:
                    continue
                if guessed and evidence[i, j, k] != 0:
                    continue
                across, down = (xx * x + yx * y + zx * z) / depth_m, (xy * x + yy * y + zy * z) / depth_m
                column, row = fx * across + cx + 0.5, fy * down + cy + 0.5
                if not (0 < column < width and 0 < row < height):
                    continue
                spread = half_m / (depth_m - half_depth_m)
                wide = fx * spread * (abs(xx - across * xz) + abs(yx - across * yz) + abs(zx - across * zz))
                tall = fy * spread * (abs(xy - down * xz) + abs(yy - down * yz) + abs(zy - down * zz))
                if not (wide <= column < width - wide and tall <= row < height - tall):
                    continue
                rows, columns = (int(row - tall), int(row + tall)), (int(column - wide), int(column + wide))
                if _all_beyond(clear_m, rows, columns, depth_m + half_depth_m):
                    left = evidence[i, j, k] - _weight(depth_m)
                    left = left if left > 0 else max(min(left, _FREED), _MIN_EVIDENCE)
                    evidence[i, j, k] = _GUESSED_FREE if guessed else left


def forget_hints(evidence: Floats, origin_m: Floats, cell_m: float, sight: Sight, within_m: float) -> None:
    """Those that this sight sees from near, or that lie beside it. They are unknown again, until something is seen."""
    hinted = np.flatnonzero((evidence == HINT) | (evidence == SPECK))
    centres_m = origin_m + cell_m * (np.column_stack(np.unravel_index(hinted, evidence.shape)) + 0.5)
    seen_m = sight.mission_from_camera.inverse().apply(centres_m)
    near = (seen_m[:, 2] > cell_m) & (seen_m[:, 2] < within_m)
    near[near] = sight.camera.contains(sight.camera.project(seen_m[near]))
    if sight.guess is not None:  # What lies well behind a wall is not in view.
        across, down = np.floor(sight.camera.project(seen_m[near])).astype(int).clip(0).T
        near[near] = seen_m[near, 2] < sight.guess.depth_m[down, across] + _BEHIND_M
    # What is overhead leaves the picture before it is near, and unknown space there may be presumed free.
    beside = (np.linalg.norm(seen_m, axis=1) < _BESIDE_M) & (centres_m[:, 2] < LOWEST_ROOF_M - 2 * cell_m)
    evidence.flat[hinted[near | (beside & (evidence.flat[hinted] == HINT))]] = 0


@_compiled
def strike(
    evidence: Floats,
    heights_m: Floats,
    cell_m: float,
    eye_m: Floats,
    rotation: Floats,
    lens: Floats,
    depth_m: Floats,
    hints_from_m: float,
    source: Source,
) -> None:
    """Marks the voxels that hold points. `heights_m` follows the points' height over the grid's floor."""
    fx, fy, cx, cy = lens
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation[0], rotation[1], rotation[2]
    slots = np.zeros(evidence.shape, np.int32)
    voxels, sums = np.empty((depth_m.size + 1, 3), np.int32), np.zeros((depth_m.size + 1, 3))
    count = 0
    for row in range(depth_m.shape[0]):
        down = (row - cy) / fy
        for column in range(depth_m.shape[1]):
            depth, across = depth_m[row, column], (column - cx) / fx
            if not 0 < depth < REACH_M:
                continue
            x = (eye_m[0] + (xx * across + xy * down + xz) * depth) / cell_m
            y = (eye_m[1] + (yx * across + yy * down + yz) * depth) / cell_m
            z = (eye_m[2] + (zx * across + zy * down + zz) * depth) / cell_m
            if not (0 <= x < evidence.shape[0] and 0 <= y < evidence.shape[1] and 0 <= z < evidence.shape[2]):
                continue
            i, j, k = int(x), int(y), int(z)
            if slots[i, j, k] == 0:
                count += 1
                slots[i, j, k] = count
                voxels[count, 0], voxels[count, 1], voxels[count, 2] = i, j, k
            slot, area_m2 = slots[i, j, k], depth * depth / (fx * fy)
            sums[slot, 0] += area_m2
            sums[slot, 1] += area_m2 * z * cell_m
            sums[slot, 2] += area_m2 * depth
    for slot in range(1, count + 1):
        i, j, k = voxels[slot]
        area_m2, before = sums[slot, 0], evidence[i, j, k]
        share = area_m2 / (_FULL_HIT_SHARE * cell_m**2)
        is_far = sums[slot, 2] / area_m2 > hints_from_m
        if is_far or source != Source.SURFACES:
            if source == Source.GUESSES:
                mark, weakest = HINT, _GUESSED_FREE
            else:
                mark, weakest = (HINT, _HINT_OUTWEIGHS) if is_far else (SPECK, _MIN_EVIDENCE)
            if weakest <= before <= mark:
                evidence[i, j, k], heights_m[i, j, k] = mark, sums[slot, 1] / area_m2
            continue
        gain = _HIT_GAIN * _weight(sums[slot, 2] / area_m2) * min(share, 1.0)
        # A full hit stands however often the voxel was freed: a thin thing is missed until the camera is near.
        evidence[i, j, k] = min((max(before, 0.0) if share >= 1 else before) + gain, _MAX_EVIDENCE)
        heights_m[i, j, k] += (sums[slot, 1] / area_m2 - heights_m[i, j, k]) * gain / (gain + max(before, 0.0))


@_compiled
def _weight(depth_m: float) -> float:
    return min(1.0, (_TRUSTED_M / depth_m) ** 2)


@_compiled
def _all_beyond(clear_m: Floats, rows: tuple[int, int], columns: tuple[int, int], depth_m: float) -> bool:
    for row in range(rows[1], rows[0] - 1, -1):  # From below, where the ground ends most searches.
        for column in range(columns[0], columns[1] + 1):
            if not clear_m[row, column] > depth_m:
                return False
    return True


@_compiled
def _frustum_box(
    eye: Floats, rotation: Floats, lens: Floats, width: int, height: int, reach: float
) -> tuple[list[int], list[int]]:
    fx, fy, cx, cy = lens
    first, last = [0, 0, 0], [0, 0, 0]
    for axis in range(3):
        right, below, ahead = rotation[axis]
        middle = ahead + right * (width / 2 - cx) / fx + below * (height / 2 - cy) / fy
        spread = abs(right) * width / (2 * fx) + abs(below) * height / (2 * fy)
        first[axis] = int(eye[axis] + reach * min(middle - spread, 0.0)) - 1
        last[axis] = int(eye[axis] + reach * max(middle + spread, 0.0)) + 2
    return first, last
