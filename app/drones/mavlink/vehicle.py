"""All that the autopilot has said of itself, in SI units and east, north, up."""

import math
from typing import Literal

import numpy as np
from pymavlink.dialects.v20 import common as mav

from app.drones.interface import RangeAhead
from app.drones.mavlink.gauge import Gauge
from app.drones.mavlink.stacks import Stack
from app.drones.mavlink.transport.wire import Packet
from app.geometry.arrays import Floats
from app.geometry.geodesy import Takeoff
from app.geometry.pose import wrap_rad
from app.messages import GpsFix, Telemetry, vector3

FixKind = Literal["3d", "dgps", "rtk float", "rtk fixed"]

_FIX_KINDS: dict[int, FixKind] = {3: "3d", 4: "dgps", 5: "rtk float", 6: "rtk fixed", 7: "3d", 8: "3d"}
_ERROR_PER_DOP_M = {"3d": 2.0, "dgps": 1.0, "rtk float": 0.5, "rtk fixed": 0.03}  # For a receiver that states none.
_UNKNOWN_DOP = 2.0
_FRESH_S = {"GPS_RAW_INT": 4.0, "EXTENDED_SYS_STATE": 2.5, "LOCAL_POSITION_NED": 0.15}
_USUALLY_FRESH_S = 1.5
_FRESH_RANGE_S = 0.5
_LONGEST_GAP_S = 0.2  # Between two `Telemetry`s, if positions come more seldom than attitudes.
_RISEN_M = 0.5
_NUMBERS = {"ATTITUDE": ("roll", "pitch", "yaw"), "LOCAL_POSITION_NED": ("vx", "vy", "vz")}


