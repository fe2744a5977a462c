import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from app.geometry.pose import Similarity, level_camera
from app.slam.metric.fit import Evidence, fit_mission_frame
from app.slam.metric.telemetry_log import Signal, match


def lap_over(slope, map_from_mission, ground_points):
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, 60)
    poses = [level_camera([0, 0, 0.8], 0.1, 0.24)]
    poses += [level_camera([6 - 4 * np.cos(a), -4 * np.sin(a), 2.0], a, 0.24) for a in angles]
    ground = rng.uniform((-2, -7, 0), (13, 7, 0), (ground_points, 3))
    ground[:, 2] = slope * ground[:, 0] + rng.normal(0, 0.01, ground_points)
    wall = rng.uniform((4.5, -1, 0.5), (4.5, 1, 2.4), (1000, 3))
    true_m = np.array([pose.translation for pose in poses])
    ranges_m = true_m[:, 2] - slope * true_m[:, 0]
    ranges_m[10:14] -= 0.7  # Over a bench.
    ranges_m[20:25] = np.nan
    landmarks = map_from_mission.apply(np.vstack([ground, wall]))
    return Evidence([map_from_mission.move(pose) for pose in poses], ranges_m, landmarks, 0.8, 0.1, 0.21), true_m


@given(st.floats(0.88, 1.12), st.tuples(*[st.floats(-2, 2)] * 3), st.floats(-0.05, 0.05))
def test_scale_and_up_are_found_over_sloping_ground(scale, turn, slope):
    evidence, true_m = lap_over(slope, Similarity(scale, Rotation.from_rotvec(turn).as_matrix(), np.ones(3)), 2000)
    fit = fit_mission_frame(evidence)
    found_m = fit.mission_from_map.apply(np.array([pose.translation for pose in evidence.poses]))
    assert np.abs(found_m - true_m).max() < 0.06
    assert fit.scale_doubt < 0.02


def test_with_no_ground_in_view_the_scale_is_left_alone_and_not_vouched_for():
    fit = fit_mission_frame(lap_over(0.0, Similarity(1.1, np.eye(3), np.zeros(3)), 0)[0])
    assert (fit.mission_from_map.scale, fit.scale_doubt) == (1.0, None)


@given(st.floats(0.1, 1.5), st.floats(0.2, 20))
def test_a_climb_gives_the_lag_and_the_scale(lag_s, metres_per_unit):
    def height_m(time_s):
        return 0.8 + np.clip((time_s - 4) / 2, 0, 1.1)

    ranges = Signal()
    for time_s in np.arange(0, 10, 0.1):
        ranges.add(time_s, round(height_m(time_s), 2))
    received_s = np.arange(3, 9, 0.2)
    climb = match(ranges, received_s, height_m(received_s - lag_s) / metres_per_unit)
    assert climb.lag_s == pytest.approx(lag_s, abs=0.03)
    assert climb.gain == pytest.approx(metres_per_unit, rel=0.01)
    assert match(ranges, received_s + 60, received_s) is None


@settings(max_examples=10)
@given(st.floats(0.9, 1.1), st.integers(0, 1000))
def test_long_grass_shortens_the_range_but_not_the_scale(scale, seed):
    rng = np.random.default_rng(seed)
    heights_m = np.concatenate([np.full(15, 0.8), np.linspace(0.8, 2.0, 25), np.full(300, 2.0), np.full(300, 3.5)])
    angles = np.concatenate([np.zeros(40), np.linspace(0, 4 * np.pi, 600)])
    true_m = np.column_stack([4 - 4 * np.cos(angles), -4 * np.sin(angles), heights_m])
    poses = [level_camera(scale * place, angle, 0.21) for place, angle in zip(true_m, angles, strict=True)]
    ground = scale * rng.uniform((-4, -7, -0.02), (12, 7, 0.02), (600, 3))
    fit = fit_mission_frame(Evidence(poses, heights_m - rng.uniform(0.03, 0.3, 640), ground, 0.6, 0.0, 0.21))
    assert fit.mission_from_map.scale * scale == pytest.approx(1, abs=0.02)
    assert fit.mission_from_map.apply(poses[0].translation)[2] == pytest.approx(0.8, abs=0.06)
