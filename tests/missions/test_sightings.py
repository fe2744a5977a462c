import os
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from app.errors import BadInput, NotFound
from app.formats.mission.coverage_file import CoverageFile
from app.formats.mission.edits import Crop, Edits, Tape
from app.geometry.camera import Camera
from app.messages import Grade
from app.missions.review.shown_coverage import shown_coverage
from app.missions.review.sightings import frame_points, sightings
from app.missions.review.stored_map import photo_path, stored_map
from tests.missions.filmed_letter import CAMERA, true_points
from tests.missions.letter import letter


def test_the_photos_are_those_that_truly_see_a_point_and_it_lies_at_their_pixel(folder):
    mesh, keyframes, hidden = letter(), stored_map(folder).keyframes, 0
    for point, face in zip(*trimesh.sample.sample_surface(mesh, 30, seed=3), strict=True):
        found = {each.number: each for each in sightings(folder, point, 50)}
        for number, keyframe in enumerate(keyframes):
            pose = keyframe.mission_from_camera
            pixel = found[number].pixel if number in found else CAMERA.project(pose.inverse().apply(point))
            is_seen = np.linalg.norm(true_points(pose, np.array([pixel]))[0] - point) < 0.03
            facing = mesh.face_normals[face] @ trimesh.unitize(pose.translation - point)
            assert (number in found) == (is_seen and facing > 0.1 and CAMERA.contains(np.array(pixel)))
            hidden += facing > 0.1 and not is_seen
    assert hidden > 5


def test_the_best_photo_faces_the_point_squarely_also_after_a_rescale(folder):
    before = sightings(folder, (1.0, 0.0, 2.8), 3)
    replace(Edits.load(folder), tape=Tape(1, 6.0, 2.0, 0.01)).save(folder)
    after = sightings(folder, (2.0, 0.0, 5.6), 3)
    assert [each.number for each in before] == [each.number for each in after]
    assert (before[0].number, len(before), after[0].pixel) == (0, 3, before[0].pixel)
    assert after[0].distance == pytest.approx(2 * np.hypot(4.5, 1.3))


def test_a_point_in_the_air_is_refused(folder):
    with pytest.raises(BadInput, match="not on the model"):
        sightings(folder, (1.5, 0.0, 0.5), 3)


def test_a_point_that_the_lens_model_folds_into_the_picture_is_not_in_it(folder):
    keyframe = replace(stored_map(folder).keyframes[0], camera=Camera(160, 120, 130, 130, 80, 60, (-0.2, 0, 0, 0, 0)))
    pose = keyframe.mission_from_camera
    point = pose.apply(np.array([[2.2, 0.0, 1.0]]))
    pixels, worth = frame_points(keyframe, point, trimesh.unitize(pose.translation - point))
    assert keyframe.camera.contains(pixels) and worth == 0


@pytest.mark.parametrize("way", ["dots", "absolute", "link", "no picture"])
def test_a_strangers_map_leads_to_no_file_but_its_own_pictures(folder, way):
    private, map_dir = folder.parent / "private.jpg", folder / "map"
    private.write_bytes(b"private")
    if way == "link" and os.name != "nt":
        (map_dir / "link.jpg").symlink_to(private)
    name = {"dots": "../../private.jpg", "absolute": str(private), "link": "link.jpg", "no picture": "map.npz"}[way]
    with np.load(map_dir / "map.npz") as stored:
        arrays = dict(stored, index=str(stored["index"]).replace('"0.jpg"', repr(name).replace("'", '"')))
    np.savez(map_dir / "map.npz", **arrays)
    with pytest.raises((NotFound, BadInput)):
        photo_path(folder, 0)


@pytest.mark.parametrize("damage", ["cut", "packed", "no number"])
def test_a_damaged_map_gives_one_line(folder, damage):
    path = folder / "map" / "map.npz"
    with np.load(path) as stored:
        arrays = dict(stored)
    if damage == "cut":
        path.write_bytes(path.read_bytes()[:99])
    elif damage == "packed":
        np.savez_compressed(path, **arrays)
    else:
        np.savez(path, **arrays | {"frame_poses": np.nan * arrays["frame_poses"]})
    with pytest.raises(BadInput, match=r"map.npz is damaged"):
        sightings(folder, (1.0, 0.0, 2.8), 3)


def test_with_no_target_coverage_counts_the_photos_that_see_each_part(folder):
    stored = CoverageFile.load(folder)
    assert stored.basis == "photos"
    for patch in stored.patches[::60]:
        count = len(sightings(folder, np.array(patch.point) + 1e-3 * np.array(patch.normal), 50))
        is_at_an_edge = np.isclose(np.abs(letter().vertices - patch.point), 0, atol=0.01).any(axis=0).sum() > 1
        assert is_at_an_edge or patch.grade == (count >= 3) + (count >= 6)
    assert {patch.grade for patch in stored.patches if patch.normal[2] > 0.5} == {Grade.UNSEEN}
    assert {patch.grade for patch in stored.patches} == set(Grade)


def test_coverage_follows_a_rescale_and_a_crop(folder):
    replace(Edits.load(folder), tape=Tape(1, 6.0, 2.0, 0.01), crop=Crop((-9, -9, 2.5), (9, 9, 9))).save(folder)
    shown = shown_coverage(folder)
    heights = np.concatenate([np.reshape(each.patches, (-1, 6))[:, 2] for each in shown.grades])
    assert (heights.min(), heights.max()) == pytest.approx((5, 6), abs=0.05)
    assert shown.patch_width == 2 * CoverageFile.load(folder).patch_width
