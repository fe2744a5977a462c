"""From buildings to a route for each drone."""

from collections.abc import Collection, Sequence

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.buildings import Building
from app.geometry.survey_plan import Route, SurveyPlan
from app.planning.survey import density
from app.planning.survey.allocation import allocate
from app.planning.survey.horizon import grown_tour
from app.planning.survey.member import Member
from app.planning.survey.sub_areas import gather, measure
from app.planning.survey.sweep import swept_tours
from app.planning.survey.tightening import tightened, use_waiting_time
from app.planning.survey.tour import Tour
from app.planning.survey.travel import Travel


def plan_routes(
    plan: SurveyPlan,
    buildings: Sequence[Building],
    members: Sequence[Member],
    done: Collection[int] = (),
    unseen: Collection[int] = (),
) -> list[Route]:
    """A route for each member, in their order. With no building within reach, they sweep it.

    The buildings are in metres. `done` are the cells that need no further look, and `unseen` those that the first
    look did not cover. A member with nothing to do gets its way home, or stays on the ground.
    """
    travels = [Travel(plan, member) for member in members]
    left = np.any([np.zeros(len(plan.grid), bool), *(travel.reaches for travel in travels)], axis=0)
    gains = density.with_unseen(density.cell_gains(plan, buildings), unseen)
    worth = density.with_neighbours(plan, gains) * left
    is_bare = not worth.any()
    left[list(done)] = False
    worth = np.where(is_bare, 1.0, worth) * left
    if not worth.any():
        return [travel.route([]) for travel in travels]

    tours = swept_tours(travels, np.flatnonzero(left)) if is_bare else paper_tours(travels, gains * left)
    tours = tightened(tours, worth)
    use_waiting_time(tours, left.astype(float))
    return [tour.richest_first(worth).route(worth) for tour in tours]


def paper_tours(travels: Sequence[Travel], gains: Floats) -> list[Tour]:
    """Sub-areas, their allocation in benefit order, and receding-horizon growth."""
    sub_areas = gather(travels[0].plan.grid, gains)
    orders = allocate(measure(sub_areas, gains, travels)) if sub_areas else [[] for _ in travels]
    return [
        grown_tour(travel, [sub_areas[each] for each in order], gains)
        for travel, order in zip(travels, orders, strict=True)
    ]
