"""The flight record: the video as it arrived, and a log of everything with its time. Both only ever grow."""

import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ConfigDict, TypeAdapter

from app.errors import BadInput, MeshpilotError
from app.messages import (
    CommandLogged,
    FlightEnded,
    MappingEnded,
    MappingStarted,
    Message,
    RigReading,
    Telemetry,
    VideoPacket,
)

VIDEO_FILE = "video.h264"
RIG_FILE = "rig.mjpeg"  # In place of the video, a rig's pictures one after another.
LOG_FILE = "log.jsonl"
_VERSION = 1
_SYNC_S = 2.0
_LONGEST_LINE_BYTES = 50_000_000  # The header holds the whole plan.
_LATER_FLIGHT, _NUMBER_DIGITS = "flight-", 3

Recorded = VideoPacket | RigReading | Telemetry | CommandLogged | MappingStarted | MappingEnded | FlightEnded
_KINDS: dict[Any, str] = {
    RigReading: "rig",
    Telemetry: "telemetry",
    CommandLogged: "command",
    MappingStarted: "mapping_started",
    MappingEnded: "mapping_ended",
    FlightEnded: "flight_ended",
}
_FINITE = ConfigDict(allow_inf_nan=False)  # A bare dataclass would take no such setting, hence the `| None`.
_READERS: dict[str, TypeAdapter[Any]] = {
    kind: TypeAdapter(each | None, config=_FINITE) for each, kind in _KINDS.items()
}
_PICTURE_READER: TypeAdapter[Any] = TypeAdapter(VideoPacket | None, config=_FINITE)


def flight_dir(record_dir: Path, number: int) -> Path:
    """Flights count from 1. Each has the same files, the first in the record's own folder."""
    return record_dir if number == 1 else record_dir / f"{_LATER_FLIGHT}{number}"


def flight_dirs(record_dir: Path) -> list[Path]:
    """One for each flight up to the last that was begun, even where a user has deleted one."""
    names = (path.name.removeprefix(_LATER_FLIGHT) for path in record_dir.glob(f"{_LATER_FLIGHT}*"))
    numbers = [int(name) for name in names if name.isdecimal() and len(name) <= _NUMBER_DIGITS]
    last = max(numbers, default=int((record_dir / LOG_FILE).exists()))
    return [flight_dir(record_dir, number) for number in range(1, last + 1)]


class Recorder:
    """The stage that writes one flight's record. It never opens one that exists."""

    def __init__(self, folder: Path, first_picture: int = 0, scan: Mapping[str, Any] | None = None) -> None:
        """Pictures are numbered on from `first_picture`. `scan` is what a replay must know besides the flight."""
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._first_picture = first_picture
        self._video_bytes = self._rig_bytes = 0
        self._synced_s = 0.0
        for name in (VIDEO_FILE, LOG_FILE):
            (folder / name).touch(exist_ok=False)
        self._append(LOG_FILE, _line({"kind": "header", "version": _VERSION, "scan": scan}), sync=True)

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        if kept := [message for message in inbox if isinstance(message, Recorded)]:
            sync = now_s - self._synced_s >= _SYNC_S or isinstance(kept[-1], FlightEnded)
            pictures = b"".join(message.data for message in kept if isinstance(message, VideoPacket))
            self._append(VIDEO_FILE, pictures, sync)  # First, so that the log never names a picture that is not there.
            jpegs = b"".join(jpeg for message in kept if isinstance(message, RigReading) for jpeg in message.jpegs)
            if jpegs or (sync and self._rig_bytes):
                self._append(RIG_FILE, jpegs, sync)
            self._append(LOG_FILE, b"".join(_line(self._entry(message)) for message in kept), sync)
            self._synced_s = now_s if sync else self._synced_s
        return []

    def _entry(self, message: Any) -> dict[str, Any]:
        if not isinstance(message, VideoPacket):
            entry = {"kind": _KINDS[type(message)], **asdict(message)}
            if isinstance(message, RigReading):
                entry |= {"offset": self._rig_bytes, "sizes": [len(jpeg) for jpeg in entry.pop("jpegs")]}
                self._rig_bytes += sum(entry["sizes"])
            return entry
        index, offset, size = self._first_picture + message.index, self._video_bytes, len(message.data)
        self._video_bytes += size
        return {"kind": "picture", "stamp_s": message.stamp_s, "index": index, "offset": offset, "size": size}

    def _append(self, name: str, data: bytes, sync: bool) -> None:
        try:
            with (self._folder / name).open("ab") as file:
                file.write(data)
                file.flush()
                if sync:
                    os.fsync(file.fileno())
        except OSError as error:
            raise MeshpilotError(f"{error.strerror} in {self._folder}. Free some space before flying again.") from error


def read_record(folder: Path) -> Iterator[Recorded]:
    """One flight's messages in the order of their arrival. What a kill or a full disk cut short is left out."""
    if not (folder / LOG_FILE).exists():
        return
    with _open(folder / VIDEO_FILE) as video, _open(folder / RIG_FILE) as rig:
        for number, line in enumerate(log_lines(folder / LOG_FILE), start=1):
            if line.isspace():
                continue
            try:
                message = _message(json.loads(line), video, rig, folder)
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
                if not line.endswith(b"\n"):
                    return
                raise BadInput(f"Line {number} of {folder / LOG_FILE} is damaged. Delete that line.") from error
            if message:
                yield message


def log_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as log:
        while line := log.readline(_LONGEST_LINE_BYTES):
            if len(line) == _LONGEST_LINE_BYTES:
                raise BadInput(f"{path} is damaged: a line is over {len(line) // 10**6} MB long. Delete that line.")
            yield line


def read_scan(folder: Path) -> Any:
    """What the recorder was given as `scan`, or None."""
    try:
        with (folder / LOG_FILE).open("rb") as log:
            return json.loads(log.readline(_LONGEST_LINE_BYTES)).get("scan")
    except (FileNotFoundError, ValueError, AttributeError, RecursionError):
        return None


def _open(path: Path) -> BinaryIO:
    return path.open("rb") if path.exists() else io.BytesIO()


def _message(entry: dict[str, Any], video: BinaryIO, rig: BinaryIO, folder: Path) -> Recorded | None:
    match entry["kind"]:
        case "header" if entry["version"] > _VERSION:
            raise BadInput(f"{folder} was written by a newer meshpilot. Upgrade to open it.")
        case "header":
            return None
        case "picture":
            pictures = _pictures(video, entry["offset"], [entry["size"]])
            return _PICTURE_READER.validate_python(entry | {"data": pictures[0]}) if pictures else None
        case "rig":
            entry["jpegs"] = _pictures(rig, entry["offset"], entry["sizes"])
            if entry["jpegs"] is None:
                return None
    return _READERS[entry["kind"]].validate_python(entry)


def _pictures(file: BinaryIO, offset: int, sizes: list[int]) -> list[bytes] | None:
    """None if the file ends too soon. That is checked first, since `read` takes as much memory as it is asked for."""
    if min([offset, *sizes]) < 0:
        raise ValueError("a negative offset or size")
    if sizes and offset + sum(sizes) > file.seek(0, os.SEEK_END):
        return None
    file.seek(offset if sizes else 0)
    return [file.read(size) for size in sizes]


def _line(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry, separators=(",", ":"), default=lambda scalar: scalar.item()).encode() + b"\n"
