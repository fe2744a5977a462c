"""`meshpilot train buildings`: the detector of buildings in pictures from above."""

from dataclasses import replace
from pathlib import Path

import click

from app.cli.options.device import chosen_device
from app.cli.options.new_file import check_new
from app.cli.options.pixel_size import pixel_size_option
from app.cli.options.training import force_option, out_option, scenes_option, seed_option, steps_option, work_option
from app.networks.building_designs import DESIGNS
from app.plug_ins import weights_digest
from app.training.buildings.recipe import Recipe


@click.command("buildings")
@click.argument("data", type=Path, nargs=-1, required=True)
@out_option
@click.option(
    "--backbone",
    type=click.Choice(list(DESIGNS)),
    default=Recipe.backbone,
    show_default=True,
    help="resnet101 is the paper's. It and resnet50 see finer pixels, and need a GPU.",
)
@click.option("--from", "start", type=Path, metavar="FILE", help="Go on from these weights, with their backbone.")
@click.option("--category", "categories", multiple=True, metavar="NAME", help="A label that means a building.")
@pixel_size_option("from the size of the labelled buildings")
@steps_option(Recipe.steps)
@scenes_option(Recipe.scenes, each_mb=41, least=0)
@work_option
@seed_option
@force_option
def command(
    data: tuple[Path, ...],
    out_dir: Path,
    backbone: str,
    start: Path | None,
    categories: tuple[str, ...],
    metres_per_pixel: float | None,
    steps: int,
    scenes: int,
    work_dir: Path,
    seed: int,
    force: bool,
) -> None:
    """Train the building detector on renders and on DATA: COCO or LabelMe files, or folders of them.

    The same command carries on an interrupted run.
    """
    check_new(out_dir / "buildings.safetensors", force=force)
    from app.training.buildings.labels import read_labels

    pictures = read_labels(data, categories, click.echo)
    if metres_per_pixel:
        pictures = [replace(picture, guessed_metres_per_pixel=metres_per_pixel) for picture in pictures]
    from app.networks.building_net import read_network  # Brings torch; --help and bad labels need not wait.
    from app.training.buildings.learner import pretrained_start
    from app.training.buildings.run import run_training

    earlier = read_network(start).requires_grad_() if start else None
    recipe = Recipe(steps, scenes, seed, earlier.backbone_name if earlier else backbone, weights_digest(start))
    path = run_training(
        recipe, pictures, out_dir, work_dir, chosen_device(), click.echo, lambda name: earlier or pretrained_start(name)
    )
    click.echo("Saved the weights, with their curve beside them. To use them, add to `meshpilot detect buildings`:")
    click.echo(f'  --weights "{path}"')
