from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pycolmap
import pytest

from app.formats.export.colmap import write_colmap
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.messages import Keyframe
from tests.depth.scenes import Scene, ring


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder, scene = tmp_path_factory.mktemp("colmap"), Scene()
    keyframes = scene.film(folder, ring(5, turn_rad=1.0))
    keyframes = [replace(keyframe, name=f"día {keyframe.id}/DJI 1.v2.JPG") for keyframe in keyframes]
    write_colmap(folder / "out", keyframes, progress=id)
    return scene, keyframes, folder / "out", pycolmap.Reconstruction(folder / "out" / "sparse" / "0")


def test_colmap_finds_our_poses_and_tracks(exported):
    _, keyframes, _, model = exported
    assert model.num_reg_images() == 5 and model.compute_mean_track_length() > 3
    for number, keyframe in enumerate(keyframes, start=1):
        image = model.image(number)
        assert image.cam_from_world().inverse().matrix() == pytest.approx(keyframe.mission_from_camera.matrix[:3])
        others = np.concatenate([other.landmark_ids for other in keyframes if other is not keyframe])
        shared = np.isin(keyframe.landmark_ids, others).sum()
        assert 0.95 * shared < image.num_points3D <= shared  # A few are cropped away.
    for point_id, point in model.points3D.items():
        for element in point.track.elements:
            image = model.image(element.image_id)
            seen = image.points2D[element.point2D_idx]
            assert seen.point3D_id == point_id
            assert np.linalg.norm(image.project_point(point.xyz) - seen.xy) < 1e-6


def test_points_lie_on_the_scene_and_the_walls_are_red(exported):
    scene, _, _, model = exported
    points_m, colours = (
        np.array([getattr(point, name) for point in model.points3D.values()]) for name in ("xyz", "color")
    )
    assert scene.distance(points_m).max() < 1e-3
    assert np.median(colours[points_m[:, 2] > 0.2], axis=0) == pytest.approx((170, 60, 50), abs=10)


def test_pictures_fit_a_centred_pinhole_and_tell_meshroom_their_focal_length(exported):
    _, _, folder, model = exported
    (camera,) = model.cameras.values()
    assert camera.model_name == "PINHOLE"
    assert camera.params[2:] == pytest.approx((camera.width / 2, camera.height / 2))
    assert model.image(1).name == "00000-DJI_1_v2.jpg"
    guessed = pycolmap.infer_camera_from_image(folder / "images" / model.image(1).name)
    assert (guessed.width, guessed.height) == (camera.width, camera.height)
    assert guessed.has_prior_focal_length
    assert guessed.focal_length == pytest.approx(camera.focal_length_x, rel=0.05)


@pytest.mark.parametrize("bend", [-0.2, 0.0, 0.15])
def test_a_spot_is_where_colmap_expects_it_to_a_tenth_of_a_pixel(tmp_path, bend):
    camera = Camera(320, 240, 300.0, 304.0, 171.0, 112.0, (bend, 0.0, 0.002, 0.0, 0.0))
    point = np.array([[0.7, -0.5, 2.0]])
    grid = np.dstack(np.meshgrid(np.arange(320), np.arange(240)))
    spot = 250 * np.exp(-np.sum((grid - camera.project(point)[0]) ** 2, axis=2) / 18)
    PIL.Image.fromarray(spot.astype(np.uint8)).save(tmp_path / "spot.png")
    keyframe = Keyframe(0, "0", tmp_path / "spot.png", camera, Pose.identity(), np.array([7]), point)
    write_colmap(tmp_path, [keyframe, keyframe], progress=id)
    image = pycolmap.Reconstruction(tmp_path / "sparse" / "0").image(1)
    moments = cv2.moments(np.asarray(PIL.Image.open(tmp_path / "images" / image.name).convert("L")))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert image.points2D[0].xy == pytest.approx(centre + 0.5, abs=0.1)
