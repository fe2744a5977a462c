"""Web map tiles, and what is known of a file that can be cut into them."""

import math
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats

TILE_PX = 256
MAX_ZOOM = 24
MAX_LATITUDE_DEG = 85.0  # Where web maps end.
_EQUATOR_M = math.tau * 6378137


@dataclass(frozen=True)
class Tile:
    """Numbered as web maps do, with row 0 in the north."""

    zoom: int
    column: int
    row: int

    def to_earth(self, right: Floats, down: Floats) -> tuple[Floats, Floats]:
        """The longitude and latitude of places given in tile widths from its top left corner."""
        x, y = (self.column + right) / 2**self.zoom, (self.row + down) / 2**self.zoom
        return 360 * x - 180, np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * y))))


@dataclass(frozen=True)
class MapFacts:
    kind: str
    bounds: tuple[float, float, float, float]  # West, south, east, north. Across the 180th meridian, east is less.
    min_zoom: int
    max_zoom: int
    attribution: str = ""
    rows_from_south: bool = True  # Of an MBTiles file.
    stretch: tuple[float, float] | None = None  # The values of a GeoTIFF that show as black and as white.


def zoom_for(pixel_m: float, latitude_deg: float) -> float:
    """The zoom at which a tile's pixel is that wide."""
    return math.log2(_EQUATOR_M * math.cos(math.radians(latitude_deg)) / (TILE_PX * pixel_m))
