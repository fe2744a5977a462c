"""How far a gimbal tilts the camera: to take in the target from any height, and to see the way before it is flown."""

import math

import numpy as np

from app.geometry.aircraft import STEEPEST_TILT_RAD
from app.geometry.arrays import Floats
from app.mapping.space.room import FLOOR_M
from app.planning.scan.framing import unseen_on_m
from app.planning.scan.known import Known
from app.planning.scan.router import Route

_EDGE_RAD = math.radians(4)
_HALF_WIDTH_SIGMAS = 1.5
_WORTH_A_LOOK_M = 6.0  # Unknown space that is further along the way waits.


def tilts_rad(known: Known, positions_m: Floats) -> Floats:
    """The whole target if it fits in the picture. If not, from above its roof, and from lower down its wall."""
    aircraft = known.aircraft
    if not aircraft.gimbal or known.coverage is None:
        return np.full(len(positions_m), aircraft.tilt_down_rad)
    half_rad = aircraft.half_height_rad - _EDGE_RAD
    near_m = np.abs((positions_m[:, :2] @ [1, 1j])[:, None] - known.footprint_m @ [1, 1j]).min(axis=1)
    middle_m = near_m + _HALF_WIDTH_SIGMAS * math.sqrt(abs(np.linalg.eigvalsh(np.cov(known.outline_m.T))[0]))
    over_foot_m = positions_m[:, 2] - known.foot_m
    over_top_m = over_foot_m - known.height_m
    showing_top_rad = np.arctan2(over_top_m, np.where(over_top_m > 0, middle_m, near_m)) + half_rad
    showing_foot_rad = np.arctan2(over_foot_m, near_m) - half_rad
    in_part_rad = np.maximum(showing_top_rad, np.minimum(showing_foot_rad, aircraft.tilt_down_rad))
    wanted_rad = np.where(showing_foot_rad < showing_top_rad, (showing_foot_rad + showing_top_rad) / 2, in_part_rad)
    return np.clip(wanted_rad, 0.0, STEEPEST_TILT_RAD)


def tilts_along_rad(known: Known, way: Route) -> list[float | None]:
    """One for each flyable point. They yield as far as is needed to show the unknown space that ends the way."""
    points_m = way.flyable_m
    if not known.aircraft.gimbal:
        return [None] * len(points_m)
    wanted_rad = tilts_rad(known, points_m)
    if way.flyable_length_m < _WORTH_A_LOOK_M and len(unseen_m := unseen_on_m(known, way)):
        spot_rad, half_rad = _down_to_rad(known, points_m, unseen_m), known.aircraft.half_height_rad - _EDGE_RAD
        wanted_rad = np.clip(wanted_rad, spot_rad - half_rad, spot_rad + half_rad / 2)
    return list(np.clip(wanted_rad, 0.0, STEEPEST_TILT_RAD).tolist())


def tilt_for_look_rad(known: Known, position_m: Floats, unseen_m: Floats) -> float | None:
    """Columns are freed from below, so what is known of them ends low in the picture."""
    if not known.aircraft.gimbal:
        return None
    spot_rad = float(_down_to_rad(known, position_m[None], unseen_m)[0])
    return min(max(spot_rad - known.aircraft.half_height_rad / 2, 0.0), STEEPEST_TILT_RAD)


def _down_to_rad(known: Known, positions_m: Floats, unseen_m: Floats) -> Floats:
    """To where these columns stop being known to be free."""
    room = known.room
    z_m = float(np.median(np.maximum(room.free_to_m(unseen_m), room.ground_m(unseen_m) + FLOOR_M)))
    return np.arctan2(positions_m[:, 2] - z_m, np.linalg.norm(positions_m[:, :2] - unseen_m.mean(axis=0), axis=1))
