import sys

import pytest

from app.cli.main import main
from app.formats.record.flight_record import LOG_FILE, VIDEO_FILE, Recorder
from app.formats.report.report_file import Report
from app.messages import FlightEnded, MappingStarted, Telemetry, VideoPacket


@pytest.fixture
def run_replay(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["meshpilot", "replay", *map(str, arguments)])
        status = main()
        (line,) = capsys.readouterr().err.splitlines()
        return status, line

    return run


@pytest.fixture
def blind_scan(tmp_path):
    aloft = Telemetry(0.1, 0, 0, 0, (0, 0, 0), 0.8, 0.8, 90, 60, airborne=True)
    pictures = [VideoPacket(0.3 + index, index, b"\0\0\0\1" + bytes([0x65, index] * 50)) for index in range(5)]
    flight = [aloft, MappingStarted(0.2, 0.0), *pictures, FlightEnded(9.0, True, False, "The video stopped.")]
    Recorder(tmp_path / "scan" / "record").step(flight, 9.0)
    return tmp_path / "scan"


@pytest.mark.parametrize("video_lost", [False, True])
def test_a_record_without_usable_video_fails_with_its_cause(run_replay, blind_scan, video_lost):
    if video_lost:
        (blind_scan / "record" / VIDEO_FILE).unlink()
    status, line = run_replay(blind_scan)
    assert status == 1 and "The video stopped" in line and "nothing to follow" in line
    assert Report.load(blind_scan).status == "failed" and not (blind_scan / "mesh.glb").exists()


def test_a_record_cut_anywhere_ends_in_one_clear_line(run_replay, blind_scan):
    log = (blind_scan / "record" / LOG_FILE).read_bytes()
    for length in range(0, len(log), 61):
        (blind_scan / "record" / LOG_FILE).write_bytes(log[:length])
        status, line = run_replay(blind_scan / "record")
        assert status == 1 and "stops before" in line


def test_the_users_own_files_beside_a_record_are_left_alone(run_replay, blind_scan):
    (blind_scan / "map").mkdir()
    (blind_scan / "map" / "site.qgz").touch()
    before = set(blind_scan.rglob("*"))
    status, line = run_replay(blind_scan / "record")
    assert status == 2 and "--out" in line and set(blind_scan.rglob("*")) == before


def test_bad_input_is_refused_before_anything_is_written(run_replay, blind_scan, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.txt").touch()
    loose = (blind_scan / "record").rename(blind_scan / "loose")
    before = set(tmp_path.rglob("*"))
    for arguments, words in [
        ([tmp_path / "nowhere"], "no flight record"),
        ([tmp_path / "mine" / "thesis.txt"], "no flight record"),
        ([loose], "--out"),
        ([loose, "--out", tmp_path / "mine"], "thesis.txt"),
        ([loose, "--out", tmp_path / "new", "--quality=live", "--closed"], "--closed"),
    ]:
        status, line = run_replay(*arguments)
        assert status == 2 and words in line and set(tmp_path.rglob("*")) == before
