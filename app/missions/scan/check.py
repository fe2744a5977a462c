"""Refuses a plan that cannot be flown. An error's `place_m` is where the fault lies, in the mission frame."""

import shapely

from app.errors import BadInput
from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.geometry.flight_plan import HIGHEST_M, TAKEOFF_M
from app.geometry.scan_plan import FURTHEST_STANDOFF_M, LOWEST_FERRY_CEILING_M, ScanPlan
from app.missions.flying.bounds_check import check_ceiling, check_takeoff
from app.missions.scan.estimate import Estimate, estimate

_TAKEOFF_CLEARANCE_M = 1.5
_LEAST_INSIDE = 0.5  # Of the region. It is drawn generously, and the target may stand against the fence.


def detail_range_mm(aircraft: Aircraft = PALM_SIZED) -> list[float]:
    """The finest and the coarsest."""
    return [round(aircraft.detail_at_mm(each_m), 1) for each_m in (aircraft.nearest_standoff_m, FURTHEST_STANDOFF_M)]


def chosen_standoff_m(standoff_m: float | None, detail_mm: float | None, aircraft: Aircraft = PALM_SIZED) -> float:
    if detail_mm is None:
        return aircraft.default_standoff_m if standoff_m is None else standoff_m
    if standoff_m is not None:
        raise BadInput("The detail sets the stand-off. Give only one of the two.")
    finest_mm, coarsest_mm = detail_range_mm(aircraft)
    if not finest_mm <= detail_mm <= coarsest_mm:
        raise BadInput(f"A detail of {detail_mm:g} mm a pixel cannot be flown. Give {finest_mm} to {coarsest_mm} mm.")
    return min(max(round(aircraft.standoff_for_m(detail_mm), 3), aircraft.nearest_standoff_m), FURTHEST_STANDOFF_M)


def check_plan(plan: ScanPlan) -> Estimate:
    _check_numbers(plan)
    if (gap_m := plan.region_m.convex_hull.distance(TAKEOFF_M)) < _TAKEOFF_CLEARANCE_M + plan.aircraft.bulk_m:
        raise BadInput(
            f"The take-off point is {gap_m:.1f} m from the region. "
            f"Take off at least {_TAKEOFF_CLEARANCE_M + plan.aircraft.bulk_m:g} m outside it, facing the target.",
            place_m=(0, 0),
        )
    check_takeoff(plan)
    if plan.drawn_fence_m is not None:
        _check_fence(plan.drawn_fence_m, plan.region_m)
    _check_way(plan)
    return estimate(plan)


def _check_way(plan: ScanPlan) -> None:
    if plan.is_ferried and not plan.skyway_m.intersects(plan.base_m):
        raise BadInput(
            "The fence and the no-fly zones leave no way to the target that is wide enough for the GPS error. "
            "Widen the way, or take off on the target's side.",
            place_m=plan.base_m.coords[0],
        )
    if plan.is_far and plan.to_ring_m > PALM_SIZED.range_m:
        raise BadInput(
            f"The target is {plan.to_ring_m:.0f} m away, too far to find a way low down. "
            f"Take off nearer to it, or fly with a gimbal and a ceiling of {LOWEST_FERRY_CEILING_M:g} m or more.",
            place_m=plan.aim_m.coords[0],
        )


def _check_numbers(plan: ScanPlan) -> None:
    if not (nearest_m := plan.aircraft.nearest_standoff_m) <= plan.standoff_m <= FURTHEST_STANDOFF_M:
        raise BadInput(
            f"A stand-off of {plan.standoff_m:g} m cannot be flown. Give {nearest_m:g} to {FURTHEST_STANDOFF_M:g} m."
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
