"""The messages that tell of the vehicle, each made when it is due."""

import cmath
import math
from collections.abc import Callable

from app.geometry.pose import wrap_rad
from app.sim.mavlink.autopilot import Autopilot
from app.sim.mavlink.gimbal import PITCHES_DEG, Gimbal
from app.sim.mavlink.range_finder import FARTHEST_CM, NEAREST_CM, RangeFinder
from app.sim.mavlink.stacks import BATTERY_MAH
from app.sim.mavlink.wire import GIMBAL, Message, mav

Report = Callable[[], Message | None]
_UNKNOWN = 2**16 - 1
_SATELLITES = 14
_GPS, _PREARM = mav.MAV_SYS_STATUS_SENSOR_GPS, mav.MAV_SYS_STATUS_PREARM_CHECK
_SENSORS = 0b1111 | _GPS | _PREARM  # Gyroscope, accelerometer, compass and barometer.


def heartbeat(kind: int, autopilot: int = mav.MAV_AUTOPILOT_INVALID, *modes: int) -> Message:
    """`modes` are the base mode, the custom mode and the status, which only an autopilot has."""
    return mav.MAVLink_heartbeat_message(kind, autopilot, *(modes or (0, 0, mav.MAV_STATE_ACTIVE)), 3)


class Reports:
    def __init__(self, autopilot: Autopilot, gimbal: Gimbal, range_finder: RangeFinder) -> None:
        self._autopilot, self._gimbal, self._range_finder = autopilot, gimbal, range_finder
        self._frame, self._estimator, self._battery = autopilot.frame, autopilot.estimator, autopilot.battery
        self._is_px4 = autopilot.KIND == mav.MAV_AUTOPILOT_PX4

    def by_id(self) -> dict[int, Report]:
        """All that this vehicle can send."""
        reports: dict[int, Report] = {
            mav.MAVLINK_MSG_ID_HEARTBEAT: self._heartbeat,
            mav.MAVLINK_MSG_ID_SYS_STATUS: self._status,
            mav.MAVLINK_MSG_ID_BATTERY_STATUS: self._battery_status,
            mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: self._landed_state,
            mav.MAVLINK_MSG_ID_ATTITUDE: self._attitude,
            mav.MAVLINK_MSG_ID_LOCAL_POSITION_NED: self._local_position,
            mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: self._global_position,
            mav.MAVLINK_MSG_ID_GPS_RAW_INT: self._receiver,
            mav.MAVLINK_MSG_ID_HOME_POSITION: self._home,
            mav.MAVLINK_MSG_ID_GPS_GLOBAL_ORIGIN: self._origin,
            mav.MAVLINK_MSG_ID_DISTANCE_SENSOR: self._range,
        }
        if self._gimbal.has_manager:
            reports[mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS] = self._gimbal_attitude
            reports[mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_INFORMATION] = self._gimbal_manager
        elif self._gimbal.is_fitted:
            old = mav.MAVLINK_MSG_ID_MOUNT_ORIENTATION if self._is_px4 else mav.MAVLINK_MSG_ID_MOUNT_STATUS
            reports[old] = self._mount
        return reports

    @property
    def _ms(self) -> int:
        return round(1000 * self._frame.time_s)

    @property
    def _tells_position(self) -> bool:
        """ArduPilot goes on with its guess."""
        return self._autopilot.has_position if self._is_px4 else self._estimator.has_origin

    def _heartbeat(self) -> Message:
        autopilot = self._autopilot
        base_mode = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | autopilot.is_armed * mav.MAV_MODE_FLAG_SAFETY_ARMED
        is_active = autopilot.is_armed if self._is_px4 else self._frame.is_flying
        status = mav.MAV_STATE_ACTIVE if is_active else mav.MAV_STATE_STANDBY
        status = mav.MAV_STATE_CRITICAL if autopilot.in_failsafe else status
        return heartbeat(mav.MAV_TYPE_QUADROTOR, autopilot.KIND, base_mode, autopilot.mode.number, status)

    def _status(self) -> Message:
        battery, healthy = self._battery, _SENSORS if self._estimator.has_fix else _SENSORS & ~(_GPS | _PREARM)
        charge = round(1000 * battery.voltage_v), round(100 * battery.current_a), math.ceil(battery.shown_pct)
        return mav.MAVLink_sys_status_message(_SENSORS, _SENSORS, healthy, 300, *charge, 0, 0, 0, 0, 0, 0)

    def _battery_status(self) -> Message:
        battery = self._battery
        voltages_mv = [round(1000 * battery.voltage_v)] + [_UNKNOWN] * 9
        used = round(100 * battery.current_a), round(BATTERY_MAH * (1 - battery.shown_pct / 100)), -1
        return mav.MAVLink_battery_status_message(0, 0, 1, 2**15 - 1, voltages_mv, *used, math.ceil(battery.shown_pct))

    def _landed_state(self) -> Message:
        return mav.MAVLink_extended_sys_state_message(0, self._autopilot.landed_state)

    def _attitude(self) -> Message:
        lean_rad, heading_rad = self._frame.lean_rad, wrap_rad(self._estimator.heading_rad)
        angles_rad = -lean_rad.imag, -lean_rad.real, heading_rad
        return mav.MAVLink_attitude_message(self._ms, *angles_rad, 0.0, 0.0, -self._frame.yaw.rate)

    def _velocity_mps(self) -> tuple[float, float, float]:
        level_mps = self._estimator.velocity_mps
        return level_mps.real, level_mps.imag, -self._estimator.climb_mps

    def _local_position(self) -> Message | None:
        if not self._tells_position:
            return None
        place_m, height_m = self._estimator.place_m, self._estimator.height_m
        return mav.MAVLink_local_position_ned_message(
            self._ms, place_m.real, place_m.imag, -height_m, *self._velocity_mps()
        )

    def _global_position(self) -> Message | None:
        """Before its first fix, ArduPilot says that it is at latitude 0, longitude 0."""
        estimator = self._estimator
        if self._is_px4 and not self._tells_position:
            return None
        place = estimator.to_earth(estimator.place_m, estimator.height_m) if estimator.has_origin else (0, 0, 0)
        above_home_mm = round(1000 * (estimator.height_m - self._autopilot.home[1]))
        velocity_cmps = (round(100 * speed_mps) for speed_mps in self._velocity_mps())
        heading_cdeg = _centidegrees(estimator.heading_rad)
        return mav.MAVLink_global_position_int_message(self._ms, *place, above_home_mm, *velocity_cmps, heading_cdeg)

    def _receiver(self) -> Message:
        estimator, usec = self._estimator, 1000 * self._ms
        if not estimator.has_fix:
            return mav.MAVLink_gps_raw_int_message(usec, mav.GPS_FIX_TYPE_NO_FIX, 0, 0, 0, *[_UNKNOWN] * 4, 0)
        kind = mav.GPS_FIX_TYPE_RTK_FIXED if estimator.is_rtk else mav.GPS_FIX_TYPE_3D_FIX
        place, error_mm = estimator.to_earth(estimator.place_m, estimator.height_m), 1000 * estimator.stated_error_m
        speed_mps, course_rad = cmath.polar(estimator.velocity_mps)
        quality = 80, 130, round(100 * speed_mps), _centidegrees(course_rad), _SATELLITES
        accuracies = {"h_acc": round(error_mm), "v_acc": round(1.5 * error_mm), "vel_acc": 200}
        return mav.MAVLink_gps_raw_int_message(usec, kind, *place, *quality, **accuracies)

    def _home(self) -> Message | None:
        if not self._estimator.has_origin:
            return None
        place_m, height_m = self._autopilot.home
        place = *self._estimator.to_earth(place_m, height_m), place_m.real, place_m.imag, -height_m
        return mav.MAVLink_home_position_message(*place, [1, 0, 0, 0], 0, 0, 0)

    def _origin(self) -> Message | None:
        estimator = self._estimator
        return mav.MAVLink_gps_global_origin_message(*estimator.to_earth(0j, 0.0)) if estimator.has_origin else None

    def _range(self) -> Message:
        range_cm = self._range_finder.range_cm()
        quality = 0 if not self._is_px4 else 100 if NEAREST_CM <= range_cm <= FARTHEST_CM else 1
        sensor = mav.MAV_DISTANCE_SENSOR_LASER, 0, mav.MAV_SENSOR_ROTATION_PITCH_270, 0
        return mav.MAVLink_distance_sensor_message(
            self._ms, NEAREST_CM, FARTHEST_CM, range_cm, *sensor, signal_quality=quality
        )

    def _gimbal_attitude(self) -> Message:
        gimbal = self._gimbal
        pan, pitch = cmath.rect(1, gimbal.pan_rad / 2), cmath.rect(1, -gimbal.down_rad / 2)
        turn = [pan.real * pitch.real, -pan.imag * pitch.imag, pan.real * pitch.imag, pan.imag * pitch.real]
        flags = mav.GIMBAL_DEVICE_FLAGS_ROLL_LOCK | mav.GIMBAL_DEVICE_FLAGS_PITCH_LOCK
        return mav.MAVLink_gimbal_device_attitude_status_message(0, 0, self._ms, flags, turn, *[math.nan] * 3, 0)

    def _gimbal_manager(self) -> Message:
        axes = mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_PITCH_AXIS | mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_YAW_AXIS
        limits_rad = 0, 0, *map(math.radians, PITCHES_DEG), -math.pi, math.pi
        return mav.MAVLink_gimbal_manager_information_message(self._ms, axes, GIMBAL, *limits_rad)

    def _mount(self) -> Message:
        pitch_deg, pan_deg = -math.degrees(self._gimbal.down_rad), math.degrees(self._gimbal.pan_rad)
        if self._is_px4:
            return mav.MAVLink_mount_orientation_message(self._ms, 0.0, pitch_deg, pan_deg)
        return mav.MAVLink_mount_status_message(0, 0, round(100 * pitch_deg), 0, round(100 * pan_deg))


def _centidegrees(bearing_rad: float) -> int:
    return round(100 * math.degrees(bearing_rad)) % 36000
