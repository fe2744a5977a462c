import math
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
import shapely
import trimesh

from app.drones.light import DIM_PCT, brightness_pct
from app.drones.simulated import SUGGESTED_GOALS_M
from app.errors import BadInput
from app.geometry.camera import Camera
from app.geometry.goto_plan import GotoPlan
from app.geometry.pose import level_camera
from app.messages import Junction
from app.sim.clearance import least_distance_m
from app.sim.render.renderer import Renderer
from app.sim.scenes.catalogue import PLACES, build_scene
from app.sim.scenes.random_places import random_place, random_spot_m
from app.sim.scenes.scene import Scene
from app.sim.scenes.shapes import box
from benchmarks.shortest import shortest_m
from tests.sim.flying import airborne

AHEAD, UP = np.eye(3)[[0, 2]]


def gap_m(scene, point_m):
    return least_distance_m(np.array([point_m, point_m], float), scene.obstacle_triangles_m)


@pytest.mark.parametrize("name", PLACES)
def test_a_place_has_its_suggested_goals_and_room_at_both_ends(name):
    scene = build_scene(name, 1)
    assert scene.goals_m == SUGGESTED_GOALS_M.get(name, ())
    assert gap_m(scene, (0, 0, 1.0)) >= 2
    assert all(gap_m(scene, goal_m) >= 1.2 for goal_m in scene.goals_m)


def test_the_maze_is_the_papers_and_the_straight_way_is_a_dead_end():
    maze, mirrored = build_scene("maze", 0), build_scene("maze", 1)
    assert Counter(point.kind for point in maze.junctions) == {Junction.TURN: 4, Junction.CROSSROAD: 2}
    assert {(x_m, -y_m) for x_m, y_m in (p.place_m for p in maze.junctions)} == {p.place_m for p in mirrored.junctions}
    for point in maze.junctions:
        for yaw_rad in np.arange(-1, 3) * math.pi / 2:
            way = np.array([math.cos(yaw_rad), math.sin(yaw_rad), 0])
            assert (maze.range_m(np.array([*point.place_m, 1.2]), way, 3) is None) == (yaw_rad in point.openings_rad)
    assert maze.range_m(1.2 * UP, AHEAD, 30) == pytest.approx(13.2, abs=0.25)
    assert GotoPlan(maze.goals_m[0]).fence_m.contains(maze.open_m)
    assert shortest_m(maze, maze.goals_m[0]) == pytest.approx(30, abs=1)
    assert shortest_m(maze, (12, 3, 1.2)) == math.inf


def test_the_shortest_way_goes_taut_round_a_wall_and_straight_over_it():
    scene = Scene(0, box("stone", (4, 6), (-3, 5), (0, 2)), [], UP)
    assert shortest_m(scene, (10, 0, 1), clearance_m=0.001) == pytest.approx(5 + 2 + 5, abs=0.02)
    assert shortest_m(scene, (10, 0, 1)) == pytest.approx(12.4, abs=0.05)
    assert shortest_m(scene, (10, 0, 3)) == pytest.approx(10)


def test_indoors_there_is_light_enough_and_no_sky():
    with closing(Renderer(build_scene("maze", 1), Camera.centred(96, 72, focal_px=60.0))) as renderer:
        for yaw_rad in range(6):
            assert brightness_pct(renderer.draw(level_camera([7, 0, 1.2], yaw_rad))[..., :3]) > DIM_PCT
            assert renderer.depth_m().max() < 12


def test_indoors_the_floor_is_ground_and_the_ceiling_is_not():
    client = airborne(scene="maze").do("forward 300")
    assert client.state["tof"] == pytest.approx(100 * client.position_m[2], abs=4)
    assert client.do("land").position_m[2] == pytest.approx(0.03, abs=0.01)
    assert not client.truth.collided
    assert client.do("takeoff", "up 300").truth.collided


def test_a_roof_is_a_floor_from_above_and_landing_on_it_counts_as_a_collision():
    client = airborne(scene="roofed-u-small").do("back 500", "up 450", "forward 500")
    assert client.state["tof"] == pytest.approx(100 * (client.position_m[2] - 4), abs=4)
    assert not client.truth.collided
    assert client.do("land").position_m[2] == pytest.approx(4.03, abs=0.01)
    assert client.truth.collided


@pytest.mark.parametrize("seed", range(7))
def test_a_random_place_has_open_spots_for_a_camera(seed):
    scene, rng = random_place(seed), np.random.default_rng(0)
    assert gap_m(scene, (0, 0, 1.0)) > 0.3
    for _ in range(5):
        spot_m = random_spot_m(scene, rng)
        assert shapely.contains_xy(scene.open_m, *spot_m[:2])
        assert scene.ceiling_m is None or scene.range_m(spot_m, UP, 5) is not None


def hall_file(path, takeoff_y_m=5.0):
    """In glTF's axes: a floor 5 m up, and a wall 4 m from a take-off node that is turned to face it."""
    model, moved = trimesh.Scene(), trimesh.transformations.translation_matrix
    model.add_geometry(trimesh.creation.box((20, 0.2, 20)), transform=moved((0, 4.9, 0)))
    model.add_geometry(trimesh.creation.box((6, 3, 0.2)), transform=moved((2, 6.5, -3.1)))
    turned = trimesh.transformations.rotation_matrix(math.pi / 2, (0, 1, 0))
    model.graph.update("Takeoff", matrix=moved((2, takeoff_y_m, 1)) @ turned)
    model.export(path)
    return str(path)


def test_a_glb_with_a_takeoff_node_is_a_place_round_the_drone(tmp_path):
    client = airborne(scene=hall_file(tmp_path / "hall.glb")).do("land")
    assert not client.truth.collided
    assert client.truth.scene.range_m(UP, AHEAD, 9) == pytest.approx(4)
    assert 10 < shortest_m(client.truth.scene, (8, 0, 1.2)) < 11
    with pytest.raises(BadInput, match="on the floor"):
        build_scene(hall_file(tmp_path / "high.glb", takeoff_y_m=9), 1)


def test_a_glb_without_one_can_be_flown_round(tmp_path):
    trimesh.creation.box((3, 3, 3)).export(tmp_path / "cube.glb")
    assert 12.2 < shortest_m(build_scene(str(tmp_path / "cube.glb"), 1), (12, 0, 1.2)) < 14
