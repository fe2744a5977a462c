import weakref
from dataclasses import replace

import numpy as np
import pycolmap
import pytest
import torch

from app.depth.selection import choose_sources
from app.errors import BadInput, MeshpilotError
from app.formats.export.colmap import write_colmap
from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.messages import Frame
from app.networks.droid.options import DroidOptions
from app.sim.scenes.catalogue import build_scene
from app.sim.unit import Unit
from app.slam.interface import VideoTracker
from app.slam.plug_in.droid import DroidTracker
from benchmarks.droid import stand_in_frames
from benchmarks.droid_flow import TrueFlow
from benchmarks.droid_update import recipe_network
from benchmarks.films import two_rings
from benchmarks.measures import distances_m, fit_poses, score_trajectory

CAMERA = Unit.draw(1).camera.resized(160, 120)
HALF_SIZE = DroidOptions(160 * 120, warm_up_flow_px=0.4, filter_flow_px=0.75, keyframe_distance_px=1.25, window=6)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def scene():
    return build_scene("shed", 1)


class CountingFlow(TrueFlow):
    """Notes the most frames that were ever held encoded."""

    most = 0

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.held = weakref.WeakSet()

    def encode(self, name, picture):
        self.held.add(view := super().encode(name, picture))
        self.most = max(self.most, len(self.held))
        return view


def track(folder, scene, poses, options=HALF_SIZE, noise_px=0.0):
    true = {str(index): pose for index, pose in enumerate(poses)}
    flow = CountingFlow(scene, CAMERA, true.get, noise_px=noise_px)
    tracker = DroidTracker(folder, CAMERA, operator=flow, options=options)
    at_once = [tracker.track(frame) for frame in stand_in_frames(true, CAMERA)]
    return tracker, true, at_once, flow


@pytest.fixture(scope="module")
def orbit(tmp_path_factory, scene):
    """A third of a lap with noisy flow, and a back end too small to take it in one stretch."""
    options = replace(HALF_SIZE, back_keyframes=8)
    tracker, true, _, flow = track(tmp_path_factory.mktemp("map"), scene, two_rings(scene, 240)[:40], options, 0.25)
    most_while_tracking = flow.most
    return tracker.finish(), true, most_while_tracking, flow.most


def test_an_orbit_is_tracked_from_flow_alone(orbit):
    sparse, true, *_ = orbit
    assert sparse.frame_poses.keys() == true.keys()
    assert score_trajectory(sparse.frame_poses, true).error < 0.003


def test_only_a_window_and_a_stretch_of_keyframes_are_ever_held(orbit):
    sparse, _, most_while_tracking, most = orbit
    assert len(sparse.keyframes) > HALF_SIZE.window + 8
    assert most_while_tracking <= HALF_SIZE.window + 2
    assert most <= HALF_SIZE.window + 8


def test_landmarks_lie_on_the_scene_and_serve_stereo_and_colmap(orbit, scene, tmp_path):
    sparse, true, *_ = orbit
    keyframes = sparse.moved(fit_poses(sparse.frame_poses, true)).keyframes
    points_m = np.vstack([keyframe.mission_from_camera.apply(keyframe.landmarks_camera) for keyframe in keyframes])
    assert np.percentile(np.minimum(distances_m(points_m, scene.triangles_m), np.abs(points_m[:, 2])), 90) < 0.05
    assert all(len(choose_sources(keyframe, keyframes, 2)) == 2 for keyframe in keyframes)
    write_colmap(tmp_path, keyframes, lambda share: None)
    model = pycolmap.Reconstruction(tmp_path / "sparse" / "0")
    model.update_point_3d_errors()
    assert model.compute_mean_track_length() > 3
    assert model.compute_mean_reprojection_error() < 0.1


def test_the_warm_up_ends_within_a_climb_and_a_lost_camera_is_found_again(scene, tmp_path):
    climb = [level_camera([0, 0, up_m], 0, 0.2) for up_m in np.linspace(0.8, 1.8, 16)]
    facing_away = [level_camera([0, 0, 1.8], np.pi, 0.2)] * 2
    tracker, true, at_once, _ = track(tmp_path, scene, [*climb, *facing_away, *climb[:-3:-1]])
    assert isinstance(tracker, VideoTracker)
    assert not at_once[0] and at_once[14:] == [True, True, False, False, True, True]
    poses = {name: pose for name in true if (pose := tracker.pose(name))}
    assert true.keys() - poses.keys() == {"16", "17"}
    assert score_trajectory(poses, true).error < 0.01
    assert all(keyframe.image_path.exists() and len(keyframe.landmark_ids) > 20 for keyframe in tracker.keyframes())


def test_a_start_straight_ahead_does_not_settle_on_a_false_shape(scene, tmp_path):
    tracker, true, *_ = track(tmp_path, scene, [level_camera([x_m, 0, 1.5], 0, 0.2) for x_m in np.linspace(-3, 0, 25)])
    way = tracker.pose("24").translation
    true_way = (true["0"].inverse() @ true["24"]).translation
    assert way / np.linalg.norm(way) == pytest.approx(true_way / np.linalg.norm(true_way), abs=0.02)


@pytest.mark.parametrize("turn_rad", [0.0, 0.8])
def test_footage_with_no_parallax_is_refused(scene, tmp_path, turn_rad):
    poses = [level_camera([0, 0, 1.5], yaw_rad, 0.2) for yaw_rad in np.linspace(0, turn_rad, 10)]
    with pytest.raises(MeshpilotError, match="hardly moved"):
        track(tmp_path, scene, poses, noise_px=0.5)[0].finish()


def test_black_footage_and_a_change_of_size_are_refused(scene, tmp_path):
    tracker, black = track(tmp_path, scene, [])[0], np.zeros((120, 160, 3), np.uint8)
    assert not tracker.track(Frame("0", 0.0, black))
    with pytest.raises(MeshpilotError, match="nothing to follow"):
        tracker.finish()
    with pytest.raises(BadInput, match="changes size at frame 1"):
        tracker.track(Frame("1", 0.1, black[:100]))


def test_the_whole_tracker_runs_through_the_network_from_a_file(tmp_path):
    """Made-up weights see nothing, so this shows only that the path runs. Their flow is small, and so always agrees."""
    stored = recipe_network().state_dict()
    stored |= {name: 0.1 * stored[name] for name in ("update.delta.2.weight", "update.delta.2.bias")}
    torch.save(stored, tmp_path / "droid.pth")
    options = DroidOptions(64 * 64, 2, warm_up_flow_px=0, filter_flow_px=0, keyframe_distance_px=0, window=2)
    tracker = DroidTracker(tmp_path, Camera.centred(64, 64, 60.0), tmp_path / "droid.pth", options=options)
    pictures = np.random.default_rng(0).integers(256, size=(3, 64, 64, 3), dtype=np.uint8)
    assert [tracker.track(Frame(str(at), at, picture)) for at, picture in enumerate(pictures)] == [False, True, True]
    with pytest.raises(MeshpilotError, match="hardly moved"):
        tracker.finish()
    assert all(0 < np.abs(tracker.pose(name).matrix - np.eye(4)).max() < np.inf for name in "12")
