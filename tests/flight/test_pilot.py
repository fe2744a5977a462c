"""Orders, maps, planners and battery swaps, through the real driver and the simulator."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from app.flight.steering.event_handler import StepMode
from app.messages import (
    FlightEnded,
    FlightStatus,
    MappingStarted,
    OperatorOrder,
    Order,
    Phase,
    PoseEstimate,
    Proposal,
    SpaceMap,
    TargetLock,
    Waypoint,
)
from app.runtime.routes import Node
from app.sim.options import Model
from tests.flight.rig import TICK_S, fly, held_arcs_m, obstacles_m, space_map

ON_RING_S = 22.0


def ordering(*timed_orders):
    waiting = list(timed_orders)

    def tamper(inbox, flown_s):
        return [*inbox, OperatorOrder(waiting.pop(0)[1])] if waiting and flown_s >= waiting[0][0] else inbox

    return tamper


def dropping(kind, start_s=-math.inf, end_s=math.inf):
    return lambda inbox, flown_s: [m for m in inbox if not (isinstance(m, kind) and start_s <= flown_s < end_s)]


def changing(kind, change):
    return lambda inbox, _: [change(m) if isinstance(m, kind) else m for m in inbox]


def together(*tampers):
    def tamper(inbox, flown_s):
        for each in tampers:
            inbox = each(inbox, flown_s)
        return inbox

    return tamper


def assert_down_early(flight, word):
    assert word in flight.ended.reason
    assert flight.ended.flew and not flight.ended.completed
    assert flight.safety.troubles == [] and flight.safety.clearance_m > 0.5
    assert flight.all(FlightEnded) == flight.said[-1:]


@pytest.fixture(scope="module")
def lap():
    return fly()


def test_a_lap_is_flown_on_the_sticks_facing_the_target_and_ends_at_home(lap):
    assert lap.ended.completed and lap.safety.home_miss_m < 0.25
    assert len(lap.sent("go")) <= 4
    track = np.array([row for row in lap.truth.track if 25 < row[0] - lap.truth.takeoff_s < 45])
    assert 0.68 < np.linalg.norm(np.diff(track[:, 1:3], axis=0), axis=1).sum() / 20 < 0.85
    bearings_rad = np.arctan2(*(lap.truth.scene.centre_m - track[:, 1:3]).T[::-1])
    assert np.abs(np.angle(np.exp(1j * (track[:, 4] - bearings_rad)))).max() < math.radians(20)


def test_the_late_pose_is_carried_forward_to_the_present(lap):
    statuses = [each for each in lap.all(FlightStatus) if each.phase is Phase.SCANNING][::5]
    misses_m = [math.dist(each.position_m, lap.truth.place_at(each.stamp_s)[0]) for each in statuses]
    assert np.mean(misses_m) < 0.15 and max(misses_m) < 0.35  # The video's lag alone would make it 0.4 m.
    assert lap.all(FlightStatus)[-1].position_m[2] == 0


@pytest.mark.parametrize(("faults", "seed"), [((), 1), (("sticks-strong",), 2), (("sticks-weak",), 3), ((), 5)])
def test_every_stick_sent_could_have_been_held_for_15_s(lap, faults, seed):
    flight = lap if seed == 1 else fly(*faults, seed=seed, laps=0.25)
    arcs_m = held_arcs_m(flight, {"sticks-strong": 1.4, "sticks-weak": 0.6}.get(next(iter(faults), None)))[:, ::3]
    assert len(arcs_m) > 40
    assert KDTree(obstacles_m("shed", seed)).query(arcs_m, distance_upper_bound=0.6)[0].min() > 0.5
    assert shapely.contains_xy(flight.plan.fence_m, arcs_m[..., 0], arcs_m[..., 1]).all()
    assert arcs_m[..., 2].min() > 0.7 and arcs_m[..., 2].max() < flight.plan.ceiling_m


@pytest.mark.parametrize(("steps", "model"), [(StepMode.GO, Model.EDU), (StepMode.PAPER, Model.TELLO)])
def test_the_other_modes_leave_the_sticks_alone_and_only_a_tt_is_asked_for_its_range(lap, steps, model):
    flight = fly(steps=steps, model=model, laps=0.2)
    assert flight.ended.completed and flight.safety.home_miss_m < 0.3
    assert {each.text for each in flight.sent("rc")} <= {"rc 0 0 0 0"}
    assert not flight.sent("EXT") and len(lap.sent("EXT")) > 2 * lap.safety.flight_s


@pytest.mark.parametrize(
    ("faults", "choices", "word"),
    [
        ((), {"battery_pct": 35}, "battery"),
        (("video-off",), {}, "video"),
        (("link-outage",), {}, "answer"),
        ((), {"tamper": ordering((-math.inf, Order.LAND))}, "called off"),
        ((), {"tamper": ordering((-math.inf, Order.HOLD), (-math.inf, Order.RETURN))}, "called off"),
    ],
)
def test_it_stays_on_the_ground(faults, choices, word):
    flight = fly(*faults, **choices)
    assert word in flight.ended.reason and "\n" not in flight.ended.reason
    assert not flight.ended.flew and flight.truth.takeoff_s is None


@pytest.mark.parametrize(("when_s", "faults"), [(1, ("deaf@0.5+5",)), (8.5, ()), (ON_RING_S, ())])
def test_land_is_on_the_wire_at_once_and_is_repeated_until_the_drone_is_down(when_s, faults):
    flight = fly(*faults, tamper=ordering((when_s, Order.LAND)))
    assert_down_early(flight, "operator")
    assert flight.sent("land")[0].stamp_s - flight.truth.takeoff_s <= when_s + TICK_S
    assert flight.safety.flight_s < when_s + 11
    assert math.dist(flight.place_at(when_s)[:2], flight.truth.path_m[-1, :2]) < 0.6


def test_a_hold_stays_put_against_a_drift_until_resume_and_return_brings_it_home():
    orders = (ON_RING_S, Order.HOLD), (52, Order.RESUME), (57, Order.RETURN)
    flight = fly("drift", "breeze", tamper=ordering(*orders))
    held_m = flight.place_at(ON_RING_S + 2)
    assert max(math.dist(held_m, flight.place_at(time_s)) for time_s in range(25, 52)) < 0.6
    assert math.dist(flight.place_at(52), flight.place_at(57)) > 1
    assert_down_early(flight, "operator")
    assert flight.safety.at_home


def test_neither_a_stalled_stream_nor_a_hold_in_the_climb_loses_the_climb():
    flight = fly("video-stall", tamper=ordering((8.5, Order.HOLD), (12, Order.RESUME), (20, Order.LAND)))
    assert len(flight.all(MappingStarted)) == 1
    assert flight.place_at(19)[2] > 1.5


def test_with_no_scale_it_sweeps_over_take_off_and_lands():
    flight = fly(tamper=dropping(PoseEstimate))
    assert_down_early(flight, "no scale")
    assert 0.4 < np.linalg.norm(flight.truth.path_m[:, :2], axis=1).max() < 1.2


def test_a_stage_that_dies_does_not_end_the_operators_hold():
    flight = fly(tamper=ordering((ON_RING_S, Order.HOLD), (36, Order.RESUME)), kill={Node.PLANNER: 26})
    assert math.dist(flight.place_at(25), flight.place_at(36)) < 0.4
    assert_down_early(flight, "planner")
    assert flight.safety.at_home


@pytest.mark.parametrize(
    ("stage", "trouble"),
    [
        ("planner", {"tamper": dropping(Proposal, 16)}),
        ("mapper", {"tamper": dropping(SpaceMap, 16)}),
        ("tracker", {"kill": {Node.TRACKER: 16}}),
    ],
)
def test_it_comes_home_when_a_stage_falls_silent_or_dies(stage, trouble):
    flight = fly(**trouble)
    assert_down_early(flight, stage)
    assert flight.safety.home_miss_m < (0.3 if "tamper" in trouble else 1.0)


def test_it_flies_only_through_seen_space_and_retraces_its_trail_when_the_map_forgets_it():
    def short_sighted(space):
        return replace(space, free_to_m=np.minimum(space.free_to_m, space_map(unknown=lambda x, y: x > 5).free_to_m))

    def forgetting(inbox, flown_s):
        return [*inbox, space_map(unknown=lambda x, y: x > 1.5, correction=1)] if 32 < flown_s < 32.1 else inbox

    flight = fly(tamper=together(changing(SpaceMap, short_sighted), forgetting))
    assert_down_early(flight, "seen to be free")
    assert 3 < flight.truth.path_m[:, 0].max() < 4.5
    assert flight.safety.at_home


def through(aim_m):
    def mad(proposal):
        points_m = np.linspace(proposal.waypoints[0].position_m, aim_m, 30).tolist()
        return replace(proposal, waypoints=tuple(Waypoint(tuple(point), 0.0) for point in points_m))

    return changing(Proposal, lambda proposal: mad(proposal) if proposal.waypoints else proposal)


@pytest.mark.parametrize("aim_m", [(9.0, 0.0, 1.5), (-30.0, 0.0, 2.0), (0.0, 0.0, 30.0), (math.nan, 0.0, 2.0)])
def test_a_mad_planner_cannot_fly_it_into_the_target_or_away(aim_m):
    flight = fly(tamper=together(through(aim_m), ordering((28, Order.LAND))))
    assert flight.safety.troubles == [] and flight.safety.clearance_m > 0.5
    assert flight.truth.path_m[:, 2].max() < flight.plan.ceiling_m + 0.3


@pytest.mark.parametrize("steps", [StepMode.SMOOTH, StepMode.GO])
def test_a_tt_stops_before_a_wall_that_the_map_lacks(steps):
    empty = space_map()
    emptied = changing(SpaceMap, lambda space: replace(empty, stamp_s=space.stamp_s, correction=space.correction))
    blind_map = together(emptied, dropping(TargetLock))
    tamper = together(blind_map, through((9.0, 0.0, 1.4)), ordering((28, Order.LAND)))
    flight = fly("ext-keepalive", steps=steps, tamper=tamper)
    assert not flight.safety.collided and 0.4 < flight.safety.clearance_m < 1.2


@pytest.fixture(scope="module")
def first_battery():
    return fly("battery-stuck@8", battery_pct=41, seed=2)


def test_it_comes_home_on_its_reserve_though_the_gauge_sticks(first_battery):
    assert_down_early(first_battery, "battery")
    assert first_battery.safety.at_home
    assert 23 < 41 - first_battery.safety.flight_s * 14 / 60 < 32


def test_after_a_swap_it_waits_for_the_old_map_and_lands_where_this_flight_took_off(first_battery):
    ticks = itertools.count()

    def late_map(inbox, _):
        return inbox if next(ticks) >= 200 else [m for m in inbox if not isinstance(m, SpaceMap)]

    flight = fly(seed=2, laps=0.2, earlier=first_battery, tamper=late_map)
    assert flight.truth.takeoff_s > 199 * TICK_S
    assert math.hypot(*flight.truth.path_m[0, :2]) > 0.2
    assert flight.ended.completed and flight.safety.home_miss_m < 0.25


def test_after_a_swap_an_unknown_view_ends_the_flight_with_the_mend(first_battery):
    flight = fly(seed=2, earlier=first_battery, tamper=dropping(PoseEstimate))
    assert_down_early(flight, "did not recognise the old map")
    assert flight.safety.home_miss_m < 0.7
