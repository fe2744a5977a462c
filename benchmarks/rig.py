"""The rig's flights, its obstacle CNN and the time of one decision: `python -m benchmarks.rig PART`."""

import itertools
import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from app.geometry.goto_plan import GotoPlan
from app.messages import FlightStatus, NetworkView, OperatorOrder, Order, Phase, RigReading, vector3
from app.missions.goto.rig.navigator import RigNavigator
from app.sim.render.rig_cameras import RigCameras
from app.sim.scenes.catalogue import build_scene
from app.training.obstacles.recipe import Recipe
from benchmarks.rig_flight import Flown, TrueEyes, Watcher, fly, rig
from benchmarks.running import FOLDER, RESULTS, cell, table_head, table_row

ARRIVE_SHARE, ACCURACY, DECISION_MS = 0.95, 0.97, 100.0
_STEP_LIMIT_S = 120.0
_SHOWN_M = 25.0


@dataclass(frozen=True)
class Case:
    scene: str
    paper_s: float | None = None
    goal: int = 0
    faults: tuple[str, ...] = ()


CASES = {
    "crossing-drone": Case("open-field", faults=("crossing-drone",)),
    "shelter-x": Case("shelter", 10),
    "shelter-y": Case("shelter", 10, goal=1),
    "u-buildings": Case("u-buildings", 40),
    "roofed-u-small": Case("roofed-u-small", 50),
    "roofed-u-large": Case("roofed-u-large", 75),
}


@click.group()
def main() -> None:
    """Each part prints its figures, and fails if it misses its target."""


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--seeds", type=click.IntRange(min=1), default=4, show_default=True)
@click.option("--true-eyes", is_flag=True, help="True verdicts with errors, and no rendering, in place of the CNNs.")
@click.option("--printed", is_flag=True, help="The paper's rule as printed, with no escape from a loop.")
@click.option("--out", type=FOLDER, default=RESULTS, help="For the plot of the paths.")
def flights(names: Sequence[str], seeds: int, true_eyes: bool, printed: bool, out: Path) -> None:
    """Through the simulator, the driver, the networks and the pilot."""
    names = names or [name for name, case in CASES.items() if not (true_eyes and case.faults)]
    flown: dict[str, list[Flown]] = {name: [] for name in names}
    for seed, name in itertools.product(range(seeds), names):
        flown[name].append(run := _fly(CASES[name], seed, true_eyes, printed))
        figures = f"{run.travel_s:.0f} s, clearance {_clearance_m(run):.2f} m, miss {run.miss_m:.2f} m"
        click.echo(f"{name}, seed {seed}: {figures}. {run.ended.reason}", err=True)
    click.echo(table_head("Flight | Arrived | Collided | Median, s | Paper, s | Least clearance, m | Worst miss, m"))
    for name, runs in flown.items():
        arrived = [run for run in runs if run.arrived]
        cells = (
            f"{len(arrived)} of {seeds}",
            str(sum(run.truth.collided for run in runs)),
            cell(statistics.median(run.travel_s for run in arrived) if arrived else None, ".0f"),
            cell(CASES[name].paper_s, ".0f"),
            cell(min(map(_clearance_m, runs)), ".2f"),
            cell(max((run.miss_m for run in arrived), default=None), ".2f"),
        )
        click.echo(table_row(name, *cells))
    out.mkdir(parents=True, exist_ok=True)
    _plot(flown).savefig(out / "rig-paths.png", dpi=70)
    runs = [run for each in flown.values() for run in each]
    if any(run.truth.collided for run in runs) or np.mean([run.arrived for run in runs]) < ARRIVE_SHARE:
        sys.exit(f"A flight collided, or under {ARRIVE_SHARE:.0%} arrived.")


