"""The examples of docs/back-ends.md, each saved as its file and run by the command under it."""

import json
import math
import re
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from app.cli.main import main
from app.formats.mission.result_files import MESH_FILE, POSES_FILE, read_poses
from app.formats.record.flight_record import read_scan
from app.formats.report.report_file import Method, Report
from app.messages import OperatorOrder, Order
from app.missions.scan import run as scan
from app.missions.scan.stages import scan_builders
from app.runtime.routes import Node
from app.sim.links import stepped
from benchmarks.measures import fit_poses, read_triangles
from benchmarks.no_video.mapper import StandInMapper
from benchmarks.no_video.stereo import StandInStereo
from benchmarks.no_video.tracker import StandInTracker
from tests.capture.footage import CAMERA, arc, render, write_video

PAGE = (Path(__file__).parents[2] / "docs" / "back-ends.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(# (\w+)\.py\n.*?)```\n\n```\nPYTHONPATH=\. (meshpilot .*?)\n```", PAGE, re.DOTALL)
POSES = arc(14, 24)
TRUTH = {str(index): pose for index, pose in enumerate(POSES)}
FILMED = CAMERA.resized(240, 180)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    for code, module, _ in EXAMPLES:
        (folder / f"{module}.py").write_text(code, encoding="utf-8")
    write_video(folder / "video.mp4", render(POSES, FILMED))
    (folder / "camera.json").write_text(json.dumps(asdict(FILMED)))
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    def run(module, *more):
        [command] = [command for _, name, command in EXAMPLES if name == module]
        monkeypatch.setattr(sys, "argv", [*command.split(), *more])
        return main()

    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    return run


def assert_is_the_corner(out):
    vertices_m = fit_poses(read_poses(out / POSES_FILE), TRUTH).apply(read_triangles(out / MESH_FILE))
    assert len(vertices_m) > 1000 and np.percentile(np.abs(vertices_m).min(axis=-1), 80) < 0.1


def test_the_depth_method_makes_the_mesh_and_another_makes_it_again_without_tracking(run, folder):
    assert run("my_depth", "--camera=camera.json") == 0
    report = Report.load(folder / "flow")
    assert (report.tracker, report.depth) == (Method("klt", None, "cpu"), Method("my_depth:FlowStereo", None, "cpu"))
    assert_is_the_corner(folder / "flow")

    (folder / "w.bin").write_text("1")
    other = "--depth=tests.missions.plug_ins:Weighted", "--depth-weights=w.bin"
    assert run("my_depth", "--camera=camera.json", *other) == 0
    report = Report.load(folder / "flow")
    assert report.depth.weights == "w.bin" and "These weights do nothing." in report.warnings
    assert "Measuring depth" in report.seconds and "Tracking" not in report.seconds


def test_the_tracker_places_the_frames_and_owns_its_folder(run, folder):
    assert run("my_tracker", "--camera=camera.json") == 0
    assert Report.load(folder / "even").tracker == Method("my_tracker:EvenLight")
    assert_is_the_corner(folder / "even")
    assert run("my_tracker", "--camera=camera.json", "--tracker=klt") == 2


class Observer:
    """Lands the drone once it is some way round the shed."""

    def __init__(self, pilot, truth):
        self._pilot, self._truth = pilot, truth

    def step(self, inbox, now_s):
        is_round = self._truth.track and self._truth.track[-1][2] < -1.5
        return self._pilot.step([*inbox, *[OperatorOrder(Order.LAND)] * bool(is_round)], now_s)


def test_the_planner_steers_a_scan(run, folder, monkeypatch):
    truths = []

    def without_video(job, flight, drone):
        truths.append(truth := drone.open_link().truth)
        real, tracker = scan_builders(job, flight, drone), StandInTracker(truth)
        return real | {
            Node.PILOT: lambda: Observer(real[Node.PILOT](), truth),
            Node.TRACKER: lambda: tracker,
            Node.MAPPER: lambda: StandInMapper(job.plan, tracker, StandInStereo(truth.scene, truth.camera), ()),
        }

    monkeypatch.setattr(stepped, "stepped_fleet", partial(stepped.stepped_fleet, video=False))
    monkeypatch.setattr(scan, "scan_builders", without_video)
    monkeypatch.setattr("app.runtime.outcome.Outcome.awaits_map", False)
    monkeypatch.setattr(scan, "_finish", lambda *_: Report("partial"))
    assert run("my_planner") == 0
    assert read_scan(folder / "halfway" / "record")["planner"]["name"] == "my_planner:Halfway"
    [truth] = truths
    x_m, y_m, _ = truth.path_m[-1]
    assert y_m < -1.5 and np.isclose(math.dist((x_m, y_m), truth.scene.centre_m), 4.5, atol=1.2)
