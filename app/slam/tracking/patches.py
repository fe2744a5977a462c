"""Finds a landmark by the patch of picture where it was first seen.

Frame-to-frame flow creeps by a fraction of a pixel each frame. Matching the first patch under an
affine warp does not, and its score exposes corners that are only one edge crossing another.
"""

import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Image, Ints

RADIUS_PX = 7
_SIDE = 2 * RADIUS_PX + 1
PATCH_SIDE = _SIDE + 2  # With a rim for the gradients.
MARGIN_PX = RADIUS_PX + 2
_MID_GREY = np.float32(128)  # Taken off, so that float32 sums of squares stay exact enough.
_ROUNDS = 6
_WARP_STIFFNESS = 0.3  # Keeps the warp still where the patch says little about it.

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def cut_patches(grey: Image, corners: Ints) -> Image:
    windows = np.lib.stride_tricks.sliding_window_view(grey, (PATCH_SIDE, PATCH_SIDE))
    return windows[corners[:, 1] - RADIUS_PX - 1, corners[:, 0] - RADIUS_PX - 1]


def find_patches(
    grey: Image, patches: Image, pixels: Floats, warps: Floats, reach_px: int = 0
) -> tuple[Floats, Floats, Floats]:
    """Where each patch fits best near its guess: its pixel, its warp, and their correlation (-1 off the picture)."""
    pixels, warps = np.array(pixels, dtype=float, order="C"), np.array(warps, dtype=float, order="C")
    patches = np.ascontiguousarray(patches)
    if reach_px:
        _search(grey, patches, pixels, warps, reach_px)
    return pixels, warps, _align(grey, patches, pixels, warps)


@_compiled
def _sample(grey: Image, pixel: Floats, warp: Floats, radius: int, window: Floats) -> bool:
    reach_x, reach_y = radius * (abs(warp[0, 0]) + abs(warp[0, 1])), radius * (abs(warp[1, 0]) + abs(warp[1, 1]))
    if not (
        reach_x + 0.05 < pixel[0] < grey.shape[1] - 1.05 - reach_x
        and reach_y + 0.05 < pixel[1] < grey.shape[0] - 1.05 - reach_y
    ):
        return False
    side = 2 * radius + 1
    step_x, step_y = np.float32(warp[0, 0]), np.float32(warp[1, 0])
    for down in range(side):
        x = np.float32(pixel[0] - warp[0, 0] * radius + warp[0, 1] * (down - radius))
        y = np.float32(pixel[1] - warp[1, 0] * radius + warp[1, 1] * (down - radius))
        for across in range(side):
            column, row = np.uint32(x), np.uint32(y)  # Unsigned, which spares the test for a negative index.
            right, below = x - np.float32(column), y - np.float32(row)
            a, b = np.float32(grey[row, column]), np.float32(grey[row, column + 1])
            c, d = np.float32(grey[row + 1, column]), np.float32(grey[row + 1, column + 1])
            upper, lower = a + right * (b - a), c + right * (d - c)
            window[down * side + across] = upper + below * (lower - upper) - _MID_GREY
            x, y = x + step_x, y + step_y
    return True


@_compiled
def _search(grey: Image, patches: Image, pixels: Floats, warps: Floats, reach: int) -> None:
    side = _SIDE + 2 * reach
    span = (_SIDE - 1) * side + _SIDE
    window = np.empty(side * side, np.float32)
    # The patch is laid out with the window's stride, so that each sum is one long run.
    pattern, inside, masked = np.zeros(span, np.float32), np.zeros(span, np.float32), np.empty(span, np.float32)
    for point in range(len(patches)):
        if not _sample(grey, pixels[point], warps[point], RADIUS_PX + reach, window):
            continue
        mean = patches[point, 1:-1, 1:-1].sum() / _SIDE**2
        for row in range(_SIDE):
            for column in range(_SIDE):
                pattern[row * side + column] = patches[point, row + 1, column + 1] - mean
                inside[row * side + column] = 1
        best, best_x, best_y = -1e30, 0, 0
        for y in range(2 * reach + 1):
            for x in range(2 * reach + 1):
                shifted = window[y * side + x :]
                for at in range(span):
                    masked[at] = inside[at] * shifted[at]
                score = _dot(masked, pattern) / np.sqrt(
                    max(_dot(masked, masked) - _dot(masked, inside) ** 2 / _SIDE**2, 1)
                )
                if score > best:
                    best, best_x, best_y = score, x - reach, y - reach
        for axis in range(2):
            pixels[point, axis] += warps[point, axis, 0] * best_x + warps[point, axis, 1] * best_y


