"""`meshpilot export`."""

import signal
from pathlib import Path

import click

from app.cli.progress import progress_bars
from app.missions.export import FORMATS, export

_PATH = click.Path(path_type=Path, readable=False)
_FORMAT = click.Choice(FORMATS, case_sensitive=False)


@click.command("export")
@click.argument("result", metavar="DIR", type=_PATH)
@click.argument("more_formats", metavar="", nargs=-1, type=_FORMAT)
@click.option("--format", "formats", multiple=True, type=_FORMAT, help="One or more. Left out, all are written.")
@click.option("--out", type=_PATH, metavar="DIR", help="Where they go. Left out, DIR/exports.")
def command(result: Path, more_formats: tuple[str, ...], formats: tuple[str, ...], out: Path | None) -> None:
    """Write the result in DIR, of a scan or a reconstruction, in other tools' formats."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    out = out or result / "exports"
    with progress_bars() as progress:
        # Click's options take one value each, so the rest of `--format obj las` arrives as arguments.
        report, exported = export(result, out, (*formats, *more_formats) or FORMATS, progress)
    click.echo(f"Exported to {click.format_filename(out)}, in {report.units}:")
    for each in exported:
        click.echo(f"  {each.name:<10} {each.note}")
