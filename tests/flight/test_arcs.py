import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.drones.interface import CENTRED
from app.drones.tello.driver import TELLO
from app.flight.steering.arcs import Motion, are_safe, might_be_safe
from app.flight.steering.course import LONGEST_STEP_M, Course
from app.flight.steering.stick_choice import to_follow
from app.geometry.pose import wrap_rad
from app.geometry.turns import LARGEST_TURN_RAD
from tests.flight.test_airspace import airspace_of

LEARNT = np.diag([0.02, 0.02, 0.02, 0.008, 0.008, 0.015])
ON_RING = Motion(
    np.array([2.0, 0, 2]), np.array([0, -0.7, 0]), 0.0, 0.17, np.array([1.0, 1, 0, 0, 0, 1]), LEARNT, 1, 0.05, 0.1, 15.6
)
ORBIT = np.array([[0.12, -0.7, 0, 0.175]])  # 4 m round the target's centre.
OPEN = airspace_of()


def ring():
    angles_rad = math.pi + np.linspace(0, 2, 40)
    points_m = np.column_stack([6 + 4 * np.cos(angles_rad), 4 * np.sin(angles_rad), np.full(40, 2.0)])
    return Course(points_m, angles_rad - math.pi)


@settings(deadline=None, max_examples=30)
@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(-0.5, 0.5), st.floats(0.6, 1.4), st.floats(-0.1, 0.1))
def test_an_arc_is_where_small_steps_of_the_flight_model_lead(forward, left, turn, gain, drift):
    motion = replace(ON_RING, traits=np.array([gain, 2 - gain, 0, drift, 0, gain]), turn_radps=gain * turn)
    place, velocity, yaw_rad, step_s = 2 + 0j, -0.7j, 0.0, 0.01
    for _ in range(1500):
        yaw_rad += gain * turn * step_s
        velocity += (complex(gain * forward, (2 - gain) * left) * np.exp(1j * yaw_rad) - velocity) * step_s
        place += (velocity + drift) * step_s
    assert abs(motion.places_m(np.array([[forward, left, 0, turn]]), np.array([15.0]))[0, 0] - place) < 0.1


@pytest.mark.parametrize(
    ("motion", "sticks", "airspace", "safe"),
    [
        (ON_RING, ORBIT, OPEN, True),
        (ON_RING, ORBIT * (1, 1, 1, 0), OPEN, False),
        (ON_RING, ORBIT + np.array([0, 0, 0.3, 0]), OPEN, False),
        (ON_RING, ORBIT + np.array([0, 0, -0.1, 0]), OPEN, False),
        (ON_RING, ORBIT, airspace_of(unknown=lambda x, y: x > 9), False),
        (ON_RING, ORBIT, airspace_of(occupied_m=[(6, -4, 1)]), False),
        (replace(ON_RING, spreads=12 * LEARNT), ORBIT, OPEN, False),
        (replace(ON_RING, traits=np.array([1, 1, 0, 0, 0.25, 1])), ORBIT, OPEN, False),
        (replace(ON_RING, velocity_mps=np.array([2.6, 0, 0])), 0 * ORBIT, OPEN, False),
    ],
    ids=["orbit", "no turn", "ceiling", "floor", "unseen", "pole", "unlearnt", "wind", "momentum"],
)
def test_a_stick_is_safe_only_if_its_whole_arc_is(motion, sticks, airspace, safe):
    assert are_safe(motion, sticks, airspace)[0] == safe
    assert might_be_safe(motion, sticks, airspace)[0] or not safe


def test_the_less_of_the_ring_is_seen_the_slower_the_sticks():
    sights = [OPEN, *(airspace_of(unknown=lambda x, y, to_m=to_m: x > to_m) for to_m in (9, 5))]
    paces_mps = [to_follow(ring(), ON_RING, CENTRED, TELLO.stick_steps, each).pace_mps for each in sights]
    assert paces_mps[0] > 0.75 > paces_mps[1] > paces_mps[2]


@given(st.floats(-0.4, 0.4), st.floats(-0.4, 0.4), st.floats(-math.pi, math.pi))
def test_a_chord_is_always_on_offer_and_never_too_long_or_too_sharp(x_m, y_m, yaw_rad):
    position_m = np.array([2 + x_m, y_m, 2])
    chords = list(ring().chords(position_m, yaw_rad))
    assert chords
    for chord in chords:
        assert math.dist(chord.position_m, position_m) <= LONGEST_STEP_M
        assert abs(wrap_rad(chord.yaw_rad - yaw_rad)) <= LARGEST_TURN_RAD + 1e-9
