"""The folder given as `--out`. It belongs to one job, and one process works in it at a time."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from app.errors import BadInput
from app.formats.atomic import write_atomically

JOB_FILE = "job.json"
SCAN_BYTES = 500e6  # A battery's video, its keyframes and the results.
MAP_DIR, RECORD_DIR = "map", "record"
_LOCK_FILE, _STAGES_LOCK_FILE = ".lock", ".stages-lock"
_VERSION = 1
# What the station, a file browser or an interrupted claim may leave in a folder that is otherwise new.
_HARMLESS = {
    *("region.geojson", "flight.log", ".orders"),
    *(".DS_Store", "Thumbs.db", "desktop.ini"),
    *(_LOCK_FILE, f".unfinished-{JOB_FILE}"),
}


@dataclass(frozen=True)
class MissionFolder:
    """Locked until its `with` block, this object or the process ends. Hand other processes its paths."""

    root: Path
    _lock: BaseFileLock

    @property
    def map_dir(self) -> Path:
        return self.root / MAP_DIR

    @property
    def record_dir(self) -> Path:
        return self.root / RECORD_DIR

    @property
    def stages_lock(self) -> Path:
        """For a flight's own processes to hold, since they outlive a killed supervisor while they land and save."""
        return self.root / _STAGES_LOCK_FILE

    def __enter__(self) -> MissionFolder:
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def claim(out_dir: Path, job: Mapping[str, Any], inputs: Collection[str] = ()) -> MissionFolder:
    """Takes a folder that is new, holds only `inputs`, or was used before by this `job` (JSON values and paths)."""
    description = json.dumps({"version": _VERSION, "job": dict(job)}, indent=2, default=str)
    with _clear_errors(out_dir):
        _check_free(out_dir, description, inputs)  # Before the lock, whose file would touch a folder that we refuse.
        out_dir.mkdir(parents=True, exist_ok=True)
        folder = reopen(out_dir)
        _check_free(out_dir, description, inputs)
        if not (out_dir / JOB_FILE).exists():
            write_atomically(out_dir / JOB_FILE, description.encode())
        folder.map_dir.mkdir(exist_ok=True)
    return folder


def reopen(out_dir: Path) -> MissionFolder:
    """Takes a folder that exists, whichever job it belongs to."""
    folder = MissionFolder(out_dir, FileLock(out_dir / _LOCK_FILE, blocking=False, thread_local=False))
    with _clear_errors(out_dir):
        if folder.stages_lock.exists():
            FileLock(folder.stages_lock, blocking=False).acquire().lock.release()
        folder._lock.acquire()
    return folder


@contextmanager
def _clear_errors(out_dir: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise BadInput(f"Another meshpilot is working in {out_dir}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise BadInput(f"Cannot write in {out_dir}: {error.strerror}. Choose another --out.") from error


def _check_free(out_dir: Path, description: str, inputs: Collection[str]) -> None:
    if not out_dir.exists():
        return
    if not out_dir.is_dir():
        raise BadInput(f"{out_dir} is a file. Give a new or empty folder as --out.")
    if (out_dir / JOB_FILE).exists():
        if _stored_job(out_dir) != json.loads(description):
            raise BadInput(f"{out_dir} holds another job. Give a new or empty folder as --out.")
    elif others := sorted({path.name for path in out_dir.iterdir()} - {*_HARMLESS, *inputs}):
        raise BadInput(f"{out_dir} holds other files, such as {others[0]}. Give a new or empty folder as --out.")


def _stored_job(out_dir: Path) -> Any:
    try:
        return json.loads((out_dir / JOB_FILE).read_bytes())
    except ValueError:
        return None
