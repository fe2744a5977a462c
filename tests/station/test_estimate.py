from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Point

from app.errors import BadInput
from app.flight.safety.rules import Limits
from app.geometry.scan_plan import ScanPlan
from app.missions.scan.estimate import estimate

SHED = ScanPlan(Point(6, 0).buffer(2.5))


def told(**changes):
    return " ".join(estimate(replace(SHED, **changes)).lines())


def test_a_shed_takes_one_ring_and_a_few_minutes_of_one_battery():
    expected = estimate(SHED)
    assert (len(expected.rings_m), expected.batteries) == (1, 1)
    assert 1.5 < expected.minutes < 3.5


def test_it_says_what_it_presumes_and_what_will_be_missed():
    assert "presumes a target 2.5 m tall" in told()
    assert "above 5.9 m will be missed" in told()
    assert not any(word in told(height_m=3) for word in ("presumes", "miss"))
    assert "cannot look down on the roof" in told(height_m=5.7)
    assert "The top 2.1 m of the target, all above 5.9 m, will be missed, as a Tello" in told(height_m=8)
    assert "as the ceiling is set to 3 m" in told(height_m=4, ceiling_m=3)
    assert "may drift above 6 m" in told(height_m=9, ceiling_m=12)


def test_a_target_beyond_a_batterys_reach_is_refused():
    with pytest.raises(BadInput, match="Take off nearer"):
        estimate(ScanPlan(Point(95, 0).buffer(2), reserve_pct=50))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(radius_m=st.floats(0.5, 8), standoff_m=st.floats(1, 6), height_m=st.floats(0.2, 29), reserve=st.floats(15, 60))
def test_the_batteries_hold_the_minutes_and_a_taller_target_is_no_quicker(radius_m, standoff_m, height_m, reserve):
    plan = ScanPlan(Point(radius_m + 3, 0).buffer(radius_m), standoff_m, height_m, reserve_pct=reserve)
    expected = estimate(plan)
    assert 60 * expected.minutes * Limits.drain_pct_per_s <= expected.batteries * (100 - reserve) + 1e-6
    assert estimate(replace(plan, height_m=height_m + 1)).minutes >= expected.minutes
    assert max(expected.rings_m) < plan.ceiling_m
