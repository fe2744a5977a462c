"""Whole scans by a simulated MAVLink drone, as a user starts them: `python -m benchmarks.gps_scan`."""

import json
import math
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np
import shapely

from app.drones.simulated import SIMULATED_ORIGIN
from app.errors import MeshpilotError
from app.formats.mission.result_files import MESH_FILE, POSES_FILE, read_poses
from app.formats.report.report_file import Report
from app.sim.options import MAVLINK_MODELS
from app.sim.scenes.catalogue import build_scene
from app.sim.truth import Truth
from benchmarks.measures import SurfaceScore, fit_poses, read_triangles, score_surface, true_poses
from benchmarks.regions import drawn_region_m
from benchmarks.running import ROOT, cell, scene_path, table_head, table_row
from benchmarks.safety import flight_s
from benchmarks.study import Crash, Study, study_options

TOLERANCE_M, LEAST_F_SCORE = 0.15, 0.9
COLUMNS = (
    "Scan | Status | Flight, s | Precision | Recall | F-score at 15 cm | Scale from | Scale error | Misplaced, m"
    " | GPS error, m | Stated error, m | Clearance, m"
)


@dataclass(frozen=True)
class GpsScan:
    status: str
    flight_s: float
    surface: SurfaceScore
    scale_source: str
    scale_error: float
    misplaced_m: float  # Level, RMS over the cameras, with the result put where its report says.
    gps_error_m: float  # The same of the drone's own fixes.
    stated_error_m: float
    clearance_m: float

    @property
    def misses(self) -> list[str]:
        found = {
            f"is {self.status}": self.status != "complete",
            f"has an F-score under {LEAST_F_SCORE}": self.surface.f_score < LEAST_F_SCORE,
            "lies further off than the GPS error": self.misplaced_m > max(self.gps_error_m, self.stated_error_m),
        }
        return [miss for miss, happened in found.items() if happened]


def scan(scene: str, seed: int, folder: Path, options: Sequence[str]) -> GpsScan:
    """The region is a bare polygon on the Earth, with no take-off point."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    outline_m = shapely.get_coordinates(drawn_region_m(build_scene(scene, seed), error=0.0))
    region = {"type": "Polygon", "coordinates": [SIMULATED_ORIGIN.to_earth(outline_m).tolist()]}
    (folder / "region.geojson").write_text(json.dumps(region), encoding="utf-8")
    command = [sys.executable, "-m", "app", "scan", f"--drone=sim:{scene}", f"--seed={seed}", "--stepped", "--yes"]
    command += [f"--region={folder / 'region.geojson'}", f"--out={folder / 'scan'}", f"--truth={folder / 'truth.json'}"]
    with (folder / "output.txt").open("w") as output:
        subprocess.run([*command, *options], cwd=ROOT, stdout=output, stderr=output)
    return score(folder)


def score(folder: Path) -> GpsScan:
    out_dir = folder / "scan"
    report = Report.load(out_dir)
    if report is None or report.origin is None or not (out_dir / MESH_FILE).exists():
        raise MeshpilotError(f"It left no placed mesh. See {folder / 'output.txt'}.")
    truth = Truth.load(folder / "truth.json")
    placed, true = read_poses(out_dir / POSES_FILE), true_poses(out_dir, truth)
    true_from_placed, claimed = fit_poses(placed, true), truth.scene_from(report.origin)
    misses_m = [claimed.apply(placed[name].translation) - true[name].translation for name in placed.keys() & true]
    return GpsScan(
        report.status,
        flight_s(truth),
        score_surface(true_from_placed.apply(read_triangles(out_dir / MESH_FILE)), truth.scene, TOLERANCE_M),
        str(report.scale_source),
        abs(true_from_placed.scale - 1),
        math.sqrt(np.mean(np.sum(np.array(misses_m)[:, :2] ** 2, axis=1))),
        truth.gps_error_m,
        report.origin.error_m or 0.0,
        float(truth.clearance_m),
    )


def row(name: str, scan: GpsScan) -> str:
    surface = [cell(each, ".3f") for each in (scan.surface.precision, scan.surface.recall, scan.surface.f_score)]
    metres = [cell(each, ".2f") for each in (scan.misplaced_m, scan.gps_error_m, scan.stated_error_m, scan.clearance_m)]
    scale = scan.scale_source, cell(scan.scale_error, ".1%")
    return table_row(name, scan.status, cell(scan.flight_s, ".0f"), *surface, *scale, *metres)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--scene", default="house_1", show_default=True, help="A built-in scene or a GLB file.")
@click.option("--seed", "seeds", type=click.IntRange(min=0), multiple=True, default=(1,), show_default=True)
@click.option("--model", type=click.Choice([each.value for each in MAVLINK_MODELS]), default="ardupilot")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
@study_options("gps_scan")
def main(study: Study, scene: str, seeds: Sequence[int], model: str, options: Sequence[str]) -> None:
    """Prints a Markdown table, and fails if a target is missed. OPTIONS go to `meshpilot scan`, like --rtk."""
    trials = {}
    for seed in seeds:
        name = "-".join([Path(scene).stem, str(seed), model, *(option.strip("-") for option in options)])
        trials[name] = partial(scan, scene_path(scene), seed, study.folder / name, [f"--model={model}", *options])
    results = study.run(GpsScan, trials)
    scans = {name: each for name, each in results.items() if isinstance(each, GpsScan)}
    click.echo("\n".join([table_head(COLUMNS), *(row(*each) for each in scans.items())]))
    failures = [f"{name}: {each.cause}" for name, each in results.items() if isinstance(each, Crash)]
    sys.exit("\n".join(failures + [f"{name} {miss}." for name, each in scans.items() for miss in each.misses]) or None)


if __name__ == "__main__":
    main()
