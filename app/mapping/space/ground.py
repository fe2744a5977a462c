"""The ground under every column: a plane, and what was measured to depart gently from it."""

import cv2
import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Ints

BLOCK_CELLS = 5  # The ground is judged in squares of so many columns, which outvote stray points.
_MIN_COLUMNS = 5
_MAX_STEP_M = 0.25  # From one square to the next. What rises faster is a thing on the ground.
_MAX_SLOPE = 0.2
_PLANE_BANDS_M = (1.0, 0.6, 0.4, 0.25, 0.25)
_LEVEL_PRIOR = np.diag([0.5, 0.5, 0.05])  # With little measured, the ground is level with the take-off point.

_compiled = njit(cache=True, nogil=True, error_model="numpy")


def find_ground_m(evidence: Floats, heights_m: Floats, origin_m: Floats, cell_m: float) -> Floats:
    """The grid's sides are whole squares."""
    lowest_m = _lowest_m(evidence, heights_m) + origin_m[2]
    squares_m = _centres_m(lowest_m.shape, origin_m, cell_m * BLOCK_CELLS)
    from_takeoff_m = np.linalg.norm(squares_m, axis=-1)
    measured = np.abs(lowest_m) < _PLANE_BANDS_M[1] + _MAX_SLOPE * from_takeoff_m
    plane = _plane(squares_m[measured], lowest_m[measured])
    bumps_m = _bumps_m(lowest_m - squares_m @ plane[:2] - plane[2], np.argsort(from_takeoff_m, axis=None))
    columns, rows = evidence.shape[:2]
    x_m, y_m = (origin_m[axis] + cell_m * (np.arange(evidence.shape[axis]) + 0.5) for axis in range(2))
    flat_m = plane[0] * x_m[:, None] + plane[1] * y_m + plane[2]
    return (flat_m + cv2.resize(bumps_m, (rows, columns), interpolation=cv2.INTER_LINEAR)).astype(np.float32)


def _centres_m(shape: tuple[int, ...], origin_m: Floats, side_m: float) -> Floats:
    return origin_m[:2] + side_m * (np.moveaxis(np.indices(shape), 0, -1) + 0.5)


def _plane(places_m: Floats, heights_m: Floats) -> Floats:
    """Slopes along x and y, and the height at take-off."""
    terms = np.column_stack([places_m, np.ones(len(places_m))])
    weights = np.ones(len(terms))
    for band_m in _PLANE_BANDS_M:
        plane = np.linalg.solve(terms.T * weights @ terms + _LEVEL_PRIOR, terms.T * weights @ heights_m)
        weights = np.maximum(1 - ((heights_m - terms @ plane) / band_m) ** 2, 0)
    return plane


@_compiled
def _lowest_m(evidence: Floats, heights_m: Floats) -> Floats:
    """In each square, the median of its columns' lowest hits. NaN where there are too few."""
    squares = np.full((evidence.shape[0] // BLOCK_CELLS, evidence.shape[1] // BLOCK_CELLS), np.nan)
    found = np.empty(BLOCK_CELLS**2)
    for square_i, square_j in np.ndindex(squares.shape):
        count = 0
        for i in range(square_i * BLOCK_CELLS, (square_i + 1) * BLOCK_CELLS):
            for j in range(square_j * BLOCK_CELLS, (square_j + 1) * BLOCK_CELLS):
                for k in range(evidence.shape[2]):
                    if evidence[i, j, k] > 0:
                        place = count
                        while place > 0 and found[place - 1] > heights_m[i, j, k]:
                            found[place] = found[place - 1]
                            place -= 1
                        found[place] = heights_m[i, j, k]
                        count += 1
                        break
        if count >= _MIN_COLUMNS:
            squares[square_i, square_j] = found[count // 2]
    return squares


@_compiled
def _bumps_m(over_plane_m: Floats, outwards: Ints) -> Floats:
    """Walks out from take-off. A square that is unmeasured, or too high to be ground, follows those before it."""
    bumps_m = np.full(over_plane_m.shape, np.nan)
    for index in outwards:
        i, j = divmod(index, over_plane_m.shape[1])
        total_m, count = 0.0, 0
        for near_i in range(max(i - 1, 0), min(i + 2, over_plane_m.shape[0])):
            for near_j in range(max(j - 1, 0), min(j + 2, over_plane_m.shape[1])):
                if not np.isnan(bumps_m[near_i, near_j]):
                    total_m, count = total_m + bumps_m[near_i, near_j], count + 1
        expected_m = total_m / max(count, 1)
        # Beyond a ditch, or a puddle's reflection, the ground may come straight back up to the plane.
        is_ground = over_plane_m[i, j] < max(expected_m, 0.0) + _MAX_STEP_M
        bumps_m[i, j] = over_plane_m[i, j] if is_ground else expected_m
    return bumps_m
