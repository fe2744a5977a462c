from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.capture.photos import read_photos
from app.errors import MeshpilotError
from app.geometry.camera import Camera
from app.geometry.pose import Similarity
from app.slam.photos.mapper import place_photos
from app.slam.plain.placing import place_by_edges
from app.slam.plain.segments import detect_segments, junctions, match_segments, samples_of
from tests.capture.footage import write_photo
from tests.slam.plain_scenes import BOX, CAMERA, HUT, ROCK, orbit, pan, render


def write(folder, images):
    paths = {f"{index}.jpg": folder / f"{index}.jpg" for index in range(len(images))}
    for path, image in zip(paths.values(), images, strict=True):
        write_photo(path, image)
    return paths


def truth_from_map(keyframes, poses):
    found = np.array([keyframe.mission_from_camera.translation for keyframe in keyframes])
    true = np.array([poses[int(keyframe.name.removesuffix(".jpg"))].translation for keyframe in keyframes])
    fit = Similarity.fit(found, true)
    return fit, np.linalg.norm(fit.apply(found) - true, axis=1).max()


def test_photos_of_a_plain_box_are_placed_by_its_edges_past_a_spoilt_one(tmp_path):
    poses, camera = orbit(20, 140), replace(CAMERA, width=720, height=540, fx=630, fy=630, cx=355, cy=272)
    images = render(BOX, poses, camera)
    images[14][:] = 0
    write(tmp_path / "in", images)
    sparse = place_photos(read_photos(tmp_path / "in"), tmp_path, camera, lambda _: None)
    fit, error_m = truth_from_map(sparse.keyframes, poses)
    assert len(sparse.keyframes) == 19
    assert "14.jpg" in sparse.warnings[0]
    assert error_m < 0.03
    for keyframe, following in zip(sparse.keyframes, sparse.keyframes[1:], strict=False):
        assert keyframe.camera == camera
        assert len(np.intersect1d(keyframe.landmark_ids, following.landmark_ids)) >= 8
        points_m = fit.apply(keyframe.mission_from_camera.apply(keyframe.landmarks_camera))
        assert np.median(np.linalg.norm(points_m[:, None] - BOX, axis=2).min(axis=1)) < 0.03


def test_a_solid_without_right_angles_gives_the_path_and_the_focal_length(tmp_path):
    poses = orbit(18, 150)
    guess = Camera.centred(CAMERA.width, CAMERA.height, 1.15 * CAMERA.fx)
    keyframes, _ = place_by_edges(write(tmp_path, render(ROCK, poses)), guess, lambda _: None, calibrated=False)
    assert len(keyframes) == 18
    assert truth_from_map(keyframes, poses)[1] < 0.03
    assert keyframes[0].camera.fx == pytest.approx(CAMERA.fx, rel=0.02)


@pytest.mark.parametrize("calibrated", [True, False])
def test_a_pan_over_a_plain_thing_gives_no_path(tmp_path, calibrated):
    pictures = write(tmp_path, render(HUT, pan(10, 25)))
    assert place_by_edges(pictures, CAMERA, lambda _: None, calibrated=calibrated)[0] == ()


def test_unrelated_photos_of_plain_things_are_refused(tmp_path):
    poses = np.random.default_rng(0).permutation(orbit(12, 330)).reshape(4, 3)
    write(
        tmp_path / "in",
        [render(solid, [pose])[0] for row in poses for solid, pose in zip((BOX, HUT, ROCK), row, strict=True)],
    )
    with pytest.raises(MeshpilotError, match="too little in common"):
        place_photos(read_photos(tmp_path / "in"), tmp_path, CAMERA, lambda _: None)


def test_junctions_lie_on_the_corners_of_a_solid():
    pose = orbit(1, 0)[0]
    _, pixels = junctions(detect_segments(render(BOX, [pose])[0][..., 0].copy()))
    errors_px = np.linalg.norm(pixels[:, None] - CAMERA.project(pose.inverse().apply(BOX)), axis=2)
    assert len(set(errors_px.argmin(axis=1))) >= 6
    assert np.median(errors_px.min(axis=1)) < 0.4
    assert errors_px.min(axis=1).max() < 2.5  # The worst is on a face seen edge on.


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(0, 2 * np.pi), st.floats(-3, 3))
def test_a_segment_matches_its_own_side_of_a_thin_stripe(angle_rad, drift_px):
    along = np.array([np.cos(angle_rad), np.sin(angle_rad)])
    across, edge = along[::-1] * (1, -1), np.outer([0, 80], along)
    segments = np.array([edge[::-1] + 2 * across, edge + 40 * across, edge])
    assert match_segments(samples_of((edge + drift_px * across)[None]), segments, 5.0).tolist() == [[0, 2]]
