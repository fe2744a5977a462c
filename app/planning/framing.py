"""Keeps the target in the picture of a camera that cannot tilt: how high to fly, and which way to face."""

import math

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad

LARGEST_TURN_RAD = math.radians(33)  # The tracker needs its views to overlap.

SEES_BELOW, _SEES_ABOVE = 0.66, 0.17  # Metres on a wall, for each metre of distance.
_HALF_VIEW_RAD = math.radians(27)
_LOWEST_RING_M = 1.5
_UNDER_CEILING_M = 0.6
_NEARBY_M = 2.0  # Surface this much further than the nearest has little say in the heading.
_GLANCE_RAD = math.radians(7)
_LOOK_AHEAD_RAD = math.radians(30)
_LOOK_PAST_END_RAD = math.radians(60)
_IN_VIEW_RAD = math.radians(16)  # Of the picture's width, the least that the known target must fill.
_SCOUT_M = 2.5


def ring_height_m(target_height_m: float, standoff_m: float, ceiling_m: float) -> float:
    """As high as still shows the target's foot, which shows most of its top. A taller one is seen about its middle."""
    foot_in_view_m = (SEES_BELOW + 0.04) * standoff_m  # The lowest 12 cm count as ground anyway.
    centred_m = target_height_m / 2 + (SEES_BELOW - _SEES_ABOVE) / 2 * standoff_m
    return min(max(_LOWEST_RING_M, foot_in_view_m, centred_m), ceiling_m - _UNDER_CEILING_M)


def bearing_rad(offset_m: Floats) -> float:
    return math.atan2(offset_m[1], offset_m[0])


def bulk_bearing_rad(target_m: Floats, position_m: Floats) -> float:
    """Towards the nearby surface as a whole. The nearest point alone jumps about, and may be a thin drawbar."""
    offsets_m = target_m - position_m
    distances_m = np.linalg.norm(offsets_m, axis=1) + 1e-6
    return bearing_rad((_nearness(distances_m) / distances_m) @ offsets_m)


def lap_heading_rad(target_m: Floats, start_m: Floats, end_m: Floats, outline_ends: bool) -> float:
    """Faces the target, turned towards the travel: a little always, and much where the way on is not plain."""
    middle_m = (start_m + end_m) / 2
    bulk_rad = bulk_bearing_rad(target_m, middle_m)
    look_rad = _LOOK_AHEAD_RAD if _runs_on(target_m, start_m, end_m) else _GLANCE_RAD
    look_rad = _LOOK_PAST_END_RAD if outline_ends else look_rad
    # The lap is counter-clockwise, so looking ahead turns right, and the target leaves by the picture's left edge.
    most_rad = min(_room_to_turn_right_rad(target_m, position_m, bulk_rad) for position_m in (start_m, end_m))
    return wrap_rad(bulk_rad - min(look_rad, max(most_rad, 0.0)))


def limited_rad(yaw_rad: float, wanted_rad: float) -> float:
    return wrap_rad(yaw_rad + min(max(wrap_rad(wanted_rad - yaw_rad), -LARGEST_TURN_RAD), LARGEST_TURN_RAD))


def _nearness(distances_m: Floats) -> Floats:
    return np.exp(-(((distances_m - distances_m.min()) / _NEARBY_M) ** 2))


def _runs_on(target_m: Floats, start_m: Floats, end_m: Floats) -> bool:
    """The surface goes on ahead without falling away, so it may yet turn across the path."""
    travel = (end_m - start_m) / np.linalg.norm(end_m - start_m)
    here_m, ahead_m = (np.linalg.norm(target_m - at_m, axis=1).min() for at_m in (end_m, end_m + _SCOUT_M * travel))
    return bool(ahead_m < here_m + 0.15)


def _room_to_turn_right_rad(target_m: Floats, position_m: Floats, bulk_rad: float) -> float:
    offsets_m = target_m - position_m
    bearings_rad = (np.arctan2(offsets_m[:, 1], offsets_m[:, 0]) - bulk_rad + math.pi) % math.tau - math.pi
    return _HALF_VIEW_RAD - _IN_VIEW_RAD - float(np.quantile(bearings_rad, 0.02))
