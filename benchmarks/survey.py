"""Three drones survey the simulated village from a region alone, and one fails: `python -m benchmarks.survey`."""

import json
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
from scipy.optimize import linear_sum_assignment
from shapely import Polygon
from shapely.geometry import mapping

from app.drones.simulated import SIMULATED_ORIGIN
from app.flight.fleet.berths import APART_M, LAYER_GAP_M
from app.formats.report.report_file import Report
from app.formats.survey.buildings_file import BUILDINGS_FILE, read_buildings
from app.geometry.buildings import SURE
from app.missions.survey.hand import LAYER_SLACK_M
from app.missions.survey.job import DEFAULT_HEIGHT_M
from app.sim.scenes.village import AREA_M
from app.sim.truth import Truth
from app.station.simulation.simulator import truth_file_of
from benchmarks.running import ROOT, cell, table_head, table_row
from benchmarks.study import Crash, Study, study_options

_DRONES, _TARGET = 3, 0.8
_FAULTS = ("2:pilot-takeover@125", "1:link-outage@60", "3:battery-sag@100")  # By the seed.
_COLUMNS = (
    "Seed | Fault | Buildings | Found | With IoU 0.5 | False | Doubtful | Misplaced by, m | Filmed closely"
    " | Cells left | Dropped out | Nearest two drones, m | Longest flight, s"
)


@dataclass(frozen=True)
class Finds:
    """Of the sure outlines, as they lie on the Earth. Each may stand for one building."""

    buildings: int
    found: int  # An outline has its middle on the roof, and is between half and twice as large.
    well_drawn: int  # The two share half of their union.
    false: int  # Outlines that stand for none, doubles included.
    misplaced_m: float | None  # The median, between the middles.


@dataclass(frozen=True)
class Figures:
    fault: str
    finds: Finds
    doubtful: int
    filmed: int  # True buildings whose middle a drone filmed from its own layer.
    cells_left: int
    dropped_out: int
    gap_m: float
    collided: bool
    longest_s: float


def score_finds(outlines_m: Sequence[Polygon], roofs_m: Sequence[Polygon]) -> Finds:
    ours, true = np.array(outlines_m, object)[:, None], np.array(roofs_m, object)
    overlaps = shapely.area(shapely.intersection(ours, true)) / shapely.area(shapely.union(ours, true))
    is_as_large = np.abs(np.log2(shapely.area(ours) / shapely.area(true))) <= 1
    fits = shapely.contains(shapely.convex_hull(true), shapely.centroid(ours)) & is_as_large
    pairs = linear_sum_assignment(fits * (1 + overlaps), maximize=True)
    off_m = shapely.distance(shapely.centroid(ours), shapely.centroid(true))[pairs][fits[pairs]]
    misplaced_m = float(np.median(off_m)) if len(off_m) else None
    return Finds(len(true), len(off_m), int((overlaps[pairs] >= 0.5).sum()), len(ours) - len(off_m), misplaced_m)


def fly(seed: int, folder: Path, weights: Path | None) -> Figures:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    region, out, truth_file = folder / "village.geojson", folder / "out", folder / "truth.json"
    region.write_text(json.dumps(mapping(shapely.transform(AREA_M, SIMULATED_ORIGIN.to_earth))), encoding="utf-8")
    fault = _FAULTS[seed % len(_FAULTS)]
    command = [sys.executable, "-m", "app", "survey", str(region), f"--out={out}", *["--drone=sim:village"] * _DRONES]
    command += ["--yes", "--stepped", f"--seed={seed}", f"--fault={fault}", f"--truth={truth_file}"]
    with (folder / "terminal.txt").open("wb") as terminal:
        command += [f"--building-weights={weights}"] if weights else []
        subprocess.run(command, cwd=ROOT, stdout=terminal, stderr=subprocess.STDOUT, check=False)
    if (report := Report.load(out)) is None or report.survey is None or report.status == "failed":
        raise RuntimeError(f"The survey failed. See {folder / 'terminal.txt'}.")
    truths, tally = [Truth.load(truth_file_of(truth_file, index)) for index in range(_DRONES)], report.survey
    buildings = [each.moved(SIMULATED_ORIGIN.to_mission) for each in read_buildings(out / BUILDINGS_FILE)]
    roofs_m = truths[0].scene.buildings_m
    return Figures(
        fault,
        score_finds([each.outline for each in buildings if each.confidence >= SURE], roofs_m),
        tally.buildings - tally.sure,
        int(np.any([_filmed_closely(truth, roofs_m) for truth in truths], axis=0).sum()),
        tally.cells_left,
        sum(bool(drone.trouble) for drone in tally.drones),
        min(truth.fleet_gap_m or 0.0 for truth in truths),
        any(truth.collided for truth in truths),
        max(drone.seconds for drone in tally.drones if not drone.trouble),
    )


def _filmed_closely(truth: Truth, roofs_m: Sequence[Polygon]) -> np.ndarray:
    middles_m = np.array([(*roof_m.centroid.coords[0], 0.0) for roof_m in roofs_m])
    layer_m, filmed = DEFAULT_HEIGHT_M + LAYER_GAP_M * truth.drone, np.zeros(len(roofs_m), bool)
    for pose in (picture.mission_from_camera for picture in truth.pictures):
        if abs(pose.translation[2] - layer_m) < LAYER_SLACK_M and pose.rotation[2, 2] < -0.9:
            filmed |= truth.camera.without_distortion().contains(
                truth.camera.without_distortion().project(pose.inverse().apply(middles_m))
            )
    return filmed


def _row(seed: str, figures: Figures | Crash) -> str:
    if isinstance(figures, Crash):
        return table_row(seed, figures.cause)
    finds = figures.finds
    counts = finds.buildings, finds.found, finds.well_drawn, finds.false, figures.doubtful
    flown = figures.filmed, figures.cells_left, figures.dropped_out
    lengths = cell(figures.gap_m, ".1f") + " (a collision)" * figures.collided, cell(figures.longest_s, ".0f")
    return table_row(seed, figures.fault, *map(str, counts), cell(finds.misplaced_m, ".1f"), *map(str, flown), *lengths)


@click.command()
@click.option("--seed", "seeds", type=int, multiple=True, default=[0], help="May be repeated. [default: 0]")
@click.option("--weights", type=click.Path(exists=True, resolve_path=True, path_type=Path), help="Another detector.")
@study_options("survey")
def main(seeds: Sequence[int], weights: Path | None, study: Study) -> None:
    results = study.run(Figures, {str(seed): partial(fly, seed, study.folder / str(seed), weights) for seed in seeds})
    click.echo("\n".join([table_head(_COLUMNS), *(_row(*each) for each in results.items())]))
    if flown := [figures for figures in results.values() if isinstance(figures, Figures)]:
        share = sum(each.finds.found for each in flown) / sum(each.finds.buildings for each in flown)
        click.echo(f"\nFound: {100 * share:.0f} % (target: at least {100 * _TARGET:.0f} %).")
        click.echo(f"Nearest: {min(each.gap_m for each in flown):.1f} m (target: never within {APART_M:g} m).")


if __name__ == "__main__":
    main()
