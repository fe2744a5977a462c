"""The building detector on labelled pictures: `python -m benchmarks.buildings [test|scales]`."""

import json
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np

from app.formats.aerial.picture import open_aerial
from app.formats.export.coco_results import building_result
from app.geometry.buildings import SURE
from app.perception.buildings import load_building_detector
from app.training.buildings.measure import mask_ap50
from benchmarks.running import FOLDER, ROOT, run_module, table_head, table_row

PARTS = "test", "scales"
_PIXELS_M = 0.05, 0.25, 0.6


def as_a_user(folder: Path, truth: dict[str, Any], weights: Path | None) -> None:
    """`meshpilot detect buildings` with its defaults, so it is not told the size of a pixel."""
    with tempfile.TemporaryDirectory() as scratch:
        out, chosen = Path(scratch, "results.json"), ("--weights", weights.resolve()) if weights else ()
        cost = run_module("app", "detect", "buildings", folder, "--out", out, *chosen)
        ids = {image["file_name"]: image["id"] for image in truth["images"]}
        results = [{**result, "image_id": ids[result["file_name"]]} for result in json.loads(out.read_text())]
    click.echo(table_head(f"Pictures | Buildings | Outlines at {SURE} | Mask AP50"))
    sites = {site: [site] for site in sorted({image["site"] for image in truth["images"]})}
    for name, members in {**sites, "all": list(sites)}.items():
        images = [image for image in truth["images"] if image["site"] in members]
        own = {image["id"] for image in images}
        labels, found = ([each for each in rows if each["image_id"] in own] for rows in (truth["annotations"], results))
        ap50 = mask_ap50({**truth, "images": images, "annotations": labels}, found)
        click.echo(table_row(name, str(len(labels)), str(sum(each["score"] >= SURE for each in found)), f"{ap50:.3f}"))
    click.echo(f"{cost.seconds:.0f} s and {cost.peak_gb:.1f} GB")


def at_other_scales(folder: Path, truth: dict[str, Any], weights: Path | None) -> None:
    """The same pictures, resampled, and looked at one way instead of four."""
    detector = load_building_detector(weights, least_confidence=0, turns=1)
    click.echo(table_head("Pixel | Mask AP50, told | Not told"))
    for pixel_m in _PIXELS_M:
        results: dict[float | None, list[dict[str, Any]]] = {pixel_m: [], None: []}
        for image in truth["images"]:
            with open_aerial(folder / image["file_name"]) as aerial:
                width, height = (round(side * image["metres_per_pixel"] / pixel_m) for side in aerial.size_px)
                picture = aerial.read((0, 0, *aerial.size_px), (width, height))
            back = np.divide(aerial.size_px, (width, height))
            for told, rows in results.items():
                found = detector.detect(picture, told)
                rows += [building_result(each.moved(back.__mul__), aerial.size_px, image["id"]) for each in found]
        click.echo(
            table_row(f"{100 * pixel_m:.0f} cm", *(f"{mask_ap50(truth, rows):.3f}" for rows in results.values()))
        )


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--weights", type=Path, help="Another detector's.")
@click.option("--data", type=FOLDER, default=ROOT.parent / "shared" / "data" / "buildings" / "test")
def main(parts: tuple[str, ...], weights: Path | None, data: Path) -> None:
    truth = json.loads((data / "annotations.json").read_text())
    for part in parts or PARTS:
        {"test": as_a_user, "scales": at_other_scales}[part](data, truth, weights)


if __name__ == "__main__":
    main()
