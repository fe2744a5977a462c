"""Faults and orders, through the real driver and the simulator."""

import math
from dataclasses import replace

import numpy as np
import pytest

from app.messages import (
    FlightEnded,
    FlightStatus,
    MappingStarted,
    OccupancyGrid,
    OperatorOrder,
    Order,
    Phase,
    PoseEstimate,
    Proposal,
    Waypoint,
)
from app.sim.options import SimOptions, Spell
from tests.flight.closed_loop import fly
from tests.flight.stand_ins import BlankVideoTello

IN_LAP_S = 29.0


def ordering(*timed_orders):
    waiting = list(timed_orders)

    def tamper(messages, now_s):
        return [*messages, OperatorOrder(waiting.pop(0)[1])] if waiting and now_s >= waiting[0][0] else messages

    return tamper


def dropping(kind, start_s, end_s=math.inf):
    return lambda messages, now_s: [m for m in messages if not (isinstance(m, kind) and start_s <= now_s < end_s)]


def moves_after(flight, time_s):
    return [sent.text for sent in flight.commands if sent.stamp_s > time_s and sent.text.startswith("go")]


def assert_down_early(flight, word):
    assert word in flight.ended.reason
    assert flight.ended.flew
    assert not flight.ended.completed
    assert flight.truth.landed_s is not None
    assert flight.all(FlightEnded) == flight.said[-1:]


@pytest.mark.parametrize(
    ("trouble", "word"),
    [
        ({"options": SimOptions(battery_pct=35)}, "battery"),
        ({"options": SimOptions(video_stall=Spell(0))}, "video"),
        ({"options": SimOptions(video_stall=Spell(1.2))}, "video"),
        ({"options": SimOptions(link_outage=Spell(0))}, "answer"),
        ({"tamper": ordering((0.5, Order.LAND))}, "called off"),
        ({"tamper": ordering((0.5, Order.HOLD), (20, Order.RETURN))}, "called off"),
    ],
)
def test_it_stays_on_the_ground(trouble, word):
    flight = fly(**trouble)
    assert word in flight.ended.reason
    assert "\n" not in flight.ended.reason
    assert not flight.ended.flew
    assert flight.truth.takeoff_s is None


@pytest.mark.parametrize("when_s", [4, 13, IN_LAP_S])
def test_land_is_obeyed_in_every_phase(when_s):
    flight = fly(tamper=ordering((when_s, Order.LAND)))
    assert_down_early(flight, "operator")
    assert moves_after(flight, when_s) == []
    assert flight.truth.landed_s < when_s + 11


def test_hold_stops_the_drone_and_keeps_it_up_until_resume_and_return_brings_it_home():
    flight = fly(tamper=ordering((IN_LAP_S, Order.HOLD), (50, Order.RESUME), (58, Order.RETURN)))
    held_m, later_m, resumed_m = (flight.truth.place_at(time_s)[0] for time_s in (IN_LAP_S, 50, 58))
    assert math.dist(held_m, later_m) < 0.5
    assert math.dist(later_m, resumed_m) > 1
    assert_down_early(flight, "operator")
    assert flight.home_miss_m < 0.5


def test_a_hold_in_the_climb_does_not_lose_the_climb():
    flight = fly(tamper=ordering((12.5, Order.HOLD), (16, Order.RESUME), (35, Order.LAND)))
    assert len(flight.all(MappingStarted)) == 1
    assert flight.truth.place_at(flight.first_s(Phase.SCANNING))[0][2] > 1.5


def test_with_no_scale_it_sweeps_over_take_off_and_lands():
    flight = fly(tamper=dropping(PoseEstimate, 0))
    assert_down_early(flight, "no scale")
    assert 0.4 < np.linalg.norm(flight.truth.path_m[:, :2], axis=1).max() < 1.0


def test_lost_tracking_holds_then_lands():
    flight = fly(tamper=dropping(PoseEstimate, IN_LAP_S))
    assert_down_early(flight, "Tracking")
    assert flight.first_s(Phase.HOLDING) < IN_LAP_S + 3.3
    assert moves_after(flight, IN_LAP_S + 2) == []


