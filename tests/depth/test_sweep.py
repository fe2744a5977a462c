import cv2
import numpy as np
import pytest

from app.depth.consistency import confirmed, settled
from app.depth.selection import depth_range
from app.depth.stereo.sweep import SweepStereo
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, View, load_view
from tests.depth.scenes import CAMERA, Scene, pose_at

SCENE = Scene()
HERE = pose_at(1.0, -1.0, 1.8, 0.2)
ON_ITS_SIDE = Pose(np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]), np.zeros(3))
OTHER_LENS = Camera(288, 288, 250.0, 250.0, 140.0, 146.0, (0.08, -0.03, 0.001, 0.0, 0.0))


def measure(folder, source_poses, source_camera=CAMERA):
    reference = SCENE.keyframe(folder, 0, HERE)
    sources = [SCENE.keyframe(folder, 1 + row, pose, source_camera, 0.8) for row, pose in enumerate(source_poses)]
    view, *others = (load_view(keyframe, 10**6) for keyframe in (reference, *sources))
    return SweepStereo().measure(view, others, depth_range(reference)).depth, SCENE.depth(view.camera, HERE)


def true_map(pose):
    camera = CAMERA.without_distortion()
    depth = np.nan_to_num(SCENE.depth(camera, pose), posinf=0)
    return DepthMap(View(np.zeros((*depth.shape, 3), np.uint8), camera, pose), depth)


@pytest.mark.parametrize(
    ("source_poses", "source_camera", "min_share"),
    [
        pytest.param([pose_at(1.0, -1.0, 1.4, 0.2), pose_at(1.0, -1.0, 1.1, 0.2)], CAMERA, 0.7, id="climb"),
        pytest.param([pose_at(1.1, -1.4, 1.8, 0.3), pose_at(0.9, -0.5, 1.8, 0.1)], CAMERA, 0.7, id="sideways"),
        pytest.param([pose_at(0.2, -1.15, 1.8, 0.2), pose_at(-0.4, -1.3, 1.8, 0.2)], CAMERA, 0.4, id="forward"),
        pytest.param([pose_at(1.2, -1.7, 1.8, 0.35) @ ON_ITS_SIDE], OTHER_LENS, 0.6, id="another camera, rolled"),
    ],
)
def test_depth_is_right_for_any_baseline(tmp_path, source_poses, source_camera, min_share):
    depth, truth = measure(tmp_path, source_poses, source_camera)
    scored = (depth > 0) & (truth < 7)
    errors = np.abs(depth[scored] / truth[scored] - 1)
    assert scored.sum() > min_share * np.sum(truth < 7)
    assert np.median(errors) < 0.008
    assert np.mean(errors < 0.03) > 0.94


def test_the_sky_gets_no_depth_even_beside_an_edge(tmp_path):
    depth, truth = measure(tmp_path, [pose_at(1.1, -1.4, 1.8, 0.3), pose_at(1.0, -1.0, 1.4, 0.2)])
    open_sky = cv2.erode(np.isinf(truth).astype(np.uint8), np.ones((5, 5))) > 0
    assert open_sky.sum() > 5000
    assert np.count_nonzero(depth[open_sky]) < 0.005 * open_sky.sum()


def test_turning_on_the_spot_gives_no_depth(tmp_path):
    depth, _ = measure(tmp_path, [pose_at(1.0, -1.0, 1.8, 0.3)])
    assert not depth.any()


def test_other_views_veto_a_floater_and_keep_the_rest():
    measured = true_map(HERE)
    measured.depth[100:120, 150:170] *= 0.7
    others = [true_map(pose_at(1.1, -1.4, 1.8, 0.3)), true_map(pose_at(1.0, -1.0, 1.4, 0.2))]
    kept = confirmed(measured, others, min_votes=2, tolerance=0.01).depth
    assert not kept[100:120, 150:170].any()
    assert np.count_nonzero(kept) > 0.9 * np.count_nonzero(measured.depth)


def test_a_second_layer_gives_way_to_the_commoner_one():
    measured, true = true_map(HERE), true_map(HERE).depth
    measured.depth[100:120, 150:170] *= 1.008
    others = [true_map(pose_at(1.1, -1.4, 1.8, 0.3)), true_map(pose_at(1.0, -1.0, 1.4, 0.2))]
    assert confirmed(measured, others, min_votes=2, tolerance=0.01).depth[100:120, 150:170].all()
    kept = settled(measured, others, tolerance=0.01).depth
    assert not kept[100:120, 150:170].any()
    assert np.count_nonzero(kept) > 0.95 * np.count_nonzero(true)
    assert np.allclose(kept[kept > 0], true[kept > 0], rtol=0.004)
    assert np.array_equal(settled(measured, [], tolerance=0.01).depth, measured.depth)
