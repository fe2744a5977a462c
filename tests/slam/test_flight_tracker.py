"""The tracker as a flight uses it, on films of scripted paths."""

import errno
import math
import pathlib
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from app.drones.tello.driver import TELLO
from app.errors import MeshpilotError
from app.formats.mission.result_files import read_poses
from app.formats.record.flight_record import LOG_FILE, VIDEO_FILE, Recorder, flight_dir
from app.formats.report.report_file import Report
from app.formats.sites.scan_site import circle_region
from app.geometry.pose import camera_yaw_rad
from app.geometry.scan_plan import ScanPlan
from app.mapping.sparse_map import SparseMap
from app.messages import GpsFix, MapSaved, Telemetry, VideoPacket
from app.missions.flown.replay import replay
from app.missions.scan.flown_scan import FlownScan
from app.sim.scenes.catalogue import build_scene
from app.slam.in_flight.map_tally import read_tally
from app.slam.in_flight.stage import FlightTracker
from app.slam.tracking.tracker import Tracker
from benchmarks.measures import score_trajectory
from tests.slam.flights import Path, errors_m, film_flight, play

CLIMB = [(0, 0, 0, 0.8, 0), (0.6, 0, 0, 0.8, 0), (2.6, 0, 0, 1.9, 0), (3, 0, 0, 1.9, 0)]
FIRST_PICTURE = 500
TURN_S, STOP_S = (8.2, 9.4), 9.6


@pytest.fixture(scope="module")
def first():
    """A climb, an arc at 0.8 m/s, and a turn on the spot, all over a slope."""
    arc = [(4.5, 1.0, -0.5, 2.0, 0.1), (8, 2.2, -3.0, 2.1, 0.65), (TURN_S[0], 2.2, -3.0, 2.1, 0.65)]
    path = Path([*CLIMB, *arc, (TURN_S[1], 2.2, -3.0, 2.1, 0.05), (STOP_S, 2.2, -3.0, 2.1, 0.05)])
    return film_flight(build_scene("shed", 1, sloping=True), path)


@pytest.fixture(scope="module")
def second():
    """Put back half a metre and 15 degrees off, with a new yaw zero and a later video. It goes the other way."""
    climb = [(time_s, -0.35, 0.35, z_m, 0.26) for time_s, _, _, z_m, _ in CLIMB]
    path = Path([*climb, (5.5, 1.0, 1.7, 2.1, -0.3)])
    return film_flight(build_scene("shed", 1, sloping=True), path, lag_s=lambda _: 0.9, own_yaw_rad=-2.5)


@pytest.fixture(scope="module")
def flown(first, tmp_path_factory):
    map_dir = tmp_path_factory.mktemp("map")
    return map_dir, *play(FlightTracker(map_dir, TELLO), first.messages)


def true_poses(filmed, first_picture=0):
    pictures = (each for each in filmed.messages if isinstance(each, VideoPacket))
    return {str(first_picture + picture.index): filmed.true[picture.stamp_s][0] for picture in pictures}


def test_poses_are_in_metres_and_on_time_over_a_slope(first, flown):
    map_dir, poses, _ = flown
    assert poses[0].filmed_s < 3 and errors_m(poses, first).max() < 0.25
    assert poses[-1].filmed_s == pytest.approx(first.true[poses[-1].received_s][1], abs=0.08)
    assert score_trajectory(SparseMap.load(map_dir).frame_poses, true_poses(first)).scale_error < 0.02


def test_our_own_tracker_flies_as_a_plug_in_too(first, tmp_path):
    messages = [each for each in first.messages if each.stamp_s < 6] + first.messages[-1:]
    poses, updates = play(FlightTracker(tmp_path, TELLO, build_tracker=partial(Tracker, in_flight=True)), messages)
    assert poses[0].filmed_s < 3 and poses[-1].filmed_s > 5.3 and errors_m(poses, first).max() < 0.25
    assert all(keyframe.image_path.exists() for update in updates for keyframe in update.keyframes)
    assert score_trajectory(SparseMap.load(tmp_path).frame_poses, true_poses(first)).scale_error < 0.03


