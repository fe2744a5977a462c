"""The options of every command that flies, and the drones that they name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.options.sim import SIM_ARGUMENTS, add_sim_arguments, sim_argv, sim_options
from app.drones.network import resolve
from app.drones.sharing import with_own_ports
from app.drones.urls import DroneAddress, SimulatedDrone, TelloAddress, parse_address, parse_drone_url
from app.errors import BadInput
from app.geometry.flight_plan import FlightPlan
from app.geometry.geodesy import Origin
from app.sim.options import Model, SimOptions
from app.station.simulation.simulator import running_fleet, truth_file_of

if TYPE_CHECKING:
    from app.drones.kinds import DroneKind
    from app.missions.flying.open_drones import Opened

_FILE = click.Path(path_type=Path, readable=False)
_URLS = "sim:SCENE, tello://192.168.10.1 or mavlink:CONNECTION."
_SHARED = (
    click.option("--yes", is_flag=True, help="Confirm the pre-flight checklist."),
    click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Varies a simulated drone and its scene."
    ),
    click.option("--stepped", is_flag=True, help="Simulate on a made-up clock, so that the flight repeats exactly."),
    add_sim_arguments,
    click.option("--truth", type=_FILE, hidden=True),
)
_OF_ONE = (
    click.option("--drone", "url", required=True, metavar="URL", help=_URLS),
    click.option("--detector-weights", type=_FILE, metavar="FILE", help="A drone detector in place of our own."),
)
_OF_FLEET = (click.option("--drone", "urls", multiple=True, metavar="URL", help=f"Once for each drone: {_URLS}"),)


@dataclass(frozen=True)
class ChosenDrone:
    url: str
    named: DroneAddress | SimulatedDrone
    seed: int  # This and the rest are a simulated one's.
    stepped: bool
    options: SimOptions
    truth: Path | None

    @property
    def kind(self) -> "DroneKind":
        from app.drones.kinds import RIG_KIND, TELLO_KIND, kind_of, mavlink_kind

        if self.options.rig:
            return RIG_KIND
        if isinstance(self.named, SimulatedDrone):
            return mavlink_kind() if self.options.speaks_mavlink else TELLO_KIND
        return kind_of(self.named)

    def set_up_for(self, plan: FlightPlan) -> "ChosenDrone":
        return replace(self, options=self.options.set_up_for(plan, plan.ceiling_m))

    def check(self) -> None:
        ChosenFleet((self,)).check()

    @contextmanager
    def open(self, earlier_flights: int) -> Iterator["Opened"]:
        with ChosenFleet((self,)).open(earlier_flights) as (opened,):
            yield opened


@dataclass(frozen=True)
class ChosenFleet:
    """All are real, or all are in one simulated scene."""

    drones: tuple[ChosenDrone, ...]
    origin: Origin | None = None  # Where that scene lies, if not in its usual place.

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(drone.url for drone in self.drones)

    @property
    def kinds(self) -> tuple["DroneKind", ...]:
        return tuple(drone.kind for drone in self.drones)

    @property
    def seed(self) -> int:
        return self.drones[0].seed if self.drones else 0

    @property
    def stepped(self) -> bool:
        return any(drone.stepped for drone in self.drones)

    def check(self) -> None:
        if scene := self._scene():
            from app.sim.scenes.catalogue import build_scene

            build_scene(scene, seed=0)
        for address in self._addresses():
            if isinstance(address, TelloAddress):
                resolve(address.host)

    @contextmanager
    def open(self, earlier_flights: int) -> Iterator[Sequence["Opened"]]:
        truth, scene = self.drones[0].truth, self._scene()
        if truth and earlier_flights:
            truth = truth.with_stem(f"{truth.stem}-{earlier_flights + 1}")
        fleet = [
            replace(drone.options, flight=earlier_flights, origin=self.origin or drone.options.origin)
            for drone in self.drones
        ]
        if scene is None:
            yield self._addresses()
        elif self.stepped:
            from app.sim.links.stepped import stepped_fleet

            links = stepped_fleet(scene, self.seed, fleet)
            yield links
            for index, link in enumerate(links):
                if truth:
                    link.truth.save(truth_file_of(truth, index))
        else:
            with running_fleet(scene, self.seed, len(fleet), truth, sim_argv(fleet[0], fleet[1:])) as urls:
                yield [parse_address(url) for url in urls]

    def _addresses(self) -> list[DroneAddress]:
        return with_own_ports([drone.named for drone in self.drones if not isinstance(drone.named, SimulatedDrone)])

    def _scene(self) -> str | None:
        scenes = {each.named.scene if isinstance(each.named, SimulatedDrone) else None for each in self.drones}
        if len(scenes) > 1:
            raise BadInput("A fleet flies in one place. Give only real drones, or the same sim:SCENE for each.")
        if not self.stepped and len({drone.options.model for drone in self.drones}) > 1:
            raise BadInput("Simulated drones of several models fly together only with --stepped. Add that.")
        return next(iter(scenes), None)


def add_flight_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `drone`, `detector_weights` and `yes`."""

    @wraps(command)
    def with_drone(url: str, **others: Any) -> None:
        (drone,) = _chosen([url], others)
        command(drone=drone, **others)

    return _with_options(with_drone, (*_OF_ONE, *_SHARED))


def add_fleet_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `fleet`, which may be empty, and `yes`."""

    @wraps(command)
    def with_fleet(urls: Sequence[str], **others: Any) -> None:
        fleet = ChosenFleet(_chosen(urls, others))
        command(fleet=fleet, **others)

    return _with_options(with_fleet, (*_OF_FLEET, *_SHARED))


def _with_options(command: Callable[..., None], options: Sequence[Callable[..., Any]]) -> Callable[..., None]:
    for option in reversed(options):
        option(command)
    return command


def _chosen(urls: Sequence[str], given: dict[str, Any]) -> tuple[ChosenDrone, ...]:
    """Takes the simulator's options out of `given`."""
    seed, stepped, truth = given.pop("seed"), given.pop("stepped"), given.pop("truth")
    simulated, drones = {name: given.pop(name) for name in SIM_ARGUMENTS}, []
    for index, url in enumerate(urls):
        if isinstance(named := parse_drone_url(url), SimulatedDrone):
            model = Model.TT if named.model == "tello" else named.model or simulated["model"]
            options = sim_options(simulated | {"model": model}, scene=named.scene, index=index)
        elif any([stepped, seed is not None, truth, *simulated.values()]):
            raise BadInput(
                "--seed, --stepped, --fault, --battery, --model, --rtk and --pad are for simulated drones. "
                "Leave them out, or use --drone sim:SCENE."
            )
        else:
            options = SimOptions()
        drones.append(ChosenDrone(url, named, seed or 0, stepped, options, truth))
    return tuple(drones)
