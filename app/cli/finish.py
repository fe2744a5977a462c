"""`meshpilot finish`."""

from contextlib import closing
from pathlib import Path

import click

from app.cli.flight_console import FlightConsole
from app.formats.report import REPORT_PAGE
from app.missions.scan_finish import finish_scan


@click.command("finish")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The scan's folder.")
def command(out: Path) -> None:
    """Make the results of a scan that stopped before it had made them. Nothing flies."""
    with closing(FlightConsole(confirmed=False)) as console:
        report = finish_scan(out, console.show)
        console.say(f"Placed {report.frames_placed} of {report.frames} frames. Open {out / REPORT_PAGE}")
