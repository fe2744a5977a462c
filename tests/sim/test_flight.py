import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import trimesh
from hypothesis import assume, given
from hypothesis import strategies as st

from app.geometry.pose import camera_yaw_rad
from app.sim.body.motion import Glide, arc_through, straight
from app.sim.clearance import least_distance_m
from app.sim.options import SimOptions
from app.sim.shot import velocity_between
from app.sim.truth import Truth
from app.sim.unit import Unit
from app.sim.world import World
from tests.sim.flying import airborne

points = st.tuples(*[st.integers(-500, 500)] * 3).map(lambda point: np.array(point) / 100)


@given(st.floats(0.1, 20), st.floats(0.2, 2))
def test_a_glide_arrives_without_overshooting_or_speeding(cruise_s, ramp_s):
    glide = Glide(straight(x_m=cruise_s), cruise_s, ramp_s)
    times_s = np.linspace(0, glide.duration_s, 200)
    x_m = np.array([glide.offset(time_s)[0] for time_s in times_s])
    speeds_mps = np.diff(x_m) / np.diff(times_s)
    assert (x_m[0], x_m[-1]) == pytest.approx((0, cruise_s))
    assert speeds_mps.min() > -1e-9 and speeds_mps.max() < 1 + 1e-9


@given(points, points)
def test_an_arc_passes_its_first_point_and_ends_at_its_second(via_m, end_m):
    arc = arc_through(via_m, end_m)
    assume(arc is not None and arc.radius_m < 10)
    along_m = np.array([arc(share)[:3] for share in np.linspace(0, 1, 400)])
    assert along_m[-1] == pytest.approx(end_m, abs=1e-6)
    assert np.linalg.norm(along_m - via_m, axis=1).min() < 0.1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_moves_are_in_the_body_frame_smooth_and_a_little_wrong(seed):
    drone = airborne(seed=seed).do("ccw 90", "go 200 100 50 80")
    assert 0.001 < np.linalg.norm(drone.position_m - (-1.0, 2.0, 1.3)) < 0.3
    assert np.abs(np.diff(drone.truth.path_m, 2, axis=0)).max() / 0.1**2 < 2.0


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_odometry_reads_short_in_the_power_on_frame(seed):
    drone = airborne(seed=seed)
    start_yaw_deg = drone.state["yaw"]
    assert start_yaw_deg == pytest.approx(drone.truth.unit.yaw_at_start_deg, abs=2)
    drone.do("cw 90")
    assert (drone.state["yaw"] - start_yaw_deg) % 360 == pytest.approx(90, abs=4)
    before = len(drone.states)
    drone.do("go 400 0 0 50")
    states = drone.states[before:]
    x_m, y_m = (sum(state[key] for state in states) / 100 for key in ("vgx", "vgy"))
    assert 0.56 < math.hypot(x_m, y_m) / 4 < 0.91
    assert math.cos(math.atan2(y_m, x_m) - math.radians(drone.state["yaw"])) > 0.98
    assert states[6]["pitch"] < 0 < states[-4]["pitch"]


def test_heights_follow_what_is_below():
    drone = airborne()
    assert drone.states[0]["tof"] == 10
    assert drone.state["tof"] == pytest.approx(81, abs=8)
    drone.do("up 250")
    assert drone.state["tof"] == pytest.approx(100 * drone.position_m[2], abs=8)
    assert drone.state["h"] % 10 == 0 and 4 < 100 * drone.position_m[2] - drone.state["h"] < 26
    drone.do("forward 300", "forward 300")
    assert 1.9 < drone.position_m[2] - drone.state["tof"] / 100 < 2.45  # The shed's roof.


def test_the_forward_beam_finds_a_wall():
    drone = airborne(scene="dovecote").do("forward 380")
    x_m, y_m, _ = drone.position_m
    assert int(drone.ask("EXT tof?").split()[1]) / 1000 == pytest.approx(math.hypot(6 - x_m, y_m) - 1.45, abs=0.08)


def test_a_seed_repeats_exactly_and_another_is_another_drone():
    first, again, other = (airborne(seed=seed).do("left 100") for seed in (4, 4, 5))
    assert first.heard == again.heard != other.heard
    assert Unit.draw(4).camera != Unit.draw(5).camera


