import math

import numpy as np
import pytest
import shapely

from app.geometry.goto_plan import GotoPlan
from app.mapping.space.grid_search import a_star
from app.mapping.space.room import Room
from app.messages import FlightStatus, Junction, KeyPoint, Phase, Proposal, Waypoint
from app.planning.goto.chart import Chart
from app.planning.goto.flying import look_at
from app.planning.goto.route import route_m
from app.planning.goto.views import unseen_opening
from app.planning.goto.way import GotoWay
from app.planning.grid import Search
from app.planning.scan.leg import NoWayOn
from tests.planning.worlds import space_with

PLAN = GotoPlan((12.0, 0.0, 1.2), detour_m=6.0)
NOWHERE = np.empty((0, 2))


def room_with(*solids_m, unknown_m=None):
    return Room(space_with(*solids_m, unknown_m=unknown_m), PLAN.fence_m)


def chart_of(room):
    return Chart(PLAN, room, a_star, np.zeros((1, 2)), NOWHERE, ())


def proposals(room, at_m=(0.0, 0.0, 2.1), goal_m=PLAN.goal_m, search=Search.ASTAR, for_s=4):
    """To a drone that stays where it is."""
    way, start = GotoWay(PLAN, search), Waypoint(at_m, 0.0)
    status = FlightStatus(0.0, Phase.TRAVELLING, "", 0.0, 0.0, 90.0, 0.0, 0.0, 0.0, at_m, 0.0, goal=start)
    return [way.onward(Proposal(0.0, 9.0, (), 0.0), room, status, np.array(goal_m), now_s) for now_s in range(for_s)]


@pytest.mark.parametrize("search", Search)
def test_each_search_proposes_only_what_has_been_seen_and_heads_round_an_obstacle(search):
    room = room_with(shapely.box(3, -2, 3.4, 1), unknown_m=shapely.box(8, -20, 30, 20))
    path_m = np.array([each.position_m for each in proposals(room, search=search)[-1].waypoints])
    assert path_m[-1, 0] > 3.5
    assert room.free_m(path_m).min() > 0.7


def test_a_way_weaves_up_and_down_and_turns_gently():
    path = proposals(room_with(), goal_m=(12.0, 4.0, 1.2))[-1].waypoints
    assert np.ptp([each.position_m[2] for each in path[10:-10]]) > 0.3
    assert np.abs(np.diff([each.yaw_rad for each in path])).max() < math.radians(10)
    assert path[-1].position_m == pytest.approx((12.0, 4.0, 1.2), abs=0.05)


def test_a_route_keeps_to_its_branch_until_the_other_is_clearly_shorter():
    def side(low_m, high_m, before_m):
        chart = chart_of(room_with(shapely.box(5, low_m, 6, high_m)))
        way_m = route_m(chart, np.zeros(2), np.array([12.0, 0.0]), before_m)
        return way_m, np.sign(way_m[len(way_m) // 2, 1])

    left_m, first = side(-3.0, 2.6, None)
    assert (first, side(-2.6, 3.0, None)[1], side(-2.6, 3.0, left_m)[1], side(-1.0, 4.6, left_m)[1]) == (1, -1, 1, -1)


def test_a_look_takes_a_rise_that_is_too_short_for_a_move_by_going_aside_too():
    room = room_with()
    room.space.free_to_m[:] = 1.85  # Headroom for flying at 1.2 m.
    look = look_at(chart_of(room), Waypoint((3.0, 0.0, 1.0), 0.0), np.array([6.0, 0.0]), ())
    assert np.abs(look.position_m) == pytest.approx((3.0, 0.5, 1.2), abs=0.01)


@pytest.mark.parametrize("goal_y_m", [5.0, -5.0])
def test_at_a_crossroad_the_opening_towards_the_goal_is_looked_into_first(goal_y_m):
    unknown_m = shapely.box(-20, -20, 30, 20).difference(shapely.box(-2, -1.5, 5.5, 1.5))
    corridor_m = shapely.box(-2.4, -1.9, 2.5, 1.9).difference(shapely.box(-2, -1.5, 3, 1.5))
    chart = chart_of(room_with(corridor_m, shapely.box(5.5, -3, 6, 3), unknown_m=unknown_m))
    way_m = route_m(chart, np.zeros(2), np.array([9.0, goal_y_m]), None)
    crossroad = KeyPoint(Junction.CROSSROAD, (4.0, 0.0), (math.pi / 2, math.pi, -math.pi / 2))
    free = int((chart.free_m(way_m) < 0.72).argmax())
    unseen = unseen_opening(chart, [crossroad], way_m, free, NOWHERE)
    assert unseen.columns_m.mean(axis=0) == pytest.approx((4.0, math.copysign(2.5, goal_y_m)), abs=0.2)


@pytest.mark.parametrize(
    ("solid_m", "at_x_m", "reason"),
    [
        (shapely.box(11.8, -2, 12.2, 2), 9.5, "inside something"),
        (shapely.box(12.3, -2, 12.7, 2), 9.5, "less than 1 m from it"),
        (shapely.Point(12, 0).buffer(2.4).difference(shapely.Point(12, 0).buffer(2.0)), 8.0, "walled in"),
    ],
)
def test_a_goal_that_cannot_be_reached_is_given_up_with_the_reason(solid_m, at_x_m, reason):
    with pytest.raises(NoWayOn, match=reason):
        proposals(room_with(solid_m), at_m=(at_x_m, 0.0, 1.5), for_s=11)


def test_a_speck_beside_the_goal_is_approached_before_it_is_believed():
    offered = proposals(room_with(shapely.box(12.4, -0.1, 12.6, 0.1)), at_m=(7.5, 0.0, 1.5), for_s=7)
    assert max(point.position_m[0] for each in offered for point in each.waypoints) > 10


def test_a_far_speck_that_closes_the_only_way_is_approached_before_it_is_believed():
    walls_m = shapely.box(6, -20, 9, -0.9), shapely.box(6, 0.9, 9, 20)
    offered = proposals(room_with(*walls_m, shapely.box(7.45, -0.25, 7.75, 0.25)), for_s=9)
    assert offered[3].doing == "Finding another way"
    assert 3 < max(point.position_m[0] for each in offered for point in each.waypoints) < 7


def test_a_goal_is_not_done_until_its_height_is_reached():
    climb = proposals(room_with(), at_m=(12.0, 0.0, 1.5), goal_m=(12.0, 0.0, 3.0))[-1]
    assert not climb.done and climb.waypoints[0].position_m[2] == pytest.approx(3.0)
    assert proposals(room_with(), at_m=(12.0, 0.0, 2.9), goal_m=(12.0, 0.0, 3.0))[-1].done


def test_a_goal_with_no_headroom_is_given_up():
    room = room_with()
    room.space.free_to_m[:] = 2.8
    with pytest.raises(NoWayOn, match="lower goal"):
        proposals(room, at_m=(12.0, 0.0, 2.2), goal_m=(12.0, 0.0, 3.5), for_s=7)
