"""What a flight's record tells of it, without decoding any video."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.formats.record.flight_record import LOG_FILE, read_record
from app.messages import FlightEnded, RigReading, Telemetry, VideoPacket

_CUT_OFF = "The flight's record stops before its landing."
_TAIL_BYTES = 4096


@dataclass(frozen=True)
class Summary:
    folder: Path
    ended: FlightEnded  # Made up, where the record stops before it.
    pictures: int  # Of a rig, its readings.
    next_picture: int  # One more than the last picture's number.
    lost_pictures: int  # Those that a log which reaches its end names, and the video lacks.
    is_whole: bool  # Every line of the log and every picture was read, down to the pilot's last word.


def summarise(folder: Path) -> Summary:
    """Reads all of one flight. Raises BadInput for a damaged line."""
    flew, messages, pictures, next_picture, stamp_s, ended = False, 0, 0, 0, 0.0, None
    for message in read_record(folder):
        messages, stamp_s = messages + 1, max(stamp_s, message.stamp_s)
        match message:
            case VideoPacket():
                pictures, next_picture = pictures + 1, message.index + 1
            case RigReading():
                pictures += 1
            case Telemetry():
                flew |= message.airborne
            case FlightEnded():
                ended = message
    lost_pictures = max(0, len(_lines((folder / LOG_FILE).read_bytes())) - 1 - messages) if ended else 0
    is_whole = ended is not None and not lost_pictures
    if ended is None or (flew and not ended.flew):
        ended = FlightEnded(stamp_s, flew, False, ended.reason if ended else _CUT_OFF)
    return Summary(folder, ended, pictures, next_picture, lost_pictures, is_whole)


def was_completed(folder: Path) -> bool:
    """Whether this flight flew its plan to the end."""
    return _last_word(folder, "completed") is True


def stayed_down(folder: Path) -> bool:
    """Whether this try is known to have ended without leaving the ground."""
    return _last_word(folder, "flew") is False


def _last_word(folder: Path, field: str) -> Any:
    """Reads only the log's last line. None if that is not the flight's end."""
    try:
        with (folder / LOG_FILE).open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return json.loads(_lines(log.read())[-1])[field]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def _lines(log: bytes) -> list[bytes]:
    return [line for line in log.splitlines() if line.strip()]
