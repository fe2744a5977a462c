"""What a scan does with its folder on a first and a second run. Its stages are small stand-ins."""

import errno
import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from app.drones.kinds import mavlink_kind
from app.drones.tello.driver import TELLO
from app.errors import BadInput, MeshpilotError
from app.formats.record.flight_record import LOG_FILE, VIDEO_FILE, Recorder
from app.formats.report.report_file import Report
from app.formats.sites.scan_site import circle_region
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.pose import Pose
from app.geometry.scan_plan import ScanPlan
from app.mapping.sparse_map import MAP_FILE, SparseMap
from app.messages import FlightEnded, Keyframe, MapSaved, Telemetry, VideoPacket
from app.missions.back_ends.choice import Choice
from app.missions.back_ends.map_maker import note_maker
from app.missions.flown import history as scan_history
from app.missions.flown.finish import finish
from app.missions.flown.history import can_resume
from app.missions.flown.replay import replay
from app.missions.flying.aircraft import aircraft_of
from app.missions.results import write as results
from app.missions.results.failure import FAULTS_FILE
from app.missions.scan import run as scan
from app.missions.scan.job import ScanJob
from app.planning.scan.patterns import Pattern
from app.runtime.routes import Node
from app.slam.in_flight.map_tally import SAVED_FILE, Tally, read_tally
from tests.drones.fakes import ScriptedLink

JOB = ScanJob("sim:shed", ScanPlan(circle_region("6,0,2.5")), planner="geometric", stepped=True)
PICTURES = 5
LOW = "The battery is low."


class ShortPilot:
    def __init__(self, flies, completes):
        self._flies, self._completes, self._pictures = flies, flies and completes, 0

    def step(self, inbox, now_s):
        if self._pictures == PICTURES:
            return [FlightEnded(now_s, self._flies, self._completes, "Done." if self._completes else LOW)]
        self._pictures += 1
        telemetry = Telemetry(now_s, 0, 0, 0, (0, 0, 0), None, 0, 90, 60, airborne=self._flies)
        return [telemetry, VideoPacket(now_s, self._pictures - 1, b"picture")]


class SavingTracker:
    """Places every picture, and keeps those of earlier flights."""

    def __init__(self, map_dir, tracker, first_picture=0, error=None, **_):
        self._map_dir, self._first_picture, self._error, self._tally = (
            map_dir,
            first_picture,
            error,
            read_tally(map_dir),
        )
        self._names = list(SparseMap.load(map_dir).frame_poses) if self._tally.flights else []

    def step(self, inbox, now_s):
        for picture in (message for message in inbox if isinstance(message, VideoPacket)):
            if self._error:
                raise self._error
            self._names.append(str(self._first_picture + picture.index))
        if not any(isinstance(message, FlightEnded) and message.flew for message in inbox):
            return []
        pose, count = Pose.identity(), len(self._names)
        keyframe = Keyframe(0, "0", self._map_dir / "0.jpg", TELLO.camera, pose, np.arange(1), np.ones((1, 3)))
        SparseMap((keyframe,), dict.fromkeys(self._names, pose), count, "range", 0.5).save(self._map_dir)
        tally = Tally(self._tally.flights + 1, max(map(int, self._names), default=-1) + 1, count, in_metres=True)
        np.savez(self._map_dir / SAVED_FILE, index=json.dumps({"version": 1, "tally": asdict(tally), "pictures": []}))
        return [MapSaved(None)]


class Field:
    """The console and the drone of a scan, and what was asked of them."""

    def __init__(self, out):
        self.out, self.events = out, []
        self.flies, self.completes, self.tracker_error = True, True, None

    def scan(self, job=JOB):
        self.events.clear()
        return scan.scan(job, self.out, self.open_drone, self)

    def fly_out_a_battery(self):
        self.completes = False
        with pytest.raises(MeshpilotError, match=r"ended early.*run the same command"):
            self.scan()
        self.completes = True
        return Report.load(self.out)

    def confirm_checklist(self, resumed):
        self.events.append("checklist again" if resumed else "checklist")

    def say(self, line):
        pass

    def show(self, message):
        pass

    @contextmanager
    def open_drone(self, earlier_flights):
        self.earlier_flights = earlier_flights
        self.events.append("drone on")
        yield ScriptedLink()
        self.events.append("drone off")

    def builders(self, job, flight, open_link):
        self.resumed = flight.resumed
        return {
            Node.PILOT: partial(ShortPilot, self.flies, self.completes),
            Node.TRACKER: partial(SavingTracker, flight.map_dir, None, flight.first_picture, self.tracker_error),
            Node.RECORDER: partial(Recorder, flight.record_dir, flight.first_picture, flight.site),
        }

    def write_results(self, sparse, out_dir, *, complete, warnings, progress, closed, plan, tracker, planner, **given):
        self.quality = given["quality"]
        self.names, self.plan, self.tracker, self.planner = list(sparse.frame_poses), plan, tracker, planner
        self.events.append("results")
        self.origin, self.closed, self.stages = sparse.origin, closed, list(progress.seconds())
        report = Report("complete" if complete else "partial", frames=sparse.frames, warnings=tuple(warnings))
        report.save(out_dir)
        return report

    def record(self):
        return {file.name: file.read_bytes() for file in (self.out / "record").iterdir() if file.is_file()}


