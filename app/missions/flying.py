"""The one way in which a mission of any kind is flown: from claiming its folder until the drone is down."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from wakepy import keep

from app.drones.interface import Link
from app.drones.tello_link import TelloLink
from app.drones.urls import TelloAddress, parse_drone_url
from app.errors import MeshpilotError
from app.formats.journey import JOURNEY_FILE
from app.formats.mission_folder import SCAN_BYTES, MissionFolder, claim
from app.formats.record import LOG_FILE, RIG_FILE, VIDEO_FILE, flight_dir
from app.formats.record_summary import Summary, summarise
from app.formats.report import REPORT_FILE, REPORT_PAGE, Trip
from app.messages import Message
from app.missions.flight_stages import NextFlight
from app.missions.scan_history import check_disk, report_status
from app.missions.scan_results import failure
from app.missions.stage_clock import StageClock
from app.runtime.clock import LiveClock
from app.runtime.desk import ADJUSTING, Desk, open_desk
from app.runtime.drone_care import check_answers, drone_lock, rescue
from app.runtime.motor_cut import cut_motors
from app.runtime.routes import Node
from app.runtime.stepped import run_stepped
from app.runtime.supervisor import run_live
from app.runtime.worker import StageBuilder

FAULTS_FILE = "faults.log"
WITHOUT_FLYING = "For the results without another flight, run: meshpilot replay"
_SPARE_FILE, _SPARE_BYTES = ".spare", 2**20

Builders = Callable[[Callable[[], Link]], Mapping[Node, StageBuilder]]  # Given what opens the drone's link.
# Given how many flights came before, it gives a Tello's address to fly live, or a link in memory to fly stepped.
# It is left once the drone is down.
DroneOpener = Callable[[int], AbstractContextManager[TelloAddress | Link]]


class Console(Protocol):
    def confirm_checklist(self, resumed: bool) -> None:
        """Raises unless the user confirms it."""

    def say(self, line: str) -> None: ...

    def show(self, message: Message) -> None: ...


@dataclass(frozen=True)
class Mission:
    folder: MissionFolder
    console: Console
    is_kept_awake: bool
    unflown: Trip | None  # A Go to's part of the report, should the drone stay on the ground.

    def confirm(self, drone_url: str, *, again: bool) -> None:
        """Raises unless the user confirms the checklist."""
        self.console.confirm_checklist(resumed=again)
        self.console.say("Getting ready. The first flight after installing takes a minute or two longer to start.")
        if not self.is_kept_awake and isinstance(parse_drone_url(drone_url), TelloAddress):
            self.console.say(
                "Warning: this computer cannot be kept awake. Turn off its sleep, or it may drop the drone."
            )

    @contextmanager
    def at_desk(self) -> Iterator[tuple[Desk, StageClock]]:
        with open_desk(self.folder.root, self.console.show) as desk:
            yield desk, StageClock(desk.show)

    def clear_for_flight(self, number: int) -> Path:
        """Clears away a try that stayed on the ground, and gives the folder for this flight's record."""
        root, record_dir = self.folder.root, flight_dir(self.folder.record_dir, number)
        stale = [record_dir / name for name in (LOG_FILE, VIDEO_FILE, RIG_FILE, JOURNEY_FILE)]
        if report_status(root) in (None, "failed"):
            stale += [root / REPORT_FILE, root / REPORT_PAGE]
        for path in stale:
            path.unlink(missing_ok=True)
        return record_dir

    def fly(
        self,
        flight: NextFlight,
        builders: Builders,
        open_drone: Callable[[], AbstractContextManager[TelloAddress | Link]],
        desk: Desk,
        stages: StageClock,
        next_stage: str = ADJUSTING,
    ) -> tuple[Summary, list[str]]:
        """Returns the flight and what failed in it. Raises if the drone stayed on the ground."""
        root = self.folder.root
        stages.begin("Flying")
        with ExitStack() as until_saved, ExitStack() as until_down:
            until_down.callback(stages.begin, next_stage)
            try:
                check_disk(root, SCAN_BYTES, "a flight")
                until_saved.enter_context(_spare_room(root))
                drone = until_down.enter_context(open_drone())
                if isinstance(drone, TelloAddress):
                    until_down.enter_context(drone_lock(drone))
                    check_answers(drone)
            except MeshpilotError as error:
                raise failure(root, [str(error)], 0, self.unflown) from error
            if isinstance(drone, TelloAddress):
                clock, lock_file = LiveClock(), self.folder.stages_lock
                unbuilt = builders(partial(TelloLink, drone, clock))
                desk.expect_flight(until_down.close, {None: partial(cut_motors, drone)}, next_stage)
                outcome = run_live(unbuilt, desk, clock, lambda _: rescue(drone), lock_file=lock_file)
            else:
                link = until_down.enter_context(closing(drone))
                built = {node: build() for node, build in builders(lambda: link).items()}
                desk.expect_flight(until_down.close, next_stage=next_stage)
                outcome = run_stepped(built, desk)
        ended = outcome.ended
        assert ended is not None
        for failed in outcome.failures.values():
            if failed.trace:
                keep_trace(root, failed.line, failed.trace)
        flown = replace(summarise(flight.record_dir), ended=ended)
        troubles = [each.line for each in outcome.failures.values() if each.line.rstrip(".") not in ended.reason]
        if not ended.flew:
            raise failure(root, [ended.reason, *troubles], flown.pictures, self.unflown)
        return flown, [*troubles, *outcome.cautions]


@contextmanager
def open_mission(
    out_dir: Path, identity: Mapping[str, Any], console: Console, unflown: Trip | None = None
) -> Iterator[Mission]:
    """Claims the folder, and keeps the computer awake."""
    with claim(out_dir, identity) as folder, keep.running(on_fail="pass") as wakefulness:
        yield Mission(folder, console, bool(wakefulness.active), unflown)


@contextmanager
def _spare_room(root: Path) -> Iterator[None]:
    """If the disk fills in flight, this much is left for the report that says so."""
    try:
        (root / _SPARE_FILE).write_bytes(bytes(_SPARE_BYTES))
        yield
    finally:
        (root / _SPARE_FILE).unlink(missing_ok=True)


def keep_trace(root: Path, line: str, trace: str) -> None:
    with suppress(OSError), (root / FAULTS_FILE).open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"{line}\n{trace}\n")
