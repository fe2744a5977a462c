"""`meshpilot finish`."""

from contextlib import closing
from pathlib import Path

import click

from app.cli.console.flight import FlightConsole
from app.cli.console.last_line import last_line
from app.cli.options.back_ends import add_back_end_options
from app.formats.survey.folder import SurveyFolder
from app.missions.back_ends.choice import BackEnds
from app.missions.flown.finish import finish
from app.missions.survey.history import finish_survey


@click.command("finish")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The flight's folder.")
@add_back_end_options
def command(out: Path, back_ends: BackEnds) -> None:
    """Make the results of a scan, a Go to or a survey that stopped before it had made them. Nothing flies.

    A scan's mesh gets the --quality and --closed of its last flight.
    A map that holds every flight is kept, so --tracker counts only if one is missing.
    """
    with closing(FlightConsole(confirmed=False)) as console:
        is_survey = SurveyFolder(out).is_survey
        report = finish_survey(out, console.show) if is_survey else finish(out, console.show, back_ends)
        console.say(last_line(report, out))
