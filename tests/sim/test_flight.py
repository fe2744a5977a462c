import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from app.sim.motion import Glide, arc_through, straight
from app.sim.truth import Truth
from app.sim.unit import Unit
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
    truth = airborne().do("land").truth
    truth.save(tmp_path / "truth.json")
    assert Truth.load(tmp_path / "truth.json") == truth
