import numpy as np
import pytest

from app.capture.flight_log import read_flight_log
from app.capture.video import read_video
from app.errors import BadInput
from app.formats.record.flight_record import Recorder
from app.messages import Telemetry, VideoPacket
from tests.capture.footage import flag, write_video

FRAMES_S = np.arange(12) / 10
HEIGHTS_M = 0.25 * np.arange(12)


def read(tmp_path, header, row):
    (tmp_path / "log.csv").write_text("\n".join([header, *map(row, range(12))]), encoding="utf-8")
    return read_flight_log(tmp_path / "log.csv", FRAMES_S)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("frame,height_cm", lambda n: f"{n},{25 * n}"),
        ("\ufeffFlight 3\n\nTime (s); Height [m]", lambda n: f"{n / 10};{n / 4}\n;".replace(".", ",")),
        ('"time_ms"\t"altitude(feet)"', lambda n: f"{5000 + 100 * n}\t{n / 4 / 0.3048}"),
        ("timestamp,h,tof", lambda n: f"{1589373400219 + 100 * n},{25 * n},6553"),
        ("datetime,height_mm", lambda n: f'2024-01-02T23:59:{10 + n / 10}Z,"{250 * n:,}"'),
        ("time_s,height_m", lambda n: f'"{999.5 + n / 10:,.3f}",{n / 4:.3f}'),
        ("t,height_m", lambda n: f"{(11 - n) / 10},{(11 - n) / 4}"),
    ],
)
def test_one_climb_as_loggers_and_spreadsheets_write_it(tmp_path, header, row):
    log = read(tmp_path, header, row)
    assert np.allclose(log.times_s, FRAMES_S, atol=1e-5)
    assert np.allclose(log.height_m, HEIGHTS_M)
    assert np.isnan(log.range_m).all()
    assert log.shares_clock == header.startswith("frame")


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("frame,height", lambda n: f"{n},{n}", "unit of height"),
        ("frame,yaw_deg", lambda n: f"{n},{n}", "no heights"),
        ("a,b", lambda n: f"{n},{n}", "not a telemetry log"),
        ("time_s,height_m", lambda n: f"0,{n}", "stands still"),
        ("frame,height_m", lambda n: f"{n},{n},5", "Line 2 .* more cells"),
        ("frame,height_m", lambda n: f"{n},{'high' if n == 3 else n}", 'Line 5 .* "high"'),
    ],
)
def test_a_log_that_cannot_be_used_says_why(tmp_path, header, row, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, header, row)


@pytest.mark.parametrize(("name", "seconds", "range_m"), [("room_open.csv", 368, 0.8), ("follow_orbit.csv", 398, 1.6)])
def test_real_tello_logs_even_with_a_wrong_timestamp(shared_data, name, seconds, range_m):
    log = read_flight_log(shared_data("tello_telemetry") / name, FRAMES_S)
    assert log.times_s[-1] == pytest.approx(seconds, abs=3)
    assert np.nanmedian(log.range_m) == pytest.approx(range_m, abs=0.05)


def test_our_own_record_brings_its_frames_times(tmp_path):
    states = [Telemetry(n / 10, 0, 0, 0, (0, 0, 0), n / 4 or None, n / 4, 90, 50, True) for n in range(12)]
    Recorder(tmp_path).step([*states, VideoPacket(0.4, 0, b"a"), VideoPacket(0.9, 1, b"b")], 0.0)
    for path in (tmp_path, tmp_path / "log.jsonl"):
        log = read_flight_log(path, FRAMES_S)
        assert log.frame_times_s.tolist() == [0.4, 0.9]
        assert np.allclose(log.range_m, [np.nan, *HEIGHTS_M[1:]], equal_nan=True)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.h264"])
def test_frame_times_are_those_of_the_decoded_frames(tmp_path, name):
    times_ms = None if name == "a.h264" else [0, 30, 60, 200, 230, 700, 730, 760]
    video = read_video(write_video(tmp_path / name, [flag(20 * n) for n in range(8)], times_ms=times_ms))
    assert np.allclose(video.times_s(), [frame.stamp_s for frame in video])
