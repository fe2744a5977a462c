"""What every picture from above can do, and the one that lies in memory and has no place."""

from abc import ABC, abstractmethod

import cv2
from shapely import Polygon

from app.errors import BadInput
from app.geometry.arrays import Floats, Image

Window = tuple[int, int, int, int]  # Left, top, right and bottom, inside the picture.


class Aerial(ABC):
    """Pixel (0, 0) is the top left corner of the first pixel, not its centre."""

    size_px: tuple[int, int]  # Width and height.
    metres_per_pixel: float | None = None  # On the ground. Of oblong pixels, the side of a square as large.
    pixel_aspect = 1.0  # A pixel's width on the ground over its height.

    @abstractmethod
    def read(self, window: Window, size_px: tuple[int, int]) -> Image:
        """The window as RGB of that width and height, black where there is no data."""

    def preview(self, longest_px: int) -> Image:
        """All of it, never enlarged."""
        width, height = self.size_px
        shrink = max(max(width, height) / longest_px, 1)
        return self.read((0, 0, width, height), (max(round(width / shrink), 1), max(round(height / shrink), 1)))

    @property
    def footprint_deg(self) -> Polygon | None:
        """Where it has data, if it has a place."""
        return None

    def to_earth(self, pixels: Floats) -> Floats:
        """N x 2 pixels as longitudes and latitudes."""
        raise BadInput("This picture does not say where on earth it lies. Give a GeoTIFF.")


class AerialPhoto(Aerial):
    def __init__(self, image: Image) -> None:
        self._image, self.size_px = image, (image.shape[1], image.shape[0])

    def read(self, window: Window, size_px: tuple[int, int]) -> Image:
        left, top, right, bottom = window
        return resized(self._image[top:bottom, left:right], size_px)


def resized(image: Image, size_px: tuple[int, int]) -> Image:
    shrinks = size_px[0] * size_px[1] < image.shape[0] * image.shape[1]
    return cv2.resize(image, size_px, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)  # type: ignore[return-value]
