"""A folder of photos as upright RGB pictures, with what EXIF says of their camera."""

from __future__ import annotations

import hashlib
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from PIL import ImageOps
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from app.errors import BadInput
from app.formats.mission.folder import JOB_FILE
from app.formats.photo_pixels import (
    DECODING_ERRORS,
    MAX_MEGAPIXELS,
    PHOTO_FORMATS,
    UNSUPPORTED_SUFFIXES,
    UnusablePhoto,
    as_rgb,
    unsupported,
    why_unsupported,
)
from app.geometry.arrays import Image

MIN_PHOTOS = 3
MAX_PHOTOS = 2000
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".png", ".tif", ".tiff", ".heic", ".heif", ".hif", ".webp", ".bmp"}
SEPARATE_VIDEO = "give a video by its own path"

RAW_SUFFIXES = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"}
_VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".avi", ".mts", ".webm", ".h264"}
_WHY_SKIPPED = {
    **dict.fromkeys(RAW_SUFFIXES, "export raw files as JPEG"),
    **dict.fromkeys(_VIDEO_SUFFIXES, SEPARATE_VIDEO),
    **{suffix: unsupported(name) for suffix, name in UNSUPPORTED_SUFFIXES.items()},
}
LITTER_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_MIN_SIDE_PX = 64
_WORKING_SIDE_PX = 2400
_QUARTER_TURNS = {3: 2, 6: 3, 8: 1}  # By EXIF orientation.
_LENS_TAGS = (Tag.Make, Tag.Model, Tag.FocalLength, Tag.FocalLengthIn35mmFilm, Tag.DigitalZoomRatio)
_MM_IN_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}  # By EXIF resolution unit.


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # Its file name; its path in the folder where two share a name.
    width: int  # Of the picture that `load` gives: upright, at most 2400 on the longer side.
    height: int
    quarter_turns: int  # Counter-clockwise, from the stored picture to the upright one.
    lens: str  # The same for photos of one camera at one zoom.
    focal_px: float | None
    full_size: tuple[int, int]  # Width and height of the upright picture before it is shrunk.

    def load(self) -> Image:
        try:
            with PIL.Image.open(self.path, formats=PHOTO_FORMATS) as stored:
                shrink = max(self.width, self.height) / max(stored.size)
                stored.draft(None, (round(stored.width * shrink), round(stored.height * shrink)))  # Quicker if huge.
                picture = as_rgb(ImageOps.exif_transpose(stored))
        except DECODING_ERRORS as error:
            raise UnusablePhoto(why_unsupported(self.path) or "it is damaged or cut off") from error
        return np.asarray(picture.resize((self.width, self.height), PIL.Image.Resampling.LANCZOS))


@dataclass(frozen=True)
class PhotoSet:
    photos: tuple[Photo, ...]  # In the order of their names, which is usually the order of capture.
    skipped: dict[str, str]  # Why, by name.


def read_photos(folder: Path) -> PhotoSet:
    """Reads the headers of the photos in `folder` and below, and checks at once that they can make a job."""
    found = find_photos(folder)
    skipped = dict(found.skipped)
    photos = list(_without_copies(list(found.photos), skipped))
    usable = len(list(islice(_decodable(photos, skipped), MIN_PHOTOS)))
    if usable < MIN_PHOTOS:
        why = next((f" ({name} was skipped: {reason})" for name, reason in skipped.items()), "")
        raise BadInput(
            f"{folder} holds {usable or 'no'} usable photo{'' if usable == 1 else 's'}{why}. "
            f"Give a folder of at least {MIN_PHOTOS} JPEG, PNG, TIFF or HEIC photos, or a video file."
        )
    return PhotoSet(tuple(photo for photo in photos if photo.name not in skipped), skipped)


def find_photos(source: Path) -> PhotoSet:
    """Reads the header of one photo, or of each in a folder and below. `load` may still find one damaged."""
    paths, skipped = list_photos(source)
    photos: list[Photo] = []
    for name, path in paths.items():
        try:
            photos.append(_read_header(path, name))
        except UnusablePhoto as reason:
            skipped[name] = str(reason)
    return PhotoSet(tuple(photos), skipped)


