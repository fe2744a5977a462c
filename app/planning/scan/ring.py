"""One ring round the target, as the policy leads. Where something bars it, the ring becomes an arc."""

import math
from collections.abc import Callable

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.paths import lengths_along_m, resampled, smoothed
from app.geometry.pose import wrap_rad
from app.planning.orbit.policy import Policy, PolicyStep
from app.planning.orbit.reward import scored
from app.planning.scan.known import CLEARANCE_M, Known
from app.planning.scan.lap import Lap
from app.planning.scan.leg import HORIZON_M, SPACING_M, Course, NoWayOn

_ON_RING_M = 0.9
_AT_HEIGHT_M = 0.8
_SAME_RING_M = 0.4
_JOIN_AHEAD_M = 1.0  # Flying straight at a thing gives it no parallax.
_REJOIN_RAD = math.radians(35)
_ENOUGH_ARC, _NEARLY_WHOLE = 0.5, 0.9
_FALSE_START = 0.15  # Of the ring. The first metres are flown looking along the way.
_FACING_RAD = math.radians(30)
_SLOPE = 0.6
_MOST_STEPS = 60
_SMOOTHING = 5  # Points to either side.
_NO_STEP = "The planner's policy gave no step. Try --planner geometric"


class Ring:
    def __init__(
        self,
        policy: Policy,
        height_m: float,
        name: str,
        shape_m: Callable[[Known], Floats] = lambda known: known.outline_m,
        views_follow: bool = False,
    ) -> None:
        """The height is over the target's foot. `shape_m` gives the N x 2 points to keep the stand-off from.

        Where next-best `views_follow`, the ring leaves its odd ends to them.
        """
        self._views_follow = views_follow
        self._policy, self._height_m, self._name, self._shape_m = policy, height_m, name, shape_m
        self._lap = Lap()
        self._recalled = self._reached = False
        self._open_directions = [1, -1]

    @property
    def progress(self) -> float:
        return self._lap.share

    def blocked(self) -> None:
        enough = self._views_follow and self._lap.share >= _ENOUGH_ARC
        self._open_directions = [] if enough else self._open_directions[1:]

    def course(self, known: Known, at_m: Floats) -> Course | None:
        z_m = known.foot_m + self._height_m
        shape_m = self._shape_m(known)
        if not self._recalled:
            self._recall(known, shape_m, z_m, at_m)
        self._reached |= self._lap.begun or abs(_gaps_m(known, shape_m, at_m[None])[0]) < _ON_RING_M
        if self._reached and abs(at_m[2] - known.flyable_heights_m(at_m, z_m)) < _AT_HEIGHT_M:
            self._lap.reach(at_m[None, :2], known.pivot_m)
        starting = len(self._open_directions) == 2 and self._lap.share < _FALSE_START
        if starting and not self._views_follow and _looks_away(known):
            self._lap = Lap()  # That part of the target is filmed at the ring's end instead.
        if self._lap.share >= 1 or not self._open_directions:
            return None

        direction = self._open_directions[0]
        start_m, doing = at_m[:2], self._name
        if not self._reached:
            start_m, doing = _entry_m(known, shape_m, at_m, direction), "Flying to the target"
        elif self._lap.short_of_end_rad(direction) > _REJOIN_RAD:
            start_m, doing = self._lap.end_m(direction), "Flying to the rest of the ring"
        first, places_m = self._roll_out(known, shape_m, start_m, direction, z_m)
        reach_m = _SLOPE * (math.dist(at_m[:2], start_m) + lengths_along_m(places_m))
        heights_m = at_m[2] + np.clip(known.flyable_heights_m(places_m, z_m) - at_m[2], -reach_m, reach_m)
        points_m = smoothed(np.column_stack([places_m, heights_m]), _SMOOTHING)
        return Course(
            points_m,
            doing,
            lapping=doing == self._name,
            action=first.action,
            distance_m=first.distance_m,
            scored=scored(first, start_m * (1, direction), known.plan.standoff_m),
        )

    def _recall(self, known: Known, shape_m: Floats, z_m: float, at_m: Floats) -> None:
        """What an earlier flight flew of this ring is not flown again. It goes on from the nearer end of that."""
        views = known.views[np.abs(known.views[:, 2] - z_m) < _SAME_RING_M]
        self._lap.reach(views[np.abs(_gaps_m(known, shape_m, views)) < _ON_RING_M, :2], known.pivot_m)
        self._recalled = True
        if self._lap.share > _FALSE_START:
            self._lap.reach(at_m[None, :2], known.pivot_m)
            self._open_directions.sort(key=self._lap.short_of_end_rad)
            if self._views_follow and known.coverage is not None and known.coverage.share > _NEARLY_WHOLE:
                self._open_directions = []

    def _roll_out(
        self, known: Known, shape_m: Floats, start_m: Floats, direction: int, z_m: float
    ) -> tuple[PolicyStep, Floats]:
        """The policy's steps up to the horizon, and on until they are clear of whatever stands there."""
        mirror = np.array([1.0, direction])  # A policy flies counter-clockwise only.
        mirrored_m = shape_m * mirror
        steps: list[PolicyStep] = []
        places_m, length_m = [start_m], 0.0
        while len(steps) < _MOST_STEPS:
            step = self._policy.step(mirrored_m, places_m[-1] * mirror, known.plan.standoff_m)
            if step is None or not 0 < (step_m := math.hypot(*step.offset_m)) < math.inf:
                break
            steps.append(step)
            places_m.append(places_m[-1] + step.offset_m * mirror)
            length_m += step_m
            if length_m > HORIZON_M and known.room.unblocked_m(np.array([[*places_m[-1], z_m]]))[0] > 1.5 * CLEARANCE_M:
                break
        if not steps:
            raise NoWayOn(_NO_STEP)
        return steps[0], resampled(np.array(places_m), SPACING_M)


def _looks_away(known: Known) -> bool:
    last = known.views[-1:]
    return bool(len(last)) and abs(wrap_rad(last[0, 3] - known.bearings_rad(last)[0])) > _FACING_RAD


def _gaps_m(known: Known, shape_m: Floats, positions_m: Floats) -> Floats:
    """How far each position is outside the ring."""
    nearest_m = [np.linalg.norm(shape_m - position_m[:2], axis=1).min() for position_m in positions_m]
    return np.array(nearest_m) - known.plan.standoff_m


def _entry_m(known: Known, shape_m: Floats, at_m: Floats, direction: int) -> Floats:
    nearest_m = shape_m[np.linalg.norm(shape_m - at_m[:2], axis=1).argmin()]
    outward = complex(*(at_m[:2] - nearest_m))
    offset_m = known.plan.standoff_m * np.exp(
        1j * (np.angle(outward) + direction * _JOIN_AHEAD_M / known.plan.standoff_m)
    )
    return nearest_m + np.array([offset_m.real, offset_m.imag])
