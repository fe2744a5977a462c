"""The part of a picture from above that shows a place, so that a large one need not be searched whole."""

import numpy as np

from app.formats.aerial.photo import Aerial, Window
from app.geometry.arrays import Floats, Image
from app.geometry.geodesy import Takeoff

_ROUNDS = 5


class AerialPart(Aerial):
    def __init__(self, whole: Aerial, frame: Takeoff, points_m: Floats) -> None:
        """The smallest window that holds these points, as far as the picture does."""
        pixels = _pixels_of(whole, frame, points_m)
        self._whole, self._corner_px = whole, np.clip(np.floor(pixels.min(axis=0)), 0, np.subtract(whole.size_px, 1))
        width, height = np.maximum(np.minimum(np.ceil(pixels.max(axis=0)), whole.size_px) - self._corner_px, 1)
        self.size_px = int(width), int(height)
        self.metres_per_pixel, self.pixel_aspect = whole.metres_per_pixel, whole.pixel_aspect

    def read(self, window: Window, size_px: tuple[int, int]) -> Image:
        left, top, right, bottom = (np.tile(self._corner_px, 2) + window).astype(int).tolist()
        return self._whole.read((left, top, right, bottom), size_px)

    def to_earth(self, pixels: Floats) -> Floats:
        return self._whole.to_earth(pixels + self._corner_px)


def _pixels_of(aerial: Aerial, frame: Takeoff, points_m: Floats) -> Floats:
    """Any projection is nearly affine, so correcting a guess by its slope at the middle soon ends."""
    middle_px = np.array(aerial.size_px) / 2
    at_middle_m, *beside_m = frame.to_mission(aerial.to_earth(middle_px + np.array([(0, 0), (1, 0), (0, 1)])))
    pixels_from_m, pixels = np.linalg.inv(np.array(beside_m) - at_middle_m), np.tile(middle_px, (len(points_m), 1))
    for _ in range(_ROUNDS):
        pixels = pixels + (points_m - frame.to_mission(aerial.to_earth(pixels))) @ pixels_from_m
    return pixels
