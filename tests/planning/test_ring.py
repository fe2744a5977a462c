import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from app.geometry.aircraft import PALM_SIZED
from app.planning.orbit.policy import load_policy
from app.planning.scan.leg import NoWayOn
from app.planning.scan.ring import Ring
from app.planning.scan.ring_heights import highest_seen_m, ring_heights_m
from tests.planning.worlds import HUT_M, known_hut

ON_RING_M = np.array([1.5, 0, 2.1])


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.floats(0.3, 30), st.floats(2.2, 6), st.floats(3, 10))
def test_rings_leave_no_band_unseen_below_the_top_strip(height_m, standoff_m, ceiling_m):
    rings_m = np.array(ring_heights_m(height_m, standoff_m, ceiling_m))
    lows_m, highs_m = rings_m - PALM_SIZED.sees_below * standoff_m, rings_m + PALM_SIZED.sees_above * standoff_m
    assert lows_m[0] < 0.3
    assert (lows_m[1:] < highs_m[:-1]).all()
    assert highs_m[-1] >= min(height_m - 0.4, highest_seen_m(standoff_m, ceiling_m)) - 1e-6
    assert rings_m.max() < ceiling_m - 0.5


@pytest.mark.parametrize("policy", ["ddqn", "geometric"])
def test_barred_one_way_it_keeps_the_stand_off_the_other_way(policy):
    known, ring = known_hut(), Ring(load_policy(policy), 2.1, "Ring")
    for side in (-1, 1):
        points_m = ring.course(known, ON_RING_M).points_m
        assert side * points_m[-1, 1] > 1
        assert shapely.distance(HUT_M, shapely.points(points_m[:, :2])) == pytest.approx(3, abs=0.3)
        ring.blocked()
    assert ring.course(known, ON_RING_M) is None


def test_it_flies_the_part_that_an_earlier_flight_left_out():
    angles_rad = np.linspace(math.pi, 1.75 * math.pi, 30)
    views = [(6 + 4.3 * math.cos(angle), 4.3 * math.sin(angle), 2.1, angle - math.pi) for angle in angles_rad]
    ring = Ring(load_policy(), 2.1, "Ring")
    course = ring.course(known_hut(views=views), ON_RING_M)
    assert course.lapping and course.points_m[:, 1].min() > -0.3
    assert ring.progress == pytest.approx(0.38, abs=0.05)


def test_a_policy_that_gives_no_step_is_named_as_the_cause():
    class Silent:
        def step(self, points_m, position_m, standoff_m):
            return None

    with pytest.raises(NoWayOn, match="policy gave no step"):
        Ring(Silent(), 2.1, "Ring").course(known_hut(), ON_RING_M)
