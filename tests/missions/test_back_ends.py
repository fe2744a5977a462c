import json
import sys
from dataclasses import replace

import numpy as np
import pytest

from app.cli.main import main
from app.depth.guards import CheckedStereo
from app.depth.interface import Bracket, BracketedMap, DepthRange
from app.depth.stereo import gpu
from app.errors import BadInput, MeshpilotError
from app.formats.report.report_file import Method, Report
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, View
from app.messages import Caution
from app.missions.back_ends import speed as flight_speed
from app.missions.back_ends.choice import choose
from app.missions.back_ends.depth_method import DepthMethod
from app.missions.flying.stages import NextFlight
from app.missions.scan.stages import scan_builders
from app.runtime.routes import Node
from tests.capture.footage import flag, write_photo, write_video
from tests.missions.test_scan import JOB

OURS = "tests.missions.plug_ins"
VIEW = View(np.zeros((48, 64, 3), np.uint8), Camera.centred(64, 48, 60.0), Pose.identity())
ASKED = VIEW, [replace(VIEW, mission_from_camera=Pose(np.eye(3), np.ones(3)))], DepthRange(1, 9)
LARGE = View(np.zeros((192, 256, 3), np.uint8), Camera.centred(256, 192, 240.0), Pose.identity())
ASKED_LARGE = LARGE, [replace(LARGE, mission_from_camera=Pose(np.eye(3), np.ones(3)))], DepthRange(1, 9)
ONES = np.ones((48, 64))


@pytest.fixture
def refusal(monkeypatch, capsys, tmp_path):
    """Runs a command in `tmp_path` that must end with status 2 and touch nothing, and gives its one line."""

    def run(command):
        monkeypatch.setattr(sys, "argv", ["meshpilot", *command.split(), "--out", "out"])
        assert main() == 2 and not (tmp_path / "out").exists()
        (line,) = capsys.readouterr().err.splitlines()
        return line

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MESHPILOT_DROID_WEIGHTS", raising=False)
    (tmp_path / "notes.txt").write_text("no weights")
    return run


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--tracker orb", "no tracker named 'orb'. Use klt, droid or module:Class"),
        ("--depth sgbm", "no depth method named"),
        ("--tracker droid", "MESHPILOT_DROID_WEIGHTS"),
        ("--tracker droid --tracker-weights absent.pth", "no weights file absent.pth"),
        ("--tracker-weights notes.txt", "klt has no weights"),
        ("--depth-weights notes.txt", "Add --depth cds-mvsnet"),
        ("--depth absent:Stereo", "Cannot import"),
        (f"--depth {OURS}:TwoViews", "measure(reference, sources, depths)"),
        (f"--depth {OURS}:Wall --depth-weights notes.txt", "ValueError"),
        (f"--tracker {OURS}:Wall", "Class(map_dir, camera)"),
    ],
)
def test_a_wrong_choice_is_refused_before_anything_is_touched(refusal, tmp_path, options, cause):
    write_video(tmp_path / "a.mp4", [flag()] * 3)
    assert cause in refusal(f"reconstruct a.mp4 {options}")


def test_a_gpu_that_is_asked_for_and_missing_is_refused_before_any_tracking(refusal, tmp_path, monkeypatch):
    monkeypatch.setenv("MESHPILOT_DEVICE", "cuda")
    monkeypatch.setattr(gpu, "_has_card", lambda: False)
    write_video(tmp_path / "a.mp4", [flag()] * 3)
    assert "no NVIDIA card" in refusal("reconstruct a.mp4 --depth sweep")


def test_photos_take_no_tracker(refusal, tmp_path):
    for shade in range(3):
        write_photo(tmp_path / "photos" / f"{shade}.png", flag(shade))
    assert "COLMAP places photos" in refusal(f"reconstruct photos --tracker {OURS}:Lost")


def test_a_live_flight_tries_its_back_ends_in_another_process(refusal, tmp_path, monkeypatch):
    (tmp_path / "dying.py").write_text("import os\nos._exit(3)")
    monkeypatch.syspath_prepend(tmp_path)
    assert "crashed, so the drone stays down" in refusal("scan --drone sim:shed --target 6,0,2 --yes --depth dying:A")


