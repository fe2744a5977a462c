"""A GeoTIFF in any projection, cut into web tiles on demand."""

import math
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import numpy as np
import pyproj
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio.enums import ColorInterp, Compression
from rasterio.io import DatasetReader
from rasterio.windows import Window

from app.errors import BadInput
from app.formats.aerial.raster import SMALL_PX, colours, open_raster, placing, stretch_of
from app.formats.aerial.tiles import MAX_LATITUDE_DEG, MAX_ZOOM, TILE_PX, MapFacts, Tile, zoom_for
from app.formats.atomic import replacing
from app.geometry.arrays import Floats

_MAX_SIDE_PX = 500_000
_CELLS = 8  # Along a tile's side. Within one, the projection is taken as straight.
_MARGIN_PX = 3  # For the resampling.


def prepare(path: Path) -> MapFacts:
    """Checks the file. A large one that lacks blocks or overviews is rewritten with them, which takes a while."""
    with ExitStack() as once_closed, open_raster(path) as source:  # Windows replaces no file that is open.
        if max(source.shape) > _MAX_SIDE_PX:
            raise BadInput(f"This GeoTIFF is over {_MAX_SIDE_PX:,} pixels a side. Export only the part round the site.")
        bounds, zoom = _extent(source)
        source.read(window=Window(source.width - 1, source.height - 1, 1, 1))  # Fails if the file is cut short.
        if max(*source.block_shapes[0], max(source.shape) / max(source.overviews(1), default=1)) > SMALL_PX:
            quick = once_closed.enter_context(replacing(path))
            rasterio.shutil.copy(source, quick, driver="COG", **_rewriting(source))
    with open_raster(path) as source:
        fills_a_tile = zoom - math.log2(max(source.shape) / TILE_PX)
        low, high = (int(np.clip(each, 0, MAX_ZOOM)) for each in (min(fills_a_tile, zoom), math.ceil(zoom)))
        return MapFacts("geotiff", bounds, low, high, stretch=stretch_of(source))


def draw(path: Path, facts: MapFacts, tile: Tile) -> Image.Image | None:
    if tile.zoom < facts.min_zoom:
        return None
    with open_raster(path) as source:
        shares = np.linspace(0, 1, _CELLS + 1)
        knots_px = _to_pixels(source, *tile.to_earth(*np.meshgrid(shares, shares)))
        if not np.isfinite(knots_px).all():
            return None
        low_px, high_px = knots_px.min(axis=(0, 1)), knots_px.max(axis=(0, 1))
        shrink = np.maximum((high_px - low_px) / (1.5 * TILE_PX), 1)
        low_px = np.maximum(np.floor(low_px - _MARGIN_PX * shrink), 0)
        size_px = np.minimum(np.ceil(high_px + _MARGIN_PX * shrink), source.shape[::-1]) - low_px
        if (size_px <= 0).any():
            return None
        read_px = np.ceil(size_px / shrink).astype(int)
        picture = colours(source, Window(*low_px, *size_px), (int(read_px[1]), int(read_px[0])), facts.stretch)
    knots_px = (knots_px - low_px) * read_px / size_px
    step = TILE_PX // _CELLS
    mesh = [
        (
            (x * step, y * step, (x + 1) * step, (y + 1) * step),
            knots_px[[y, y + 1, y + 1, y], [x, x, x + 1, x + 1]].ravel().tolist(),
        )
        for x, y in product(range(_CELLS), repeat=2)
    ]
    return picture.transform((TILE_PX, TILE_PX), Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)


def _rewriting(source: DatasetReader) -> dict[str, object]:
    is_jpeg = source.compression is Compression.jpeg and source.count in (1, 3) and source.dtypes[0] == "uint8"
    packing = {"compress": "JPEG", "quality": 90} if is_jpeg else {"compress": "ZSTD", "level": 1}
    resampling = "NEAREST" if source.colorinterp[0] is ColorInterp.palette else "AVERAGE"
    return {
        **packing,
        "resampling": resampling,
        "blocksize": TILE_PX,
        "bigtiff": "IF_SAFER",
        "overviews": "IGNORE_EXISTING",
    }


def _to_pixels(source: DatasetReader, longitudes: Floats, latitudes: Floats) -> Floats:
    transform, to_earth = placing(source)
    x, y = to_earth.transform(longitudes, latitudes, direction="INVERSE")
    if to_earth.source_crs and to_earth.source_crs.is_geographic:  # Its longitudes may run past 180.
        middle_x, _ = transform @ (source.width / 2, source.height / 2)
        x += 360 * np.round((middle_x - x.mean()) / 360)
    with np.errstate(invalid="ignore"):
        return np.dstack(~transform @ (x, y))


def _extent(source: DatasetReader) -> tuple[tuple[float, float, float, float], float]:
    """The bounds, and the zoom at which a tile's pixel is one of the file's."""
    transform, to_earth = placing(source)
    right, down = np.meshgrid(np.linspace(0, source.width, 9), np.linspace(0, source.height, 9))
    longitudes, latitudes = to_earth.transform(*(transform @ (right, down)))
    if not (np.isfinite(longitudes).all() and abs(latitudes).max() < 91 and abs(latitudes[4, 4]) < MAX_LATITUDE_DEG):
        raise BadInput("This GeoTIFF's coordinates lie off the map. Check its coordinate system, and export it again.")
    *_, cell_m = pyproj.Geod(ellps="WGS84").inv(longitudes[4, 4], latitudes[4, 4], longitudes[4, 5], latitudes[4, 5])
    longitudes = np.unwrap(np.unwrap(longitudes, period=360, axis=0), period=360)
    west, east = (longitudes.min() + 180) % 360 - 180, 180 - (180 - longitudes.max()) % 360
    if np.ptp(longitudes) >= 360:
        west, east = -180, 180
    south, north = np.clip([latitudes.min(), latitudes.max()], -MAX_LATITUDE_DEG, MAX_LATITUDE_DEG)
    zoom = zoom_for(max(cell_m * 8 / source.width, 1e-4), latitudes[4, 4])
    return (float(west), float(south), float(east), float(north)), zoom
