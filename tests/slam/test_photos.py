from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import Base as Tag

from app.capture.photos import read_photos
from app.errors import MeshpilotError
from app.geometry.camera import Camera
from app.geometry.pose import Pose, Similarity, level_camera
from app.slam.photos.mapper import place_photos
from app.slam.photos.matching import Features, choose_pairs, detect_features
from tests.capture.footage import CAMERA, arc, pan, render, write_photo, write_photos


def place(folder, camera):
    (folder / "map").mkdir()
    return place_photos(read_photos(folder / "in"), folder / "map", camera, lambda _: None)


def truth_from_map(sparse, truth):
    found = np.array([pose.translation for pose in sparse.frame_poses.values()])
    true = np.array([truth[name].translation for name in sparse.frame_poses])
    fit = Similarity.fit(found, true)
    return fit, np.linalg.norm(fit.apply(found) - true, axis=1).max()


def test_photos_with_a_given_camera_are_placed_where_they_were_taken(tmp_path):
    camera = replace(CAMERA, dist=(-0.1, 0.02, 0.002, -0.001, 0.01))
    truth = write_photos(tmp_path / "in", arc(8, 50), camera, {Tag.BodySerialNumber: "secret"})
    write_photo(tmp_path / "in" / "塔 lens cap.jpg", np.zeros((240, 320, 3), np.uint8))
    (tmp_path / "in" / "塔 cut.jpg").write_bytes((tmp_path / "in" / "塔 0.JPG").read_bytes()[:5000])
    sparse = place(tmp_path, camera)
    fit, error_m = truth_from_map(sparse, truth)
    assert (list(sparse.frame_poses), sparse.frames) == (list(truth), 9)
    assert error_m < 0.01
    assert "cut.jpg" in sparse.warnings[0]
    assert "lens cap.jpg" in sparse.warnings[1]
    assert {keyframe.image_path for keyframe in sparse.keyframes} == set((tmp_path / "map").iterdir())
    for keyframe in sparse.keyframes:
        assert keyframe.camera == camera
        points_m = fit.apply(keyframe.mission_from_camera.apply(keyframe.landmarks_camera))
        assert np.median(np.abs(points_m).min(axis=1)) < 0.03  # On the walls, so not mirrored.
        with PIL.Image.open(keyframe.image_path) as copy:
            assert (copy.size, dict(copy.getexif())) == ((320, 240), {})


@pytest.mark.parametrize(("zoom", "k3"), [(1, 6.0), (12, 0.0)])
def test_a_lens_that_colmap_would_call_bogus_is_placed_by_its_features(tmp_path, monkeypatch, zoom, k3):
    monkeypatch.delattr("app.slam.photos.mapper._by_edges")
    camera = replace(Camera.centred(320, 240, 450 * zoom), dist=(0, 0, 0, 0, k3))
    poses = [Pose(pose.rotation, pose.apply(np.array([0, 0, 3.5 - 5.0 * zoom]))) for pose in arc(5, 30)]
    truth = write_photos(tmp_path / "in", poses, camera)
    sparse = place(tmp_path, camera)
    assert len(sparse.frame_poses) == 5 and truth_from_map(sparse, truth)[1] < 0.02 * zoom


def test_a_camera_is_found_from_the_photos(tmp_path):
    truth = write_photos(tmp_path / "in", arc(8, 50), Camera.centred(320, 240, 260))
    sparse = place(tmp_path, None)
    assert len(sparse.frame_poses) == 8
    assert truth_from_map(sparse, truth)[1] < 0.02
    assert sparse.keyframes[0].camera.fx == pytest.approx(260, rel=0.02)
    assert sparse.keyframes[0].camera.cx == 159.5


def test_photos_that_all_look_one_way_keep_the_focal_length_of_exif(tmp_path):
    line = [level_camera([2.5 + along, 2.5 - along, 1.8], np.radians(225), 0.4) for along in np.linspace(-0.7, 0.7, 5)]
    write_photos(tmp_path / "in", line, Camera.centred(320, 240, 296), {Tag.FocalLengthIn35mmFilm: 32})
    assert place(tmp_path, None).keyframes[0].camera.fx == pytest.approx(320 * 32 / 34.6)


@pytest.mark.parametrize("camera", [CAMERA, None])
def test_a_tripod_pan_makes_no_map(tmp_path, camera):
    write_photos(tmp_path / "in", pan(6, 40))
    with pytest.raises(MeshpilotError, match="no parallax"):
        place(tmp_path, camera)


def test_blank_photos_make_no_map(tmp_path):
    for shade in range(3):
        write_photo(tmp_path / "in" / f"{shade}.png", np.full((96, 128, 3), shade, np.uint8))
    with pytest.raises(MeshpilotError, match="too little in common"):
        place(tmp_path, None)


@pytest.mark.parametrize("width", [200, 2400])
def test_a_feature_lies_on_its_blob_with_the_first_pixel_at_zero(width):
    rows, columns = np.mgrid[:120, :width]
    centres = np.array([[40.2, 61.1], [100.7, 58.3], [160.1, 60.4]])
    blobs = 50 + 200 * sum(np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 24) for x, y in centres)
    pixels = detect_features(np.dstack([blobs.astype(np.uint8)] * 3)).pixels
    assert np.median(np.linalg.norm(pixels - centres[:, None], axis=2).min(axis=1)) < 0.1


def test_pairs_grow_with_the_set_and_find_look_alikes_far_apart():
    places = np.random.default_rng(0).integers(0, 90, (100, 60, 128), dtype=np.uint8)
    pairs = choose_pairs([Features(np.zeros((60, 2)), place) for place in [*places, *places]])
    assert len(pairs) <= 13 * 200
    assert {(index, index + 100) for index in range(100)} <= set(pairs)


@pytest.mark.parametrize("given", [False, True])
def test_three_cameras_in_one_folder_each_get_their_own_lens(tmp_path, given):
    kinds = [
        (Camera.centred(320, 240, 296), 32),
        (Camera.centred(400, 300, 462), 40),
        (Camera.centred(300, 400, 324), 28),
    ]
    truth, focal_px = {}, {}
    for index, pose in enumerate(arc(12, 60)):
        name, (camera, film_mm) = f"{index}{('.jpg', '.HEIC', '.tif')[index % 3]}", kinds[index % 3]
        write_photo(tmp_path / "in" / name, render([pose], camera)[0], 1, {Tag.FocalLengthIn35mmFilm: film_mm})
        truth[name], focal_px[name] = pose, camera.fx
    sparse = place(tmp_path, kinds[0][0] if given else None)
    assert {each.name: each.camera.fx for each in sparse.keyframes} == pytest.approx(focal_px, rel=0.02)
    assert truth_from_map(sparse, truth)[1] < 0.03
    assert any("zoom of 8 photos" in warning for warning in sparse.warnings) == given
