"""The scan: fly round a target once, then make the results from what was captured."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from wakepy import keep

from app.drones.interface import Link
from app.drones.tello_link import TelloLink
from app.drones.urls import TelloAddress, parse_drone_url
from app.errors import BadInput, MeshpilotError
from app.formats.mission_folder import MissionFolder, claim
from app.formats.record import read_record
from app.formats.report import REPORT_FILE, REPORT_PAGE, Report
from app.geometry.geodesy import Origin
from app.mapping.sparse_map import MAP_FILE, SparseMap
from app.messages import FlightEnded, JobProgress, Message, Telemetry, VideoPacket
from app.missions.scan_job import ScanJob
from app.missions.scan_stages import build_tracker, scan_builders
from app.missions.stage_clock import StageClock
from app.planning.policy import load_policy
from app.runtime.clock import LiveClock
from app.runtime.desk import Desk, open_desk
from app.runtime.drone_care import check_answers, drone_lock, rescue
from app.runtime.outcome import Outcome
from app.runtime.replay import replay_into_tracker
from app.runtime.stepped import run_stepped
from app.runtime.supervisor import run_live

FAULTS_FILE = "faults.log"
_NEEDED_BYTES = 500e6  # A battery's video, its keyframes and the results.
_CUT_OFF = "The flight's record stops before its landing."

# Gives a Tello's address to fly live, or a link in memory to fly stepped. It is left once the drone is down.
DroneOpener = Callable[[], AbstractContextManager[TelloAddress | Link]]


class Console(Protocol):
    def confirm_checklist(self) -> None:
        """Raises unless the user confirms it."""

    def say(self, line: str) -> None: ...

    def show(self, message: Message) -> None: ...


@dataclass(frozen=True)
class _Past:
    """What a record tells of its flight."""

    ended: FlightEnded
    pictures: int


def scan(job: ScanJob, out_dir: Path, open_drone: DroneOpener, console: Console) -> Report:
    """Flies, unless this job has flown in this folder before. Raises MeshpilotError if it fails or ends early."""
    load_policy(job.planner, job.planner_weights)
    with claim(out_dir, job.identity) as folder, ExitStack() as stack:
        past = _read_past(folder)
        if past.ended.flew:
            console.say("This job has flown already. Making its results again, without flying.")
        else:
            console.confirm_checklist()
            console.say("Getting ready. The first flight after installing takes a minute or two longer to start.")
        is_awake = stack.enter_context(keep.running(on_fail="pass")).active
        if not (is_awake or past.ended.flew) and isinstance(parse_drone_url(job.drone), TelloAddress):
            console.say("Warning: this computer cannot be kept awake. Turn off its sleep, or it may drop the drone.")
        desk = stack.enter_context(open_desk(folder.root, console.show))
        stages = StageClock(desk.show)
        outcome = Outcome(past.ended) if past.ended.flew else _fly(job, folder, open_drone, desk, stages)
        return _finish(job, folder, outcome, stages)


def _read_past(folder: MissionFolder) -> _Past:
    flew, pictures, stamp_s, ended = (folder.map_dir / MAP_FILE).exists(), 0, 0.0, None
    for message in read_record(folder.record_dir):
        stamp_s = max(stamp_s, message.stamp_s)
        pictures += isinstance(message, VideoPacket)
        flew |= isinstance(message, Telemetry) and message.airborne
        ended = message if isinstance(message, FlightEnded) else ended
    return _Past(ended if ended and ended.flew else FlightEnded(stamp_s, flew, False, _CUT_OFF), pictures)


def _fly(job: ScanJob, folder: MissionFolder, open_drone: DroneOpener, desk: Desk, stages: StageClock) -> Outcome:
    _clear_grounded_attempt(folder)
    stages.begin("Flying")
    with ExitStack() as until_down:
        until_down.callback(stages.begin, "Adjusting the map")
        try:
            _check_disk(folder.root)
            drone = until_down.enter_context(open_drone())
            if isinstance(drone, TelloAddress):
                until_down.enter_context(drone_lock(drone))
                check_answers(drone)
        except MeshpilotError as error:
            raise _failure(folder, str(error)) from error
        if isinstance(drone, TelloAddress):
            clock = LiveClock()
            builders = scan_builders(job, folder.map_dir, folder.record_dir, partial(TelloLink, drone, clock))
            desk.expect_flight(until_down.close)
            return run_live(builders, desk, clock, partial(rescue, drone))
        link = until_down.enter_context(closing(drone))
        builders = scan_builders(job, folder.map_dir, folder.record_dir, lambda: link)
        built = {node: build() for node, build in builders.items()}
        desk.expect_flight(until_down.close)
        return run_stepped(built, desk)


def _clear_grounded_attempt(folder: MissionFolder) -> None:
    if folder.record_dir.exists():
        shutil.rmtree(folder.record_dir)
    for name in (REPORT_FILE, REPORT_PAGE, FAULTS_FILE):
        (folder.root / name).unlink(missing_ok=True)


def _check_disk(root: Path) -> None:
    if (free := shutil.disk_usage(root).free) < _NEEDED_BYTES:
        raise MeshpilotError(
            f"The disk has {free / 1e6:.0f} MB free, and a scan needs {_NEEDED_BYTES / 1e6:.0f} MB. Free some space."
        )


def _finish(job: ScanJob, folder: MissionFolder, outcome: Outcome, stages: StageClock) -> Report:
    ended = outcome.ended
    assert ended is not None
    warnings = [] if ended.completed else [ended.reason]
    warnings += [failure.line for failure in outcome.failures.values() if failure.line not in ended.reason]
    _keep_traces(folder, outcome)
    if not ended.flew:
        raise _failure(folder, " ".join(warnings))
    try:
        report = _make_results(job, folder, outcome, warnings, stages)
    except (MeshpilotError, OSError) as error:
        raise _failure(folder, " ".join([*warnings, str(error)])) from error
    if not ended.completed:
        raise MeshpilotError(f"The scan ended early. {ended.reason} What was captured is in {folder.root}.")
    if report.status != "complete":
        raise MeshpilotError(f"The lap was flown, but its model is partial. {folder.root / REPORT_PAGE} says why.")
    return report


def _make_results(
    job: ScanJob, folder: MissionFolder, outcome: Outcome, warnings: Sequence[str], stages: StageClock
) -> Report:
    assert outcome.ended is not None
    saved = outcome.map_saved
    if saved is None and not (folder.map_dir / MAP_FILE).exists():
        stages(JobProgress("Tracking the record", 0.0))
        saved = replay_into_tracker(folder.record_dir, build_tracker(folder.map_dir), outcome.ended, stages)
    if saved and saved.problem:
        raise MeshpilotError(saved.problem)

    from app.missions.results import write_results  # Slow to load, so not before it is needed.

    sparse = SparseMap.load(folder.map_dir)
    in_metres = sparse.scale_source is not None  # If not, the map is in no mission frame, and the region means nothing.
    if in_metres and (takeoff := job.takeoff):
        sparse = replace(sparse, origin=Origin(takeoff.longitude_deg, takeoff.latitude_deg, takeoff.heading_deg))
    return write_results(
        sparse,
        folder.root,
        quality=job.quality,
        plan=job.plan if in_metres else None,
        complete=outcome.ended.completed and in_metres,
        warnings=warnings,
        progress=stages,
        closed=job.closed,
    )


def _keep_traces(folder: MissionFolder, outcome: Outcome) -> None:
    if traces := [f"{failure.line}\n{failure.trace}" for failure in outcome.failures.values() if failure.trace]:
        (folder.root / FAULTS_FILE).write_text("\n".join(traces), encoding="utf-8", errors="replace")


def _has_model(folder: MissionFolder) -> bool:
    try:
        earlier = Report.load(folder.root)
    except BadInput:
        return False
    return earlier is not None and earlier.status != "failed"


def _failure(folder: MissionFolder, reason: str) -> MeshpilotError:
    """Writes the `failed` report, unless an earlier run left a model, and returns the error to raise."""
    if not _has_model(folder):
        Report("failed", frames=_read_past(folder).pictures, warnings=(reason,)).save(folder.root)
    return MeshpilotError(reason)
