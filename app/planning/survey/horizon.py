"""The paper's receding-horizon growth of a route through a drone's sub-areas."""

import heapq
from collections.abc import Sequence

from app.geometry.arrays import Floats
from app.planning.survey.sub_areas import SubArea
from app.planning.survey.tour import Tour
from app.planning.survey.travel import Travel

HORIZON = 3  # In cells.

_BRANCHES = 2  # The nearest cells that are tried at each step after the first.


def grown_tour(travel: Travel, sub_areas: Sequence[SubArea], gains: Floats) -> Tour:
    """Through the centres in the given order; then a cell at a time, wherever most is gained, while it fits."""
    tour = Tour(travel, [sub_area.centre for sub_area in sub_areas])
    densities = gains.copy()
    densities[tour.cells] = [gains[sub_area.cells].sum() for sub_area in sub_areas]
    tour.trim(densities, travel.limit_s)

    worth: list[float] = gains.tolist()
    offers: list[tuple[float, int, int, list[int]]] = []  # Less the benefit, a segment's end, its next cell, the rest.

    def offer(end: int, left: list[int]) -> None:
        if left:
            onward = tour.stops[tour.stops.index(end) + 1]
            benefit, cell = max((_best_benefit(travel, worth, end, each, left, onward), each) for each in left)
            heapq.heappush(offers, (-benefit, end, cell, [each for each in left if each != cell]))

    for sub_area in sub_areas:
        if sub_area.centre in tour.stops:
            offer(
                sub_area.centre, [cell for cell in sub_area.cells if cell != sub_area.centre and travel.reaches[cell]]
            )
    while offers:
        _, end, cell, left = heapq.heappop(offers)
        index = tour.stops.index(end) + 1
        if tour.seconds + tour.adding_s(index, cell) <= travel.limit_s:
            tour.add(index, cell)
            end = cell
        offer(end, left)
    return tour


def _best_benefit(travel: Travel, worth: list[float], end: int, first: int, left: list[int], onward: int) -> float:
    """The most gain a second over the paths of up to HORIZON new cells that begin with `first`.

    A path pays for what it adds to the transit to the next sub-area, and at least a cell's time for each cell.
    """
    leg_s, best = travel.leg_s, 0.0
    paths: list[tuple[tuple[int, ...], float, float]] = [
        ((first,), worth[first], leg_s(end, first) - leg_s(end, onward))
    ]
    while paths:
        cells, gain, seconds = paths.pop()
        last = cells[-1]
        best = max(best, gain / max(seconds + leg_s(last, onward), len(cells) * travel.cell_s))
        if len(cells) < HORIZON:
            for step_s, cell in sorted([(leg_s(last, cell), cell) for cell in left if cell not in cells])[:_BRANCHES]:
                paths.append(((*cells, cell), gain + worth[cell], seconds + step_s))
    return best
