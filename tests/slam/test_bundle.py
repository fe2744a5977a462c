from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from app.geometry.camera import Camera
from app.geometry.pose import Pose, Similarity, level_camera
from app.slam.tracking.bundle import Bundle, LensPrior, Points, adjust, locate

CAMERA = Camera(960, 720, 900.0, 900.0, 479.5, 359.5, (-0.05, 0.08, 0.0, 0.0, 0.0))


def points_seen_from(pose, positions):
    local = pose.inverse().apply(positions)
    coordinates = np.column_stack([local[:, :2], np.ones(len(local))]) / local[:, 2:]
    return Points(np.tile(pose.rotation, (len(local), 1, 1)), np.tile(pose.translation, (len(local), 1)), coordinates)


def disturbed(pose, rng, size):
    return pose @ Pose(Rotation.from_rotvec(rng.normal(0, size / 3, 3)).as_matrix(), rng.normal(0, size, 3))


def noisy_arc(camera):
    """Twelve disturbed views of 300 points, a tenth of the observations wrong. Gives the true centres too."""
    rng = np.random.default_rng(1)
    angles = np.linspace(0, 1.2, 12)
    poses = [level_camera([-4 * np.cos(a), -4 * np.sin(a), 1 + np.sin(5 * a) / 2], a, 0.25) for a in angles]
    positions = rng.uniform(-1, 1, (300, 3))
    pixels = np.stack([CAMERA.project(pose.inverse().apply(positions)) for pose in poses], axis=1).reshape(-1, 2)
    pixels += rng.normal(0, 0.3, pixels.shape)
    pixels[::11] += rng.uniform(-40, 40, pixels[::11].shape)
    starts = [poses[0], *(disturbed(pose, rng, 0.02) for pose in poses[1:])]
    bundle = Bundle(
        camera,
        np.array([pose.rotation for pose in starts]),
        np.array([pose.translation for pose in starts]),
        np.arange(12) > 0,
        points_seen_from(poses[0], positions + rng.normal(0, 0.03, positions.shape)),
        np.full(300, 0.25),
        np.tile(np.arange(12), 300),
        np.repeat(np.arange(300), 12),
        pixels,
    )
    return bundle, np.array([pose.translation for pose in poses])


def test_adjustment_finds_the_cameras_among_outliers():
    bundle, true_m = noisy_arc(CAMERA)
    solution = adjust(bundle, rounds=30)
    centres = solution.bundle.centres
    assert np.abs(Similarity.fit(centres, true_m).apply(centres) - true_m).max() < 0.004
    assert np.median(solution.errors_px) < 0.45


def test_adjustment_finds_a_focal_length_that_was_guessed_wrongly():
    guess = Camera.centred(960, 720, 780.0)
    found = adjust(noisy_arc(guess)[0], 60, LensPrior(guess, focal_share=0.6, centre_share=0.005)).bundle.camera
    assert found.fx == pytest.approx(CAMERA.fx, rel=0.01)


@given(st.integers(0, 1000))
def test_a_pose_is_found_though_half_the_depths_are_guesses(seed):
    rng = np.random.default_rng(seed)
    positions = rng.uniform((-1.5, -1, 2), (1.5, 1, 6), (200, 3))
    true = disturbed(Pose.identity(), rng, 0.08)
    points, guessed = points_seen_from(Pose.identity(), positions), np.arange(200) % 2 == 0
    points = replace(points, coordinates=np.where(np.outer(guessed, (0, 0, 1)), 0.3, points.coordinates))
    pixels = CAMERA.project(true.inverse().apply(positions))
    pose, errors_px = locate(CAMERA, Pose.identity(), points, np.where(guessed, 0.3, 1e-3), pixels)
    assert np.linalg.norm(pose.translation - true.translation) < 0.003
    assert errors_px.max() < 1.5
