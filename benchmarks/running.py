"""Runs a program as a user would, and measures its time and memory."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from app.formats.report.report_file import Report
from app.sim.scenes.catalogue import BUILT_IN

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "build" / "benchmarks"
SHARED_SCENES = ROOT.parent / "shared" / "data" / "scenes"
_SMALL_SHARED_SCENES = ("dumpster", "fountain", "gazebo", "pickup")
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float  # Of the process and its children together.


def run_module(*arguments: str | Path) -> Cost:
    started_s, peak_bytes = time.monotonic(), 0
    command = [sys.executable, "-m", *map(str, arguments)]
    with psutil.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in family))
                process.wait(0.2)
    return Cost(time.monotonic() - started_s, peak_bytes / 1e9)


def reconstruct(source: Path, out_dir: Path, *options: str | Path) -> tuple[Report, Cost]:
    if out_dir.exists():
        raise click.UsageError(f"{out_dir} holds an earlier result, which would resume and spoil the time.")
    cost = run_module("app", "reconstruct", source, "--out", out_dir, *options)
    report = Report.load(out_dir)
    if report is None or (report.status == "failed" and report.warnings[0].startswith("Unexpected")):
        raise click.ClickException(f"meshpilot crashed on {source}. Run it with --debug.")
    return report, cost


def scene_path(name: str) -> str:
    """A shared GLB scene may be named by its stem."""
    shared = SHARED_SCENES / f"{name}.glb"
    if name in BUILT_IN:
        return name
    return next((str(path.resolve()) for path in (Path(name), shared) if path.is_file()), name)


def target_scenes(chosen: Sequence[str] = ()) -> list[str]:
    """Those chosen, or else the built-in scenes and the shared ones that fit a battery."""
    for name in chosen:
        if name not in BUILT_IN and not Path(scene_path(name)).is_file():
            raise click.BadParameter(f"There is no scene {name!r}. Use {', '.join(BUILT_IN)} or a GLB file.")
    return list(chosen) or [*BUILT_IN, *(name for name in _SMALL_SHARED_SCENES if scene_path(name) != name)]


def table_row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(columns: str) -> str:
    names = columns.split(" | ")
    return f"{table_row(*names)}\n{table_row(*['---'] * len(names))}"


def cell(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form).replace("%", " %")
