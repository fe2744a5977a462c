"""Every tracker with every depth method, for each quality and device: `python -m benchmarks.back_ends`."""

import itertools
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from app.depth.stereo.gpu import best_device
from app.errors import BadInput
from app.formats.mission.result_files import MESH_FILE, POSES_FILE, read_poses
from app.formats.report.report_file import REPORT_FILE, Report
from app.formats.versioned import read_versioned, write_versioned
from app.missions.back_ends.choice import (
    DEFAULT_DEPTH,
    DEFAULT_TRACKER,
    DEPTH_METHODS,
    DROID,
    KLT,
    choose,
    choose_depth,
)
from app.missions.back_ends.trial import try_out
from app.settings import load_settings
from benchmarks.back_ends_film import FILM
from benchmarks.measures import fit_poses, read_triangles, score_surface, score_trajectory
from benchmarks.running import FOLDER, RESULTS, cell, run_module, table_head, table_row

TRUE_FLOW = "droid-true-flow"
_QUALITIES, _DEVICES = ("live", "final"), ("cpu", "cuda")
_TIE = 0.01  # Of merit. Within it, the quicker is the better.
_TRACKING_STAGES = ("Tracking", "Adjusting the map")
_VERSION = 1


@dataclass(frozen=True)
class Combination:
    quality: str
    device: str
    tracker: str
    depth: str


@dataclass(frozen=True)
class Row:
    of: Combination
    f_score: float = 0.0
    invented: float | None = None
    trajectory_error: float | None = None
    tracking_s: float = 0.0
    meshing_s: float = 0.0
    barred: str | None = None  # Why it cannot be a default.

    @property
    def merit(self) -> float:
        return self.f_score - (self.invented or 0.0)


@dataclass(frozen=True)
class _Tracking:
    seconds: float


def best_of(rows: Sequence[Row]) -> Row | None:
    eligible = [row for row in rows if not row.barred]
    top = max((row.merit for row in eligible), default=0.0)
    near_top = [row for row in eligible if row.merit >= top - _TIE]
    return min(near_top, key=lambda row: row.tracking_s + row.meshing_s, default=None)


def measure(of: Combination, cache: Path) -> Row:
    """Through the real command. Each tracker keeps one result folder, whose map all its rows share."""
    film = FILM.make(cache / "film")
    true_poses_file, out_dir = film / "truth" / POSES_FILE, _result_dir(of, cache)
    tracker: list[str | Path] = ["--tracker", of.tracker]
    if of.tracker == TRUE_FLOW:
        tracker = ["--tracker", "benchmarks.back_ends_film:true_flow_droid", "--tracker-weights", true_poses_file]
    for name in (MESH_FILE, REPORT_FILE):
        (out_dir / name).unlink(missing_ok=True)
    shutil.rmtree(out_dir / "map" / "cache", ignore_errors=True)  # An interrupted row's maps would spoil the time.
    os.environ["MESHPILOT_DEVICE"] = of.device
    options = "--camera", film / "camera.json", "--quality", of.quality, "--depth", of.depth, *tracker
    run_module("app", "reconstruct", film / "video.mp4", "--out", out_dir, *options)
    report = Report.load(out_dir)
    if report is None or (report.status == "failed" and not report.warnings[0].startswith("No surface")):
        why = report.warnings[0] if report else f"Its options were refused. If {out_dir} is an old one, delete it."
        raise click.ClickException(f"{of} did not run. {why}")
    if report.status == "failed":
        return Row(of, barred="made no surface")
    tracking_file = out_dir.with_suffix(".json")
    if tracking_s := sum(report.seconds.get(stage, 0.0) for stage in _TRACKING_STAGES):
        write_versioned(tracking_file, _Tracking(tracking_s), _VERSION)
    tracking = read_versioned(tracking_file, _Tracking, _VERSION)
    placed, true = read_poses(out_dir / POSES_FILE), read_poses(true_poses_file)
    surface = score_surface(fit_poses(placed, true).apply(read_triangles(out_dir / MESH_FILE)), FILM.scene())
    seconds = tracking.seconds if tracking else 0.0, sum(report.seconds.values()) - tracking_s
    error = score_trajectory(placed, true).error
    return Row(of, surface.f_score, surface.invented, error, *seconds, _bar(of, report))


def _bar(of: Combination, report: Report) -> str | None:
    if of.tracker == TRUE_FLOW:
        return "it is given the truth"
    if of.tracker == DROID:
        return "its weights are not included"
    if report.status != "complete" or not report.depth or report.depth.device != of.device:
        return "it did not run as asked"
    if of.quality == "live":  # Flights use this default.
        try:
            try_out(choose(of.tracker, depth=of.depth), say=lambda _: None)
        except BadInput:
            return "too slow to fly with"
    return None


