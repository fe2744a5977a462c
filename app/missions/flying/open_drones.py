"""A flight's drones once they are open: locked, checked and located, and the runner that suits them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from app.drones.interface import Drone, Link
from app.drones.kinds import DroneKind, open_link
from app.drones.mavlink.locate import LOCATE_S
from app.drones.urls import DroneAddress
from app.errors import MeshpilotError
from app.messages import GpsFix, Stage
from app.runtime.live.clock import LiveClock
from app.runtime.live.supervisor import run_live
from app.runtime.live.worker import StageBuilder
from app.runtime.operator.desk import Desk
from app.runtime.outcome import Operator, Outcome, about
from app.runtime.routes import Seat
from app.runtime.stepped import run_stepped
from app.runtime.unpiloted.drone_care import check_answers, drone_lock, locate
from app.runtime.unpiloted.rescue import cut_motors, rescue

Opened = DroneAddress | Link  # An address to fly live, or a link in memory to fly stepped.


@dataclass(frozen=True)
class Reached:
    """What a flight's builders get of a drone. A live one's can be pickled."""

    kind: DroneKind  # As it was found on the ground.
    open_link: Callable[[], Link]
    drone: int = 1
    fix: GpsFix | None = None  # Where it stands, in a fleet.

    def open_driver(self) -> Drone:
        return self.kind.driver(self.open_link())


class Reach:
    """A lone drone has no number."""

    def __init__(
        self,
        drones: Mapping[int | None, tuple[Opened, DroneKind]],
        until_down: ExitStack,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Raises MeshpilotError for a drone that is in use, or does not answer."""
        self._clock, self._until_down, self._say = LiveClock(), until_down, say
        self._addresses: dict[int | None, DroneAddress] = {}
        self.drones: dict[int | None, Reached] = {}
        for number, (opened, kind) in drones.items():
            with _naming(number):
                self.drones[number] = (
                    self._live(number, opened, kind)
                    if isinstance(opened, DroneAddress)
                    else self._stepped(number, opened, kind)
                )

    def _live(self, number: int | None, address: DroneAddress, kind: DroneKind) -> Reached:
        self._until_down.enter_context(drone_lock(address))
        self._addresses[number] = address
        found = check_answers(address, lambda line: self._say(f"Warning: {about(number, line)}"))
        kind = kind if kind.capabilities.is_rig else found  # A rig answers as a Tello does.
        return Reached(kind, partial(open_link, address, self._clock), number or 1, locate(address) if number else None)

    def _stepped(self, number: int | None, link: Link, kind: DroneKind) -> Reached:
        self._until_down.enter_context(closing(link))
        return Reached(kind, lambda: link, number or 1, kind.locate_on(link) if number and kind.locate_on else None)

    def run(
        self, builders: Mapping[Seat, StageBuilder], desk: Desk, next_stage: str, lock_file: Path, over_roofs: bool
    ) -> Outcome:
        addresses = self._addresses
        built = {} if addresses else {seat: build() for seat, build in builders.items()}
        motor_cuts = {number: partial(cut_motors, address) for number, address in addresses.items()}
        desk.expect_flight(self._until_down.close, motor_cuts, next_stage, over_roofs=over_roofs)
        if addresses:
            return run_live(builders, desk, self._clock, lambda number: rescue(addresses[number]), lock_file=lock_file)
        return self.run_stepped(built, desk)

    def run_stepped(self, stages: Mapping[Seat, Stage], operator: Operator) -> Outcome:
        return run_stepped(stages, operator, self._rescue_stepped, start_s=0.0 if None in self.drones else LOCATE_S)

    def _rescue_stepped(self, number: int | None, now_s: float) -> Callable[[float], str | None]:
        drone = self.drones[number]
        return drone.kind.rescue(drone.open_link(), now_s).poll


def member_dir(folder: Path, drone: int) -> Path:
    """In a fleet's flight, each drone has a folder of its own with the files of a lone drone's."""
    return folder / f"drone-{drone}"


@contextmanager
def _naming(number: int | None) -> Iterator[None]:
    try:
        yield
    except MeshpilotError as error:
        raise type(error)(about(number, str(error)), **error.detail) from error
