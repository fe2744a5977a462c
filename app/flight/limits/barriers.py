"""What bars a step that the operator asks for. Unseen space does not: they can see it, and the map cannot."""

import numpy as np
import shapely

from app.flight.limits.airspace import LEAST_CLEARANCE_M, Airspace, Doubt
from app.geometry.arrays import Floats
from app.geometry.flight_plan import FlightPlan
from app.mapping.space.room import FLOOR_M

_UNDER_CEILING_M = 0.1
_ROUNDING_M = 0.02
_UNDER_FLOOR_M = 0.1  # The mapped ground is rough, but its rounding must not add up from step to step.
_POINTS = 6
_CELL_M = 0.3  # A column, and a little.


def barrier(plan: FlightPlan, airspace: Airspace, start_m: Floats, end_m: Floats, doubt: Doubt) -> str | None:
    """In the operator's words. From a place that is already too near something, a step may go no nearer."""
    if (room := airspace.room) is None:
        return "There is no map yet"
    if end_m[2] > max(airspace.ceiling_m - _UNDER_CEILING_M, start_m[2]):
        return f"Stopped by the ceiling of {airspace.ceiling_m:g} m"
    line_m = np.linspace(start_m, end_m, _POINTS)
    heights_m = line_m[:, 2] - room.ground_m(line_m)
    if heights_m.min() < min(FLOOR_M, heights_m[0], max(heights_m[0] - _ROUNDING_M, FLOOR_M - _UNDER_FLOOR_M)):
        return f"Stopped by the floor, {FLOOR_M:g} m over the ground"
    needed_m = max(airspace.clearance_m, LEAST_CLEARANCE_M + doubt.start_m)
    room_m = room.unblocked_m(line_m)
    if room_m.min() >= needed_m or room_m.min() >= room_m[0] > 0:
        return None
    if room_m[0] == 0 and airspace.objection(start_m, end_m, doubt) is None:  # Out of a drawn line's margin.
        return None
    return (
        f"Stopped by {_nearest(plan, airspace, line_m[room_m.argmin()], float(room_m.min()) + room.bulk_m + _CELL_M)}"
    )


def _nearest(plan: FlightPlan, airspace: Airspace, place_m: Floats, reach_m: float) -> str:
    point = shapely.Point(place_m[:2])
    if airspace.over_target(place_m, reach_m):
        return "the target"
    fence_gap_m = plan.fence_m.boundary.distance(point)
    if fence_gap_m > reach_m and not any(area_m.dwithin(point, reach_m) for area_m in plan.keep_out_m):
        return "an obstacle"
    return "a no-fly zone" if plan.zones_m.dwithin(point, fence_gap_m) else "the fence"
