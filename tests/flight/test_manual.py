"""The operator's sticks and the motor cut, through the real pilot and driver, against the simulator's truth."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from app.flight.limits.airspace import FLOOR_M, Airspace, Doubt
from app.flight.limits.barriers import barrier
from app.flight.orders import Orders
from app.flight.phases.dead_man import DEAD_MAN_S, DeadMan, Wish
from app.geometry.scan_plan import ScanPlan
from app.messages import FlightStatus, OperatorOrder, Order, Phase, PoseEstimate, SpaceMap, StickInput
from app.sim.links.unrendered import UnrenderedTello
from app.sim.options import Model
from tests.flight.rig import fly, held_arcs_m, obstacles_m, space_map
from tests.flight.test_pilot import changing, dropping, ordering, together

READY_S = 12.0  # The opening climb is over, and there is a map.


def holding(*spells, late_s=0.0):
    """Each spell is a start, an end and the sticks. They fall silent at its end, unless they are centred."""

    def operator(flown_s, now_s):
        return [StickInput(now_s - late_s, **axes) for start_s, end_s, axes in spells if start_s <= flown_s < end_s]

    return operator


def statuses(flight, start_s, end_s):
    return [each for each in flight.all(FlightStatus) if start_s <= each.stamp_s - flight.truth.takeoff_s < end_s]


def moved_m(flight, start_s, end_s):
    return math.dist(flight.place_at(start_s), flight.place_at(end_s))


def test_a_manual_mission_waits_follows_the_sticks_gently_stops_when_they_fall_silent_and_ends_complete():
    sticks = holding((20, 26, {"left": 0.4}), (32, 34, {"turn": -1.0}), (34, 35, {}))
    flight = fly(manual=True, operator=sticks, tamper=ordering((37, Order.LAND)))
    assert {each.phase for each in statuses(flight, READY_S, 37)} == {Phase.MANUAL}
    assert moved_m(flight, READY_S, 20) < 0.2
    forward_m, left_m, _ = flight.place_at(26) - flight.place_at(20)
    assert 0.3 < left_m < 6 * 0.4 * 0.7 and abs(forward_m) < 0.5
    centred_s = flight.sent("rc 0 0 0 0", 20.2)[0].stamp_s - flight.truth.takeoff_s
    assert centred_s == pytest.approx(26 + DEAD_MAN_S, abs=0.1)
    assert moved_m(flight, 26, 31) < 0.7 and moved_m(flight, 28.5, 31) < 0.15
    assert "fell silent" in statuses(flight, 27, 28)[0].detail
    yaws_rad = [flight.truth.place_at(flight.truth.takeoff_s + time_s)[1] for time_s in (32, 36)]
    assert 20 < math.degrees(yaws_rad[0] - yaws_rad[1]) < 60
    assert flight.ended.completed and flight.safety.troubles == []


def test_sticks_that_were_held_up_on_their_way_move_nothing():
    sticks = holding((READY_S, 21, {"left": 1.0}), late_s=DEAD_MAN_S + 0.1)
    flight = fly(manual=True, operator=sticks, tamper=ordering((21, Order.LAND)))
    assert moved_m(flight, READY_S, 21) < 0.2
    assert not flight.ended.completed


@pytest.mark.parametrize(
    ("axes", "limit"), [({"forward": 1.0}, "the target"), ({"forward": -1.0}, "the fence"), ({"up": 1.0}, "ceiling")]
)
def test_a_stick_that_is_never_let_go_stops_at_the_limit_and_says_which(axes, limit):
    flight = fly(manual=True, ceiling_m=3.0, operator=holding((0, 60, axes)), tamper=ordering((42, Order.LAND)))
    last = statuses(flight, 41, 42)[-1]
    assert last.blocked and limit in last.detail
    assert moved_m(flight, 10, 42) > 0.6
    assert flight.safety.troubles == [] and flight.safety.clearance_m > 0.5
    assert flight.truth.path_m[:, 2].max() < 3.1


def test_a_scan_is_taken_over_handed_back_and_resumed_and_no_held_stick_leads_into_anything():
    orders = ordering((22, Order.MANUAL), (34, Order.HOLD), (39, Order.RESUME))
    flight = fly(laps=0.4, operator=holding((24, 38, {"left": 0.8, "turn": -0.3})), tamper=orders)
    phases = [{each.phase for each in statuses(flight, *span)} for span in [(22.3, 34), (34.3, 39), (39.3, 42)]]
    assert phases == [{Phase.MANUAL}, {Phase.HOLDING}, {Phase.SCANNING}]
    assert moved_m(flight, 24, 34) > 1.5 and moved_m(flight, 36.5, 39) < 0.2
    assert flight.ended.completed and flight.safety.troubles == []
    arcs_m = held_arcs_m(flight).reshape(-1, 3)
    assert KDTree(obstacles_m("shed", 1)).query(arcs_m[::5])[0].min() > 0.5
    assert shapely.contains_xy(flight.plan.fence_m, *arcs_m[:, :2].T).all()


def test_unseen_space_is_flown_in_steps_so_that_a_dropped_link_carries_the_drone_no_further():
    def half_seen(space):
        return replace(space, free_to_m=np.minimum(space.free_to_m, space_map(unknown=lambda x, y: y > 1.2).free_to_m))

    sticks = holding((READY_S, 60, {"left": 1.0}))
    flight = fly("link-outage@26+60", manual=True, operator=sticks, tamper=changing(SpaceMap, half_seen))
    assert flight.place_at(26)[1] > 1.5
    assert "not been seen" in statuses(flight, 24, 25)[0].detail
    assert math.dist(flight.place_at(26)[:2], flight.truth.path_m[-1, :2]) < 0.8


def test_lost_tracking_and_a_return_outrank_the_sticks():
    orders = ordering((31, Order.RETURN), (31.5, Order.HOLD), (32, Order.MANUAL), (35, Order.RESUME))
    sticks = holding((READY_S, 99, {"left": 1.0}))
    flight = fly(manual=True, operator=sticks, tamper=together(dropping(PoseEstimate, 19, 26), orders))
    assert {(each.phase, each.detail) for each in statuses(flight, 23, 26)} == {(Phase.HOLDING, "Tracking is lost")}
    assert flight.place_at(26)[1] < flight.place_at(21)[1] + 0.5
    assert {(each.phase, each.steerable) for each in statuses(flight, 31.8, 35)} == {(Phase.HOLDING, False)}
    assert flight.safety.at_home and flight.ended.completed


class HardOfHearing(UnrenderedTello):
    lost = 0

    def send(self, data, now_s):
        self.lost += data == b"emergency"
        if data != b"emergency" or self.lost > 3:
            super().send(data, now_s)


@pytest.mark.parametrize(("at_s", "earlier"), [(3.0, ()), (9.5, ()), (9.5, [(9.0, Order.LAND)])])
def test_the_motor_cut_works_in_take_off_in_a_move_and_in_a_landing_though_datagrams_are_lost(at_s, earlier):
    flight = fly(model=Model.TELLO, link=HardOfHearing, tamper=ordering(*earlier, (at_s, Order.EMERGENCY)))
    assert flight.truth.motors_cut and flight.truth.landed_s - flight.truth.takeoff_s < at_s + 1.5
    assert {each.text for each in flight.sent("", at_s + 0.05)} == {"emergency"}
    assert (flight.ended.reason, flight.ended.completed) == ("The operator cut the motors.", False)


_AXIS = st.one_of(st.floats(-1, 1), st.floats())


@given(st.lists(st.tuples(st.floats(0, 0.4), st.one_of(st.floats(-0.3, 1), st.floats()), _AXIS), max_size=20))
def test_the_sticks_count_only_if_sound_newest_and_read_within_the_dead_mans_time(arrivals):
    dead_man, now_s, sound = DeadMan(), 0.0, []
    for gap_s, delay_s, forward in arrivals:
        now_s += gap_s
        dead_man.hear(StickInput(now_s - delay_s, forward), now_s)
        if abs(forward) <= 1 and now_s - delay_s <= now_s + 0.1:
            sound.append((now_s - delay_s, forward))
        stamp_s, newest = max(sound, key=lambda each: each[0], default=(-math.inf, 0.0))
        assert dead_man.wish(now_s) == Wish(newest if now_s - stamp_s <= DEAD_MAN_S else 0.0)
    assert dead_man.wish(now_s + 0.11 + DEAD_MAN_S) == Wish()


@given(st.lists(st.sampled_from(Order), max_size=8))
def test_the_sticks_are_never_kept_through_a_hold_nor_taken_after_a_return(given_orders):
    orders = Orders()
    for order in given_orders:
        before, orders = orders, orders.after(OperatorOrder(order))
        assert not (orders.manual and orders.hold)
        assert orders.manual <= before.manual or (order is Order.MANUAL and not before.go_home)
        assert bool(orders.land) >= bool(before.land) and bool(orders.go_home) >= bool(before.go_home)


@given(st.lists(st.tuples(st.floats(0, math.tau), st.sampled_from([-0.3, 0, 0.3]), st.integers(1, 25)), max_size=5))
def test_no_run_of_allowed_steps_reaches_a_limit_and_unseen_space_bars_none(runs):
    zone_m, pole_m = shapely.box(1, 2, 3, 4), (2.0, -2.0)
    plan = ScanPlan(shapely.box(5, -1, 7, 1), ceiling_m=3.0, no_fly_m=(zone_m,))
    airspace, place_m = Airspace(plan), np.array([0.0, 0.0, 1.8])
    airspace.see(space_map([(*pole_m, 0.6)], unknown=lambda x, y: x < np.inf))
    assert barrier(plan, airspace, place_m, np.array([0.5, 0, 1.8]), Doubt()) is None
    assert "no-fly" in barrier(plan, airspace, np.array([2.0, 1.0, 1.8]), np.array([2.0, 1.7, 1.8]), Doubt())
    for bearing_rad, up_m, steps in runs:
        for _ in range(steps):
            end_m = place_m + np.array([0.4 * math.cos(bearing_rad), 0.4 * math.sin(bearing_rad), up_m])
            place_m = place_m if barrier(plan, airspace, place_m, end_m, Doubt(0.1)) else end_m
            point = shapely.Point(place_m[:2])
            assert FLOOR_M <= place_m[2] <= plan.ceiling_m and math.dist(place_m[:2], pole_m) > 0.5
            assert plan.fence_m.contains(point) and zone_m.distance(point) > 0.2


@pytest.mark.parametrize(("start_m", "up_m", "slope"), [(0.8, -0.015, 0.0), (2.8, 0.015, 0.0), (0.8, 0.0, 0.03)])
def test_steps_that_each_rise_or_sink_by_a_hair_do_not_creep_through_the_floor_or_the_ceiling(start_m, up_m, slope):
    plan = ScanPlan(shapely.box(14, -1, 16, 1), ceiling_m=3.0)
    airspace, place_m = Airspace(plan), np.array([0.0, 0.0, start_m])
    airspace.see(space_map(ground=lambda x, y: slope * x))
    for _ in range(30):
        end_m = place_m + np.array([0.4, 0.0, up_m])
        place_m = place_m if barrier(plan, airspace, place_m, end_m, Doubt()) else end_m
    assert place_m[0] > 1 and place_m[2] - slope * place_m[0] > FLOOR_M - 0.11 and place_m[2] <= plan.ceiling_m
