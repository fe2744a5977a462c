"""`meshpilot marker`."""

from pathlib import Path

import click

from app.cli.options.lengths import marker_size_m
from app.cli.options.new_file import check_new, write_new
from app.formats.sheets.marker import marker_sheet_pdf


@click.command("marker")
@click.option(
    "--size", type=marker_size_m, default="15cm", show_default=True, metavar="LENGTH", help="The black square's side."
)
@click.option("--out", type=Path, default="marker.pdf", show_default=True, metavar="FILE")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def command(size: float, out: Path, force: bool) -> None:
    """Write a PDF of an ArUco marker, which gives a model its scale when it lies in the scene."""
    check_new(out, force=force)
    write_new(out, marker_sheet_pdf(size))
    click.echo(f"Print {click.format_filename(out)} at 100 %, and lay it flat beside the subject.")
    click.echo(f"Measure the black square, and reconstruct with --marker-size {1000 * size:g}mm or what you measured.")
