"""Whether an autopilot's failsafes may fly it home. It knows nothing of a plan's bounds."""

import math

import numpy as np
import shapely

from app.drones.interface import Failsafe, ReturnCause
from app.geometry.flight_plan import FENCE_SLACK_M, TAKEOFF_M, FlightPlan, nearest_part

_LINK_LOSS = ReturnCause("its link is lost", "FS_GCS_ENABLE to 5, or on PX4 NAV_DLL_ACT to 3 and COM_OBL_RC_ACT to 4")


def return_fault(
    failsafe: Failsafe | None,
    plan: FlightPlan,
    home_m: shapely.Point = TAKEOFF_M,
    flown_m: shapely.Geometry | None = None,
    layer_m: float = math.inf,
) -> str | None:
    """With no `flown_m`, the return may begin anywhere that the plan allows."""
    if failsafe is None:
        return None
    causes = [*([_LINK_LOSS] if failsafe.action == "return" else []), *failsafe.other_returns]
    if not causes:
        return None
    if _may_cross_a_line(plan, home_m, flown_m):
        return (
            f"{_if(causes)} flies straight home, and may cross a no-fly zone or the fence. To fly here, {_land(causes)}"
        )
    if (height_m := failsafe.return_height_m) is None:
        return f"The autopilot did not give its return height, RTL_ALT or RTL_RETURN_ALT. Try again, or {_land(causes)}"
    if height_m > plan.ceiling_m:
        return _too_high(causes, height_m, f"the ceiling of {plan.ceiling_m:g} m")
    # While its link is up, the rest of a fleet hears where it is, and keeps clear.
    if height_m > layer_m and _LINK_LOSS in causes:
        return _too_high([_LINK_LOSS], height_m, f"its layer of {layer_m:g} m")
    return None


def _too_high(causes: list[ReturnCause], height_m: float, limit: str) -> str:
    return (
        f"{_if(causes)} climbs to {height_m:g} m, above {limit}. Lower its return height "
        f"(RTL_ALT, in centimetres, or RTL_RETURN_ALT) if that still clears all on the way, or {_land(causes)}"
    )


def _if(causes: list[ReturnCause]) -> str:
    return f"If {' or '.join(cause.when for cause in causes)} the drone"


def _land(causes: list[ReturnCause]) -> str:
    return f"make it land instead: set {'; and '.join(cause.to_land for cause in causes)}"


def _may_cross_a_line(plan: FlightPlan, home_m: shapely.Point, flown_m: shapely.Geometry | None) -> bool:
    """Only drawn lines count: beyond a derived fence lies nothing that the user has barred."""
    if plan.drawn_fence_m is None and not plan.no_fly_m:
        return False
    if flown_m is None:
        flown_m = nearest_part(plan.fence_m.difference(plan.zones_m).buffer(-FENCE_SLACK_M), home_m)
    # Every straight way home lies in a triangle between home and an edge of the outline.
    corners_m = shapely.get_coordinates(shapely.get_exterior_ring(flown_m) or flown_m)
    homes_m = np.broadcast_to(home_m.coords[0], corners_m.shape)
    ways_m = shapely.convex_hull(shapely.multipoints(np.stack([homes_m, corners_m, np.roll(corners_m, 1, 0)], axis=1)))
    leaves = plan.drawn_fence_m is not None and not shapely.covers(plan.drawn_fence_m, ways_m).all()
    return leaves or bool(shapely.intersects(plan.zones_m, ways_m).any())