@pytest.fixture
def field(tmp_path, monkeypatch):
    field = Field(tmp_path / "out")
    monkeypatch.setattr(scan, "scan_builders", field.builders)
    monkeypatch.setattr(scan_history, "build_tracker", SavingTracker)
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


def test_a_map_of_another_tracker_is_kept_by_finish_and_made_again_by_the_scan(field):
    field.scan()
    note_maker(field.out / "map", Choice("absent:Tracker"))  # As after a replay, or from an archive.
    finish(field.out, print)
    assert field.tracker.name == "absent:Tracker"
    field.scan()
    assert (field.tracker.name, field.events) == ("klt", ["results"]) and "Tracking the record" in field.stages


@pytest.mark.parametrize(("quality", "closed"), [("live", False), ("final", True)])
def test_finish_makes_the_mesh_that_the_scan_was_asked_for(field, quality, closed):
    field.scan(replace(JOB, quality=quality, closed=closed))
    field.quality = field.closed = None
    finish(field.out, print)
    assert (field.quality, field.closed) == (quality, closed)


@pytest.mark.parametrize(
    ("pattern", "named"), [(Pattern.RING, "ddqn"), (Pattern.STACKED, "geometric"), (Pattern.BOUSTROPHEDON, None)]
)
def test_the_report_names_only_a_planner_that_the_pattern_uses(field, pattern, named):
    field.scan(replace(JOB, planner="ddqn", pattern=pattern))
    assert (field.planner and field.planner.name) == named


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


@pytest.mark.parametrize("killed", [False, True])
def test_a_scan_that_ended_early_flies_on_into_one_model(field, killed):
    assert field.fly_out_a_battery().status == "partial" and not field.resumed
    if killed:
        log = field.out / "record" / LOG_FILE
        log.write_bytes(log.read_bytes()[:-20])
        (field.out / "map" / MAP_FILE).unlink()
        (field.out / "report.json").unlink()
    record = field.record()
    assert can_resume(field.out)
    report = field.scan()
    assert field.events == ["checklist again", "drone on", "drone off", "results"] and field.earlier_flights == 1
    assert field.resumed and field.names == [str(index) for index in range(2 * PICTURES)] and field.record() == record
    assert report.status == "complete" and "Flight 1 ended early" in report.warnings[0] and not can_resume(field.out)


def test_a_second_flight_that_stays_on_the_ground_loses_nothing_and_is_not_counted(field):
    first, field.flies = field.fly_out_a_battery(), False
    with pytest.raises(MeshpilotError, match=LOW):
        field.scan()
    assert Report.load(field.out) == first and can_resume(field.out)
    field.flies = True
    assert field.scan().frames == 2 * PICTURES and field.earlier_flights == 1


def test_a_second_flight_that_cannot_be_tracked_leaves_the_first_ones_model(field, monkeypatch):
    field.fly_out_a_battery()
    field.tracker_error = ValueError("odd picture")
    monkeypatch.setattr(scan_history, "build_tracker", partial(SavingTracker, error=field.tracker_error))
    for words in ("Flight 2 is left out", "No picture of the last flight"):  # The second run tracks nothing.
        with pytest.raises(MeshpilotError, match="partial"):
            field.scan()
        report = Report.load(field.out)
        assert (report.status, report.frames) == ("partial", PICTURES) and words in " ".join(report.warnings)


