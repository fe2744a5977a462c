"""The one way in which a mission of any kind is flown: from claiming its folder until its drones are down."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from wakepy import keep

from app.drones.kinds import TELLO_KIND, DroneKind
from app.drones.urls import SimulatedDrone, parse_drone_url
from app.errors import MeshpilotError
from app.formats.mission.folder import SCAN_BYTES, MissionFolder, claim
from app.formats.mission.journey import JOURNEY_FILE
from app.formats.record.flight_record import LOG_FILE, RIG_FILE, VIDEO_FILE, flight_dir
from app.formats.record.summary import Summary, summarise
from app.formats.report.report_file import REPORT_FILE, REPORT_PAGE, Trip
from app.geometry.survey_plan import MAX_DRONES
from app.messages import Message
from app.missions.flown.history import check_disk, report_status
from app.missions.flying.open_drones import Opened, Reach, Reached, member_dir
from app.missions.flying.stages import NextFlight
from app.missions.results.stage_clock import StageClock
from app.missions.scan.results import failure
from app.runtime.live.worker import StageBuilder
from app.runtime.operator.desk import ADJUSTING, Desk, open_desk
from app.runtime.outcome import Outcome, about
from app.runtime.routes import Node, Seat, seated

FAULTS_FILE = "faults.log"
WITHOUT_FLYING = "For the results without another flight, run: meshpilot replay"
_SPARE_FILE, _SPARE_BYTES = ".spare", 2**20

Builders = Callable[[Reached], Mapping[Node, StageBuilder]]
FleetBuilders = Callable[[Sequence[Reached]], Mapping[Seat, StageBuilder]]
# Each is given how many flights came before, and is left once the last drone is down.
DroneOpener = Callable[[int], AbstractContextManager[Opened]]
FleetOpener = Callable[[int], AbstractContextManager[Sequence[Opened]]]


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

    def confirm(self, *drone_urls: str, again: bool) -> None:
        """Raises unless the user confirms the checklist."""
        self.console.confirm_checklist(resumed=again)
        self.console.say("Getting ready. The first flight after installing takes a minute or two longer to start.")
        if not self.is_kept_awake and not isinstance(parse_drone_url(drone_urls[0]), SimulatedDrone):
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
        folders = [record_dir, *(member_dir(record_dir, drone) for drone in range(1, MAX_DRONES + 1))]
        stale = [folder / name for folder in folders for name in (LOG_FILE, VIDEO_FILE, RIG_FILE, JOURNEY_FILE)]
        if report_status(root) in (None, "failed"):
            stale += [root / REPORT_FILE, root / REPORT_PAGE]
        for path in stale:
            path.unlink(missing_ok=True)
        return record_dir

    def fly(
        self,
        flight: NextFlight,
        builders: Builders,
        open_drone: Callable[[], AbstractContextManager[Opened]],
        desk: Desk,
        stages: StageClock,
        next_stage: str = ADJUSTING,
        kind: DroneKind = TELLO_KIND,
        *,
        over_roofs: bool = False,
    ) -> tuple[Summary, list[str]]:
        """Returns the flight and what failed in it. Raises if the drone stayed on the ground."""

        def reach(until_down: ExitStack) -> Reach:
            return Reach({None: (until_down.enter_context(open_drone()), kind)}, until_down, self.console.say)

        outcome = self._run(reach, lambda drones: seated(builders(drones[0])), desk, stages, next_stage, over_roofs)
        flown, troubles = self._sum_up(outcome, flight.record_dir), self._troubles(outcome)
        if not flown.ended.flew:
            raise failure(self.folder.root, [flown.ended.reason, *troubles], flown.pictures, self.unflown)
        return flown, troubles

    def fly_fleet(
        self,
        flight: NextFlight,
        builders: FleetBuilders,
        open_drones: Callable[[], AbstractContextManager[Sequence[Opened]]],
        desk: Desk,
        stages: StageClock,
        next_stage: str = ADJUSTING,
        *,
        kinds: Sequence[DroneKind],
        is_simulated: bool,
    ) -> tuple[list[Summary], list[str]]:
        """Returns each drone's flight, and what failed. Raises if all stayed on the ground."""

        def reach(until_down: ExitStack) -> Reach:
            drones = zip(until_down.enter_context(open_drones()), kinds, strict=True)
            say = (lambda _: None) if is_simulated else self.console.say  # A simulated fleet films slowly on purpose.
            return Reach(dict(enumerate(drones, start=1)), until_down, say)

        outcome = self._run(reach, builders, desk, stages, next_stage, over_roofs=True)
        troubles = self._troubles(outcome)
        troubles += [about(drone, line) for drone, each in outcome.members.items() for line in self._troubles(each)]
        assert outcome.ended is not None
        if not outcome.ended.flew:
            raise failure(self.folder.root, [outcome.ended.reason, *troubles], 0, self.unflown)
        flown = [self._sum_up(each, member_dir(flight.record_dir, drone)) for drone, each in outcome.members.items()]
        return flown, troubles

    def _run(
        self,
        reach: Callable[[ExitStack], Reach],
        builders: FleetBuilders,
        desk: Desk,
        stages: StageClock,
        next_stage: str,
        over_roofs: bool,
    ) -> Outcome:
        root = self.folder.root
        stages.begin("Flying")
        with ExitStack() as until_saved, ExitStack() as until_down:
            until_down.callback(stages.begin, next_stage)
            try:
                check_disk(root, SCAN_BYTES, "a flight")
                until_saved.enter_context(_spare_room(root))
                reached = reach(until_down)
            except MeshpilotError as error:
                raise failure(root, [str(error)], 0, self.unflown) from error
            built = builders(list(reached.drones.values()))
            return reached.run(built, desk, next_stage, self.folder.stages_lock, over_roofs)

    def _sum_up(self, outcome: Outcome, record_dir: Path) -> Summary:
        assert outcome.ended is not None
        return replace(summarise(record_dir), ended=outcome.ended)

    def _troubles(self, outcome: Outcome) -> list[str]:
        """Those that the reason for its end does not name."""
        for failed in outcome.failures.values():
            if failed.trace:
                keep_trace(self.folder.root, failed.line, failed.trace)
        told = outcome.ended.reason if outcome.ended else ""
        untold = [each.line for each in outcome.failures.values() if each.line.rstrip(".") not in told]
        return [*untold, *outcome.cautions]


@contextmanager
def open_mission(
    out_dir: Path,
    identity: Mapping[str, Any],
    console: Console,
    unflown: Trip | None = None,
    inputs: Collection[str] = (),
) -> Iterator[Mission]:
    """Claims the folder, which may already hold the `inputs`, and keeps the computer awake."""
    with claim(out_dir, identity, inputs) as folder, keep.running(on_fail="pass") as wakefulness:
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
