import numpy as np
import pytest

from app.capture.video import read_video
from app.errors import MeshpilotError
from app.formats.mission.camera_file import read_camera
from app.formats.mission.result_files import read_poses
from app.geometry.pose import Pose, level_camera
from app.messages import Frame
from app.missions.imports.video_tracking import track_video
from app.sim.render.video import film
from app.slam.interface import VideoTracker
from app.slam.tracking.refinement import adjust_all
from app.slam.tracking.tracker import Tracker
from benchmarks.measures import score_trajectory


def track(frames, camera, folder):
    tracker = Tracker(folder, camera)
    for frame in frames:
        tracker.track(frame)
    return tracker.finish()


@pytest.fixture(scope="module")
def arc(tmp_path_factory):
    """An arc round the shed, with a turn on the spot in its middle that takes all that was seen out of view."""
    angles = np.concatenate([np.linspace(0, 0.4, 35), np.full(40, 0.4), np.linspace(0.4, 0.8, 35)])
    turns = np.concatenate([np.zeros(35), 0.6 - 0.6 * np.cos(np.linspace(0, 2 * np.pi, 40)), np.zeros(35)])
    poses = [
        level_camera([6 - 4.5 * np.cos(angle), -4.5 * np.sin(angle), 1.8 + 0.3 * np.sin(8 * angle)], angle + turn, 0.2)
        for angle, turn in zip(angles, turns, strict=True)
    ]
    path = tmp_path_factory.mktemp("arc") / "arc.mp4"
    camera = film("shed", 4, poses, path)
    return list(read_video(path)), camera, {str(index): pose for index, pose in enumerate(poses)}


class Clip(list):
    expected_frames, damaged = 18, False


def test_a_plug_in_is_given_the_lens_that_our_own_tracker_finds(arc, tmp_path):
    frames, camera, true = arc
    given = []

    def build(map_dir, lens):
        given.append(lens)
        return Tracker(map_dir, lens)

    sparse = track_video(Clip(frames[:35:2]), tmp_path, None, lambda _: None, build)
    assert given[0].fx == pytest.approx(camera.fx, rel=0.05) and isinstance(Tracker(tmp_path, camera), VideoTracker)
    assert sparse.frames == len(sparse.frame_poses) == 18 and score_trajectory(sparse.frame_poses, true).error < 0.005
    assert [path.name for path in tmp_path.iterdir()] == ["keyframes"]


def test_the_scale_survives_a_turn_on_the_spot(arc, tmp_path):
    frames, camera, true = arc
    sparse = track(frames, camera, tmp_path)
    assert len(sparse.frame_poses) == len(frames)
    moving = {name: pose for name, pose in sparse.frame_poses.items() if not 35 <= int(name) < 75}
    assert score_trajectory(moving, true).error < 0.002
    assert score_trajectory(sparse.frame_poses, true).error < 0.008
    assert sparse.scale_source is None


def test_an_unknown_camera_is_calibrated(arc, tmp_path):
    frames, camera, true = arc
    sparse = track(frames, None, tmp_path)
    assert sparse.keyframes[0].camera.fx == pytest.approx(camera.fx, rel=0.02)
    assert score_trajectory(sparse.frame_poses, true).error < 0.015


def test_tracking_recovers_after_black_frames_and_does_not_place_them(arc, tmp_path):
    frames, camera, true = arc
    dark = {str(index) for index in range(34, 84)}
    frames = [Frame(f.name, f.stamp_s, np.zeros_like(f.image)) if f.name in dark else f for f in frames]
    sparse = track(frames, camera, tmp_path)
    assert not dark & set(sparse.frame_poses)
    assert len(sparse.frame_poses) >= len(frames) - len(dark) - 2
    assert score_trajectory(sparse.frame_poses, true).error < 0.005


