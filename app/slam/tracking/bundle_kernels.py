"""The compiled inner loops of bundle adjustment.

A point is (a, b, inverse depth) in a fixed frame of its own, so one with no parallax yet, or at
infinity, is still a usable bearing. A pose moves by a turn and a shift along its own axes. The lens
takes a block of six like a pose: relative focal length, cx, cy, k1, k2 and a spare.
"""

import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Ints

_BEHIND_PX = 1e3  # The residual of a point behind its camera.

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def linearise(
    rotations: Floats,
    centres: Floats,
    point_axes: Floats,
    point_origins: Floats,
    points: Floats,
    lens: Floats,
    pose_of: Ints,
    point_of: Ints,
    pixels: Floats,
) -> tuple[Floats, Floats]:
    """Each observation's residual, and its derivatives by pose (6), lens (6) and point (3)."""
    fx, fy, cx, cy, k1, k2, p1, p2, k3 = lens
    residuals = np.full((len(pixels), 2), _BEHIND_PX)
    slopes = np.zeros((len(pixels), 2, 15))
    local = np.empty((4, 3))  # The point's axes and origin, seen from the camera.
    for row in range(len(pixels)):
        pose, point = pose_of[row], point_of[row]
        local[:] = 0.0
        for i in range(3):
            for j in range(3):
                for axis in range(3):
                    local[axis, i] += rotations[pose, j, i] * point_axes[point, j, axis]
                local[3, i] += rotations[pose, j, i] * (point_origins[point, j] - centres[pose, j])
        a, b, inverse_depth = points[point, 0], points[point, 1], points[point, 2]
        px = a * local[0, 0] + b * local[1, 0] + local[2, 0] + inverse_depth * local[3, 0]
        py = a * local[0, 1] + b * local[1, 1] + local[2, 1] + inverse_depth * local[3, 1]
        pz = a * local[0, 2] + b * local[1, 2] + local[2, 2] + inverse_depth * local[3, 2]
        if pz < 0.01:
            continue
        x, y = px / pz, py / pz
        r2 = x * x + y * y
        gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        bend = 2 * k1 + r2 * (4 * k2 + 6 * r2 * k3)
        u = fx * (x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x))
        v = fy * (y * gain + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y)
        residuals[row, 0], residuals[row, 1] = u + cx - pixels[row, 0], v + cy - pixels[row, 1]
        for axis in range(2):
            focal, ideal = (fx, x) if axis == 0 else (fy, y)
            dx = focal / pz * (bend * ideal * x + (gain if axis == 0 else 0.0))
            dy = focal / pz * (bend * ideal * y + (gain if axis == 1 else 0.0))
            dz = -dx * x - dy * y
            slopes[row, axis, 0] = dy * pz - dz * py
            slopes[row, axis, 1] = dz * px - dx * pz
            slopes[row, axis, 2] = dx * py - dy * px
            slopes[row, axis, 3] = -inverse_depth * dx
            slopes[row, axis, 4] = -inverse_depth * dy
            slopes[row, axis, 5] = -inverse_depth * dz
            slopes[row, axis, 6] = u if axis == 0 else v
            slopes[row, axis, 7 + axis] = 1.0
            slopes[row, axis, 9] = focal * ideal * r2
            slopes[row, axis, 10] = focal * ideal * r2 * r2
            slopes[row, axis, 12] = dx * local[0, 0] + dy * local[0, 1] + dz * local[0, 2]
            slopes[row, axis, 13] = dx * local[1, 0] + dy * local[1, 1] + dz * local[1, 2]
            slopes[row, axis, 14] = dx * local[3, 0] + dy * local[3, 1] + dz * local[3, 2]
    return residuals, slopes


