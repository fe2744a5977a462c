"""A mission's exports as the station keeps them: one file a format, served only while it matches the mission."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from shutil import rmtree

from filelock import FileLock

from app.errors import BadInput
from app.formats.mission.edits import Edits
from app.formats.mission.measurement_file import MeasurementFile
from app.formats.versioned import read_versioned, write_versioned
from app.missions.export.formats import FORMATS, Drafting

DOWNLOADS_DIR = "downloads"
_LOCK_FILE = ".lock"
_VERSION = 1
_MESHPILOT = version("meshpilot")


@dataclass(frozen=True)
class Download:
    state: str  # What `state_of` gave before it was made.
    file: str
    note: str
    drafting: Drafting

    def path(self, folder: Path) -> Path:
        return folder / DOWNLOADS_DIR / self.file

    def save(self, folder: Path, format_name: str) -> None:
        """Until this is done, the file is not served."""
        write_versioned(_record(folder, format_name), self, _VERSION)


def state_of(folder: Path, format_name: str, mission_name: str) -> str:
    """Changes with anything that the export shows. The revision covers the result, its scale and its crop."""
    measured = MeasurementFile.load(folder).items if FORMATS[format_name].has_measurements else ()
    facts = (_MESHPILOT, Edits.load(folder).revision, mission_name, measured)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def current(folder: Path, format_name: str, mission_name: str) -> Download | None:
    with suppress(BadInput):  # A damaged record only means that the export is made again.
        download = read_versioned(_record(folder, format_name), Download, _VERSION)
        if download and download.state == state_of(folder, format_name, mission_name):
            return download if download.path(folder).is_file() else None
    return None


@contextmanager
def workshop(folder: Path, mission_name: str) -> Iterator[Path]:
    """The folder of downloads, for one process. Whatever is stale, or was left by a kill, goes before and after."""
    (folder / DOWNLOADS_DIR).mkdir(exist_ok=True)
    with FileLock(folder / DOWNLOADS_DIR / _LOCK_FILE):
        _sweep(folder, mission_name)
        try:
            yield folder / DOWNLOADS_DIR
        finally:
            _sweep(folder, mission_name)


def _sweep(folder: Path, mission_name: str) -> None:
    kept = {folder / DOWNLOADS_DIR / _LOCK_FILE}
    for name in FORMATS:
        if download := current(folder, name, mission_name):
            kept |= {_record(folder, name), download.path(folder)}
    for path in {*(folder / DOWNLOADS_DIR).iterdir()} - kept:
        with suppress(PermissionError):  # Windows keeps a file while it is being downloaded.
            rmtree(path) if path.is_dir() else path.unlink()


def _record(folder: Path, format_name: str) -> Path:
    return folder / DOWNLOADS_DIR / f"{format_name}.json"
