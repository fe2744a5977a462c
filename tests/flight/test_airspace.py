import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from app.flight.limits.airspace import CLEARANCE_M, Airspace, Doubt
from app.flight.limits.trail import Trail
from app.geometry.paths import resampled
from app.geometry.scan_plan import ScanPlan
from app.messages import TargetLock
from tests.flight.rig import space_map

PLAN = ScanPlan(shapely.box(5, -1, 7, 1))
POLE_M = np.array([3.1, -3.1, 1.0])
CELL_SLACK_M = 0.2


def airspace_of(**map_fields):
    airspace = Airspace(PLAN)
    airspace.see(space_map(**map_fields))
    airspace.keep_out_of(TargetLock(np.array(PLAN.region_m.exterior.coords), 2.0))
    return airspace


YARD = airspace_of(occupied_m=[POLE_M], unknown=lambda x, y: y > 4)


def objection(start_m, end_m, airspace=YARD, doubt_m=0.0, trail=None):
    return airspace.objection(np.array(start_m, float), np.array(end_m, float), Doubt(doubt_m), trail)


@pytest.mark.parametrize(
    ("start_m", "end_m", "word"),
    [
        ((0, 0, 2), (2, -1, 2), None),
        ((0, 0, 5.5), (0, 0, 6.2), "ceiling"),
        ((0, 0, 6.5), (0, 0, 6.2), None),
        ((0, 0, 1), (1, 0, 0.5), "ground"),
        ((0, 0, 2), (-2.6, 0, 2), "fence"),
        ((3, 0, 5), (5.5, 0, 5), "in the way"),
        ((2, -3, 2), (4.2, -3, 2), "in the way"),
        ((3, 2, 2), (3, 3.6, 2), "seen to be free"),
        ((3.1, -2.6, 2), (3.1, -1.8, 2), None),
        ((3.1, -2.6, 2), (3.1, -4.5, 2), "in the way"),
    ],
)
def test_each_limit(start_m, end_m, word):
    found = objection(start_m, end_m)
    assert found is None if word is None else word in found


def test_there_is_no_move_without_a_map():
    assert "no map" in objection((0, 0, 2), (0.5, 0, 2), Airspace(PLAN))


def test_the_floor_follows_the_ground():
    assert "ground" in objection((0, 0, 1), (2.8, 0, 1), airspace_of(ground=lambda x, y: 0.2 * x))


def test_doubt_needs_room():
    line_m = (1, -1.8, 2), (3.5, -1.8, 2)
    assert objection(*line_m, doubt_m=0.3) is None
    assert "uncertain" in objection(*line_m, doubt_m=1.0)


def test_a_map_that_turns_bad_round_the_drone_leaves_it_its_trail():
    trail, swallowed = Trail(), airspace_of(unknown=lambda x, y: x > 1)
    for x in np.arange(0, 2.1, 0.1):
        trail.visit(np.array([x, 0, 2]))
    assert objection((2, 0, 2), (0, 0, 2), swallowed) is not None
    assert objection((2, 0, 2), (0, 0, 2), swallowed, trail=trail) is None
    assert objection((2, 0, 2), (2, 2, 2), swallowed, trail=trail) is not None
    assert swallowed.escape_m(np.array([2.0, 0, 2]), Doubt(), trail)[0] < 1


def test_what_the_range_finder_met_is_avoided_for_a_while():
    airspace = airspace_of()
    airspace.feel(np.array([1.2, 0, 2]), now_s=0)
    assert "in the way" in objection((0, 0, 2), (1, 0, 2), airspace)
    airspace.forget(now_s=20)
    assert objection((0, 0, 2), (1, 0, 2), airspace) is None


def test_the_trail_back_leaves_out_its_loops():
    trail = Trail()
    for point_m in resampled(np.array([(0, 0, 2), (3, 0, 2), (3, 3, 2), (2, 3, 2), (2, -2, 2)], float), 0.1):
        trail.visit(point_m)
    back_m = trail.back_m(np.array([2.0, -2, 2]))
    assert back_m[:, 1].max() < 0.5 and math.dist(back_m[-1], (0, 0, 2)) < 0.01


near_the_pole = st.tuples(st.floats(1.5, 4.5), st.floats(-4.5, -1.5), st.just(2.0))


@settings(deadline=None)
@given(near_the_pole, near_the_pole)
def test_no_move_comes_within_the_clearance_unless_it_gets_away(start_m, end_m):
    if objection(start_m, end_m) is None:
        pole_m = shapely.Point(POLE_M[:2])
        allowed_m = min(CLEARANCE_M, pole_m.distance(shapely.Point(start_m[:2])) - CELL_SLACK_M)
        assert pole_m.distance(shapely.LineString([start_m[:2], end_m[:2]])) > allowed_m - CELL_SLACK_M


def test_a_correction_widens_the_clearance_until_the_map_has_followed():
    airspace = airspace_of()
    airspace.note_pose(correction=1, jump_m=0.5)
    airspace.note_pose(correction=1, jump_m=0.02)
    assert airspace.clearance_m == pytest.approx(CLEARANCE_M + 0.6)
    airspace.see(space_map(correction=1))
    assert airspace.clearance_m == CLEARANCE_M