@_compiled
def _linearise(patch: Image, ones: Floats, inner: Floats, slopes: Floats, normal: Floats) -> float:
    """How a patch changes with its shift and warp, brightness and contrast apart. Returns its contrast."""
    mean = np.float32(patch[1:-1, 1:-1].sum() / _SIDE**2)
    for row in range(_SIDE):
        for column in range(_SIDE):
            at, x, y = row * _SIDE + column, np.float32(column - RADIUS_PX), np.float32(row - RADIUS_PX)
            dx = np.float32(0.5) * (np.float32(patch[row + 1, column + 2]) - np.float32(patch[row + 1, column]))
            dy = np.float32(0.5) * (np.float32(patch[row + 2, column + 1]) - np.float32(patch[row, column + 1]))
            inner[at] = np.float32(patch[row + 1, column + 1]) - mean
            slopes[0, at], slopes[1, at], slopes[2, at] = dx, dy, dx * x
            slopes[3, at], slopes[4, at], slopes[5, at] = dx * y, dy * x, dy * y
    energy = _dot(inner, inner) + 1.0
    for i in range(6):
        slope = slopes[i]
        level, along = np.float32(_dot(slope, ones) / _SIDE**2), np.float32(_dot(slope, inner) / energy)
        for at in range(_SIDE**2):
            slope[at] -= level + along * inner[at]
        for j in range(i + 1):
            normal[i, j] = normal[j, i] = _dot(slope, slopes[j])
        normal[i, i] += 1.0 if i < 2 else _WARP_STIFFNESS * energy
    return np.sqrt(energy)


@_compiled
def _align(grey: Image, patches: Image, pixels: Floats, warps: Floats) -> Floats:
    scores, normal, gradient = np.empty(len(patches)), np.empty((6, 6)), np.empty(6)
    ones, slopes = np.ones(_SIDE**2, np.float32), np.empty((6, _SIDE**2), np.float32)
    inner, window = np.empty_like(ones), np.empty_like(ones)
    for point in range(len(patches)):
        pixel, warp = pixels[point], warps[point]
        contrast = _linearise(patches[point], ones, inner, slopes, normal)
        inverse = np.linalg.inv(normal)
        for _ in range(_ROUNDS):
            if not _sample(grey, pixel, warp, RADIUS_PX, window):
                scores[point] = -1.0
                break
            spread = np.sqrt(max(_dot(window, window) - _dot(window, ones) ** 2 / _SIDE**2, 1.0))
            scores[point] = _dot(window, inner) / (spread * contrast)
            for i in range(6):
                gradient[i] = _dot(slopes[i], window) * contrast / spread
            step = inverse @ gradient
            for axis in range(2):
                across, down = warp[axis, 0], warp[axis, 1]
                pixel[axis] -= across * step[0] + down * step[1]
                warp[axis, 0] -= across * step[2] + down * step[4]
                warp[axis, 1] -= across * step[3] + down * step[5]
            if abs(step[0]) + abs(step[1]) < 0.03:
                break
    return scores


@_compiled
def _dot(left: Floats, right: Floats) -> float:
    total = np.float32(0)
    for at in range(len(left)):
        total += left[at] * right[at]
    return float(total)
