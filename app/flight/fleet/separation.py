"""The guard: pure rules from a drone's own motion and the others' claims to a velocity that keeps it clear of them.

Every drone stops short of every claim, and leaves one that has come over it. Nobody waits in a ring: on one level all
pass to the right, and in a column the lowest has nothing below it to wait for.
"""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import shapely

from app.flight.fleet.berths import APART_M, SIGMAS
from app.flight.fleet.claims import Claim, Conduct, stopping_s, track_m
from app.messages import Vector3

STILL: Vector3 = (0.0, 0.0, 0.0)
_SLACK_M = 1.5  # A drone stops at its edge, and leaves only from half-way in, so that noise moves nobody.
_HEIGHTS_APART_M = 6.5
_CLIMB_AHEAD_S = 1.5
_DODGE_MPS, _DODGE_AHEAD_S, _DETOUR_MPS = 5.0, 2.0, 2.5
_DODGES = tuple(cmath.rect(_DODGE_MPS, math.tau * turn / 12) for turn in range(12))
_DETOURS = tuple(cmath.rect(_DETOUR_MPS, math.radians(left_deg)) for left_deg in (-45, -90, -120, 45, 90))

IsAllowed = Callable[[shapely.Geometry], bool]  # By the fence and the zones.


class Own(NamedTuple):
    position_m: Vector3
    velocity_mps: Vector3
    error_m: float


class Verdict(NamedTuple):
    velocity_mps: Vector3
    yields_to: Claim | None = None


def keep_apart(
    own: Own, wanted_mps: Vector3, claims: Sequence[Claim], goal_m: complex | None, is_allowed: IsAllowed | None
) -> Verdict:
    """It goes round what lies before `goal_m`. With no `is_allowed` it must not move aside at all."""
    z_m = own.position_m[2]
    low_m, high_m = _heights_m(own, wanted_mps)
    claims = [claim for claim in claims if _height_gap_m(claim, low_m, high_m) < 0]
    if not claims:
        return Verdict(wanted_mps)
    if intruding := intruders(own, claims):
        beside = [claim for claim in claims if _height_gap_m(claim, z_m, z_m) < 0]
        return Verdict(_dodge(own, beside, is_allowed) if is_allowed else STILL, intruding[0])
    blocker = _blocker(own, wanted_mps, claims)
    if blocker is None:
        return Verdict(wanted_mps)
    for velocity_mps in _lesser(wanted_mps):
        if _blocker(own, velocity_mps, claims) is None:
            return Verdict(velocity_mps, blocker)
    if is_allowed and goal_m is not None and _is_worth_a_detour(own, goal_m, claims, blocker):
        heading = cmath.rect(1.0, math.atan2(wanted_mps[1], wanted_mps[0]))
        for velocity_mps in (_level(heading * turned) for turned in _DETOURS):
            if _blocker(own, velocity_mps, claims) is None and is_allowed(_way_m(own, velocity_mps)):
                return Verdict(velocity_mps, blocker)
    return Verdict(STILL, blocker)


def intruders(own: Own, claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if _gap_m(own, STILL, claim) < -_SLACK_M / 2]


def bearing_down(own: Own, claims: Sequence[Claim]) -> list[Claim]:
    """Those that are overhead and may come down. For a drone that may not move aside, the way out is down too."""
    sinking = (Conduct.HOMEWARD, Conduct.HEEDLESS, Conduct.SILENT)
    above = [each for each in claims if each.conduct in sinking and each.last_m[2] > own.position_m[2]]
    return [claim for claim in above if _level_gap_m(own, _way_m(own, STILL), claim) < 0]


def in_the_column(own: Own, claims: Sequence[Claim]) -> list[Claim]:
    """Those that a landing from here would meet."""
    way_m = _way_m(own, own.velocity_mps)
    return [claim for claim in _beneath(own, claims) if _level_gap_m(own, way_m, claim) < 0]


def step_aside(own: Own, claims: Sequence[Claim], is_allowed: IsAllowed) -> Vector3:
    """Towards where nobody is below. It is slow, so that the drone has soon stopped again."""
    steps_mps = (_level(way_mps * _DETOUR_MPS / _DODGE_MPS) for way_mps in _ways_out(own, _beneath(own, claims)))
    return next((step_mps for step_mps in steps_mps if is_allowed(_way_m(own, step_mps))), STILL)