def list_photos(source: Path) -> tuple[dict[str, Path], dict[str, str]]:
    """By name: the files that are called as photos are, and why others were skipped. None is opened."""
    paths, skipped = ([source], {}) if source.is_file() else _list_folder(source)
    return dict(zip(_names(source, paths), paths, strict=True)), skipped


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise BadInput(f"Cannot read {error.filename}: {error.strerror}. Check the path and its permissions.")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        if JOB_FILE in files and "map" in folders:  # Our own result folder, with its working copies.
            folders.remove("map")
        folders[:] = [name for name in folders if not name.startswith(".") and name not in LITTER_FOLDERS]
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def _list_folder(folder: Path) -> tuple[list[Path], dict[str, str]]:
    paths, others = [], []
    for path in _files(folder):
        if path.suffix.lower() in PHOTO_SUFFIXES:
            paths.append(path)
        elif path.suffix.lower() in _WHY_SKIPPED:
            others.append(path)
        if len(paths) > MAX_PHOTOS:
            raise BadInput(f"{folder} holds more than the limit of {MAX_PHOTOS:,} photos. Split or thin the set.")
    stems = {path.with_suffix("") for path in paths}  # Cameras write a raw file or a clip beside a photo.
    skipped = {
        _printable(path.name): _WHY_SKIPPED[path.suffix.lower()]
        for path in sorted(others)
        if path.with_suffix("") not in stems
    }
    return sorted(paths, key=_natural_order), skipped


def _natural_order(path: Path) -> tuple[list[int | str], Path]:
    """Puts 2.jpg before 10.jpg, and a photo before its "copy"."""
    parts = re.split(r"(\d+)", path.with_suffix("").as_posix().casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path


def _names(folder: Path, paths: list[Path]) -> list[str]:
    uses = Counter(path.name for path in paths)
    return [_printable(path.name if uses[path.name] == 1 else path.relative_to(folder).as_posix()) for path in paths]


def _printable(name: str) -> str:
    """A name must stay on one line of poses.txt, in UTF-8."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], name)


def _read_header(path: Path, name: str) -> Photo:
    too_large = BadInput(f"{path} is past the limit of {MAX_MEGAPIXELS} megapixels. Scale it down or remove it.")
    if not path.is_file():
        raise UnusablePhoto("it is not a file")
    try:
        with PIL.Image.open(path, formats=PHOTO_FORMATS) as stored:
            if stored.width * stored.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            exif = stored.getexif()
            tags = {**exif, **exif.get_ifd(IFD.Exif)}
            orientation = stored.info.get("original_orientation") or tags.get(Tag.Orientation)
            sideways = tags.get(Tag.Orientation) in (5, 6, 7, 8) and stored.format != "TIFF"  # TIFF opens upright.
            width, height = stored.size[::-1] if sideways else stored.size
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except PermissionError as error:
        raise UnusablePhoto("there is no permission to read it") from error
    except DECODING_ERRORS as error:
        raise UnusablePhoto(why_unsupported(path) or "it is empty, damaged or not a photo") from error
    shrink = min(1.0, _WORKING_SIDE_PX / max(width, height))
    lens = [tags.get(tag) for tag in _LENS_TAGS]
    size = round(width * shrink), round(height * shrink)
    if min(size) < _MIN_SIDE_PX:
        raise UnusablePhoto(f"it is only {width}x{height} pixels")
    turns = _QUARTER_TURNS.get(orientation or 1, 0)
    focal_px = _focal_px(tags, max(size), min(size))
    return Photo(path, name, *size, turns, str([*lens, width, height]), focal_px, (width, height))


def _focal_px(tags: dict[int, Any], long_px: int, short_px: int) -> float | None:
    def number(tag: int) -> float:
        try:
            return float(tags[tag]) or math.nan
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            return math.nan

    # The 35 mm equivalent holds for the whole sensor's diagonal, and most sensors that are not 3:2 are 4:3.
    film_mm = 36.0 if math.isclose(long_px / short_px, 1.5, rel_tol=0.02) else 34.6
    shot_px = max(number(Tag.ExifImageWidth), number(Tag.ExifImageHeight))
    unit_mm = _MM_IN_UNIT.get(tags.get(Tag.FocalPlaneResolutionUnit, 2), math.nan)
    sensor_mm = shot_px / number(Tag.FocalPlaneXResolution) * unit_mm
    in_sides = (number(Tag.FocalLengthIn35mmFilm) / film_mm, number(Tag.FocalLength) / sensor_mm)
    return next((share * long_px for share in in_sides if 0.2 < share < 30), None)


def _without_copies(photos: list[Photo], skipped: dict[str, str]) -> Iterator[Photo]:
    sizes = Counter(photo.path.stat().st_size for photo in photos)
    first_with: dict[bytes, Photo] = {}
    for photo in photos:
        if sizes[photo.path.stat().st_size] > 1:
            first = first_with.setdefault(hashlib.sha256(photo.path.read_bytes()).digest(), photo)
            if first is not photo:
                skipped[photo.name] = f"it is a copy of {first.name}"
                continue
        yield photo


def _decodable(photos: list[Photo], skipped: dict[str, str]) -> Iterator[Photo]:
    for photo in photos:
        try:
            photo.load()
        except UnusablePhoto as reason:
            skipped[photo.name] = str(reason)
        else:
            yield photo
