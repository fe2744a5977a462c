"""One-camera Go to flights with video, as a user starts them: `python -m benchmarks.goto`."""

import json
import math
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np
import shapely

from app.formats.mission.folder import MAP_DIR
from app.formats.mission.journey import Journey
from app.formats.report.report_file import Report
from app.geometry.goto_plan import ARRIVED_M, GotoPlan
from app.geometry.paths import lengths_along_m
from app.mapping.sparse_map import SparseMap
from app.sim.scenes.catalogue import build_scene
from app.sim.truth import Truth
from benchmarks.goto_guesses import GuessScore, score_guesses
from benchmarks.goto_picture import OUT_DIR, TRUTH_FILE, draw_paths
from benchmarks.key_points import TARGET_SHARE, Score, score_points
from benchmarks.regions import region_geojson
from benchmarks.running import ROOT, cell, table_head, table_row
from benchmarks.safety import Safety, score_safety
from benchmarks.shortest import shortest_m
from benchmarks.study import Crash, Study, study_options

SCENES = ("maze", "l-corridor", "yard")
_ARRIVING, _LONGEST = 0.9, 1.4
_JITTER_M = 0.1  # A hover's wobble is no part of the way.
_COLUMNS = (
    "Scene | Seed | Landed from the goal, m | Flight, s | Way over the ground, m | Times the shortest"
    " | With every climb and descent, m | Clearance, m | Junctions right"
)
# What is wrong with the goal, the scene, the options, and a word that the user must be told.
_HOPELESS = {
    "inside a wall": ("l-corridor", ["--to=8,-1.7,1.2"], "inside something"),
    "outside the fence": ("yard", ["--to=20,0,1.2", "--region={fence}"], "outside the fence"),
    "beyond the battery": ("maze", ["--to=26,0,1.2", "--battery=42"], "battery"),
}


@dataclass(frozen=True)
class Trip:
    scene: str
    seed: int
    completed: bool
    reason: str
    miss_m: float  # From the true touchdown.
    ground_way_m: float
    whole_way_m: float
    shortest_m: float
    safety: Safety
    junctions: Score
    guesses: GuessScore | None

    @property
    def arrived(self) -> bool:
        return self.completed and self.miss_m <= ARRIVED_M


@dataclass(frozen=True)
class Refusal:
    what: str
    line: str
    is_explained: bool
    safety: Safety | None  # None if it never took off.