def _result_dir(of: Combination, cache: Path) -> Path:
    return cache / (KLT if of.tracker == KLT else f"{of.tracker}-{of.device}")


def _row_file(of: Combination, cache: Path) -> Path:
    weights = choose_depth(of.depth).identity["weights"] or "none"
    return cache / "rows" / f"{of.quality}-{of.device}-{of.tracker}-{of.depth}-{weights[:12]}.json"


def _line(row: Row) -> str:
    names = row.of.quality, row.of.device, f"`{row.of.tracker}`", f"`{row.of.depth}`"
    scores = cell(row.f_score, ".3f"), cell(row.invented, ".1%"), cell(row.trajectory_error, ".3%")
    seconds = f"{row.tracking_s:.0f}", f"{row.meshing_s:.0f}"
    return table_row(*names, *scores, *seconds, f"No: {row.barred}" if row.barred else "Yes")


def judge(wanted: Sequence[Combination], rows: Sequence[Row]) -> tuple[list[str], bool]:
    """A line for each quality and device, and whether the product's defaults agree with all that was measured."""
    lines, agrees = [], True
    for quality, device in DEFAULT_DEPTH:
        own = [row for row in rows if (row.of.quality, row.of.device) == (quality, device)]
        contenders = {of for of in wanted if (of.quality, of.device, of.tracker) == (quality, device, KLT)}
        default = Combination(quality, device, DEFAULT_TRACKER, DEFAULT_DEPTH[quality, device])
        if not contenders or contenders - {row.of for row in own}:
            verdict = "not measured in full" if own else "not measured"
        else:
            best = best_of(own)
            verdict = f"the best is {best.of.tracker} with {best.of.depth}" if best else "none is eligible"
            agrees &= best is not None and best.of == default
        lines.append(f"{quality} on {device}: {verdict}; the default is {default.tracker} with {default.depth}.")
    return lines, agrees


@click.command()
@click.option("--quality", "qualities", multiple=True, type=click.Choice(_QUALITIES), help="Measure only these.")
@click.option("--device", "devices", multiple=True, type=click.Choice(_DEVICES))
@click.option("--tracker", "trackers", multiple=True, type=click.Choice([KLT, TRUE_FLOW, DROID]))
@click.option("--depth", "depths", multiple=True, type=click.Choice(DEPTH_METHODS))
@click.option("--cache", type=FOLDER, default=RESULTS / "back-ends", help="The film, the maps and the rows so far.")
@click.option("--again", is_flag=True, help="Measure rows that are in the cache too. The film and the maps are kept.")
def main(
    qualities: Sequence[str],
    devices: Sequence[str],
    trackers: Sequence[str],
    depths: Sequence[str],
    cache: Path,
    again: bool,
) -> None:
    """Prints every row in the cache, then the best. `droid` runs if MESHPILOT_DROID_WEIGHTS is set."""
    runnable = (
        _QUALITIES,
        _DEVICES if best_device() == "cuda" else ["cpu"],
        [KLT, TRUE_FLOW, *[DROID] * bool(load_settings().droid_weights)],
        DEPTH_METHODS,
    )
    chosen = [
        [name for name in names if name in only or not only]
        for names, only in zip(runnable, (qualities, devices, trackers, depths), strict=True)
    ]
    if not all(chosen):
        raise click.UsageError("That cannot run here: cuda needs a GPU, and droid needs MESHPILOT_DROID_WEIGHTS.")
    wanted, asked = (list(itertools.starmap(Combination, itertools.product(*axes))) for axes in (runnable, chosen))
    (cache / "rows").mkdir(parents=True, exist_ok=True)
    scores = "F-score | Invented | Trajectory error | Tracking s | Meshing s | May be a default"
    click.echo(table_head(f"Quality | Device | Tracker | Depth | {scores}"))
    rows = []
    for of in wanted:
        path = _row_file(of, cache)
        if of in asked and (again or not path.exists()):
            write_versioned(path, measure(of, cache), _VERSION)
        if row := read_versioned(path, Row, _VERSION):
            rows.append(row)
            click.echo(_line(row))
    lines, agrees = judge(wanted, rows)
    click.echo("\n".join(["", *lines]))
    if not agrees:
        raise click.ClickException("The defaults in app/missions/back_ends/choice.py are not what measures best.")


if __name__ == "__main__":
    main()
