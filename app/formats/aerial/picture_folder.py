"""The folder of an aerial picture on the station: the picture, how a map shows it, and what was found in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine
from rasterio.windows import Window
from shapely import Polygon

from app.formats.aerial import geotiff
from app.formats.aerial.picture import Aerial, open_aerial
from app.formats.aerial.tiles import MapFacts
from app.formats.survey.corrections import Outline, outline_of
from app.formats.versioned import read_versioned, write_versioned
from app.geometry.buildings import Building

AERIAL_FILE, PICTURE_FILE, FOUND_FILE = "aerial", "picture.json", "found.json"
LAID_OUT_FILE = "laid-out.tif"
PIXEL_DEG = 1e-6  # A photo with no place is laid out for the map from longitude 0, latitude 0, east and south.
_VERSION = 1
_BLOCK_PX = 2048
_MEND = "Delete the mission, and open the picture again."


@dataclass(frozen=True)
class Picture:
    size_px: tuple[int, int]
    metres_per_pixel: float | None
    footprint_deg: Outline | None  # None if it has no place. Its buildings are then in pixels.
    facts: MapFacts

    def map_path(self, folder: Path) -> Path:
        return folder / (AERIAL_FILE if self.footprint_deg else LAID_OUT_FILE)

    @classmethod
    def load(cls, folder: Path) -> Picture | None:
        """None until it has been prepared."""
        return read_versioned(folder / PICTURE_FILE, cls, _VERSION, _MEND)


@dataclass(frozen=True)
class _Found:
    buildings: list[tuple[Outline, float]]


def prepare_picture(folder: Path) -> None:
    """Makes the folder's aerial file quick to show, which may take minutes."""
    with open_aerial(folder / AERIAL_FILE) as aerial:
        size_px, metres_per_pixel, footprint_deg = aerial.size_px, aerial.metres_per_pixel, aerial.footprint_deg
        if footprint_deg is None:
            write_geotiff(folder / LAID_OUT_FILE, aerial, Affine.scale(PIXEL_DEG, -PIXEL_DEG))
    facts = geotiff.prepare(folder / (LAID_OUT_FILE if footprint_deg is None else AERIAL_FILE))
    outline_deg = None if footprint_deg is None else outline_of(footprint_deg)
    write_versioned(folder / PICTURE_FILE, Picture(size_px, metres_per_pixel, outline_deg, facts), _VERSION)


def write_geotiff(path: Path, aerial: Aerial, earth_from_pixels: Affine) -> None:
    width, height = aerial.size_px
    form = {"count": 3, "dtype": "uint8", "tiled": True, "compress": "ZSTD", "zstd_level": 1, "bigtiff": "IF_SAFER"}
    with rasterio.open(path, "w", "GTiff", width, height, crs="EPSG:4326", transform=earth_from_pixels, **form) as file:
        for top in range(0, height, _BLOCK_PX):
            for left in range(0, width, _BLOCK_PX):
                size_px = min(_BLOCK_PX, width - left), min(_BLOCK_PX, height - top)
                pixels = aerial.read((left, top, left + size_px[0], top + size_px[1]), size_px)
                file.write(np.moveaxis(pixels, -1, 0), window=Window(left, top, *size_px))


def write_found(folder: Path, buildings: Sequence[Building]) -> None:
    found = [(outline_of(building.outline), float(building.confidence)) for building in buildings]
    write_versioned(folder / FOUND_FILE, _Found(found), _VERSION)


def read_found(folder: Path) -> list[Building] | None:
    """None until a detection has ended."""
    if found := read_versioned(folder / FOUND_FILE, _Found, _VERSION, "Find the buildings again."):
        return [Building(Polygon(outline), confidence) for outline, confidence in found.buildings if len(outline) > 2]
    return None
