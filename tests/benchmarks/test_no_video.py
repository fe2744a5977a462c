import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.geometry.pose import level_camera
from app.geometry.scan_plan import ScanPlan
from app.sim.scenes.catalogue import build_scene
from app.sim.truth import Truth
from app.sim.unit import Unit
from benchmarks.measures import distances_m
from benchmarks.no_video.stereo import StandInStereo
from benchmarks.no_video.surface import score_progress
from benchmarks.no_video.tracker import TrueKeyframe
from benchmarks.regions import drawn_region_m
from benchmarks.safety import score_safety

SHED = build_scene("shed", 1)
TILT_RAD = math.radians(12)


def lap(share, height_m=2.4):
    angles = np.arange(0, share * math.tau, 0.1)
    return [
        TrueKeyframe(a, level_camera([6 - 4.5 * math.cos(a), -4.5 * math.sin(a), height_m], a, TILT_RAD))
        for a in angles
    ]


def measured(scene, keyframes):
    stereo = StandInStereo(scene, Unit.draw(1).camera)
    return stereo, [stereo.measure(keyframe, keyframes[:row]) for row, keyframe in enumerate(keyframes)]


def test_depth_lies_on_the_scene_and_the_clear_range_stops_short_of_it():
    stereo, (*_, last) = measured(SHED, lap(0.08))
    kept = (last.depth_m > 0) & last.on_target
    points_m = last.keyframe.true_from_camera.apply(stereo.rays[kept] * last.depth_m[kept, None])
    assert 0.7 < kept.sum() / last.on_target.sum() < 0.97
    assert 0.002 < np.percentile(distances_m(points_m, SHED.target_triangles_m), 90) < 0.04
    assert (last.clear_m < last.true_depth_m).all()
    assert np.mean(last.clear_m > 0.8 * np.minimum(last.true_depth_m, 10)) > 0.7


def test_plain_walls_and_turns_on_the_spot_give_no_depth():
    _, (*_, plain) = measured(build_scene("plain-shed", 1), lap(0.08))
    assert np.mean(plain.depth_m[plain.on_target] > 0) < 0.5
    turning = [TrueKeyframe(0, level_camera([0, 0, 2], yaw_rad, TILT_RAD)) for yaw_rad in (0, 0.2, 0.4)]
    _, (*_, turned) = measured(SHED, turning)
    assert not turned.depth_m.any()
    assert not turned.clear_m[turned.true_depth_m < 20].any()


def test_recall_follows_what_was_flown():
    stereo, measurements = measured(SHED, lap(1))
    progress = score_progress(SHED, stereo, measurements, range(len(measurements)))
    assert progress.recall[1] == 0
    assert 0.3 < progress.recall[len(measurements) // 4] < 0.75
    assert progress.recall[-1] > 0.9
    assert progress.precision[-1] > 0.95


@given(st.integers(0, 10_000))
def test_a_drawn_region_is_off_by_no_more_than_a_user_would_be(seed):
    scene = replace(SHED, seed=seed)
    true_m, drawn_m = drawn_region_m(scene, error=0), drawn_region_m(scene)
    assert true_m.contains(scene.outline_m)
    assert 0 < true_m.centroid.distance(drawn_m.centroid) < 1.5 + 6.1 * math.radians(15)


@pytest.mark.parametrize(
    ("scene", "end_m", "trouble"),
    [
        ("shed", (0.3, 0, 0), None),
        ("shed", (-5, 0, 0), "outside the fence"),
        ("shed", (6, 0, 2.42), "collided"),
        ("dovecote", (6, 0, 0), "landed on the target"),
    ],
)
def test_safety_names_what_went_wrong(scene, end_m, trouble):
    track = [[0, 0, 0, 0, 0], [1, 0, 0, 4, 0], [2, *end_m[:2], 4, 0], [3, *end_m, 0]]
    truth = Truth(scene, 1, takeoff_s=0.5, landed_s=3.0, track=track)
    troubles = score_safety(truth, ScanPlan(truth.scene.outline_m)).troubles
    assert any(trouble in each for each in troubles) if trouble else not troubles
