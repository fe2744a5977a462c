"""`meshpilot reconstruct` on real footage: `python -m benchmarks.footage [SET ...]`."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from app.formats.exports import POSES_FILE, read_poses
from app.formats.report import Report
from benchmarks.measures import score_trajectory

_ROOT = Path(__file__).resolve().parents[1]
_FOLDER = click.Path(file_okay=False, path_type=Path)


@dataclass(frozen=True)
class Target:
    placed: float = 0.0  # The least share of the frames.
    error: float | None = None  # The largest trajectory error.
    mesh: bool = True  # False where the only right answer is a failure.


# A set with None is measured, but held to nothing.
SETS: dict[str, Target | None] = {
    "temple_ring": Target(placed=1.0, error=0.002),
    "strecha_fountain": Target(),
    "fox_arc": Target(),
    "brighton_beach": Target(),
    "viking_orbit": None,
    "tum_cabinet_orbit": None,
    "crazyflie_hallway": None,
    "seven_scenes": Target(placed=0.9, error=0.03),
    "kitti_short": None,
    "tello_picam_climb": None,
    "tello_picam_spin": Target(mesh=False),
}


@dataclass(frozen=True)
class Outcome:
    report: Report
    error: float | None  # None without a truth or a model.
    seconds: float

    def meets(self, target: Target) -> bool:
        if self.report.status == "failed" or not target.mesh:
            return (self.report.status == "failed") != target.mesh
        accurate = target.error is None or (self.error is not None and self.error <= target.error)
        return accurate and self.report.frames_placed >= target.placed * self.report.frames


def run_set(folder: Path, out_dir: Path, quality: str, with_camera: bool) -> Outcome:
    source = folder / "images" if (folder / "images").is_dir() else folder / "video.mp4"
    command = [sys.executable, "-m", "app", "reconstruct", str(source), "--out", str(out_dir), "--quality", quality]
    if with_camera and (folder / "camera.json").exists():
        command += ["--camera", str(folder / "camera.json")]
    started_s = time.monotonic()
    process = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - started_s
    report = Report.load(out_dir)
    if report is None or (report.status == "failed" and report.warnings[0].startswith("Unexpected")):
        raise click.ClickException(f"{folder.name} crashed with status {process.returncode}: {process.stderr.strip()}")
    truth_file = folder / "truth" / POSES_FILE
    if report.status == "failed" or not truth_file.exists():
        return Outcome(report, None, seconds)
    return Outcome(report, score_trajectory(read_poses(out_dir / POSES_FILE), read_poses(truth_file)).error, seconds)


def _row(name: str, outcome: Outcome, met: bool | None) -> str:
    report = outcome.report
    error = "-" if outcome.error is None else f"{100 * outcome.error:.3f} %"
    cells = [f"`{name}`", report.status, f"{report.frames_placed} of {report.frames}", error, f"{outcome.seconds:.0f}"]
    return f"| {' | '.join(cells)} | {'-' if met is None else 'met' if met else 'MISSED'} |"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SETS)), metavar="[SET]...")
@click.option("--data", type=_FOLDER, default=_ROOT.parent / "shared" / "data", help="Where the sets are.")
@click.option("--keep", type=_FOLDER, help="A new folder in which to keep each set's results.")
@click.option("--quality", type=click.Choice(["live", "final"]), default="final", show_default=True)
@click.option("--camera/--no-camera", default=True, help="Give each set's camera.json, or self-calibrate.")
def main(names: tuple[str, ...], data: Path, keep: Path | None, quality: str, camera: bool) -> None:
    """Prints a Markdown table, and fails if a set misses its target."""
    if keep and any((keep / name).exists() for name in names or SETS):
        raise click.UsageError(f"{keep} holds earlier results, which would resume and spoil the times.")
    click.echo("| Set | Status | Placed | Trajectory error | Seconds | Target |\n" + "| --- " * 6 + "|")
    missed = False
    with TemporaryDirectory(prefix="meshpilot-") as scratch:
        for name in names or SETS:
            if not (data / name).is_dir():
                click.echo(f"Skipped {name}: it is not in {data}.", err=True)
                continue
            outcome = run_set(data.resolve() / name, (keep or Path(scratch)).resolve() / name, quality, camera)
            met = outcome.meets(target) if (target := SETS[name]) else None
            missed |= met is False
            click.echo(_row(name, outcome, met))
    sys.exit(missed)


if __name__ == "__main__":
    main()
