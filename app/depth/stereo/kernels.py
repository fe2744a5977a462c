"""The plane sweep's inner loops, as `Engine` describes them. Each runs along a row of float32, and so vectorises."""

import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Ints
from app.networks.sweep_constants import (
    MARGIN_GROWTH,
    MAX_FRACTION,
    MAX_GREY,
    MAX_MARGIN,
    MIN_DEPTH_RATIO,
    MIN_DIP,
    MIN_MARGIN,
    NO_MATCH,
    NOISE_VARIANCE,
    RADIUS,
)

_MAX_GREY = np.float32(MAX_GREY)
_MAX_VARIANCE = _MAX_GREY * _MAX_GREY
_AREA = np.float32((2 * RADIUS + 1) ** 2)
_NOISE_VARIANCE = np.float32(NOISE_VARIANCE)

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def source_pixels(projection: Floats, inverse_depth: Floats, offset: float, across: Floats, down: Floats) -> None:
    """Where each reference pixel lies in a source. `projection` (3 x 4) takes (x, y, 1, inverse depth) there."""
    height, width = inverse_depth.shape
    (xx, xy, x1, xd), (yx, yy, y1, yd), (zx, zy, z1, zd) = projection[0], projection[1], projection[2]
    for y in range(height):
        row, across_row, down_row = inverse_depth[y], across[y], down[y]
        x0, y0, z0 = xy * np.float32(y) + x1, yy * np.float32(y) + y1, zy * np.float32(y) + z1
        for x in range(width):
            column, inverse = np.float32(np.int32(x)), row[x] + np.float32(offset)
            shrink = np.float32(1) / max(zx * column + z0 + zd * inverse, np.float32(MIN_DEPTH_RATIO))
            across_row[x] = (xx * column + x0 + xd * inverse) * shrink
            down_row[x] = (yx * column + y0 + yd * inverse) * shrink


@_compiled
def keep_two_best(
    reference: Floats, mean: Floats, variance: Floats, warped: Floats, best: Floats, second: Floats
) -> None:
    """Correlates each window with a warped source's, and keeps each pixel's two lowest costs so far."""
    height, width = reference.shape
    sums, squares, products = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    costs = np.empty(width - 2 * RADIUS, np.float32)
    for y in range(RADIUS, height - RADIUS):
        a0, a1, a2, a3, a4 = reference[y - 2], reference[y - 1], reference[y], reference[y + 1], reference[y + 2]
        b0, b1, b2, b3, b4 = warped[y - 2], warped[y - 1], warped[y], warped[y + 1], warped[y + 2]
        for x in range(width):
            sums[x] = b0[x] + b1[x] + b2[x] + b3[x] + b4[x]
            squares[x] = b0[x] * b0[x] + b1[x] * b1[x] + b2[x] * b2[x] + b3[x] * b3[x] + b4[x] * b4[x]
            products[x] = a0[x] * b0[x] + a1[x] * b1[x] + a2[x] * b2[x] + a3[x] * b3[x] + a4[x] * b4[x]
        mean_row, variance_row = mean[y, RADIUS:], variance[y, RADIUS:]
        for x in range(len(costs)):
            warped_mean = _window_mean(sums, x)
            warped_variance = abs(_window_mean(squares, x) - warped_mean * warped_mean)
            covariance = _window_mean(products, x) - warped_mean * mean_row[x]
            spread = np.sqrt((variance_row[x] + _NOISE_VARIANCE) * (warped_variance + _NOISE_VARIANCE))
            inside = warped_variance < _MAX_VARIANCE and warped_mean < _MAX_GREY
            costs[x] = np.float32(1) - covariance / spread if inside else np.float32(NO_MATCH)
        best_row, second_row = best[y, RADIUS:], second[y, RADIUS:]
        for x in range(len(costs)):
            second_row[x] = min(second_row[x], max(best_row[x], costs[x]))
            best_row[x] = min(best_row[x], costs[x])


@_compiled
def _window_mean(columns: Floats, x: int) -> float:
    return (columns[x] + columns[x + 1] + columns[x + 2] + columns[x + 3] + columns[x + 4]) * (np.float32(1) / _AREA)


@_compiled
def aggregate(costs: Floats, step_penalty: float, jump_penalty: float) -> Floats:
    height, labels, width = costs.shape
    total = np.zeros_like(costs)
    step, jump = np.float32(step_penalty), np.float32(jump_penalty)
    for path in range(6):
        # A margin all round spares the inner loop its tests.
        before = np.zeros((labels + 2, width + 2), np.float32)
        before[0], before[-1] = 1e6, 1e6
        after = before.copy()
        lowest_before, lowest_after = np.zeros(width + 2, np.float32), np.zeros(width + 2, np.float32)
        slant = path % 3
        for count in range(height):
            y = count if path < 3 else height - 1 - count
            lowest_after[1:-1] = 1e6
            floor, new_floor = lowest_before[slant:], lowest_after[1:]
            for label in range(labels):
                below, same, above = before[label, slant:], before[label + 1, slant:], before[label + 2, slant:]
                cost, out, summed = costs[y, label], after[label + 1, 1:], total[y, label]
                for x in range(width):
                    way_in = min(min(same[x], floor[x] + jump), min(below[x], above[x]) + step)
                    out[x] = cost[x] + way_in - floor[x]
                for x in range(width):
                    summed[x] += out[x]
                    new_floor[x] = min(new_floor[x], out[x])
            before, after, lowest_before, lowest_after = after, before, lowest_after, lowest_before
    return total


@_compiled
def pick_labels(total: Floats, costs: Floats) -> tuple[Floats, Floats]:
    height, labels, width = total.shape
    picked, matched = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    lowest, winner = np.empty(width, np.float32), np.empty(width, np.int32)
    for y in range(height):
        lowest[:] = 1e9
        for label in range(labels):
            row = total[y, label]
            for x in range(width):
                winner[x] = np.int32(label) if row[x] < lowest[x] else winner[x]
                lowest[x] = min(lowest[x], row[x])
        for x in range(width):
            at = winner[x]
            picked[y, x], matched[y, x] = at, costs[y, at, x]
            if 0 < at < labels - 1:
                # The penalties pull `total` towards whole labels, so the plain costs decide where they have a dip.
                left, middle, right = costs[y, at - 1, x], costs[y, at, x], costs[y, at + 1, x]
                if left + right - 2 * middle < MIN_DIP:
                    left, middle, right = total[y, at - 1, x], total[y, at, x], total[y, at + 1, x]
                fraction = 0.5 * (left - right) / max(left + right - 2 * middle, 1e-6)
                picked[y, x] += min(max(fraction, -MAX_FRACTION), MAX_FRACTION)
    return picked, matched


@_compiled
def plausible(tight: Floats, wide: Floats) -> tuple[Floats, Ints, Ints]:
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
    return cost + min(np.float32(MIN_MARGIN) + np.float32(MARGIN_GROWTH) * cost, np.float32(MAX_MARGIN))