def _beneath(own: Own, claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if _height_gap_m(claim, 0.0, own.position_m[2]) < -_SLACK_M / 2]


def _lesser(wanted_mps: Vector3) -> Iterator[Vector3]:
    x_mps, y_mps, z_mps = wanted_mps
    yield x_mps / 2, y_mps / 2, z_mps / 2
    if z_mps and math.hypot(x_mps, y_mps) > 1:
        yield x_mps, y_mps, 0.0


def _is_worth_a_detour(own: Own, goal_m: complex, claims: Sequence[Claim], blocker: Claim) -> bool:
    """A silent drone's claim is long, and will lapse."""
    there = own._replace(position_m=(goal_m.real, goal_m.imag, own.position_m[2]))
    unsteered = [claim for claim in claims if claim.conduct not in (Conduct.STEERED, Conduct.HOMEWARD)]
    return blocker.conduct is not Conduct.SILENT and not intruders(there, unsteered)


def _blocker(own: Own, velocity_mps: Vector3, claims: Sequence[Claim]) -> Claim | None:
    """A drone that is already in the slack may do what brings it no nearer."""
    for claim in claims:
        if (gap_m := _gap_m(own, velocity_mps, claim)) < 0 and gap_m < _gap_m(own, STILL, claim) - 1e-6:
            return claim
    return None


def _dodge(own: Own, claims: Sequence[Claim], is_allowed: IsAllowed) -> Vector3:
    """It crosses a line only if no other way gains any room: a collision is worse."""
    ways_mps = [_level(way_mps) for way_mps in _ways_out(own, claims)]
    return next((way_mps for way_mps in ways_mps if is_allowed(_way_m(own, way_mps))), next(iter(ways_mps), STILL))


def _ways_out(own: Own, claims: Sequence[Claim]) -> list[complex]:
    """The level velocities that gain room, the best first."""
    here_m = complex(*own.position_m[:2])

    def room_m(velocity_mps: complex, seconds: float = _DODGE_AHEAD_S) -> float:
        end_m = here_m + complex(*own.velocity_mps[:2]) / 2 + velocity_mps * seconds
        return min(_level_gap_m(own, shapely.points(end_m.real, end_m.imag), claim) for claim in claims)

    # Half-way counts too, or the far side of a neighbour would seem as good as the near one.
    rooms_m = {each: room_m(each) + room_m(each, _DODGE_AHEAD_S / 2) for each in _DODGES}
    least_m = 2 * room_m(0j) + 1
    return sorted((each for each in _DODGES if rooms_m[each] > least_m), key=lambda each: -rooms_m[each])


def _level(velocity_mps: complex) -> Vector3:
    return velocity_mps.real, velocity_mps.imag, 0.0


def _way_m(own: Own, velocity_mps: Vector3) -> shapely.Geometry:
    return track_m(own.position_m, velocity_mps, stopping_s(math.hypot(*velocity_mps[:2])))


def _heights_m(own: Own, velocity_mps: Vector3) -> tuple[float, float]:
    z_m, rise_m = own.position_m[2], velocity_mps[2] * _CLIMB_AHEAD_S
    return z_m + min(rise_m, 0.0), z_m + max(rise_m, 0.0)


def _gap_m(own: Own, velocity_mps: Vector3, claim: Claim) -> float:
    """What is to spare until the drone could have stopped, either sideways or in height."""
    level_m = _level_gap_m(own, _way_m(own, velocity_mps), claim)
    return max(level_m, _height_gap_m(claim, *_heights_m(own, velocity_mps)))


def _level_gap_m(own: Own, way_m: shapely.Geometry, claim: Claim) -> float:
    needed_m = APART_M + _SLACK_M + SIGMAS * math.hypot(own.error_m, claim.error_m) + claim.spread_m
    return float(shapely.distance(way_m, claim.ground_m)) - needed_m


def _height_gap_m(claim: Claim, low_m: float, high_m: float) -> float:
    return max(claim.low_m - high_m, low_m - claim.high_m) - _HEIGHTS_APART_M
