"""Listens to a MAVLink drone on the ground. It has no `Control`, so it cannot start the motors."""

import math
from dataclasses import dataclass, replace

from app.drones.interface import Failsafe, Link
from app.drones.mavlink.autopilot import Autopilot
from app.drones.mavlink.failsafes import Unsafe, failsafe_of
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.session import Session
from app.drones.readings import SILENT_S, Arrivals, Readings, VideoMeter
from app.messages import Frame, Telemetry, VideoPacket

_KNOCK_S = 2.0  # A drone that answers a knock gets no heartbeat until it is seen to be disarmed.
_READ_AGAIN_S = 5.0  # So that a parameter that the user mends is seen.


@dataclass(frozen=True, kw_only=True)
class MavlinkReadings(Readings):
    outfit: Outfit  # The owner's word, filled in with the drone's.
    stack: str | None = None
    is_alone: bool = False
    armed: bool = False
    failsafe: Failsafe | str | None = None  # Or why it is unsafe. None until its parameters are read.
    satellites: int | None = None
    corrected_age_s: float = math.inf  # Since RTK corrections were last sent up.
    wants_corrections: bool = False
    battery_measured: bool = False
    gimbal: bool | None = None
    video_fault: str | None = None


class MavlinkWatch:
    def __init__(self, link: Link, outfit: Outfit, now_s: float, *, wants_corrections: bool = False) -> None:
        self._link, self._outfit, self._began_s, self._wants_corrections = link, outfit, now_s, wants_corrections
        self._video = VideoMeter()
        self._telemetry: Telemetry | None = None
        self._was_disarmed = False
        self._start_again()

    def poll(self, now_s: float) -> Frame | None:
        """Gives the newest picture, if one has come."""
        newest = None
        for message in self._session.receive(now_s):
            if isinstance(message, VideoPacket):
                newest = self._video.decode(message) or newest
            elif isinstance(message, Telemetry):
                self._telemetry = message
                self._lines.note(message.stamp_s)
        self._session.wire.take_log()
        if (autopilot := self._session.autopilot) is None:
            (self._session.knock if now_s - self._began_s < _KNOCK_S else self._session.beat)(now_s)
        elif now_s - autopilot.vehicle.beat_s > SILENT_S and not autopilot.vehicle.armed:
            self._start_again()  # It may come back rebooted, or be another.
        else:
            self._converse(autopilot, now_s)
        return newest

    def readings(self, now_s: float) -> MavlinkReadings:
        session, autopilot = self._session, self._session.autopilot
        unheard = MavlinkReadings(
            outfit=self._outfit,
            watched_s=now_s - self._began_s,
            refusal=session.wrong_vehicle or session.fault("link fault", now_s),
            telemetry=self._telemetry,
            lines=self._lines.stream(now_s),
            video=self._video.readings(now_s),
            video_fault=session.fault("video fault", now_s),
            corrected_age_s=now_s - session.corrected_s,
            wants_corrections=self._wants_corrections,
        )
        if autopilot is None:
            return unheard
        vehicle, is_fixed = autopilot.vehicle, autopilot.gimbal.fitted is False
        return replace(
            unheard,
            outfit=replace(
                self._outfit,
                camera=self._outfit.camera or autopilot.camera,
                tilt_down_rad=self._outfit.tilt_down_rad or 0.0 if is_fixed else None,
            ),
            silent_s=now_s - vehicle.beat_s,
            refusal=session.wrong_vehicle,
            idle_s=now_s - autopilot.found_s,
            stack=autopilot.stack.name,
            is_alone=session.is_alone(now_s),
            armed=vehicle.armed,
            failsafe=_failsafe(autopilot),
            satellites=vehicle.satellites,
            battery_measured=vehicle.gauge.is_measured,
            gimbal=autopilot.gimbal.fitted,
        )

    def close(self) -> None:
        self._link.close()

    def _start_again(self) -> None:
        self._session, self._lines, self._read_s = Session(self._link, self._outfit), Arrivals(), -math.inf
        self._telemetry, self._was_disarmed = None, False

    def _converse(self, autopilot: Autopilot, now_s: float) -> None:
        """A drone that was found armed may have lost its pilot, and a heartbeat would put off its failsafe.

        One that its owner arms while we watch keeps getting it, or the failsafe would take the drone from them.
        """
        self._was_disarmed |= not autopilot.vehicle.armed
        (self._session.beat if self._was_disarmed else self._session.knock)(now_s)
        if autopilot.vehicle.armed:
            return
        if self._session.is_alone(now_s):
            autopilot.gimbal.keep_aimed(now_s)
        if autopilot.parameters.is_read and now_s - self._read_s >= _READ_AGAIN_S:
            self._read_s = now_s
            autopilot.parameters.read_again()
        autopilot.keep_informed(now_s)
        autopilot.commands.repeat(now_s)


def _failsafe(autopilot: Autopilot) -> Failsafe | str | None:
    try:
        return failsafe_of(autopilot.stack, autopilot.parameters.values) if autopilot.parameters.is_read else None
    except Unsafe as error:
        return str(error)
