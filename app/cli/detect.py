"""`meshpilot detect`: finds things in photos."""

import json
from pathlib import Path

import click

from app.capture.photos import PHOTO_SUFFIXES
from app.cli.new_file import check_new, write_new
from app.cli.progress import progress_bars
from app.errors import BadInput
from app.missions.drone_search import search_photos
from app.perception.drones import SURE


@click.group("detect", no_args_is_help=False)
def command() -> None:
    """Find things in photos, and write their boxes as COCO results."""


@command.command()
@click.argument("images", type=Path)
@click.option("--out", type=Path, required=True, metavar="FILE", help="The JSON file to write.")
@click.option("--weights", type=Path, metavar="FILE", help="A YOLOv9 as ONNX, or what `meshpilot train drones` made.")
@click.option("--min-score", type=float, default=SURE, show_default=True, help="Leave out boxes that score less.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def drones(images: Path, out: Path, weights: Path | None, min_score: float, force: bool) -> None:
    """Find multicopters in IMAGES: a photo, or a folder of photos."""
    if not 0 < min_score <= 1:
        raise BadInput(f"No box can be held to a --min-score of {min_score:g}. Give one above 0 and up to 1.")
    if out.suffix.lower() in (*PHOTO_SUFFIXES, ".onnx", ".safetensors"):
        raise BadInput(f"The results are JSON, and {out} is named as a photo or a model. Give --out a .json name.")
    check_new(out, force=force)
    with progress_bars() as show:
        findings = search_photos(images, weights, min_score, show)
    for name, reason in findings.skipped.items():
        click.echo(f"Warning: {name} was skipped: {reason}.", err=True)
    write_new(out, json.dumps(findings.results).encode() + b"\n")
    found, searched = len(findings.results), findings.searched
    click.echo(
        f"Found {found} drone{'s' * (found != 1)} in {searched} photo{'s' * (searched != 1)}. "
        f"The boxes are in {click.format_filename(out)}."
    )
