"""One stepped flight round the shed with the paper's whole chain: `python -m benchmarks.paper_chain`."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from app.cli.console.flight import FlightConsole
from app.errors import MeshpilotError
from app.formats.mission.result_files import MESH_FILE
from app.formats.report.report_file import Report
from app.geometry.scan_plan import ScanPlan
from app.missions.back_ends.choice import CDS, choose
from app.missions.scan.job import ScanJob
from app.missions.scan.run import scan
from app.planning.scan.patterns import Pattern
from app.sim.links.stepped import SteppedTello
from app.sim.options import SimOptions
from app.sim.truth import Truth
from benchmarks.flights import COLUMNS, Scan, scan_row
from benchmarks.measures import score_scan
from benchmarks.regions import drawn_region_m
from benchmarks.running import FOLDER, RESULTS, table_head
from benchmarks.safety import score_safety
from benchmarks.true_flow_droid import TrueFlowDroid

_SCENE = "shed"
_SIMULATOR = SimOptions(fps=12)
_TRACKER = f"{TrueFlowDroid.__module__}:{TrueFlowDroid.__name__}"


def fly(folder: Path, seed: int, depth: str, weights: Path | None, is_calibrated: bool) -> Scan:
    """A folder that holds a flight is not flown again: its results are made anew, from what its caches hold."""
    out_dir, truth_file = folder / "scan", folder / "truth.json"
    tello = SteppedTello(_SCENE, seed, options=_SIMULATOR)
    truth = Truth.load(truth_file) if truth_file.exists() else tello.truth
    TrueFlowDroid.truth, TrueFlowDroid.is_calibrated = truth, is_calibrated

    @contextmanager
    def open_drone(earlier_flights: int) -> Iterator[SteppedTello]:
        if earlier_flights:
            raise MeshpilotError(f"{folder} holds a flight that ended early. Give --out a new folder.")
        try:
            yield tello
        finally:
            tello.truth.save(truth_file)

    plan, back_ends = ScanPlan(drawn_region_m(truth.scene)), choose(_TRACKER, None, depth, weights)
    job = ScanJob(f"sim:{_SCENE}", plan, seed=seed, stepped=True, pattern=Pattern.RING, back_ends=back_ends)
    with closing(tello), closing(FlightConsole(confirmed=True)) as console:
        try:
            scan(job, out_dir, open_drone, console)
        except MeshpilotError as error:  # What it did capture is still scored.
            console.say(str(error))
    report = Report.load(out_dir)
    if report is None or not (out_dir / MESH_FILE).exists():
        raise click.ClickException("The flight left no mesh.")
    score, told = score_scan(out_dir, truth), (report.status, list(report.warnings), report.coverage)
    return Scan(_SCENE, seed, *told, score.surface, score.trajectory, [score_safety(truth, plan)])


@click.command()
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option("--depth", default=CDS, show_default=True, help="Another depth method, to compare with.")
@click.option("--depth-weights", type=click.Path(exists=True, path_type=Path), help="Left out, our own.")
@click.option("--calibrated", is_flag=True, help="Give DROID the true lens, as a real flight must, not the nominal.")
@click.option("--out", type=FOLDER, default=RESULTS / "paper-chain", help="A flight that is there is kept.")
def main(seed: int, depth: str, depth_weights: Path | None, calibrated: bool, out: Path) -> None:
    """DROID-SLAM on true flow, CDS-MVSNet live and final, the DDQN on one ring, and Poisson.

    It prints a Markdown table, and fails unless the scan is complete and the flight was safe.
    """
    flown = fly(out, seed, depth, depth_weights, calibrated)
    click.echo(f"{table_head(COLUMNS)}\n{scan_row(flown)}\n\nIt took {time.process_time():.0f} s of CPU.")
    unfinished = [f"The scan is {flown.status}.", *flown.warnings] * (flown.status != "complete")
    sys.exit(" ".join([*unfinished, *flown.flights[0].troubles]) or None)


if __name__ == "__main__":
    main()
