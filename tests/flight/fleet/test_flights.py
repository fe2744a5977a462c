"""Simulated fleets on the real drivers and pilots, without video, judged by the truth."""

import numpy as np
import pytest
import shapely

from app.flight.fleet.berths import APART_M
from app.flight.fleet.membership import TIME_IS_UP
from app.geometry.survey_plan import SurveyPlan
from app.messages import (
    Assignment,
    CommandLogged,
    Duty,
    FlightStatus,
    MemberStatus,
    OperatorOrder,
    Order,
    Phase,
    ToDrone,
)
from app.runtime.routes import Node, Seat
from app.sim.faults.catalogue import parse_fault
from app.sim.options import Model, SimOptions
from benchmarks.fleet_flight import fly_fleet
from benchmarks.no_video.flight import FPS

PADS_M = (0.0, 0.0), (0.0, 8.0)
ZONE_M = shapely.box(-30, -6, -18, 14)
PLAN = SurveyPlan(shapely.box(-60, -30, 5, 30), 300.0, height_m=12.0, speed_mps=8.0, pads_m=PADS_M, no_fly_m=(ZONE_M,))


class Routes:
    """A coordinator that hands out the same routes whatever happens."""

    def __init__(self, *routes_m, last=True):
        self._routes_m, self._last = list(routes_m), last

    def __call__(self, berths):
        self._berths = berths
        return self

    def step(self, inbox, now_s):
        routes_m, self._routes_m = self._routes_m, []
        return [
            ToDrone(
                berth.drone, Assignment(1, with_heights([berth.pad.place_m, *route_m]), berth.speed_mps, self._last)
            )
            for berth, route_m in zip(self._berths, routes_m, strict=False)
        ]


def with_heights(points_m):
    return np.column_stack([points_m, np.zeros(len(points_m))])


class Script:
    """Gives each order once its condition holds, one after another."""

    def __init__(self, *cues):
        self.cues, self.times_s = list(cues), []

    def __call__(self, statuses):
        if not (self.cues and statuses and self.cues[0][0](statuses)):
            return []
        self.times_s.append(max(status.stamp_s for status in statuses.values()))
        return [self.cues.pop(0)[1]]


def copters(*faults, model=Model.ARDUPILOT, count=2, lands=True):
    return [SimOptions(model, fps=2, faults=tuple(map(parse_fault, faults)), failsafe_lands=lands)] * count


def has_arrived(status):
    return status.duty is Duty.WORKING and status.done == 2


def test_land_all_with_one_drone_above_another():
    script = Script((lambda said: all(map(has_arrived, said.values())), OperatorOrder(Order.LAND)))
    routes = Routes([(-8, -16)], [(-8, -16)], last=False)
    flight = fly_fleet("open-field", 1, copters(), PLAN, routes, script)
    (low_m, _), (high_m, _) = (truth.place_at(script.times_s[0]) for truth in flight.truths)
    assert np.linalg.norm((high_m - low_m)[:2]) < APART_M < high_m[2] - low_m[2]
    assert flight.gap_m > 2 * APART_M and all(truth.landed_s and not truth.collided for truth in flight.truths)
    assert flight.truths[0].modes[-1].time_s < script.times_s[0] + 0.5  # The lower one did not wait.
    assert flight.truths[0].takeoff_s > flight.truths[1].takeoff_s + 5


def test_after_a_long_hold_on_the_ground_they_still_take_off_in_turn():
    script = Script(
        (lambda said: said[1].stamp_s > 5.2, OperatorOrder(Order.HOLD)),
        (lambda said: said[1].stamp_s > 35, OperatorOrder(Order.RESUME)),
        (lambda said: said[2].position_m[2] > 1, OperatorOrder(Order.LAND)),
    )
    flight = fly_fleet("open-field", 1, copters(), PLAN, Routes([(-8, -16)], [(-8, 16)]), script)
    assert flight.truths[0].takeoff_s is None and flight.truths[1].takeoff_s > 35


def test_it_holds_resumes_and_with_a_dead_coordinator_comes_home_round_a_zone():
    script = Script(
        (lambda said: said[1].position_m[0] < -5, ToDrone(1, OperatorOrder(Order.HOLD))),
        (lambda said: said[1].stamp_s > script.times_s[0] + 6, ToDrone(1, OperatorOrder(Order.RESUME))),
    )
    routes = Routes([(-15, -12), (-38, -12), (-38, 2)], last=False)
    flight = fly_fleet("open-field", 2, copters(count=1), PLAN, routes, script, {Seat(Node.COORDINATOR): 38.0})
    (truth,), ended = flight.truths, flight.outcome.members[1].ended
    held_m = [truth.place_at(script.times_s[1] - before_s)[0] for before_s in (1.5, 0)]
    assert np.linalg.norm(held_m[1] - held_m[0]) < 0.5 and truth.path_m[:, 0].min() < -35
    assert "The coordinator stopped" in ended.reason and flight.off_pad_m(1) < 3
    assert not ZONE_M.intersects(shapely.LineString(truth.path_m[:, :2]))


