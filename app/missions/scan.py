"""The scan: fly round a target, on as many batteries as it takes, and make the results from what was captured."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from wakepy import keep

from app.drones.interface import Link
from app.drones.tello_link import TelloLink
from app.drones.urls import TelloAddress, parse_drone_url
from app.errors import BadInput, MeshpilotError
from app.formats.mission_folder import SCAN_BYTES, MissionFolder, claim
from app.formats.record import LOG_FILE, VIDEO_FILE, flight_dir
from app.formats.record_summary import Summary, summarise
from app.formats.report import REPORT_FILE, REPORT_PAGE, Report
from app.messages import Message
from app.missions.back_ends import KLT, check_builds, drone_camera
from app.missions.estimate import estimate
from app.missions.flight_trial import try_out
from app.missions.scan_history import catch_up, check_disk, is_flown, past_flights, report_status
from app.missions.scan_job import ScanJob
from app.missions.scan_results import Site, explain, failure, make_results, require_complete
from app.missions.scan_stages import NextFlight, scan_builders
from app.missions.stage_clock import StageClock
from app.planning.policy import load_policy
from app.plug_ins import is_plug_in
from app.runtime.clock import LiveClock
from app.runtime.desk import Desk, open_desk
from app.runtime.drone_care import check_answers, drone_lock, rescue
from app.runtime.motor_cut import cut_motors
from app.runtime.outcome import Outcome
from app.runtime.stepped import run_stepped
from app.runtime.supervisor import run_live
from app.slam.map_tally import CANNOT_FLY_ON, check_can_fly_on, read_tally

FAULTS_FILE = "faults.log"
_SPARE_FILE, _SPARE_BYTES = ".spare", 2**20
_GO_ON = "To fly on, fit a charged battery, put the drone back on its take-off point and run the same command."
_WITHOUT_FLYING = "For the results without another flight, run: meshpilot replay"

# Given how many flights came before, it gives a Tello's address to fly live, or a link in memory to fly stepped.
# It is left once the drone is down.
DroneOpener = Callable[[int], AbstractContextManager[TelloAddress | Link]]


class Console(Protocol):
    def confirm_checklist(self, resumed: bool) -> None:
        """Raises unless the user confirms it."""

    def say(self, line: str) -> None: ...

    def show(self, message: Message) -> None: ...


def scan(job: ScanJob, out_dir: Path, open_drone: DroneOpener, console: Console) -> Report:
    """Flies once more, unless this job is complete in this folder. Raises MeshpilotError if it fails or ends early."""
    identity = job.identity
    load_policy(job.planner, job.planner_weights)
    if job.stepped or _needs_no_flight(out_dir):
        check_builds(job.back_ends)
    else:
        drone_camera(job.back_ends.tracker, is_real=isinstance(parse_drone_url(job.drone), TelloAddress))
        try_out(job.back_ends, console.say)
    with claim(out_dir, identity) as folder, ExitStack() as awake:
        wakefulness = awake.enter_context(keep.running(on_fail="pass"))
        flights = past_flights(folder.record_dir, mapped=read_tally(folder.map_dir).flights)
        if is_flown(folder.root):
            if not flights:
                raise BadInput(
                    f"{folder.root} holds a complete scan, but neither its map nor its record. "
                    "To fly it again, give a new folder as --out."
                )
            console.say("This scan is complete. Making its results again, without flying.")
            flights[-1] = replace(flights[-1], ended=replace(flights[-1].ended, completed=True))
            with open_desk(folder.root, console.show) as desk:
                return _finish(job, folder, flights, [], StageClock(desk.show))
        warnings = _prepare(job, folder, flights, console)
        if not wakefulness.active and isinstance(parse_drone_url(job.drone), TelloAddress):
            console.say("Warning: this computer cannot be kept awake. Turn off its sleep, or it may drop the drone.")
        with open_desk(folder.root, console.show) as desk:
            stages, flight = StageClock(desk.show), _next_flight(job, folder, flights)
            ended, troubles = _fly(job, folder, flight, partial(open_drone, len(flights)), desk, stages)
            return _finish(job, folder, [*flights, ended], [*troubles, *warnings], stages)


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
        console.say(f"{_WITHOUT_FLYING} {folder.root}")
    else:
        for line in estimate(job.plan).lines():
            console.say(line)
    if job.back_ends.tracker.name != KLT:
        console.say("Warning: with this tracker, a scan cannot go on after a battery swap.")
    console.confirm_checklist(resumed=bool(flights))
    console.say("Getting ready. The first flight after installing takes a minute or two longer to start.")
    return warnings


def _next_flight(job: ScanJob, folder: MissionFolder, flights: Sequence[Summary]) -> NextFlight:
    """Clears away a try that stayed on the ground."""
    record_dir, tally = flight_dir(folder.record_dir, len(flights) + 1), read_tally(folder.map_dir)
    stale = [record_dir / LOG_FILE, record_dir / VIDEO_FILE]
    if report_status(folder.root) in (None, "failed"):
        stale += [folder.root / REPORT_FILE, folder.root / REPORT_PAGE]
    for path in stale:
        path.unlink(missing_ok=True)
    first_picture = max([tally.next_picture, *(flight.next_picture for flight in flights)])
    return NextFlight(folder.map_dir, record_dir, first_picture, tally.in_metres, _site(job).to_json())


def _site(job: ScanJob) -> Site:
    planner = job.steering_planner
    return Site(job.plan, job.takeoff, planner.ran_on(None if is_plug_in(planner.name) else "cpu") if planner else None)


def _fly(
    job: ScanJob,
    folder: MissionFolder,
    flight: NextFlight,
    open_drone: Callable[[], AbstractContextManager[TelloAddress | Link]],
    desk: Desk,
    stages: StageClock,
) -> tuple[Summary, list[str]]:
    """Returns the flight and what failed in it. Raises if the drone stayed on the ground."""
    stages.begin("Flying")
    with ExitStack() as until_saved, ExitStack() as until_down:
        until_down.callback(stages.begin, "Adjusting the map")
        try:
            check_disk(folder.root, SCAN_BYTES, "a scan")
            until_saved.enter_context(_spare_room(folder.root))
            drone = until_down.enter_context(open_drone())
            if isinstance(drone, TelloAddress):
                until_down.enter_context(drone_lock(drone))
                check_answers(drone)
        except MeshpilotError as error:
            raise failure(folder.root, [str(error)], frames=0) from error
        if isinstance(drone, TelloAddress):
            clock = LiveClock()
            builders = scan_builders(job, flight, partial(TelloLink, drone, clock))
            desk.expect_flight(until_down.close, partial(cut_motors, drone))
            outcome = run_live(builders, desk, clock, partial(rescue, drone), lock_file=folder.stages_lock)
        else:
            link = until_down.enter_context(closing(drone))
            built = {node: build() for node, build in scan_builders(job, flight, lambda: link).items()}
            desk.expect_flight(until_down.close)
            outcome = run_stepped(built, desk)
    assert outcome.ended is not None
    _keep_traces(folder, outcome)
    flown = replace(summarise(flight.record_dir), ended=outcome.ended)
    troubles = [each.line for each in outcome.failures.values() if each.line.rstrip(".") not in outcome.ended.reason]
    if not outcome.ended.flew:
        raise failure(folder.root, [outcome.ended.reason, *troubles], flown.pictures)
    return flown, [*troubles, *outcome.cautions]


@contextmanager
def _spare_room(root: Path) -> Iterator[None]:
    """If the disk fills in flight, this much is left for the report that says so."""
    try:
        (root / _SPARE_FILE).write_bytes(bytes(_SPARE_BYTES))
        yield
    finally:
        (root / _SPARE_FILE).unlink(missing_ok=True)


def _keep_traces(folder: MissionFolder, outcome: Outcome) -> None:
    if traces := [f"{each.line}\n{each.trace}\n" for each in outcome.failures.values() if each.trace]:
        with suppress(OSError), (folder.root / FAULTS_FILE).open("a", encoding="utf-8", errors="replace") as file:
            file.writelines(traces)


def _finish(
    job: ScanJob, folder: MissionFolder, flights: Sequence[Summary], troubles: Sequence[str], stages: StageClock
) -> Report:
    ended, site = flights[-1].ended, _site(job)
    warnings = [*([] if ended.completed else [ended.reason]), *troubles]
    try:
        warnings += catch_up(folder.map_dir, flights, job.back_ends.tracker, stages)
        report = make_results(
            folder, site, flights, warnings, stages, job.back_ends, quality=job.quality, closed=job.closed
        )
    except (MeshpilotError, OSError) as error:
        frames = sum(flight.pictures for flight in flights)
        failed = failure(folder.root, [*warnings, explain(error, folder.root)], frames)
        if ended.completed or read_tally(folder.map_dir).problem:
            raise failed from error
        # Running it again is the natural way to retry, and here that would take off.
        raise MeshpilotError(f"{failed} The same command flies again. {_WITHOUT_FLYING} {folder.root}") from error
    if not ended.completed:
        go_on = CANNOT_FLY_ON if read_tally(folder.map_dir).bars_flying_on else _GO_ON
        raise MeshpilotError(f"The scan ended early. {ended.reason} What was captured is in {folder.root}. {go_on}")
    return require_complete(report, folder.root)
