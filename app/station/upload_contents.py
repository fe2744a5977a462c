"""Says, from names and sizes alone, what a set of files is, which of them are needed, and where each is kept."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath
from typing import Literal
from unicodedata import normalize

from app.capture.photos import LITTER_FOLDERS, MAX_PHOTOS, MIN_PHOTOS, PHOTO_SUFFIXES, RAW_SUFFIXES
from app.errors import BadInput
from app.formats.file_names import is_portable

MAX_FILES, MAX_BYTES = 10_000, 100 * 10**9
CAMERA_FILE, FILES_DIR = "camera.json", "files"
_VIDEO_SUFFIXES = {
    *(".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".flv"),
    *(".wmv", ".asf", ".mxf", ".ogv", ".h264", ".264", ".h265", ".265", ".hevc", ".ivf", ".y4m"),
}
_LONGEST_STEM_BYTES, _LONGEST_FOLDER_BYTES = 80, 50  # Windows allows a path 260 characters.
_WANTED = f"Give one video, at least {MIN_PHOTOS} photos, one aerial picture, or one mission archive."

Kind = Literal["video", "photos", "picture", "archive"]
Role = Literal["video", "photo", "picture", "archive", "gps", "log", "camera"]
_SIDECARS: dict[str, Role] = {".srt": "gps", ".csv": "log"}


@dataclass
class UploadFile:
    name: str  # As the sender knows it, with its folders.
    bytes: int
    role: Role | None = None  # None if it is not needed.
    path: str | None = None  # In the upload's folder.


@dataclass(frozen=True)
class Contents:
    kind: Kind
    name: str  # For the mission.
    files: list[UploadFile]


def sort_out(sizes: Sequence[tuple[str, int]]) -> Contents:
    files = [UploadFile(name, size) for name, size in sizes]
    usable = [file for file in files if file.bytes and not _is_litter(file)]
    kind, main = _main_files(usable, files)
    taken: set[str] = set()
    for file in main:
        _keep(file, "photo" if kind == "photos" else kind, taken)
    if kind == "video":
        stored = PurePosixPath(str(main[0].path))
        for suffix, role in _SIDECARS.items():
            if sidecar := _sidecar(main[0], suffix, usable):
                sidecar.role, sidecar.path = role, str(stored.with_suffix(suffix))
    if kind in ("video", "photos") and (
        cameras := [file for file in usable if _path(file).name.lower() == CAMERA_FILE]
    ):
        nearest = min(cameras, key=lambda file: len(_path(file).parts))
        nearest.role, nearest.path = "camera", CAMERA_FILE
    if sum(file.bytes for file in files if file.role) > MAX_BYTES:
        raise BadInput(f"This is past the limit of {MAX_BYTES // 10**9} GB. Cut the video, or thin the photos.")
    first = _path(main[0])
    name = first.parts[0] if kind == "photos" and len(first.parts) > 1 else first.stem.removesuffix(".meshpilot")
    return Contents(kind, name.strip() or kind.capitalize(), files)


def _main_files(usable: list[UploadFile], files: list[UploadFile]) -> tuple[Kind, list[UploadFile]]:
    photos, videos, archives = (_with(usable, each) for each in (PHOTO_SUFFIXES, _VIDEO_SUFFIXES, {".zip"}))
    if len(photos) > MAX_PHOTOS:
        raise BadInput(f"These {len(photos):,} photos are past the limit of {MAX_PHOTOS:,}. Split or thin the set.")
    if len(photos) >= MIN_PHOTOS:
        return "photos", photos
    if len(videos or archives) > 1:
        raise BadInput(f"There are {len(videos or archives)} {'videos' if videos else 'archives'}. Give one at a time.")
    if videos or archives:
        return ("video", videos) if videos else ("archive", archives)
    if _with(usable, RAW_SUFFIXES):
        raise BadInput("Raw photos cannot be read. Export them as JPEG.")
    if empty := next((file for file in files if not file.bytes and not _is_litter(file)), None):
        raise BadInput(f"{_path(empty).name} is empty. Copy it from the camera again.")
    if len(photos) == 1:
        return "picture", photos
    if photos:
        raise BadInput(f"Two photos are too few for a model. {_WANTED}")
    raise BadInput(f"{_path(files[0]).name + ' is not' if len(files) == 1 else 'None of this is'} footage. {_WANTED}")


def _sidecar(video: UploadFile, suffix: str, files: list[UploadFile]) -> UploadFile | None:
    """The one named for the video, or else the only one beside it."""
    own = _path(video)
    beside = {_path(file).stem.casefold(): file for file in _with(files, {suffix}) if _path(file).parent == own.parent}
    stems = [own.stem.casefold(), own.name.casefold(), "telemetry", *(beside if len(beside) == 1 else ())]
    return next((beside[stem] for stem in stems if stem in beside), None)


def _keep(file: UploadFile, role: Role, taken: set[str]) -> None:
    """Every file lies exactly one folder down, so no file can take a folder's name."""
    sent = _path(file)
    folder = _portable("_".join(sent.parts[:-1]), _LONGEST_FOLDER_BYTES)
    stem = _portable(sent.stem, _LONGEST_STEM_BYTES)
    paths = (f"{FILES_DIR}/{folder}/{stem}{f' ({n})' if n > 1 else ''}{sent.suffix}" for n in count(1))
    file.role, file.path = role, next(path for path in paths if path.upper().casefold() not in taken)
    taken.add(file.path.upper().casefold())  # Windows compares capitals, and macOS folds.


def _portable(name: str, longest_bytes: int) -> str:
    name = "".join(char if char.isprintable() and is_portable(f"_{char}_") else "_" for char in name)
    name = name.encode()[:longest_bytes].decode(errors="ignore").strip(". ")
    return name if is_portable(name) and name not in LITTER_FOLDERS else f"_{name}"


def _path(file: UploadFile) -> PurePosixPath:
    parts = re.split(r"[/\\]", normalize("NFC", file.name))
    return PurePosixPath(*(part for part in parts if part not in ("", ".", "..")))


def _with(files: list[UploadFile], suffixes: set[str]) -> list[UploadFile]:
    return [file for file in files if _path(file).suffix.lower() in suffixes]


def _is_litter(file: UploadFile) -> bool:
    """Below the folder that was chosen, which may itself be hidden."""
    parts = _path(file).parts
    return any(part.startswith(".") or part in LITTER_FOLDERS for part in parts[1:] or parts)
