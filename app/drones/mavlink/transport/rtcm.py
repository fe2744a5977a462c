"""RTK corrections: from a stream of RTCM 3 to GPS_RTCM_DATA."""

from pymavlink.dialects.v20 import common as mav

from app.drones.mavlink.transport.wire import Packet

_PREAMBLE = 0xD3
_HEADER_BYTES = _CRC_BYTES = 3
_FRAGMENT_BYTES, _MOST_FRAGMENTS = 180, 4
_MOST_FALSE_STARTS = 16  # In one read. Each costs the pilot a millisecond, so the rest of such noise is dropped.


def crc24q(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte << 16
        for _ in range(8):
            crc = crc << 1 ^ (0x1864CFB if crc & 0x800000 else 0)
    return crc


class Corrections:
    """Only whole, sound frames go up, so a caster's greeting or a receiver's NMEA never reaches the drone."""

    def __init__(self) -> None:
        self._pending = b""
        self._frames = 0

    def add(self, data: bytes) -> list[Packet]:
        pending, packets, false_starts = self._pending + data, [], 0
        while len(pending := pending[start:] if (start := pending.find(_PREAMBLE)) >= 0 else b"") >= _HEADER_BYTES:
            size = _HEADER_BYTES + int.from_bytes(pending[1:_HEADER_BYTES]) + _CRC_BYTES
            is_header = pending[1] < 4  # Six bits are reserved, and zero.
            if is_header and len(pending) < size:
                break
            is_frame = is_header and crc24q(pending[:size]) == 0
            packets += self._packets(pending[:size]) if is_frame else []
            false_starts += is_header and not is_frame
            pending = pending[size if is_frame else 1 :] if false_starts < _MOST_FALSE_STARTS else b""
        self._pending = pending
        return packets

    def _packets(self, frame: bytes) -> list[Packet]:
        """A short fragment, even an empty one, ends a frame. One too long for four goes as unmarked pieces."""
        sequence, self._frames = self._frames % 32 << 3, self._frames + 1
        is_fragmented = _FRAGMENT_BYTES < len(frame) <= _MOST_FRAGMENTS * _FRAGMENT_BYTES
        end = min(len(frame) + 1, _MOST_FRAGMENTS * _FRAGMENT_BYTES) if is_fragmented else len(frame)
        pieces = [frame[start : start + _FRAGMENT_BYTES] for start in range(0, end, _FRAGMENT_BYTES)]
        return [
            mav.MAVLink_gps_rtcm_data_message(
                sequence | (number << 1 | 1 if is_fragmented else 0), len(piece), piece.ljust(_FRAGMENT_BYTES, b"\0")
            )
            for number, piece in enumerate(pieces)
        ]
