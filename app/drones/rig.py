"""The driver of the rig: a drone that takes a Tello's commands, and has four cameras, two LiDARs and a position fix."""

import math
from dataclasses import replace

from app.drones.interface import DroneState, Link, Sticks
from app.drones.rig_protocol import CAMERA, STICK_HOLD_S, ReadingAssembler
from app.drones.tello.driver import TELLO, TelloDriver
from app.messages import Message

RIG = replace(TELLO, camera=CAMERA, is_rig=True, camera_tilt_down_rad=0.0, gps=True, stick_hold_s=STICK_HOLD_S)
NOT_A_RIG = (
    "This drone sends no readings of four cameras and two LiDARs, so it is not a rig, or its payload is off. "
    "Fly a Tello with its one camera; `meshpilot sim SCENE --rig` simulates a rig."
)
_READING_WAIT_S = 5.0


class RigDriver(TelloDriver):
    """`poll` gives `RigReading`s in place of video. It is not READY until one has come."""

    capabilities = RIG

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._readings = ReadingAssembler()
        self._answered_s = math.inf

    def steer(self, sticks: Sticks, now_s: float) -> None:
        super().steer(sticks, now_s)
        self._sticks.repeat(now_s)  # `poll` leaves a pause after a manoeuvre, in which the rig would centre them.

    def _hear_stream(self, data: bytes, stamp_s: float) -> list[Message]:
        return [*self._readings.add(data, stamp_s)]

    def _connect(self, now_s: float) -> None:
        super()._connect(now_s)
        if self.state is not DroneState.READY or self._readings.newest:
            return
        self.state, self._answered_s = DroneState.CONNECTING, min(self._answered_s, now_s)
        if now_s - self._answered_s >= _READING_WAIT_S:
            self.state, self.failure = DroneState.UNREACHABLE, NOT_A_RIG
            self._link.send(b"streamoff", now_s)  # On the ground, video soon overheats a Tello.
