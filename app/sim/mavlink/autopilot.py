"""What both stacks do: modes, arming, lift-off and touchdown, and the failsafes."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

from app.sim.faults.schedule import Schedule
from app.sim.mavlink.battery import Battery
from app.sim.mavlink.descent import Return, landing
from app.sim.mavlink.estimator import Estimator
from app.sim.mavlink.frame import CopterFrame
from app.sim.mavlink.navigator import HOVER, Goal, Navigator
from app.sim.mavlink.parameters import Parameters
from app.sim.mavlink.stacks import Duty, Limits, Mode
from app.sim.mavlink.wire import Command, Message, Wire, mav
from app.sim.truth import ModeChange, Truth

ACCEPTED = mav.MAV_RESULT_ACCEPTED
SPOOL_UP_S = 1.5
_FORCED = 21196
_TOUCHDOWN_S = 1.0
_POSITION_KEPT_S = 7.0  # Without a fix.
_PILOT_HOVERS_S = 10.0
_LEAST_TO_ARM_PCT = 15.0
_AT_HEIGHT_M = 0.3


class Autopilot(ABC):
    KIND: ClassVar[int]  # As `HEARTBEAT.autopilot`.
    MODES: ClassVar[tuple[Mode, ...]]  # The first of each duty is the one that a failsafe or a pilot chooses.
    LIMITS: ClassVar[Limits]
    REFUSED: ClassVar[int]  # The result of a command that cannot be done now.
    NOT_ARMING: ClassVar[str]

    def __init__(
        self,
        frame: CopterFrame,
        estimator: Estimator,
        battery: Battery,
        wire: Wire,
        faults: Schedule,
        truth: Truth,
        failsafe_lands: bool = False,
    ) -> None:
        self.frame, self.estimator, self.battery = frame, estimator, battery
        self._wire, self._faults, self._truth = wire, faults, truth
        self._navigator = Navigator(frame, estimator, truth.unit, self.LIMITS)
        self.parameters = self._own_parameters(failsafe_lands)
        self.mode = self._mode_at_boot()
        self.is_armed = self.in_failsafe = False
        self.home = estimator.place_m, estimator.height_m
        self._goal = HOVER
        self._return: Return | None = None
        self._climb_to_m: float | None = None  # While it takes off.
        self._armed_s = self._set_point_s = self._station_s = self._disarm_s = -math.inf
        self._pilot_s: float | None = None  # When a human took over.
        self._raised: set[str] = set()  # Each failsafe acts once, until its cause has gone.

    @property
    def has_position(self) -> bool:
        return self.estimator.unfixed_s < (_POSITION_KEPT_S if self.frame.is_flying else 0.1)

    @property
    def landed_state(self) -> int:
        is_landing = self.mode.duty is Duty.LAND or (self._return is not None and self._return.is_over_home)
        aloft = mav.MAV_LANDED_STATE_IN_AIR if self._climb_to_m is None else mav.MAV_LANDED_STATE_TAKEOFF
        aloft = mav.MAV_LANDED_STATE_LANDING if is_landing else aloft
        return aloft if self.frame.is_flying else mav.MAV_LANDED_STATE_ON_GROUND

    def obey(self, command: Command) -> int:
        """Gives the result."""
        match command.number:
            case mav.MAV_CMD_COMPONENT_ARM_DISARM if command.params[1] in (0, 1):
                return self._arm() if command.params[1] else self._ask_to_disarm(command.params[2] == _FORCED)
            case mav.MAV_CMD_DO_SET_MODE if all(0 <= each < 256 for each in command.params[1:3]):
                return self.ask_for_mode(int(command.params[1]), self._mode_number(command))
            case mav.MAV_CMD_NAV_TAKEOFF:
                return self._take_off(command)
            case mav.MAV_CMD_NAV_LAND:
                return self._ask_for(self._mode_for(Duty.LAND))
            case mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
                return self._ask_for(self._mode_for(Duty.RETURN))
        return mav.MAV_RESULT_UNSUPPORTED

    def ask_for_mode(self, base_mode: int, number: int) -> int:
        mode = next((mode for mode in self.MODES if mode.number == number), None)
        return self._ask_for(mode) if mode and base_mode & mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED else self.REFUSED

    def tick(self) -> None:
        frame = self.frame
        if not frame.is_flying:
            if self.is_armed and frame.time_s > self._armed_s + SPOOL_UP_S and self._wants_to_lift():
                self._navigator.start()
                frame.lift_off()
        elif frame.touched_s is not None and frame.time_s > frame.touched_s + _TOUCHDOWN_S:
            frame.settle()
            self._goal, self._climb_to_m, self._disarm_s = HOVER, None, frame.time_s + self._disarm_delay_s(landed=True)
        if frame.is_flying:
            self._navigator.tick(self._goal_now())

    def supervise(self) -> None:
        """A few times a second."""
        if not self.is_armed:
            self.home = self.estimator.place_m, self.estimator.height_m
        elif self.battery.charge_pct <= 0 or not (self.frame.is_flying or self.frame.time_s < self._disarm_s):
            self._disarm()
        elif self.frame.is_flying:
            if self._climb_to_m is not None and self.estimator.height_m > self._climb_to_m - _AT_HEIGHT_M:
                self._climb_to_m = None
                self._end_take_off()
            if self._rises("pilot", "pilot-takeover" in self._faults):
                self._enter(self._mode_for(Duty.PILOT), "pilot")
            self._check_failsafes()
            if self._rises("glitch", "gps-glitch" in self._faults):
                self._wire.tell("GPS Glitch")
            self._failsafe("position", not self.has_position, Duty.LAND, "Failsafe: no valid position")

    @abstractmethod
    def hear_heartbeat(self, message: Message) -> None: ...

    @abstractmethod
    def hear_set_point(self, message: Message) -> None: ...

    @abstractmethod
    def _own_parameters(self, failsafe_lands: bool) -> Parameters: ...

    @abstractmethod
    def _mode_at_boot(self) -> Mode: ...

    @abstractmethod
    def _mode_number(self, command: Command) -> int: ...

    @abstractmethod
    def _take_off(self, command: Command) -> int: ...

    @abstractmethod
    def _wants_to_lift(self) -> bool: ...

    @abstractmethod
    def _end_take_off(self) -> None: ...

    @abstractmethod
    def _disarm_delay_s(self, *, landed: bool) -> float: ...

    @abstractmethod
    def _return_height_m(self) -> float: ...

    @abstractmethod
    def _check_failsafes(self) -> None:
        """For the set-points, the station and the battery."""

    def _mode_for(self, duty: Duty) -> Mode:
        return next(mode for mode in self.MODES if mode.duty is duty)

    def _why_not_enter(self, mode: Mode) -> str | None:
        return "requires position" if self.is_armed and mode.needs_position and not self.has_position else None

    def _why_not_arm(self) -> str | None:
        checks = {
            f"{self.mode.name} mode not armable": not self.mode.may_arm,
            "Need Position Estimate": self.mode.needs_position and not self.has_position,
            "Compass not calibrated": "arming-denied" in self._faults,
            "Battery below minimum": self.battery.shown_pct < _LEAST_TO_ARM_PCT,
        }
        return next((cause for cause, fails in checks.items() if fails), None)

    def _ask_for(self, mode: Mode) -> int:
        if cause := self._why_not_enter(mode):
            self._wire.tell(f"Mode change to {mode.name} failed: {cause}")
            return self.REFUSED
        self._enter(mode, "command")
        return ACCEPTED

    def _enter(self, mode: Mode, cause: str) -> None:
        self.in_failsafe = cause not in ("command", "pilot", "autopilot")
        self._pilot_s = self.frame.time_s if cause == "pilot" else None
        if mode != self.mode:
            self.mode, self._goal, self._return, self._climb_to_m = mode, HOVER, None, None
            self._truth.modes.append(ModeChange(self.frame.time_s, mode.name, cause))

    def _arm(self) -> int:
        if self.is_armed:
            return ACCEPTED
        if cause := self._why_not_arm():
            self._wire.tell(f"{self.NOT_ARMING}: {cause}")
            return self.REFUSED
        self.is_armed, self._armed_s = True, self.frame.time_s
        self._disarm_s = self._armed_s + self._disarm_delay_s(landed=False)
        self._wire.tell("Arming motors", mav.MAV_SEVERITY_INFO)
        return ACCEPTED

    def _ask_to_disarm(self, is_forced: bool) -> int:
        if self.frame.is_flying and not is_forced:
            self._wire.tell("Disarming denied: not landed")
            return self.REFUSED
        if self.is_armed:
            self._disarm()
        return ACCEPTED

    def _disarm(self) -> None:
        self.frame.cut_motors()
        self.is_armed, self.in_failsafe, self._goal, self._return, self._climb_to_m = False, False, HOVER, None, None
        self._wire.tell("Disarming motors", mav.MAV_SEVERITY_INFO)

    def _goal_now(self) -> Goal:
        duty = self.mode.duty
        if duty is Duty.LAND:
            return landing(self.estimator, self.home[1], self.LIMITS)
        if duty is Duty.RETURN or (self._pilot_s is not None and self.frame.time_s > self._pilot_s + _PILOT_HOVERS_S):
            self._return = self._return or Return(self.estimator, self.home, self._return_height_m(), self.LIMITS)
            return self._return.goal()
        return self._goal

    def _rises(self, name: str, is_raised: bool) -> bool:
        is_new = is_raised and name not in self._raised
        (self._raised.add if is_raised else self._raised.discard)(name)
        return is_new

    def _failsafe(self, cause: str, is_raised: bool, duty: Duty | None, text: str) -> None:
        """The drone stays in its new mode when the cause has gone. A way down is left only for a quicker one."""
        if not self._rises(text, is_raised) or duty is None:
            return
        self._wire.tell(text)
        duty = duty if self.has_position else Duty.LAND
        if duty is Duty.LAND or self.mode.duty not in (Duty.LAND, Duty.RETURN):
            self._enter(self._mode_for(duty), cause)
