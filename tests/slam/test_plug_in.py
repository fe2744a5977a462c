"""Other trackers in a flight. One that knows the truth is cheap, and can be made to go wrong."""

from dataclasses import replace

import numpy as np
import pytest

from app.drones.tello.driver import TELLO
from app.errors import BadInput, MeshpilotError
from app.geometry.pose import Pose, Similarity, level_camera
from app.mapping.sparse_map import SparseMap
from app.messages import (
    FlightEnded,
    Frame,
    Keyframe,
    MappingStarted,
    MapSaved,
    MapUpdate,
    PoseEstimate,
    Preview,
    VideoPacket,
)
from app.slam.in_flight import stage as flight_tracker
from app.slam.in_flight.map_tally import check_can_fly_on, read_tally
from app.slam.in_flight.stage import FlightTracker
from tests.slam.flights import Path, telemetry

PATH = Path([(0, 0, 0, 0.8, 0), (0.6, 0, 0, 0.8, 0), (2.6, 0, 0, 1.9, 0), (3, 0, 0, 1.9, 0), (10, 2, -5, 2, 0.8)])
FPS, LAG_S = 8, 0.5
SMALL = replace(TELLO, camera=TELLO.camera.resized(64, 48))
GROUND_M = np.random.default_rng(0).uniform((-2, -8, 0), (9, 5, 0), (1500, 3))
TROUBLE = 48  # The frame where things go wrong.


def true_pose(name):
    *position_m, yaw_rad = PATH.at(int(name) / FPS)
    return level_camera(position_m, yaw_rad, TELLO.camera_tilt_down_rad)


TRUE = {str(index): true_pose(index) for index in range(int(PATH.seconds * FPS))}


class Oracle:
    """It warms up, drops a keyframe now and then, and has another frame and scale with each picture."""

    def __init__(self, map_dir, camera):
        self.picture, self.camera, self.now = map_dir / "picture.jpg", camera, -1
        self.picture.write_bytes(b"never read")

    @property
    def map_from_true(self):
        turn = Pose.from_turn((1, 0.01 * self.now, 2), (5, 0, 0.1 * self.now))
        return Similarity(0.2 * 1.02**self.now, turn.rotation, turn.translation)

    def believed(self, index):
        return TRUE[str(index)]

    def listed(self):
        return [index for index in range(0, self.now + 1, 4) if index % 20 != 16 or index > self.now - 8]

    def track(self, frame):
        self.now = int(frame.name)
        return self.now >= 12

    def pose(self, name):
        return self.map_from_true.move(self.believed(int(name))) if self.now >= 12 else None

    def keyframes(self):
        keyframes = []
        for index in self.listed():
            points_m = TRUE[str(index)].inverse().apply(GROUND_M)
            ids = np.flatnonzero(points_m[:, 2] > np.abs(points_m[:, :2]).max(axis=1))
            points = self.map_from_true.scale * points_m[ids]
            keyframes.append(Keyframe(index, str(index), self.picture, self.camera, self.pose(index), ids, points))
        return keyframes

    def finish(self):
        poses = {str(index): self.pose(index) for index in range(self.now + 1)}
        sparse = SparseMap(tuple(self.keyframes()), poses, 0, None, 0.5)
        return sparse.moved(Similarity(40.0, np.eye(3), np.ones(3)))


class NoiseDecoder:
    def decode(self, packet):
        image = np.random.default_rng(packet.index).integers(0, 255, (48, 64, 3), np.uint8)
        return Frame(str(packet.index), packet.stamp_s, image)


@pytest.fixture(autouse=True)
def no_video(monkeypatch):
    monkeypatch.setattr(flight_tracker, "VideoDecoder", NoiseDecoder)


def fly(map_dir, build_tracker):
    packets = [VideoPacket(int(name) / FPS + LAG_S, int(name), b"") for name in TRUE]
    readings = telemetry(PATH, np.random.default_rng(0), own_yaw_rad=1.0)
    messages = sorted([MappingStarted(0.0, 1.0), *packets, *readings], key=lambda message: message.stamp_s)
    tracker = FlightTracker(map_dir, SMALL, build_tracker=build_tracker)
    return [
        said for each in (*messages, FlightEnded(12.0, True, False, "")) for said in tracker.step([each], each.stamp_s)
    ]


def of_kind(kind, said):
    return [each for each in said if isinstance(each, kind)]


def miss_m(pose, name):
    ahead_m = np.array([0, 0, 1.0])
    return np.linalg.norm(pose.apply(ahead_m) - TRUE[str(name)].apply(ahead_m))


def placed(said, within_m=0.1):
    """The frames that got a pose. Neither a pose nor a keyframe may be wrong."""
    poses = {round((each.received_s - LAG_S) * FPS): each.mission_from_camera for each in of_kind(PoseEstimate, said)}
    assert max(miss_m(pose, index) for index, pose in poses.items()) < within_m
    for keyframe in (each for update in of_kind(MapUpdate, said) for each in update.keyframes):
        assert miss_m(keyframe.mission_from_camera, keyframe.name) < within_m
        assert np.abs(keyframe.mission_from_camera.apply(keyframe.landmarks_camera)[:, 2]).max(initial=0) < 2 * within_m
    return set(poses)


def test_a_wandering_frame_and_scale_are_tied_to_the_mission_frame(tmp_path):
    said = fly(tmp_path, Oracle)
    assert placed(said) >= set(range(24, len(TRUE)))
    last = of_kind(PoseEstimate, said)[-1]
    assert last.received_s - last.filmed_s == pytest.approx(LAG_S, abs=0.06) and last.correction <= 1
    assert {each.id for update in of_kind(MapUpdate, said) for each in update.keyframes} >= set(range(24, 80, 4))
    assert of_kind(Preview, said)[-1].points and said[-1] == MapSaved(None)
    sparse = SparseMap.load(tmp_path)
    assert (sparse.scale_source, sparse.frames, set(sparse.frame_poses)) == ("range", len(TRUE), set(TRUE))
    assert max(miss_m(pose, name) for name, pose in sparse.frame_poses.items()) < 0.06


