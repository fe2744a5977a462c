from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from app.formats.record.flight_record import LOG_FILE, Recorder
from app.messages import CommandLogged
from benchmarks import planners
from benchmarks.latency import mesh_delays_s
from benchmarks.mishaps import Mishap, fly_without_video, reads_back
from benchmarks.study import Crash, Study


@dataclass(frozen=True)
class Figure:
    value: int


def test_a_study_keeps_crashes_and_flies_only_what_is_missing(tmp_path):
    flown = []

    def trials(*values):
        return {f"1/{value}": lambda value=value: flown.append(value) or Figure(6 // value) for value in values}

    assert Study(tmp_path).run(Figure, trials(2, 3)) == {"1/2": Figure(3), "1/3": Figure(2)}
    assert list(Study(tmp_path, table_only=True).run(Figure, trials(0, 2))) == ["1/2"]
    next(tmp_path.glob("*3.json")).write_text('{"commit": "cut sho')
    results = Study(tmp_path).run(Figure, trials(0, 2, 3))
    assert flown == [2, 3, 0, 3]
    assert isinstance(results["1/0"], Crash)
    assert results["1/3"] == Figure(2)


def test_times_are_compared_at_the_score_that_both_flights_reach():
    def curve(*points):
        return planners.Curve(*map(list, zip(*points, strict=True)), 0, None, True, "", None)

    ours = {("shed", 1): curve((0, 0), (50, 0.8), (200, 0.99)), ("tower", 1): curve((0, 0), (100, 0.6))}
    theirs = {("shed", 1): curve((0, 0), (100, 0.8), (300, 0.805)), ("tower", 1): curve((0, 0), (80, 0.6), (90, 0.9))}
    assert planners.time_ratio(ours, theirs) == pytest.approx((50 + 100) / (100 + 80))
    assert planners.time_ratio(ours, {}) is None


def test_a_planner_that_cannot_be_imported_is_refused_before_any_flight(tmp_path):
    result = CliRunner().invoke(planners.main, ["--planner", "nowhere:Planner", "--results", str(tmp_path)])
    assert result.exit_code == 2
    assert "PYTHONPATH" in result.output
    assert not any(tmp_path.iterdir())


def test_a_record_that_lost_a_line_does_not_read_back(tmp_path: Path):
    said = [CommandLogged(float(second), "sent", "rc 0 0 0 0") for second in range(3)]
    Recorder(tmp_path).step(said, 3.0)
    assert reads_back(tmp_path, said)
    (tmp_path / LOG_FILE).write_bytes((tmp_path / LOG_FILE).read_bytes()[:-5])
    assert not reads_back(tmp_path, said)


def test_a_full_disk_ends_a_flight_safely_and_leaves_its_record():
    aftermath = fly_without_video(Mishap("shed", 1, ("disk-full@16",)))
    assert "recorder" in aftermath.reason
    assert not aftermath.completed
    assert not aftermath.troubles
    assert aftermath.safety.at_home


def test_mesh_is_timed_to_its_first_arrival_and_the_first_drawing_begun_after_it():
    chunks = [("a", 1.0, 102.0), ("b", None, 102.0), ("a", 1.0, 109.0)]
    assert mesh_delays_s(chunks, [(101.9, 102.2), (102.5, 103.0)], epoch_s=100.0) == ([1.0], [2.0])
