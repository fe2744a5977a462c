from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString, Point, Polygon, box

from app.errors import BadInput
from app.geometry.buildings import Building
from app.geometry.survey_plan import Gain, SurveyPlan
from app.planning.survey import (
    Member,
    cell_gains,
    check_survey,
    overview_routes,
    plan_routes,
    route_seconds,
    unreachable_cells,
    way_between,
)
from app.planning.survey.allocation import SubAreas
from app.planning.survey.horizon import grown_tour
from app.planning.survey.sub_areas import SubArea
from app.planning.survey.travel import Travel
from benchmarks import survey_plan
from benchmarks.survey_layouts import Layout, fleet, layout

FIELD = SurveyPlan(box(0, 0, 200, 150), budget_s=600, pads_m=((0, 0), (16, 0)))
ONE = fleet(1)


@pytest.fixture(autouse=True)
def less_search(monkeypatch):
    monkeypatch.setattr("app.planning.survey.tightening._REBUILDS", 4)


def house(x_m, y_m, confidence=0.9, half_m=4):
    return Building(box(x_m - half_m, y_m - half_m, x_m + half_m, y_m + half_m), confidence)


def cell_at(x_m, y_m, plan=FIELD):
    return int(np.linalg.norm(plan.grid.centres_m - (x_m, y_m), axis=1).argmin())


def track(route):
    return LineString(route.points_m[:, :2])


def test_density_is_the_sum_of_confidences_or_of_doubts():
    houses = [house(60, 60, 0.9), house(68, 68, 0.5), house(160, 110, 1.0), house(900, 0)]
    gains = cell_gains(FIELD, houses)
    assert gains[cell_at(60, 60)] == pytest.approx(1.4) and gains.sum() == pytest.approx(2.4)
    doubts = cell_gains(replace(FIELD, gain=Gain.UNCERTAINTY), houses)
    assert doubts[cell_at(60, 60)] == pytest.approx(0.36 + 1) and 0 < doubts[cell_at(160, 110)] < 0.05


def test_a_building_too_large_for_one_picture_is_shared_among_its_cells():
    gains = cell_gains(FIELD, [house(100, 75, 0.8, half_m=20)])
    assert gains[gains > 0] == pytest.approx([0.2] * 4)


def test_the_benefit_is_counted_again_from_each_sub_area():
    along_m = np.array([10.0, 100.0, 110.0, 20.0])
    areas = SubAreas(
        np.array([1, 30, 2, 1.0]), np.full(4, 5.0), abs(along_m - along_m[:, None]), *[along_m[None]] * 2, np.ones(1)
    )
    visits = areas.benefit_order(0, frozenset(range(4)))
    assert visits.order == [1, 2, 3, 0]  # Sorted once from the start, it would be 1, 0, 3, 2.
    assert visits.benefit == pytest.approx(30 / 105 + 2 / 15 + 1 / 95 + 1 / 15) and visits.seconds == 240


def test_the_horizon_looks_past_a_poor_cell_to_a_rich_one():
    start, bait, poor, rich = (cell_at(x_m, 62) for x_m in (62, 37, 87, 112))
    gains = np.zeros(len(FIELD.grid))
    gains[[start, bait, poor, rich]] = 1, 0.3, 0.1, 5
    tour = grown_tour(Travel(FIELD, ONE[0]), [SubArea([start, bait, poor, rich], start)], gains)
    assert tour.cells[-1] == bait and set(tour.cells[1:3]) == {poor, rich}


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_the_allocation_is_within_2_percent_of_the_exhaustive_one(seed):
    assert survey_plan.allocation_gap(seed) < 0.02


def test_half_a_sweeps_time_shows_far_more_than_half_a_sweep():
    case = layout(9)
    case = case.within(survey_plan.full_sweep_s(case) / 2)
    ours, swept = (case.seen(survey_plan.METHODS[name](case)) for name in ("meshpilot", "boustrophedon"))
    assert ours > 1.4 * swept


