import io
import json
import socket
import sys

import pytest

from app.cli.commands import scan
from app.cli.main import main
from app.formats.report.report_file import Report
from app.geometry.geodesy import Takeoff
from tests.drones.fakes import free_udp_ports
from tests.station.helpers import region_geojson

GOOD = {"--drone": "sim:shed", "--target": "6,0,2.5", "--planner": "geometric"}


@pytest.fixture
def run_scan(monkeypatch, capsys, tmp_path):
    """Gives the exit status and the one line on stderr."""

    def run(changes, *flags):
        options = [f"{name}={value}" for name, value in {**GOOD, **changes}.items() if value is not None]
        monkeypatch.setattr(sys, "argv", ["meshpilot", "scan", f"--out={tmp_path / 'out'}", *options, *flags])
        status = main()
        (line,) = capsys.readouterr().err.splitlines()
        return status, line

    return run


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"--standoff": "nan"}, "stand-off"),
        ({"--standoff": "0.5"}, "stand-off"),
        ({"--standoff": "inf"}, "stand-off"),
        ({"--height": "nan"}, "height"),
        ({"--height": "-1"}, "height"),
        ({"--target": "1,0,2"}, "take-off point"),
        ({"--target": "3,0,2"}, "take-off point"),
        ({"--detail": "0.5"}, "mm a pixel"),
        ({"--detail": "nan"}, "mm a pixel"),
        ({"--detail": "3", "--standoff": "3"}, "only one"),
        ({"--pattern": "spiral"}, "--pattern"),
        ({"--fault": "video-stuk"}, "video-stuck"),
        ({"--drone": "tello://127.0.0.1:9", "--battery": "50"}, "simulated"),
        ({"--target": "96,0,2"}, "battery"),
        ({"--target": None}, "one region"),
        ({"--region": "also.geojson"}, "one region"),
        ({"--model": "px4", "--standoff": "2"}, "2.5 to 6 m"),
        ({"--drone": "sim:no-such-scene"}, "no scene"),
        ({"--drone": "tello://127.0.0.1:9", "--seed": "1"}, "simulated"),
        ({"--planner": "wander"}, "no planner"),
        ({"--planner": "ddqn", "--planner-weights": "missing.safetensors"}, "missing.safetensors"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run_scan, tmp_path, changes, words):
    status, line = run_scan(changes, "--yes")
    assert status == 2 and words in line and not (tmp_path / "out").exists()


def test_a_live_mesh_cannot_be_closed(run_scan):
    status, line = run_scan({"--quality": "live"}, "--closed", "--yes")
    assert status == 2 and "--closed" in line


def test_the_regions_take_off_point_and_the_options_reach_the_job(monkeypatch, tmp_path):
    jobs = []
    monkeypatch.setattr(scan, "scan", lambda job, *_: jobs.append(job) or Report("complete"))
    (tmp_path / "region.geojson").write_text(json.dumps(region_geojson()))
    options = ["--drone=sim:shed", f"--region={tmp_path / 'region.geojson'}", f"--out={tmp_path}", "--closed"]
    scan.command.main([*options, "--detail=2.5", "--pattern=stacked"], standalone_mode=False)
    assert (jobs[0].plan.standoff_m, jobs[0].pattern) == (pytest.approx(2.3), "stacked")
    assert (jobs[0].takeoff, jobs[0].closed) == (Takeoff(100, 14, 30), True)


@pytest.mark.parametrize(("answer", "status", "words"), [("n\n", 1, "not confirmed"), ("", 2, "--yes")])
def test_nothing_flies_without_the_checklist(run_scan, monkeypatch, tmp_path, answer, status, words):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    got, line = run_scan({})
    assert got == status and words in line and not (tmp_path / "out" / "record").exists()


def test_a_drone_that_does_not_answer_leaves_a_failed_report_and_no_mesh(run_scan, tmp_path):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        url = "tello://127.0.0.1:{}?state_port={}&video_port={}".format(silent.getsockname()[1], *free_udp_ports(2))
        status, line = run_scan({"--drone": url}, "--yes")
    report = Report.load(tmp_path / "out")
    assert status == 1 and "does not answer" in line and not (tmp_path / "out" / "mesh.glb").exists()
    assert report.status == "failed" and report.warnings[0] in line

    status, line = run_scan({"--drone": url, "--standoff": "2"}, "--yes")
    assert status == 2 and "another job" in line and Report.load(tmp_path / "out") == report


def test_a_scan_of_several_batteries_is_estimated_before_the_checklist(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    monkeypatch.setattr(sys, "argv", ["meshpilot", "scan", "--drone=sim:shed", "--target=30,0,20", f"--out={tmp_path}"])
    assert main() == 1
    said = capsys.readouterr().out
    assert said.index("full batteries") < said.index("Before take-off") < said.index("Is all of this so?")
