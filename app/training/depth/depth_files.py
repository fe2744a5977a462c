"""A pair as two picture files, and depth as a PNG."""

import math
from pathlib import Path

import cv2
import numpy as np

from app.capture.photos import UnusablePhoto, find_photos
from app.errors import BadInput
from app.geometry.arrays import Floats, Image
from app.training.depth.pairs import Pair

_NO_READING_MM = 0xFFFF  # Some sensors write this, and the others 0.


def read_pair(picture: Path, depth: Path, eight_bit_range_m: float | None = None) -> Pair:
    """`eight_bit_range_m` is what 255 stands for, where that is known."""
    image, (depth_m, is_metric) = read_picture(picture), read_depth(depth, eight_bit_range_m)
    _check_shapes(image, depth_m, depth)
    depth_m = cv2.resize(depth_m, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT).astype(np.float32)
    return Pair(str(depth), image, depth_m, is_metric)


def read_picture(path: Path) -> Image:
    if not path.is_file():
        raise BadInput(f"There is no file {path}. Give one picture.")
    found = find_photos(path)
    try:
        if not found.photos:
            raise UnusablePhoto(*found.skipped.values())
        return found.photos[0].load()
    except UnusablePhoto as reason:
        raise BadInput(f"Cannot use {path}: {reason}. Replace it.") from reason


def read_points(path: Path, image: Image) -> tuple[Floats, Floats]:
    """The pixels of `image` at which a file has a depth, and those depths."""
    depth_m, is_metric = read_depth(path)
    if not is_metric:
        raise BadInput(f"{path} has 8 bits, and so no known scale. Give depth as a 16-bit PNG in millimetres.")
    _check_shapes(image, depth_m, path)
    places = (np.argwhere(depth_m) + 0.5) * np.divide(image.shape[:2], depth_m.shape) - 0.5
    return places[:, ::-1], depth_m[depth_m > 0]


def read_depth(path: Path, eight_bit_range_m: float | None = None) -> tuple[Floats, bool]:
    """The depth, and whether it is in metres."""
    try:
        content = np.fromfile(path, np.uint8)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error
    stored = cv2.imdecode(content, cv2.IMREAD_UNCHANGED) if content.size else None
    if stored is None:
        raise BadInput(f"{path} is damaged, or is no picture. Give depth as a 16-bit PNG in millimetres.")
    grey = np.atleast_3d(stored)[..., :3]
    if (grey != grey[..., :1]).any() or stored.dtype not in (np.uint8, np.uint16):
        raise BadInput(f"{path} holds colours or fractions. Give depth as a grey 16-bit PNG in millimetres.")
    values = grey[..., 0].astype(np.float32)
    if stored.dtype == np.uint16:
        return np.where(values == _NO_READING_MM, 0, values) / 1000, True
    return values / 255 * (eight_bit_range_m or 1.0), eight_bit_range_m is not None


def _check_shapes(image: Image, depth_m: Floats, path: Path) -> None:
    (height, width), (rows, columns) = image.shape[:2], depth_m.shape
    if not math.isclose(width / height, columns / rows, rel_tol=0.02):
        raise BadInput(f"{path} is {columns}x{rows}, and its picture {width}x{height}. Give depth of the same view.")


def depth_png(depth_m: Floats) -> bytes:
    return cv2.imencode(".png", np.clip(np.round(1000 * depth_m), 0, _NO_READING_MM).astype(np.uint16))[1].tobytes()
