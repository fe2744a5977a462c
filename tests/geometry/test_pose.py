import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from app.geometry.pose import Pose, Similarity, camera_yaw_rad, level_camera, wrap_rad

vectors = st.tuples(*[st.floats(-3, 3)] * 3).map(np.array)
rotations = vectors.map(lambda turn: Rotation.from_rotvec(turn).as_matrix())
poses = st.builds(Pose, rotations, vectors)
POINTS = np.random.default_rng(0).normal(size=(12, 3))


@given(poses, poses)
def test_a_product_applies_the_right_hand_pose_first(a_from_b, b_from_c):
    assert np.allclose((a_from_b @ b_from_c).apply(POINTS), a_from_b.apply(b_from_c.apply(POINTS)))
    assert np.allclose((a_from_b.inverse() @ a_from_b).matrix, np.eye(4))


@given(st.floats(0.01, 100), rotations, vectors, poses)
def test_a_similarity_is_found_again_and_carries_cameras_with_their_points(scale, rotation, shift, camera):
    moved = Similarity(scale, rotation, shift).apply(POINTS)
    fit = Similarity.fit(POINTS, moved)
    assert np.allclose(fit.apply(POINTS), moved)
    assert np.allclose(fit.move(camera).inverse().apply(moved), scale * camera.inverse().apply(POINTS))


@given(st.floats(-50, 50), st.floats(-1.5, 1.5))
def test_a_camera_keeps_its_yaw_whatever_its_tilt(yaw_rad, tilt_rad):
    camera = level_camera(np.zeros(3), yaw_rad, tilt_rad)
    assert abs(wrap_rad(camera_yaw_rad(camera) - yaw_rad)) < 1e-9
    assert math.isclose(camera.rotation[2, 2], -math.sin(tilt_rad))
    assert math.isclose(np.linalg.det(camera.rotation), 1)
