"""`meshpilot replay`."""

from pathlib import Path
from typing import Literal

import click

from app.cli.back_end_options import add_back_end_options
from app.cli.last_line import last_line
from app.cli.progress import progress_bars
from app.missions.back_ends import BackEnds
from app.missions.replay import replay

_PATH = click.Path(path_type=Path)


@click.command("replay")
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option("--out", type=_PATH, metavar="DIR", help="A new folder. Left out, the flight's own results are replaced.")
@click.option(
    "--quality", type=click.Choice(["live", "final"]), default="final", show_default=True, help="Of the mesh."
)
@click.option("--closed", is_flag=True, help="Fill what was not seen, and mark it, so that the mesh is watertight.")
@add_back_end_options
def command(
    folder: Path, out: Path | None, quality: Literal["live", "final"], closed: bool, back_ends: BackEnds
) -> None:
    """Make a flight's results again from its record, with no drone. DIR is its folder, or its record/.

    A Go to's mesh is always of live quality.
    """
    with progress_bars() as progress:
        report, root = replay(folder, out, quality, closed, progress, back_ends)
    click.echo(last_line(report, root))