def test_what_is_too_slow_to_fly_with_is_refused_with_its_time_and_a_mend(monkeypatch):
    for name, value in {"FRAME_S": 0.05, "MAP_S": 0.05, "_FRAMES": 2, "_MAPS": 1}.items():
        monkeypatch.setattr(flight_speed, name, value)
    with pytest.raises(BadInput, match=rf"takes \d\.\d\d s a frame.*allows 0.05 s.*replay DIR --tracker {OURS}:Slow"):
        flight_speed.check_speed(choose(f"{OURS}:SlowAndLost"))
    with pytest.raises(BadInput, match=rf"takes \d\.\d\d s a map.*allows 0.05 s.*replay DIR --depth {OURS}:SlowWall"):
        flight_speed.check_speed(choose(depth=f"{OURS}:SlowWall"))
    assert "of the 0.05 s that a flight allows" in flight_speed.check_speed(choose(f"{OURS}:Lost"))[0]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (ONES, "ndarray in place of a DepthMap"),
        (DepthMap(VIEW, ONES.T), r"shape \(64, 48\)"),
        (DepthMap(VIEW, ONES.tolist()), "not a NumPy array"),
        (DepthMap(VIEW, ONES * np.nan), "NaN"),
        (DepthMap(VIEW, ONES * np.inf), "infinite"),
        (DepthMap(VIEW, -ONES), "negative"),
        (BracketedMap(VIEW, ONES, Bracket(2 * ONES, ONES)), "bracket"),
    ],
)
def test_a_wrong_map_is_caught_at_the_seam(output, cause):
    with pytest.raises(MeshpilotError, match=f"my:Stereo gave.*{cause}"):
        CheckedStereo("my:Stereo", type("Fixed", (), {"measure": lambda *_: output})()).measure(*ASKED)


def test_in_flight_a_depth_that_the_pictures_do_not_bear_out_frees_no_space():
    measured = DepthMethod.for_flight(choose(depth=f"{OURS}:Wall")).stereo.measure(*ASKED)
    assert (measured.depth == 3).all() and not measured.bracket.near.any()


def test_in_flight_a_bracket_from_a_shrunken_picture_frees_no_space():
    stereo = DepthMethod.for_flight(choose(depth=f"{OURS}:CrampedWall")).stereo
    assert (stereo.measure(*ASKED).bracket.near == 3).all()
    measured = stereo.measure(*ASKED_LARGE)
    assert (measured.depth == 3).all() and not measured.bracket.near.any()


def test_the_flights_mapper_passes_on_a_warning_once(tmp_path):
    job = replace(JOB, back_ends=choose(depth=f"{OURS}:Wall"))
    mapper = scan_builders(job, NextFlight(tmp_path, tmp_path, 0, False, {}), None)[Node.MAPPER]()
    assert [mapper.step([], 0.0), mapper.step([], 1.0)] == [[Caution("The wall is a guess.")], []]


def test_a_scans_identity_has_the_tracker_and_its_weights_by_content_but_no_depth_method(tmp_path):
    def identity(name, content):
        (tmp_path / name).write_text(content)
        return replace(JOB, back_ends=choose("droid", tmp_path / name)).identity

    assert identity("a.pth", "1") == identity("b.pth", "1") != identity("a.pth", "2") != JOB.identity
    assert replace(JOB, back_ends=choose(depth=f"{OURS}:Wall")).identity == JOB.identity


def test_the_report_names_what_ran_and_one_that_does_not_still_opens(tmp_path):
    report = Report("complete", depth=Method("cds-mvsnet", "<b>.ckpt", "cuda"))
    report.save(tmp_path)
    assert Report.load(tmp_path) == report
    assert "cds-mvsnet with &lt;b&gt;.ckpt on the GPU" in (tmp_path / "report.html").read_text(encoding="utf-8")
    (tmp_path / "report.json").write_text(json.dumps({"version": 1, "status": "complete"}))
    assert Report.load(tmp_path) == Report("complete")
