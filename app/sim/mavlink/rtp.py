"""H.264 pictures as RTP packets (RFC 6184, non-interleaved)."""

import struct

PAYLOAD_TYPE, CLOCK_HZ = 96, 90_000
_PAYLOAD_BYTES = 1400
_START_CODE = b"\x00\x00\x00\x01"
_VERSION_2, _LAST_OF_PICTURE = 0x80, 0x80
_FRAGMENT, _FIRST, _LAST = 28, 0x80, 0x40


def nal_units(picture: bytes) -> list[bytes]:
    return [unit for unit in picture.split(_START_CODE) if unit]


class Packetiser:
    def __init__(self, source: int) -> None:
        self._source, self._count = source, 0

    def packets(self, picture: bytes, time_s: float) -> list[bytes]:
        payloads = [payload for unit in nal_units(picture) for payload in _payloads(unit)]
        stamp, packets = round(CLOCK_HZ * time_s) % 2**32, []
        for number, payload in enumerate(payloads, 1):
            kind = PAYLOAD_TYPE | _LAST_OF_PICTURE * (number == len(payloads))
            packets.append(struct.pack("!BBHII", _VERSION_2, kind, self._count % 2**16, stamp, self._source) + payload)
            self._count += 1
        return packets


def _payloads(unit: bytes) -> list[bytes]:
    if len(unit) <= _PAYLOAD_BYTES:
        return [unit]
    starts, rank, kind = range(1, len(unit), _PAYLOAD_BYTES - 2), unit[0] & 0xE0, unit[0] & 0x1F
    return [
        bytes([rank | _FRAGMENT, kind | _FIRST * (at == 1) | _LAST * (at == starts[-1])]) + unit[at : at + starts.step]
        for at in starts
    ]
