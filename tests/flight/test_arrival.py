"""Whole Go to flights on the real pilot, planner and free space, with stand-ins for the tracker and stereo."""

import math

from app.messages import FlightStatus, FloorPlan, Junction, KeyPoints, Phase, RouteAhead
from app.sim.options import SimOptions
from benchmarks.no_video.flight import FPS
from benchmarks.no_video.goto import fly_to

LOW = SimOptions(fps=FPS, battery_pct=41)


def miss_m(flight):
    return math.dist(flight.truth.path_m[-1, :2], flight.plan.goal_m[:2])


def test_it_flies_round_a_corner_under_its_ceiling_and_lands_at_the_goal():
    flight = fly_to("l-corridor", 1, ceiling_m=2.0)
    assert flight.completed and miss_m(flight) < 0.5
    assert flight.safety.troubles == [] and flight.clearance_m > 0.6
    assert flight.truth.path_m[:, 2].max() < 2.0
    phases = {status.phase for status in flight.all(FlightStatus)}
    assert Phase.TRAVELLING in phases and not phases & {Phase.SCANNING, Phase.RETURNING}
    assert flight.all(RouteAhead) and flight.all(FloorPlan)
    assert any(point.kind is Junction.TURN for point in flight.all(KeyPoints)[-1].points)


def test_a_goal_inside_a_wall_is_given_up_and_the_drone_comes_home():
    flight = fly_to("l-corridor", 2, (9.0, -1.7, 1.2), detour_m=4.0)
    assert not flight.completed and "inside something" in flight.reason
    assert flight.safety.troubles == [] and flight.safety.at_home


def test_on_a_low_battery_it_goes_on_to_a_goal_that_is_nearer_than_home():
    flight = fly_to("l-corridor", 2, (13.0, 0.0, 1.2), options=LOW, detour_m=3.0)
    home_pct = 0.25 * 13 / 0.42
    assert flight.all(FlightStatus)[-1].battery_pct - home_pct < flight.plan.reserve_pct
    assert flight.completed and miss_m(flight) < 0.5
