"""The scan: fly round a target, on as many batteries as it takes, and make the results from what was captured."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.drones.urls import is_simulated
from app.errors import BadInput, MeshpilotError
from app.formats.mission.folder import RECORD_DIR, MissionFolder
from app.formats.record.summary import Summary
from app.formats.report.report_file import Report
from app.missions.back_ends.choice import KLT, check_builds, drone_camera
from app.missions.back_ends.trial import try_networks, try_out
from app.missions.flown.history import catch_up, is_flown, past_flights
from app.missions.flying.run import WITHOUT_FLYING, Console, DroneOpener, Flying, open_mission
from app.missions.flying.stages import NextFlight
from app.missions.results.stage_clock import StageClock
from app.missions.scan.estimate import estimate
from app.missions.scan.flown_scan import FlownScan
from app.missions.scan.job import ScanJob
from app.missions.scan.results import SavedMap, require_complete, write_scan_results
from app.missions.scan.stages import scan_builders
from app.planning.orbit.policy import load_policy
from app.plug_ins import is_plug_in
from app.slam.in_flight.map_tally import CANNOT_FLY_ON, check_can_fly_on, read_tally

_GO_ON = "To fly on, fit a charged battery, put the drone back on its take-off point and run the same command."


def scan(job: ScanJob, out_dir: Path, open_drone: DroneOpener, console: Console) -> Report:
    """Flies once more, unless this job is complete in this folder. Raises MeshpilotError if it fails or ends early."""
    identity = job.identity
    load_policy(job.planner, job.planner_weights)
    if job.stepped or _needs_no_flight(out_dir):
        check_builds(job.back_ends)
    else:
        drone_camera(job.back_ends.tracker, job.plan.aircraft.camera, is_real=not is_simulated(job.drone))
        try_out(job.back_ends, console.say)
    try_networks(job.detector_weights)
    with open_mission(out_dir, identity, [job.drone], console) as mission:
        folder = mission.folder
        flights = past_flights(folder.record_dir, mapped=read_tally(folder.map_dir).flights)
        if is_flown(folder.root):
            if not flights:
                raise BadInput(
                    f"{folder.root} holds a complete scan, but neither its map nor its record. "
                    "To fly it again, give a new folder as --out."
                )
            console.say("This scan is complete. Making its results again, without flying.")
            flights[-1] = replace(flights[-1], ended=replace(flights[-1].ended, completed=True))
            with mission.at_desk() as (_, stages):
                return _finish(job, folder, flights, [], stages)
        warnings = _prepare(job, folder, flights, console)
        mission.confirm(again=bool(flights))
        with mission.at_desk() as (desk, stages):
            flight = _next_flight(job, mission, flights)
            builders, drone = partial(scan_builders, job, flight), partial(open_drone, len(flights))
            ended, troubles = mission.fly(
                flight, builders, drone, desk, stages, kind=job.kind, over_roofs=job.plan.is_ferried
            )
            return _finish(job, folder, [*flights, ended], [*troubles, *warnings], stages)


def flown_scan(out_dir: Path) -> FlownScan | None:
    """The scan which has flown into this folder, if one has."""
    with suppress(OSError):  # Claiming the folder names what is wrong with it.
        return FlownScan.of(past_flights(out_dir / RECORD_DIR))
    return None


def _needs_no_flight(out_dir: Path) -> bool:
    with suppress(OSError):  # Claiming the folder names what is wrong with it.
        return is_flown(out_dir)
    return False


def _prepare(job: ScanJob, folder: MissionFolder, flights: Sequence[Summary], console: Console) -> list[str]:
    """The slow part comes before the checklist, because a Tello that waits switched on overheats."""
    warnings = catch_up(folder.map_dir, flights, job.back_ends.tracker, console.show, more_to_come=True)
    check_can_fly_on(folder.map_dir)
    if flights:
        console.say(f"Flight {len(flights)} ended early. {flights[-1].ended.reason} Flight {len(flights) + 1} goes on.")
        console.say(f"{WITHOUT_FLYING} {folder.root}")
    else:
        for line in estimate(job.plan).lines():
            console.say(line)
    if job.back_ends.tracker.name != KLT:
        console.say("Warning: with this tracker, a scan cannot go on after a battery swap.")
    return warnings


def _next_flight(job: ScanJob, mission: Flying, flights: Sequence[Summary]) -> NextFlight:
    map_dir = mission.folder.map_dir
    record_dir, tally = mission.clear_for_flight(len(flights) + 1), read_tally(map_dir)
    first_picture = max([tally.next_picture, *(flight.next_picture for flight in flights)])
    return NextFlight(map_dir, record_dir, first_picture, tally.in_metres, _as_flown(job).to_json())


def _as_flown(job: ScanJob) -> FlownScan:
    planner = job.steering_planner
    method = planner.ran_on(None if is_plug_in(planner.name) else "cpu") if planner else None
    return FlownScan(job.plan, job.takeoff, method, job.quality, job.closed)


def _finish(
    job: ScanJob, folder: MissionFolder, flights: Sequence[Summary], troubles: Sequence[str], stages: StageClock
) -> Report:
    ended = flights[-1].ended
    try:
        report = write_scan_results(
            folder,
            _as_flown(job),
            flights,
            troubles,
            stages,
            job.back_ends,
            quality=job.quality,
            closed=job.closed,
            saved_map=SavedMap.KEEP_IF_OWN,
        )
    except MeshpilotError as error:
        if ended.completed or read_tally(folder.map_dir).problem:
            raise
        # Running it again is the natural way to retry, and here that would take off.
        raise MeshpilotError(f"{error} The same command flies again. {WITHOUT_FLYING} {folder.root}") from error
    go_on = CANNOT_FLY_ON if read_tally(folder.map_dir).bars_flying_on else _GO_ON
    return require_complete(report, ended, folder.root, go_on)
