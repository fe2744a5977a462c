"""`meshpilot finish`."""

from contextlib import closing
from pathlib import Path

import click

from app.cli.back_end_options import add_back_end_options
from app.cli.flight_console import FlightConsole
from app.cli.last_line import last_line
from app.missions.back_ends import BackEnds
from app.missions.scan_finish import finish_scan


@click.command("finish")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The flight's folder.")
@add_back_end_options
def command(out: Path, back_ends: BackEnds) -> None:
    """Make the results of a scan or a Go to that stopped before it had made them. Nothing flies.

    A map that holds every flight is kept, so --tracker counts only if one is missing.
    """
    with closing(FlightConsole(confirmed=False)) as console:
        report = finish_scan(out, console.show, back_ends)
        console.say(last_line(report, out))
