"""ArduPilot Copter's own rules."""

from app.sim.mavlink.autopilot import ACCEPTED, SPOOL_UP_S, Autopilot
from app.sim.mavlink.navigator import HOVER, Goal
from app.sim.mavlink.parameters import Parameters
from app.sim.mavlink.set_points import gives_no_yaw, read_set_point
from app.sim.mavlink.stacks import ARDUPILOT_LIMITS, ARDUPILOT_MODES, ARDUPILOT_PARAMETERS, BATTERY_MAH, Duty, Mode
from app.sim.mavlink.wire import Command, Message, mav

_FRAMES = mav.MAV_FRAME_LOCAL_NED, mav.MAV_FRAME_LOCAL_OFFSET_NED, mav.MAV_FRAME_BODY_NED, mav.MAV_FRAME_BODY_OFFSET_NED
_STATION_ACTIONS = {0: None, 5: Duty.LAND}  # Any other returns.
_BATTERY_ACTIONS = {0: None, 1: Duty.LAND}
_CONTINUE_WITH_PILOT = 16
_DISARMS_AFTER_LANDING_S = 0.5
_HIGHEST_TAKE_OFF_M = 10_000.0


class ArduPilot(Autopilot):
    KIND = mav.MAV_AUTOPILOT_ARDUPILOTMEGA
    MODES = ARDUPILOT_MODES
    LIMITS = ARDUPILOT_LIMITS
    REFUSED = mav.MAV_RESULT_FAILED
    NOT_ARMING = "Arm"

    _lift_s = 0.0

    def hear_heartbeat(self, message: Message) -> None:
        if message.get_srcSystem() == self.parameters[self._station_parameter]:
            self._station_s = self.frame.time_s

    def hear_set_point(self, message: Message) -> None:
        """One that comes during a take-off ends it, even on the ground. One that is not sound stops the drone."""
        if self.mode.duty is Duty.EXTERNAL:
            goal = read_set_point(message, self.estimator, self.home[1], _FRAMES, body_is_offset=True)
            self._goal = HOVER if goal is None else goal._replace(faces_course=gives_no_yaw(message))
            self._set_point_s, self._climb_to_m = self.frame.time_s, None

    @property
    def _station_parameter(self) -> str:
        """It was renamed, and both releases are about."""
        return "MAV_GCS_SYSID" if self._truth.seed % 2 else "SYSID_MYGCS"

    def _own_parameters(self, failsafe_lands: bool) -> Parameters:
        failsafe = {"FS_GCS_ENABLE": 5, "BATT_FS_LOW_ACT": 1} if failsafe_lands else {}
        failsafe |= {"FS_GCS_ENABLE": 0} if self._faults.includes("failsafe-off") else {}
        return Parameters(
            {**ARDUPILOT_PARAMETERS, self._station_parameter: 255, **failsafe}, self._wire, bytewise=False
        )

    def _mode_at_boot(self) -> Mode:
        return next(mode for mode in self.MODES if mode.name == "STABILIZE")

    def _mode_number(self, command: Command) -> int:
        return int(command.params[2])

    def _take_off(self, command: Command) -> int:
        is_ready = self.mode.duty is Duty.EXTERNAL and self.is_armed and not self.frame.is_flying
        if not (is_ready and 0 < command.params[7] < _HIGHEST_TAKE_OFF_M):
            return self.REFUSED
        self._climb_to_m, self._lift_s = self.home[1] + command.params[7], self.frame.time_s + SPOOL_UP_S
        self._goal, self._disarm_s = Goal(height_m=self._climb_to_m), max(self._disarm_s, self._lift_s + 1)
        return ACCEPTED

    def _wants_to_lift(self) -> bool:
        return self._climb_to_m is not None and self.frame.time_s >= self._lift_s

    def _end_take_off(self) -> None:
        """It stays in GUIDED."""

    def _disarm_delay_s(self, *, landed: bool) -> float:
        is_automatic = landed and self.mode.duty in (Duty.LAND, Duty.RETURN)
        return _DISARMS_AFTER_LANDING_S if is_automatic else self.parameters["DISARM_DELAY"]

    def _return_height_m(self) -> float:
        return self.parameters["RTL_ALT"] / 100

    def _check_failsafes(self) -> None:
        now_s, parameters, goal = self.frame.time_s, self.parameters, self._goal
        if now_s - self._set_point_s > parameters["GUID_TIMEOUT"]:
            self._goal = Goal(goal.place_m, goal.height_m, heading_rad=goal.heading_rad, faces_course=goal.faces_course)
        is_silent = 0 <= self._station_s < now_s - parameters["FS_GCS_TIMEOUT"]  # Dormant until one is heard.
        action = _STATION_ACTIONS.get(int(parameters["FS_GCS_ENABLE"]), Duty.RETURN)
        is_excused = self.mode.duty is Duty.PILOT and int(parameters["FS_OPTIONS"]) & _CONTINUE_WITH_PILOT
        self._failsafe("station", is_silent, None if is_excused else action, "GCS Failsafe")
        left_mah = BATTERY_MAH * self.battery.shown_pct / 100
        for level, word in (("LOW", "low"), ("CRT", "critical")):
            action = _BATTERY_ACTIONS.get(int(parameters[f"BATT_FS_{level}_ACT"]), Duty.RETURN)
            self._failsafe("battery", left_mah < parameters[f"BATT_{level}_MAH"], action, f"Battery 1 is {word}")
