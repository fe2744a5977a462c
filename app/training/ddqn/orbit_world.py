"""A drone with a Tello's errors beside one outline, in two dimensions. It knows the truth, and judges a flight."""

import math
from dataclasses import dataclass

import numpy as np
from shapely import LineString, Point, Polygon, affinity

from app.geometry.arrays import Floats
from app.planning.orbit.polar import LARGEST_STANDOFF_M
from app.planning.orbit.policy import Policy
from app.training.ddqn.outlines import surface_points

MOST_STEPS = 500

_SMALLEST_STANDOFF_M = 1.0
_CLEARANCE_M = 0.3
_BOUNDS_M = 5.0  # Beyond the stand-off.
_FURTHEST_START_M = 2.5  # Beyond the stand-off.
_SHORTEST_MOVE_M = 0.2
_LENGTH_ERROR = 0.1
_DIRECTION_ERROR_RAD = math.radians(math.hypot(3, 3))  # Of the heading, and of the bearing to the target.
_POSITION_ERROR_M = (0.05, 0.1)


@dataclass(frozen=True)
class Outcome:
    laps: float  # Signed winding about the target: to and fro earns none.
    collided: bool
    strayed: bool
    steps: int
    rms_error_m: float  # Of the true distance, from the first time that the drone reached the stand-off.

    @property
    def lapped(self) -> bool:
        return self.laps >= 1 and not (self.collided or self.strayed)


class OrbitWorld:
    def __init__(self, outline_m: Polygon, random: np.random.Generator) -> None:
        """Draws the outline's bearing, its cloud, the stand-off, and a start outside any recess."""
        self._random = random
        self._outline_m = affinity.rotate(outline_m, random.uniform(0, 360))
        self._inside_m = np.array(self._outline_m.representative_point().coords[0])
        self._position_error_m = random.uniform(*_POSITION_ERROR_M)
        self.points_m = surface_points(self._outline_m, random)
        self.standoff_m = random.uniform(_SMALLEST_STANDOFF_M, LARGEST_STANDOFF_M)

        gap_m = random.uniform(0.7 * self.standoff_m, self.standoff_m + _FURTHEST_START_M)
        start_m = self._outline_m.convex_hull.buffer(gap_m).exterior.interpolate(random.random(), normalized=True)
        self._position_m = np.array(start_m.coords[0])
        self._errors_m = [self.standoff_m - self._outline_m.distance(start_m)]
        self.laps = 0.0
        self._collided = False

    @property
    def error_m(self) -> float:
        """The stand-off less the true distance: positive when too near."""
        return self._errors_m[-1]

    @property
    def steps(self) -> int:
        return len(self._errors_m) - 1

    @property
    def failed(self) -> bool:
        return self._collided or self._strayed

    @property
    def _strayed(self) -> bool:
        return self.error_m < -_BOUNDS_M

    def measure_position_m(self) -> Floats:
        return self._position_m + self._random.normal(0, self._position_error_m, 2)

    def fly(self, offset_m: Floats) -> float:
        """Makes a move as well as a Tello does, and returns the metres really flown."""
        length_m = math.hypot(*offset_m)
        length_m = length_m * self._random.normal(1, _LENGTH_ERROR) if length_m >= _SHORTEST_MOVE_M else 0.0
        direction_rad = self._random.normal(math.atan2(offset_m[1], offset_m[0]), _DIRECTION_ERROR_RAD)
        end_m = self._position_m + length_m * np.array([math.cos(direction_rad), math.sin(direction_rad)])

        self._collided |= self._outline_m.distance(LineString([self._position_m, end_m])) < _CLEARANCE_M
        before, after = complex(*(self._position_m - self._inside_m)), complex(*(end_m - self._inside_m))
        self.laps += float(np.angle(after / before)) / math.tau
        self._errors_m.append(self.standoff_m - self._outline_m.distance(Point(end_m)))
        self._position_m = end_m
        return length_m

    def outcome(self) -> Outcome:
        errors_m = np.array(self._errors_m)
        arrival = np.argmax(np.sign(errors_m) != np.sign(errors_m[0]))  # The start, if it never arrived.
        rms_error_m = float(np.sqrt(np.mean(errors_m[arrival:] ** 2)))
        return Outcome(self.laps, self._collided, self._strayed, self.steps, rms_error_m)


def fly_lap(policy: Policy, world: OrbitWorld) -> Outcome:
    """Asks the policy as a flight does, until the lap closes or fails."""
    while world.laps < 1 and not world.failed and world.steps < MOST_STEPS:
        step = policy.step(world.points_m, world.measure_position_m(), world.standoff_m)
        if step is None:
            break
        world.fly(step.offset_m)
    return world.outcome()
