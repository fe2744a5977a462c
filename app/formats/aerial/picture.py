"""A picture from above, read a window at a time: a photo, or a GeoTIFF of any size."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps

from app.errors import BadInput
from app.formats.aerial.photo import Aerial, AerialPhoto
from app.formats.aerial.raster import open_raster
from app.formats.aerial.raster_picture import AerialRaster
from app.formats.photo_pixels import (
    DECODING_ERRORS,
    MAX_MEGAPIXELS,
    PHOTO_FORMATS,
    UnusablePhoto,
    as_rgb,
    why_unsupported,
)

__all__ = ["Aerial", "AerialPhoto", "open_aerial"]
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_START, _PNG_DEPTH_AT = b"\x89PNG", 24


@contextmanager
def open_aerial(path: Path) -> Iterator[Aerial]:
    """Goes by what the file holds, not by its name. A photo is turned upright as its EXIF says."""
    start = _start(path)
    is_deep_png = start.startswith(_PNG_START) and start[_PNG_DEPTH_AT:] == b"\x10"  # Pillow would drop 8 bits.
    if is_deep_png or start.startswith(_TIFF_STARTS):
        with open_raster(path, "PNG" if is_deep_png else "GTiff") as source:
            raster = AerialRaster(source)
            if raster.metres_per_pixel or not _needs_pillow(path):
                yield raster
                return
    yield _photo(path)


def _start(path: Path) -> bytes:
    if not path.is_file():
        raise BadInput(f"There is no file {path}. Give a photo or a GeoTIFF.")
    try:
        with path.open("rb") as file:
            return file.read(_PNG_DEPTH_AT + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


def _needs_pillow(path: Path) -> bool:
    """GDAL does not heed a camera's orientation."""
    try:
        with PIL.Image.open(path, formats=["TIFF"]) as stored:
            return bool(stored.getexif().get(ExifTags.Base.Orientation, 1) != 1)
    except (*DECODING_ERRORS, PIL.Image.DecompressionBombError):
        return False


def _photo(path: Path) -> AerialPhoto:
    too_large = BadInput(f"This photo is past {MAX_MEGAPIXELS} megapixels. Save it as a TIFF, which may be any size.")
    try:
        with PIL.Image.open(path, formats=PHOTO_FORMATS) as stored:
            if stored.width * stored.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            return AerialPhoto(np.asarray(as_rgb(ImageOps.exif_transpose(stored))))
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except UnusablePhoto as error:
        raise BadInput(f"This photo cannot be used: {error}.") from error
    except DECODING_ERRORS as error:
        if reason := why_unsupported(path):
            raise BadInput(f"This photo cannot be used: {reason}.") from error
        raise BadInput("This file is damaged, or is no picture. Give a JPEG, PNG, HEIC or GeoTIFF.") from error
