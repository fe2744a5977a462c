"""A pinhole camera with OpenCV's axes and lens model. The first pixel's centre is (0, 0)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from app.geometry.arrays import Floats

_UNDISTORT_ROUNDS = 10


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    dist: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)  # k1, k2, p1, p2, k3

    @classmethod
    def centred(cls, width: int, height: int, focal_px: float) -> Camera:
        return cls(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)

    @property
    def matrix(self) -> Floats:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    def resized(self, width: int, height: int) -> Camera:
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return Camera(width, height, self.fx * across, self.fy * down, cx, cy, self.dist)

    def without_distortion(self) -> Camera:
        return replace(self, dist=(0.0,) * 5)

    def project(self, points_camera: Floats) -> Floats:
        """Pixels of points that are in front of the camera."""
        ideal = points_camera[..., :2] / points_camera[..., 2:]
        if any(self.dist):
            gain, shift = self._distortion(ideal)
            ideal = ideal * gain + shift
        return ideal * (self.fx, self.fy) + (self.cx, self.cy)

    def rays(self, pixels: Floats) -> Floats:
        """The point at depth 1 behind each pixel."""
        bent = (np.asarray(pixels, dtype=float) - (self.cx, self.cy)) / (self.fx, self.fy)
        ideal = bent
        for _ in range(_UNDISTORT_ROUNDS if any(self.dist) else 0):
            gain, shift = self._distortion(ideal)
            ideal = (bent - shift) / gain
        return np.concatenate([ideal, np.ones_like(ideal[..., :1])], axis=-1)

    def contains(self, pixels: Floats, margin_px: float = 0.0) -> np.ndarray:
        last = np.array([self.width, self.height]) - 1 - margin_px
        return np.all((pixels >= margin_px) & (pixels <= last), axis=-1)

    def _distortion(self, ideal: Floats) -> tuple[Floats, Floats]:
        k1, k2, p1, p2, k3 = self.dist
        x, y = ideal[..., :1], ideal[..., 1:]
        r2 = x * x + y * y
        shift = np.concatenate(
            [2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y], axis=-1
        )
        return 1 + r2 * (k1 + r2 * (k2 + r2 * k3)), shift
