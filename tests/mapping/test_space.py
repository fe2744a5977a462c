import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.space.room import Room
from app.mapping.space.voxels import Space, State
from tests.mapping.sights import HUT, PLAN, climb, ring, seen, sight

AHEAD = [((0, across_m, 2.1), 0.0) for across_m in (-0.6, -0.3, 0.3, 0.6)]


def column(space, x_m, y_m):
    return tuple(((np.array([x_m, y_m]) - space.origin_m[:2]) // space.cell_m).astype(int))


def free_to_m(space, x_m, y_m):
    return space.columns(0, 0).free_to_m[column(space, x_m, y_m)]


def room(space):
    return Room(space.columns(0, 0), PLAN.fence_m)


def test_before_any_sight_only_the_takeoff_circle_is_free():
    space = Space(PLAN)
    free = space.columns(0, 0).free_to_m > 0
    assert free.sum() * space.cell_m**2 == pytest.approx(math.pi * 2**2, rel=0.03)
    assert free_to_m(space, 1.3, 1.3) == np.inf
    assert not space.states().any()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    corner=st.tuples(st.floats(2.5, 7), st.floats(-2, 2), st.floats(-1, 2)),
    size=st.tuples(st.floats(0.15, 2), st.floats(0.15, 2), st.floats(0.15, 3)),
    height_m=st.floats(0.8, 4),
    yaw_rad=st.floats(-0.5, 0.5),
    width_px=st.sampled_from([64, 104]),
)
def test_no_voxel_that_touches_a_box_is_ever_freed(corner, size, height_m, yaw_rad, width_px):
    box = np.array([corner, np.add(corner, size)])
    space = Space(PLAN)
    camera = Camera.centred(width_px, width_px * 3 // 4, 0.96 * width_px)
    space.add(sight([box], (0, 0, height_m), yaw_rad, camera=camera))
    lows_m = space.origin_m + space.cell_m * np.argwhere(space.states() == State.FREE)
    assert len(lows_m) > 100
    slack_m = 0.07  # Half a pixel at the far end.
    assert not np.all((lows_m + space.cell_m > box[0] + slack_m) & (lows_m < box[1] - slack_m), axis=1).any()


@pytest.mark.parametrize("top_m", [1.9, 2.1, 2.3])
def test_the_circle_joins_up_with_what_is_seen_from_the_top_of_the_climb(top_m):
    space = seen([HUT], [((0, 0, top_m), yaw_rad) for yaw_rad in (0, -0.5, -1.0, -1.5)])
    assert room(space).way(np.array([0, 0, 2.1]), np.array([3, -3, 2.1]), clearance_m=1.0) is not None


def test_a_lap_frees_its_ring_and_not_the_inside_of_the_target():
    space = seen([HUT], ring())
    assert room(space).free_m(np.array([place for place, _ in ring()])).min() >= 0.8
    assert free_to_m(space, 6, 0) == -np.inf
    assert free_to_m(space, 6, 3) == np.inf


def test_a_hole_in_the_clear_range_keeps_its_ray_unknown():
    whole = sight([], (0, 0, 2.1), 0.0)
    known = np.ones_like(whole.clear_m)
    known[:, 48] = 0
    space = Space(PLAN)
    space.add(replace(whole, depth_m=whole.depth_m * known, clear_m=whole.clear_m * known))
    assert free_to_m(space, 5, -0.02) == -np.inf
    assert free_to_m(space, 5, 1) == np.inf


def test_a_pole_seen_once_from_near_outlasts_many_far_views_that_miss_it():
    space = seen([((4, 0.05, 0), (4.1, 0.15, 4))], [((0, 0, 2.1), 0.0)])
    for _ in range(8):
        space.add(sight([], (12, 0, 2.1), math.pi))
    assert room(space).free_m(np.array([4.05, 0.1, 2.1])) == 0


def test_a_pole_counts_at_once_in_space_that_was_often_freed():
    space = seen([], AHEAD * 3)
    space.add(sight([((7, 0.05, 0), (7.1, 0.15, 4))], (0, 0, 2.1), 0.0))
    assert room(space).unblocked_m(np.array([7.05, 0.1, 2.1])) == 0


def test_a_person_who_walked_by_is_cleared_by_later_views():
    space = seen([((3.5, 0, 0), (3.8, 0.5, 1.8))], AHEAD[:1])
    assert room(space).unblocked_m(np.array([3.5, 0.25, 2.1])) == 0
    for view in AHEAD:
        space.add(sight([], *view))
    assert room(space).free_m(np.array([3.5, 0.25, 2.1])) > 1


def test_a_floating_pocket_is_filled():
    whole = sight([], (0, 0, 2.1), 0.0)
    clear_m = whole.clear_m.copy()
    clear_m[28, 48] = 0
    space = Space(PLAN)
    space.add(replace(whole, depth_m=whole.depth_m * (clear_m > 0), clear_m=clear_m))
    assert free_to_m(space, 5.1, -0.02) < 1.6  # The blind ray is no pocket.
    sideways = sight([], (5.1, -5, 2.1), math.pi / 2)
    known = np.ones_like(clear_m)
    known[28, 48] = 0
    space.add(replace(sideways, depth_m=sideways.depth_m * known, clear_m=sideways.clear_m * known))
    assert (space.states()[column(space, 5.1, -0.02)][-34:-28] == State.UNKNOWN).any()
    assert free_to_m(space, 5.1, -0.02) == np.inf


@pytest.mark.parametrize(("slope", "grass_m"), [((0.09, 0), 0), ((-0.12, 0.1), 0), ((0, 0), 0.45)])
def test_sloping_ground_and_long_grass_are_no_obstacles(slope, grass_m):
    views = [((x, y, z + slope[0] * x + slope[1] * y), yaw) for (x, y, z), yaw in climb() + ring(24)]
    space = seen([((5, -1.5, -2), (7, 1.5, 3))], views, slope=slope, ground_m=grass_m)
    columns = space.columns(0, 0)
    centres_m = room(space).centres_m
    from_target_m = np.linalg.norm(centres_m - (6, 0), axis=-1)
    assert np.abs(columns.ground_m - centres_m @ slope - grass_m)[from_target_m < 6].max() < 0.25
    assert np.isinf(columns.occupied_from_m[from_target_m > 2.2]).all()
    assert np.mean(columns.free_to_m[(from_target_m > 3.1) & (from_target_m < 4.5)] > 3) > 0.97


def test_a_low_flat_roof_is_not_taken_for_the_ground():
    space = seen([((4, -2, 0), (8, 2, 0.7))], ring())
    assert abs(space.ground_m()[column(space, 6, 0)]) < 0.2
    assert room(space).unblocked_m(np.array([6, 0, 3.0])) == 0


def test_no_climb_is_presumed_beside_a_tree_whose_top_was_not_seen():
    trunk, crown = ((5, -5.2, 0), (5.3, -4.9, 4)), ((3, -7, 4), (7.3, -3, 6))
    space = seen([trunk, crown], [((5, 0, 2.1), -math.pi / 2 + turn) for turn in (-0.4, 0, 0.4)])
    assert 2.2 < free_to_m(space, 5.9, -3.3) < 4
    assert free_to_m(space, 7.9, -3.3) == np.inf


def test_the_guard_is_narrower_round_the_target():
    space = seen([((5, -1, 0), (7, 1, 7))], climb() + ring())
    assert free_to_m(space, 6, 1.7) < 4
    assert free_to_m(space, 6, 2.6) == np.inf


def test_nothing_solid_is_passed_under():
    space = seen([((7, -0.5, 2.8), (7.4, 0.5, 3.3))], AHEAD)
    assert room(space).unblocked_m(np.array([7.1, 0, 1.2])) == 0


def test_what_is_measured_in_the_takeoff_circle_is_not_presumed_away():
    space = seen([((1.6, -0.1, 0), (1.8, 0.1, 3))], climb())
    assert room(space).free_m(np.array([1.3, 0, 2.1])) < 0.4


def test_a_sight_that_is_not_a_number_frees_nothing():
    good = sight([], (0, 0, 2.1), 0.0)
    space = Space(PLAN)
    space.add(replace(good, mission_from_camera=Pose(np.eye(3), np.full(3, np.nan))))
    space.add(replace(good, depth_m=good.depth_m * np.nan, clear_m=good.clear_m * np.nan))
    assert not space.states().any()