def test_the_truth_survives_its_file(tmp_path):
    truth = airborne("slope", "glare@6+1", "person@7", flight=1).do("streamon", "land").truth
    truth.save(tmp_path / "truth.json")
    loaded = Truth.load(tmp_path / "truth.json")
    assert replace(loaded, pictures=[]) == replace(truth, pictures=[])
    assert loaded.scene.slope == truth.scene.slope != (0, 0)
    assert [(p.flaws, p.person_m) for p in loaded.pictures] == [(p.flaws, p.person_m) for p in truth.pictures]


def test_the_truth_knows_clearance_and_collisions():
    drone = airborne(scene="dovecote").do("forward 380")
    truth, (x_m, y_m, _) = drone.truth, drone.position_m
    assert truth.clearance_m == pytest.approx(math.hypot(6 - x_m, y_m) - 1.45, abs=0.08)
    assert not truth.collided
    drone.do("forward 200")
    assert truth.collided and not truth.motors_cut


def test_landing_on_a_roof_or_flying_into_the_ground_is_a_collision():
    drone = airborne().do("up 250", "forward 300", "forward 300")
    assert not drone.truth.collided
    assert drone.do("land").position_m[2] > 1.9 and drone.truth.collided
    assert airborne().do("down 100").truth.collided
    assert not airborne().do("land").truth.collided


@given(st.lists(points, min_size=1, max_size=3), st.lists(points, min_size=3, max_size=3))
def test_the_least_distance_agrees_with_dense_samples(path, corners):
    assume(trimesh.triangles.area([corners])[0] > 0.01)
    dense_m = np.vstack([np.linspace(start, end, 900) for start, end in pairwise([path[0], *path])])
    on_it_m = trimesh.triangles.closest_point(np.tile(corners, (len(dense_m), 1, 1)), dense_m)
    expected_m = np.linalg.norm(on_it_m - dense_m, axis=1).min()
    assert least_distance_m(np.array(path), np.array([corners])) == pytest.approx(expected_m, abs=0.031)


@pytest.mark.parametrize("flight", [1, 2])
def test_a_later_flight_is_the_same_drone_rebooted_and_put_back_by_hand(flight):
    first, later = airborne(battery_pct=40), airborne(battery_pct=40, flight=flight)
    position_m, yaw_rad = later.truth.place_at(0)
    assert 0 < math.hypot(*position_m[:2]) <= 0.5 and 0 < abs(math.degrees(yaw_rad)) <= 15
    assert (first.states[0]["bat"], later.states[0]["bat"]) == (40, 100)
    assert abs(later.states[0]["yaw"] - first.states[0]["yaw"]) > 16
    assert later.truth.camera == first.truth.camera
    assert np.array_equal(later.truth.scene.triangles_m, first.truth.scene.triangles_m)


def test_a_curve_passes_its_point_and_keeps_its_heading():
    drone = airborne().do("curve 100 100 0 0 200 0 60")
    assert drone.took_s == pytest.approx(1.2 + math.pi / 0.6, abs=0.1)
    assert np.linalg.norm(drone.truth.path_m[:, :2] - (1, 1), axis=1).min() < 0.2
    assert (*drone.position_m[:2], drone.truth.track[-1][4]) == pytest.approx((0, 2, 0), abs=0.25)


def test_stick_gains_differ_for_each_unit_and_axis():
    gains = np.array([Unit.draw(seed).stick_gains for seed in range(60)])
    assert 0.6 <= gains.min() < 0.65 and 1.35 < gains.max() <= 1.4
    assert np.abs(np.corrcoef(gains.T) - np.eye(4)).max() < 0.4


def test_a_picture_has_the_drones_pose_and_speed():
    tello = World("shed", 1, [SimOptions(fps=30)]).drones[0]
    for now_s, text in ((0, b"command"), (0, b"takeoff"), (7, b"streamon"), (7, b"rc 60 30 20 50")):
        tello.send(text, now_s)
    tello.advance(8.0)
    before, shot, after = tello.take_shots()[-9:-6]
    position_m, yaw_rad = tello.truth.place_at(shot.time_s)
    assert shot.mission_from_camera.translation == pytest.approx(position_m, abs=0.04)
    assert camera_yaw_rad(shot.mission_from_camera) == pytest.approx(yaw_rad, abs=0.01)
    velocity = velocity_between(before.mission_from_camera, after.mission_from_camera, 2 / 30)
    assert shot.camera_velocity == pytest.approx(velocity, abs=0.025)