def test_drift_that_is_taken_out_is_a_numbered_correction_which_moves_dropped_keyframes_too(tmp_path):
    class Drifting(Oracle):
        def believed(self, index):
            drift_m = 0.01 * np.clip(index - 30, 0, 20) * (self.now < 70)
            return Pose(np.eye(3), np.array([drift_m, 0, 0])) @ TRUE[str(index)]

    said = fly(tmp_path, Drifting)
    assert placed(said, within_m=0.35) >= set(range(24, len(TRUE)))
    before, after = (next(p for p in of_kind(PoseEstimate, said) if p.received_s > n / FPS + 0.45) for n in (69, 70))
    assert after.correction == before.correction + 1
    update = next(each for each in of_kind(MapUpdate, said) if each.correction == after.correction)
    assert 56 in {each.id for each in update.keyframes}
    assert max(miss_m(each.mission_from_camera, each.name) for each in update.keyframes) < 0.1


NAN, ASIDE = Pose(np.eye(3), np.full(3, np.nan)), Pose(np.eye(3), np.array([0.8, 0, 0]))


@pytest.mark.parametrize(
    ("slip", "frames"),
    [
        (NAN, 3),
        (Pose(2 * np.eye(3), np.zeros(3)), 1),
        (ASIDE, 2),
        (ASIDE, 99),
        (Pose.from_turn((0, 0.5, 0), [0] * 3), 99),
    ],
    ids=["not a number", "no rotation", "a jump and back", "a jump for good", "a sudden turn"],
)
def test_a_bad_pose_is_lost_tracking_for_as_long_as_it_lasts(tmp_path, slip, frames):
    bad = range(TROUBLE, TROUBLE + frames)

    class Slipping(Oracle):
        def believed(self, index):
            return TRUE[str(index)] @ slip if index in bad else TRUE[str(index)]

    assert placed(fly(tmp_path, Slipping)) & set(range(24, len(TRUE))) == set(range(24, len(TRUE))) - set(bad)


def test_keyframes_that_vanish_or_fly_apart_are_lost_tracking(tmp_path):
    class Forgetful(Oracle):
        def listed(self):
            return [index for index in super().listed() if self.now < TROUBLE or index >= TROUBLE]

    class Torn(Oracle):
        def believed(self, index):
            return TRUE[str(index)] @ ASIDE @ ASIDE if self.now >= TROUBLE and index >= 36 else TRUE[str(index)]

    for build in (Forgetful, Torn):
        assert max(placed(fly(tmp_path / build.__name__, build))) == TROUBLE - 1
    assert "had jumped" in SparseMap.load(tmp_path / "Torn").warnings[0]


@pytest.mark.parametrize(("guess", "turn_back"), [(1.05, 99), (0.5, 99), (0.5, 62)])
def test_a_scale_that_was_guessed_is_flown_by_only_if_the_ground_bears_it_out(tmp_path, guess, turn_back):
    class Guessing(Oracle):
        def believed(self, index):
            pivot_m = TRUE[str(TROUBLE)].translation
            index = min(index, 2 * turn_back - index)
            shrunk = Similarity(guess if index > TROUBLE else 1.0, np.eye(3), np.zeros(3))
            return replace(shrunk, translation=pivot_m - shrunk.apply(pivot_m)).move(TRUE[str(index)])

        def keyframes(self):
            return [each if each.id < TROUBLE else self.guessed(each) for each in super().keyframes()]

        def guessed(self, keyframe):
            rows = slice(None if keyframe.id > TROUBLE else 0)
            ids, points = keyframe.landmark_ids[rows] + len(GROUND_M), guess * keyframe.landmarks_camera[rows]
            return replace(keyframe, landmark_ids=ids, landmarks_camera=points)

    said = fly(tmp_path, Guessing)
    sent = {each.id for update in of_kind(MapUpdate, said) for each in update.keyframes}
    assert ({60, 64} <= sent) if guess > 1 else not {60, 64} & sent
    if turn_back > len(TRUE):
        last = max(placed(said, within_m=0.6))
        assert last == len(TRUE) - 1 if guess > 1 else last < TROUBLE + 9
    else:
        assert of_kind(PoseEstimate, said)[-1].received_s > 9


def test_an_exception_ends_the_stage_and_an_empty_map_is_a_problem(tmp_path):
    class Broken(Oracle):
        def track(self, frame):
            return super().track(frame) and 1 / (TROUBLE - self.now) != 0

    class Empty(Oracle):
        def finish(self):
            return replace(super().finish(), keyframes=())

    with pytest.raises(ZeroDivisionError):
        fly(tmp_path, Broken)
    assert read_tally(tmp_path).flights == 0
    assert "keyframes with landmarks" in fly(tmp_path, Empty)[-1].problem
    check_can_fly_on(tmp_path)


def test_a_later_flight_is_refused_and_leaves_the_map_as_it_was(tmp_path):
    fly(tmp_path, Oracle)
    with pytest.raises(BadInput, match="own tracker"):
        check_can_fly_on(tmp_path)
    with pytest.raises(MeshpilotError, match="own tracker"):
        fly(tmp_path, Oracle)
    FlightTracker(tmp_path, SMALL, build_tracker=Oracle).step([FlightEnded(0.0, True, False, "")], 0.0)
    assert read_tally(tmp_path).flights == 2 and set(SparseMap.load(tmp_path).frame_poses) == set(TRUE)
