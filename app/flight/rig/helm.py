"""Flies a rig to a place close by, on the sticks, unless a line, the ceiling or a LiDAR forbids it."""

import math

import numpy as np

from app.drones.interface import CENTRED, Drone, DroneState, Sticks
from app.flight.limits.bounds import Bounds
from app.flight.rig.fix import RigFix
from app.flight.steering.event_handler import turned
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Waypoint, vector3

SPEED_MPS, _CLIMB_MPS, _TURN_RADPS = 0.8, 0.6, 0.9
_GAIN_PER_S, _TURN_GAIN_PER_S = 1.2, 2.0
_LAG_S = 0.35  # Of the drone behind its sticks.
_TRIM_PER_S2, _MOST_TRIM_MPS = 0.4, 0.5  # Against wind.
_SETTLING_S = 3.0  # What error is left after so long over one spot is the wind's.
_LONGEST_M = 2.5
_LINE_MARGIN_M, _UNDER_CEILING_M = 0.35, 0.1
_HEADROOM_M, _FLOOR_M, _SKIMMING_M = 0.5, 0.45, 0.3
_NO_MOVE_M = 0.25


class RigHelm:
    step = 0  # Its proposals do not follow on from each other.

    def __init__(self, drone: Drone, fix: RigFix, bounds: Bounds, ceiling_m: float) -> None:
        self._drone, self._fix, self._bounds, self._top_m = drone, fix, bounds, ceiling_m - _UNDER_CEILING_M
        self.goal: Waypoint | None = None
        self._held: Waypoint | None = None
        self._wanted, self._rates = np.zeros(4), np.zeros(4)  # x, y, z and yaw; the second as the drone has answered.
        self._trim_mps = np.zeros(2)
        self._spot_m, self._spot_s = (math.inf, math.inf), math.inf
        self._steered_s = math.inf

    @property
    def wind_mps(self) -> float:
        """As it was at the last long hover or climb."""
        return math.hypot(*self._trim_mps)

    def fly_to(self, goal: Waypoint, now_s: float) -> str | None:
        """Says why not, and then hovers."""
        if objection := self._objection(goal):
            self.hover(now_s)
        else:
            self.goal, self._held = goal, None
            self._steer(goal, now_s)
        return objection

    def hover(self, now_s: float) -> None:
        """Holds the place at which it comes to rest. With stale readings, the drone is left to hold its own."""
        self.goal = None
        if self._fix.is_fresh:
            coming = self._coming()
            self._held = self._held or Waypoint(vector3(coming[:3]), float(coming[3]))
        else:
            self._held = None
        self._steer(self._held, now_s)

    def _objection(self, goal: Waypoint) -> str | None:
        fix, goal_m = self._fix, np.array(goal.position_m)
        if not fix.is_fresh:
            return "The rig's readings are late. Keep the laptop nearer the drone"
        if not (math.dist(fix.position_m, goal_m) <= _LONGEST_M and math.isfinite(goal.yaw_rad)):
            return "The next waypoint is not within sight"
        *level_m, up_m = goal_m - fix.position_m
        if up_m > _NO_MOVE_M and (fix.above_m < _HEADROOM_M or fix.position_m[2] > self._top_m):
            return "There is no room above"
        if up_m < -_NO_MOVE_M and fix.below_m < _FLOOR_M:
            return "There is no room below"
        if math.hypot(*level_m) < _NO_MOVE_M:
            return None
        if fix.below_m < _SKIMMING_M:
            return "The drone is too near what is below it"
        line_m = np.linspace(fix.position_m, goal_m, 8)
        return self._bounds.trespass(line_m, np.full(len(line_m), _LINE_MARGIN_M))

    def _coming(self) -> Floats:
        """Where the drone would stop if the sticks were centred now."""
        return np.append(self._fix.position_m, self._fix.yaw_rad) + self._rates * (self._fix.pose_age_s + _LAG_S)

    def _steer(self, goal: Waypoint | None, now_s: float) -> None:
        passed_s, self._steered_s = min(max(now_s - self._steered_s, 0.0), _LAG_S), now_s
        self._rates += (self._wanted - self._rates) * (1 - math.exp(-passed_s / _LAG_S))
        if goal is None:
            self._wanted, sticks = np.zeros(4), CENTRED
        else:
            fix, coming = self._fix, self._coming()
            z_m = fix.position_m[2]
            highest_m, lowest_m = z_m + fix.above_m - _HEADROOM_M, z_m - fix.below_m + _FLOOR_M
            goal_z_m = min(max(goal.position_m[2], min(lowest_m, z_m)), max(highest_m, z_m), self._top_m)
            error_m = np.append(goal.position_m[:2], goal_z_m) - coming[:3]
            velocity_mps = _GAIN_PER_S * error_m
            velocity_mps /= max(1.0, math.hypot(*velocity_mps[:2]) / SPEED_MPS, abs(velocity_mps[2]) / _CLIMB_MPS)
            turn_radps = np.clip(_TURN_GAIN_PER_S * wrap_rad(goal.yaw_rad - coming[3]), -_TURN_RADPS, _TURN_RADPS)
            self._wanted = np.append(velocity_mps, turn_radps)
            self._trim(goal, passed_s, now_s)
            body_mps = turned(velocity_mps + np.append(self._trim_mps, 0.0), -fix.yaw_rad)
            sticks = Sticks(*vector3(body_mps), float(turn_radps))
        if self._drone.state is DroneState.READY:
            self._drone.steer(sticks, now_s)

    def _trim(self, goal: Waypoint, passed_s: float, now_s: float) -> None:
        if goal.position_m[:2] != self._spot_m:
            self._spot_m, self._spot_s = goal.position_m[:2], now_s
        elif now_s - self._spot_s > _SETTLING_S:
            self._trim_mps += _TRIM_PER_S2 * passed_s * (self._spot_m - self._fix.position_m[:2])
            self._trim_mps /= max(1.0, self.wind_mps / _MOST_TRIM_MPS)