def test_a_route_pays_for_its_climb_its_stops_and_its_descent():
    there_and_back_m = np.array([(0, 0, 0), (0, 0, 30), (50, 0, 30), (100, 0, 30), (0, 0, 30), (0, 0, 0.0)])
    assert route_seconds(FIELD, there_and_back_m) == pytest.approx(5 + 15 + 40 + 30 + 5 + 4 * 5 / 1.5)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_routes_keep_their_time_and_their_distance_from_every_line(seed):
    rng = np.random.default_rng(seed)
    spokes = np.exp(1j * np.linspace(0, 2 * np.pi, 12, endpoint=False)) * rng.uniform(50, 160, 12)
    fence_m = Polygon(np.column_stack([spokes.real, spokes.imag]))
    zones_m = [shapely.MultiPoint(rng.normal(rng.uniform(-90, 90, 2), 18, (5, 2))).convex_hull for _ in range(4)]
    zones_m = tuple(zone_m for zone_m in zones_m if zone_m.distance(box(0, 0, 16, 1)) > 8)
    plan = SurveyPlan(box(-100, -90, 110, 80), rng.uniform(80, 500), drawn_fence_m=fence_m, no_fly_m=zones_m)
    members = fleet(rng.integers(1, 4))
    routes = plan_routes(plan, [house(*rng.uniform(-100, 100, 2)) for _ in range(rng.integers(3) * 8)], members)

    visited = [cell for route in routes for cell in route.cells]
    assert len(visited) == len(set(visited)) and not set(visited) & set(unreachable_cells(plan, members))
    for member, route in zip(members, routes, strict=True):
        assert route.seconds == route_seconds(plan, route.points_m) <= plan.budget_s
        assert route.points_m[[0, -1]].tolist() == [[*member.home_m, 0]] * 2
        if route.cells:
            assert (route.points_m[1:-1, 2] == member.height_m).all()
            assert (
                fence_m.contains(track(route)) and plan.allowed_m.boundary.distance(track(route)) > plan.margin_m - 0.1
            )
            assert not any(column_m.buffer(-0.01).intersects(track(route)) for column_m in member.keep_out_m)
            assert shapely.distance(track(route), shapely.points(plan.grid.centres_m[list(route.cells)])).max() <= 10


@pytest.mark.parametrize("houses", [[], [house(180, 130)], [house(x, 20 + x / 2) for x in range(20, 200, 15)]])
@pytest.mark.parametrize("budget_s", [240, 1200])
def test_the_drones_times_are_even(houses, budget_s):
    assert survey_plan.spread(plan_routes(replace(FIELD, budget_s=budget_s), houses, fleet(3))) < 0.15


def test_with_no_buildings_every_spot_is_photographed_and_with_one_it_stops_early():
    spots_m = np.random.default_rng(0).uniform(0, (200, 150), (500, 2))
    assert Layout("", FIELD, ONE, spots_m, []).seen(plan_routes(FIELD, [], ONE)) == 500
    (route,) = plan_routes(FIELD, [house(60, 60)], ONE)
    assert cell_at(60, 60) in route.cells and len(route.cells) == 9


def test_a_wall_makes_the_near_house_dearer_than_the_far_one():
    walled = replace(FIELD, budget_s=150, no_fly_m=(box(-50, 25, 190, 30),))
    houses = [house(12, 62), house(162, 12)]
    (route,) = plan_routes(walled, houses, ONE)
    assert cell_at(162, 12) in route.cells and cell_at(12, 62) not in route.cells
    assert LineString(way_between(walled, (12, 62), (0, 0))).length > 380


def test_cells_in_a_zone_or_behind_one_are_reported():
    cut = replace(FIELD, no_fly_m=(box(125, -50, 150, 200),))
    assert unreachable_cells(cut, ONE) == np.flatnonzero(cut.grid.centres_m[:, 0] > 125).tolist()


