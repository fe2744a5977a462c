"""The default stereo's `Engine` in Numba and OpenCV."""

from collections.abc import Sequence
from contextlib import nullcontext

import cv2
import numpy as np

from app.depth.stereo import kernels
from app.depth.stereo.sweep_engine import Array
from app.geometry.arrays import Floats
from app.networks.sweep_constants import BEST_SHARE, JUMP_PENALTY, NO_MATCH, OUTSIDE, RADIUS, SECOND_SHARE, STEP_PENALTY


class CpuEngine:
    where = staticmethod(np.where)
    minimum = staticmethod(np.minimum)
    zeros_like = staticmethod(np.zeros_like)
    pick_labels = staticmethod(kernels.pick_labels)
    plausible = staticmethod(kernels.plausible)

    def upload(self, arrays: Sequence[Floats]) -> nullcontext[Sequence[Array]]:
        return nullcontext(arrays)

    def download(self, arrays: Sequence[Array]) -> Sequence[Array]:
        return arrays

    def blur(self, picture: Floats, window: tuple[int, int]) -> Array:
        return cv2.blur(picture, window)

    def median(self, picture: Floats, side: int) -> Array:
        return cv2.medianBlur(picture, side)

    def spread(self, picture: Floats, side: int) -> Array:
        return cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))

    def bilateral(self, picture: Floats, side: int, sigma_value: float, sigma_px: float) -> Array:
        return cv2.bilateralFilter(picture, side, sigma_value, sigma_px)

    def doubled(self, picture: Floats, *, blend: bool) -> Array:
        return cv2.resize(picture, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR if blend else cv2.INTER_NEAREST)

    def costs(
        self, grey: Floats, sources: Sequence[Floats], projections: Floats, surface: Floats, offsets: Floats
    ) -> Floats:
        height, width = grey.shape
        window = (2 * RADIUS + 1, 2 * RADIUS + 1)
        mean = self.blur(grey, window)
        variance = np.maximum(self.blur(grey * grey, window) - mean * mean, 0)
        costs = np.empty((height, len(offsets), width), np.float32)
        across, down, warped, best, second = np.empty((5, height, width), np.float32)
        for label, offset in enumerate(offsets):
            best[:], second[:] = NO_MATCH, NO_MATCH
            for projection, source in zip(projections, sources, strict=True):
                kernels.source_pixels(projection, surface, float(offset), across, down)
                cv2.remap(source, across, down, cv2.INTER_LINEAR, warped, cv2.BORDER_CONSTANT, (OUTSIDE,))
                kernels.keep_two_best(grey, mean, variance, warped, best, second)
            costs[:, label] = cv2.addWeighted(best, BEST_SHARE, second, SECOND_SHARE, 0) if len(sources) > 1 else best
        return costs

    def parallax_px(self, projections: Floats, sizes: Floats, inverse_depth: Floats) -> Floats:
        across, down, far_across, far_down, parallax = np.zeros((5, *inverse_depth.shape), np.float32)
        infinity = np.zeros_like(inverse_depth)
        for projection, (width, height) in zip(projections, sizes, strict=True):
            kernels.source_pixels(projection, inverse_depth, 0.0, across, down)
            kernels.source_pixels(projection, infinity, 0.0, far_across, far_down)
            inside = (across >= 0) & (across < width) & (down >= 0) & (down < height)
            np.maximum(parallax, cv2.magnitude(across - far_across, down - far_down) * inside, out=parallax)
        return parallax

    def aggregate(self, costs: Floats) -> Floats:
        return kernels.aggregate(costs, STEP_PENALTY, JUMP_PENALTY)
