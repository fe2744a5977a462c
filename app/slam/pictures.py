"""The keyframes' pictures on disk, and the small grey form that tracking works on."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image

_LONGEST_SIDE_PX = 1280


def working_size(width: int, height: int) -> tuple[int, int]:
    shrink = -(-max(width, height) // _LONGEST_SIDE_PX)
    return max(1, width // shrink), max(1, height // shrink)


class Picture:
    """A frame as the tracker works on it. Most frames need only the half-size form."""

    def __init__(self, image: Image) -> None:
        size = working_size(image.shape[1], image.shape[0])
        self._sharp = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        self.half: Image = np.asarray(cv2.pyrDown(self._sharp))

    @cached_property
    def grey(self) -> Image:
        """A little blur takes out sensor noise, and lets patches be interpolated."""
        return np.asarray(cv2.GaussianBlur(self._sharp, (3, 3), 0.7))


def thumbnail(picture: Picture) -> Floats:
    """A unit vector that is alike for pictures taken from about the same pose."""
    small = cv2.GaussianBlur(
        cv2.resize(picture.half, (32, 24), interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), 1.5
    )
    centred = (small - small.mean(axis=1, keepdims=True)).ravel()
    return centred / (np.linalg.norm(centred) + 1e-6)


def jpeg(image: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[
        1
    ].tobytes()


class Pictures:
    def __init__(self, map_dir: Path, may_wait: bool = False) -> None:
        """If they `may_wait`, pictures that the disk refuses stay in memory: a drone needs poses to come home."""
        self._folder, self._may_wait = map_dir / "keyframes", may_wait
        self._folder.mkdir(parents=True, exist_ok=True)
        self._waiting: dict[int, bytes] = {}

    def path(self, view_index: int) -> Path:
        return self._folder / f"{view_index:06d}.jpg"

    def save(self, view_index: int, image: Image) -> None:
        self._waiting[view_index] = jpeg(image, quality=95)
        try:
            self._write(view_index)
        except OSError:
            if not self._may_wait:
                raise

    def is_written(self, view_index: int) -> bool:
        return view_index not in self._waiting

    def write_waiting(self) -> None:
        for view_index in list(self._waiting):
            self._write(view_index)

    def load(self, view_index: int) -> Picture:
        stored = self._waiting.get(view_index) or self.path(view_index).read_bytes()
        return Picture(np.asarray(cv2.imdecode(np.frombuffer(stored, np.uint8), cv2.IMREAD_COLOR_RGB)))

    def _write(self, view_index: int) -> None:
        self.path(view_index).write_bytes(self._waiting[view_index])
        del self._waiting[view_index]
