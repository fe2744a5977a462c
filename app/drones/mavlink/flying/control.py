"""Flies an autopilot that has been found: one manoeuvre at a time, until it is down or someone else takes it."""

import math

from app.drones.interface import CENTRED, DroneState, Move, Sticks, TakeOff, Turn
from app.drones.mavlink import MAVLINK
from app.drones.mavlink.autopilot import Autopilot
from app.drones.mavlink.flying.custody import Custody
from app.drones.mavlink.flying.guidance import Guidance
from app.drones.mavlink.flying.landing import Landing, MotorCut
from app.drones.mavlink.flying.launch import Launch, LaunchFailed
from app.drones.mavlink.stacks import FLIGHT_COMMANDS, Mode

_SETTLE_S = 8.0
_GUSTY = 4.0  # A move that ends within so many times the usual error has still been flown.
_HIGHEST_TAKEOFF_M = 120.0
_REASON_S = 5.0


class Control:
    def __init__(self, autopilot: Autopilot) -> None:
        self._autopilot, self._vehicle = autopilot, autopilot.vehicle
        self._guidance = Guidance(autopilot.wire, autopilot.vehicle)
        self._custody: Custody | None = None  # From the start of a take-off until the motors are off.
        self._launch: Launch | None = None
        self._landing: Landing | MotorCut | None = None
        self._deadline_s = math.inf
        self._is_stopping = False
        self._aborted: str | None = None  # Why the take-off that is being undone failed.
        self._taken: str | None = None
        self.state = DroneState.READY
        self.failure: str | None = None

    @property
    def under_way(self) -> bool:
        return self.state is DroneState.BUSY and not (self._is_stopping or self._landing)

    @property
    def is_flying(self) -> bool:
        return self._custody is not None

    def adopt(self, now_s: float) -> None:
        """Takes up the flight of a pilot that has died, unless the drone's mode shows that someone else has it."""
        stack, mode = self._autopilot.stack, self._vehicle.mode
        self._custody = Custody(stack.landing if mode == stack.landing else stack.external)
        self.watch_modes([mode], now_s)

    def watch_modes(self, heard: list[Mode], now_s: float) -> None:
        """An autopilot may leave its landing mode as it disarms, which is no takeover."""
        if self._custody is None or (self._landing and not self._vehicle.armed):
            return
        if (mode := self._custody.intruder(heard)) is not None:
            name, said = self._autopilot.stack.mode_name(mode), self._autopilot.complaints(now_s - _REASON_S)
            self._custody, self._taken = (
                None,
                f"A pilot or a failsafe took the drone over: it changed to {name}{said}. "
                "meshpilot no longer flies it, so watch it, and land it with its remote control.",
            )
            self._autopilot.wire.note_reply(f"taken over in {name}", now_s)
            if not isinstance(self._landing, MotorCut):
                self._finish()

    def fly(self, now_s: float) -> None:
        if self._landing:
            if self._landing.insist(now_s):
                self._custody = None
                self._finish(" ".join(filter(None, (self._aborted, self._landing.failure))) or None)
        elif self._launch:
            self._follow_launch(self._launch, now_s)
        elif self._custody and not self._vehicle.armed:
            self._custody, said = None, self._autopilot.complaints(now_s - _REASON_S)
            self._finish(f"The autopilot stopped the motors{said}. Check that the drone has not hit anything.")
        elif self._custody:
            if not self._autopilot.is_lost(now_s):
                self._guidance.send(now_s)
            if self.state is DroneState.BUSY:
                self._follow_move(now_s)

    def take_off(self, takeoff: TakeOff) -> None:
        if not 1 <= takeoff.height_m <= _HIGHEST_TAKEOFF_M:
            self.failure = f"A take-off must be to between 1 and {_HIGHEST_TAKEOFF_M:g} m. Check the planner."
            return
        self._enter(DroneState.BUSY)
        self._custody = Custody(self._vehicle.mode)
        self._guidance.halt()
        self._launch = Launch(self._autopilot, self._guidance, self._custody, takeoff.height_m)

    def move(self, manoeuvre: Move | Turn, now_s: float) -> None:
        if not self.is_flying:
            self.failure = "The drone cannot move, as it is not flying. Take off first."
        elif not _can_be_flown(manoeuvre):
            self.failure = f"The drone cannot fly {manoeuvre}. Check the planner."
        else:
            self._enter(DroneState.BUSY)
            self._deadline_s = now_s + 1.5 * self._guidance.go(manoeuvre) + _SETTLE_S
            self._autopilot.wire.note_sent(_in_words(manoeuvre), now_s)

    def steer(self, sticks: Sticks, now_s: float) -> None:
        self._guidance.steer(sticks, now_s)

    def stop(self, now_s: float) -> None:
        """A take-off goes on while the drone is near the ground."""
        is_low = not self._vehicle.airborne or self._vehicle.position_m[2] < TakeOff.height_m
        if (self._launch and is_low) or self._landing or not self.is_flying:
            return
        if self.state is DroneState.READY:
            self._guidance.steer(CENTRED, now_s)
        elif not self._is_stopping:
            self._enter(DroneState.BUSY)
            self._guidance.halt()
            self._is_stopping, self._deadline_s = True, now_s + _SETTLE_S
            self._autopilot.wire.note_sent("stop", now_s)

    def land(self, now_s: float) -> None:
        if self._landing:
            self.state = DroneState.LANDING
        elif self._custody:
            self._come_down(DroneState.LANDING, self._custody, now_s)
        elif not self._taken:
            self.failure = None

    def cut_motors(self, now_s: float) -> None:
        self._enter(DroneState.LANDING)
        self._landing = MotorCut(self._autopilot, now_s)

    def _come_down(self, state: DroneState, custody: Custody, now_s: float) -> None:
        launch = self._launch
        arming_s, lifted = (launch.arming_s, launch.has_lifted) if launch else (-math.inf, True)
        self._enter(state)
        self._landing = Landing(self._autopilot, self._guidance, custody, arming_s, lifted, now_s)

    def _enter(self, state: DroneState) -> None:
        self._autopilot.commands.withdraw(*FLIGHT_COMMANDS)
        self.state, self._is_stopping = state, False
        self._launch = self._landing = self._aborted = self.failure = None

    def _finish(self, failure: str | None = None) -> None:
        self._enter(DroneState.TAKEN_OVER if self._taken else DroneState.READY)
        self.failure = failure or self._taken

    def _follow_launch(self, launch: Launch, now_s: float) -> None:
        assert self._custody is not None
        try:
            if launch.advance(now_s):
                self._guidance.hold_goal()
                self._finish()
        except LaunchFailed as error:
            self._come_down(DroneState.BUSY, self._custody, now_s)
            self._aborted = str(error)

    def _follow_move(self, now_s: float) -> None:
        is_late, is_placed = now_s > self._deadline_s, self._vehicle.is_placed(now_s)
        if is_placed and self._guidance.has_arrived(_GUSTY if is_late else 1.0):
            self._guidance.hold_goal()
            self._finish()
        elif is_late or not is_placed:
            self._guidance.halt()
            cause = "did not get where it was sent" if is_placed else "stopped telling where it is"
            self._finish(f"The drone {cause}. Check the wind, its GPS and the radio link.")


def _can_be_flown(manoeuvre: Move | Turn) -> bool:
    if isinstance(manoeuvre, Turn):
        return abs(manoeuvre.angle_rad) <= math.tau
    return manoeuvre.speed_mps > 0 and all(abs(each_m) <= MAVLINK.longest_move_m for each_m in manoeuvre.offset_m)


def _in_words(manoeuvre: Move | Turn) -> str:
    if isinstance(manoeuvre, Turn):
        return f"turn {math.degrees(manoeuvre.angle_rad):.0f}° left"
    return "move {:.2f} m forward, {:.2f} left, {:.2f} up".format(*manoeuvre.offset_m)
