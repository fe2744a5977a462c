"""`meshpilot reconstruct`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, suppress
from importlib import import_module
from pathlib import Path

import click

from app.cli.console.progress import progress_bars
from app.cli.options.back_ends import add_back_end_options
from app.cli.options.lengths import marker_size_m, model_length, true_length_m
from app.errors import BadInput, MeshpilotError
from app.formats.mission.result_files import MESH_FILE
from app.formats.report.report_file import REPORT_PAGE, Report
from app.missions.back_ends.choice import BackEnds, Quality
from app.missions.imports.run import ImportOptions, reconstruct
from app.missions.imports.scale_clues import ScaleOptions
from app.slam.placing.clues import CameraDistance, ModelDistance

_PATH = click.Path(path_type=Path, readable=False)
_WARNINGS_SHOWN = 8
_STDERR = 2


@click.command("reconstruct")
@click.argument("source", metavar="INPUT", type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="A new folder, or this same job's.")
@click.option("--camera", type=_PATH, metavar="FILE", help="A camera.json. Left out, it is found from the pictures.")
@click.option(
    "--quality",
    type=click.Choice(["live", "final"]),
    default="final",
    show_default=True,
    help="The quick mesh that a flight shows, or a finer one with a texture.",
)
@click.option("--closed", is_flag=True, help="Make the mesh watertight, with the filled faces marked.")
@click.option("--no-crop", is_flag=True, help="Keep the target's surroundings.")
@click.option("--telemetry", type=_PATH, metavar="FILE", help="The video's CSV log, DJI .SRT or flight record.")
@click.option(
    "--marker-size", type=marker_size_m, metavar="LENGTH", help="The side of a printed ArUco marker, such as 15cm."
)
@click.option(
    "--distance",
    type=(model_length, true_length_m),
    metavar="ON_MESH TRUE",
    help="One length as a viewer's ruler shows it on the mesh, and as it really is: 1.37 2.5m.",
)
@click.option(
    "--camera-distance",
    type=(str, str, true_length_m),
    metavar="NAME NAME TRUE",
    help="Two photos, or frame numbers, and how far apart they were taken: a.jpg b.jpg 2m.",
)
@add_back_end_options
def command(
    source: Path,
    out: Path,
    camera: Path | None,
    quality: Quality,
    closed: bool,
    no_crop: bool,
    telemetry: Path | None,
    marker_size: float | None,
    distance: tuple[float, float] | None,
    camera_distance: tuple[str, str, float] | None,
    back_ends: BackEnds,
) -> None:
    """Make a mesh from INPUT, a video or a folder of photos.

    GPS in the photos, and a .SRT or a telemetry log beside the video, give the scale by themselves. On a finished
    job, any other option but --camera and --tracker makes the results again without tracking again.
    """
    if distance and camera_distance:
        raise BadInput("--distance and --camera-distance would each set the scale. Give one of them.")
    known = ModelDistance(*distance) if distance else CameraDistance(*camera_distance) if camera_distance else None
    options = ImportOptions(
        camera, quality, closed, not no_crop, ScaleOptions(telemetry, marker_size, known), back_ends
    )
    with suppress(OSError):  # The job names an unreadable path.
        if source.is_dir():
            import_module("pycolmap")  # Photos need it, and loading it any later would take SIGTERM from us.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with nullcontext() if "--debug" in sys.argv else _native_logs_hidden(), progress_bars() as progress:
            report = reconstruct(source, out, options, progress)
    except KeyboardInterrupt:
        raise MeshpilotError("Interrupted. Run the same command to resume.") from None
    _summarise(report, out)


def _summarise(report: Report, out: Path) -> None:
    click.echo(f"The model is {report.status}: {report.frames_placed:,} of {report.frames:,} frames placed.")
    for warning in report.warnings[:_WARNINGS_SHOWN]:
        click.echo(f"  {warning}")
    if more := report.warnings[_WARNINGS_SHOWN:]:
        click.echo(f"  The report has {len(more)} more.")
    if report.size_m and report.scale_doubt:
        sides = " x ".join(f"{side_m:.2f}" for side_m in report.size_m)
        margin = f"+/- {2 * report.scale_doubt:.1%} (two standard deviations)"
        click.echo(f"Size:   {sides} m {margin}, by {report.scale_source}")
    if origin := report.origin:
        click.echo(f"Origin: latitude {origin.latitude_deg:.7f}, longitude {origin.longitude_deg:.7f}; x east, y north")
    click.echo(f"Mesh:   {click.format_filename(out / MESH_FILE)}\nReport: {click.format_filename(out / REPORT_PAGE)}")


@contextmanager
def _native_logs_hidden() -> Iterator[None]:
    """COLMAP, Ceres and libtiff write straight to the file descriptor. Python's own stderr stays where it was."""
    sys.stderr.flush()
    with os.fdopen(os.dup(_STDERR), "w", buffering=1) as real, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            with redirect_stderr(real):
                yield
        finally:
            os.dup2(real.fileno(), _STDERR)
