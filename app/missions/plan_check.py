"""Refuses a plan that cannot be flown. An error's `place_m` is where the fault lies, in the mission frame."""

import shapely

from app.errors import BadInput
from app.geometry.flight_plan import HIGHEST_M, TAKEOFF_M
from app.geometry.scan_plan import DEFAULT_STANDOFF_M, FURTHEST_STANDOFF_M, NEAREST_STANDOFF_M, ScanPlan
from app.missions.bounds_check import check_ceiling, check_takeoff
from app.missions.estimate import Estimate, estimate
from app.planning.rings import detail_at_mm, standoff_for_m

FINEST_MM, COARSEST_MM = (round(detail_at_mm(each_m), 1) for each_m in (NEAREST_STANDOFF_M, FURTHEST_STANDOFF_M))
_TAKEOFF_CLEARANCE_M = 1.5
_LEAST_INSIDE = 0.5  # Of the region. It is drawn generously, and the target may stand against the fence.


def chosen_standoff_m(standoff_m: float | None, detail_mm: float | None) -> float:
    if detail_mm is None:
        return DEFAULT_STANDOFF_M if standoff_m is None else standoff_m
    if standoff_m is not None:
        raise BadInput("The detail sets the stand-off. Give only one of the two.")
    if not FINEST_MM <= detail_mm <= COARSEST_MM:
        raise BadInput(f"A detail of {detail_mm:g} mm a pixel cannot be flown. Give {FINEST_MM} to {COARSEST_MM} mm.")
    return max(round(standoff_for_m(detail_mm), 3), NEAREST_STANDOFF_M)


def check_plan(plan: ScanPlan) -> Estimate:
    _check_numbers(plan)
    if (gap_m := plan.region_m.convex_hull.distance(TAKEOFF_M)) < _TAKEOFF_CLEARANCE_M:
        raise BadInput(
            f"The take-off point is {gap_m:.1f} m from the region. "
            f"Take off at least {_TAKEOFF_CLEARANCE_M:g} m outside it, facing the target.",
            place_m=(0, 0),
        )
    check_takeoff(plan)
    if plan.drawn_fence_m is not None:
        _check_fence(plan.drawn_fence_m, plan.region_m)
    return estimate(plan)


def _check_numbers(plan: ScanPlan) -> None:
    if not NEAREST_STANDOFF_M <= plan.standoff_m <= FURTHEST_STANDOFF_M:
        raise BadInput(
            f"A stand-off of {plan.standoff_m:g} m cannot be flown. "
            f"Give {NEAREST_STANDOFF_M:g} to {FURTHEST_STANDOFF_M:g} m."
        )
    if plan.height_m is not None and not 0 < plan.height_m <= HIGHEST_M:
        raise BadInput(
            f"A height of {plan.height_m:g} m cannot be scanned. Give more than 0 and at most {HIGHEST_M:g} m, "
            "or leave it out."
        )
    check_ceiling(plan)


def _check_fence(fence_m: shapely.Polygon, region_m: shapely.Polygon) -> None:
    if (outside_m := region_m.difference(fence_m)).area > (1 - _LEAST_INSIDE) * region_m.area:
        raise BadInput(
            "The target is outside the fence. Draw the fence round it, with room to fly.",
            place_m=outside_m.representative_point().coords[0],
        )
