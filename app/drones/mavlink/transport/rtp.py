"""H.264 out of RTP (RFC 6184). FFmpeg holds each picture until the next begins: here the marker bit ends it."""

from typing import NamedTuple

from app.drones.h264 import LARGEST_PICTURE_BYTES, drop_stale_headers, holds_picture

_HEADER_BYTES = 12
_RTCP = range(200, 208)
_MPEG_TS = 33
_START_CODE = b"\0\0\0\1"
_AGGREGATE, _FRAGMENT = 24, 28
_H264_TYPES = {1, 5, 6, 7, 8, 9, 10, 11, 12, _AGGREGATE, _FRAGMENT}


class RtpPacket(NamedTuple):
    kind: int
    ends_picture: bool
    number: int
    stamp: bytes
    payload: bytes

    @property
    def is_mpeg_ts(self) -> bool:
        return self.kind == _MPEG_TS

    @property
    def is_h264(self) -> bool:
        """H.265's fragments and headers read as types that no camera sends."""
        return self.payload[0] & 0x1F in _H264_TYPES


def read_rtp(data: bytes) -> RtpPacket | None:
    if len(data) <= _HEADER_BYTES or data[0] >> 6 != 2 or data[1] in _RTCP:
        return None
    start = _HEADER_BYTES + 4 * (data[0] & 0x0F)
    if data[0] & 0x10:  # An extension.
        start += 4 + 4 * int.from_bytes(data[start + 2 : start + 4])
    payload = data[start : max(len(data) - data[-1], 0) if data[0] & 0x20 else None]  # Less any padding.
    return RtpPacket(data[1] & 0x7F, data[1] > 0x7F, int.from_bytes(data[2:4]), data[4:8], payload) if payload else None


class Depacketiser:
    """A picture that has lost a packet is dropped, and the decoder then waits for a key picture."""

    def __init__(self) -> None:
        self._last: RtpPacket | None = None
        self._pending = bytearray()
        self._is_whole = False

    def add(self, packet: RtpPacket) -> list[bytes]:
        last, self._last = self._last, packet
        if last and last.number == packet.number:
            return []
        follows = last is not None and packet.number == (last.number + 1) % 2**16
        if not follows or len(self._pending) > LARGEST_PICTURE_BYTES:
            self._pending.clear()
            self._is_whole = last is None
        pictures = self._finish() if follows and last and not last.ends_picture and last.stamp != packet.stamp else []
        self._pending += _annex_b(packet.payload)
        return pictures + self._finish() if packet.ends_picture else pictures

    def _finish(self) -> list[bytes]:
        if self._is_whole and not holds_picture(self._pending):
            drop_stale_headers(self._pending)
            return []  # Headers wait for their key picture.
        picture, was_whole, self._is_whole = bytes(self._pending), self._is_whole, True
        self._pending.clear()
        return [picture] if was_whole and picture.startswith(_START_CODE) else []


def _annex_b(payload: bytes) -> bytes:
    kind = payload[0] & 0x1F
    if kind == _FRAGMENT:
        is_first = len(payload) > 1 and payload[1] & 0x80
        return (_START_CODE + bytes([payload[0] & 0xE0 | payload[1] & 0x1F]) if is_first else b"") + payload[2:]
    if kind != _AGGREGATE:
        return _START_CODE + payload
    units, at = [], 1
    while at + 2 < len(payload):
        end = at + 2 + int.from_bytes(payload[at : at + 2])
        units.append(_START_CODE + payload[at + 2 : end])
        at = end
    return b"".join(units)
