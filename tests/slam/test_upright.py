from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from app.geometry.pose import Pose, Similarity, level_camera
from app.mapping.sparse_map import SparseMap
from app.messages import Keyframe
from app.slam.upright import upright
from tests.capture.footage import CAMERA

RANDOM = np.random.default_rng(0)
GROUND = RANDOM.uniform((-5, -5, -0.01), (5, 5, 0.01), (600, 3))
WALL = RANDOM.uniform((5, -5, 0), (5.01, 5, 4), (600, 3))
BUSH = RANDOM.uniform((-1, -1, 0), (1, 1, 2), (200, 3))
STEPS = np.linspace(-3, 3, 12)


def ring(height, tilt_rad):
    return [level_camera([-6 * np.cos(yaw), -6 * np.sin(yaw), height], yaw, tilt_rad) for yaw in STEPS]


def by_hand(poses):
    shakes = Rotation.from_rotvec(np.random.default_rng(1).normal(0, 0.04, (len(poses), 3))).as_matrix()
    return [Pose(pose.rotation @ shake, pose.translation) for pose, shake in zip(poses, shakes, strict=True)]


SETS = {
    "an orbit with no ground": (by_hand(ring(2, 0.3)), [BUSH]),
    "an orbit on the ground": (by_hand(ring(5, 0.7)), [GROUND, BUSH]),
    "a survey, there and back": (
        [level_camera([x, y, 12], yaw, np.pi / 2) for y, yaw in ((-2, 0), (2, np.pi)) for x in STEPS],
        [GROUND, BUSH],
    ),
    "a survey of a hillside": (
        [level_camera([x, y, 12], yaw, np.pi / 2) for y, yaw in ((-2, 0), (0, np.pi), (2, 0)) for x in STEPS],
        [GROUND @ Rotation.from_euler("y", 0.15).as_matrix()],
    ),
    "one line, looking down": ([level_camera([x, 0, 12], 0, np.pi / 2) for x in STEPS], [GROUND, BUSH]),
    "one line, looking ahead and down": ([level_camera([x - 9, 0, 4], 0, 0.6) for x in STEPS], [GROUND, BUSH]),
    "a walk along a wall": (by_hand([level_camera([-3, y, 1.6], 0) for y in STEPS]), [WALL, GROUND[:60]]),
    "a level flight along a wall": ([level_camera([-3, y, 1.6], 0) for y in STEPS], [WALL, GROUND[:200]]),
}


def tumbled(poses, points, map_from_truth):
    ids, points = np.arange(len(points)), map_from_truth.apply(points)
    moved = {str(index): map_from_truth.move(pose) for index, pose in enumerate(poses)}
    keyframes = [Keyframe(int(n), n, Path(), CAMERA, p, ids, p.inverse().apply(points)) for n, p in moved.items()]
    return SparseMap(tuple(keyframes), moved, len(poses), None, 0.5)


@pytest.mark.parametrize("name", SETS)
@settings(max_examples=8)
@given(turn=st.tuples(*[st.floats(-3, 3)] * 3), scale=st.floats(1e-3, 1e3))
def test_a_tumbled_map_stands_on_the_ground_at_the_origin(name, turn, scale):
    poses, parts = SETS[name]
    points = np.vstack(parts)
    result = upright(tumbled(poses, points, Similarity(scale, Rotation.from_rotvec(turn).as_matrix(), np.ones(3))))
    last = result.keyframes[-1]
    found = last.mission_from_camera.apply(last.landmarks_camera)
    fit = Similarity.fit(points, found)
    assert np.allclose(fit.apply(points), found)
    assert np.degrees(np.arccos(min(1, fit.rotation[2, 2]))) < 3
    assert 0.2 < fit.scale < 1
    assert abs(found[:, 2].min()) < 0.2
    assert np.allclose(np.median(found[:, :2], axis=0), 0)
    assert np.allclose(result.frame_poses[last.name].matrix, last.mission_from_camera.matrix)
    assert result.scale_source is None
    assert ["no scale" in result.warnings[0], "guess" in result.warnings[1]] == [True, True]