def _run(scene: str, seed: int, folder: Path, options: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Leaves the result and the truth in `folder`."""
    command = [sys.executable, "-m", "app", "goto", f"--drone=sim:{scene}", f"--seed={seed}", "--yes", "--stepped"]
    command += [f"--out={folder / OUT_DIR}", f"--truth={folder / TRUTH_FILE}", *options]
    shutil.rmtree(folder / OUT_DIR, ignore_errors=True)
    (folder / TRUTH_FILE).unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    ran = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    (folder / "output.txt").write_text(ran.stdout, encoding="utf-8")
    return ran


def trip(scene: str, seed: int, folder: Path, with_guesses: bool) -> Trip:
    plan = GotoPlan(build_scene(scene, seed).goals_m[0])
    _run(scene, seed, folder, [f"--to={','.join(map(str, plan.goal_m))}"])
    truth, out_dir = Truth.load(folder / TRUTH_FILE), folder / OUT_DIR
    report, journey, path_m = Report.load(out_dir), Journey.load(out_dir), truth.path_m
    assert report is not None and journey is not None
    return Trip(
        scene,
        seed,
        report.status == "complete",
        " ".join(report.warnings[:1]),
        math.dist(path_m[-1, :2], plan.goal_m[:2]),
        _length_m(path_m[:, :2]),
        _length_m(path_m),
        shortest_m(truth.scene, plan.goal_m),
        score_safety(truth, plan),
        score_points(journey.key_points, truth.scene, path_m),
        score_guesses(SparseMap.load(out_dir / MAP_DIR).keyframes, truth, plan) if with_guesses else None,
    )


def refusal(what: str, folder: Path) -> Refusal:
    scene, options, word = _HOPELESS[what]
    folder.mkdir(parents=True, exist_ok=True)
    (fence := folder / "fence.geojson").write_text(json.dumps(_fence_geojson()), encoding="utf-8")
    ran = _run(scene, 1, folder, [option.format(fence=fence) for option in options])
    line, safety = ran.stdout.strip().splitlines()[-1], None
    if (folder / TRUTH_FILE).exists() and (journey := Journey.load(folder / OUT_DIR)):
        safety = score_safety(Truth.load(folder / TRUTH_FILE), GotoPlan(journey.goal_m))
    return Refusal(what, line.split(" What was captured")[0], ran.returncode != 0 and word in line, safety)


def _fence_geojson() -> dict[str, object]:
    drawn = region_geojson(shapely.box(-5, -8, 12, 8))
    drawn["features"][0]["properties"] = {"role": "fence"}
    return drawn


def _length_m(path_m: np.ndarray) -> float:
    kept_m = [path_m[0]]
    for point_m in path_m:
        kept_m += [point_m] * (math.dist(point_m, kept_m[-1]) >= _JITTER_M)
    return float(lengths_along_m(np.array([*kept_m, path_m[-1]]))[-1])


def _row(each: Trip) -> str:
    figures: list[tuple[float | None, str]] = [
        (each.miss_m, ".2f"),
        (each.safety.flight_s, ".0f"),
        (each.ground_way_m, ".1f"),
    ]
    figures += [(each.ground_way_m / each.shortest_m if each.arrived else None, ".2f"), (each.whole_way_m, ".1f")]
    figures += [(each.safety.clearance_m, ".2f")]
    return table_row(each.scene, str(each.seed), *(cell(*figure) for figure in figures), str(each.junctions))


def targets(trips: Sequence[Trip]) -> list[tuple[str, str, str, bool]]:
    """What, its target, the figure, and whether it is met."""
    arrived, unsafe = [each for each in trips if each.arrived], sum(bool(each.safety.troubles) for each in trips)
    longest = max((each.ground_way_m / each.shortest_m for each in arrived), default=math.inf)
    share, junctions = (
        len(arrived) / len(trips),
        sum((each.junctions for each in trips if each.scene == "maze"), Score()),
    )
    return [
        (f"Arrive within {ARRIVED_M} m", f"at least {cell(_ARRIVING, '.0%')}", cell(share, ".0%"), share >= _ARRIVING),
        ("Collide, or leave the fence", "none", str(unsafe), not unsafe),
        ("Times the shortest way, longest", f"at most {_LONGEST}", cell(longest, ".2f"), longest <= _LONGEST),
        (
            "The maze's junctions right",
            f"at least {cell(TARGET_SHARE, '.0%')}",
            str(junctions),
            junctions.right >= TARGET_SHARE * junctions.total,
        ),
    ]


def _report(trips: Sequence[Trip], refusals: Sequence[Refusal]) -> list[str]:
    """Gives what fell short."""
    failures = [
        f"{each.scene} {each.seed} landed {each.miss_m:.2f} m off. {each.reason}" for each in trips if not each.arrived
    ]
    if trips:
        click.echo("\n".join([table_head(_COLUMNS), *map(_row, trips), ""]))
        click.echo(table_head(f"Of {len(trips)} flights | Target | Measured | Verdict"))
        for what, goal, figure, is_met in targets(trips):
            click.echo(table_row(what, goal, figure, "met" if is_met else "MISSED"))
            failures += [f"Missed: {what}."] * (not is_met)
    for each in trips:
        if score := each.guesses:
            click.echo(
                f"\n{each.scene} {each.seed}: of {score.voxels} voxels that only the network freed, "
                f"{score.voxels_occupied} hold a surface. {score.rays_too_long / max(score.rays, 1):.1%} of the rays "
                "that it lengthened are too long."
            )
    click.echo("\n" + table_head("A goal | The drone | The user is told"))
    for refused in refusals:
        safety = refused.safety
        fate = f"lands {safety.home_miss_m:.2f} m from home" if safety else "stays on the ground"
        click.echo(table_row(refused.what, ", ".join([fate, *(safety.troubles if safety else [])]), refused.line))
        failures += [f"Missed: a goal {refused.what}."] * (not refused.is_explained or bool(safety and safety.troubles))
    return failures


def _crashes(results: Mapping[str, object]) -> list[str]:
    return [f"{key}: {each.cause}" for key, each in results.items() if isinstance(each, Crash)]


@click.command()
@click.option("--scene", "scenes", type=click.Choice(SCENES), multiple=True, default=SCENES, help="Left out, all.")
@click.option("--seed", "seeds", type=click.IntRange(min=0), multiple=True, default=(1, 2, 3, 4), show_default=True)
@study_options("goto")
def main(study: Study, scenes: Sequence[str], seeds: Sequence[int]) -> None:
    """Prints Markdown tables, draws paths.png, and fails if a target is missed. The first seed also scores guesses."""
    flights = {f"{scene}-{seed}": (scene, seed) for seed in seeds for scene in scenes}
    flown = study.run(
        Trip, {key: partial(trip, *each, study.folder / key, each[1] == seeds[0]) for key, each in flights.items()}
    )
    refused = study.run(Refusal, {what: partial(refusal, what, study.folder / what.split()[-1]) for what in _HOPELESS})
    trips = {key: each for key, each in sorted(flown.items()) if isinstance(each, Trip)}
    draw_paths([study.folder / key for key in trips], study.folder / "paths.png")
    failures = _report(list(trips.values()), [each for each in refused.values() if isinstance(each, Refusal)])
    sys.exit("\n".join([*failures, *_crashes(flown), *_crashes(refused)]) or None)


if __name__ == "__main__":
    main()
