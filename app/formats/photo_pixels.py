"""What every reader of photos shares: the formats, the limit, and the way to 8-bit RGB."""

import re
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import PIL.Image
import pillow_heif

MAX_MEGAPIXELS = 100
PHOTO_FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "WEBP", "BMP")
DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)
UNSUPPORTED_SUFFIXES = {".avif": "AVIF", ".gif": "GIF", ".jp2": "JPEG 2000", ".j2k": "JPEG 2000", ".jxl": "JPEG XL"}
_UNSUPPORTED_STARTS = {
    "AVIF": rb"....ftyp.*avi[fs]",
    "GIF": rb"GIF8[79]a",
    "JPEG 2000": rb"....jP  |\xff\x4f\xff\x51",
    "JPEG XL": rb"....JXL |\xff\x0a",
}
_START_BYTES = 32

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", module=r"PIL\.")  # Odd EXIF does no harm, and the size limit is our own.


class UnusablePhoto(Exception):
    """Says why, in a few words."""


def unsupported(format_name: str) -> str:
    return f"{format_name} is not supported; export it as JPEG or PNG"


def why_unsupported(path: Path) -> str | None:
    """For a file that would not decode: None, unless it is a picture of a format that we do not read."""
    with suppress(OSError), path.open("rb") as file:
        start = file.read(_START_BYTES)
        for name, pattern in _UNSUPPORTED_STARTS.items():
            if re.match(pattern, start, re.DOTALL):
                return unsupported(name)
    return None


def as_rgb(picture: PIL.Image.Image) -> PIL.Image.Image:
    if picture.mode == "F":
        raise UnusablePhoto("its pixels are floating-point numbers; export it with 8 or 16 bits")
    if picture.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        picture = PIL.Image.fromarray((np.asarray(picture).clip(0, 0xFFFF) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "black"), picture.convert("RGBA"))
    return picture.convert("RGB")