def test_a_climb_and_a_turn_on_the_spot_leave_keyframes(flown):
    keyframes = {keyframe.id: keyframe for update in flown[2] for keyframe in update.keyframes}.values()
    poses = [keyframe.mission_from_camera for keyframe in keyframes]
    assert np.linalg.norm(np.diff([pose.translation for pose in poses], axis=0), axis=1).max() < 0.55
    assert np.degrees(np.abs(np.diff([camera_yaw_rad(pose) for pose in poses]))).max() < 21
    assert max(keyframe.received_s for keyframe in keyframes) > TURN_S[0] + 1


def test_a_later_flight_finds_itself_and_extends_the_same_map(first, second, flown, tmp_path):
    map_dir = shutil.copytree(flown[0], tmp_path / "map")
    old = SparseMap.load(map_dir)
    poses, updates = play(FlightTracker(map_dir, TELLO, FIRST_PICTURE), second.messages)
    assert [(each.id, each.received_s) for each in updates[0].keyframes] == [(each.id, None) for each in old.keyframes]
    assert poses[0].filmed_s < 3 and errors_m(poses, second).max() < 0.15
    assert poses[-1].filmed_s == pytest.approx(second.true[poses[-1].received_s][1], abs=0.08)

    both, true = SparseMap.load(map_dir), true_poses(first) | true_poses(second, FIRST_PICTURE)
    assert set(old.frame_poses) < set(both.frame_poses) and len(both.frame_poses) > 0.9 * len(true)
    assert (
        max(np.linalg.norm(pose.translation - true[name].translation) for name, pose in both.frame_poses.items()) < 0.2
    )
    assert read_tally(map_dir).flights == 2 and both.swaps == (FIRST_PICTURE,)


def test_a_later_flight_in_another_place_gets_no_pose_and_costs_nothing(flown, tmp_path):
    map_dir = shutil.copytree(flown[0], tmp_path / "map")
    old = SparseMap.load(map_dir)
    elsewhere = film_flight(build_scene("trailer", 2), Path(CLIMB), fps=5)
    poses, _ = play(FlightTracker(map_dir, TELLO, FIRST_PICTURE), elsewhere.messages)
    kept = SparseMap.load(map_dir)
    assert not poses and set(kept.frame_poses) == set(old.frame_poses) and "never found itself" in kept.warnings[0]


def test_a_frozen_picture_gives_no_pose_and_the_drone_is_found_again_further_on(tmp_path):
    path = Path([*CLIMB, (4, 0.6, -0.4, 2.0, 0.1), (7.5, 1.8, -2.9, 2.1, 0.6)])
    filmed = film_flight(build_scene("shed", 1), path, frozen_s=(4.5, 6.3))
    poses, _ = play(FlightTracker(tmp_path, TELLO), filmed.messages[:-1])
    filmed_s = np.array([filmed.true[pose.received_s][1] for pose in poses])
    assert not np.any((filmed_s > 4.55) & (filmed_s < 6.25)) and np.any((filmed_s > 6.25) & (filmed_s < 7))
    assert errors_m(poses, filmed).max() < 0.2


def test_the_scale_is_found_again_after_a_look_away_from_all_that_is_known(tmp_path):
    look = [(4.7, 0, 0, 1.9, 1.6), (5, 0, 0, 1.9, 1.6), (7, 0.9, 0.3, 1.3, 1.6)]
    filmed = film_flight(build_scene("shed", 1), Path([*CLIMB, *look]))
    poses, _ = play(FlightTracker(tmp_path, TELLO), filmed.messages[:-1])
    off_m = errors_m(poses, filmed)
    assert poses[-1].filmed_s > 6.7 and off_m[-1] < 0.16 and off_m.max() < 0.35
    assert np.ptp(off_m[-10:]) < 0.04  # What the turn left stays as it is over the last half metre.


def test_depths_that_are_first_measured_after_a_slow_turn_do_not_vouch_for_the_scale(tmp_path):
    look = [(6, 0, 0, 1.9, 2.0), (6.3, 0, 0, 1.9, 2.0), (7.5, 0, 0, 1.3, 2.0)]
    to_and_fro = [(9.5, 0.8, 0.7, 1.7, 2.0), (11.5, -0.1, 0.3, 1.3, 2.0)]
    filmed = film_flight(build_scene("yard", 1), Path([*CLIMB, *look, *to_and_fro]))
    poses, _ = play(FlightTracker(tmp_path, TELLO), filmed.messages[:-1])
    ends = poses[-15], poses[-1]
    tracked_m = math.dist(*(each.mission_from_camera.translation for each in ends))
    true_m = math.dist(*(filmed.true[each.received_s][0].translation for each in ends))
    assert tracked_m == pytest.approx(true_m, rel=0.07)