@_compiled
def point_systems(residuals: Floats, slopes: Floats, weights: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """Each point's 3 x 3 normal matrix and gradient. Its observations are rows `starts[i]` to `starts[i + 1]`."""
    normal, gradient = np.zeros((len(starts) - 1, 3, 3)), np.zeros((len(starts) - 1, 3))
    for point in range(len(starts) - 1):
        for row in range(starts[point], starts[point + 1]):
            for axis in range(2):
                for i in range(3):
                    weighted = weights[row] * slopes[row, axis, 12 + i]
                    gradient[point, i] += weighted * residuals[row, axis]
                    for j in range(3):
                        normal[point, i, j] += weighted * slopes[row, axis, 12 + j]
    return normal, gradient


@_compiled
def reduced_system(
    residuals: Floats,
    slopes: Floats,
    weights: Floats,
    starts: Ints,
    point_covariances: Floats,
    point_gradients: Floats,
    block_of: Ints,
    lens_block: int,
    pair_slots: Ints,
) -> tuple[Floats, Floats]:
    """The normal equations with the points eliminated: the upper 6 x 6 blocks, and the gradient.

    `block_of` is each observation's unknown pose, or -1 if that is held; it rises within a point.
    `lens_block` is the last block, or -1. `pair_slots` says where a pair of blocks is stored.
    """
    blocks, gradient = np.zeros((pair_slots.max() + 1, 6, 6)), np.zeros((len(pair_slots), 6))
    touched = np.empty(len(pair_slots) + 1, np.int64)
    couplings = np.empty((len(touched), 3, 6))
    for point in range(len(starts) - 1):
        count = 0
        for row in range(starts[point], starts[point + 1]):
            if block_of[row] >= 0:
                touched[count] = block_of[row]
                count += 1
        lens_at = count
        if lens_block >= 0:
            touched[count] = lens_block
            count += 1
        couplings[:count] = 0.0
        at = 0
        for row in range(starts[point], starts[point + 1]):
            block, weight = block_of[row], weights[row]
            if block >= 0:
                _add_product(couplings, at, slopes, row, 12, 0, weight)
                _add_product(blocks, pair_slots[block, block], slopes, row, 0, 0, weight)
                _add_gradient(gradient, block, slopes, residuals, row, 0, weight)
                at += 1
            if lens_block >= 0:
                _add_product(couplings, lens_at, slopes, row, 12, 6, weight)
                _add_product(blocks, pair_slots[lens_block, lens_block], slopes, row, 6, 6, weight)
                _add_gradient(gradient, lens_block, slopes, residuals, row, 6, weight)
                if block >= 0:
                    _add_product(blocks, pair_slots[block, lens_block], slopes, row, 0, 6, weight)
        for first in range(count):
            for i in range(6):
                x = y = z = 0.0
                for k in range(3):
                    x += couplings[first, k, i] * point_covariances[point, k, 0]
                    y += couplings[first, k, i] * point_covariances[point, k, 1]
                    z += couplings[first, k, i] * point_covariances[point, k, 2]
                gradient[touched[first], i] -= (
                    x * point_gradients[point, 0] + y * point_gradients[point, 1] + z * point_gradients[point, 2]
                )
                for second in range(first, count):
                    slot = pair_slots[touched[first], touched[second]]
                    for j in range(6):
                        blocks[slot, i, j] -= (
                            x * couplings[second, 0, j] + y * couplings[second, 1, j] + z * couplings[second, 2, j]
                        )
    return blocks, gradient


@_compiled
def pose_system(
    residuals: Floats, slopes: Floats, sigmas: Floats, slid: Floats, robust_px: float
) -> tuple[Floats, Floats, Floats]:
    """One pose's 7 x 7 normal matrix (the last column is the gradient), with each point's depth eliminated.

    `slid` is how many `sigmas` each inverse depth has moved. Also gives each point's error, and the
    row that turns the pose's step, with a 1 appended, into that point's next `slid`.
    """
    normal, errors_px, follows = np.zeros((7, 7)), np.empty(len(slid)), np.empty((len(slid), 7))
    across, down = np.empty(7), np.empty(7)
    for row in range(len(slid)):
        slide_x, slide_y = slopes[row, 0, 14] * sigmas[row], slopes[row, 1, 14] * sigmas[row]
        stretch = np.sqrt(1 + slide_x * slide_x + slide_y * slide_y)
        for i in range(7):
            x = slopes[row, 0, i] if i < 6 else residuals[row, 0] - slide_x * slid[row]
            y = slopes[row, 1, i] if i < 6 else residuals[row, 1] - slide_y * slid[row]
            along = (slide_x * x + slide_y * y) / stretch
            across[i], down[i] = x - slide_x * along / (1 + stretch), y - slide_y * along / (1 + stretch)
            follows[row, i] = -along / stretch
        errors_px[row] = np.hypot(across[6], down[6])
        weight = 1 / (1 + (errors_px[row] / robust_px) ** 2)
        for i in range(7):
            for j in range(7):
                normal[i, j] += weight * (across[i] * across[j] + down[i] * down[j])
    return normal, errors_px, follows


@njit(cache=True, fastmath=True, inline="always")
def _add_product(totals: Floats, slot: int, slopes: Floats, row: int, left: int, right: int, weight: float) -> None:
    for i in range(totals.shape[1]):
        across, down = weight * slopes[row, 0, left + i], weight * slopes[row, 1, left + i]
        for j in range(6):
            totals[slot, i, j] += across * slopes[row, 0, right + j] + down * slopes[row, 1, right + j]


@njit(cache=True, fastmath=True, inline="always")
def _add_gradient(
    totals: Floats, slot: int, slopes: Floats, residuals: Floats, row: int, left: int, weight: float
) -> None:
    for i in range(6):
        totals[slot, i] += weight * (
            slopes[row, 0, left + i] * residuals[row, 0] + slopes[row, 1, left + i] * residuals[row, 1]
        )
