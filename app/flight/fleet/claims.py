"""The air that another drone may be in soon, from its pilot's last word."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import shapely

from app.flight.fleet.berths import Pad
from app.messages import Duty, MemberStatus, Vector3

SILENT_S = 1.5
_STILL_M = 0.001
_REACTION_S, _BRAKING_MPS2 = 1.0, 1.5
_ADRIFT_AHEAD_S, _ADRIFT_SPREAD_M, _ADRIFT_HEIGHT_M = 5.0, 5.0, 20.0
_COASTING_S = 3.0  # ArduPilot keeps its last velocity for so long.
_DRIFT_MPS, _DRIFTING_S = 0.5, 15.0  # With no GPS the wind takes it, and a Tello keeps its last stick.
# A failsafe at its slowest: until it has begun and climbed, on the way home, and coming down from its return height.
_FAILSAFE_S, _HOMING_MPS, _SINKING_MPS, _LANDING_S = 30.0, 4.0, 0.7, 75.0


class Conduct(Enum):
    STANDING = auto()  # On the ground.
    STEERED = auto()  # Its pilot keeps clear too, as with the next.
    HOMEWARD = auto()
    HEEDLESS = auto()
    SILENT = auto()


@dataclass(frozen=True)
class Claim:
    drone: int
    conduct: Conduct
    ground_m: shapely.Geometry  # What it may be over.
    low_m: float
    high_m: float
    last_m: Vector3  # Where it last was.
    error_m: float  # Of that, as one standard deviation.
    spread_m: float = 0.0  # It may be so far beyond `ground_m`.


def stopping_s(speed_mps: float) -> float:
    """Times the speed, how far a drone goes before it has noticed something and stopped."""
    return _REACTION_S + speed_mps / (2 * _BRAKING_MPS2)


def track_m(place_m: Vector3, velocity_mps: Vector3, seconds: float) -> shapely.Geometry:
    x_m, y_m, _ = place_m
    end_m = x_m + velocity_mps[0] * seconds, y_m + velocity_mps[1] * seconds
    is_still = math.dist(end_m, (x_m, y_m)) < _STILL_M
    return shapely.points(x_m, y_m) if is_still else shapely.linestrings([(x_m, y_m), end_m])


def claims_of(pad: Pad, status: MemberStatus, now_s: float) -> list[Claim]:
    place_m, velocity_mps, age_s = status.position_m, status.velocity_mps, max(now_s - status.placed_s, 0.0)
    if status.duty in (Duty.WAITING, Duty.DOWN):
        return [Claim(pad.drone, Conduct.STANDING, shapely.points(place_m[:2]), 0.0, 0.0, place_m, status.error_m)]
    is_silent = age_s > SILENT_S
    ahead_s = stopping_s(math.hypot(*velocity_mps[:2]))
    ahead_s += _COASTING_S if is_silent else age_s + _ADRIFT_AHEAD_S * (status.duty is Duty.ADRIFT)
    z_m, ground_m = place_m[2], track_m(place_m, velocity_mps, ahead_s)
    low_m, high_m = sorted((z_m, z_m + velocity_mps[2] * (min(age_s, SILENT_S) + _REACTION_S)))
    conduct = Conduct.HOMEWARD if status.duty is Duty.RETURNING else Conduct.STEERED
    claim = Claim(pad.drone, conduct, ground_m, low_m, high_m, place_m, status.error_m)
    if is_silent:
        return _of_silent(pad, replace(claim, conduct=Conduct.SILENT), age_s, may_fly_home=status.may_fly_home)
    if status.duty is Duty.ADRIFT:
        low_m, high_m = low_m - _ADRIFT_HEIGHT_M, high_m + _ADRIFT_HEIGHT_M
        return [replace(claim, conduct=Conduct.HEEDLESS, low_m=low_m, high_m=high_m, spread_m=_ADRIFT_SPREAD_M)]
    return [replace(claim, conduct=Conduct.HEEDLESS, low_m=0.0) if status.duty is Duty.LANDING else claim]


def _of_silent(pad: Pad, last: Claim, age_s: float, *, may_fly_home: bool) -> list[Claim]:
    """It lands where it is. Or it climbs to a height that we do not know, flies straight home and lands."""
    down_s = _FAILSAFE_S + last.high_m / _SINKING_MPS
    there = replace(last, low_m=0.0, spread_m=_DRIFT_MPS * min(age_s, _DRIFTING_S))
    if not may_fly_home:
        return [there] if age_s < down_s else []
    home_m = shapely.points(pad.place_m)
    homeward_m = shapely.union(last.ground_m, home_m).convex_hull
    home_s = _FAILSAFE_S + shapely.hausdorff_distance(home_m, last.ground_m) / _HOMING_MPS
    lasting = [
        (down_s, there),
        (home_s, replace(last, ground_m=homeward_m, high_m=math.inf)),
        (home_s + max(_LANDING_S, down_s), replace(last, ground_m=home_m, low_m=0.0, high_m=math.inf)),
    ]
    return [claim for until_s, claim in lasting if age_s < until_s]