class Vehicle:
    def __init__(self, stack: Stack, endurance_s: float | None) -> None:
        self.stack, self.gauge = stack, Gauge(endurance_s)
        self._newest: dict[str, tuple[float, Packet]] = {}
        self._now_s = self._told_s = self.beat_s = self.placed_s = -math.inf
        self._origin: Takeoff | None = None
        self._ground_m: float | None = None  # Its `relative_alt` as we took off.
        self._has_risen = self._told_airborne = False
        self._range_down: tuple[float, float | None] = -math.inf, None
        self.mode, self.armed = (0, 0), False
        self.yaw_rad = 0.0
        self.position_m: Floats = np.zeros(3)  # The height is over take-off.
        self.velocity_mps: Floats = np.zeros(3)
        self.range_ahead: RangeAhead | None = None

    @property
    def says_landed(self) -> bool:
        state = self._fresh("EXTENDED_SYS_STATE")
        return state is not None and bool(state.landed_state == mav.MAV_LANDED_STATE_ON_GROUND)

    @property
    def airborne(self) -> bool:
        state = self._fresh("EXTENDED_SYS_STATE")
        return self.armed and (not self.says_landed if state and state.landed_state else self._has_risen)

    @property
    def satellites(self) -> int | None:
        gps = self._fresh("GPS_RAW_INT")
        return int(gps.satellites_visible) if gps and gps.satellites_visible < 255 else None

    def has_sent(self, *kinds: str) -> bool:
        return all(kind in self._newest for kind in kinds)

    def is_placed(self, now_s: float) -> bool:
        """Whether its position and heading are fresh enough to steer by."""
        return self.has_sent("ATTITUDE") and now_s - min(self.placed_s, self._newest["ATTITUDE"][0]) <= _USUALLY_FRESH_S

    def zero_height(self) -> float:
        """Gives the ground's height above home, which may be a metre or two."""
        self._ground_m = ground_m = float(self._newest["GLOBAL_POSITION_INT"][1].relative_alt / 1000)
        self.position_m[2] = 0.0
        return ground_m

    def hear(self, packet: Packet, stamp_s: float) -> None:
        kind = packet.get_type()
        if not all(math.isfinite(getattr(packet, name)) for name in _NUMBERS.get(kind, ())):
            return
        self._now_s, self._newest[kind] = stamp_s, (stamp_s, packet)
        match kind:
            case "HEARTBEAT":
                self.beat_s, self.mode = stamp_s, self.stack.mode_of(packet.custom_mode)
                self.armed = bool(packet.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED)
                self._has_risen &= self.armed
                self.gauge.run(self.armed, stamp_s)
            case "ATTITUDE":
                self.yaw_rad = wrap_rad(math.pi / 2 - packet.yaw)
            case "GLOBAL_POSITION_INT" if _is_a_place(packet):
                self._hear_position(packet, stamp_s)
            case "LOCAL_POSITION_NED":
                self.velocity_mps = np.array([packet.vy, packet.vx, -packet.vz])
            case "SYS_STATUS":
                self.gauge.hear(packet.battery_remaining)

    def hear_range(self, packet: Packet, stamp_s: float) -> None:
        is_sound = packet.min_distance < packet.current_distance < packet.max_distance and packet.signal_quality != 1
        if packet.orientation == mav.MAV_SENSOR_ROTATION_PITCH_270:
            self._range_down = stamp_s, packet.current_distance / 100 if is_sound else None
        elif packet.orientation == mav.MAV_SENSOR_ROTATION_NONE and is_sound:
            self.range_ahead = RangeAhead(stamp_s, packet.current_distance / 100)

    def fix(self) -> GpsFix | None:
        gps, place = self._fresh("GPS_RAW_INT"), self._fresh("GLOBAL_POSITION_INT")
        if not (gps and place and _is_a_place(place) and (kind := _FIX_KINDS.get(gps.fix_type))):
            return None
        dop = gps.eph / 100 if 0 < gps.eph < 2**16 - 1 else _UNKNOWN_DOP
        error_m = gps.h_acc / 1000 if 0 < gps.h_acc < 2**32 - 1 else dop * _ERROR_PER_DOP_M[kind]
        moved_m = self._moved_m()
        longitude_deg, latitude_deg = _east_north_at(place).to_earth(moved_m[None, :2])[0].tolist()
        heading_deg = (90 - math.degrees(self.yaw_rad)) % 360
        return GpsFix(longitude_deg, latitude_deg, place.alt / 1000 + float(moved_m[2]), heading_deg, error_m, kind)

    def telemetry(self, gimbal_down_rad: float | None) -> Telemetry | None:
        """One for each new position, lift-off or touchdown. Between seldom positions, the last is carried forward."""
        now_s, attitude = self._now_s, self._fresh("ATTITUDE")
        if not attitude or now_s <= self._told_s:
            return None
        is_news = self.placed_s == now_s or self.airborne != self._told_airborne
        if not is_news and self._newest["ATTITUDE"][0] < self._told_s + _LONGEST_GAP_S:
            return None
        self._told_airborne = self.airborne
        self._told_s, (ranged_s, range_m) = now_s, self._range_down
        return Telemetry(
            stamp_s=now_s,
            yaw_rad=self.yaw_rad,
            pitch_rad=attitude.pitch,
            roll_rad=attitude.roll,
            velocity_mps=vector3(self.velocity_mps),
            range_down_m=range_m if now_s - ranged_s <= _FRESH_RANGE_S else None,
            height_m=float(self.position_m[2] + self._moved_m()[2]) if self.armed else 0.0,
            battery_pct=self.gauge.pct,
            temperature_c=0.0,  # It has no heat limit for us to keep.
            airborne=self.airborne,
            fix=self.fix(),
            gimbal_down_rad=gimbal_down_rad,
        )

    def _fresh(self, kind: str) -> Packet | None:
        stamp_s, packet = self._newest.get(kind, (-math.inf, None))
        return packet if self._now_s - stamp_s <= _FRESH_S.get(kind, _USUALLY_FRESH_S) else None

    def _moved_m(self) -> Floats:
        return self.velocity_mps * min(self._now_s - self.placed_s, _USUALLY_FRESH_S)

    def _hear_position(self, packet: Packet, stamp_s: float) -> None:
        self._origin = self._origin or _east_north_at(packet)
        height_m = packet.relative_alt / 1000 - (self._ground_m or 0.0)
        self.position_m = np.append(self._origin.to_mission(np.array([[packet.lon, packet.lat]]) / 1e7), height_m)
        self.placed_s = stamp_s
        if not self._fresh("LOCAL_POSITION_NED"):
            self.velocity_mps = np.array([packet.vy, packet.vx, -packet.vz]) / 100
        is_active = self._newest["HEARTBEAT"][1].system_status != mav.MAV_STATE_STANDBY
        self._has_risen |= self.armed and height_m > _RISEN_M and (is_active or self._ground_m is not None)


def _is_a_place(position: Packet) -> bool:
    """Before its first fix, ArduPilot sends zeros."""
    return bool(position.lat or position.lon) and abs(position.lat) < 90e7


def _east_north_at(position: Packet) -> Takeoff:
    return Takeoff(position.lon / 1e7, position.lat / 1e7, heading_deg=90.0)
