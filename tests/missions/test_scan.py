"""What a scan does with its folder on a first and a second run. Its stages are small stand-ins."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from app.drones.tello import TELLO
from app.errors import MeshpilotError
from app.formats.record import LOG_FILE, Recorder
from app.formats.regions import circle_region
from app.formats.report import Report
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.pose import Pose
from app.geometry.scan_plan import ScanPlan
from app.mapping.sparse_map import MAP_FILE, SparseMap
from app.messages import FlightEnded, Keyframe, MapSaved, Telemetry, VideoPacket
from app.missions import results, scan
from app.missions.scan_job import ScanJob
from app.runtime.routes import Node
from tests.drones.fakes import ScriptedLink

JOB = ScanJob("sim:shed", ScanPlan(circle_region("6,0,2.5")), planner="geometric", stepped=True)
PICTURES = 5


class ShortPilot:
    def __init__(self, flies):
        self._flies, self._pictures = flies, 0

    def step(self, inbox, now_s):
        if self._pictures == PICTURES:
            return [FlightEnded(now_s, self._flies, self._flies, "Done." if self._flies else "The battery is low.")]
        self._pictures += 1
        telemetry = Telemetry(now_s, 0, 0, 0, (0, 0, 0), None, 0, 90, 60, airborne=self._flies)
        return [telemetry, VideoPacket(now_s, self._pictures - 1, b"picture")]


class SavingTracker:
    def __init__(self, map_dir, dies=False):
        self._map_dir, self._dies, self._pictures = map_dir, dies, 0

    def step(self, inbox, now_s):
        self._pictures += sum(isinstance(message, VideoPacket) for message in inbox)
        if self._dies and self._pictures:
            raise MemoryError("out of memory")
        if not any(isinstance(message, FlightEnded) and message.flew for message in inbox):
            return []
        pose, picture = Pose.from_matrix(np.eye(4)), self._map_dir / "0.jpg"
        keyframe = Keyframe(0, "0", picture, TELLO.camera, pose, np.arange(1), np.ones((1, 3)))
        SparseMap((keyframe,), {"0": pose}, self._pictures, "range", 0.5).save(self._map_dir)
        return [MapSaved(None)]


class Field:
    """The console and the drone of a scan, and a count of its flights."""

    def __init__(self, out):
        self.out, self.events = out, []
        self.flies, self.tracker_dies = True, False

    def scan(self, job=JOB):
        self.events.clear()
        return scan.scan(job, self.out, self.open_drone, self)

    def confirm_checklist(self):
        self.events.append("checklist")

    def say(self, line):
        pass

    def show(self, message):
        pass

    @contextmanager
    def open_drone(self):
        self.events.append("drone on")
        yield ScriptedLink()
        self.events.append("drone off")

    def builders(self, job, map_dir, record_dir, open_link):
        return {
            Node.PILOT: partial(ShortPilot, self.flies),
            Node.TRACKER: partial(SavingTracker, map_dir, self.tracker_dies),
            Node.RECORDER: partial(Recorder, record_dir),
        }

    def write_results(self, sparse, out_dir, *, complete, warnings, progress, closed, **_):
        self.events.append("results")
        self.origin, self.closed, self.stages = sparse.origin, closed, list(progress.seconds())
        report = Report("complete" if complete else "partial", frames=sparse.frames, warnings=tuple(warnings))
        report.save(out_dir)
        return report

    def record(self):
        return {file.name: file.read_bytes() for file in (self.out / "record").iterdir()}


@pytest.fixture
def field(tmp_path, monkeypatch):
    field = Field(tmp_path / "out")
    monkeypatch.setattr(scan, "scan_builders", field.builders)
    monkeypatch.setattr(scan, "build_tracker", SavingTracker)
    monkeypatch.setattr(results, "write_results", field.write_results)
    return field


@pytest.mark.parametrize("map_lost", [False, True])
def test_a_second_run_makes_the_results_again_without_flying(field, map_lost):
    first = field.scan()
    assert field.events == ["checklist", "drone on", "drone off", "results"] and first.frames == PICTURES
    record = field.record()
    if map_lost:
        shutil.rmtree(field.out / "map")
    assert field.scan() == first and field.events == ["results"] and field.record() == record


def test_a_flown_job_can_be_closed_and_placed_afterwards(field):
    field.scan()
    assert (field.origin, field.closed, field.stages) == (None, False, ["Flying", "Adjusting the map"])
    field.scan(replace(JOB, closed=True, takeoff=Takeoff(100, 14, 30)))
    assert (field.origin, field.closed, field.events) == (Origin(100, 14, 30), True, ["results"])


def test_a_second_run_that_fails_keeps_the_first_ones_report(field, monkeypatch):
    def full(*_, **__):
        raise OSError("No space left on device")

    first = field.scan()
    monkeypatch.setattr(results, "write_results", full)
    with pytest.raises(MeshpilotError, match="No space"):
        field.scan()
    assert Report.load(field.out) == first


def test_a_flight_that_was_killed_aloft_is_finished_as_partial(field):
    field.scan()
    log = field.out / "record" / LOG_FILE
    log.write_bytes(log.read_bytes()[:-20])
    (field.out / "map" / MAP_FILE).unlink()
    with pytest.raises(MeshpilotError, match="ended early"):
        field.scan()
    report = Report.load(field.out)
    assert field.events == ["results"] and (report.status, report.frames) == ("partial", PICTURES)


def test_a_job_that_never_left_the_ground_flies_again(field):
    field.flies = False
    with pytest.raises(MeshpilotError, match="battery is low"):
        field.scan()
    assert Report.load(field.out).status == "failed" and "results" not in field.events
    field.flies = True
    assert field.scan().status == "complete" and "drone on" in field.events


def test_a_dead_trackers_map_is_made_from_the_record(field):
    field.tracker_dies = True
    report = field.scan()
    assert report.frames == PICTURES and report.warnings == ("The tracker stopped: MemoryError: out of memory.",)
    assert "Traceback" in (field.out / scan.FAULTS_FILE).read_text()


def test_the_pilots_process_loads_no_heavy_library():
    program = (
        "import sys, app.cli.main, app.runtime.worker, app.drones.tello_link, app.missions.scan_stages, "
        "app.flight.pilot; print(sorted({'torch', 'open3d', 'numba', 'pycolmap'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2]).strip() == b"[]"
