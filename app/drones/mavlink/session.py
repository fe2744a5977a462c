"""Finds the vehicle on a link, and sorts all that arrives. It can send nothing that would move a drone."""

import math
from dataclasses import replace

from pymavlink.dialects.v20 import common as mav

from app.drones.interface import Capabilities, Link
from app.drones.mavlink.autopilot import Autopilot
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.stacks import COPTERS, STACKS, Mode
from app.drones.mavlink.transport.rtcm import Corrections
from app.drones.mavlink.transport.wire import SYSTEM, Packet, Parser, Wire, is_vehicle
from app.messages import Message, VideoPacket

_BEAT_EVERY_S = 1.0
_ALL_HEARD_S = 1.2  # Every vehicle on the link has sent a heartbeat by then.
_FAULT_LASTS_S = 8.0  # A link repeats a fault for as long as it has it.


class Session:
    def __init__(self, link: Link, outfit: Outfit) -> None:
        self._link, self.outfit = link, outfit
        self.wire, self._parser, self._corrections = Wire(link), Parser(), Corrections()
        self.autopilot: Autopilot | None = None
        self.modes_heard: list[Mode] = []  # In the last `receive`, so that even a brief one is seen.
        self.wrong_vehicle: str | None = None  # Why what was heard cannot be flown.
        self.corrected_s = self._beat_s = -math.inf
        self._faults: dict[str, tuple[float, str]] = {}
        self._pictures = 0

    @property
    def capabilities(self) -> Capabilities:
        """They come nearer the truth as the drone tells of itself."""
        given, found = self.outfit.capabilities, self.autopilot
        if found is None:
            return given
        camera, has_gimbal = self.outfit.camera or found.camera or given.camera, found.gimbal.fitted is not False
        return replace(given, camera=camera, gimbal=has_gimbal)

    def is_alone(self, now_s: float) -> bool:
        """Whether the vehicle that was found is surely the one that is meant."""
        if self.autopilot is None or self.wrong_vehicle:
            return False
        return self.outfit.system is not None or now_s - self.autopilot.found_s >= _ALL_HEARD_S

    def fault(self, channel: str, now_s: float) -> str | None:
        stamp_s, line = self._faults.get(channel, (-math.inf, ""))
        return line if now_s - stamp_s <= _FAULT_LASTS_S else None

    def receive(self, now_s: float) -> list[Message]:
        news: list[Message] = []
        self.modes_heard = []
        for datagram in self._link.receive(now_s):
            if datagram.channel == "mavlink":
                news += self._hear(datagram.data, datagram.stamp_s)
            elif datagram.channel == "video":
                news.append(VideoPacket(datagram.stamp_s, self._pictures, datagram.data))
                self._pictures += 1
                self._faults.pop("video fault", None)
            elif datagram.channel == "rtcm":
                for packet in self._corrections.add(datagram.data):
                    self.wire.send(packet, now_s)
                    self.corrected_s = now_s
            elif datagram.channel == "rival":
                self.wrong_vehicle = datagram.data.decode()
            else:
                self._faults[datagram.channel] = datagram.stamp_s, datagram.data.decode(errors="replace")
        return news

    def beat(self, now_s: float) -> None:
        """It keeps the failsafe quiet, so it comes from the control loop, and stops if the drone cannot be heard."""
        if self.autopilot and self.autopilot.vehicle.armed and self.autopilot.is_lost(now_s):
            return self.knock(now_s)
        fields = mav.MAV_TYPE_GCS, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE, 3
        self._send_each_second(mav.MAVLink_heartbeat_message(*fields), now_s)

    def knock(self, now_s: float) -> None:
        """Tells a peer that waits to be spoken to where we are, and leaves the failsafe to act."""
        self._send_each_second(mav.MAVLink_ping_message(round(1e6 * abs(now_s)), 0, 0, 0), now_s)

    def _send_each_second(self, packet: Packet, now_s: float) -> None:
        if now_s - self._beat_s >= _BEAT_EVERY_S - 1e-6:
            self._beat_s = now_s
            self.wire.send(packet, now_s)

    def _hear(self, data: bytes, stamp_s: float) -> list[Message]:
        for packet in self._parser.parse(data):
            sender = packet.get_srcSystem(), packet.get_srcComponent()
            if is_vehicle(packet) and sender[0] != SYSTEM and self.outfit.system in (None, sender[0]):
                self._meet(packet, sender, stamp_s)
            if self.autopilot and sender[0] == self.wire.target[0]:
                self.autopilot.hear(packet, stamp_s)
                if sender == self.wire.target and packet.get_type() == "HEARTBEAT":
                    self.modes_heard.append(self.autopilot.vehicle.mode)
        found = self.autopilot
        telemetry = found.vehicle.telemetry(found.gimbal.down_rad(stamp_s)) if found else None
        return [telemetry] if telemetry else []

    def _meet(self, heartbeat: Packet, sender: tuple[int, int], stamp_s: float) -> None:
        stack = STACKS.get(heartbeat.autopilot)
        if self.autopilot is None and stack and heartbeat.type in COPTERS:
            self.wire.target, self.wrong_vehicle = sender, None
            self.autopilot = Autopilot(self.wire, stack, self.outfit, stamp_s)
        elif self.autopilot is None:
            self.wrong_vehicle = (
                f"The vehicle is not a PX4 or ArduPilot multicopter: its autopilot is {heartbeat.autopilot} "
                f"and its type {heartbeat.type}. Connect one that is."
            )
        elif stack and sender[0] != self.wire.target[0]:
            first, second = sorted((sender[0], self.wire.target[0]))
            self.wrong_vehicle = (
                f"Several vehicles are on this link, systems {first} and {second} among them. "
                f"Say which to fly, with ?system={first} in the drone's URL."
            )
