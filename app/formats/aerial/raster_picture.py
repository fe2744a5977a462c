"""A picture from above that stays on the disk: a TIFF, with or without a place, or a 16-bit PNG."""

import math
from functools import cached_property

import numpy as np
import pyproj
import rasterio.features
import rasterio.windows
import shapely
from rasterio.io import DatasetReader
from shapely import Polygon

from app.errors import BadInput
from app.formats.aerial.photo import Aerial, Window, resized
from app.formats.aerial.raster import SMALL_PX, colours, placing, stretch_of
from app.geometry.arrays import Floats, Image
from app.geometry.buildings import largest_part

_MOST_LEFT_OUT = 0.02  # Of the data, by a footprint that is only its largest patch.


class AerialRaster(Aerial):
    def __init__(self, source: DatasetReader) -> None:
        self._source, self.size_px = source, (source.width, source.height)
        try:
            placing(source)
        except BadInput:
            return
        middle_px = np.array(self.size_px) / 2
        longitudes, latitudes = self.to_earth(middle_px + np.array([[0, 0], [0, 0], [1, 0], [0, 1]])).T
        *_, sides_m = pyproj.Geod(ellps="WGS84").inv(longitudes[:2], latitudes[:2], longitudes[2:], latitudes[2:])
        if not (sides_m > 0).all():
            raise BadInput("This GeoTIFF's coordinates lie off the map. Check its coordinate system.")
        self.metres_per_pixel, self.pixel_aspect = math.sqrt(sides_m.prod()), float(sides_m[0] / sides_m[1])

    def read(self, window: Window, size_px: tuple[int, int]) -> Image:
        return resized(np.ascontiguousarray(self._rgba(window, size_px)[..., :3]), size_px)

    @cached_property
    def footprint_deg(self) -> Polygon | None:
        if self.metres_per_pixel is None:
            return None
        has_data = self._rgba((0, 0, *self.size_px), (SMALL_PX, SMALL_PX))[..., 3] > 0
        patches = rasterio.features.shapes(has_data.astype(np.uint8), has_data)
        data = shapely.MultiPolygon([shapely.geometry.shape(patch) for patch, _ in patches])
        outline = largest_part(data)
        if outline.area < (1 - _MOST_LEFT_OUT) * data.area:
            outline = data.convex_hull
        cell_px = np.array(self.size_px) / has_data.shape[::-1]
        return shapely.transform(outline.simplify(min(has_data.shape) / 300), lambda at: self.to_earth(at * cell_px))

    def to_earth(self, pixels: Floats) -> Floats:
        """Longitudes run on past 180 where the picture crosses it, so that no outline is torn."""
        transform, to_earth = placing(self._source)
        points_px = np.vstack([np.array(self.size_px) / 2, pixels])
        longitudes, latitudes = to_earth.transform(*(transform @ tuple(points_px.T)))
        with np.errstate(invalid="ignore"):
            middle = (longitudes[0] + 180) % 360 - 180
            longitudes = longitudes + 360 * np.round((middle - longitudes) / 360)
        return np.column_stack([longitudes, latitudes])[1:]

    @cached_property
    def _stretch(self) -> tuple[float, float] | None:
        return stretch_of(self._source)

    def _rgba(self, window: Window, most_px: tuple[int, int]) -> Image:
        left, top, right, bottom = window
        shape = min(most_px[1], bottom - top), min(most_px[0], right - left)
        part = rasterio.windows.Window(left, top, right - left, bottom - top)
        return np.asarray(colours(self._source, part, shape, self._stretch))
