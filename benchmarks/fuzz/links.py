"""Targets for what comes from a drone. An input is a row of datagrams, and no socket is opened."""

import json
import struct
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict

from pymavlink.dialects.v20 import common as mav

from app.drones.h264 import PictureAssembler, VideoDecoder
from app.drones.interface import Channel, Datagram, Drone, DroneState, Move, TakeOff, Turn
from app.drones.mavlink.driver import MavlinkDriver
from app.drones.mavlink.transport.rtcm import Corrections, crc24q
from app.drones.mavlink.transport.rtp import Depacketiser, read_rtp
from app.drones.rig_protocol import ReadingAssembler
from app.drones.tello.driver import TelloDriver
from app.messages import Telemetry, VideoPacket

BREAK = b"\n\xf5\x5f\n"  # Between the parts of an input. Unlike a length, it survives an insertion before it.
TICK_S = 0.1
RIG_BODY_AT = 12  # After the `+` and the header of a piece.


class ScriptedLink:
    def __init__(self, datagrams: Iterable[Datagram]) -> None:
        self._waiting = deque(datagrams)

    def send(self, data: bytes, now_s: float) -> None:
        pass

    def receive(self, now_s: float) -> list[Datagram]:
        return [self._waiting.popleft()] if self._waiting else []

    def close(self) -> None:
        pass


def fly(drone: Drone, times_s: Iterable[float]) -> None:
    """Takes off, moves, turns and lands, as far as the drone lets it. The pilot must get only finite numbers."""
    plan = deque([TakeOff(), Move((0.5, 0.0, 0.0), 1.0), Turn(0.3), None])
    for now_s in times_s:
        for message in drone.poll(now_s):
            if isinstance(message, Telemetry):
                json.dumps(asdict(message), allow_nan=False)
        if drone.state is DroneState.READY and plan:
            drone.begin(step, now_s) if (step := plan.popleft()) else drone.land(now_s)


def tello(data: bytes) -> None:
    """A part is the ticks since the last, `s` for a state line, and the text."""
    datagrams = list(_timed(data, lambda part: ("state" if part[:1] == b"s" else "reply", part[1:])))
    fly(TelloDriver(ScriptedLink(datagrams), (8890, 11111)), [0.0, *(each.stamp_s for each in datagrams)])


def mavlink(data: bytes) -> None:
    """A part is the ticks since the last, and a message that is framed here, so that its checksum holds."""
    datagrams = list(_timed(data, lambda part: ("mavlink", mavlink_frame(part))))
    fly(MavlinkDriver(ScriptedLink(datagrams)), [each.stamp_s for each in datagrams])


def mavlink_frame(part: bytes) -> bytes:
    """From a system, a component, two bytes of message id and a payload. With an unknown id it goes as it is."""
    if len(part) < 4 or (kind := mav.mavlink_map.get(int.from_bytes(part[2:4], "little"))) is None:
        return part
    payload = part[4:259]
    body = bytes([len(payload), 0, 0, 0]) + part[:4] + b"\0" + payload
    return b"\xfd" + body + struct.pack("<H", mav.x25crc(body + bytes([kind.crc_extra])).crc)


def h264(data: bytes) -> None:
    assembler, decoder = PictureAssembler(), VideoDecoder()
    for datagram in data.split(BREAK):
        for packet in assembler.add(datagram, 0.0):
            decoder.decode(packet)


def rtp(data: bytes) -> None:
    depacketiser, decoder = Depacketiser(), VideoDecoder()
    for packet in filter(None, map(read_rtp, data.split(BREAK))):
        if packet.is_h264 and not packet.is_mpeg_ts:
            for picture in depacketiser.add(packet):
                decoder.decode(VideoPacket(0.0, 0, picture))


def rig(data: bytes) -> None:
    """A part that starts with `+` is a whole reading in one datagram, and gets its checksum here."""
    assembler = ReadingAssembler()
    for part in data.split(BREAK):
        datagram = part[1:] + zlib.crc32(part[RIG_BODY_AT:]).to_bytes(4, "little") if part[:1] == b"+" else part
        for reading in assembler.add(datagram, 0.0):
            json.dumps({**asdict(reading), "jpegs": None}, allow_nan=False)


def rtcm(data: bytes) -> None:
    """A part that starts with `+` is framed here."""
    corrections, codec = Corrections(), mav.MAVLink(None)
    for part in data.split(BREAK):
        for packet in corrections.add(_rtcm_frame(part[1:1024]) if part[:1] == b"+" else part):
            packet.pack(codec)


def _rtcm_frame(payload: bytes) -> bytes:
    frame = b"\xd3" + len(payload).to_bytes(2) + payload
    return frame + crc24q(frame).to_bytes(3)


def _timed(data: bytes, unwrap: Callable[[bytes], tuple[Channel, bytes]]) -> Iterator[Datagram]:
    ticks = 0
    for part in filter(None, data.split(BREAK)):
        ticks += part[0]
        yield Datagram(*unwrap(part[1:]), ticks * TICK_S)
