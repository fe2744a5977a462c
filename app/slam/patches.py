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
_ROUNDS = 8
_WARP_STIFFNESS = 0.3  # Keeps the warp still where the patch says little about it.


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
    inner = patches[:, 1:-1, 1:-1].reshape(len(patches), _SIDE**2).astype(float)
    inner -= inner.mean(axis=1, keepdims=True)
    slopes, normal = _linearise(patches, inner)
    return pixels, warps, _align(grey, inner, slopes, np.linalg.inv(normal), pixels, warps)


@njit(cache=True, nogil=True, fastmath=True)
def _sample(grey: Image, pixel: Floats, warp: Floats, radius: int, window: Floats) -> bool:
    reach_x, reach_y = radius * (abs(warp[0, 0]) + abs(warp[0, 1])), radius * (abs(warp[1, 0]) + abs(warp[1, 1]))
    if not (
        reach_x < pixel[0] < grey.shape[1] - 1.01 - reach_x and reach_y < pixel[1] < grey.shape[0] - 1.01 - reach_y
    ):
        return False
    at = 0
    for down in range(-radius, radius + 1):
        for across in range(-radius, radius + 1):
            x = pixel[0] + warp[0, 0] * across + warp[0, 1] * down
            y = pixel[1] + warp[1, 0] * across + warp[1, 1] * down
            column, row = int(x), int(y)
            right, below = x - column, y - row
            upper = (1 - right) * grey[row, column] + right * grey[row, column + 1]
            lower = (1 - right) * grey[row + 1, column] + right * grey[row + 1, column + 1]
            window[at] = (1 - below) * upper + below * lower
            at += 1
    return True


@njit(cache=True, nogil=True, fastmath=True)
def _search(grey: Image, patches: Image, pixels: Floats, warps: Floats, reach: int) -> None:
    side = _SIDE + 2 * reach
    window = np.empty(side * side)
    for point in range(len(patches)):
        if not _sample(grey, pixels[point], warps[point], RADIUS_PX + reach, window):
            continue
        mean = patches[point, 1:-1, 1:-1].sum() / _SIDE**2
        best, best_x, best_y = -1e30, 0, 0
        for y in range(2 * reach + 1):
            for x in range(2 * reach + 1):
                total = squares = product = 0.0
                for row in range(_SIDE):
                    for column in range(_SIDE):
                        value = window[(y + row) * side + x + column]
                        total += value
                        squares += value * value
                        product += value * (patches[point, row + 1, column + 1] - mean)
                score = product / np.sqrt(max(squares - total * total / _SIDE**2, 1.0))
                if score > best:
                    best, best_x, best_y = score, x - reach, y - reach
        for axis in range(2):
            pixels[point, axis] += warps[point, axis, 0] * best_x + warps[point, axis, 1] * best_y


@njit(cache=True, nogil=True, fastmath=True)
def _linearise(patches: Image, inner: Floats) -> tuple[Floats, Floats]:
    """How each patch changes with its shift and warp, brightness and contrast apart."""
    slopes, normal = np.empty((len(patches), 6, _SIDE**2)), np.zeros((len(patches), 6, 6))
    for point in range(len(patches)):
        patch, slope = patches[point], slopes[point]
        for at in range(_SIDE**2):
            row, column = at // _SIDE + 1, at % _SIDE + 1
            dx = (np.float64(patch[row, column + 1]) - patch[row, column - 1]) / 2
            dy = (np.float64(patch[row + 1, column]) - patch[row - 1, column]) / 2
            x, y = column - 1 - RADIUS_PX, row - 1 - RADIUS_PX
            slope[0, at], slope[1, at], slope[2, at] = dx, dy, dx * x
            slope[3, at], slope[4, at], slope[5, at] = dx * y, dy * x, dy * y
        energy = _dot(inner[point], inner[point]) + 1.0
        for i in range(6):
            mean, along = slope[i].sum() / _SIDE**2, _dot(slope[i], inner[point]) / energy
            for at in range(_SIDE**2):
                slope[i, at] -= mean + along * inner[point, at]
            for j in range(i + 1):
                normal[point, i, j] = normal[point, j, i] = _dot(slope[i], slope[j])
            normal[point, i, i] += 1e-3 if i < 2 else _WARP_STIFFNESS * energy
    return slopes, normal


@njit(cache=True, nogil=True, fastmath=True)
def _align(grey: Image, inner: Floats, slopes: Floats, inverses: Floats, pixels: Floats, warps: Floats) -> Floats:
    scores, window, gradient, step = np.empty(len(inner)), np.empty(_SIDE**2), np.empty(6), np.empty(6)
    for point in range(len(inner)):
        pixel, warp = pixels[point], warps[point]
        contrast = np.sqrt(_dot(inner[point], inner[point]) + 1.0)
        for _ in range(_ROUNDS):
            if not _sample(grey, pixel, warp, RADIUS_PX, window):
                scores[point] = -1.0
                break
            spread = np.sqrt(max(_dot(window, window) - window.sum() ** 2 / _SIDE**2, 1.0))
            scores[point] = _dot(window, inner[point]) / (spread * contrast)
            for i in range(6):
                gradient[i] = _dot(slopes[point, i], window) * contrast / spread
            for i in range(6):
                step[i] = _dot(inverses[point, i], gradient)
            for axis in range(2):
                across, down = warp[axis, 0], warp[axis, 1]
                pixel[axis] -= across * step[0] + down * step[1]
                warp[axis, 0] -= across * step[2] + down * step[4]
                warp[axis, 1] -= across * step[3] + down * step[5]
            if abs(step[0]) + abs(step[1]) < 0.02:
                break
    return scores


@njit(cache=True, nogil=True, fastmath=True)
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total
