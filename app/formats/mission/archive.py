"""A mission as one zip: its manifest, and the stream that holds it."""

import os
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints, field_validator

from app.errors import Conflict
from app.formats.mission.archive_names import files_of
from app.formats.report.report_file import Status

MANIFEST_FILE = "meshpilot-mission.json"
ARCHIVE_FILE = "mission.meshpilot.zip"
VERSION = 1
_CHUNK_BYTES = 1 << 20
_YEARS = range(1970, 9999)

Line = Annotated[str, StringConstraints(min_length=1, pattern=r"^[^\x00-\x1f]*$")]


class MissionRow(BaseModel):
    """What a station keeps of a mission outside its folder."""

    model_config = ConfigDict(strict=True, frozen=True)

    kind: Literal["scan", "goto", "survey", "import", "picture"]
    name: Annotated[Line, Field(max_length=200)]
    notes: Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]
    request: dict[str, Any]
    status: Status
    reason: Annotated[str, Field(max_length=20_000)] | None
    started_at: AwareDatetime
    ended_at: AwareDatetime | None
    starts: Annotated[int, Field(ge=1, le=10_000)]

    @field_validator("started_at", "ended_at")
    @classmethod
    def _within_the_calendar(cls, moment: AwareDatetime | None) -> AwareDatetime | None:
        if moment and moment.year not in _YEARS:
            raise ValueError("it is not a likely date")
        return moment


class Manifest(BaseModel):
    version: int = Field(ge=1)
    mission: MissionRow
    files: dict[str, int]  # Each one's size in bytes.


def archive_chunks(folder: Path, mission: MissionRow) -> Iterator[bytes]:
    """The zip, a megabyte at a time, with no copy on disk. The files are listed now and read as it is consumed."""
    files = files_of(folder)
    sizes = {name: status.st_size for name, status in files.items()}
    return _zipped(folder, Manifest(version=VERSION, mission=mission, files=sizes), files)


class _Pipe:
    """What zipfile has written since it was last emptied."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:
        self._pieces.append(piece)
        return len(piece)

    def flush(self) -> None:
        """Only `take` empties it."""

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _zipped(folder: Path, manifest: Manifest, files: Mapping[str, os.stat_result]) -> Iterator[bytes]:
    pipe: Any = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST_FILE, manifest.model_dump_json(indent=2))
        for name, listed in files.items():
            info: Any = zipfile.ZipInfo.from_file(folder / name, name, strict_timestamps=False)
            # Level 0 costs no more than storing, and marks each file's end, which some readers of streams need.
            info.compress_type, info._compresslevel = zipfile.ZIP_DEFLATED, 0  # It has no public name before 3.13.
            with (folder / name).open("rb") as file, archive.open(info, "w") as entry:
                while chunk := file.read(_CHUNK_BYTES):
                    entry.write(chunk)
                    yield pipe.take()
                if (file.tell(), os.fstat(file.fileno()).st_mtime_ns) != (listed.st_size, listed.st_mtime_ns):
                    raise Conflict("The mission changed while its archive was being written. Make it again.")
    yield pipe.take()