def test_it_turns_back_to_the_last_tracked_heading_and_flies_on_when_tracking_returns():
    turn_s = next(sent.stamp_s for sent in fly(tamper=ordering((40, Order.LAND))).commands[::-1] if "cw" in sent.text)
    lose, land = dropping(PoseEstimate, turn_s, turn_s + 9), ordering((turn_s + 15, Order.LAND))
    flight = fly(tamper=lambda messages, now_s: land(lose(messages, now_s), now_s))
    before_rad, turned_rad, back_rad = (flight.truth.place_at(turn_s + later_s)[1] for later_s in (0, 2, 8))
    assert abs(turned_rad - before_rad) > math.radians(6)
    assert abs(back_rad - before_rad) < math.radians(3)
    assert moves_after(flight, turn_s + 9)


def test_stalled_video_holds_then_lands():
    flight = fly(options=SimOptions(video_stall=Spell(IN_LAP_S)))
    assert_down_early(flight, "Video")
    assert moves_after(flight, IN_LAP_S + 1.7) == []


def test_a_dead_link_ends_the_flight_without_claiming_a_landing():
    flight = fly(options=SimOptions(link_outage=Spell(IN_LAP_S)))
    assert_down_early(flight, "Telemetry")
    assert "not seen" in flight.ended.reason


@pytest.mark.parametrize(("kind", "word"), [(Proposal, "planner"), (OccupancyGrid, "map")])
def test_it_comes_home_when_a_stage_dies(kind, word):
    flight = fly(tamper=dropping(kind, IN_LAP_S))
    assert_down_early(flight, word)
    assert flight.home_miss_m < 0.5


def test_a_weak_battery_brings_it_home_with_its_reserve():
    flight = fly(options=SimOptions(fps=10, battery_pct=42))
    assert_down_early(flight, "battery")
    assert flight.home_miss_m < 0.5
    assert flight.all(FlightStatus)[-1].battery_pct >= 23


@pytest.mark.parametrize("aim_m", [(6.0, 0.0, 2.0), (-30.0, 0.0, 2.0), (0.0, 0.0, 30.0), (math.nan, 0.0, 2.0)])
def test_a_mad_planner_cannot_fly_it_into_the_target_or_away(aim_m):
    def mad(proposal):
        start_m = np.array(proposal.waypoints[0].position_m)
        step_m = (aim_m - start_m) / np.linalg.norm(aim_m - start_m)
        return replace(proposal, waypoints=(Waypoint(tuple(start_m + step_m * 0.9), 0.0),))

    steer = lambda messages, _: [mad(m) if isinstance(m, Proposal) and m.waypoints else m for m in messages]  # noqa: E731
    land = ordering((55, Order.LAND))
    flight = fly(standoff_m=1.2, tamper=lambda messages, now_s: land(steer(messages, now_s), now_s))
    assert flight.clearance_m > 0.5
    assert flight.truth.path_m[:, 2].max() < flight.plan.ceiling_m + 0.3
    assert flight.truth.path_m[:, 0].min() > -2.3


def test_a_frozen_picture_does_not_make_it_fly_on_for_ever():
    frozen = []

    def freeze(message):
        frozen.append(message.mission_from_camera)
        return replace(message, mission_from_camera=frozen[0])

    flight = fly(tamper=lambda ms, now_s: [freeze(m) if isinstance(m, PoseEstimate) and now_s > 25 else m for m in ms])
    assert_down_early(flight, "camera does not show")
    assert len(moves_after(flight, 25)) <= 3


class DeafToMoves(BlankVideoTello):
    def send(self, data, now_s):
        if not (data.startswith(b"go") and now_s > 20):
            super().send(data, now_s)


def test_moves_that_keep_failing_end_in_a_landing():
    flight = fly(link=DeafToMoves)
    assert_down_early(flight, "3 moves failed")
    assert len(moves_after(flight, 20)) == 3
