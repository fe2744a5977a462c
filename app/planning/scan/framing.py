"""Which way to face: at the target, and far enough ahead to see the path before it is flown."""

import math

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.paths import lengths_along_m
from app.geometry.turns import limited_rad
from app.planning.scan.known import CLEARANCE_M, Known
from app.planning.scan.router import Route

_BESIDE_RAD = math.radians(13.55)  # Of the picture, for what lies beside a spot.
_TURN_RAD_PER_M = math.radians(40)
_UNSEEN_AHEAD_M = (1.5, 4.0, 7.0, 10.0)
_LEADS_RAD = np.radians((90, 55, 32, 22))  # The nearer the unknown, the less the target matters.
_STRETCH = 5  # Points of the path past the last free one.


def in_view_rad(known: Known) -> float:
    """So far off the camera's axis, a spot is well in the picture."""
    return max(known.aircraft.half_width_rad - _BESIDE_RAD, known.aircraft.half_width_rad / 2)


def unseen_on_m(known: Known, route: Route) -> Floats:
    """The N x 2 unknown columns that end the route's free part."""
    stretch_m = route.points_m[route.free : route.free + _STRETCH]
    if not len(stretch_m):
        return np.empty((0, 2))
    columns_m = known.room.centres_m[known.room.unknown(stretch_m[0, 2])]
    distances_m = np.abs((columns_m @ [1, 1j])[:, None] - stretch_m[:, :2] @ [1, 1j])
    return columns_m[distances_m.min(axis=1) < CLEARANCE_M + known.room.bulk_m]


def headings_rad(known: Known, route: Route, aside_rad: float, yaw_rad: float) -> Floats:
    """One for each flyable point of the route, starting from this yaw."""
    points_m = route.flyable_m
    along_m = lengths_along_m(points_m)
    wanted_rad = known.bearings_rad(points_m) + aside_rad
    if len(unseen_m := unseen_on_m(known, route)):
        off_rad = np.angle((unseen_m.mean(axis=0) - points_m[:, :2]) @ [1, 1j] * np.exp(-1j * wanted_rad))
        # By the time the drone is further on, this look will have shown more.
        most_rad = np.interp(along_m[-1] - np.minimum(along_m, 1.0), _UNSEEN_AHEAD_M, _LEADS_RAD)
        wanted_rad += np.sign(off_rad) * np.clip(np.abs(off_rad) - in_view_rad(known), 0, most_rad)
    yaws_rad = [yaw_rad]
    for heading_rad, step_m in zip(wanted_rad[1:], np.diff(along_m), strict=True):
        yaws_rad.append(limited_rad(yaws_rad[-1], heading_rad, _TURN_RAD_PER_M * step_m))
    return np.array(yaws_rad)
