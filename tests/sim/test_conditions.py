"""Weather, ground, light, passers-by, and sensors that misread."""

import math
from dataclasses import replace

import numpy as np
import pytest

from app.sim.faults.catalogue import random_faults
from app.sim.shot import Flaw
from tests.sim.flying import Client, airborne


def shift_m(fault, fly):
    """Where the same flight goes with a fault, less where it goes without."""
    spoilt, healthy = fly(airborne(f"{fault}@6")), fly(airborne())
    return spoilt, np.linalg.norm(spoilt.truth.path_m - healthy.truth.path_m, axis=1)


@pytest.mark.parametrize(("fault", "drift_mps"), [("breeze", 0.015), ("drift", 0.04), ("no-imu", 0.04)])
def test_a_hovering_drone_drifts_unseen(fault, drift_mps):
    drone, shifts_m = shift_m(fault, lambda drone: drone.hover(20))
    assert shifts_m[-1] == pytest.approx(20 * drift_mps, rel=0.05)
    assert all(abs(sum(state[key] for state in drone.states)) / 100 < 0.05 for key in ("vgx", "vgy"))


def test_a_breeze_pushes_harder_under_way_and_the_drone_leans_into_it():
    drone, shifts_m = shift_m("breeze", lambda drone: drone.hover(10, "5 0 0 0"))
    assert shifts_m[-1] == pytest.approx(0.75, abs=0.05)
    assert math.hypot(drone.state["pitch"], drone.state["roll"]) == pytest.approx(5.5, abs=1.5)


def test_gusts_shove_it_and_it_comes_most_of_the_way_back():
    _, shifts_m = shift_m("gusts", lambda drone: drone.hover(6))
    assert 0.15 < shifts_m.max() < 0.4 and shifts_m[-1] < shifts_m.max() / 2


def test_on_a_slope_range_ground_target_and_landing_agree():
    drone = airborne("slope").do("up 100")
    scene = drone.truth.scene
    assert math.degrees(math.atan(math.hypot(*scene.slope))) == pytest.approx(5)
    x_cm, y_cm = np.round(-300 * np.array(scene.slope) / math.hypot(*scene.slope)).astype(int)
    drone.do(f"go {x_cm} {y_cm} 0 100").hover(1)
    ground_m = scene.ground_m(drone.position_m)
    assert ground_m == pytest.approx(-0.26, abs=0.03)
    assert drone.state["tof"] / 100 == pytest.approx(drone.position_m[2] - ground_m, abs=0.06)
    assert drone.do("land").hover(1).position_m[2] == pytest.approx(ground_m + 0.03, abs=0.02)
    assert not drone.truth.collided and drone.state["tof"] == 10
    feet_m = scene.target[0].corners_m[0, :2]
    assert feet_m[:, 2] == pytest.approx(scene.ground_m(feet_m)) and scene.height_m == pytest.approx(2.4, abs=0.01)


def test_long_grass_makes_the_range_short_and_noisy():
    drone = airborne("long-grass").hover(8)
    errors_m = np.array([state["tof"] for state in drone.states[-70:]]) / 100 - drone.truth.path_m[-70:, 2]
    assert -0.22 < errors_m.mean() < -0.1 and errors_m.std() > 0.05


def test_glare_stays_where_the_sun_is():
    drone = airborne("glare@6").do("streamon").hover(2)
    assert drone.truth.pictures[-1].flaws is Flaw.GLARED
    assert drone.do("cw 90").hover(1).truth.pictures[-1].glare == 0


@pytest.mark.parametrize("scene", ["shed", "lean-to"])
def test_a_person_crosses_the_picture_and_keeps_away(scene):
    drone = airborne("person@6", scene=scene).do("streamon", "forward 100").hover(8)
    truth = drone.truth
    people_m = np.array([(*picture.person_m, 0.8) for picture in truth.pictures])
    seen_m = np.vstack(
        [p.mission_from_camera.inverse().apply(m) for p, m in zip(truth.pictures, people_m, strict=True)]
    )
    columns = truth.camera.project(seen_m)[:, 0]
    assert columns.min() < 100 and columns.max() > 860
    assert all(truth.scene.floor_m(place_m + np.array([0, 0, 5])) < 0.15 for place_m in people_m)
    drone.do("forward 200").hover(4)
    start = len(truth.pictures)
    drone.hover(25)
    assert min(math.dist(p.person_m, p.mission_from_camera.translation[:2]) for p in truth.pictures[start:]) > 1.5


def test_without_position_hold_sticks_work_and_above_6_m_it_lands():
    drone = airborne("no-imu@6.5").hover(1).hover(3, "0 0 50 0")
    assert 1.5 < drone.position_m[2] < 4
    assert drone.hover(14, "0 0 100 0").ask("stop") == "error Auto land"


@pytest.mark.parametrize(("fault", "gain"), [("sticks-weak", 0.6), ("sticks-strong", 1.4)])
def test_sticks_at_the_ends_of_their_range(fault, gain):
    path_m = airborne(fault).hover(9, "0 -50 0 0").truth.path_m
    assert (path_m[-31, 0] - path_m[-1, 0]) / 3 == pytest.approx(0.65 * gain, rel=0.08)


@pytest.mark.parametrize(("fault", "share"), [("odometry-short", 0.55), ("odometry-long", 0.9)])
def test_odometry_at_the_ends_of_its_range(fault, share):
    drone = airborne(fault).do("go -400 0 0 70")
    sums_m = (sum(state[key] for state in drone.states) / 100 for key in ("vgx", "vgy"))
    assert math.hypot(*sums_m) / -drone.position_m[0] == pytest.approx(share, abs=0.05)


def test_moves_overshoot():
    assert shift_m("move-error", lambda drone: drone.hover(1).do("back 400"))[1][-1] == pytest.approx(0.24, abs=0.02)


def test_instruments_misread():
    drone = airborne("range-lost@8", "height-stuck", "battery-stuck", "baro-dip", "yaw-drift").hover(30)
    healthy = airborne().hover(30)
    assert (drone.state["tof"], drone.state["h"], drone.state["bat"]) == (6553, 0, 100)
    assert (drone.state["yaw"] - healthy.state["yaw"]) % 360 == pytest.approx(6, abs=1)
    dips_m = [right["baro"] - wrong["baro"] for right, wrong in zip(healthy.states, drone.states, strict=True)]
    assert max(dips_m) == pytest.approx(3, abs=0.1) and dips_m[-1] < 0.1


@pytest.mark.parametrize("seed", range(8))
def test_faults_combine(seed):
    faults = [
        replace(fault, start_s=min(fault.start_s, 7)) for draw in range(4) for fault in random_faults(4 * seed + draw)
    ]
    drone = Client(*map(str, faults), seed=seed)
    for text in ["command", "streamon", "takeoff"] * 5 + ["EXT tof?", "rc 9 0 9 9", "left 30"] * 3 + ["land"]:
        drone.tell(text)
        drone.wait(1.5)
    drone.wait(30)
    assert drone.truth.landed_s is not None and not drone.truth.motors_cut


def test_it_starts_flat_or_hot():
    drone = Client("battery-low", "hot-start").do("command")
    drone.wait(0.2)
    assert (drone.state["bat"], drone.state["temph"]) == (20, 88)
    drone.wait(25)
    assert drone.ask("command", patience_s=1) is None and not drone.truth.motors_cut
