"""Other ways to plan a survey. All have the planner's cells, ways round zones, clock and duty to come home."""

import itertools

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.survey_plan import Route
from app.planning.survey.allocation import Objective, SubAreas
from app.planning.survey.sweep import in_lanes
from app.planning.survey.tour import Tour
from app.planning.survey.travel import HOME, START, Travel

_SOLUTIONS = 120  # Of OR-Tools' guided local search. A limit in seconds would depend on the machine.
_TURN_SHARE = 0.3  # Of a stop, on each leg: OR-Tools cannot price a turn. What then overruns is trimmed.


def boustrophedon(travels: list[Travel]) -> list[Route]:
    """The lanes are split evenly. Each drone starts at the nearer end of its share, and turns home when it must."""
    cells = in_lanes(travels[0].plan.grid, np.flatnonzero(np.all([travel.reaches for travel in travels], axis=0)))
    shares = sorted(np.array_split(cells, len(travels)), key=lambda share: -travels[0].legs_s(START, share).min())
    routes = []
    for travel, share in zip(travels, shares, strict=True):  # The lowest drone has most time, so it goes furthest.
        order = min(share.tolist(), share[::-1].tolist(), key=lambda each: travel.leg_s(START, each[0]))
        routes.append(_cut_short(travel, order))
    return routes


def nearest_neighbour(travels: list[Travel], gains: Floats) -> list[Route]:
    """The drone that has flown least goes to the nearest cell with a building, if it can still come home."""
    tours, left = [Tour(travel) for travel in travels], np.flatnonzero(gains)
    flying = tours.copy()
    while flying and len(left):
        tour = min(flying, key=lambda each: each.seconds)
        last, mine = len(tour.stops) - 2, left[tour.travel.reaches[left]]
        nearest = mine[np.argsort(tour.travel.legs_s(tour.stops[last - 1], mine))].tolist()
        cell = next((each for each in nearest if tour.seconds + tour.adding_s(last, each) <= tour.travel.limit_s), None)
        if cell is None:
            flying.remove(tour)
        else:
            tour.add(last, cell)
            left = left[left != cell]
    return [tour.route(gains) for tour in tours]


def or_tools(travels: list[Travel], gains: Floats) -> list[Route]:
    """As a team orienteering problem: a cell may be left out at the price of its gain."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    cells = np.flatnonzero((gains > 0) & np.all([travel.reaches for travel in travels], axis=0))
    first, homes = travels[0], list(range(len(cells), len(cells) + len(travels)))
    legs_s = np.zeros((homes[-1] + 1, homes[-1] + 1))
    legs_s[: len(cells), : len(cells)] = [first.legs_s(int(cell), cells) + _TURN_SHARE * first.stop_s for cell in cells]
    for home, travel in zip(homes, travels, strict=True):
        legs_s[home, : len(cells)] = legs_s[: len(cells), home] = travel.legs_s(HOME, cells)
    manager = pywrapcp.RoutingIndexManager(len(legs_s), len(travels), homes, homes)
    model = pywrapcp.RoutingModel(manager)
    transit = model.RegisterTransitMatrix((10 * legs_s).round().astype(int).tolist())
    model.SetArcCostEvaluatorOfAllVehicles(transit)
    limits = [max(int(10 * (travel.limit_s - travel.fixed_s)), 0) for travel in travels]
    model.AddDimensionWithVehicleCapacity(transit, 0, limits, True, "time")
    for node, cell in enumerate(cells):
        model.AddDisjunction([manager.NodeToIndex(node)], int(2e4 * gains[cell]))
    search = pywrapcp.DefaultRoutingSearchParameters()
    search.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.LOCAL_CHEAPEST_INSERTION
    search.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    search.solution_limit = _SOLUTIONS
    solution, routes = model.SolveWithParameters(search), []
    for drone, travel in enumerate(travels):
        order, index = [], model.Start(drone)
        while not model.IsEnd(index := solution.Value(model.NextVar(index))):
            order.append(int(cells[manager.IndexToNode(index)]))
        routes.append(Tour(travel, order).route(gains))
    return routes


def best_allocation(areas: SubAreas, objective: Objective, taken: list[int]) -> float:
    """The objective's highest value over every way to share out these sub-areas."""
    drones = range(len(areas.limits_s))
    return max(
        objective(
            [frozenset(area for area, owner in zip(taken, owners, strict=True) if owner == drone) for drone in drones]
        )
        for owners in itertools.product(drones, repeat=len(taken))
    )


def _cut_short(travel: Travel, order: list[int]) -> Route:
    """The longest beginning that fits."""
    tour = Tour(travel, order)
    while tour.cells and (tour.seconds > travel.limit_s + 20 or travel.route(tour.cells).seconds > travel.limit_s):
        tour.remove(len(tour.stops) - 3)
    return travel.route(tour.cells)
