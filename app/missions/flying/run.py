"""The one way in which a mission of any kind is flown: from claiming its folder until its drones are down."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from wakepy import keep

from app.drones.kinds import DroneKind
from app.drones.urls import is_simulated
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
from app.missions.results.failure import failure, keep_trace
from app.missions.results.stage_clock import StageClock
from app.runtime.live.worker import StageBuilder
from app.runtime.operator.desk import ADJUSTING, Desk, open_desk
from app.runtime.outcome import Outcome, about
from app.runtime.routes import Node, Seat, seated

WITHOUT_FLYING = "For the results without another flight, run: meshpilot finish --out"
_SPARE_FILE, _SPARE_BYTES = ".spare", 2**20

Builders = Callable[[Reached], Mapping[Node, StageBuilder]]
FleetBuilders = Callable[[Sequence[Reached]], Mapping[Seat, StageBuilder]]
# Each is given how many flights came before, and is left once the last drone is down.
DroneOpener = Callable[[int], AbstractContextManager[Opened]]
FleetOpener = Callable[[int], AbstractContextManager[Sequence[Opened]]]
_Drones = Mapping[int | None, tuple[Opened, DroneKind]]  # A lone drone has no number.


class Console(Protocol):
    def confirm_checklist(self, resumed: bool) -> None:
        """Raises unless the user confirms it."""

    def say(self, line: str) -> None: ...

    def show(self, message: Message) -> None: ...


@dataclass(frozen=True)
class Flying:
    """A mission that holds its folder, and may fly."""

    folder: MissionFolder
    console: Console
    is_simulated: bool
    is_kept_awake: bool
    unflown: Trip | None  # A Go to's part of the report, should the drone stay on the ground.

    def confirm(self, *, again: bool) -> None:
        """Raises unless the user confirms the checklist."""
        self.console.confirm_checklist(resumed=again)
        self.console.say("Getting ready. The first flight after installing takes a minute or two longer to start.")
        if not self.is_kept_awake and not self.is_simulated:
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
        *,
        kind: DroneKind,
        over_roofs: bool = False,
    ) -> tuple[Summary, list[str]]:
        """Returns the flight and what failed in it. Raises if the drone stayed on the ground."""
        outcome, troubles = self._run(
            flight,
            lambda until_down: {None: (until_down.enter_context(open_drone()), kind)},
            lambda drones: seated(builders(drones[0])),
            desk,
            stages,
            next_stage=next_stage,
            over_roofs=over_roofs,
        )
        return _sum_up(outcome, flight.record_dir), troubles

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
    ) -> list[str]:
        """Returns what failed. Raises if all stayed on the ground."""

        def numbered(until_down: ExitStack) -> _Drones:
            return dict(enumerate(zip(until_down.enter_context(open_drones()), kinds, strict=True), start=1))

        return self._run(flight, numbered, builders, desk, stages, next_stage=next_stage, over_roofs=True)[1]

    def _run(
        self,
        flight: NextFlight,
        open_drones: Callable[[ExitStack], _Drones],
        builders: FleetBuilders,
        desk: Desk,
        stages: StageClock,
        *,
        next_stage: str,
        over_roofs: bool,
    ) -> tuple[Outcome, list[str]]:
        root = self.folder.root
        stages.begin("Flying")
        with ExitStack() as until_saved, ExitStack() as until_down:
            until_down.callback(stages.begin, next_stage)
            try:
                check_disk(root, SCAN_BYTES, "a flight")
                until_saved.enter_context(_spare_room(root))
                drones = open_drones(until_down)
                is_quiet = self.is_simulated and None not in drones  # A simulated fleet films slowly on purpose.
                reached = Reach(drones, until_down, (lambda _: None) if is_quiet else self.console.say)
            except MeshpilotError as error:
                raise failure(root, [str(error)], 0, self.unflown) from error
            built = builders(list(reached.drones.values()))
            outcome = reached.run(built, desk, next_stage, self.folder.stages_lock, over_roofs)
        troubles = self._troubles(outcome)
        troubles += [about(drone, line) for drone, each in outcome.members.items() for line in self._troubles(each)]
        assert outcome.ended is not None
        if not outcome.ended.flew:
            raise failure(root, [outcome.ended.reason, *troubles], summarise(flight.record_dir).pictures, self.unflown)
        return outcome, troubles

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
    drone_urls: Sequence[str],
    console: Console,
    unflown: Trip | None = None,
    inputs: Collection[str] = (),
) -> Iterator[Flying]:
    """Claims the folder, which may already hold the `inputs`, and keeps the computer awake."""
    with claim(out_dir, identity, inputs) as folder, keep.running(on_fail="pass") as wakefulness:
        yield Flying(folder, console, all(map(is_simulated, drone_urls)), bool(wakefulness.active), unflown)


def _sum_up(outcome: Outcome, record_dir: Path) -> Summary:
    assert outcome.ended is not None
    return replace(summarise(record_dir), ended=outcome.ended)


@contextmanager
def _spare_room(root: Path) -> Iterator[None]:
    """If the disk fills in flight, this much is left for the report that says so."""
    try:
        (root / _SPARE_FILE).write_bytes(bytes(_SPARE_BYTES))
        yield
    finally:
        (root / _SPARE_FILE).unlink(missing_ok=True)
