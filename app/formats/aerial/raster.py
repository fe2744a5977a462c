"""The pixels and the place of a TIFF, whatever its bands, bit depth and projection."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyproj
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.transform import Affine, from_gcps
from rasterio.windows import Window
from scipy import ndimage

from app.errors import BadInput
from app.geometry.arrays import Floats

SMALL_PX = 1024  # So much can be read at any time.
_STRETCH_PERCENTILES = 0.5, 99.5
_RGB = ColorInterp.red, ColorInterp.green, ColorInterp.blue
_UNPLACED = (
    "This TIFF does not say where on earth it lies. Export it as a GeoTIFF with its coordinate system inside; "
    "a .tfw or .prj file beside it is not read."
)

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)  # `placing` says so, where it matters.


@contextmanager
def open_raster(path: Path, driver: str = "GTiff") -> Iterator[DatasetReader]:
    """GDAL's other formats, its side files and one TIFF tag can all name other files or URLs. None is followed."""
    try:
        with (
            rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED=False),
            rasterio.open(path, driver=driver) as source,
        ):
            if source.tags(ns="OVERVIEWS"):
                raise BadInput("This GeoTIFF refers to another file for its overviews. Export it as one whole file.")
            yield source
    except (RasterioError, CPLE_BaseError, UnicodeError) as error:
        raise BadInput("This GeoTIFF is damaged or cut short, or the disk is full. Copy or export it again.") from error


def placing(source: DatasetReader) -> tuple[Affine, pyproj.Transformer]:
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


def _read(
    source: DatasetReader, window: Window | None, shape: tuple[int, int], *, blend: bool = True
) -> tuple[Floats, np.ndarray]:
    """One or three bands to show, and where they hold data."""
    named = {role.name: role for role in _RGB}  # Satellites' files put blue first, and say so only in words.
    roles = [
        named.get(str(name).lower(), role) for name, role in zip(source.descriptions, source.colorinterp, strict=True)
    ]
    others = [band for band, role in enumerate(roles, 1) if role is not ColorInterp.alpha] or [1]
    bands = (
        [roles.index(role) + 1 for role in _RGB] if set(_RGB) <= set(roles) else others[: 3 if len(others) > 2 else 1]
    )
    resampling = Resampling.average if blend and roles[0] is not ColorInterp.palette else Resampling.nearest
    values = source.read(
        bands, window=window, out_shape=(len(bands), *shape), out_dtype="float32", resampling=resampling
    )
    is_data = source.read_masks(bands, window=window, out_shape=values.shape).any(axis=0)
    if source.nodata == 255 and source.dtypes[0] == "uint8" and roles[0] is not ColorInterp.palette:
        is_data = ndimage.binary_fill_holes(is_data)  # A sunlit roof is as white as the margin.
    if ColorInterp.alpha in roles:  # GDAL heeds it by itself only as the second or the fourth band.
        is_data &= source.read(roles.index(ColorInterp.alpha) + 1, window=window, out_shape=shape) > 0
    return values, is_data & np.isfinite(values).all(axis=0)


def stretch_of(source: DatasetReader) -> tuple[float, float] | None:
    shrink = max(max(source.shape) / SMALL_PX, 1)
    values, is_data = _read(
        source, None, (math.ceil(source.height / shrink), math.ceil(source.width / shrink)), blend=False
    )
    if not is_data.any():
        raise BadInput("Every pixel of this GeoTIFF is marked as having no data. Export the site's area again.")
    is_plain = source.dtypes[0] == "uint8" and "NBITS" not in source.tags(1, ns="IMAGE_STRUCTURE")
    if is_plain or source.colorinterp[0] is ColorInterp.palette:
        return None
    black, white = _range(values[:, is_data].astype(float))
    return (black, white) if white > black else (black - 1, white + 1)


def _range(values: Floats) -> tuple[float, float]:
    """Of all but the outliers. A margin that is filled with a far value, and not marked as such, is left out too."""
    black, white = np.percentile(values, _STRETCH_PERCENTILES).tolist()
    inner = values[(values > values.min()) & (values < values.max())]
    if inner.size:
        low, high = np.percentile(inner, _STRETCH_PERCENTILES).tolist()
        if span := high - low:
            return (low if low - black > span / 2 else black), (high if white - high > span / 2 else white)
    return black, white


def colours(
    source: DatasetReader, window: Window, shape: tuple[int, int], stretch: tuple[float, float] | None
) -> Image.Image:
    values, is_data = _read(source, window, shape)
    values[:, ~is_data] = 0
    if source.colorinterp[0] is ColorInterp.palette:
        pixels = np.array(list(source.colormap(1).values()), np.uint8).take(values[0].astype(int), axis=0, mode="clip")
    else:
        black, white = stretch or (0, 255)
        if source.tags(ns="IMAGE_STRUCTURE").get("MINISWHITE") == "YES":  # As some scanners save grey.
            values = black + white - values
        pixels = np.full((*shape, 4), 255, np.uint8)
        pixels[..., :3] = np.moveaxis(np.rint((values.clip(black, white) - black) / (white - black) * 255), 0, -1)
    pixels[~is_data] = 0
    return Image.fromarray(pixels)
