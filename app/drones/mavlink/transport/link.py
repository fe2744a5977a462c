"""The live link to a MAVLink drone: its messages, its video and its RTK corrections, each read by a thread."""

import base64
import ipaddress
import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from pymavlink.dialects.v20 import common as mav

from app.drones.interface import Channel, Datagram
from app.drones.mavlink.address import CorrectionSource, MavlinkAddress, VideoSource, parse_video_source
from app.drones.mavlink.transport.ports import KeptOpen, Peer
from app.drones.mavlink.transport.video import VideoReader
from app.drones.mavlink.transport.wire import Packet, Parser, is_vehicle
from app.drones.network import resolve
from app.errors import BadInput

_MOST_WAITING = 20_000
_MOVED_S = 2.5  # A vehicle that has been silent for so long may come back from another port of its host.


class MavlinkLink:
    def __init__(self, address: MavlinkAddress, clock: Callable[[], float], *, with_payload: bool = True) -> None:
        """Without the payload it has neither video nor corrections."""
        self._address, self._clock = address, clock
        self._arrived: deque[Datagram] = deque(maxlen=_MOST_WAITING)
        self._parser, self._peer_s = Parser(), -math.inf
        self._peer: Peer = None
        self._system: int | None = None
        self._wants_video = with_payload and address.video is None
        self._video: VideoReader | None = None
        self._corrections: KeptOpen | None = None
        is_own = address.connection.transport == "udpin" or ipaddress.ip_address(resolve(address.host)).is_loopback
        self._own_host = address.host if is_own else "0.0.0.0"
        self._port = KeptOpen(address.connection, self._hear, partial(self._tell, "link fault"), at_once=True)
        if with_payload and address.video:
            self._watch(address.video)
        if with_payload and (source := address.corrections):
            self._corrections = KeptOpen(
                source.connection,
                lambda data, _: self._add("rtcm", data),
                lambda _: None,  # The checks on the ground show that none come, and a flight goes on without.
                at_once=False,
                greeting=_ntrip_request(source),
            )

    def send(self, data: bytes, now_s: float) -> None:
        self._port.write(data, self._peer)

    def receive(self, now_s: float) -> list[Datagram]:
        datagrams = []
        while self._arrived and self._arrived[0].stamp_s <= now_s:
            datagrams.append(self._arrived.popleft())
        return datagrams

    def close(self) -> None:
        self._port.close()
        for reader in (self._video, self._corrections):
            if reader is not None:
                reader.close()

    def _add(self, channel: Channel, data: bytes) -> None:
        self._arrived.append(Datagram(channel, data, self._clock()))

    def _tell(self, channel: Channel, line: str) -> None:
        self._add(channel, line.encode(errors="replace"))

    def _hear(self, data: bytes, peer: Peer) -> None:
        if peer != self._peer:
            self._meet(data, peer)
        if peer != self._peer:
            return
        self._peer_s = self._clock()
        self._add("mavlink", data)
        for packet in self._parser.parse(data) if self._wants_video else ():
            if self._system is None and self._is_meant(packet):
                self._system = packet.get_srcSystem()
            elif packet.get_type() == "VIDEO_STREAM_INFORMATION" and packet.get_srcSystem() == self._system:
                self._hear_of_video(packet)

    def _is_meant(self, packet: Packet) -> bool:
        return is_vehicle(packet) and self._address.system in (None, packet.get_srcSystem())

    def _meet(self, data: bytes, peer: Peer) -> None:
        """A listening port talks to one sender only: two drones fresh from the shop have the same system id."""
        assert peer is not None
        if not (systems := [packet.get_srcSystem() for packet in Parser().parse(data) if self._is_meant(packet)]):
            return
        is_back = self._peer and peer[0] == self._peer[0] and self._clock() - self._peer_s > _MOVED_S
        if self._peer is None or (is_back and self._system in systems):
            self._peer, self._system = peer, systems[0]
        else:
            cause = f"Two vehicles send to this port, from {self._peer[0]}:{self._peer[1]} and {peer[0]}:{peer[1]}"
            self._tell("rival", f"{cause}. Give each a port of its own.")

    def _hear_of_video(self, packet: Packet) -> None:
        if self._wants_video and packet.uri and not packet.flags & mav.VIDEO_STREAM_STATUS_FLAGS_THERMAL:
            try:
                source = parse_video_source(packet.uri.strip())
            except BadInput as error:
                self._tell("video fault", str(error))
            else:  # Only the user can open a port to more than the link is open to.
                self._watch(replace(source, host="") if source.transport == "udp" else source)

    def _watch(self, source: VideoSource) -> None:
        self._wants_video = False
        source = replace(source, host=source.host or self._own_host)
        self._video = VideoReader(source, partial(self._add, "video"), partial(self._tell, "video fault"))


def _ntrip_request(source: CorrectionSource) -> bytes:
    """NTRIP 1, which every caster serves."""
    if source.mount is None:
        return b""
    lines = [f"GET /{quote(source.mount)} HTTP/1.0", f"Host: {source.connection.host}", "User-Agent: NTRIP meshpilot"]
    if source.login:
        lines.append(f"Authorization: Basic {base64.b64encode(source.login.encode()).decode()}")
    return "\r\n".join([*lines, "", ""]).encode()
