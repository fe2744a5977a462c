"""Brushes for procedural textures. A picture here is floats from 0 to 1, with row 0 at the bottom."""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from app.geometry.arrays import Floats, Image


@dataclass(frozen=True)
class Texture:
    pixels: Image  # Red, green, blue and alpha; row 0 at the bottom.
    size_m: tuple[float, float]  # What one repeat covers.


class Canvas:
    def __init__(self, rng: np.random.Generator, width_m: float, height_m: float, texel_m: float) -> None:
        self.rng, self.size_m, self.texel_m = rng, (width_m, height_m), texel_m
        self.shape = round(height_m / texel_m), round(width_m / texel_m)
        self.x_m = (np.arange(self.shape[1], dtype=np.float32) * texel_m)[None, :]
        self.y_m = (np.arange(self.shape[0], dtype=np.float32) * texel_m)[:, None]

    def noise(self, finest_m: float, coarsest_m: float, stretch: tuple[float, float] = (1, 1)) -> Floats:
        """Tiles seamlessly, has unit variance, and is equally strong in each octave between the two wavelengths."""
        height, width = self.shape
        across = scipy.fft.rfftfreq(width, self.texel_m).astype(np.float32)[None, :] * stretch[0]
        up = scipy.fft.fftfreq(height, self.texel_m).astype(np.float32)[:, None] * stretch[1]
        squared = across**2 + up**2
        strength = np.exp(-np.minimum(squared * finest_m**2, 30)) / np.sqrt(squared + coarsest_m**-2)
        strength *= squared / (squared + coarsest_m**-2)
        white = (self.rng.random((*squared.shape, 2), np.float32) - 0.5).view(np.complex64)[..., 0]
        field = scipy.fft.irfft2(white * strength, self.shape)
        return field / field.std()

    def blank(self, channels: int = 1) -> Image:
        return np.zeros(self.shape if channels == 1 else (*self.shape, channels), np.uint8)

    def px(self, *lengths_m: float) -> tuple[int, ...]:
        return tuple(round(length_m / self.texel_m) for length_m in lengths_m)

    def spots(self, count: int, radii_m: tuple[float, float], tall: float = 1.0) -> Floats:
        """A mask of scattered soft ellipses, of many strengths."""
        mask = self.blank()
        for x, y, size, strength in self.rng.random((count, 4)):
            radius_m = radii_m[0] + (radii_m[1] - radii_m[0]) * size**2
            centre = self.px(x * self.size_m[0], y * self.size_m[1])
            cv2.ellipse(mask, centre, self.px(radius_m, radius_m * tall), 0, 0, 360, int(110 + 145 * strength), -1)
        return soften(mask, 1.0)

    def courses(self, height_m: float, lengths_m: tuple[float, float]) -> tuple[Floats, Floats]:
        """Rows of blocks: a tone for each block (unit variance), and the distance to the nearest joint."""
        tone, joint_m = np.empty((2, *self.shape), np.float32)
        rows = np.floor(self.y_m[:, 0] / height_m + 1e-4)
        width_m = self.size_m[0]
        for row in np.unique(rows):
            ends_m = np.cumsum([0, *self.rng.uniform(*lengths_m, max(round(2 * width_m / sum(lengths_m)), 1))])
            ends_m *= width_m / ends_m[-1]
            x_m = (self.x_m[0] + self.rng.uniform(0, width_m)) % width_m
            block = np.clip(np.searchsorted(ends_m, x_m, "right") - 1, 0, len(ends_m) - 2)
            tone[rows == row] = self.rng.normal(size=len(ends_m))[block]
            joint_m[rows == row] = np.minimum(x_m - ends_m[block], ends_m[block + 1] - x_m)
        within_m = self.y_m - rows[:, None].astype(np.float32) * height_m
        return tone, np.minimum(joint_m, np.minimum(within_m, height_m - within_m))

    def finish(self, picture: Floats, alpha: Floats | None = None) -> Texture:
        pixels = opaque(to_bytes(picture))
        if alpha is not None:
            pixels[..., 3] = to_bytes(alpha)
        return Texture(pixels, self.size_m)


def to_bytes(picture: Floats) -> Image:
    return np.clip(picture * 255, 0, 255).astype(np.uint8)


def opaque(rgb: Image) -> Image:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA), np.uint8)


def soften(mask: Image, sigma_px: float) -> Floats:
    return cv2.GaussianBlur(mask, (0, 0), sigma_px).astype(np.float32) / 255


def step(values: Floats, low: float, high: float) -> Floats:
    """0 at `low`, 1 at `high`, and smooth between."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def tone(colour: ArrayLike, brightness: Floats) -> Floats:
    return np.asarray(colour, np.float32) * brightness[..., None]


def mix(under: ArrayLike, over: ArrayLike, share: Floats) -> Floats:
    below = np.asarray(under, np.float32)
    return below + (np.asarray(over, np.float32) - below) * share[..., None]
