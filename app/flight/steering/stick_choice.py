"""The sampling controller: of the sticks that are safe to hold, those that follow the course best."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from app.drones.interface import FULL_STICK, Sticks
from app.flight.limits.airspace import Airspace
from app.flight.steering.arcs import Motion, are_safe, might_be_safe
from app.flight.steering.course import Course
from app.flight.steering.event_handler import CRUISE_MPS
from app.geometry.arrays import Floats, Ints
from app.geometry.pose import wrap_rad
from app.mapping.space.room import FLOOR_M

_SPEEDS_MPS = CRUISE_MPS * np.array([1.0, 0.86, 0.72, 0.58, 0.44, 0.3, 0.18])
_ASIDE_RAD = np.radians([-34, -20, -9, 0, 9, 20, 34])
_BENDS_PER_M = np.array([0.06, 0.11, 0.16, 0.2, 0.24, 0.28, 0.34, 0.42, 0.55, 0.8])
# Rows of a speed, an angle off the course's direction, and a turn for each metre flown.
_COARSE = np.array(list(product(_SPEEDS_MPS, _ASIDE_RAD, [0.0, *_BENDS_PER_M, *-_BENDS_PER_M])))
_FINE = np.array(list(product([0.0, 0.04, 0.08], [-0.08, 0.0, 0.08], [-0.02, 0.0, 0.02])))
_FASTEST_TURN_RADPS = math.radians(28)
_HORIZON_S = np.array([1.0, 2.0])
_AIM_M, _WINDOW_M = 1.6, 2.6
_FINE_M, _FINE_RAD = 0.3, math.radians(13)  # Each of these errors costs as much as
_PROGRESS_M = 0.16  # this much less way made in two seconds.
_WORST_M, _WORST_RAD = 0.6, math.radians(24)
_CHANGES = np.array([1.0, 1.0, np.inf, math.radians(25)])  # And so does each of these changes of a stick.
_LEVEL_M, _STEEP_M = 0.08, 0.55
_BATCH, _BATCHES = 20, 4
_TRIM_PER_S, _TRIM_MPS = 0.35, 0.15


@dataclass(frozen=True)
class Choice:
    sticks: Sticks
    pace_mps: float  # Along the course, once the drone has taken them up.


def to_follow(course: Course, motion: Motion, held: Sticks, steps: Sticks, airspace: Airspace) -> Choice | None:
    """Searches a coarse grid, and then a fine one round the best of that."""
    points_m, yaws_rad = course.ahead(_WINDOW_M)
    offset_m = course.ahead(_AIM_M)[0][-1] - motion.position_m
    up_mps = _climb_mps(offset_m[2], motion, airspace)
    if len(points_m) < 2 or abs(offset_m[2] - 3 * up_mps) > _STEEP_M:
        return None

    def best_of(ways: Floats, up_mps: float) -> tuple[Floats, Sticks] | None:
        speeds_mps, asides_rad, bends_per_m = ways.T
        velocities_mps = speeds_mps * np.exp(1j * (math.atan2(offset_m[1], offset_m[0]) + asides_rad))
        turns_radps = np.clip(speeds_mps * bends_per_m, -_FASTEST_TURN_RADPS, _FASTEST_TURN_RADPS)
        sticks = _rounded(motion.sticks_for(velocities_mps, up_mps, turns_radps), steps)
        costs = _tracking_costs(points_m, yaws_rad, motion, sticks)
        costs += any(held) * (((sticks - held) / _CHANGES) ** 2).sum(axis=1)
        best = _first_safe(motion, sticks, np.argsort(costs)[: np.isfinite(costs).sum()], airspace)
        return None if best is None else (ways[best], Sticks(*sticks[best].tolist()))

    coarse = best_of(_COARSE, up_mps)
    if coarse is None and up_mps and abs(offset_m[2]) < _STEEP_M:
        coarse = best_of(_COARSE, up_mps := 0.0)
    if coarse is None:
        return None
    fine = coarse[0] + _FINE
    (speed_mps, aside_rad, _), sticks = best_of(fine[fine[:, 0] <= CRUISE_MPS + 1e-9], up_mps) or coarse
    return Choice(sticks, float(speed_mps * math.cos(aside_rad)))


def to_stay(anchor_m: Floats, motion: Motion, steps: Sticks, airspace: Airspace) -> Sticks | None:
    """Sticks that lean into the wind, and bring the drone gently back to its place."""
    offset_m = anchor_m - motion.position_m - motion.lag_s * (motion.velocity_mps + np.append(motion.traits[3:5], 0))
    wanted_mps = _TRIM_PER_S * complex(*offset_m[:2])
    wanted_mps *= min(1.0, _TRIM_MPS / (abs(wanted_mps) + 1e-9))
    sticks = _rounded(motion.sticks_for(wanted_mps * np.array([1.0, 0.5, 0.2, 0.0]), 0.0, np.zeros(4)), steps)
    safe = np.flatnonzero(are_safe(motion, sticks, airspace))
    return Sticks(*sticks[safe[0]].tolist()) if len(safe) else None


def to_obey(
    velocity_mps: Floats, turn_radps: float, shares: Floats, motion: Motion, steps: Sticks, airspace: Airspace
) -> Sticks | None:
    """The first of these shares of the operator's speeds that is safe to hold."""
    sticks = motion.sticks_for(shares * complex(*velocity_mps[:2]), float(velocity_mps[2]), shares * turn_radps)
    sticks[:, 2] *= shares
    sticks = _rounded(sticks, steps)
    safe = np.flatnonzero(are_safe(motion, sticks, airspace))
    return Sticks(*sticks[safe[0]].tolist()) if len(safe) else None


