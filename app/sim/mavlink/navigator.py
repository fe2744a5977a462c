"""Flies towards a goal by the estimate, so an error in that moves the real drone."""

import cmath
import math
from typing import NamedTuple

from app.geometry.pose import wrap_rad
from app.sim.body.motion import TICK_S
from app.sim.mavlink.estimator import Estimator
from app.sim.mavlink.frame import CopterFrame
from app.sim.mavlink.stacks import Limits
from app.sim.unit import Unit

_SPEED_LAG_S = 0.35
_UP_MPS2, _BRAKING_MPS2 = 2.0, 1.5
_CLOSING_PER_S, _PULL_PER_S, _TURNING_PER_S = 0.9, 1.0, 1.6
_LEASH_M, _HEIGHT_LEASH_M = 3.0, 1.0
_TRIM_PER_S2, _MOST_TRIM_MPS = 0.2, 0.3  # Takes out what a steady wind does.
_TURN_RADPS = math.radians(90)
_COURSE_FROM_MPS = 1.0


class Goal(NamedTuple):
    """In the estimator's frame. A speed is added to what a place asks for; with neither, the drone holds still."""

    place_m: complex | None = None
    height_m: float | None = None
    velocity_mps: complex = 0j
    up_mps: float = 0.0
    heading_rad: float | None = None
    turn_radps: float = 0.0
    faces_course: bool = False
    top_speed_mps: float = math.inf


HOVER = Goal()


class Navigator:
    """A reference point moves as the limits allow, and the drone is pulled after it."""

    def __init__(self, frame: CopterFrame, estimator: Estimator, unit: Unit, limits: Limits) -> None:
        self._frame, self._estimator, self._limits = frame, estimator, limits
        self._level_lag_s, self._up_lag_s, _ = unit.stick_lags_s
        self.start()

    def start(self) -> None:
        self.place_m, self.height_m = self._estimator.place_m, self._estimator.height_m
        self._velocity_mps, self._trim_mps, self._up_mps = 0j, 0j, 0.0

    def tick(self, goal: Goal) -> None:
        level_mps = self._estimator.in_scene(self._level_mps(goal))
        self._frame.fly_at(level_mps, self._climb_mps(goal), -self._turn_radps(goal))

    def _level_mps(self, goal: Goal) -> complex:
        wanted_mps = goal.velocity_mps
        if goal.place_m is not None:
            left_m, bearing_rad = cmath.polar(goal.place_m - self.place_m - _SPEED_LAG_S * self._velocity_mps)
            wanted_mps += cmath.rect(_closing_mps(left_m), bearing_rad)
        wanted_mps = _capped(wanted_mps, min(goal.top_speed_mps, self._limits.level_mps))
        push_mps2 = _capped((wanted_mps - self._velocity_mps) / _SPEED_LAG_S, self._limits.level_mps2)
        self._velocity_mps += push_mps2 * TICK_S
        behind_m = _capped(self.place_m - self._estimator.place_m, _LEASH_M)
        self.place_m = self._estimator.place_m + behind_m + self._velocity_mps * TICK_S
        self._trim_mps = _capped(self._trim_mps + _TRIM_PER_S2 * behind_m * TICK_S, _MOST_TRIM_MPS)
        return self._velocity_mps + self._level_lag_s * push_mps2 + _PULL_PER_S * behind_m + self._trim_mps

    def _climb_mps(self, goal: Goal) -> float:
        wanted_mps, limits = goal.up_mps, self._limits
        if goal.height_m is not None:
            left_m = goal.height_m - self.height_m - _SPEED_LAG_S * self._up_mps
            wanted_mps += math.copysign(_closing_mps(abs(left_m)), left_m)
        wanted_mps = min(max(wanted_mps, -limits.down_mps), limits.up_mps)
        push_mps2 = _within((wanted_mps - self._up_mps) / _SPEED_LAG_S, _UP_MPS2)
        self._up_mps += push_mps2 * TICK_S
        below_m = _within(self.height_m - self._estimator.height_m, _HEIGHT_LEASH_M)
        self.height_m = self._estimator.height_m + below_m + self._up_mps * TICK_S
        return self._up_mps + self._up_lag_s * push_mps2 + _PULL_PER_S * below_m

    def _turn_radps(self, goal: Goal) -> float:
        heading_rad = goal.heading_rad
        if goal.faces_course and abs(self._velocity_mps) > _COURSE_FROM_MPS:
            heading_rad = cmath.phase(self._velocity_mps)
        off_rad = 0.0 if heading_rad is None else wrap_rad(heading_rad - self._estimator.heading_rad)
        return _within(goal.turn_radps + _TURNING_PER_S * off_rad, _TURN_RADPS)


def _closing_mps(left_m: float) -> float:
    """Slow enough to stop in that distance."""
    return min(_CLOSING_PER_S * left_m, math.sqrt(2 * _BRAKING_MPS2 * left_m))


def _capped(vector: complex, most: float) -> complex:
    return vector if (size := abs(vector)) <= most else vector * (most / size)


def _within(value: float, most: float) -> float:
    return most if value > most else -most if value < -most else value
