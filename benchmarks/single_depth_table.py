"""The paper's tables of encoders and ensembles, from the picture alone: `python -m benchmarks.single_depth_table`."""

from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np

from app.cli.options.depth import source_of
from app.geometry.arrays import Floats, Image
from app.networks.mono.design import Design, Encoder
from app.networks.mono.ensemble import Ensemble, Points
from app.networks.mono.files import load_ensemble
from app.training.depth.data_sets import DataSet
from app.training.depth.pairs import Source, Split, spread
from app.training.depth.recipe import Method, Recipe
from app.training.depth.run import run_training
from app.training.depth.scores import Trial
from app.training.depth.shares import error_products, fit_shares, rmse_m
from benchmarks.running import table_head, table_row
from benchmarks.single_depth import SCORE_COLUMNS, data_option, score_cells, work_option

_WIDTH_PX, _REUSE = 128, 6


def trained(encoder: Encoder, pretrained: bool, steps: int, renders: Source, work: Path) -> Ensemble:
    out = work / f"{encoder}-{'imagenet' if pretrained else 'random'}-{steps}.safetensors"
    if not out.exists():
        design = Design(encoder=encoder, width_px=_WIDTH_PX)
        recipe = Recipe(design=design, steps=steps, pretrained=pretrained, frozen=True, reuse=_REUSE)
        run_training(recipe, renders, out, work, "cpu", lambda line: click.echo(f"{encoder}: {line}", err=True))
    return load_ensemble(out)


def mean_depth_m(renders: Source) -> Floats:
    """What can be said without looking at the picture."""
    depths_m = np.ma.masked_equal([read().depth_m for read in spread(renders.pairs(Split.TRAIN), 500)], 0)
    return cv2.resize(depths_m.mean(axis=0).filled().astype(np.float32), (_WIDTH_PX // 2, _WIDTH_PX * 3 // 8))


def _every_row(members: Ensemble, shares: Floats, blind_m: Floats, image: Image, points: Points | None) -> Floats:
    depths_m = members.each_estimate(image, points)
    assert depths_m is not None
    return np.concatenate([blind_m[None], depths_m, np.tensordot(shares, depths_m[1:], 1)])


@click.command()
@click.option("--steps", type=click.IntRange(1), default=1000, show_default=True)
@click.option(
    "--from-scratch",
    type=click.Choice([each.value for each in Encoder]),
    multiple=True,
    help="An encoder whose ImageNet weights cannot be had.",
)
@data_option
@work_option
def main(steps: int, from_scratch: tuple[str, ...], data: Path, work: Path) -> None:
    renders = source_of(None, work, sparse=False)
    networks = [trained(each, each not in from_scratch, steps, renders, work).networks[0] for each in Encoder]
    joined = Ensemble(networks[1:])  # As in the paper, without MobileNetV2.
    products = error_products(Trial().depths(joined.each_estimate, renders.pairs(Split.VALIDATION)))
    shares = np.array([fit_shares(method, products) for method in Method])
    click.echo(table_head(f"Ensemble | {' | '.join(list(Encoder)[1:])} | RMSE on the validation renders (m)"))
    for method, row in zip(Method, shares, strict=True):
        click.echo(table_row(method, *(f"{share:.3f}" for share in row), f"{rmse_m(products, row):.4f}"))

    starts = [f"{each} ({'random' if each in from_scratch else 'ImageNet'})" for each in Encoder]
    names = ["mean training depth", *starts, *(f"ensemble: {method}" for method in Method)]
    estimator = partial(_every_row, Ensemble(networks), shares, mean_depth_m(renders))
    for title, trial, source in (
        ("Held-out renders", Trial(), renders),
        ("indoor_depth/relative, aligned", Trial(align=True, crop=True), DataSet(data / "indoor_depth" / "relative")),
    ):
        click.echo("\n" + table_head(f"{title} | {SCORE_COLUMNS.replace(' (m)', '' if trial.align else ' (m)')}"))
        for name, scores in zip(names, trial.score_each(estimator, source.pairs(Split.TEST)), strict=True):
            click.echo(table_row(name, *score_cells(scores)))


if __name__ == "__main__":
    main()
