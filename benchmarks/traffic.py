"""A stepped scan with video that meets another drone: `python -m benchmarks.traffic [FAULT ...]`."""

from contextlib import closing
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from app.drones.kinds import TELLO_KIND
from app.flight.safety.rules import ANOTHER_DRONE
from app.geometry.scan_plan import ScanPlan
from app.messages import FlightStatus, Message, OperatorInput, OperatorOrder, Order, Phase
from app.missions.flying.open_drones import Reached
from app.missions.flying.stages import NextFlight
from app.missions.scan.job import ScanJob
from app.missions.scan.stages import scan_builders
from app.runtime.routes import Node
from app.runtime.stepped import run_stepped
from app.sim.faults.catalogue import parse_fault
from app.sim.links.stepped import SteppedTello
from app.sim.options import SimOptions
from benchmarks.regions import drawn_region_m
from benchmarks.running import cell, table_head, table_row


class _Onlooker:
    """Lands the drone when the time is up."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.statuses: list[FlightStatus] = []

    def show(self, message: Message) -> None:
        if isinstance(message, FlightStatus):
            self.statuses.append(message)

    def take_orders(self) -> list[OperatorInput]:
        return [OperatorOrder(Order.LAND)] if self.statuses and self.statuses[-1].airborne_s > self._seconds else []


def meet(scene: str, seed: int, fault: str, seconds: float) -> str:
    options, onlooker = SimOptions(faults=(parse_fault(fault),)), _Onlooker(seconds)
    with TemporaryDirectory() as folder, closing(SteppedTello(scene, seed, options=options)) as tello:
        job = ScanJob(f"sim:{scene}", ScanPlan(drawn_region_m(tello.truth.scene)), seed=seed, stepped=True)
        flight = NextFlight(Path(folder, "map"), Path(folder, "record"), 0)
        builders = scan_builders(job, flight, Reached(TELLO_KIND, lambda: tello))
        run_stepped({node: build() for node, build in builders.items() if node is not Node.RECORDER}, onlooker)
    flying = [status for status in onlooker.statuses if status.phase not in (Phase.LANDING, Phase.LANDED)]
    holds = [list(spell) for held, spell in groupby(flying, lambda status: status.detail == ANOTHER_DRONE) if held]
    spells = ", ".join(f"{hold[0].airborne_s:.1f} to {hold[-1].airborne_s:.1f}" for hold in holds) or "none"
    truth = tello.truth
    return table_row(
        fault, spells, flying[-1].phase, cell(truth.traffic_gap_m, ".2f"), "yes" if truth.collided else "no"
    )


@click.command()
@click.argument("faults", nargs=-1)
@click.option("--scene", default="shed", show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--seconds", default=50.0, show_default=True, help="How long to fly.")
def main(faults: tuple[str, ...], scene: str, seed: int, seconds: float) -> None:
    click.echo(table_head("Fault | Held, s | At the end | Least gap, m | Collided"))
    for fault in faults or ("crossing-drone", "hovering-drone"):
        click.echo(meet(scene, seed, fault, seconds))


if __name__ == "__main__":
    main()
