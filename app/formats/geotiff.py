"""A GeoTIFF in any projection, cut into web tiles on demand."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
import pyproj
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, Compression, Resampling
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.transform import Affine, from_gcps
from rasterio.windows import Window

from app.errors import BadInput
from app.formats.tiles import MAX_LATITUDE_DEG, MAX_ZOOM, TILE_PX, MapFacts, Tile, zoom_for
from app.geometry.arrays import Floats

_SMALL_PX = 1024  # So much can be read for every tile.
_MAX_SIDE_PX = 500_000
_CELLS = 8  # Along a tile's side. Within one, the projection is taken as straight.
_MARGIN_PX = 3  # For the resampling.
_RGB = ColorInterp.red, ColorInterp.green, ColorInterp.blue
_UNPLACED = (
    "This TIFF does not say where on earth it lies. Export it as a GeoTIFF with its coordinate system inside; "
    "a .tfw or .prj file beside it is not read."
)


def prepare(path: Path) -> MapFacts:
    """Checks the file. A large one that lacks blocks or overviews is rewritten with them, which takes a while."""
    quick = path.with_suffix(".quick")
    with _opened(path) as source:
        if max(source.shape) > _MAX_SIDE_PX:
            raise BadInput(f"This GeoTIFF is over {_MAX_SIDE_PX:,} pixels a side. Export only the part round the site.")
        bounds, zoom = _extent(source)
        source.read(window=Window(source.width - 1, source.height - 1, 1, 1))  # Fails if the file is cut short.
        if max(*source.block_shapes[0], max(source.shape) / max(source.overviews(1), default=1)) > _SMALL_PX:
            rasterio.shutil.copy(source, quick, driver="COG", **_rewriting(source))
    if quick.exists():
        quick.replace(path)
    with _opened(path) as source:
        fills_a_tile = zoom - math.log2(max(source.shape) / TILE_PX)
        low, high = (int(np.clip(each, 0, MAX_ZOOM)) for each in (min(fills_a_tile, zoom), math.ceil(zoom)))
        return MapFacts("geotiff", bounds, low, high, stretch=_stretch(source))


def draw(path: Path, facts: MapFacts, tile: Tile) -> Image.Image | None:
    if tile.zoom < facts.min_zoom:
        return None
    with _opened(path) as source:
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
        picture = _colours(source, Window(*low_px, *size_px), (int(read_px[1]), int(read_px[0])), facts.stretch)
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


@contextmanager
def _opened(path: Path) -> Iterator[DatasetReader]:
    """GDAL's other formats, its side files and one TIFF tag can all name other files or URLs. None is followed."""
    try:
        with (
            rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED=False),
            rasterio.open(path, driver="GTiff") as source,
        ):
            if source.tags(ns="OVERVIEWS"):
                raise BadInput("This GeoTIFF refers to another file for its overviews. Export it as one whole file.")
            yield source
    except (RasterioError, CPLE_BaseError, UnicodeError) as error:
        raise BadInput("This GeoTIFF is damaged or cut short, or the disk is full. Copy or export it again.") from error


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


def _placing(source: DatasetReader) -> tuple[Affine, pyproj.Transformer]:
    """From pixels to the file's coordinates, and from those to longitude and latitude."""
    points, points_crs = source.gcps
    crs, transform = (points_crs, from_gcps(points)) if len(points) >= 3 else (source.crs, source.transform)
    if not crs or transform.is_identity or transform.is_degenerate:
        raise BadInput(_UNPLACED)
    return transform, _to_earth(crs.to_wkt())


@lru_cache(maxsize=16)
def _to_earth(crs_wkt: str) -> pyproj.Transformer:
    try:
        return pyproj.Transformer.from_crs(crs_wkt, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise BadInput(_UNPLACED) from error


def _to_pixels(source: DatasetReader, longitudes: Floats, latitudes: Floats) -> Floats:
    transform, to_earth = _placing(source)
    x, y = to_earth.transform(longitudes, latitudes, direction="INVERSE")
    if to_earth.source_crs and to_earth.source_crs.is_geographic:  # Its longitudes may run past 180.
        middle_x, _ = transform @ (source.width / 2, source.height / 2)
        x += 360 * np.round((middle_x - x.mean()) / 360)
    with np.errstate(invalid="ignore"):
        return np.dstack(~transform @ (x, y))


def _extent(source: DatasetReader) -> tuple[tuple[float, float, float, float], float]:
    """The bounds, and the zoom at which a tile's pixel is one of the file's."""
    transform, to_earth = _placing(source)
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


def _read(source: DatasetReader, window: Window | None, shape: tuple[int, int]) -> tuple[Floats, np.ndarray]:
    """One or three bands to show, and where they hold data."""
    roles = list(source.colorinterp)
    others = [band for band, role in enumerate(roles, 1) if role is not ColorInterp.alpha] or [1]
    bands = (
        [roles.index(role) + 1 for role in _RGB] if set(_RGB) <= set(roles) else others[: 3 if len(others) > 2 else 1]
    )
    resampling = Resampling.nearest if roles[0] is ColorInterp.palette else Resampling.average
    values = source.read(
        bands, window=window, out_shape=(len(bands), *shape), out_dtype="float32", resampling=resampling
    )
    is_data = source.read_masks(bands, window=window, out_shape=values.shape).any(axis=0)
    if ColorInterp.alpha in roles:  # GDAL heeds it by itself only as the second or the fourth band.
        is_data &= source.read(roles.index(ColorInterp.alpha) + 1, window=window, out_shape=shape) > 0
    return values, is_data & np.isfinite(values).all(axis=0)


def _stretch(source: DatasetReader) -> tuple[float, float] | None:
    shrink = max(max(source.shape) / _SMALL_PX, 1)
    values, is_data = _read(source, None, (math.ceil(source.height / shrink), math.ceil(source.width / shrink)))
    if not is_data.any():
        raise BadInput("Every pixel of this GeoTIFF is marked as having no data. Export the site's area again.")
    is_plain = source.dtypes[0] == "uint8" and "NBITS" not in source.tags(1, ns="IMAGE_STRUCTURE")
    if is_plain or source.colorinterp[0] is ColorInterp.palette:
        return None
    black, white = np.percentile(values[:, is_data].astype(float), [0.5, 99.5]).tolist()
    return (black, white) if white > black else (black - 1, white + 1)


def _colours(
    source: DatasetReader, window: Window, shape: tuple[int, int], stretch: tuple[float, float] | None
) -> Image.Image:
    values, is_data = _read(source, window, shape)
    values[:, ~is_data] = 0
    if source.colorinterp[0] is ColorInterp.palette:
        pixels = np.array(list(source.colormap(1).values()), np.uint8).take(values[0].astype(int), axis=0, mode="clip")
    else:
        black, white = stretch or (0, 255)
        pixels = np.full((*shape, 4), 255, np.uint8)
        pixels[..., :3] = np.moveaxis(np.rint((values.clip(black, white) - black) / (white - black) * 255), 0, -1)
    pixels[~is_data] = 0
    return Image.fromarray(pixels)
