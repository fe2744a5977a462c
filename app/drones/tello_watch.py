"""Listens to a Tello on the ground. It knows only the handshake's commands, so it cannot start the motors."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from app.drones.h264 import PictureAssembler, VideoDecoder
from app.drones.interface import Link
from app.drones.light import brightness_pct
from app.drones.network import is_on_network_of
from app.drones.tello_dialogue import Dialogue
from app.drones.tello_setup import Setup
from app.drones.tello_state import StateReader
from app.drones.urls import TelloAddress
from app.messages import Frame, Telemetry, VideoPacket

SILENT_S = 5.0  # Five handshakes have gone unanswered by then.
_GREET_AGAIN_S = 2.0
_WINDOW_S, _SHORTEST_WINDOW_S = 8.0, 2.0
_NETWORK_EVERY_S = 1.0


@dataclass(frozen=True)
class Stream:
    age_s: float = math.inf
    rate_hz: float | None = None  # Over the last seconds, as is the next. None until it has run long enough.
    longest_gap_s: float = 0.0


@dataclass(frozen=True)
class Readings:
    address: TelloAddress
    on_network: bool = False
    watched_s: float = 0.0
    silent_s: float = math.inf  # Since anything at all was heard.
    refusal: str | None = None  # Why a drone that is heard did not finish the handshake.
    idle_s: float | None = None  # Since the handshake. It has stood switched on for at least so long.
    telemetry: Telemetry | None = None  # The last, however old.
    lines: Stream = Stream()
    pictures: Stream = Stream()  # As they arrive.
    frames: Stream = Stream()  # The pictures that could be decoded.
    damaged_share: float = 0.0
    brightness_pct: float | None = None


class _Arrivals:
    def __init__(self) -> None:
        self._stamps_s: deque[float] = deque()
        self.first_s, self._last_s = math.inf, -math.inf

    def note(self, stamp_s: float) -> None:
        self._stamps_s.append(stamp_s)
        self.first_s, self._last_s = min(self.first_s, stamp_s), stamp_s

    def count_since(self, since_s: float) -> int:
        return sum(stamp_s >= since_s for stamp_s in self._stamps_s)

    def stream(self, now_s: float) -> Stream:
        while self._stamps_s and self._stamps_s[0] < now_s - _WINDOW_S:
            self._stamps_s.popleft()
        span_s = min(now_s - self.first_s, _WINDOW_S)
        rate_hz = len(self._stamps_s) / span_s if span_s >= _SHORTEST_WINDOW_S else None
        gaps_s = (later_s - earlier_s for earlier_s, later_s in pairwise([*self._stamps_s, now_s]))
        return Stream(now_s - self._last_s, rate_hz, max(gaps_s, default=0.0))


class TelloWatch:
    """Keeps greeting a silent drone, so that one that is switched on later, or gets a new battery, is found."""

    def __init__(self, link: Link, address: TelloAddress, now_s: float) -> None:
        self._link, self._address, self._began_s = link, address, now_s
        self._state, self._assembler, self._decoder = StateReader(), PictureAssembler(), VideoDecoder()
        self._heard_s = self._network_s = -math.inf
        self._on_network = False
        self._refusal: str | None = None
        self._brightness_pct: float | None = None
        self._forget()
        self._greet()

    def poll(self, now_s: float) -> Frame | None:
        """Gives the newest picture, if one has come."""
        newest = None
        for datagram in self._link.receive(now_s):
            self._heard_s = max(self._heard_s, datagram.stamp_s)
            if datagram.channel == "reply":
                self._dialogue.hear(datagram.data, datagram.stamp_s)
            elif datagram.channel == "video":
                self._setup.note_video(datagram.stamp_s)
                for packet in self._assembler.add(datagram.data, datagram.stamp_s):
                    newest = self._decode(packet) or newest
            elif self._state.read(datagram.data, datagram.stamp_s):
                self._lines.note(datagram.stamp_s)
        if now_s - self._network_s >= _NETWORK_EVERY_S:
            self._network_s, self._on_network = now_s, is_on_network_of(self._address.host)
        if now_s - self._heard_s > SILENT_S:
            self._forget()
        if not self._is_aloft(now_s):  # Any command would put off the landing of a drone that has lost its pilot.
            self._converse(now_s)
        return newest

    def readings(self, now_s: float) -> Readings:
        since_s = max(self._frames.first_s, now_s - _WINDOW_S)  # None can be decoded before the first key picture.
        pictures = self._pictures.count_since(since_s)
        return Readings(
            self._address,
            self._on_network,
            watched_s=now_s - self._began_s,
            silent_s=now_s - self._heard_s,
            refusal=self._refusal,
            idle_s=None if self._greeted_s is None else now_s - self._greeted_s,
            telemetry=self._state.newest,
            lines=self._lines.stream(now_s),
            pictures=self._pictures.stream(now_s),
            frames=self._frames.stream(now_s),
            damaged_share=1 - self._frames.count_since(since_s) / pictures if pictures else 0.0,
            brightness_pct=self._brightness_pct,
        )

    def close(self) -> None:
        if self._greeted_s is not None and not self._state.airborne:
            self._link.send(b"streamoff", self._dialogue.last_sent_s)  # On the ground, video soon overheats it.
        self._link.close()

    def _forget(self) -> None:
        self._lines, self._pictures, self._frames = _Arrivals(), _Arrivals(), _Arrivals()
        self._greeted_s: float | None = None

    def _greet(self) -> None:
        self._dialogue = Dialogue(self._link)
        self._setup, self._is_greeting = Setup(self._dialogue), True

    def _is_aloft(self, now_s: float) -> bool:
        return self._state.airborne and self._state.age_s(now_s) < SILENT_S

    def _converse(self, now_s: float) -> None:
        self._dialogue.take_log()
        is_heard = now_s - self._heard_s < _GREET_AGAIN_S
        if not self._is_greeting:
            if is_heard:
                self._setup.keep_streaming(now_s)
            else:
                self._greet()
        elif self._setup.connect(now_s, has_telemetry=True):  # Missing telemetry is for the diagnosis to name.
            self._is_greeting, self._refusal = False, None
            self._greeted_s = now_s if self._greeted_s is None else self._greeted_s
        elif self._setup.failure:
            self._refusal = self._setup.failure if is_heard else None
            self._greet()

    def _decode(self, packet: VideoPacket) -> Frame | None:
        self._pictures.note(packet.stamp_s)
        if frame := self._decoder.decode(packet):
            self._frames.note(packet.stamp_s)
            self._brightness_pct = brightness_pct(frame.image)
        return frame