def test_swaying_grass_does_not_turn_the_climb_into_another_motion(tmp_path):
    path = Path([*CLIMB, (3.6, 0, 0, 1.9, 0), (5.5, 0.8, -1.0, 2.0, 0.2)])
    filmed = film_flight(build_scene("plain-shed", 3, long_grass=True), path)
    poses, _ = play(FlightTracker(tmp_path, TELLO), filmed.messages[:-1])
    assert len(poses) > 10 and errors_m(poses, filmed).max() < 0.3


def test_a_full_disk_stops_keyframes_but_not_poses(first, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    tracker, before = FlightTracker(tmp_path, TELLO), [each for each in first.messages if each.stamp_s < 4]
    play(tracker, before)
    with monkeypatch.context() as patch:
        patch.setattr(pathlib.Path, "write_bytes", full)
        poses, updates = play(tracker, [each for each in first.messages if 4 <= each.stamp_s < 6])
        with pytest.raises(OSError, match="No space"):
            tracker.step(first.messages[-1:], 6.0)
    assert len(poses) == 20 and errors_m(poses, first).max() < 0.25 and read_tally(tmp_path).flights == 0
    assert all(keyframe.image_path.exists() for update in updates for keyframe in update.keyframes)
    assert MapSaved(None) in tracker.step(first.messages[-1:], 7.0)


def test_two_flights_replay_into_one_model_through_garbage_and_a_kill(first, second, tmp_path):
    rng, record_dir = np.random.default_rng(0), tmp_path / "scan" / "record"
    site = FlownScan(ScanPlan(circle_region("6,0,2.5")), None).to_json()
    spoilt = [
        replace(each, data=each.data[:8] + rng.bytes(900))
        if isinstance(each, VideoPacket) and each.index > 74
        else each
        for each in first.messages
    ]
    Recorder(flight_dir(record_dir, 1), 0, site).step(spoilt, 0.0)
    Recorder(flight_dir(record_dir, 2), FIRST_PICTURE, site).step(second.messages, 0.0)
    for name in (LOG_FILE, VIDEO_FILE):
        cut = flight_dir(record_dir, 2) / name
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 9 // 10])

    with pytest.raises(MeshpilotError, match="stops before its landing"):
        replay(record_dir.parent, tmp_path / "again", "live", False, lambda _: None)
    report, poses = Report.load(tmp_path / "again"), read_poses(tmp_path / "again" / "poses.txt")
    assert (report.status, report.scale_source) == ("partial", "range") and report.triangles > 1000
    assert {"70", str(FIRST_PICTURE + 35)} < set(poses) and not {str(index) for index in range(75, 96)} & set(poses)
    assert score_trajectory(poses, true_poses(first) | true_poses(second, FIRST_PICTURE)).error < 0.01


def test_the_last_of_a_landing_is_not_tracked(tmp_path):
    filmed = film_flight(build_scene("shed", 1), Path([*CLIMB, (6, 0, 0, 0.3, 0), (6.6, 0, 0, 0.3, 0)]))
    poses, _ = play(FlightTracker(tmp_path, TELLO), filmed.messages[:-1])
    assert 0.4 < min(filmed.true[pose.received_s][0].translation[2] for pose in poses) < 1.0


@pytest.mark.parametrize(("climb_m", "is_tracked"), [(-0.2, False), (0.6, True)])
def test_a_range_finder_that_falls_silent_near_the_ground_leaves_tracking_off_until_a_climb(
    first, tmp_path, climb_m, is_tracked
):
    def read_low(message):
        if not isinstance(message, Telemetry) or message.stamp_s < 4:
            return message
        if message.stamp_s < 4.3:
            return replace(message, range_down_m=0.3, height_m=0.3)
        return replace(message, range_down_m=None, height_m=0.3 + climb_m, fix=GpsFix(9.4, 48.4, 740, 90, 1.0, "3d"))

    poses, _ = play(FlightTracker(tmp_path, TELLO), [read_low(each) for each in first.messages if each.stamp_s < 5.5])
    assert poses[0].received_s < 4 and (poses[-1].received_s > 4.3) == is_tracked
