"""`meshpilot export`."""

import math
import signal
from pathlib import Path
from typing import Any, get_args

import click

from app.cli.console.progress import progress_bars
from app.geometry.lengths import parse_length_m
from app.missions.export.formats import FORMATS, MOST_SECTIONS, Cut, Drafting, Section
from app.missions.export.run import ARCHIVE, export

_PATH = click.Path(path_type=Path, readable=False)
_FORMAT = click.Choice([*FORMATS, ARCHIVE], case_sensitive=False)


def _section(text: str) -> Section:
    cut: Any
    cut, has_place, place = text.strip().lower().partition("=")
    if cut not in get_args(Cut):
        raise ValueError(f"{text} is not a section. Write front, side or level, or with a place: level=1.2.")
    return Section(cut, parse_length_m(place) if has_place else None)


def _name(text: str) -> str:
    if not (0 < len(text) <= 80 and text.isprintable()):
        raise ValueError("Give one line of 1 to 80 characters.")
    return text


def _degrees(text: str) -> float:
    if not math.fabs(degrees := float(text)) <= 360:
        raise ValueError("Give -360 to 360 degrees.")
    return degrees


@click.command("export")
@click.argument("result", metavar="DIR", type=_PATH)
@click.argument("more_formats", metavar="", nargs=-1, type=_FORMAT)
@click.option("--format", "formats", multiple=True, type=_FORMAT, help="One or more. Left out, all but the archive.")
@click.option("--out", type=_PATH, metavar="DIR", help="Where they go. Left out, DIR/exports.")
@click.option("--name", type=_name, metavar="TEXT", help="For drawings, page and archive. Left out, the folder's.")
@click.option(
    "--section",
    "sections",
    multiple=True,
    type=_section,
    metavar="CUT[=M]",
    help="front, side or level, and how far from the front, the left or the ground. Left out, all three mid-way.",
)
@click.option("--turn", type=_degrees, metavar="DEG", help="Of the drawings from the x axis. Left out, as the walls.")
def command(
    result: Path,
    more_formats: tuple[str, ...],
    formats: tuple[str, ...],
    out: Path | None,
    name: str | None,
    sections: tuple[Section, ...],
    turn: float | None,
) -> None:
    """Write the result in DIR, of a scan or a reconstruction, for a client or in other tools' formats."""
    if len(sections) > MOST_SECTIONS:
        raise click.UsageError(f"Give at most {MOST_SECTIONS} sections.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    out, drafting = out or result / "exports", Drafting(sections or Drafting().sections, turn)
    with progress_bars() as progress:
        # Click's options take one value each, so the rest of `--format obj las` arrives as arguments.
        report, exported = export(result, out, (*formats, *more_formats) or FORMATS, progress, name, drafting)
    click.echo(f"Exported to {click.format_filename(out)}, in {report.units}:")
    for each in exported:
        click.echo(f"  {each.name:<{max(len(other.name) for other in exported)}}  {each.note}")