def test_the_others_take_over_from_where_they_are():
    houses = [house(x_m, y_m) for x_m in (40, 110, 180) for y_m in (40, 130)]
    members = fleet(2)
    first, second = plan_routes(FIELD, houses, members)
    assert first.cells_seen(2) == () and first.cells_seen(len(first.points_m)) == first.cells
    done = first.cells_seen(4) + second.cells_seen(3, second.points_m[2:4].mean(axis=0))
    flying = replace(members[0], position_m=tuple(first.points_m[3]), seconds_left=500)
    (route,) = plan_routes(FIELD, houses, [flying], done)
    assert route.points_m[0] == pytest.approx(first.points_m[3]) and not set(done) & set(route.cells)
    assert {*done, *route.cells} >= set(np.flatnonzero(cell_gains(FIELD, houses)))
    (late,) = plan_routes(FIELD, houses, [replace(flying, seconds_left=1)], done)
    assert late.cells == () and late.points_m[-1].tolist() == [0, 0, 0]


def test_a_drone_that_has_strayed_into_a_zone_leaves_it_by_the_nearest_edge():
    plan = replace(FIELD, no_fly_m=(zone_m := box(60, 60, 140, 100),))
    (route,) = plan_routes(plan, [], [replace(ONE[0], position_m=(100, 98, 30))], done=range(len(plan.grid)))
    assert track(route).intersection(zone_m).length == pytest.approx(2)


def test_a_slow_drone_keeps_to_its_territory_and_its_time():
    beyond_m = FIELD.fence_m.buffer(30).difference(Point(16, 0).buffer(22))
    slow = Member(2, (16, 0, 0), (16, 0), 38, 600, (beyond_m,), speed_mps=0.3)
    _, route = plan_routes(FIELD, [], [ONE[0], slow])
    assert route.cells and Point(16, 0).buffer(22.1).contains(track(route))
    assert track(route).length / 0.3 < route.seconds <= 600


def test_the_overview_is_higher_covers_the_area_and_leaves_time():
    plan, members = replace(FIELD, area_m=box(0, 0, 300, 300)), fleet(3)
    routes = overview_routes(plan, members)
    assert sorted(cell for route in routes for cell in route.cells) == list(range(len(plan.grid)))
    heights_m = [route.points_m[:, 2].max() for route in routes]
    assert heights_m[0] >= 45 and np.diff(heights_m) == pytest.approx([8, 8])
    assert max(route.seconds for route in routes) < 0.6 * plan.budget_s
    (rest,) = overview_routes(plan, members[:1], heights_m[0], done=routes[0].cells + routes[1].cells)
    assert set(rest.cells) == set(routes[2].cells)
    assert max(route.points_m[:, 2].max() for route in overview_routes(replace(plan, ceiling_m=55), members)) < 55


def test_cells_that_the_overview_missed_are_worth_a_look():
    (route,) = plan_routes(FIELD, [house(40, 40)], ONE, unseen=[far := cell_at(190, 140)])
    assert far in route.cells


@pytest.mark.parametrize(
    ("change", "drones", "words"),
    [
        ({}, 11, "1 to 10 drones"),
        ({"budget_s": float("nan")}, 1, "at most 60 minutes"),
        ({"budget_s": 30}, 1, "It takes 1.3 minutes"),
        ({"area_m": box(0, 0, 9e4, 9e4)}, 1, "limit is 12,000"),
        ({"ceiling_m": 40}, 3, "would fly at 46 m"),
        ({"no_fly_m": (box(-1, -1, 1, 1),)}, 1, "in a no-fly zone"),
        ({"drawn_fence_m": box(20, 20, 200, 200)}, 1, "outside the fence"),
        ({"drawn_fence_m": box(-3, -3, 3, 200)}, 1, "no room to keep 5 m"),
        ({"drawn_fence_m": box(-60, -60, 4, 4)}, 1, "No part of the area"),
    ],
)
def test_what_cannot_be_flown_is_refused(change, drones, words):
    with pytest.raises(BadInput, match=words):
        check_survey(replace(FIELD, **change), fleet(drones))