def test_going_over_old_ground_adds_few_views(arc, tmp_path):
    frames, camera, _ = arc
    once = track(frames[:35], camera, tmp_path)
    to_and_fro = [*frames[:35], *frames[33:0:-1]] * 3
    often = track([Frame(str(at), at / 15, frame.image) for at, frame in enumerate(to_and_fro)], camera, tmp_path)
    assert len(often.frame_poses) == len(to_and_fro)
    assert len(often.keyframes) < 2 * len(once.keyframes)


def test_two_stretches_become_one_map_when_the_second_reaches_the_first(arc, tmp_path):
    frames, camera, true = arc
    cut = [*frames[:25], *frames[:74:-1], *frames[34:15:-1]]
    sparse = track([Frame(str(at), at / 15, frame.image) for at, frame in enumerate(cut)], camera, tmp_path)
    assert len(sparse.frame_poses) >= len(cut) - 2
    assert score_trajectory(sparse.frame_poses, {str(at): true[f.name] for at, f in enumerate(cut)}).error < 0.005


def test_a_map_adjusted_a_stretch_at_a_time_is_as_good(arc, tmp_path):
    frames, camera, true = arc
    tracker = Tracker(tmp_path, camera)
    for frame in frames[:35]:
        tracker.track(frame)
    views = tracker.world.views
    for view in views[2::3]:
        view.pose = view.pose @ Pose.from_turn((0.001, 0, 0), (0.001, 0, 0))
    assert adjust_all(tracker.world, views, None, rounds=6, stretch=4) < 0.5
    assert score_trajectory({view.name: view.pose for view in views}, true).error < 0.001


def test_a_long_still_shot_does_not_hide_a_short_good_one(arc, tmp_path):
    frames, camera, _ = arc
    cut = [frames[55]] * 60 + frames[:30]
    sparse = track([Frame(str(at), at / 15, frame.image) for at, frame in enumerate(cut)], camera, tmp_path)
    assert {str(at) for at in range(63, 90)} <= set(sparse.frame_poses)


def test_static_leaves_nothing_behind(tmp_path):
    rng, tracker = np.random.default_rng(0), Tracker(tmp_path, None)
    for index in range(60):
        tracker.track(Frame(str(index), index / 30, rng.integers(0, 255, (240, 320, 3), dtype=np.uint8)))
    assert len(tracker.world.views) <= 2
    assert len(list(tmp_path.rglob("*.jpg"))) <= 2
    with pytest.raises(MeshpilotError):
        tracker.finish()


def test_the_scale_is_in_doubt_only_while_a_turn_has_no_known_depth_in_view(arc, tmp_path):
    frames, camera, _ = arc
    tracker, in_doubt = Tracker(tmp_path, camera), []
    for frame in frames:
        tracker.track(frame)
        in_doubt.append(tracker.odometry.unscaled_since is not None)
    assert in_doubt[55]
    assert not any(in_doubt[:35] + in_doubt[80:])


def test_a_turn_alone_gives_no_map(arc, tmp_path):
    frames, camera, _ = arc
    with pytest.raises(MeshpilotError, match="turning on the spot"):
        track(frames[35:75], camera, tmp_path)


def test_blank_pictures_give_no_map(tmp_path):
    frames = [Frame(str(index), index / 30, np.full((240, 320, 3), 200, np.uint8)) for index in range(10)]
    with pytest.raises(MeshpilotError, match="nothing to follow"):
        track(frames, None, tmp_path)


@pytest.mark.parametrize(("name", "most_error"), [("kitti_short", 0.01), ("seven_scenes", 0.03)])
def test_real_video_is_placed(shared_data, tmp_path, name, most_error):
    folder = shared_data(name)
    sparse = track(read_video(folder / "video.mp4"), read_camera(folder / "camera.json"), tmp_path)
    assert len(sparse.frame_poses) >= 0.95 * sparse.frames
    assert score_trajectory(sparse.frame_poses, read_poses(folder / "truth" / "poses.txt")).error < most_error
