"""The first high pass, which finds the buildings of a bare region."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from app.geometry.survey_plan import HIGHEST_SURVEY_M, Route, SurveyPlan
from app.planning.survey.member import Member
from app.planning.survey.planner import plan_routes

TIME_SHARE = 0.5  # Of each drone's time, with its climb and the way back.

_LOWEST, _HIGHEST = 1.5, 3.0  # Times the survey's height.
_UNDER_CEILING = 0.95


def overview_height_m(plan: SurveyPlan, members: Sequence[Member]) -> float:
    """Of the lowest drone: where the pass is over soonest. Higher, the swath is wider but the climb is longer."""
    sweep_s = plan.area_m.area / (plan.swath_m * plan.speed_mps * len(members))
    seconds_a_metre = 1 / plan.agility.climb_mps + 1 / plan.agility.descent_mps
    quickest_m = math.sqrt(sweep_s * plan.height_m / seconds_a_metre)
    return _under_ceiling_m(plan, members, min(max(quickest_m, _LOWEST * plan.height_m), _HIGHEST * plan.height_m))


def overview_routes(
    plan: SurveyPlan,
    members: Sequence[Member],
    height_m: float | None = None,
    done: Collection[int] = (),
    time_share: float = TIME_SHARE,
) -> list[Route]:
    """A sweep, with all drones raised by as much as puts the lowest at `height_m`, or as the ceiling allows.

    Each route ends at home, but is meant to be replaced once its cells are seen. Those, and the `done` that an
    earlier pass has covered, are of `plan.grid`. If time is too short for all, the rest are `unseen`.
    """
    height_m = overview_height_m(plan, members) if height_m is None else _under_ceiling_m(plan, members, height_m)
    high = replace(plan, height_m=height_m, swath_m=plan.swath_m * height_m / plan.height_m)
    raised = [_raised(plan, member, height_m - plan.height_m, time_share) for member in members]
    wide_cells = KDTree(high.grid.centres_m).query(plan.grid.centres_m)[1]
    left = np.isin(np.arange(len(plan.grid)), list(done), invert=True)
    routes = []
    for route in plan_routes(high, [], raised, np.setdiff1d(np.arange(len(high.grid)), wide_cells[left]).tolist()):
        at_m = np.full(len(high.grid), np.inf)
        at_m[list(route.cells)] = route.cells_at_m
        at_m = np.where(left, at_m[wide_cells], np.inf)
        cells = np.argsort(at_m, kind="stable")[: np.isfinite(at_m).sum()]
        routes.append(replace(route, cells=tuple(cells.tolist()), cells_at_m=tuple(at_m[cells].tolist())))
    return routes


def _under_ceiling_m(plan: SurveyPlan, members: Sequence[Member], height_m: float) -> float:
    room_m = _UNDER_CEILING * min(plan.ceiling_m, HIGHEST_SURVEY_M) - max(member.height_m for member in members)
    return max(min(height_m, plan.height_m + room_m), plan.height_m)


def _raised(plan: SurveyPlan, member: Member, rise_m: float, time_share: float) -> Member:
    """The descent from its usual height is not the overview's to pay for."""
    seconds = min(member.seconds_left, plan.budget_s)
    landing_s = member.height_m / plan.agility.descent_mps + plan.agility.ground_s
    return replace(
        member, height_m=member.height_m + rise_m, seconds_left=min(time_share * seconds + landing_s, seconds)
    )
