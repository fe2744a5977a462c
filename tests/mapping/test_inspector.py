import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from app.geometry.pose import Pose
from app.geometry.scan_plan import ScanPlan
from app.mapping.space.voxels import Space
from app.mapping.target.inspector import Inspector
from app.messages import Grade
from tests.mapping.yards import Yard, arc, box, drawn

SHED = box((5, 7), (-1.5, 1.5), (0, 2.3))
FOOTPRINT_M = shapely.box(5, -1.5, 7, 1.5)
LAP, HIGH_LAP = arc(), arc(height_m=3.9, radius_m=3.5)
NEIGHBOURS = box((5, 7), (5.2, 8), (0, 2.8)), box((9.3, 9.5), (-1, -0.8), (0, 5)), box((4, 5), (-3.9, -3), (0, 1.5))


class Flight:
    def __init__(self, region_m, **plan_fields):
        plan = ScanPlan(region_m, **plan_fields)
        self._space, self._inspector = Space(plan), Inspector(plan)

    def see(self, sights):
        for sight in sights:
            self._space.add(sight)
            self._inspector.add(sight)
        return self._inspector.report(self._space, 1.0, 0)


def area_m2(coverage, grade):
    return coverage.areas_m2[coverage.grades == grade].sum()


@cache
def among_neighbours():
    return Yard(SHED, *NEIGHBOURS).sights(arc(0, 150))


@pytest.mark.parametrize(
    ("target", "conditions", "modesty"),
    [
        pytest.param(SHED, {}, 0.1, id="a shed"),
        pytest.param(SHED, {"plain_below_m": 1.8}, 0.18, id="plain walls"),
        pytest.param(box((5, 7), (-1.5, 1.5), (0, 2.8)), {"slope": 0.087}, 0.1, id="a slope"),
        pytest.param(box((5, 7), (-1.5, 1.5), (0.4, 2.3)), {}, 0.15, id="on wheels"),
    ],
)
def test_the_share_follows_the_true_recall_and_the_unseen_shrinks_to_nothing(target, conditions, modesty):
    """The share falls short while a top is unseen or a wall is plain, and where wheels and legs may be hidden."""
    yard, flight, slope = Yard(target, **conditions), Flight(drawn(target)), conditions.get("slope", 0)
    poses = arc(slope=slope) + arc(height_m=3.9, radius_m=3.5, slope=slope)
    sights = yard.sights(poses)
    for end in range(24, len(poses) + 1, 24):
        _, coverage = flight.see(sights[end - 24 : end])
        assert -modesty < coverage.share - yard.recall(poses[:end]) < 0.05
    assert coverage.share > 0.89
    assert area_m2(coverage, Grade.UNSEEN) < 0.3
    assert coverage.top_seen
    assert coverage.points_m[:, 2].max() == pytest.approx(target.bounds[1, 2], abs=0.15)
    assert len(coverage.views) == len(poses)


def test_the_far_side_is_closed_by_unseen_patches_that_face_outwards():
    lock, coverage = Flight(drawn(SHED)).see(Yard(SHED).sights(arc(-15, 15)))
    guessed_m = shapely.multipoints(coverage.points_m[:, :2]).convex_hull
    assert guessed_m.hausdorff_distance(FOOTPRINT_M) < 1.4
    assert guessed_m.buffer(0.2).contains(FOOTPRINT_M)
    assert FOOTPRINT_M.buffer(0.4).contains(shapely.Polygon(lock.outline_m))
    outwards = np.sum((coverage.points_m - (6, 0, 1)) * coverage.normals, axis=1) > 0
    assert outwards.mean() > 0.95
    assert np.mean(coverage.grades[coverage.points_m[:, 0] > 5.5] == Grade.UNSEEN) > 0.99
    assert area_m2(coverage, Grade.GOOD) == pytest.approx(3 * 2.2, rel=0.25)


@pytest.mark.parametrize("height_m", [None, 5.0])
def test_a_tower_is_not_covered_until_its_top_is_seen(height_m):
    yard = Yard(box((5, 7), (-1, 1), (0, 5)))
    flight = Flight(drawn(yard.target), height_m=height_m)
    _, low = flight.see(yard.sights(LAP))
    assert not low.top_seen
    assert low.share == pytest.approx(yard.recall(LAP), abs=0.07)
    lock, high = flight.see(yard.sights(arc(height_m=3.8) + arc(height_m=5.4)))
    assert high.top_seen
    assert lock.height_m == pytest.approx(5, abs=0.1)


def test_a_glimpse_into_a_hollow_tells_of_walls_that_go_down_to_the_ground():
    yard = Yard(trimesh.creation.annulus(1.2, 1.5, 2.6).apply_translation((6, 0, 1.3)))
    poses = LAP + arc(height_m=3.4)
    _, coverage = Flight(drawn(yard.target)).see(yard.sights(poses))
    assert yard.recall(poses) < 0.8
    assert coverage.share == pytest.approx(yard.recall(poses), abs=0.07)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.floats(-15, 15), st.floats(0, 1.5), st.floats(0, math.tau))
def test_a_misplaced_region_keeps_its_lock_on_the_shed_and_off_its_neighbours(turn_deg, shift_m, bearing_rad):
    flight = Flight(drawn(SHED, turn_deg, (shift_m * math.cos(bearing_rad), shift_m * math.sin(bearing_rad))))
    for first in range(0, 20, 5):
        lock, _ = flight.see(among_neighbours()[first : first + 5])
        assert FOOTPRINT_M.buffer(0.5).contains(shapely.Polygon(lock.outline_m))
    assert shapely.Polygon(lock.outline_m).area > 0.8 * FOOTPRINT_M.area


def test_a_long_wall_behind_the_target_is_neither_part_of_it_nor_hides_any():
    yard = Yard(SHED, box((7, 7.3), (-9, 9), (0, 2.8)))
    poses = arc(-75, 76) + arc(-75, 76, height_m=3.9, radius_m=3.5)
    lock, coverage = Flight(drawn(SHED)).see(yard.sights(poses))
    assert shapely.Polygon(lock.outline_m).hausdorff_distance(FOOTPRINT_M) < 0.5
    assert coverage.share == pytest.approx(yard.recall(poses), abs=0.07)


def test_a_fence_that_starts_at_the_target_is_cut_off_near_the_region():
    lock, _ = Flight(drawn(SHED)).see(Yard(SHED, box((6, 6.1), (1.5, 12), (0, 1.2))).sights(LAP))
    assert shapely.Polygon(lock.outline_m).buffer(0.1).contains(FOOTPRINT_M)
    assert lock.outline_m[:, 1].max() < 3.3


def test_someone_who_walks_away_leaves_no_ghost():
    visited = Yard(SHED, box((4.5, 4.9), (-0.2, 0.2), (0, 1.8))).sights(LAP[:2])
    lock, coverage = Flight(drawn(SHED)).see(visited + Yard(SHED).sights(LAP[2:] + HIGH_LAP))
    assert lock.outline_m[:, 0].min() > 4.7
    assert coverage.share > 0.93


def test_an_empty_region_and_broken_sights_give_no_target():
    sights = Yard(box((5, 7), (9, 11), (0, 2))).sights(LAP[::4])
    wild_m = np.resize(np.float32([np.nan, np.inf, -1]), sights[0].depth_m.shape)
    lost = Pose(np.eye(3), np.full(3, np.nan))
    broken = [replace(sights[0], depth_m=wild_m, clear_m=wild_m), replace(sights[0], mission_from_camera=lost)]
    assert Flight(drawn(SHED)).see([]) == Flight(drawn(SHED)).see(sights + broken) == []
