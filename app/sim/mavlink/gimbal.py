"""The gimbal, and the camera that it holds steady."""

import math

from app.geometry.pose import wrap_rad
from app.sim.body.airframe import Airframe
from app.sim.body.motion import TICK_S
from app.sim.body.shutter import Gaze, Shutter
from app.sim.faults.schedule import Schedule
from app.sim.mavlink.estimator import Estimator
from app.sim.mavlink.wire import Command, mav
from app.sim.shot import NEAR_DEPTH_M
from app.sim.unit import Unit

PITCHES_DEG = -90.0, 30.0
GIMBAL_COMMANDS = (
    mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE,
    mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW,
    mav.MAV_CMD_DO_MOUNT_CONFIGURE,
    mav.MAV_CMD_DO_MOUNT_CONTROL,
)
_SLEW_RADPS = math.radians(60)
_UNCHANGED, _THE_SENDER, _RELEASE = -1, -2, -3
_SHAKE_LEFT = 0.25
_LEAST_DIP = 0.25  # Towards the horizon, what is seen is nearer than the ground.


class Gimbal:
    """The autopilot manages it. Its pan follows the drone's nose unless it is locked to north."""

    def __init__(self, estimator: Estimator, faults: Schedule) -> None:
        self._estimator = estimator
        self.is_fitted = not faults.includes("no-gimbal")
        self.has_manager = self.is_fitted and not faults.includes("old-gimbal")
        self.master = 0, 0  # The system and component that have claimed it.
        self.is_locked = False
        self.down_rad = self.pan_rad = 0.0  # The pan is clockwise from the nose.
        self._wanted_down_rad = self._wanted_pan_rad = 0.0

    def obey(self, command: Command) -> int:
        params = command.params
        match command.number:
            case mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE if self.has_manager:
                self._hand_over(params[1], params[2], command.sender)
            case mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW if self.has_manager:
                if command.sender != self.master:
                    return mav.MAV_RESULT_DENIED
                flags = int(params[5]) if math.isfinite(params[5]) else 0
                self._aim(params[1], params[2], bool(flags & mav.GIMBAL_MANAGER_FLAGS_YAW_LOCK))
            case mav.MAV_CMD_DO_MOUNT_CONTROL if self.is_fitted:
                if params[7] == mav.MAV_MOUNT_MODE_MAVLINK_TARGETING:
                    self._aim(params[1], params[3], is_locked=False)
            case mav.MAV_CMD_DO_MOUNT_CONFIGURE if self.is_fitted:
                pass
            case _:
                return mav.MAV_RESULT_UNSUPPORTED
        return mav.MAV_RESULT_ACCEPTED

    def tick(self) -> None:
        if self.is_locked or self.pan_rad != self._wanted_pan_rad or self.down_rad != self._wanted_down_rad:
            pan_rad = self._wanted_pan_rad - self.is_locked * self._estimator.heading_rad
            self.pan_rad = _slewed(self.pan_rad, self.pan_rad + wrap_rad(pan_rad - self.pan_rad))
            self.down_rad = _slewed(self.down_rad, self._wanted_down_rad)

    def _hand_over(self, system: float, component: float, sender: tuple[int, int]) -> None:
        if system == _THE_SENDER:
            self.master = sender
        elif system == _RELEASE:
            self.master = (0, 0) if self.master == sender else self.master
        elif system != _UNCHANGED and 0 <= system < 256 and 0 <= component < 256:
            self.master = int(system), int(component)

    def _aim(self, pitch_deg: float, yaw_deg: float, is_locked: bool) -> None:
        if math.isfinite(pitch_deg):
            self._wanted_down_rad = -math.radians(min(max(pitch_deg, PITCHES_DEG[0]), PITCHES_DEG[1]))
        if math.isfinite(yaw_deg):
            self._wanted_pan_rad, self.is_locked = math.radians(yaw_deg), is_locked


class GimbalShutter(Shutter):
    def __init__(self, airframe: Airframe, gimbal: Gimbal, unit: Unit, faults: Schedule, fps: float, seed: int) -> None:
        super().__init__(airframe, unit, faults, fps, seed)
        self._gimbal = gimbal

    def _aim_rad(self) -> tuple[float, complex]:
        """With no gimbal the camera looks straight ahead, and leans as the drone does."""
        shake_rad, gimbal = self._airframe.freedom * complex(*self._shake_rad), self._gimbal
        if not gimbal.is_fitted:
            return 0.0, self._airframe.lean_rad + shake_rad
        return -gimbal.pan_rad, gimbal.down_rad + _SHAKE_LEFT * shake_rad

    def _depth_m(self, gaze: Gaze) -> float:
        return max(gaze[2] / max(math.sin(gaze[4]), _LEAST_DIP), NEAR_DEPTH_M)


def _slewed(angle_rad: float, wanted_rad: float) -> float:
    step_rad = _SLEW_RADPS * TICK_S
    return min(max(wanted_rad, angle_rad - step_rad), angle_rad + step_rad)
