"""`meshpilot replay`."""

from pathlib import Path
from typing import Literal

import click

from app.cli.console.last_line import last_line
from app.cli.console.progress import progress_bars
from app.cli.options.back_ends import add_back_end_options
from app.cli.options.new_file import write_new
from app.errors import BadInput
from app.missions.back_ends.choice import BackEnds
from app.missions.flown.replay import replay
from app.missions.flown.tlog_replay import TRACK_FILE, replay_tlog
from app.missions.survey.history import replay_survey, survey_of

_PATH = click.Path(path_type=Path)


@click.command("replay")
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option("--out", type=_PATH, metavar="DIR", help="A new folder. Left out, the flight's own results are replaced.")
@click.option(
    "--quality", type=click.Choice(["live", "final"]), default="final", show_default=True, help="Of the mesh."
)
@click.option("--closed", is_flag=True, help="Fill what was not seen, and mark it, so that the mesh is watertight.")
@click.option("--building-weights", type=_PATH, metavar="FILE", help="For a survey: another building detector.")
@add_back_end_options
def command(
    folder: Path,
    out: Path | None,
    quality: Literal["live", "final"],
    closed: bool,
    building_weights: Path | None,
    back_ends: BackEnds,
) -> None:
    """Make a flight's results again from its record, with no drone. DIR is its folder, or its record/.

    A Go to's mesh is always of live quality. A survey's video is searched for buildings again.
    Given a MAVLink FILE.tlog, it prints a summary of the flight, and writes its track into --out.
    """
    if folder.suffix.lower() == ".tlog" and not folder.is_dir():
        return _replay_log(folder, out)
    with progress_bars() as progress:
        if survey := survey_of(folder):
            report, root = replay_survey(survey, out, building_weights, progress)
        else:
            report, root = replay(folder, out, quality, closed, progress, back_ends)
    click.echo(last_line(report, root))


def _replay_log(log: Path, out: Path | None) -> None:
    if out and (out / TRACK_FILE).exists():
        raise BadInput(f"{out} already holds a track. Choose another --out.")
    flight = replay_tlog(log)
    for title, line in flight.summary().items():
        click.echo(f"{title:<8} {line}")
    if out:
        write_new(out / TRACK_FILE, flight.geojson())
    click.echo(f"The track is in {out / TRACK_FILE}." if out else "For the track as GeoJSON, add --out DIR.")
