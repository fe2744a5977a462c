"""Whole simulated scans with video, as a user starts them: `python -m benchmarks.flights --stepped`."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

import click

from app.errors import MeshpilotError
from app.formats.mission.result_files import MESH_FILE
from app.formats.report.report_file import Report
from app.geometry.scan_plan import ScanPlan
from app.missions.flown.history import can_resume
from app.sim.scenes.catalogue import build_scene
from app.sim.truth import Truth
from benchmarks.measures import SurfaceScore, TrajectoryScore, score_scan
from benchmarks.regions import drawn_region_m, region_geojson
from benchmarks.running import ROOT, cell, scene_path, table_head, table_row, target_scenes
from benchmarks.safety import HOME_M, LEAST_CLEARANCE_M, Safety, score_safety
from benchmarks.study import Crash, Study, study_options

_SWAP_BATTERY_PCT = 50
_MOST_BATTERIES = 3
COLUMNS = (
    "Scene | Seed | Status | Flight, s | Precision | Recall | F-score | Reported coverage | Invented"
    " | Trajectory error | Scale error | Clearance, m | Landed off, m"
)


@dataclass(frozen=True)
class Scan:
    scene: str
    seed: int
    status: str
    warnings: list[str]
    coverage: float | None
    surface: SurfaceScore
    trajectory: TrajectoryScore
    flights: list[Safety]


def scan(scene: str, seed: int, folder: Path, options: Sequence[str], batteries: int) -> Scan:
    """Leaves the result, the truth and what the command printed in `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    out_dir, region_file = folder / "scan", folder / "region.geojson"
    region_m = drawn_region_m(build_scene(scene_path(scene), seed))
    region_file.write_text(json.dumps(region_geojson(region_m)), encoding="utf-8")
    command = [sys.executable, "-m", "app", "scan", f"--drone=sim:{scene_path(scene)}", f"--seed={seed}", "--yes"]
    command += [f"--region={region_file}", f"--out={out_dir}", f"--truth={folder / 'truth.json'}", *options]
    with (folder / "output.txt").open("w") as output:
        for _ in range(batteries):
            subprocess.run(command, cwd=ROOT, stdout=output, stderr=output)
            if not can_resume(out_dir):
                break
    report = Report.load(out_dir)
    if report is None or not (out_dir / MESH_FILE).exists():
        raise MeshpilotError(f"It left no mesh. See {folder / 'output.txt'}.")
    truths = sorted(map(Truth.load, folder.glob("truth*.json")), key=lambda truth: truth.flight)
    score, flights = score_scan(out_dir, *truths), [score_safety(truth, ScanPlan(region_m)) for truth in truths]
    told = report.status, list(report.warnings), report.coverage
    return Scan(Path(scene).stem, seed, *told, score.surface, score.trajectory, flights)


def scan_row(scan: Scan) -> str:
    surface, flights = scan.surface, scan.flights
    figures = [(surface.precision, ".3f"), (surface.recall, ".3f"), (surface.f_score, ".3f"), (scan.coverage, ".3f")]
    figures += [(surface.invented, ".1%"), (scan.trajectory.error, ".2%"), (scan.trajectory.scale_error, ".1%")]
    figures += [(min(each.clearance_m for each in flights), ".2f"), (max(each.home_miss_m for each in flights), ".2f")]
    seconds = " + ".join(f"{flight.flight_s:.0f}" for flight in flights)
    return table_row(scan.scene, str(scan.seed), scan.status, seconds, *(cell(*figure) for figure in figures))


def targets(scans: Sequence[Scan]) -> list[tuple[str, str, str, bool]]:
    """What, its target, the figure, and whether it is met."""
    flights, f_scores = [each for scan in scans for each in scan.flights], [scan.surface.f_score for scan in scans]
    shed_s = [scan.flights[0].flight_s for scan in scans if scan.scene == "shed" and len(scan.flights) == 1]
    coverage_errors = [abs((scan.coverage or 0.0) - scan.surface.recall) for scan in scans]
    at_least = [
        ("F-score, mean", 0.92, mean(f_scores), ".3f"),
        ("F-score, least", 0.8, min(f_scores), ".3f"),
        ("Clearance, least, m", LEAST_CLEARANCE_M, min(flight.clearance_m for flight in flights), ".2f"),
    ]
    at_most = [
        *([("The shed's flight, longest, s", 180.0, max(shed_s), ".0f")] if shed_s else []),
        ("Reported coverage from recall, furthest", 0.07, max(coverage_errors), ".3f"),
        ("Scale error, largest", 0.02, max(scan.trajectory.scale_error for scan in scans), ".1%"),
        ("Landed off, furthest, m", HOME_M, max(flight.home_miss_m for flight in flights), ".2f"),
        ("Unsafe flights", 0.0, sum(bool(flight.troubles) for flight in flights), ".0f"),
    ]
    rows = [(what, f"at least {cell(goal, form)}", cell(had, form), had >= goal) for what, goal, had, form in at_least]
    return rows + [
        (what, f"at most {cell(goal, form)}", cell(had, form), had <= goal) for what, goal, had, form in at_most
    ]


def _report(results: Mapping[str, Scan | Crash]) -> None:
    failures = [f"{key}: {each.cause}" for key, each in results.items() if isinstance(each, Crash)]
    if scans := [each for each in results.values() if isinstance(each, Scan)]:
        click.echo("\n".join([table_head(COLUMNS), *map(scan_row, scans), ""]))
        click.echo(table_head(f"Of {len(scans)} scans | Target | Measured | Verdict"))
        for what, goal, figure, is_met in targets(scans):
            click.echo(table_row(what, goal, figure, "met" if is_met else "MISSED"))
            failures += [f"Missed: {what}."] * (not is_met)
        unfinished = (each for each in scans if each.status != "complete")
        failures += [f"{each.scene} {each.seed} is {each.status}. {' '.join(each.warnings[:1])}" for each in unfinished]
    sys.exit("\n".join(failures) or None)


@click.command()
@click.option("--scene", "scenes", multiple=True, help="A built-in scene or a GLB file. Left out, all.")
@click.option("--seed", "seeds", type=click.IntRange(min=0), multiple=True, default=(1, 2), show_default=True)
@click.option("--stepped", is_flag=True, help="Fly on a made-up clock, and not in real time over UDP.")
@click.option("--swap", is_flag=True, help=f"Start at {_SWAP_BATTERY_PCT} %, and finish with fresh batteries.")
@click.option("--quality", type=click.Choice(["live", "final"]), default="final", show_default=True)
@study_options("flights")
def main(study: Study, scenes: Sequence[str], seeds: Sequence[int], stepped: bool, swap: bool, quality: str) -> None:
    """Prints Markdown tables, and fails if a target is missed. Each scan's own folder is kept beside its figures."""
    if study.jobs > 1 and not stepped:
        raise click.UsageError("Flights in real time need the cores to themselves. Leave out --jobs, or add --stepped.")
    options = [f"--quality={quality}", *["--stepped"] * stepped, *[f"--battery={_SWAP_BATTERY_PCT}"] * swap]
    way = "-".join(["stepped" if stepped else "live", quality, *["swap"] * swap])
    trials = {}
    for seed in seeds:
        for scene in target_scenes(scenes or ["shed"] * swap):
            key = f"{Path(scene).stem}-{seed}-{way}"
            trials[key] = partial(scan, scene, seed, study.folder / key, options, _MOST_BATTERIES if swap else 1)
    _report(study.run(Scan, trials))


if __name__ == "__main__":
    main()
