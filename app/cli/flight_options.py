"""The options of every command that flies, and the drone that they name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from app.cli.sim_arguments import add_sim_arguments, sim_argv, sim_options
from app.drones.interface import Link
from app.drones.tello_link import resolve
from app.drones.urls import SimulatedDrone, TelloAddress, parse_drone_url, parse_tello_url
from app.errors import BadInput
from app.sim.options import SimOptions

_FILE = click.Path(path_type=Path, readable=False)
_OPTIONS = (
    click.option("--drone", "url", required=True, metavar="URL", help="sim:SCENE, or tello://192.168.10.1."),
    click.option("--yes", is_flag=True, help="Confirm the pre-flight checklist."),
    click.option("--detector-weights", type=_FILE, metavar="FILE", help="A drone detector in place of our own."),
    click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Varies a simulated drone and its scene."
    ),
    click.option("--stepped", is_flag=True, help="Simulate on a made-up clock, so that the flight repeats exactly."),
    add_sim_arguments,
    click.option("--truth", type=_FILE, hidden=True),
)


@dataclass(frozen=True)
class ChosenDrone:
    url: str
    named: TelloAddress | SimulatedDrone
    seed: int  # This and the rest are a simulated one's.
    stepped: bool
    options: SimOptions
    truth: Path | None

    def check(self) -> None:
        if isinstance(self.named, SimulatedDrone):
            from app.sim.scenes.catalogue import build_scene

            build_scene(self.named.scene, seed=0)
        else:
            resolve(self.named.host)

    @contextmanager
    def open(self, earlier_flights: int) -> Iterator[TelloAddress | Link]:
        options, truth = replace(self.options, flight=earlier_flights), self.truth
        if truth and earlier_flights:
            truth = truth.with_stem(f"{truth.stem}-{earlier_flights + 1}")
        if isinstance(self.named, TelloAddress):
            yield self.named
        elif self.stepped:
            from app.sim.stepped import SteppedTello

            tello = SteppedTello(self.named.scene, self.seed, options=options)
            yield tello
            if truth:
                tello.truth.save(truth)
        else:
            from app.station.simulator import running_simulator

            with running_simulator(self.named.scene, self.seed, truth, sim_argv(options)) as url:
                yield parse_tello_url(url)


def add_flight_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `drone`, `detector_weights` and `yes`."""

    @wraps(command)
    def with_drone(url: str, seed: int | None, stepped: bool, truth: Path | None, **others: Any) -> None:
        named, simulated = parse_drone_url(url), {name: others.pop(name) for name in ("fault", "battery", "model")}
        if isinstance(named, TelloAddress) and any([stepped, seed is not None, truth, *simulated.values()]):
            raise BadInput(
                "--seed, --stepped, --fault, --battery and --model are for simulated drones. "
                "Leave them out, or use --drone sim:SCENE."
            )
        command(drone=ChosenDrone(url, named, seed or 0, stepped, sim_options(simulated), truth), **others)

    for option in reversed(_OPTIONS):
        option(with_drone)
    return with_drone
