import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.depth.selection import choose_sources, depth_range, most_redundant, spread_views
from app.messages import Keyframe
from tests.depth.scenes import CAMERA, pose_at

WALL = np.random.default_rng(0).uniform((4, -1, 0), (4.5, 1, 2), (100, 3))


def keyframes_at(*sideways_m):
    poses = [pose_at(0, y, 1) for y in sideways_m]
    return [
        Keyframe(number, str(number), Path(), CAMERA, pose, np.arange(len(WALL)), pose.inverse().apply(WALL))
        for number, pose in enumerate(poses)
    ]


def test_sources_have_a_good_angle_and_differ_from_each_other():
    keyframes = keyframes_at(0, 0, 0.02, 0.4, 0.401, -0.45, 3.0)
    assert {source.id for source in choose_sources(keyframes[0], keyframes, 2)} in ({3, 5}, {4, 5})


def test_a_long_hover_does_not_crowd_out_the_one_source_with_a_baseline():
    keyframes = keyframes_at(*np.linspace(0, 0.01, 100), 0.4)
    assert [source.id for source in choose_sources(keyframes[0], keyframes, 3)] == [100]


def test_a_keyframe_that_shares_no_landmarks_is_no_source():
    reference, other = keyframes_at(0, 0.4)
    assert choose_sources(reference, [reference, replace(other, landmark_ids=other.landmark_ids + 1000)], 3) == []


def test_spread_views_skip_a_hover():
    keyframes = keyframes_at(0, 0.001, 0.002, 0.003, 1, 2)
    assert [keyframe.id for keyframe in spread_views(keyframes, 3, math.inf)] == [0, 4, 5]


def test_a_long_walk_gets_as_many_views_as_it_needs():
    keyframes = keyframes_at(*np.arange(0, 200, 0.25))
    chosen_m = [keyframe.mission_from_camera.translation[1] for keyframe in spread_views(keyframes, 10, 0.2)]
    assert np.diff(chosen_m).max() < 2 * 0.2 * 4.5
    assert len(chosen_m) < 300


def test_the_most_redundant_keyframe_has_a_twin():
    assert most_redundant(keyframes_at(0, 1, 1.01, 2)).id in (1, 2)


@given(st.floats(1e-3, 1e3), st.floats(1, 100))
def test_the_depth_range_holds_the_landmarks_at_any_scale(nearest, ratio):
    landmarks = np.geomspace(nearest, nearest * ratio, 100)[:, None] * (0, 0, 1)
    depths = depth_range(replace(keyframes_at(0)[0], landmarks_camera=landmarks))
    assert 0.5 * nearest < depths.near < nearest
    assert nearest * ratio < depths.far <= math.inf
