"""PX4's own rules."""

import math

from app.sim.mavlink.autopilot import ACCEPTED, Autopilot
from app.sim.mavlink.navigator import HOVER, Goal
from app.sim.mavlink.parameters import Parameters
from app.sim.mavlink.set_points import read_set_point
from app.sim.mavlink.stacks import PX4_LIMITS, PX4_MODES, PX4_PARAMETERS, Duty, Mode, px4_mode_number
from app.sim.mavlink.wire import Command, Message, mav

_FRAMES = mav.MAV_FRAME_LOCAL_NED, mav.MAV_FRAME_BODY_NED
_STATION_ACTIONS = {0: None, 1: Duty.HOLD, 2: Duty.RETURN}  # Any other lands.
_SET_POINT_ACTIONS = {3: Duty.RETURN, 4: Duty.LAND, 5: Duty.HOLD}  # Any other expects a pilot.
_BATTERY_ACTIONS = {0: (None, None), 2: (Duty.LAND, Duty.LAND)}  # When critical, and in an emergency.
_LONGEST_GAP_S, _LEAD_S = 0.55, 0.9  # 2 Hz for a second, with some slack for the link.
_AUTO = 4
_LIFTS_FROM_M, _LIFTS_FROM_MPS = 0.2, 0.1


class Px4(Autopilot):
    KIND = mav.MAV_AUTOPILOT_PX4
    MODES = PX4_MODES
    LIMITS = PX4_LIMITS
    REFUSED = mav.MAV_RESULT_TEMPORARILY_REJECTED
    NOT_ARMING = "Arming denied"

    _flowing_s = 0.0  # Since when set-points have come without a gap.

    def hear_heartbeat(self, message: Message) -> None:
        if message.type == mav.MAV_TYPE_GCS:
            self._station_s = self.frame.time_s

    def hear_set_point(self, message: Message) -> None:
        if (goal := read_set_point(message, self.estimator, self.home[1], _FRAMES, body_is_offset=False)) is None:
            return
        if self.frame.time_s - self._set_point_s > _LONGEST_GAP_S:
            self._flowing_s = self.frame.time_s
        self._set_point_s = self.frame.time_s
        if self.mode.duty is Duty.EXTERNAL:
            self._goal = goal

    def _own_parameters(self, failsafe_lands: bool) -> Parameters:
        failsafe = {"NAV_DLL_ACT": 3, "COM_LOW_BAT_ACT": 2} if failsafe_lands else {}
        failsafe |= {"NAV_DLL_ACT": 0, "COM_OBL_RC_ACT": 0} if self._faults.includes("failsafe-off") else {}
        return Parameters({**PX4_PARAMETERS, **failsafe}, self._wire, bytewise=True)

    def _mode_at_boot(self) -> Mode:
        return self._mode_for(Duty.HOLD)

    def _mode_number(self, command: Command) -> int:
        main, sub = int(command.params[2]), command.params[3]
        return px4_mode_number(main, int(sub) if main == _AUTO and 0 <= sub < 256 else 0)

    def _why_not_enter(self, mode: Mode) -> str | None:
        now_s = self.frame.time_s
        is_flowing = now_s - self._set_point_s <= _LONGEST_GAP_S and now_s - self._flowing_s >= _LEAD_S
        is_starved = mode.duty is Duty.EXTERNAL and mode != self.mode and not is_flowing
        return "no set-points" if is_starved else super()._why_not_enter(mode)

    def _why_not_arm(self) -> str | None:
        if self.parameters["NAV_DLL_ACT"] and self._has_lost_station():
            return "No connection to the station"
        return "No offboard signal" if self._has_lost_set_points() else super()._why_not_arm()

    def _enter(self, mode: Mode, cause: str) -> None:
        super()._enter(mode, cause)
        if mode.duty is Duty.TAKE_OFF:
            self._climb_to_m = self.estimator.height_m + self.parameters["MIS_TAKEOFF_ALT"]
            self._goal = Goal(height_m=self._climb_to_m)

    def _take_off(self, command: Command) -> int:
        """Armed or not. Every number that is not NaN is obeyed, zeros too."""
        if (result := self._ask_for(self._mode_for(Duty.TAKE_OFF))) != ACCEPTED:
            return result
        yaw_deg, latitude_deg, longitude_deg, altitude_m = command.params[4:]
        if math.isfinite(altitude_m):
            self._climb_to_m = altitude_m - self.estimator.origin_altitude_m
        heading_rad = math.radians(yaw_deg) if math.isfinite(yaw_deg) else None
        self._goal = Goal(self.estimator.from_earth(latitude_deg, longitude_deg), self._climb_to_m, 0j, 0, heading_rad)
        if not self._is_upwards(self._goal):
            self._wire.tell("Already higher than takeoff altitude", mav.MAV_SEVERITY_ERROR)
            self._goal, self._climb_to_m = HOVER, None
        return result

    def _wants_to_lift(self) -> bool:
        return self._is_upwards(self._goal) and not self._has_lost_set_points()

    def _is_upwards(self, goal: Goal) -> bool:
        is_above = goal.height_m is not None and goal.height_m > self.estimator.height_m + _LIFTS_FROM_M
        return is_above or goal.up_mps > _LIFTS_FROM_MPS

    def _end_take_off(self) -> None:
        goal = self._goal
        self._enter(self._mode_for(Duty.HOLD), "autopilot")
        self._goal = goal

    def _disarm(self) -> None:
        super()._disarm()
        if self.mode.duty in (Duty.TAKE_OFF, Duty.RETURN, Duty.LAND):
            self._enter(self._mode_for(Duty.HOLD), "autopilot")

    def _disarm_delay_s(self, *, landed: bool) -> float:
        return self.parameters["COM_DISARM_LAND" if landed else "COM_DISARM_PRFLT"]

    def _return_height_m(self) -> float:
        return self.parameters["RTL_RETURN_ALT"]

    def _has_lost_station(self) -> bool:
        return self.frame.time_s - self._station_s > self.parameters["COM_DL_LOSS_T"]

    def _has_lost_set_points(self) -> bool:
        is_stale = self.frame.time_s - self._set_point_s > self.parameters["COM_OF_LOSS_T"]
        return is_stale and self.mode.duty is Duty.EXTERNAL

    def _check_failsafes(self) -> None:
        parameters, share = self.parameters, self.battery.shown_pct / 100
        action = _SET_POINT_ACTIONS.get(int(parameters["COM_OBL_RC_ACT"]), Duty.PILOT)
        self._failsafe("set-points", self._has_lost_set_points(), action, "Failsafe: no offboard signal")
        on_silence = _STATION_ACTIONS.get(int(parameters["NAV_DLL_ACT"]), Duty.LAND)
        self._failsafe("station", self._has_lost_station(), on_silence, "Failsafe: connection to the station lost")
        critical, emergency = _BATTERY_ACTIONS.get(int(parameters["COM_LOW_BAT_ACT"]), (Duty.RETURN, Duty.LAND))
        self._failsafe("battery", share < parameters["BAT_CRIT_THR"], critical, "Critical battery level")
        self._failsafe("battery", share < parameters["BAT_EMERGEN_THR"], emergency, "Emergency battery level")