def _fly(case: Case, seed: int, true_eyes: bool, printed: bool) -> Flown:
    def call_off(status: FlightStatus) -> list[OperatorOrder]:
        return [OperatorOrder(Order.RETURN, "The step limit was reached")] * (status.airborne_s > _STEP_LIMIT_S)

    link = rig(case.scene, seed, *case.faults, video=not true_eyes)
    plan = GotoPlan(link.truth.scene.goals_m[case.goal])
    run = fly(link, plan, TrueEyes(link.truth) if true_eyes else None, not printed, Watcher(call_off))
    if case.faults and run.truth.traffic_gap_m is None:
        raise click.ClickException(f"No other drone came in {case.scene} with seed {seed}.")
    return replace(run, shown=[each for each in run.shown if not isinstance(each, NetworkView)])


def _clearance_m(run: Flown) -> float:
    """To the scene, or to another drone's hull."""
    return min(each for each in (run.truth.clearance_m, run.truth.traffic_gap_m) if each is not None)


def _plot(flown: dict[str, list[Flown]]) -> Figure:
    """From above and from the side, over the first seed's buildings."""
    figure = Figure(figsize=(3.6 * len(flown), 6.5), layout="constrained")
    for (name, runs), views in zip(flown.items(), figure.subplots(2, len(flown), squeeze=False).T, strict=True):
        goal_m, built_m = np.array(runs[0].plan.goal_m), runs[0].truth.scene.target_triangles_m
        for axes, pair in zip(views, ([0, 1], [int(np.argmax(goal_m[:2])), 2]), strict=True):
            shown_m = built_m[(np.abs(built_m) < _SHOWN_M).all((1, 2))][..., pair]
            axes.add_collection(PolyCollection(list(shown_m), fc="0.8"))
            for run in runs:
                axes.plot(*run.truth.path_m[:, pair].T, "-" if run.arrived else ":")
            axes.plot(*goal_m[pair], "k*")
            axes.set(aspect=1, xlabel=f"{'xyz'[pair[0]]} (m)", ylabel=f"{'xyz'[pair[1]]} (m)")
        views[0].set_title(name)
    return figure


@main.command()
@click.option("--weights", type=click.Path(path_type=Path), help="In place of the shipped ones.")
@click.option("--work", type=FOLDER, default=RESULTS / "renders", help="For the renders.")
def cnn(weights: Path | None, work: Path) -> None:
    """On the random places that training never saw."""
    from app.networks.obstacle_net import load_obstacle_net
    from app.training.obstacles.renders import unseen_renders
    from app.training.obstacles.score import score

    work.mkdir(parents=True, exist_ok=True)
    tested = score(load_obstacle_net(weights), unseen_renders(work, Recipe()))
    click.echo(tested.describe())
    if tested.accuracy < ACCURACY:
        sys.exit(f"Under {ACCURACY:.0%} are right.")


@main.command()
@click.option("--decisions", type=click.IntRange(min=1), default=40, show_default=True)
def speed(decisions: int) -> None:
    """From four JPEGs to a proposal, with the operator's pictures and map."""
    import torch

    torch.set_num_threads(1)  # As in a live flight, where the other core is the pilot's.
    scene = build_scene("u-buildings", 0)
    cameras, navigator = RigCameras(scene), RigNavigator(GotoPlan(scene.goals_m[0]))
    status = FlightStatus(0.0, Phase.TRAVELLING, "", 0.0, 0.0, None, None, None, None, None, None)
    wall_ms, cpu_ms = [], []
    for index, place_m in enumerate(np.linspace((-3, 0, 1.2), (1, 0, 5), decisions)):
        now_s = index / 4
        reading = RigReading(now_s, now_s, cameras.jpegs(place_m, 0.0), None, None, vector3(place_m), 0.0)
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        navigator.step([status, reading], now_s)
        wall_ms.append(1000 * (time.perf_counter() - wall_s))
        cpu_ms.append(1000 * (time.process_time() - cpu_s))
    cameras.close()
    for name, times_ms in (("On the clock", wall_ms), ("Of CPU time", cpu_ms)):
        click.echo(f"{name}: median {np.median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms")
    if np.median(wall_ms) > DECISION_MS:
        sys.exit(f"A decision takes over {DECISION_MS:.0f} ms.")


if __name__ == "__main__":
    main()
