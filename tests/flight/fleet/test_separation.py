"""The guard, flown by points with a drone's lag and brakes."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from app.flight.fleet.berths import APART_M, LAYER_GAP_M, Pad
from app.flight.fleet.claims import Conduct, claims_of
from app.flight.fleet.separation import STILL, Own, in_the_column, intruders, keep_apart, step_aside
from app.messages import Duty, MemberStatus, vector3

STEP_S, LAG_S, ACCELERATION_MPS2 = 0.25, 0.5, 2.5
places = st.tuples(st.floats(-25, 25), st.floats(-25, 25))
errors = st.sampled_from([0.02, 1.5])


def anywhere(_):
    return True


class Dot:
    def __init__(self, number, position_m, error_m, velocity_mps=STILL, pad_m=(0.0, 0.0)):
        self.pad, self.error_m, self.duty = Pad(number, pad_m), error_m, Duty.WORKING
        self.position_m, self.velocity_mps = np.array(position_m, float), np.array(velocity_mps, float)
        self.speak(0.0)

    @property
    def own(self):
        return Own(vector3(self.position_m), vector3(self.velocity_mps), self.error_m)

    def speak(self, now_s):
        self.status = MemberStatus(now_s, self.duty, now_s, *self.own[:2], 0.0, self.error_m)

    def claims(self, dots, now_s):
        return [claim for dot in dots if dot is not self for claim in claims_of(dot.pad, dot.status, now_s)]

    def towards(self, goal_m, speed_mps=5.0):
        level_m = np.subtract(goal_m[:2], self.position_m[:2])
        level_mps = level_m * min(0.6, speed_mps / max(np.linalg.norm(level_m), 1e-9))
        return (*level_mps.tolist(), float(np.clip(0.7 * (goal_m[2] - self.position_m[2]), -1.5, 2.5)))

    def fly_to(self, goal_m, dots, now_s):
        verdict = keep_apart(self.own, self.towards(goal_m), self.claims(dots, now_s), complex(*goal_m[:2]), anywhere)
        self.move(verdict.velocity_mps)

    def move(self, velocity_mps):
        change_mps = (velocity_mps - self.velocity_mps) * STEP_S / LAG_S
        self.velocity_mps += change_mps / max(np.linalg.norm(change_mps) / (ACCELERATION_MPS2 * STEP_S), 1.0)
        self.position_m += self.velocity_mps * STEP_S


def least_gap_m(dots):
    return min(math.dist(one.position_m, other.position_m) for at, one in enumerate(dots) for other in dots[:at])


@settings(max_examples=8)
@given(st.lists(st.integers(0, 7), min_size=2, max_size=4, unique=True), errors)
def test_drones_that_cross_on_one_level_keep_apart_and_all_arrive(spokes, error_m):
    starts_m = [(25 * math.cos(spoke * math.tau / 8), 25 * math.sin(spoke * math.tau / 8), 30.0) for spoke in spokes]
    goals_m = [(-x_m, -y_m, z_m) for x_m, y_m, z_m in starts_m]
    dots = [Dot(number, start_m, error_m) for number, start_m in enumerate(starts_m)]
    for now_s in np.arange(0, 60, STEP_S):
        for dot, goal_m in zip(dots, goals_m, strict=True):
            dot.speak(now_s)
            dot.fly_to(goal_m, dots, now_s)
        assert least_gap_m(dots) > APART_M + 3 * error_m
        if all(math.dist(dot.position_m, goal_m) < 1 for dot, goal_m in zip(dots, goals_m, strict=True)):
            return
    pytest.fail("They wait for each other")


@settings(max_examples=12)
@given(st.lists(st.tuples(*[st.floats(-5, 5)] * 4), min_size=2, max_size=4), errors)
def test_land_all_brings_a_stack_of_drones_down_apart(states, error_m):
    dots = [
        Dot(layer, (x_m, y_m, 12 + LAYER_GAP_M * layer), error_m, (x_mps, y_mps, 0))
        for layer, (x_m, y_m, x_mps, y_mps) in enumerate(states)
    ]
    for now_s in np.arange(0, 45, STEP_S):
        for dot in dots:
            dot.speak(now_s)
        for dot in dots:
            if dot.duty is Duty.WORKING and in_the_column(dot.own, claims := dot.claims(dots, now_s)):
                assert now_s < 20
                dot.move(step_aside(dot.own, claims, anywhere))
            else:  # The higher ones fall faster, which is the worst case.
                dot.duty = Duty.LANDING if dot.position_m[2] > 0 else Duty.DOWN
                dot.move((0, 0, -0.7 - 0.4 * dot.pad.drone) if dot.duty is Duty.LANDING else STILL)
        assert least_gap_m(dots) > APART_M
    assert all(dot.duty is Duty.DOWN for dot in dots)


@settings(max_examples=12)
@given(places, places, st.sampled_from([-1, 1]), st.sampled_from(["lands", "returns"]), st.booleans())
def test_a_drone_clears_the_way_of_one_that_its_autopilot_flies(start_m, goal_m, layer, action, is_heard):
    pad_m, z_m = (-40.0, 0.0), 38.0 + LAYER_GAP_M * layer
    dots = lost, other = Dot(1, (0, 0, 38), 1.5, (3, 0, 0), pad_m), Dot(2, (*start_m, z_m), 1.5)
    for now_s in np.arange(0, 30, STEP_S):
        if is_heard:
            lost.duty = Duty.ADRIFT
            lost.speak(now_s)
        if now_s < 1:
            lost.move(lost.velocity_mps.copy())
        elif action == "lands":
            lost.move((0, 0, -1.5))
        else:
            is_high = lost.position_m[2] > 45
            lost.move(lost.towards((*(pad_m if is_high else lost.position_m[:2]), 46), speed_mps=10))
        other.fly_to((*goal_m, z_m), dots, now_s)
        assert least_gap_m(dots) > APART_M + 1.5


@given(places, st.floats(0, 60), st.tuples(*[st.floats(-8, 8)] * 2, st.floats(-1.5, 2.5)), st.sampled_from(Duty))
def test_a_drone_that_may_not_move_aside_only_ever_slows_down(place_m, z_m, wanted_mps, duty):
    other = Dot(1, (*place_m, z_m), 1.5)
    other.duty = duty
    other.speak(0.0)
    own, claims = Own((0, 0, 20), STILL, 1.5), claims_of(other.pad, other.status, 0.0)
    velocity_mps, _ = keep_apart(own, wanted_mps, claims, 9j, None)
    assert all(0 <= got * wanted <= wanted**2 for got, wanted in zip(velocity_mps, wanted_mps, strict=True))
    assert velocity_mps == STILL or not intruders(own, claims)


def test_a_dodge_keeps_inside_the_fence_while_there_is_room():
    other, fence_m = Dot(1, (-2, 0, 30), 1.5), shapely.box(-50, -50, 3, 50)
    own, claims = Own((0, 0, 30), STILL, 1.5), claims_of(other.pad, other.status, 0.0)
    assert keep_apart(own, STILL, claims, None, anywhere).velocity_mps[0] > 4
    x_mps, y_mps, _ = keep_apart(own, STILL, claims, None, fence_m.covers).velocity_mps
    assert x_mps < 1 and abs(y_mps) > 4


def test_a_silent_drones_claims_shrink_to_its_pad_and_then_lapse():
    lost = Dot(1, (100, 0, 38), 1.5)
    soon, later, in_the_end = (claims_of(lost.pad, lost.status, age_s) for age_s in (2, 100, 200))
    assert {claim.conduct for claim in soon} == {Conduct.SILENT} and intruders(Own((50, 5, 70), STILL, 1.5), soon)
    assert [claim.ground_m for claim in later] == [shapely.Point(0, 0)] and not in_the_end
