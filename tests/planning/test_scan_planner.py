"""Whole laps under the DDQN, against the simulator's truth."""

import math

import numpy as np
import pytest
from shapely import Point

from app.flight.event_handler import StepMode
from app.messages import Proposal, TargetLock
from app.planning.framing import ring_height_m
from app.planning.lap import Lap
from app.sim.scenes.catalogue import build_scene
from tests.flight.closed_loop import box_triangles_m, fly, save_scene


def assert_good_lap(flight):
    assert flight.ended.completed, flight.ended.reason
    assert flight.laps >= 1
    assert flight.clearance_m > 0.7
    assert flight.home_miss_m < 0.5


def test_it_laps_the_shed_in_few_moves_and_small_turns():
    flight = fly("shed", 0, misplaced_m=1.5)
    assert_good_lap(flight)
    words = [sent.text.split() for sent in flight.commands]
    assert sum(verb == "go" for verb, *_ in words) < 30
    assert max(int(rest[0]) for verb, *rest in words if verb in ("cw", "ccw")) <= 38
    assert flight.all(TargetLock)[-1].height_m == pytest.approx(2.4, abs=0.25)
    progress = [proposal.progress for proposal in flight.all(Proposal)]
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_the_papers_steps_lap_the_trailer_and_dodge_a_post_on_the_ring():
    assert_good_lap(
        fly("trailer", 1, steps=StepMode.PAPER, extra_triangles_m=[box_triangles_m((9.5, 10), (2, 2.5), 4)])
    )


def test_it_sees_the_inner_wall_of_an_l_before_it_gets_there(tmp_path):
    arms_m = box_triangles_m((0, 7), (0, 1.5), 2.5), box_triangles_m((0, 1.5), (1.5, 7), 2.5)
    assert_good_lap(fly(save_scene(tmp_path / "l.glb", *arms_m), 1))


def test_it_does_not_cut_through_walls_that_give_no_depth(tmp_path):
    scene = save_scene(tmp_path / "barn.glb", box_triangles_m((0, 9), (0, 4), 3))
    centre_m = build_scene(scene, 0).centre_m

    def ground_and_gables(points_m):
        return (points_m[:, 2] == 0) | (np.linalg.norm(points_m[:, :2] - centre_m, axis=1) > 4)

    assert_good_lap(fly(scene, 0, has_texture=ground_and_gables))


def test_with_nothing_in_the_region_it_looks_about_and_comes_home():
    flight = fly(region_m=Point(9, 0).buffer(1.5), has_texture=lambda points_m: points_m[:, 2] == 0)
    assert "Nothing was found" in flight.ended.reason
    assert not flight.ended.completed
    assert flight.home_miss_m < 0.5


@pytest.mark.parametrize(
    ("target_m", "standoff_m", "ring_m"), [(2.4, 3, 2.1), (1.0, 3, 2.1), (1.0, 1.5, 1.5), (6, 3, 3.7), (20, 3, 5.4)]
)
def test_the_rings_height(target_m, standoff_m, ring_m):
    assert ring_height_m(target_m, standoff_m, ceiling_m=6) == pytest.approx(ring_m, abs=0.05)


def test_to_and_fro_is_no_progress_and_narrows_the_stand_off_for_a_while():
    lap = Lap(3.0)
    for step in range(13):
        lap.reach(np.array([0.0, step % 2]), instead_of_last=False)
        lap.measure(np.array([6.0, 0.0]))
    assert lap.progress < 0.05
    assert lap.standoff_m == pytest.approx(2.1)
    for angle_rad in np.linspace(0, 1.05 * math.tau, 30):
        assert not lap.closed
        lap.reach(np.array([6 - 6 * math.cos(angle_rad), -6 * math.sin(angle_rad)]), instead_of_last=False)
        lap.measure(np.array([6.0, 0.0]))
    assert lap.closed
    assert lap.standoff_m == 3.0
