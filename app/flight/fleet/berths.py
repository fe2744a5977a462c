"""Keeps drones apart by design: a layer for each that has GPS, and a territory for each that has none."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Point, Polygon

from app.errors import BadInput
from app.geometry.flight_plan import polygons_of
from app.geometry.goto_plan import WIDEST_DETOUR_M
from app.geometry.survey_plan import SurveyPlan

APART_M = 3.0  # No two drones ever come nearer.
SIGMAS = 3.0  # So many standard deviations of a place's error are allowed for.
LAYER_GAP_M = 8.0  # That, 1.5 m of drift in each barometer, 1 m between the pads' levels, and 1 m of overshoot.
PADS_APART_M = 8.0
LOW_HEIGHT_M, LOW_SPEED_MPS = 1.8, 0.3  # Of a drone with no GPS. The speed allows for its looks ahead.

_NEAREST_PADS_M = 5.0  # By GPS, which may make pads that are far enough apart seem nearer.
_PAD_ERROR_M, _ERROR_PER_M = 0.17, 0.09  # Placed by hand, at worst half a metre and 15 degrees off.
_REACH_M = WIDEST_DETOUR_M  # With no GPS it flies as in a Go to, whose map is no wider.
_COLUMN_M, _COLUMN_SHARE = 12.0, 0.45
_INSIDE_M = 1.5  # Routes keep so far inside a territory, as its planner keeps clear of every edge.


@dataclass(frozen=True)
class Pad:
    drone: int
    place_m: tuple[float, float]
    yaw_rad: float | None = None  # Which way a drone with no GPS faces there. Its own frame starts from that.


@dataclass(frozen=True)
class Berth:
    pad: Pad
    height_m: float
    speed_mps: float
    keep_out_m: tuple[Polygon, ...]  # For its routes, with no further margin.
    territory_m: Polygon | None = None  # A drone with no GPS stays inside.

    @property
    def drone(self) -> int:
        return self.pad.drone


def dead_reckoning_error_m(from_pad_m: float) -> float:
    """One standard deviation, for a drone with no GPS."""
    return _PAD_ERROR_M + _ERROR_PER_M * from_pad_m


def assign_berths(plan: SurveyPlan, pads: Sequence[Pad]) -> tuple[Berth, ...]:
    """The first drone with GPS flies at the plan's height, and each next one higher. Raises BadInput."""
    _check(plan, pads)
    heights_m = (plan.height_m + LAYER_GAP_M * layer for layer in itertools.count())
    berths = []
    for pad in pads:
        others = [other for other in pads if other is not pad]
        if pad.yaw_rad is None:
            berths.append(Berth(pad, next(heights_m), plan.speed_mps, _columns_m(pad, others)))
        else:
            territory_m = _territory_m(pad, others)
            beyond_m = plan.fence_m.buffer(_REACH_M).difference(territory_m.buffer(-_INSIDE_M).union(_round(pad)))
            berths.append(Berth(pad, LOW_HEIGHT_M, LOW_SPEED_MPS, tuple(polygons_of(beyond_m)), territory_m))
    return tuple(berths)


def _check(plan: SurveyPlan, pads: Sequence[Pad]) -> None:
    drones = sum(pad.yaw_rad is None for pad in pads)
    if (top_m := plan.height_m + LAYER_GAP_M * (drones - 1)) > plan.ceiling_m:
        raise BadInput(
            f"{drones} drones fly {LAYER_GAP_M:g} m above each other, up to {top_m:g} m, and the ceiling is "
            f"{plan.ceiling_m:g} m. Fly lower or with fewer drones, or raise the ceiling."
        )
    for pad in pads:
        if not plan.fence_m.contains(Point(pad.place_m)):
            outside_m = plan.fence_m.distance(Point(pad.place_m))
            raise BadInput(f"Drone {pad.drone} stands {outside_m:.0f} m outside the fence. Move it, or the fence.")
        if plan.zones_m.intersects(Point(pad.place_m)):
            raise BadInput(f"Drone {pad.drone} stands in a no-fly zone. Move it out.")
    for one, other in itertools.combinations(pads, 2):
        least_m = _NEAREST_PADS_M if one.yaw_rad is None and other.yaw_rad is None else PADS_APART_M - 0.1
        if (gap_m := math.dist(one.place_m, other.place_m)) < least_m:
            raise BadInput(
                f"Drones {one.drone} and {other.drone} stand {gap_m:.1f} m apart. "
                f"Put every two at least {PADS_APART_M:g} m apart."
            )


def _round(pad: Pad, radius_m: float = 1.0) -> Polygon:
    return Point(pad.place_m).buffer(radius_m, quad_segs=2)


def _columns_m(pad: Pad, others: Sequence[Pad]) -> tuple[Polygon, ...]:
    """The air over the other pads, narrowed until it leaves this one a way out."""
    radii_m = np.array([min(_COLUMN_M, _COLUMN_SHARE * math.dist(pad.place_m, each.place_m)) for each in others])
    while True:
        columns_m = tuple(map(_round, others, radii_m))
        walls_m = polygons_of(shapely.union_all([column.buffer(0.5) for column in columns_m]))
        if not any(Polygon(wall.exterior).contains(Point(pad.place_m)) for wall in walls_m):
            return columns_m
        radii_m /= 2


def _territory_m(pad: Pad, others: Sequence[Pad]) -> Polygon:
    """Where it is on its own side of the middle to each other pad, whatever its error, with room to spare."""
    bearings = np.exp(1j * np.linspace(0, math.tau, 48, endpoint=False))
    reaches_m = np.full(len(bearings), _REACH_M)
    for other in others:
        towards_m = complex(*other.place_m) - complex(*pad.place_m)
        room_m = (abs(towards_m) - APART_M) / 2 - SIGMAS * _PAD_ERROR_M
        used_per_m = (bearings / towards_m * abs(towards_m)).real + SIGMAS * _ERROR_PER_M
        reaches_m = np.minimum(reaches_m, room_m / np.maximum(used_per_m, 1e-9))
    corners_m = complex(*pad.place_m) + reaches_m * bearings
    return Polygon(np.column_stack([corners_m.real, corners_m.imag]))
