import shutil

import pytest

from app.missions.review.timeline import timeline
from tests.missions.filmed_letter import FRAME_S, FRAMES, PHOTOS, pose_of, write_two_flights

FLIGHT_S = FRAMES / 2 * FRAME_S


def test_two_flights_share_one_clock(folder):
    write_two_flights(folder)
    replay = timeline(folder)
    assert (replay.clock, replay.end, replay.swaps) == ("seconds", 2 * FLIGHT_S, [FLIGHT_S])
    assert (len(replay.poses), [photo.number for photo in replay.photos]) == (FRAMES, list(range(PHOTOS)))
    for moment in [*replay.poses, *replay.photos]:
        true = pose_of(moment.at / FRAME_S - 1)
        assert [*moment.position, *moment.forward] == pytest.approx([*true.translation, *true.rotation[:, 2]], abs=1e-4)
    battery_pct = {reading.at: reading.battery_pct for reading in replay.readings}
    assert (battery_pct[FLIGHT_S - FRAME_S], battery_pct[FLIGHT_S + FRAME_S]) == (62, 100)
    assert [each.text for each in replay.commands[:4]] == ["takeoff", "ok", "rc 0 0 0 0", "rc 2 0 0 0"]


def test_a_flight_with_no_map_no_video_and_a_damaged_log_still_replays(folder):
    write_two_flights(folder)
    shutil.rmtree(folder / "map")
    (folder / "record" / "video.h264").unlink()
    with (folder / "record" / "log.jsonl").open("ab") as log:
        log.write(b'\xff\n[]\n{"kind":"telemetry","stamp_s":NaN}\n{"kind":"picture","stamp_s":1')
    replay = timeline(folder)
    assert (replay.end, replay.poses, len(replay.readings)) == (2 * FLIGHT_S, [], FRAMES // 2)


def test_an_import_steps_through_its_photos(folder):
    replay = timeline(folder)
    assert (replay.clock, replay.end, replay.readings) == ("photos", PHOTOS - 1, [])
    assert [photo.at for photo in replay.photos] == list(range(PHOTOS))
    assert [pose.at for pose in replay.poses[:7]] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1, 1.2])
