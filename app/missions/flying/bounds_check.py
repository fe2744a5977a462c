"""What any flight needs of its ceiling, its fence and its zones. An error's `place_m` is where the fault lies."""

import math

import shapely

from app.errors import BadInput
from app.geometry.flight_plan import LOWEST_CEILING_M, TAKEOFF_M, FlightPlan

_ROUNDING_M = 0.01


def check_ceiling(plan: FlightPlan) -> None:
    highest_m = plan.aircraft.highest_ceiling_m
    if not LOWEST_CEILING_M <= plan.ceiling_m <= highest_m:
        raise BadInput(
            f"A ceiling of {plan.ceiling_m:g} m cannot be flown. Give {LOWEST_CEILING_M:g} to {highest_m:g} m."
        )


def check_takeoff(plan: FlightPlan) -> None:
    circle_m = plan.aircraft.takeoff_circle_m + math.ceil(10 * plan.gps_margin_m) / 10
    if (fence_m := plan.drawn_fence_m) is not None:
        if not fence_m.intersects(TAKEOFF_M):
            mend = "Move it inside, or widen the fence."
            raise BadInput(f"The take-off point is outside the fence. {mend}", place_m=(0, 0))
        _check_takeoff_circle(fence_m.exterior, "the fence", circle_m)
    if plan.zones_m.intersects(TAKEOFF_M):
        raise BadInput("The take-off point is in a no-fly zone. Take off outside it.", place_m=(0, 0))
    _check_takeoff_circle(plan.zones_m, "a no-fly zone", circle_m)


def _check_takeoff_circle(line_m: shapely.Geometry, name: str, circle_m: float) -> None:
    """The opening is flown without a map."""
    if shapely.dwithin(line_m, TAKEOFF_M, circle_m - _ROUNDING_M):
        gap_m = shapely.shortest_line(line_m, TAKEOFF_M)
        raise BadInput(
            f"The take-off point is {int(10 * gap_m.length + 0.05) / 10:.1f} m from {name}. "
            f"Take off at least {circle_m:g} m from it.",
            place_m=gap_m.coords[0],
        )
