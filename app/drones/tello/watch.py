"""Listens to a Tello on the ground. It knows only the handshake's commands, so it cannot start the motors."""

import math
from dataclasses import dataclass

from app.drones.h264 import PictureAssembler
from app.drones.interface import Link
from app.drones.network import is_on_network_of
from app.drones.readings import SILENT_S, Arrivals, Readings, VideoMeter
from app.drones.tello.dialogue import Dialogue
from app.drones.tello.handshake import Setup
from app.drones.tello.state import StateReader
from app.drones.urls import TelloAddress
from app.messages import Frame

_GREET_AGAIN_S = 2.0
_NETWORK_EVERY_S = 1.0


@dataclass(frozen=True, kw_only=True)
class TelloReadings(Readings):
    address: TelloAddress
    on_network: bool = False
    has_wrong_ports: bool = False  # Its firmware cannot send to those of its address.


class TelloWatch:
    """Keeps greeting a silent drone, so that one that is switched on later, or gets a new battery, is found."""

    def __init__(self, link: Link, address: TelloAddress, now_s: float) -> None:
        self._link, self._address, self._began_s = link, address, now_s
        self._state, self._assembler, self._video = StateReader(), PictureAssembler(), VideoMeter()
        self._heard_s = self._network_s = -math.inf
        self._on_network = self._has_wrong_ports = False
        self._refusal: str | None = None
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
                    newest = self._video.decode(packet) or newest
            elif self._state.read(datagram.data, datagram.stamp_s):
                self._lines.note(datagram.stamp_s)
        if now_s - self._network_s >= _NETWORK_EVERY_S:
            self._network_s, self._on_network = now_s, is_on_network_of(self._address.host)
        if now_s - self._heard_s > SILENT_S:
            self._forget()
        if not self._is_aloft(now_s):  # Any command would put off the landing of a drone that has lost its pilot.
            self._converse(now_s)
        return newest

    def readings(self, now_s: float) -> TelloReadings:
        return TelloReadings(
            address=self._address,
            on_network=self._on_network,
            has_wrong_ports=self._has_wrong_ports,
            watched_s=now_s - self._began_s,
            silent_s=now_s - self._heard_s,
            refusal=self._refusal,
            idle_s=None if self._greeted_s is None else now_s - self._greeted_s,
            telemetry=self._state.newest,
            lines=self._lines.stream(now_s),
            video=self._video.readings(now_s),
        )

    def close(self) -> None:
        if self._greeted_s is not None and not self._state.airborne:
            self._link.send(b"streamoff", self._dialogue.last_sent_s)  # On the ground, video soon overheats it.
        self._link.close()

    def _forget(self) -> None:
        self._lines = Arrivals()
        self._video.forget()
        self._greeted_s: float | None = None

    def _greet(self) -> None:
        self._dialogue = Dialogue(self._link)
        self._setup, self._is_greeting = Setup(self._dialogue, self._address.ports), True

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
            self._is_greeting, self._refusal, self._has_wrong_ports = False, None, self._setup.has_wrong_ports
            self._greeted_s = now_s if self._greeted_s is None else self._greeted_s
        elif self._setup.failure:
            self._refusal = self._setup.failure if is_heard else None
            self._greet()
