"""Refuses a survey that cannot be flown. An error's `place_m` is where the fault lies."""

import math
from collections.abc import Sequence

import numpy as np
from shapely import Point

from app.errors import BadInput
from app.geometry.survey_plan import HIGHEST_SURVEY_M, MAX_BUDGET_S, MAX_DRONES, SurveyPlan
from app.planning.survey.airspace import Airspace
from app.planning.survey.member import Member
from app.planning.survey.travel import START, Travel

_DRIFT = 2.5  # In margins: as far as a point that is allowed may lie from the flyable space, at a corner.
_TRIED = 10  # Of the nearest cells, one of which is presumed to be the quickest to reach.


def check_survey(plan: SurveyPlan, members: Sequence[Member]) -> None:
    """Before take-off."""
    if not 1 <= len(members) <= MAX_DRONES:
        raise BadInput(f"A survey takes 1 to {MAX_DRONES} drones, not {len(members)}.")
    if not 0 < plan.budget_s <= MAX_BUDGET_S:
        raise BadInput(f"A survey lasts more than 0 and at most {MAX_BUDGET_S / 60:.0f} minutes: one battery's flight.")
    if not all(0 < each < math.inf for each in (plan.height_m, plan.speed_mps, plan.swath_m, plan.area_m.area)):
        raise BadInput("A survey's area, height, speed and swath must each be more than 0.")
    highest_m, ceiling_m = max(member.height_m for member in members), min(plan.ceiling_m, HIGHEST_SURVEY_M)
    if highest_m > ceiling_m:
        raise BadInput(
            f"The highest drone would fly at {highest_m:g} m, and the ceiling is {ceiling_m:g} m. "
            "Fly lower, or with fewer drones."
        )
    for member in members:
        check_home(plan, member.home_m)
    travels = [travel for member in members if (travel := Travel(plan, member)).reaches.any()]
    if not travels:
        raise BadInput(
            "No part of the area can be reached: the fence and the no-fly zones bar it, or leave no way to it "
            f"that is wider than {2.5 * plan.margin_m:g} m. Draw a fence with room to fly round, or take off nearer.",
            place_m=plan.aim_m.coords[0],
        )
    if (least_s := min(map(_nearest_look_s, travels))) > plan.budget_s:
        raise BadInput(
            f"It takes {math.ceil(least_s / 6) / 10:,g} minutes to climb, reach the area and come back, "
            f"and the survey has {plan.budget_s / 60:g}. Give it more, fly lower, or take off nearer."
        )


def _nearest_look_s(travel: Travel) -> float:
    cells = np.flatnonzero(travel.reaches)
    nearest = np.argsort(np.linalg.norm(travel.places_m[cells] - travel.places_m[START], axis=1))[:_TRIED]
    return min(travel.route([cell]).seconds for cell in cells[nearest].tolist())


def check_home(plan: SurveyPlan, home_m: tuple[float, float]) -> None:
    home = Point(home_m)
    if plan.zones_m.intersects(home):
        fault = "in a no-fly zone"
    elif not plan.fence_m.covers(home):
        fault = "outside the fence"
    elif not Airspace(plan, home_m).area_m.dwithin(home, _DRIFT * plan.margin_m + 1e-3):
        fault = f"with no room to keep {plan.margin_m:g} m from the fence and the no-fly zones"
    else:
        return
    raise BadInput(f"A drone would take off {fault}. Move the take-off point, or the line.", place_m=home_m)
