"""`meshpilot finish`."""

from contextlib import closing
from pathlib import Path

import click

from app.cli.back_end_options import add_back_end_options
from app.cli.flight_console import FlightConsole
from app.cli.last_line import last_line
from app.formats.survey_folder import SurveyFolder
from app.missions.back_ends import BackEnds
from app.missions.scan_finish import finish_scan
from app.missions.survey.history import finish_survey


@click.command("finish")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The flight's folder.")
@add_back_end_options
def command(out: Path, back_ends: BackEnds) -> None:
    """Make the results of a scan, a Go to or a survey that stopped before it had made them. Nothing flies.

    A map that holds every flight is kept, so --tracker counts only if one is missing.
    """
    with closing(FlightConsole(confirmed=False)) as console:
        is_survey = SurveyFolder(out).is_survey
        report = finish_survey(out, console.show) if is_survey else finish_scan(out, console.show, back_ends)
        console.say(last_line(report, out))
