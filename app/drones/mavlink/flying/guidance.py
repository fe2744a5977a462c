"""Set-points. All are velocities, so a drone that stops hearing them halts, and does not fly on to a far target."""

import math
from dataclasses import dataclass

import numpy as np
from pymavlink.dialects.v20 import common as mav

from app.drones.interface import CENTRED, Move, Sticks, Turn
from app.drones.mavlink import MAVLINK
from app.drones.mavlink.transport.wire import Wire
from app.drones.mavlink.vehicle import Vehicle
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad

_VELOCITY_AND_YAW_RATE = 1479  # A set bit means "ignore".
_EVERY_S = 0.1
_STICKS_LAST_S = 0.5
_GAIN_PER_S, _TURN_GAIN_PER_S = 0.8, 2.0  # Low enough for half a second of lag in the drone and the radio.
_BRAKING_MPS2 = 1.0
_HOLD_MPS, _CLIMB_MPS, _SINK_MPS = 0.5, 2.5, 1.5
_TURN_RADPS, _TOP_TURN_RADPS = math.radians(57), math.radians(90)
_THERE_M, _THERE_RAD, _AT_REST_MPS = 0.15, math.radians(2), 0.2
_JUMPED_M = 2.0  # A hover that is so far off has had its position corrected, and is not flown back.


@dataclass
class _Goal:
    position_m: Floats
    speed_mps: float
    turn_rad: float = 0.0  # What is left of it.


class Guidance:
    def __init__(self, wire: Wire, vehicle: Vehicle) -> None:
        self._wire, self._vehicle = wire, vehicle
        self._sticks, self._sticks_s = CENTRED, -math.inf
        self._goal: _Goal | None = None
        self._is_hover = False
        self._yaw_rad = vehicle.yaw_rad
        self._due_s = -math.inf

    @property
    def is_at_rest(self) -> bool:
        return bool(np.linalg.norm(self._vehicle.velocity_mps) < _AT_REST_MPS)

    @property
    def left_m(self) -> float:
        return float(np.linalg.norm(self._goal.position_m - self._vehicle.position_m)) if self._goal else 0.0

    def has_arrived(self, slack: float = 1.0) -> bool:
        is_turned = self._goal is None or abs(self._goal.turn_rad) < slack * _THERE_RAD
        return is_turned and self.left_m < slack * _THERE_M and (self.is_at_rest or slack > 1)

    def steer(self, sticks: Sticks, now_s: float) -> None:
        self._sticks, self._sticks_s = sticks if all(map(math.isfinite, sticks)) else CENTRED, now_s
        if self._sticks != CENTRED or not self._is_hover:
            self._goal = None

    def go(self, manoeuvre: Move | Turn) -> float:
        """From the place that it holds, so that small errors do not add up. Gives the seconds that it should take."""
        start = self._goal or _Goal(self._vehicle.position_m, _HOLD_MPS)
        self._sticks, self._is_hover, self._yaw_rad = CENTRED, False, self._vehicle.yaw_rad
        if isinstance(manoeuvre, Turn):
            self._goal = _Goal(start.position_m.copy(), _HOLD_MPS, start.turn_rad + manoeuvre.angle_rad)
            return abs(manoeuvre.angle_rad) / _TURN_RADPS
        offset_m = _turned(manoeuvre.offset_m, self._yaw_rad + start.turn_rad)
        speed_mps = min(manoeuvre.speed_mps, MAVLINK.top_speed_mps)
        self._goal = _Goal(start.position_m + offset_m, speed_mps, start.turn_rad)
        return max(self.left_m / speed_mps, abs(float(offset_m[2])) / _SINK_MPS)

    def hold_goal(self) -> None:
        if self._goal:
            self._goal.speed_mps, self._is_hover = _HOLD_MPS, True

    def halt(self) -> None:
        self._sticks, self._goal = CENTRED, None

    def send(self, now_s: float, may_hold: bool = True) -> None:
        """Ten times a second, even to stay still: PX4 leaves OFFBOARD without them."""
        if now_s < self._due_s - 1e-6:
            return
        self._due_s = max(self._due_s, now_s - _EVERY_S / 2) + _EVERY_S
        velocity_mps, turn_radps = self._wish(now_s, may_hold)
        east, north, up = _limited(velocity_mps, MAVLINK.top_speed_mps).tolist()
        head = round(1000 * now_s) % 2**32, *self._wire.target, mav.MAV_FRAME_LOCAL_NED, _VELOCITY_AND_YAW_RATE
        fields = 0, 0, 0, north, east, -up, 0, 0, 0, 0, -min(max(turn_radps, -_TOP_TURN_RADPS), _TOP_TURN_RADPS)
        self._wire.send(mav.MAVLink_set_position_target_local_ned_message(*head, *fields), now_s)

    def _wish(self, now_s: float, may_hold: bool) -> tuple[Floats, float]:
        vehicle = self._vehicle
        turned_rad, self._yaw_rad = wrap_rad(vehicle.yaw_rad - self._yaw_rad), vehicle.yaw_rad
        if self._goal:
            self._goal.turn_rad -= turned_rad
        if not vehicle.is_placed(now_s):
            return np.zeros(3), 0.0
        if self._sticks != CENTRED and now_s - self._sticks_s <= _STICKS_LAST_S:
            return _turned(self._sticks[:3], vehicle.yaw_rad), self._sticks.turn_radps
        if self._is_hover and self.left_m > _JUMPED_M:
            self._goal = None
        if self._goal is None and may_hold and self.is_at_rest:  # At zero velocity alone, PX4 drifts.
            self._goal, self._is_hover = _Goal(vehicle.position_m.copy(), _HOLD_MPS), True
        if self._goal is None:
            return np.zeros(3), 0.0
        speed_mps = min(self._goal.speed_mps, math.sqrt(2 * _BRAKING_MPS2 * self.left_m))
        turn_radps = min(max(_TURN_GAIN_PER_S * self._goal.turn_rad, -_TURN_RADPS), _TURN_RADPS)
        return _limited(_GAIN_PER_S * (self._goal.position_m - vehicle.position_m), speed_mps), turn_radps


def _turned(body: tuple[float, ...], yaw_rad: float) -> Floats:
    (forward, left, up), cos, sin = body, math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([forward * cos - left * sin, forward * sin + left * cos, up])


def _limited(velocity_mps: Floats, speed_mps: float) -> Floats:
    """It keeps its direction."""
    up_mps = float(velocity_mps[2])
    excess = max(math.hypot(*velocity_mps) / max(speed_mps, 1e-6), up_mps / _CLIMB_MPS, -up_mps / _SINK_MPS, 1.0)
    return velocity_mps / excess
