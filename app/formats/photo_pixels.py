"""What every reader of photos shares: the formats, the limit, and the way to 8-bit RGB."""

import warnings

import numpy as np
import PIL.Image
import pillow_heif

MAX_MEGAPIXELS = 100
PHOTO_FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "WEBP", "BMP")
DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", module=r"PIL\.")  # Odd EXIF does no harm, and the size limit is our own.


class UnusablePhoto(Exception):
    """Says why, in a few words."""


def as_rgb(picture: PIL.Image.Image) -> PIL.Image.Image:
    if picture.mode == "F":
        raise UnusablePhoto("its pixels are floating-point numbers; export it with 8 or 16 bits")
    if picture.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        picture = PIL.Image.fromarray((np.asarray(picture).clip(0, 0xFFFF) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "black"), picture.convert("RGBA"))
    return picture.convert("RGB")
