"""On depth that is ray-cast from a floor plan, so that no renderer is needed."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from app.drones.tello.driver import TELLO
from app.geometry.pose import Pose, level_camera, wrap_rad
from app.messages import Junction
from app.planning.corridors.key_points import KeyPointFinder

SMALL = TELLO.camera.resized(104, 78)
RAYS = SMALL.rays(np.stack(np.meshgrid(np.arange(SMALL.width), np.arange(SMALL.height)), axis=-1))
ARMS = {"ahead": (22, 0), "left": (10, 9), "right": (10, -9)}


def floor_m(arms, width_m=3.0):
    lines = [[(10, 0), end_m] for end_m in [(-2, 0), *(ARMS[arm] for arm in arms)]]
    return shapely.MultiLineString(lines).buffer(width_m / 2, cap_style="square")


def depth_m(open_m, pose):
    rays, eye_m = (RAYS @ pose.rotation.T).reshape(-1, 3), pose.translation
    depths_m = np.where(rays[:, 2] < 0, -eye_m[2] / rays[:, 2], np.inf)
    level = rays[:, 0] + 1j * rays[:, 1]
    for ring in shapely.get_rings(open_m.simplify(0)):
        corners_m = (shapely.get_coordinates(ring) - eye_m[:2]) @ [1, 1j]
        for start_m, wall_m in zip(corners_m, np.diff(corners_m), strict=False):
            reach_m = (start_m / wall_m).imag / ((level / wall_m).imag + 1e-12)
            share = ((reach_m * level - start_m) / wall_m).real
            depths_m = np.where((reach_m > 0) & (share >= 0) & (share <= 1), np.minimum(depths_m, reach_m), depths_m)
    return depths_m.reshape(RAYS.shape[:2])


def fly(finder, open_m, start_m=0j, yaw_rad=0.0, length_m=9.0, turned_rad=0.0, spoil=lambda depth_m: depth_m):
    """Gives what `add` said. The mission frame is turned against the floor plan's."""
    random, said = np.random.default_rng(0), []
    for place_m in start_m + np.exp(1j * yaw_rad) * np.arange(0, length_m, 0.5):
        position_m = np.array([place_m.real, place_m.imag, 1.2]) + random.normal(0, 0.1, 3)
        pose = level_camera(position_m, yaw_rad + random.normal(0, 0.08), TELLO.camera_tilt_down_rad)
        seen_m = spoil(depth_m(open_m, pose) * random.normal(1, 0.02, RAYS.shape[:2]))
        said.append(finder.add(TELLO.camera, Pose.from_turn((0, 0, turned_rad), np.zeros(3)) @ pose, seen_m))
    return said


def junctions(finder):
    return [point for point in finder.points if point.kind is not Junction.STRAIGHT]


@settings(max_examples=15)
@given(st.sets(st.sampled_from(sorted(ARMS)), min_size=1), st.floats(2, 4), st.floats(-math.pi, math.pi))
def test_a_junction_gets_its_kind_its_place_and_its_openings(arms, width_m, turned_rad):
    fly(finder := KeyPointFinder(), floor_m(arms, width_m), turned_rad=turned_rad)
    if arms == {"ahead"}:
        assert finder.points and not junctions(finder)
        return
    [found] = junctions(finder)
    assert found.kind is (Junction.TURN if len(arms) == 1 else Junction.CROSSROAD)
    assert abs(complex(*found.place_m) - 10 * np.exp(1j * turned_rad)) < 0.5
    true_rad = [math.pi, *(math.atan2(ARMS[arm][1], ARMS[arm][0] - 10) for arm in arms)]
    assert len(found.openings_rad) == len(true_rad)
    for yaw_rad in true_rad:
        assert min(abs(wrap_rad(each - yaw_rad - turned_rad)) for each in found.openings_rad) < 0.1


def test_a_junction_seen_from_two_sides_is_one():
    fly(finder := KeyPointFinder(), floor_m({"left", "ahead"}))
    fly(finder, floor_m({"left", "ahead"}), 10 + 9j, -math.pi / 2, 8)
    [found] = junctions(finder)
    assert sorted(np.round(np.array(found.openings_rad) / (math.pi / 2)) % 4) == [0, 1, 2]


def test_a_false_opening_is_voted_out_by_the_pictures_that_show_a_wall_there():
    fly(finder := KeyPointFinder(), floor_m({"left", "ahead"}), length_m=4.5)
    assert junctions(finder)
    assert any(fly(finder, floor_m({"ahead"}), 4.5 + 0j, length_m=4))
    assert not junctions(finder)


def test_a_dead_end_is_no_turn_and_an_open_yard_has_no_key_point():
    fly(finder := KeyPointFinder(), floor_m(set()))
    assert not junctions(finder)
    yard_m = shapely.box(-9, -12, 20, 12) - shapely.box(5, 2, 11, 6) - shapely.box(13, -4, 16, 1)
    assert not any(fly(KeyPointFinder(), yard_m, length_m=12))


@pytest.mark.parametrize("unknown", [0.0, math.nan])
def test_a_stretch_of_wall_without_depth_is_no_opening(unknown):
    def spoil(depth_m):
        depth_m[:, 15:35] = unknown
        return depth_m

    fly(finder := KeyPointFinder(), floor_m({"ahead"}), spoil=spoil)
    assert not junctions(finder)


@pytest.mark.filterwarnings("error")
@given(arrays(np.float32, (6, 8)), st.floats(-math.pi, math.pi))
def test_no_depth_and_no_tilt_upsets_it(depth_m, tilt_rad):
    assert not KeyPointFinder().add(TELLO.camera, level_camera(np.ones(3), 0.0, tilt_rad), depth_m)


def test_a_wide_hall_does_not_set_the_width_of_the_corridor_after_it():
    open_m = floor_m({"left"}, 2.4) | shapely.box(-14, -2.2, -2, 2.2)
    fly(finder := KeyPointFinder(), open_m, -12 + 0j, length_m=21)
    [found] = [each for each in junctions(finder) if each.place_m[0] > 0]  # Past the hall.
    assert found.kind is Junction.TURN and math.dist(found.place_m, (10, 0)) < 0.5
