"""`meshpilot detect`: finds things in pictures."""

import json
from pathlib import Path

import click

from app.capture.photos import PHOTO_SUFFIXES
from app.cli.console.progress import progress_bars
from app.cli.options.cluster import scheduler_option
from app.cli.options.device import chosen_device
from app.cli.options.new_file import check_new, write_new
from app.cli.options.pixel_size import pixel_size_option
from app.errors import BadInput
from app.geometry.buildings import SURE as SURE_BUILDING
from app.missions.picture_jobs.drone_search import search_photos
from app.perception.drones import SURE
from app.runtime.cluster import open_cluster
from app.training.out_dir import prepare_out_dir

_ALL_SCORES = 0.05  # COCO's measures want the doubtful ones too.
_TURNS = 4


@click.group("detect", no_args_is_help=False)
def command() -> None:
    """Find things in pictures, and write them as COCO results."""


@command.command()
@click.argument("images", type=Path)
@click.option("--out", type=Path, required=True, metavar="FILE", help="The JSON file to write.")
@click.option("--weights", type=Path, metavar="FILE", help="A YOLOv9 as ONNX, or what `meshpilot train drones` made.")
@click.option("--min-score", type=float, default=SURE, show_default=True, help="Leave out boxes that score less.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def drones(images: Path, out: Path, weights: Path | None, min_score: float, force: bool) -> None:
    """Find multicopters in IMAGES: a photo, or a folder of photos."""
    _check(out, min_score, force=force)
    with progress_bars() as show:
        findings = search_photos(images, weights, min_score, show)
    for name, reason in findings.skipped.items():
        click.echo(f"Warning: {name} was skipped: {reason}.", err=True)
    write_new(out, json.dumps(findings.results).encode() + b"\n")
    found, searched = len(findings.results), findings.searched
    click.echo(
        f"Found {_count(found, 'drone')} in {_count(searched, 'photo')}. The boxes are in {click.format_filename(out)}."
    )


@command.command()
@click.argument("images", type=Path)
@click.option("--out", type=Path, required=True, metavar="FILE", help="COCO results, or a map if it ends in .geojson.")
@click.option("--weights", type=Path, metavar="FILE", help="What `meshpilot train buildings` made.")
@pixel_size_option("judged from the roofs in each picture")
@click.option(
    "--min-score",
    type=float,
    help=f"Leave out outlines that score less.  [default: {_ALL_SCORES}, or {SURE_BUILDING} on a map]",
)
@scheduler_option
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def buildings(
    images: Path,
    out: Path,
    weights: Path | None,
    metres_per_pixel: float | None,
    min_score: float | None,
    scheduler: str | None,
    force: bool,
) -> None:
    """Outline the buildings in IMAGES: a photo from above or a GeoTIFF, or a folder of them."""
    from app.formats.survey.buildings_file import buildings_geojson
    from app.missions.picture_jobs.building_search import PictureSearch
    from app.perception.buildings import load_building_detector

    is_map = out.suffix.lower() == ".geojson"
    if min_score is None:
        min_score = SURE_BUILDING if is_map else _ALL_SCORES
    _check(out, min_score, force=force)
    if not images.exists():
        raise BadInput(f"There is no {images}. Give a photo or a GeoTIFF, or a folder of them.")
    prepare_out_dir(out.parent)
    with open_cluster(scheduler) as task_map, progress_bars() as show:
        detector = load_building_detector(weights, min_score, _TURNS, "cpu" if scheduler else chosen_device())
        search = PictureSearch(images, detector, metres_per_pixel, task_map, show)
        if is_map:
            found = search.on_earth()
            content, scores = json.dumps(buildings_geojson(found)), [building.confidence for building in found]
        else:
            results = search.coco_results()
            content, scores = json.dumps(results), [result["score"] for result in results]
    for name, reason in search.skipped.items():
        click.echo(f"Warning: {name} was skipped: {reason}", err=True)
    write_new(out, content.encode() + b"\n")
    sure = sum(score >= SURE_BUILDING for score in scores)
    doubtful = f", and {len(scores) - sure:,} more with a score under {SURE_BUILDING}" if sure < len(scores) else ""
    click.echo(
        f"Found {_count(sure, 'building')} in {_count(search.searched, 'picture')}{doubtful}. "
        f"The outlines are in {click.format_filename(out)}."
    )


def _check(out: Path, min_score: float, *, force: bool) -> None:
    if not 0 < min_score <= 1:
        raise BadInput(f"Nothing can be held to a --min-score of {min_score:g}. Give one above 0 and up to 1.")
    if out.suffix.lower() in (*PHOTO_SUFFIXES, ".onnx", ".safetensors"):
        raise BadInput(f"The results are JSON, and {out} is named as a photo or a model. Give --out a .json name.")
    check_new(out, force=force)


def _count(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
