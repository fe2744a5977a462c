"""What a Go to does with its folder on a first and a second run. Its stages are small stand-ins."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from app.errors import BadInput, MeshpilotError
from app.formats.mission.archive_names import files_of
from app.formats.mission.journey import Journey, JourneyRecorder
from app.formats.mission.result_files import read_poses
from app.formats.record.flight_record import LOG_FILE, RIG_FILE, read_record
from app.formats.report.report_file import Report
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.goto_plan import GotoPlan, Sensing
from app.messages import (
    Cell,
    FlightEnded,
    FlightStatus,
    FloorPlan,
    Junction,
    KeyPoint,
    KeyPoints,
    Phase,
    RigReading,
    Traffic,
    VideoPacket,
)
from app.missions.export.run import export
from app.missions.flown import history as scan_history
from app.missions.flown.finish import finish
from app.missions.flown.replay import replay
from app.missions.goto import run as goto
from app.missions.goto.job import GotoJob
from app.missions.goto.stages import goto_builders
from app.missions.results import model as models
from app.runtime.routes import Node
from tests.missions.test_scan import LOW, PICTURES, Field, SavingTracker, ShortPilot

JOB = GotoJob("sim:yard", GotoPlan((3.0, 4.0, 1.2)), stepped=True)
RIG_JOB = replace(JOB, sensing=Sensing.RIG)
FLOOR = FloorPlan((-1.0, -2.0), 0.5, np.array([[Cell.FREE, Cell.OCCUPIED, Cell.UNKNOWN]] * 2, np.uint8))
TURN = KeyPoint(Junction.TURN, (1.0, 2.0), (0.0, 1.5))
JPEGS = (b"front", b"right!", b"", b"back")


class TravellingPilot(ShortPilot):
    """Flies 1 m a step towards the goal, after the mapper's and the planner's words have had time to arrive."""

    def __init__(self, flies, completes, is_rig):
        super().__init__(flies, completes)
        self._is_rig = is_rig

    def step(self, inbox, now_s):
        if now_s < 1:
            return []
        said, place_m = super().step(inbox, now_s), (0.6 * self._pictures, 0.8 * self._pictures, 1.2)
        if self._is_rig:
            reading = RigReading(now_s, now_s, JPEGS, None, 1.2, place_m, 0.5)
            said = [reading if isinstance(message, VideoPacket) else message for message in said]
        phase = Phase.LANDED if isinstance(said[-1], FlightEnded) else Phase.TRAVELLING
        return [FlightStatus(now_s, phase, "", now_s, 0, 90, 0, 0, 0, place_m, 0), *said]


class Saying:
    def __init__(self, message):
        self._message = message

    def step(self, inbox, now_s):
        return [self._message]


class Dying:
    def step(self, inbox, now_s):
        raise RuntimeError("no network")


class GotoField(Field):
    sentry = None

    def go(self, job=JOB):
        self.events.clear()
        return goto.goto(job, self.out, self.open_drone, self)

    def give_up(self, job=JOB):
        self.completes = False
        with pytest.raises(MeshpilotError, match=rf"did not arrive. {LOW}.*carry the drone back"):
            self.go(job)
        self.completes = True
        return Report.load(self.out)

    def builders(self, job, flight, open_link):
        stand_ins = {
            Node.PILOT: partial(TravellingPilot, self.flies, self.completes, job.sensing is Sensing.RIG),
            Node.TRACKER: partial(tracker, flight.map_dir, None, flight.first_picture, self.tracker_error),
            Node.MAPPER: partial(Saying, KeyPoints((TURN,))),
            Node.PLANNER: partial(Saying, FLOOR),
            Node.SENTRY: self.sentry or partial(Saying, Traffic(0.0, near=False)),
        }
        return {node: stand_ins.get(node, real) for node, real in goto_builders(job, flight, open_link).items()}


def tracker(map_dir, *others, **options):
    map_dir.mkdir(exist_ok=True)
    return SavingTracker(map_dir, *others, **options)


def no_mesh(*_):
    raise RuntimeError("the library broke")


@pytest.fixture
def field(tmp_path, monkeypatch):
    field = GotoField(tmp_path / "out")
    monkeypatch.setattr(goto, "goto_builders", field.builders)
    monkeypatch.setattr(scan_history, "build_tracker", tracker)
    monkeypatch.setattr(models, "passed_model", no_mesh)
    return field


def test_an_arrival_with_no_mesh_is_an_arrival_and_keeps_its_journey(field):
    report = field.go(replace(JOB, takeoff=Takeoff(100, 14, 30)))
    assert (report.status, report.coverage, report.origin) == ("complete", None, Origin(100, 14, 30))
    assert report.warnings == ("No mesh was made. RuntimeError: the library broke.",) and report == Report.load(
        field.out
    )
    assert (report.goto.arrived, report.goto.miss_m, report.goto.flown_m) == (True, 0, 5)
    journey = Journey.load(field.out)
    assert journey.key_points == (TURN,) and np.array_equal(journey.floor_plan.message().cells, FLOOR.cells)
    page = (field.out / "report.html").read_text()
    assert "The drone arrived" in page and ">turn<" in page and "model" not in page.partition("</style>")[2]
    assert len(read_poses(field.out / "poses.txt")) == PICTURES


@pytest.mark.parametrize("job", [JOB, RIG_JOB])
def test_an_arrived_job_never_flies_again_and_another_is_refused(field, job):
    first, record = field.go(job), field.record()
    assert field.go(job).goto == first.goto and field.events == [] and field.record() == record
    with pytest.raises(BadInput, match="another job"):
        field.go(replace(job, plan=GotoPlan((3.0, 4.5, 1.2))))
    shutil.rmtree(field.out / "record")
    with pytest.raises(BadInput, match="arrived"):
        field.go(job)
    assert field.events == []


@pytest.mark.parametrize("killed", [False, True])
def test_one_that_ended_early_flies_again_with_a_new_map_and_loses_nothing(field, killed):
    first = field.give_up()
    assert (first.status, first.goto.arrived, first.warnings[0]) == ("partial", False, LOW)
    if killed:
        log = field.out / "record" / LOG_FILE
        log.write_bytes(log.read_bytes()[:-20])
        (field.out / "report.json").unlink()
    record, report = field.record(), field.go()
    assert field.events[0] == "checklist again" and field.record() == record and report.goto.flight == 2
    assert list(read_poses(field.out / "poses.txt")) == [str(PICTURES + index) for index in range(PICTURES)]
    assert killed or Report.load(field.out / "earlier" / "flight-1") == first


def test_a_try_that_stays_on_the_ground_is_not_counted_and_replaces_nothing(field):
    field.flies = False
    with pytest.raises(MeshpilotError, match=LOW):
        field.go()
    assert "did not take off" in (field.out / "report.html").read_text()
    field.flies = True
    first, field.flies = field.give_up(), False
    files = files_of(field.out)
    with pytest.raises(MeshpilotError, match=LOW):
        field.go()
    assert first.goto.flight == 1 and Report.load(field.out) == first and files.keys() <= files_of(field.out).keys()


def test_a_dead_trackers_poses_come_from_the_record_and_not_from_the_last_flights_map(field):
    field.give_up()
    (field.out / "report.json").unlink()
    field.tracker_error = ValueError("odd picture")
    assert "odd picture" in field.go().warnings[0] and min(read_poses(field.out / "poses.txt")) == str(PICTURES)


def test_a_replay_that_fails_keeps_the_mesh_and_its_report(field):
    meshed = replace(field.go(), triangles=12, warnings=())
    meshed.save(field.out)
    (field.out / "mesh.glb").write_bytes(b"glTF")
    with pytest.raises(MeshpilotError, match=r"the library broke.*are kept"):
        replay(field.out, None, "final", False, print)
    assert Report.load(field.out) == meshed and (field.out / "mesh.glb").exists()


def test_the_recorder_outlives_a_reader_that_locks_its_journey(tmp_path, monkeypatch):
    recorder, ended = JourneyRecorder(tmp_path, 0, JOB.journey), FlightEnded(1.0, True, True, "Done.")
    monkeypatch.setattr(Path, "replace", Mock(side_effect=PermissionError))
    recorder.step([ended], 1.0)
    assert list(read_record(tmp_path)) == [ended] and Journey.load(tmp_path).goal_m == JOB.plan.goal_m


def test_the_flight_outlives_its_drone_detector(field):
    field.sentry = Dying
    report = field.go()
    assert report.status == "complete" and "Watch for other drones yourself" in report.warnings[0]


@pytest.mark.parametrize("job", [JOB, RIG_JOB])
def test_replay_and_finish_need_only_the_record(field, tmp_path, job):
    flown = field.go(job)
    shutil.copytree(field.out / "record", tmp_path / "kept" / "record")
    report, root = replay(tmp_path / "kept", None, "final", False, print)
    assert replace(report, seconds={}) == replace(flown, seconds={}) and Journey.load(root) == Journey.load(field.out)
    (field.out / "report.json").unlink()
    assert finish(field.out, print).goto == flown.goto


def test_a_rigs_readings_survive_a_kill_and_its_export_says_what_it_has(field, tmp_path):
    assert field.go(RIG_JOB).frames_placed == PICTURES
    with pytest.raises(BadInput, match="A rig makes no mesh"):
        export(field.out, tmp_path / "exports", ["obj"], print)
    export(field.out, tmp_path / "exports", ["archive"], print)
    assert {"journey.json", "record/journey.json", f"record/{RIG_FILE}"} <= files_of(field.out).keys()
    pictures = field.out / "record" / RIG_FILE
    pictures.write_bytes(pictures.read_bytes()[:-1])
    readings = [message for message in read_record(field.out / "record") if isinstance(message, RigReading)]
    assert [reading.jpegs for reading in readings] == [JPEGS] * (PICTURES - 1)
