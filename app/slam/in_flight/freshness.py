"""Tells a new picture from a frozen or a repeated one, which looks healthy and shows where the drone no longer is."""

import hashlib

import cv2
import numpy as np

from app.geometry.arrays import Image
from app.slam.pictures import Picture

_GRID = (8, 6)
_FEWEST_POINTS = 6
_STILL_PX = 0.15  # In the half-size picture. Encoding one picture again moves it less; no drone hovers so still.
_SAME_LEVELS = 4.0


class Freshness:
    def __init__(self) -> None:
        self._digests: set[bytes] = set()
        self._last: Image | None = None

    def is_new(self, picture: Picture) -> bool:
        """A picture is held against the last new one, so that even the slowest drift soon counts."""
        digest = hashlib.blake2b(picture.half.tobytes(), digest_size=8).digest()
        if digest in self._digests or (self._last is not None and _is_still(self._last, picture.half)):
            return False
        self._digests.add(digest)
        self._last = picture.half
        return True


def _is_still(before: Image, after: Image) -> bool:
    axes = [(np.arange(count) + 0.5) * side / count for count, side in zip(_GRID, before.shape[::-1], strict=True)]
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2).astype(np.float32)
    moved, found, levels = cv2.calcOpticalFlowPyrLK(before, after, grid, grid.copy(), winSize=(31, 31), maxLevel=0)
    kept = found.ravel() > 0
    if kept.sum() < _FEWEST_POINTS:
        return False
    shifts_px = np.linalg.norm(moved - grid, axis=1)[kept]
    return bool(np.median(shifts_px) < _STILL_PX and np.median(levels.ravel()[kept]) < _SAME_LEVELS)
