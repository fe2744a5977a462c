"""Our planner against the usual patterns, without video: `python -m benchmarks.planners --plot planners.png`."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

import click
import numpy as np

from app.errors import MeshpilotError
from app.flight.steering.event_handler import StepMode
from app.planning.orbit.policy import load_policy
from app.planning.scan.patterns import Pattern
from benchmarks.no_video.flight import fly
from benchmarks.running import cell, scene_path, table_head, table_row, target_scenes
from benchmarks.safety import Safety
from benchmarks.study import Crash, Study, study_options

OURS, STACKED = "Ours", "Stacked circles"
_LEVELS = (0.8, 0.9)
_LEVEL_SLACK = 0.01  # A curve's flat end would otherwise decide the time.
_COLOURS = ("#0072b2", "#56b4e9", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#000000")
_DEFINITION = (
    "Times run from take-off. A time to an F-score is the mean over the flights that reach it, and ends with the "
    "depth map that does, so it leaves out the way home. Same F, over stacked: for each scene and seed, take the "
    "lower of the two F-scores at landing, less 0.01, and the time at which each flight first reached it; then divide "
    "the sums. That lets stacked circles stop at the best moment, which their user cannot know. Whole flight, over "
    "stacked: the sums of the times to landing, whatever the scores."
)


@dataclass(frozen=True)
class Entrant:
    pattern: Pattern
    planner: str = "ddqn"
    steps: StepMode | None = None


ENTRANTS = {
    OURS: Entrant(Pattern.ADAPTIVE),
    "Ours, geometric follower": Entrant(Pattern.ADAPTIVE, "geometric"),
    "The paper's ring": Entrant(Pattern.RING, steps=StepMode.PAPER),
    STACKED: Entrant(Pattern.STACKED),
    "Boustrophedon": Entrant(Pattern.BOUSTROPHEDON),
}
_KEYS = dict(zip(("ours", "geometric", "ring", "stacked", "boustrophedon"), ENTRANTS, strict=True))


@dataclass(frozen=True)
class Curve:
    times_s: list[float]
    f_scores: list[float]
    recall: float
    coverage: float | None
    completed: bool
    reason: str
    safety: Safety

    @property
    def f_score(self) -> float:
        return self.f_scores[-1]

    def first_s(self, f_score: float) -> float | None:
        return next((time_s for time_s, had in zip(self.times_s, self.f_scores, strict=True) if had >= f_score), None)


Curves = Mapping[tuple[str, int], Curve]  # By scene and seed.


def fly_curve(entrant: Entrant, scene: str, seed: int) -> Curve:
    flight = fly(scene_path(scene), seed, pattern=entrant.pattern, planner=entrant.planner, steps=entrant.steps)
    times_s, f_scores = np.round(flight.progress.times_s, 1).tolist(), np.round(flight.progress.f_score, 4).tolist()
    ended = flight.completed, flight.reason
    return Curve([0.0, *times_s], [0.0, *f_scores], flight.recall, flight.coverage, *ended, flight.safety)


def time_ratio(curves: Curves, others: Curves) -> float | None:
    """See `_DEFINITION`."""
    ours_s = theirs_s = 0.0
    for key in curves.keys() & others.keys():
        level = min(curves[key].f_score, others[key].f_score) - _LEVEL_SLACK
        ours_s, theirs_s = ours_s + (curves[key].first_s(level) or 0), theirs_s + (others[key].first_s(level) or 0)
    return ours_s / theirs_s if theirs_s else None


def flight_ratio(curves: Curves, others: Curves) -> float | None:
    shared = curves.keys() & others.keys()
    ours_s, theirs_s = (sum(each[key].safety.flight_s for key in shared) for each in (curves, others))
    return ours_s / theirs_s if theirs_s else None


def summary_table(results: Mapping[str, Curves]) -> list[str]:
    levels = " | ".join(f"To F {level}, s" for level in _LEVELS)
    columns = f"Planner | Finished | F, mean | F, least | Flight, s | {levels} | Same F, over stacked"
    lines = [table_head(f"{columns} | Whole flight, over stacked | Least clearance, m")]
    for name, curves in results.items():
        flown = list(curves.values())
        cells = [f"{sum(curve.completed for curve in flown)} of {len(flown)}"]
        cells += [f"{pick(curve.f_score for curve in flown):.3f}" for pick in (mean, min)]
        cells += [f"{mean(curve.safety.flight_s for curve in flown):.0f}"]
        for level in _LEVELS:
            times_s = [time_s for curve in flown if (time_s := curve.first_s(level)) is not None]
            cells += [f"{mean(times_s):.0f} ({len(times_s)} of {len(flown)})" if times_s else "never"]
        cells += [cell(ratio(curves, results.get(STACKED, {})), ".2f") for ratio in (time_ratio, flight_ratio)]
        lines.append(table_row(name, *cells, f"{min(curve.safety.clearance_m for curve in flown):.2f}"))
    return lines


def scene_table(results: Mapping[str, Curves], scenes: Sequence[str]) -> list[str]:
    def entry(curves: Curves, scene: str) -> str:
        flown = [curve for (name, _), curve in curves.items() if name == scene]
        if not flown:
            return "-"
        return f"{mean(curve.f_score for curve in flown):.2f} in {mean(each.safety.flight_s for each in flown):.0f} s"

    rows = [table_row(Path(scene).stem, *(entry(curves, scene) for curves in results.values())) for scene in scenes]
    return [table_head(" | ".join(["F-score at landing", *results])), *rows]


def plot(results: Mapping[str, Curves], file: Path) -> None:
    """The mean over the scenes and seeds that every planner has flown. A flight that has landed keeps its score."""
    from matplotlib.figure import Figure

    shared = set.intersection(*(set(curves) for curves in results.values()))
    if not shared:
        raise click.ClickException("No scene has been flown by every planner, so there is nothing to plot. Fly on.")
    figure = Figure(figsize=(7.2, 4), layout="constrained")
    axes = figure.subplots()
    times_s = np.arange(0, max(curves[key].safety.flight_s for curves in results.values() for key in shared) + 1)
    for number, (name, curves) in enumerate(results.items()):
        scores = np.mean([np.interp(times_s, curves[key].times_s, curves[key].f_scores) for key in shared], axis=0)
        landed_s, colour = mean(curves[key].safety.flight_s for key in shared), _COLOURS[number % len(_COLOURS)]
        axes.plot(times_s, scores, color=colour, label=name, linewidth=2.4 if name == OURS else 1.4)
        axes.plot(landed_s, np.interp(landed_s, times_s, scores), "o", color=colour, markersize=6)
    axes.plot([], [], "o", color="#777777", label="Mean time of landing")
    axes.set(xlabel="Time from take-off, s", ylabel=f"F-score at 5 cm, mean of {len(shared)} flights")
    axes.set(xlim=(0, 1.02 * times_s[-1]), ylim=(0, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(file, dpi=110)


@click.command()
@click.option("--scene", "scenes", multiple=True, help="A built-in scene or a GLB file. Left out, all.")
@click.option("--seed", "seeds", type=click.IntRange(min=0), multiple=True, default=(1, 2), show_default=True)
@click.option("--only", type=click.Choice(list(_KEYS)), multiple=True, help="Of the built-in rows.")
@click.option("--planner", "planners", multiple=True, metavar="MODULE:CLASS", help="Adds your planner as a row.")
@click.option("--plot", "plot_file", type=click.Path(dir_okay=False, path_type=Path), metavar="PNG")
@study_options("planners")
def main(
    study: Study,
    scenes: Sequence[str],
    seeds: Sequence[int],
    only: Sequence[str],
    planners: Sequence[str],
    plot_file: Path | None,
) -> None:
    """Prints Markdown tables, and fails if a flight crashed or was unsafe."""
    entrants = {_KEYS[key]: ENTRANTS[_KEYS[key]] for key in only or _KEYS}
    for planner in planners:
        try:
            load_policy(planner)
        except MeshpilotError as error:
            raise click.BadParameter(str(error), param_hint="--planner") from error
        entrants[planner] = Entrant(Pattern.ADAPTIVE, planner)
    scenes = target_scenes(scenes)
    keys = {
        f"{Path(scene).stem} {seed} {name}": (name, scene, seed)
        for seed in seeds
        for scene in scenes
        for name in entrants
    }
    trials = {key: partial(fly_curve, entrants[name], scene, seed) for key, (name, scene, seed) in keys.items()}
    results: dict[str, dict[tuple[str, int], Curve]] = {name: {} for name in entrants}
    failures = []
    for key, curve in study.run(Curve, trials).items():
        name, scene, seed = keys[key]
        if not isinstance(curve, Crash):
            results[name][scene, seed] = curve
        if troubles := [curve.cause] if isinstance(curve, Crash) else curve.safety.troubles:
            entrant = entrants[name]
            command = f"{scene} --seed {seed} --pattern {entrant.pattern} --planner {entrant.planner}"
            command += f" --steps {entrant.steps}" if entrant.steps else ""
            failures.append(f"{', '.join(troubles)}: python -m benchmarks.no_video {command}")
    if results := {name: curves for name, curves in results.items() if curves}:
        click.echo("\n".join([*summary_table(results), "", _DEFINITION, "", *scene_table(results, scenes)]))
        if plot_file:
            plot(results, plot_file)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