def _rounded(sticks: Floats, steps: Sticks) -> Floats:
    return np.clip(np.round(sticks / steps), -FULL_STICK, FULL_STICK) * steps


def _climb_mps(rise_m: float, motion: Motion, airspace: Airspace) -> float:
    if abs(rise_m) < _LEVEL_M:
        return 0.0
    height_m = motion.position_m[2] + motion.velocity_mps[2]
    room_m = airspace.ceiling_m - height_m if rise_m > 0 else height_m - airspace.ground_m(motion.position_m) - FLOOR_M
    fastest_mps = max(room_m - 0.3, 0.0) / motion.hold_s * motion.climb_gain / motion.fastest_climb_gain
    return math.copysign(min(abs(rise_m) / 3, fastest_mps), rise_m)


def _tracking_costs(points_m: Floats, yaws_rad: Floats, motion: Motion, sticks: Floats) -> Floats:
    """Infinite for sticks that leave the course."""
    path_m = points_m[:, 0] + 1j * points_m[:, 1]
    legs_m = np.diff(path_m)
    lengths_m = np.abs(legs_m) + 1e-9
    places_m = motion.places_m(sticks, _HORIZON_S)
    leg = np.abs(places_m[..., None].astype(np.complex64) - (path_m[:-1] + legs_m / 2).astype(np.complex64)).argmin(-1)
    shares = np.clip(((places_m - path_m[leg]) * np.conj(legs_m[leg])).real / lengths_m[leg] ** 2, 0, 1)
    off_m = np.abs(places_m - path_m[leg] - shares * legs_m[leg])
    made_m = (np.cumsum(lengths_m) - lengths_m)[leg] + shares * lengths_m[leg]
    askew_now_rad = wrap_rad(motion.yaw_rad - yaws_rad[0])
    wanted_rad = motion.yaw_rad - askew_now_rad - yaws_rad[0] + yaws_rad[leg] + shares * np.diff(yaws_rad)[leg]
    askew_rad = np.abs(motion.yaws_rad(sticks, _HORIZON_S) - wanted_rad)
    costs = ((off_m / _FINE_M) ** 2 + (askew_rad / _FINE_RAD) ** 2) @ (0.4, 0.6) - made_m[:, -1] / _PROGRESS_M
    return np.where((off_m[:, -1] <= _WORST_M) & (askew_rad[:, -1] <= _WORST_RAD), costs, np.inf)


def _first_safe(motion: Motion, sticks: Floats, order: Ints, airspace: Airspace) -> int | None:
    """The best few are judged first. If they fail, the rest are thinned out, so that the work stays bounded."""
    if len(order) > 2 * _BATCH:
        order = order[might_be_safe(motion, sticks[order], airspace)]
    for batch in range(_BATCHES):
        count = _BATCH * 2**batch if batch < _BATCHES - 1 else len(order)
        tried, order = order[: count : max(1, count // (2 * _BATCH))], order[count:]
        if len(tried) and (safe := are_safe(motion, sticks[tried], airspace)).any():
            return int(tried[safe.argmax()])
    return None
