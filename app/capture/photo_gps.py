"""Where photos say that they were taken: EXIF's GPS tags, and the heights in DJI's XMP."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import PIL.Image
from PIL.ExifTags import GPS, IFD

from app.capture.fixes import Fix
from app.capture.photos import Photo

_BELOW_SEA_LEVEL = (1, b"\x01")


def read_photo_fixes(photos: Iterable[Photo]) -> dict[str, Fix]:
    """By name, for the photos that have a fix."""
    return {photo.name: fix for photo in photos if (fix := _read_fix(photo)) and fix.is_real}


def _read_fix(photo: Photo) -> Fix | None:
    try:
        with PIL.Image.open(photo.path) as stored:
            tags, xmp = stored.getexif().get_ifd(IFD.GPSInfo), stored.info.get("xmp") or b""
        altitude_m = _number(tags.get(GPS.GPSAltitude))
        return Fix(
            _degrees(tags[GPS.GPSLongitude]) * {"E": 1, "W": -1}[tags[GPS.GPSLongitudeRef][:1].upper()],
            _degrees(tags[GPS.GPSLatitude]) * {"N": 1, "S": -1}[tags[GPS.GPSLatitudeRef][:1].upper()],
            altitude_m and altitude_m * (-1 if tags.get(GPS.GPSAltitudeRef) in _BELOW_SEA_LEVEL else 1),
            _dji_number(xmp, b"RelativeAltitude"),
            _dji_number(xmp, b"RtkStdLon") or _number(tags.get(GPS.GPSHPositioningError)) or None,
        )
    except (OSError, KeyError, TypeError, ValueError, SyntaxError, ZeroDivisionError):
        return None


def _degrees(parts: Any) -> float:
    return sum(float(part) / 60**place for place, part in enumerate(np.ravel(parts)))


def _dji_number(xmp: bytes, name: bytes) -> float | None:
    """DJI writes attributes, which photo editors rewrite as elements."""
    found = re.search(rb"drone-dji:%s(?:\s*=\s*[\"']|>)\s*([-+]?\d+\.?\d*)" % name, xmp)
    return _number(found[1]) if found else None


def _number(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (TypeError, ValueError, ZeroDivisionError):
        return None
