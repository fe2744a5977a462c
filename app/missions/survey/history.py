"""A survey's results, made again with no drone: from what was found in flight, or from the video."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from app.drones.mavlink import MAVLINK
from app.errors import BadInput
from app.formats.atomic import replacing
from app.formats.mission.folder import MAP_DIR, RECORD_DIR, claim, reopen
from app.formats.record.flight_record import LOG_FILE, flight_dir
from app.formats.record.summary import summarise
from app.formats.report.report_file import Report
from app.formats.survey.buildings_file import BUILDINGS_FILE
from app.formats.survey.corrections import CORRECTIONS_FILE
from app.formats.survey.folder import SurveyFolder
from app.formats.survey.state import Mount
from app.messages import FlightEnded, JobProgress, Message, Snapshot
from app.missions.fleet.camera import snapshots_of
from app.missions.fleet.stages import lowest_snapshot_m
from app.missions.flying.open_drones import member_dir
from app.missions.results.stage_clock import StageClock
from app.missions.survey.findings import Findings
from app.missions.survey.results import require_flown, write_flown
from app.missions.survey.spotter import Spotter
from app.missions.survey.stages import load_detect
from app.runtime.operator.desk import open_desk

_SEARCHING = "Searching the video"


def survey_of(path: Path) -> SurveyFolder | None:
    """The survey whose folder, or whose record, this is."""
    whole = path.resolve()
    roots = [path, *(each.parent for each in (whole, *whole.parents[:2]) if each.name == RECORD_DIR)]
    return next((folder for folder in map(SurveyFolder, roots) if folder.is_survey), None)


def pictures_filmed(folder: SurveyFolder) -> int:
    return sum(
        summarise(_record_dir(folder, flight, stint.drone)).pictures
        for flight, log in enumerate(folder.logs(), start=1)
        for stint in log.stints
    )


def finish_survey(out_dir: Path, show: Callable[[Message], None]) -> Report:
    folder = SurveyFolder(out_dir)
    _check_flown(folder)
    with reopen(out_dir), open_desk(out_dir, show) as desk:
        desk.show(FlightEnded(0.0, flew=True, completed=False, reason="The survey's program had stopped."))
        return require_flown(write_flown(Findings(folder), [], pictures_filmed(folder), StageClock(desk.show)), folder)


def replay_survey(
    source: SurveyFolder, out_dir: Path | None, weights: Path | None, progress: Callable[[JobProgress], None]
) -> tuple[Report, Path]:
    """Gives the report and its folder. The user's corrections stay."""
    _check_flown(source)
    is_in_place = out_dir is None or out_dir.resolve() == source.root.resolve()
    folder, stages = source if is_in_place or out_dir is None else SurveyFolder(out_dir), StageClock.of(progress)
    with (
        reopen(source.root) if is_in_place else claim(folder.root, {"kind": "replay", "record": source.root.resolve()})
    ):
        if not (is_in_place or folder.is_survey):
            shutil.copytree(source.root / MAP_DIR, folder.root / MAP_DIR, dirs_exist_ok=True)
            for name in (BUILDINGS_FILE, CORRECTIONS_FILE):
                if (source.root / name).exists():
                    shutil.copy(source.root / name, folder.root)
        _search_again(source, folder, weights, stages)
        return require_flown(write_flown(Findings(folder), [], pictures_filmed(source), stages), folder), folder.root


def _search_again(source: SurveyFolder, folder: SurveyFolder, weights: Path | None, stages: StageClock) -> None:
    """A flight's old looks stay until all its new ones are there."""
    findings, detect, logs = Findings(folder, looks=()), load_detect(weights), source.logs()
    videos = sum(len(source.mounts(flight)) for flight in range(1, len(logs) + 1))
    searched = 0
    for flight, log in enumerate(logs, start=1):
        with replacing(folder.looks_path(flight)) as looks_path:
            looks_path.touch()
            spotter = Spotter(findings, looks_path, {stint.drone: stint.height_m for stint in log.stints}, detect)
            for mount in source.mounts(flight):
                stages(JobProgress(_SEARCHING, searched / videos))
                searched += 1
                for snapshot in _recorded_snapshots(source, flight, mount, findings):
                    spotter.look_at(mount.drone, snapshot)
        spotter.publish()


def _recorded_snapshots(source: SurveyFolder, flight: int, mount: Mount, findings: Findings) -> Iterator[Snapshot]:
    record_dir = _record_dir(source, flight, mount.drone)
    if not (record_dir / LOG_FILE).exists():
        raise BadInput(f"{record_dir} is missing. Put it back, or run: meshpilot finish --out {source.root}")
    drone = replace(MAVLINK, camera=mount.camera, gimbal=mount.gimbal, camera_tilt_down_rad=mount.tilt_down_rad)
    return snapshots_of(record_dir, findings.frame, drone, lowest_snapshot_m(findings.plan))


def _record_dir(folder: SurveyFolder, flight: int, drone: int) -> Path:
    return member_dir(flight_dir(folder.root / RECORD_DIR, flight), drone)


def _check_flown(folder: SurveyFolder) -> None:
    if not folder.logs():
        raise BadInput(f"No drone of the survey in {folder.root} has flown. Run `meshpilot survey` again.")
