"""What the rig's payload is, and the datagrams that it sends in place of video. docs/simulator.md has their layout."""

import math
import struct
import zlib
from itertools import accumulate, pairwise
from typing import NamedTuple

from app.geometry.camera import Camera
from app.messages import RigReading, Vector3

CAMERA = Camera(256, 256, 128.0, 128.0, 127.5, 127.5)  # Each of the four: level, and 90 degrees wide and high.
CAMERA_YAWS_RAD = 0.0, -math.pi / 2, math.pi / 2, math.pi  # Front, right, left, back.
UP_REACH_M, DOWN_REACH_M = 3.0, 2.0
LAG_S = 0.1  # A reading leaves no sooner after it was sensed.
STICK_HOLD_S = 0.5

_MARK = b"MRIG\x01"  # With the version.
_PIECE = struct.Struct("<5sIBB")  # The mark, the reading's number, which piece this is, and of how many.
_HEAD = struct.Struct("<d6f4I")  # `Sensed`, with NaN for no return; each picture's length.
_PIECE_BYTES = 1400
_CHECK_BYTES = 4
_FURTHEST_M = 10_000.0


class Sensed(NamedTuple):
    clock_s: float  # The rig's own.
    position_m: Vector3
    yaw_rad: float
    range_up_m: float | None
    range_down_m: float | None


def datagrams_of(number: int, sensed: Sensed, jpegs: tuple[bytes, ...]) -> list[bytes]:
    """There are four pictures, or none."""
    ranges_m = (math.nan if range_m is None else range_m for range_m in (sensed.range_up_m, sensed.range_down_m))
    lengths = [len(jpeg) for jpeg in jpegs] or [0] * len(CAMERA_YAWS_RAD)
    body = _HEAD.pack(sensed.clock_s, *sensed.position_m, sensed.yaw_rad, *ranges_m, *lengths) + b"".join(jpegs)
    body += _check_of(body)
    pieces = [body[at : at + _PIECE_BYTES] for at in range(0, len(body), _PIECE_BYTES)]
    return [_PIECE.pack(_MARK, number, index, len(pieces)) + piece for index, piece in enumerate(pieces)]


class ReadingAssembler:
    """Gives only readings that are whole, make sense, and are newer than the last."""

    def __init__(self) -> None:
        self.newest: RigReading | None = None
        self._in_hand = -1, 0  # The number of the reading whose pieces are coming, and their count.
        self._pieces: dict[int, bytes] = {}
        self._clock_s = -math.inf
        self._ours_less_theirs_s = math.inf  # The quickest reading so far shows it best.

    def add(self, data: bytes, stamp_s: float) -> list[RigReading]:
        body = self._body_with(data)
        if body is None or (parsed := _parse(body)) is None or parsed[0].clock_s <= self._clock_s:
            return []
        (self._clock_s, position_m, yaw_rad, up_m, down_m), jpegs = parsed
        self._ours_less_theirs_s = min(self._ours_less_theirs_s, stamp_s - LAG_S - self._clock_s)
        sensed_s = self._clock_s + self._ours_less_theirs_s
        self.newest = RigReading(stamp_s, sensed_s, jpegs, up_m, down_m, position_m, yaw_rad)
        return [self.newest]

    def _body_with(self, data: bytes) -> bytes | None:
        if not (data.startswith(_MARK) and _PIECE.size < len(data) <= _PIECE.size + _PIECE_BYTES):
            return None
        _, number, index, count = _PIECE.unpack_from(data)
        if index >= count:
            return None
        if (number, count) != self._in_hand:
            self._in_hand, self._pieces = (number, count), {}
        self._pieces[index] = data[_PIECE.size :]
        return b"".join(self._pieces[at] for at in range(count)) if len(self._pieces) == count else None


def _parse(checked: bytes) -> tuple[Sensed, tuple[bytes, ...]] | None:
    body = checked[:-_CHECK_BYTES]
    if len(body) < _HEAD.size or checked[-_CHECK_BYTES:] != _check_of(body):
        return None
    clock_s, x_m, y_m, z_m, yaw_rad, up_m, down_m, *lengths = _HEAD.unpack_from(body)
    is_placed = 0 <= clock_s < 1e10 and math.hypot(x_m, y_m, z_m) < _FURTHEST_M and abs(yaw_rad) <= math.tau
    out_of_reach = up_m < 0 or up_m > UP_REACH_M or down_m < 0 or down_m > DOWN_REACH_M  # NaN is neither.
    if not is_placed or out_of_reach or _HEAD.size + sum(lengths) != len(body) or any(lengths) != all(lengths):
        return None
    jpegs = tuple(body[start:end] for start, end in pairwise(accumulate(lengths, initial=_HEAD.size)) if end > start)
    up_m, down_m = (None if math.isnan(range_m) else range_m for range_m in (up_m, down_m))
    return Sensed(clock_s, (x_m, y_m, z_m), yaw_rad, up_m, down_m), jpegs


def _check_of(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECK_BYTES, "little")
