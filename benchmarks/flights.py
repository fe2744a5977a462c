"""Whole simulated scans, in real time over UDP: `python -m benchmarks.flights [SCENE ...]`."""

import math
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import shapely

from app.formats.exports import MESH_FILE
from app.formats.report import Report
from app.messages import MeshChunk
from app.runtime.flight_link import FlightConnection
from app.sim.scenes.catalogue import build_scene
from app.sim.truth import Truth
from benchmarks.measures import ScanScore, score_scan
from benchmarks.running import FOLDER, ROOT, cell, table_head, table_row

_LEAST_F_SCORE = {"shed": 0.7, "trailer": 0.7, "dovecote": 0.5}
_MISPLACED_M = 1.0
_COLUMNS = (
    "Scene | Seed | Flight, s | First mesh, s | Laps | Clearance, m | Landed off, m | Trajectory error | Scale error"
    " | Precision | Recall | F-score | Invented | Reported coverage | Targets"
)


@dataclass(frozen=True)
class Flown:
    truth: Truth
    report: Report
    score: ScanScore
    first_mesh_s: float | None  # After take-off. A stepped flight has no real time.

    @property
    def met(self) -> bool:
        flight, surface = self.score.flight, self.score.surface
        return (
            self.report.status == "complete"
            and flight.clearance_m >= 0.5
            and flight.landing_distance_m is not None
            and flight.landing_distance_m <= 1.0
            and (self.first_mesh_s or 0.0) <= 30
            and surface.precision >= 0.9
            and surface.f_score >= _LEAST_F_SCORE[self.truth.scene_name]
            and self.score.trajectory.scale_error <= 0.05
        )


def misplaced_target(scene_name: str, seed: int) -> str:
    """The circle that a user would draw, a metre off in a direction that turns with the seed."""
    outline = build_scene(scene_name, seed).outline_m
    centre = np.array(shapely.minimum_bounding_circle(outline).centroid.coords[0])
    x_m, y_m = centre + _MISPLACED_M * np.array([math.cos(2.1 * seed), math.sin(2.1 * seed)])
    return f"{x_m:.2f},{y_m:.2f},{shapely.minimum_bounding_radius(outline):.2f}"


def fly(scene: str, seed: int, folder: Path, stepped: bool) -> Flown:
    out_dir, truth_file = folder / f"{scene}-{seed}", folder / f"{scene}-{seed}.truth.json"
    command = [sys.executable, "-m", "app", "scan", "--drone", f"sim:{scene}", "--seed", str(seed), "--yes"]
    command += ["--target", misplaced_target(scene, seed), "--out", str(out_dir), "--truth", str(truth_file)]
    with subprocess.Popen(command + ["--stepped"] * stepped, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        first_mesh_at_s = None if stepped else _first_mesh_at_s(out_dir, process)
    report = Report.load(out_dir)
    if report is None or not (out_dir / MESH_FILE).exists():
        raise click.ClickException(f"{scene}, seed {seed}, left no mesh.")
    truth = Truth.load(truth_file)
    first_mesh_s = first_mesh_at_s and first_mesh_at_s - truth.power_on_s - (truth.takeoff_s or 0.0)
    return Flown(truth, report, score_scan(out_dir, truth), first_mesh_s)


def _first_mesh_at_s(out_dir: Path, process: "subprocess.Popen[bytes]") -> float:
    """Watches the flight as the station does, until its first piece of mesh."""
    while process.poll() is None:
        if connection := FlightConnection.open(out_dir):
            with closing(connection), suppress(EOFError):
                while not any(isinstance(each, MeshChunk) and len(each.triangles) for each in connection.receive(1.0)):
                    pass
                return time.monotonic()
        time.sleep(0.5)
    return math.inf


def _row(flown: Flown) -> str:
    truth, flight, surface, path = flown.truth, flown.score.flight, flown.score.surface, flown.score.trajectory
    seconds = truth.landed_s - truth.takeoff_s if truth.landed_s and truth.takeoff_s else None
    figures = [(seconds, ".0f"), (flown.first_mesh_s, ".0f"), (flight.laps, ".2f"), (flight.clearance_m, ".2f")]
    figures += [(flight.landing_distance_m, ".2f"), (path.error, ".2%"), (path.scale_error, ".1%")]
    figures += [(surface.precision, ".3f"), (surface.recall, ".2f"), (surface.f_score, ".2f")]
    figures += [(surface.invented, ".1%"), (flown.report.coverage, ".2f")]
    cells = (cell(value, form) for value, form in figures)
    return table_row(truth.scene_name, str(truth.seed), *cells, "met" if flown.met else "MISSED")


@click.command()
@click.argument("scenes", nargs=-1, type=click.Choice(list(_LEAST_F_SCORE)), metavar="[SCENE]...")
@click.option("--seed", "seeds", multiple=True, default=(1, 2, 3), show_default=True)
@click.option("--stepped", is_flag=True, help="Fly on a made-up clock.")
@click.option("--keep", type=FOLDER, help="A new folder for the results.")
def main(scenes: tuple[str, ...], seeds: tuple[int, ...], stepped: bool, keep: Path | None) -> None:
    """Prints a Markdown table, and fails if a flight misses a target."""
    click.echo(table_head(_COLUMNS))
    missed = False
    with TemporaryDirectory(prefix="meshpilot-") as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for scene in scenes or _LEAST_F_SCORE:
            for seed in seeds:
                flown = fly(scene, seed, folder, stepped)
                missed |= not flown.met
                click.echo(_row(flown))
    sys.exit(missed)


if __name__ == "__main__":
    main()
