"""Flies straight lines by GPS, with no map: over all that stands, or along a way that is known to be free."""

import math

import numpy as np

from app.drones.interface import Sticks
from app.flight.steering.event_handler import turned
from app.geometry.arrays import Floats
from app.geometry.paths import lengths_along_m
from app.geometry.pose import wrap_rad

FERRY_MPS, CLIMB_MPS, SINK_MPS = 5.0, 2.0, 1.3
_BRAKING_MPS2 = 0.7
_GAIN_PER_S = 0.6
_TURN_PER_S, _FASTEST_TURN_RADPS = 1.0, math.radians(45)
_PASSING_M, _THERE_M, _FACING_RAD = 0.8, 0.35, math.radians(5)
_UPRIGHT_M = 1.0  # Further from its height than this, it climbs or sinks before it goes on.
_CORNER_S = 4.0


def sky_way_s(way_m: Floats) -> float:
    """Up from the ground, along this level way, and down again."""
    level_s = lengths_along_m(way_m)[-1] / FERRY_MPS + _CORNER_S * len(way_m)
    return float(level_s + way_m[0, 2] * (1 / CLIMB_MPS + 1 / SINK_MPS))


class GpsFlight:
    """It keeps to the line between two corners, and never cuts one."""

    def __init__(self, corners_m: Floats, speed_mps: float, yaw_rad: float | None = None) -> None:
        """The first corner is where it starts. With no `yaw_rad` the drone faces as it does."""
        self._corners_m, self._speed_mps, self._yaw_rad = corners_m, speed_mps, yaw_rad
        self._next = 1
        self.arrived = False

    def left_m(self, position_m: Floats) -> float:
        return float(lengths_along_m(np.vstack([position_m, self._corners_m[self._next :]]))[-1])

    def sticks(self, position_m: Floats, yaw_rad: float) -> Sticks:
        corners_m = self._corners_m
        while self._next < len(corners_m) - 1 and math.dist(position_m, corners_m[self._next]) < _PASSING_M:
            self._next += 1
        start_m, end_m = corners_m[self._next - 1], corners_m[self._next]
        leg_m, to_end_m = (end_m - start_m)[:2], (end_m - position_m)[:2]
        along = leg_m / max(math.hypot(*leg_m), 1e-6)
        ahead_m, rise_m = float(to_end_m @ along), float(end_m[2] - position_m[2])
        onward_mps = _approach_mps(ahead_m, self._speed_mps) * (abs(rise_m) < _UPRIGHT_M)
        aside_m = to_end_m - ahead_m * along
        level_mps = onward_mps * along + _GAIN_PER_S * aside_m / max(1.0, _GAIN_PER_S * math.hypot(*aside_m))
        up_mps = _approach_mps(rise_m, CLIMB_MPS if rise_m > 0 else SINK_MPS)
        askew_rad = 0.0 if self._yaw_rad is None else wrap_rad(self._yaw_rad - yaw_rad)
        is_last = self._next == len(corners_m) - 1
        self.arrived |= is_last and math.dist(position_m, end_m) < _THERE_M and abs(askew_rad) < _FACING_RAD
        forward_mps, left_mps, _ = turned(np.append(level_mps, 0.0), -yaw_rad).tolist()
        turn_radps = min(max(_TURN_PER_S * askew_rad, -_FASTEST_TURN_RADPS), _FASTEST_TURN_RADPS)
        return Sticks(forward_mps, left_mps, up_mps, turn_radps)


def _approach_mps(gap_m: float, fastest_mps: float) -> float:
    speed_mps = min(fastest_mps, _GAIN_PER_S * abs(gap_m), math.sqrt(2 * _BRAKING_MPS2 * abs(gap_m)))
    return math.copysign(speed_mps, gap_m)