def test_a_drone_that_is_taken_over_is_sent_nothing_and_the_other_keeps_clear_and_flies_its_route():
    routes = Routes([(-10, -15), PADS_M[0]], [(-10, 20), PADS_M[1]])
    script = Script((lambda said: 2 in said and said[2].duty is Duty.ADRIFT, ToDrone(2, OperatorOrder(Order.LAND))))
    flight = fly_fleet("open-field", 3, copters("2:pilot-takeover@14", model=Model.PX4), PLAN, routes, script)
    taken_s = next(each.stamp_s for each in flight.heard(2, FlightStatus) if each.phase is Phase.TAKEN_OVER)
    assert not [each for each in flight.heard(2, CommandLogged) if each.direction == "sent" and each.stamp_s > taken_s]
    assert [change.cause for change in flight.truths[1].modes if change.time_s > taken_s - 2] == ["pilot"]
    heights_m = [each.position_m[2] for each in flight.heard(2, MemberStatus) if each.duty is Duty.ADRIFT]
    assert heights_m[0] > 10 > 1 > heights_m[-1] and flight.gap_m > APART_M
    assert [member.ended.completed for member in flight.outcome.members.values()] == [True, False]
    assert flight.truths[0].path_m[:, 1].min() < -12


def test_over_something_too_high_it_climbs_and_comes_home():
    plan = SurveyPlan(shapely.box(-30, -30, 30, 30), 300.0, height_m=5.3, speed_mps=1.5)  # The roofs are 4 m up.
    flight = fly_fleet("u-buildings", 1, copters(count=1), plan, Routes([(12, 0)]))
    (truth,) = flight.truths
    assert "Survey from higher up" in flight.outcome.ended.reason and not truth.collided
    assert truth.path_m[:, 2].max() > plan.height_m + 0.5 and flight.off_pad_m(1) < 3


@pytest.mark.parametrize(
    ("route_m", "words"), [([(-5, 0), (-40, 0)], "no-fly zone"), ([(0, 90)], "fence"), ([(np.nan, 0)], "no sense")]
)
def test_a_route_that_breaks_the_bounds_is_refused_on_the_ground(route_m, words):
    flight = fly_fleet("open-field", 1, copters(count=1), PLAN, Routes(route_m))
    assert flight.truths[0].takeoff_s is None and words in flight.outcome.ended.reason


def test_two_tellos_fly_their_routes_in_their_own_frames_and_come_home():
    plan = SurveyPlan(shapely.box(-10, -12, 12, 20), 300.0, margin_m=1.0, pads_m=PADS_M)
    tellos = [SimOptions(fps=FPS), SimOptions(fps=FPS, pad_yaw_rad=np.pi / 2)]
    goals_m = (3.0, -1.0), (1.0, 11.0)
    flight = fly_fleet("open-field", 1, tellos, plan, Routes([goals_m[0], PADS_M[0]], [goals_m[1], PADS_M[1]]))
    assert flight.outcome.ended.completed and flight.gap_m > 2 * APART_M
    for drone, (truth, goal_m) in enumerate(zip(flight.truths, goals_m, strict=True), start=1):
        assert np.linalg.norm(truth.path_m[:, :2] - goal_m, axis=1).min() < 1.5 and flight.off_pad_m(drone) < 1
        furthest = max(flight.heard(drone, MemberStatus), key=lambda each: each.error_m)
        assert np.linalg.norm(truth.place_at(furthest.placed_s)[0] - furthest.position_m) < 3 * furthest.error_m


def test_a_drone_whose_failsafe_would_return_across_a_zone_stays_down():
    flight = fly_fleet("open-field", 1, copters(count=1, lands=False), PLAN, Routes([(-8, -16)]))
    assert flight.truths[0].takeoff_s is None and "FS_GCS_ENABLE to 5" in flight.outcome.ended.reason


def test_a_tello_that_must_go_back_the_way_it_came_is_down_within_the_time():
    plan = SurveyPlan(shapely.box(-10, -12, 12, 20), 110.0, margin_m=1.0, pads_m=PADS_M[:1])
    hook_m = [(5.0, 0.0), (5.0, -6.0), (-1.0, -6.0), (-6.0, -6.0), PADS_M[0]]
    flight = fly_fleet("open-field", 1, [SimOptions(fps=FPS)], plan, Routes(hook_m))
    assert flight.heard(1, MemberStatus)[-1].dropped_out == TIME_IS_UP and flight.off_pad_m(1) < 1
    assert flight.heard(1, FlightStatus)[-1].airborne_s <= plan.budget_s