def test_a_first_flight_that_cannot_be_tracked_does_not_bar_a_second(field, monkeypatch):
    field.completes, field.tracker_error = False, ValueError("odd picture")
    monkeypatch.setattr(scan_history, "build_tracker", partial(SavingTracker, error=field.tracker_error))
    with pytest.raises(MeshpilotError, match=r"odd picture.*flies again.*meshpilot finish"):
        field.scan()
    field.completes, field.tracker_error = True, None
    report = field.scan()
    assert report.status == "complete" and "Flight 1 is left out" in report.warnings[0]


def test_a_complete_scan_stripped_of_its_map_and_record_is_not_flown_over(field):
    first = field.scan()
    for name in ("map", "record"):
        shutil.rmtree(field.out / name)
    with pytest.raises(BadInput, match="complete scan"):
        field.scan()
    assert field.events == [] and Report.load(field.out) == first


def test_a_replay_of_a_video_cut_short_is_partial_and_says_why(field):
    field.scan()
    (field.out / "record" / VIDEO_FILE).write_bytes(b"picture" * 3)
    with pytest.raises(MeshpilotError, match="partial"):
        replay(field.out, None, "final", False, print)
    assert "lacks 2 of its pictures" in Report.load(field.out).warnings[0] and not can_resume(field.out)


@pytest.mark.parametrize("again", [Field.scan, lambda field: finish(field.out, print)])
def test_a_video_cut_short_counts_only_once_the_map_must_be_made_from_it(field, again):
    field.scan()
    (field.out / "record" / VIDEO_FILE).write_bytes(b"picture" * 3)
    assert again(field).status == "complete"
    shutil.rmtree(field.out / "map")
    with pytest.raises(MeshpilotError, match="partial"):
        again(field)
    assert "lacks 2 of its pictures" in Report.load(field.out).warnings[0]


def test_a_disk_that_fills_in_flight_is_named_and_the_job_can_be_finished_later(field, monkeypatch):
    field.tracker_error = OSError(errno.ENOSPC, "No space left on device")
    with monkeypatch.context() as patch, pytest.raises(MeshpilotError, match="tracker stopped: No space left"):
        patch.setattr(scan_history, "build_tracker", partial(SavingTracker, error=field.tracker_error))
        field.scan()
    report = Report.load(field.out)
    assert report.status == "failed" and "No space left" in report.warnings[0] and "results" not in field.events
    assert field.scan().status == "complete" and field.events == ["results"]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_replay_needs_only_the_record(field, tmp_path, elsewhere):
    field.fly_out_a_battery()
    flown = field.scan(replace(JOB, takeoff=Takeoff(100, 14, 30)))
    shutil.copytree(field.out / "record", tmp_path / "kept" / "record")
    field.origin = field.plan = None
    report, root = replay(tmp_path / "kept", tmp_path / "new" if elsewhere else None, "final", False, print)
    assert report == flown == Report.load(root) and root == tmp_path / ("new" if elsewhere else "kept")
    assert (field.origin, field.plan) == (Origin(100, 14, 30), JOB.plan)


def test_a_job_that_never_left_the_ground_flies_again(field):
    field.flies = False
    with pytest.raises(MeshpilotError, match="battery is low"):
        field.scan()
    assert Report.load(field.out).status == "failed" and "results" not in field.events
    field.flies = True
    assert field.scan().status == "complete" and "drone on" in field.events


def test_a_dead_trackers_map_is_made_from_the_record(field):
    field.tracker_error = MemoryError("out of memory")
    report = field.scan()
    assert report.frames == PICTURES and report.warnings == ("The tracker stopped: MemoryError: out of memory.",)
    assert "Traceback" in (field.out / FAULTS_FILE).read_text()


def test_the_pilots_process_loads_no_heavy_library():
    program = (
        "import sys, app.cli.main, app.runtime.live.worker, app.drones.tello.link, app.missions.scan.stages, "
        "app.flight.pilot; print(sorted({'torch', 'open3d', 'numba', 'pycolmap'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2]).strip() == b"[]"


def test_the_first_ctrl_c_brings_a_ferried_drone_home(field, monkeypatch):
    def expect_flight(*_, over_roofs):
        raise MeshpilotError(f"Over roofs: {over_roofs}")

    monkeypatch.setattr("app.runtime.operator.desk.Desk.expect_flight", expect_flight)
    aircraft = aircraft_of(mavlink_kind().capabilities)
    far = ScanPlan(circle_region("60,0,2", aircraft), 5.0, ceiling_m=30.0, aircraft=aircraft)
    with pytest.raises(MeshpilotError, match="Over roofs: True"):
        field.scan(replace(JOB, plan=far))
