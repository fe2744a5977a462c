"""A ground station's telemetry log: MAVLink messages, each after its time in big-endian microseconds."""

import mmap
import re
from collections.abc import Iterator
from pathlib import Path

from app.errors import BadInput

_STAMP_BYTES = 8
_RECORD = re.compile(rb"\x00[\x00-\x0e].{6}(?:\xfe.{7}|\xfd.{11})", re.DOTALL)  # Up to the year 2100.
_LONGEST_GAP_S = 86_400.0


def read_tlog(path: Path) -> Iterator[tuple[float, bytes]]:
    """Each message, after its time in seconds since 1970. Damage is passed over."""
    try:
        if not (path.is_file() and path.stat().st_size):
            raise BadInput(f"{path} is missing or empty. Give a .tlog from QGroundControl or Mission Planner.")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
            yield from _records(log)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the file.") from error


def _records(log: mmap.mmap) -> Iterator[tuple[float, bytes]]:
    at = 0
    last_s: float | None = None
    while (found := _find(log, at)) is not None:
        start = found + _STAMP_BYTES
        marker, payload_bytes, flags = log[start : start + 3]
        end = start + payload_bytes + (8 if marker == 0xFE else 12 + 13 * (flags & 1))  # A signature has 13.
        stamp_s = int.from_bytes(log[found:start]) / 1e6
        is_in_step = last_s is not None and abs(stamp_s - last_s) < _LONGEST_GAP_S
        if end == len(log) or (end < len(log) and (is_in_step or _is_followed(log, end, stamp_s))):
            at, last_s = end, stamp_s
            yield stamp_s, log[start:end]
        else:
            at = found + 1


def _find(log: mmap.mmap, at: int) -> int | None:
    """A match would keep the file from being closed."""
    return found.start() if (found := _RECORD.search(log, at)) else None


def _is_followed(log: mmap.mmap, end: int, stamp_s: float) -> bool:
    next_s = int.from_bytes(log[end : end + _STAMP_BYTES]) / 1e6
    return _RECORD.match(log, end) is not None and abs(next_s - stamp_s) < _LONGEST_GAP_S
