import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from app.depth.interface import DepthRange
from app.depth.stereo.cds import CdsStereo
from app.depth.stereo.vetting import vetted
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import View
from tests.depth.scenes import Scene, pose_at

CAMERA = Camera(251, 187, 240.0, 240.0, 127.0, 91.0)  # No multiple of anything.
FLIGHT = DepthRange(1.6, math.inf)


@pytest.fixture(scope="module")
def stereo():
    return CdsStereo(None)


@pytest.fixture(scope="module")
def filmed():
    """A reference, its sources and its true depth. A post stands nearer than the range."""
    scene = Scene(extra=trimesh.creation.box((0.1, 0.12, 4)).apply_translation((2.6, 0.35, 2)))
    poses = [pose_at(1.5, 0, 1.8), pose_at(1.5, 0.3, 1.85, -0.04), pose_at(1.6, -0.3, 1.6, 0.05)]
    reference, *sources = (View(scene.picture(CAMERA, pose), CAMERA, pose) for pose in poses)
    return reference, sources, scene.depth(CAMERA, poses[0])


@pytest.fixture(scope="module")
def depth(stereo, filmed):
    return stereo.measure(*filmed[:2], FLIGHT).depth


def test_it_measures_what_is_in_range_and_leaves_the_rest_unknown(filmed, depth):
    truth = filmed[2]
    known, in_range = depth > 0, (truth > FLIGHT.near) & (truth < 6)
    errors = np.abs(depth[known] / truth[known] - 1)
    assert depth.dtype == np.float32 and known[in_range].mean() > 0.6
    assert np.median(errors) < 0.01 and np.mean(errors > 0.1) < 0.03
    assert known[np.isinf(truth)].mean() < 0.02
    assert known[truth < FLIGHT.near].mean() < 0.08  # A pixel of the post's rim on either side.


def test_any_unit_any_origin_and_threads_at_once_give_the_same_map(stereo, filmed, depth):
    def in_unit(scale):
        reference, *sources = (
            replace(view, mission_from_camera=Pose(pose.rotation, (pose.translation + 4e6) * scale))
            for view in (filmed[0], *filmed[1])
            for pose in [view.mission_from_camera]
        )
        return stereo.measure(reference, sources, DepthRange(FLIGHT.near * scale, math.inf)).depth / scale

    with ThreadPoolExecutor(2) as pool:
        for other in pool.map(in_unit, (1e-4, 1e4)):
            assert np.isclose(other, depth, rtol=1e-3).mean() > 0.995


def test_a_source_on_its_side_or_in_the_references_place_changes_nothing(stereo, filmed, depth):
    reference, (first, second), _ = filmed
    on_side = View(
        np.rot90(first.image, -1).copy(),
        Camera(187, 251, 240.0, 240.0, 186 - CAMERA.cy, CAMERA.cx),
        first.mission_from_camera @ Pose.from_turn((0, 0, -math.pi / 2), np.zeros(3)),
    )
    other = stereo.measure(reference, [reference, on_side, second], FLIGHT).depth
    assert np.isclose(other, depth, rtol=1e-3).mean() > 0.995


def test_with_no_parallax_or_no_match_nothing_is_known(stereo, filmed):
    reference, sources, _ = filmed
    assert not stereo.measure(reference, [reference], FLIGHT).depth.any()
    assert not stereo.estimate(reference, [reference], FLIGHT).confidence.any()
    noise = np.random.default_rng(0).integers(0, 256, reference.image.shape, np.uint8)
    assert not stereo.measure(reference, [replace(sources[0], image=noise)], FLIGHT).depth.any()


@pytest.mark.parametrize("size", [(9, 7), (3000, 40)])
def test_a_picture_of_any_shape_gets_a_map_of_its_shape(size):
    image, camera = np.zeros((*size[::-1], 3), np.uint8), Camera.centred(*size, size[0])
    reference, source = (View(image, camera, Pose(np.eye(3), np.array([x, 0, 0]))) for x in (0.0, 0.3))
    measured = CdsStereo(None, max_pixels=128 * 64).measure(reference, [source], DepthRange(2, 9))
    assert measured.view is reference and measured.depth.shape == size[::-1] and not measured.depth.any()


def test_vetting_keeps_the_truth_and_refuses_a_confident_depth_that_is_too_far():
    scene, camera = Scene(), Camera.centred(256, 192, 240.0)
    poses = pose_at(1.5, 0, 1.8), pose_at(1.5, 0.3, 1.85)
    reference, source = (View(scene.picture(camera, pose), camera, pose) for pose in poses)
    inverse_depth = 1 / scene.depth(camera, poses[0])
    near = inverse_depth > 1 / 5
    right, too_far = (
        vetted(reference, [source], FLIGHT, inverse_depth / np.float32(factor), near).depth[near] for factor in (1, 1.3)
    )
    assert np.mean(right > 0) > 0.8 and np.mean(too_far > 0) < 0.05
