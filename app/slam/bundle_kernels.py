"""The compiled inner loops of bundle adjustment.

A point is (a, b, inverse depth) in a fixed frame of its own, so one with no parallax yet, or at
infinity, is still a usable bearing. A pose moves by a turn and a shift along its own axes. The lens
takes a block of six like a pose: relative focal length, cx, cy, k1, k2 and a spare.
"""

import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Ints

BEHIND_PX = 1e3  # The residual of a point behind its camera.


@njit(cache=True, nogil=True, fastmath=True)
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
    residuals = np.full((len(pixels), 2), BEHIND_PX)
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
            slope = slopes[row, axis]
            slope[0], slope[1], slope[2] = dy * pz - dz * py, dz * px - dx * pz, dx * py - dy * px
            slope[3], slope[4], slope[5] = -inverse_depth * dx, -inverse_depth * dy, -inverse_depth * dz
            slope[6] = u if axis == 0 else v
            slope[7 + axis] = 1.0
            slope[9], slope[10] = focal * ideal * r2, focal * ideal * r2 * r2
            slope[12] = dx * local[0, 0] + dy * local[0, 1] + dz * local[0, 2]
            slope[13] = dx * local[1, 0] + dy * local[1, 1] + dz * local[1, 2]
            slope[14] = dx * local[3, 0] + dy * local[3, 1] + dz * local[3, 2]
    return residuals, slopes


@njit(cache=True, nogil=True, fastmath=True)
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


@njit(cache=True, nogil=True, fastmath=True)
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
    couplings, eliminated = np.empty((len(touched), 6, 3)), np.empty((6, 3))
    for point in range(len(starts) - 1):
        count = 0
        couplings[-1] = 0.0
        for row in range(starts[point], starts[point + 1]):
            block, slope, weight = block_of[row], slopes[row], weights[row]
            if block >= 0:
                touched[count], couplings[count] = block, 0.0
                _add_product(couplings[count], slope, 0, 12, weight)
                _add_product(blocks[pair_slots[block, block]], slope, 0, 0, weight)
                _add_gradient(gradient[block], slope, 0, residuals[row], weight)
                count += 1
            if lens_block >= 0:
                _add_product(couplings[-1], slope, 6, 12, weight)
                _add_product(blocks[pair_slots[lens_block, lens_block]], slope, 6, 6, weight)
                _add_gradient(gradient[lens_block], slope, 6, residuals[row], weight)
                if block >= 0:
                    _add_product(blocks[pair_slots[block, lens_block]], slope, 0, 6, weight)
        if lens_block >= 0:
            touched[count] = lens_block
            for i in range(6):
                for k in range(3):
                    couplings[count, i, k] = couplings[-1, i, k]
            count += 1
        for first in range(count):
            eliminated[:] = 0.0
            for i in range(6):
                for j in range(3):
                    for k in range(3):
                        eliminated[i, j] += couplings[first, i, k] * point_covariances[point, k, j]
                    gradient[touched[first], i] -= eliminated[i, j] * point_gradients[point, j]
            for second in range(first, count):
                slot = pair_slots[touched[first], touched[second]]
                for i in range(6):
                    for j in range(6):
                        for k in range(3):
                            blocks[slot, i, j] -= eliminated[i, k] * couplings[second, j, k]
    return blocks, gradient


@njit(cache=True, nogil=True, fastmath=True)
def _add_product(total: Floats, slope: Floats, left: int, right: int, weight: float) -> None:
    for i in range(6):
        across, down = weight * slope[0, left + i], weight * slope[1, left + i]
        for j in range(total.shape[1]):
            total[i, j] += across * slope[0, right + j] + down * slope[1, right + j]


@njit(cache=True, nogil=True, fastmath=True)
def _add_gradient(total: Floats, slope: Floats, left: int, residual: Floats, weight: float) -> None:
    for i in range(6):
        total[i] += weight * (slope[0, left + i] * residual[0] + slope[1, left + i] * residual[1])
