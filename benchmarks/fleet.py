"""Three simulated drones survey the village without video, and one of them fails: `python -m benchmarks.fleet`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import shapely
from matplotlib.figure import Figure

from app.drones.mavlink import MAVLINK
from app.drones.simulated import SIMULATED_ORIGIN, pad_in_row_m
from app.flight.fleet.berths import APART_M
from app.geometry.buildings import Building
from app.geometry.survey_plan import SurveyPlan, swath_for_m
from app.messages import MemberStatus
from app.messages.survey import Spotted, SurveyPicture
from app.missions.survey.coordinator import Coordinator
from app.planning.survey import cell_gains
from app.runtime.routes import Node, Seat
from app.sim.faults.catalogue import Fault
from app.sim.options import MAVLINK_MODELS, SimOptions
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.village import AREA_M
from benchmarks.fleet_flight import FleetFlight, fly_fleet
from benchmarks.running import cell, table_head, table_row

DEAD_PILOT = "dead-pilot"
FAILURES = "link-outage", "battery-sag", "pilot-takeover", "gps-loss", DEAD_PILOT
_DRONES, _BUDGET_S, _HEIGHT_M = 3, 600.0, 30.0
_FAILS_S = 5.0, 60.0  # After its lift-off: from its climb to the middle of its route.
_ACROSS = 5


@dataclass(frozen=True)
class Trial:
    seed: int
    failure: Fault | None  # None for a dead pilot.
    drone: int
    at_s: float
    plan: SurveyPlan
    flight: FleetFlight
    wanted: set[int]

    @property
    def title(self) -> str:
        return f"{self.failure.name if self.failure else DEAD_PILOT} of {self.drone} at {self.at_s:.0f} s"

    @property
    def others(self) -> list[int]:
        return [drone for drone in range(1, _DRONES + 1) if drone != self.drone]

    def seen_by(self, drones: Sequence[int]) -> set[int]:
        """The cells whose middle a drone truly passed within half a swath, near its layer's height."""
        centres_m = shapely.centroid(self.plan.grid.outlines_m)
        paths_m = (self.flight.truths[drone - 1].path_m for drone in drones)
        aloft_m = shapely.multipoints(np.vstack([path_m[path_m[:, 2] > 0.85 * _HEIGHT_M, :2] for path_m in paths_m]))
        return set(np.flatnonzero(shapely.dwithin(centres_m, aloft_m, self.plan.swath_m / 2)).tolist())

    @property
    def orphans(self) -> set[int]:
        """What was left of the failing drone's last route."""
        pictures = (each for each in reversed(self.flight.said) if isinstance(each, SurveyPicture))
        routes = (route for picture in pictures for route in picture.routes if route.drone == self.drone)
        return self.wanted.intersection(next((route.cells for route in routes), ())) - self.seen_by([self.drone])


def fly_trial(seed: int) -> Trial:
    rng, name = np.random.default_rng(seed), FAILURES[seed % len(FAILURES)]
    drone, at_s = int(rng.integers(_DRONES)) + 1, round(rng.uniform(*_FAILS_S), 1)
    failure = None if name == DEAD_PILOT else Fault(name, at_s, drone=drone)
    options = SimOptions(MAVLINK_MODELS[seed % 2], fps=1, faults=(failure,) if failure else ())
    swath_m = swath_for_m(_HEIGHT_M, MAVLINK.camera.width, MAVLINK.camera.fx)
    plan = SurveyPlan(AREA_M, _BUDGET_S, _HEIGHT_M, swath_m=swath_m, pads_m=tuple(map(pad_in_row_m, range(_DRONES))))
    buildings = tuple(Building(roof_m, 0.9) for roof_m in build_scene("village", seed).buildings_m)
    known = Spotted(buildings, frozenset(range(len(plan.grid))), frozenset())
    flight = fly_fleet(
        *("village", seed, [options] * _DRONES, plan),
        lambda berths: Coordinator(plan, SIMULATED_ORIGIN, berths, known),
        deaths_s={} if failure else {Seat(Node.PILOT, drone): at_s},
    )
    return Trial(seed, failure, drone, at_s, plan, flight, set(np.flatnonzero(cell_gains(plan, buildings)).tolist()))


def row_of(trial: Trial) -> str:
    flight, orphans, seen = trial.flight, trial.orphans, trial.seen_by(range(1, _DRONES + 1))
    failing = flight.truths[trial.drone - 1]
    flown = [flight.truths[drone - 1] for drone in trial.others]
    longest_s = max((each.landed_s or math.inf) - each.takeoff_s for each in flown if each.takeoff_s)
    statuses: list[list[MemberStatus]] = [flight.heard(drone, MemberStatus) for drone in trial.others]
    return table_row(
        *(str(trial.seed), MAVLINK_MODELS[trial.seed % 2], trial.title, f"{flight.gap_m:.1f}"),
        cell(failing.landed_s and failing.landed_s - (failing.takeoff_s or 0.0) - trial.at_s, ".0f"),
        f"{len(orphans & trial.seen_by(trial.others))} of {len(orphans)}",
        f"{len(trial.wanted & seen)} of {len(trial.wanted)}",
        f"{max(map(flight.off_pad_m, trial.others)):.1f}",
        f"{longest_s:.0f}",
        "; ".join(sorted({each[-1].dropped_out or "" for each in statuses})),
    )


def draw_paths(trials: Sequence[Trial], file: Path) -> None:
    """From above, and each drone's height over time."""
    rows = math.ceil(len(trials) / _ACROSS)
    figure = Figure(figsize=(4 * _ACROSS, 6 * rows), layout="constrained")
    for trial, part in zip(trials, figure.subfigures(rows, _ACROSS, squeeze=False).flat, strict=False):
        above, heights = part.subplots(2, height_ratios=(3, 1))
        above.set(title=f"{trial.seed}: {trial.title}", aspect="equal")
        for roof_m in trial.flight.truths[0].scene.buildings_m:
            above.fill(*roof_m.exterior.xy, color="0.75")
        for truth in trial.flight.truths:
            above.plot(*truth.path_m[:, :2].T, marker="o", markevery=[-1], linewidth=1)
            heights.plot(truth.times_s, truth.path_m[:, 2], linewidth=1)
    figure.savefig(file, dpi=80)


@click.command()
@click.argument("seeds", nargs=-1, type=int)
@click.option("--picture", type=click.Path(path_type=Path), help="Draw the true paths in this file.")
def main(seeds: tuple[int, ...], picture: Path | None) -> None:
    """With no SEEDS, 0 to 19."""
    columns = "Seed | Autopilot | Failure | Least gap, m | It was down after, s | Its cells taken over | All cells seen"
    click.echo(table_head(f"{columns} | Others off their pads, m | Longest flight, s | Others came home because"))
    trials = []
    for seed in seeds or range(20):
        trials.append(fly_trial(seed))
        click.echo(row_of(trials[-1]))
        trials[-1].flight.said.clear()
    click.echo(f"\nLeast gap: {min(each.flight.gap_m for each in trials):.1f} m. The target is {APART_M:g} m or more.")
    if picture:
        draw_paths(trials, picture)


if __name__ == "__main__":
    main()
