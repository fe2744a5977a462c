"""`meshpilot replay`."""

from pathlib import Path
from typing import Literal

import click

from app.cli.back_end_options import add_back_end_options
from app.cli.progress import progress_bars
from app.formats.report import REPORT_PAGE
from app.missions.back_ends import BackEnds
from app.missions.replay import replay

_PATH = click.Path(path_type=Path)


@click.command("replay")
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option("--out", type=_PATH, metavar="DIR", help="A new folder. Left out, the scan's own results are replaced.")
@click.option(
    "--quality", type=click.Choice(["live", "final"]), default="final", show_default=True, help="Of the mesh."
)
@click.option("--closed", is_flag=True, help="Fill what was not seen, and mark it, so that the mesh is watertight.")
@add_back_end_options
def command(
    folder: Path, out: Path | None, quality: Literal["live", "final"], closed: bool, back_ends: BackEnds
) -> None:
    """Make a scan's results again from its record, with no drone. DIR is the scan's folder, or its record/."""
    with progress_bars() as progress:
        report, root = replay(folder, out, quality, closed, progress, back_ends)
    click.echo(f"Placed {report.frames_placed} of {report.frames} frames. Open {root / REPORT_PAGE}")
