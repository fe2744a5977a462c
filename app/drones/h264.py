"""Video: a Tello's datagrams to whole pictures, and any drone's pictures to frames that can be trusted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import av

from app.geometry.arrays import Image
from app.messages import Frame, VideoPacket

DATAGRAM_BYTES = 1460
LARGEST_PICTURE_BYTES = 2**21
_MOST_PIXELS = 4096 * 4096  # A damaged header may claim gigabytes.
_MOST_FRAME_NUM_BITS = 16
_MOST_HEADER_BYTES = 2**16
_START_CODE = re.compile(b"\x00\x00\x00?\x01")
_HEADER_BYTES, _SPS_BYTES = 32, 600  # Enough for every field that is read here.
_SLICE, _KEY_SLICE, _SPS = 1, 5, 7
_SLICE_HEADERS = bytes(header for header in range(256) if header & 0x1F in (_SLICE, _KEY_SLICE))
_SLICE_START = re.compile(b"\x00\x00\x01[%s]" % re.escape(_SLICE_HEADERS))
_SCALING_LISTS = (16,) * 6 + (64,) * 2
_PROFILES_WITH_CHROMA_FORMAT = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}


@dataclass(frozen=True)
class _Unit:
    kind: int
    is_reference: bool
    head: bytes


def _units(data: bytes | bytearray) -> Iterator[_Unit]:
    for start in _START_CODE.finditer(data):
        is_sps = int.from_bytes(data[start.end() : start.end() + 1]) & 0x1F == _SPS
        if head := bytes(data[start.end() : start.end() + (_SPS_BYTES if is_sps else _HEADER_BYTES)]):
            yield _Unit(head[0] & 0x1F, bool(head[0] & 0x60), head[1:].replace(b"\x00\x00\x03", b"\x00\x00"))


def holds_picture(data: bytes | bytearray) -> bool:
    return _SLICE_START.search(data) is not None


def drop_stale_headers(pending: bytearray) -> None:
    """Of what holds no picture. A camera may send headers for ever, and only the newest matter."""
    if len(pending) > _MOST_HEADER_BYTES:
        pending.clear()


def holds_headers(data: bytes) -> bool:
    return any(unit.kind == _SPS for unit in _units(data))


class PictureAssembler:
    """A picture ends at a short datagram or, if that was lost or full, where the next picture starts."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._stamp_s = 0.0
        self._pictures = 0

    def add(self, datagram: bytes, stamp_s: float) -> list[VideoPacket]:
        if len(self._pending) > LARGEST_PICTURE_BYTES:
            self._pending.clear()
        starts_unit = _START_CODE.match(datagram) is not None
        packets = self._finish() if starts_unit else []
        if starts_unit or self._pending:
            self._pending += datagram
            self._stamp_s = stamp_s
        return packets + self._finish() if len(datagram) < DATAGRAM_BYTES else packets

    def _finish(self) -> list[VideoPacket]:
        if not holds_picture(self._pending):
            drop_stale_headers(self._pending)
            return []  # Headers wait for their key picture.
        packet = VideoPacket(self._stamp_s, self._pictures, bytes(self._pending))
        self._pictures += 1
        self._pending.clear()
        return [packet]


class _Bits:
    """Reads a header's fields. Past its end it raises ValueError."""

    def __init__(self, data: bytes) -> None:
        self._rest = "".join(f"{byte:08b}" for byte in data)

    def fixed(self, count: int) -> int:
        bits, self._rest = self._rest[:count], self._rest[count:]
        return int(bits, 2)

    def golomb(self) -> int:
        return self.fixed(2 * self._rest.index("1") + 1) - 1


def _frame_num_bits(sps: _Unit) -> int:
    bits = _Bits(sps.head)
    profile = bits.fixed(8)
    bits.fixed(16)  # Constraints and level.
    bits.golomb()  # The set's id.
    if profile in _PROFILES_WITH_CHROMA_FORMAT:
        bits.golomb(), bits.golomb(), bits.golomb(), bits.fixed(1)  # Chroma format, two bit depths, a flag.
        for size in _SCALING_LISTS if bits.fixed(1) else ():
            _skip_scaling_list(bits, size * bits.fixed(1))
    if (width_bits := bits.golomb() + 4) > _MOST_FRAME_NUM_BITS:
        raise ValueError("frame_num is too wide")
    return width_bits


def _skip_scaling_list(bits: _Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.golomb()
        if (scale := (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256) == 0:
            return


def _frame_num(picture: _Unit, width_bits: int) -> int:
    bits = _Bits(picture.head)
    bits.golomb(), bits.golomb(), bits.golomb()  # First block, slice type, parameter set.
    return bits.fixed(width_bits)


class VideoDecoder:
    """Gives no frame from a loss until the next key picture: the pictures between decode, but are smeared."""

    def __init__(self) -> None:
        self._codec = av.CodecContext.create("h264", "r")
        self._codec.thread_count = 1  # Frame threads would hold pictures back.
        self._codec.options = {"max_pixels": str(_MOST_PIXELS)}
        self._frame_num_bits = 4
        self._next_frame_num: int | None = None  # None while waiting for a key picture.

    def decode(self, packet: VideoPacket) -> Frame | None:
        try:
            pictures = self._codec.decode(av.Packet(packet.data)) if self._follows_on(packet.data) else None
        except (av.FFmpegError, ValueError):
            pictures = None
        if pictures == [] and self._codec.has_b_frames:
            return None  # No loss: the codec holds a picture or two back, to put them in order.
        if not pictures or pictures[-1].is_corrupt:
            self._next_frame_num = None
            if self._codec.has_b_frames:
                self._codec.flush_buffers()  # Or what it holds would come out after the gap, as new.
            return None
        image = cast(Image, pictures[-1].to_ndarray(format="rgb24"))
        return Frame(str(packet.index), packet.stamp_s, image)

    def _follows_on(self, data: bytes) -> bool:
        """The codec does not report a whole lost picture, but it leaves a gap in `frame_num`."""
        for unit in _units(data):
            if unit.kind == _SPS:
                self._frame_num_bits = _frame_num_bits(unit)
            elif unit.kind in (_SLICE, _KEY_SLICE):
                number = _frame_num(unit, self._frame_num_bits)
                follows = unit.kind == _KEY_SLICE or number == self._next_frame_num
                self._next_frame_num = (number + unit.is_reference) % 2**self._frame_num_bits
                return follows
        return False
