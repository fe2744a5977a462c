"""What a fleet's pilot checks for itself: each route that it is given, and what its autopilot would do alone."""

import math

import numpy as np
import shapely

from app.drones.interface import Failsafe
from app.flight.fleet.berths import Berth
from app.flight.safety.failsafe_return import return_fault
from app.geometry.survey_plan import SurveyPlan
from app.messages import Assignment

_LATEST_FAILSAFE_S = 15.0


def route_fault(assignment: Assignment, plan: SurveyPlan, berth: Berth) -> str | None:
    points_m = assignment.points_m
    if not (np.isfinite(points_m).all() and assignment.speed_mps > 0 and assignment.lift_m >= 0):
        return "The drone was given a route that makes no sense"
    if berth.territory_m is None and berth.height_m + assignment.lift_m > plan.ceiling_m:
        return "The drone was given a route above the ceiling"
    # The first is where the drone was. The pilot finds its own way to the second.
    checked_m = points_m[1:, :2] if len(points_m) > 1 else points_m[:, :2]
    line_m = shapely.linestrings(checked_m) if len(checked_m) > 1 else shapely.multipoints(checked_m)
    if len(checked_m) and not plan.allowed_m.covers(line_m):
        return "The drone was given a route beyond the fence, or through a no-fly zone"
    return None


def failsafe_fault(failsafe: Failsafe, plan: SurveyPlan, berth: Berth, *, is_alone: bool) -> str | None:
    """The others presume that a silent drone soon lands, where it is or after flying straight home.

    All links end at one computer and may be lost together. Then only their layers keep the drones apart.
    """
    is_prompt = failsafe.action != "hold" and failsafe.is_straight and failsafe.after_s <= _LATEST_FAILSAFE_S
    if not (is_prompt or is_alone):
        return (
            f"In a fleet, a drone must land or return straight within {_LATEST_FAILSAFE_S:g} s of losing its link. "
            "Set FS_GCS_ENABLE to 1 or 5, or NAV_DLL_ACT to 2 or 3, and the time-out to no more than that"
        )
    pad_m = shapely.Point(berth.pad.place_m)
    worked_m = shapely.union(plan.area_m.intersection(plan.flyable_m), pad_m).convex_hull
    return return_fault(failsafe, plan, pad_m, worked_m, math.inf if is_alone else berth.height_m)
