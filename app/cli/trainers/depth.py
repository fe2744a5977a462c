"""`meshpilot train depth`: the encoder-decoder that sees depth in one picture."""

from pathlib import Path

import click

from app.cli.options import depth as shared
from app.cli.options.device import chosen_device
from app.cli.options.training import seed_option, work_option
from app.networks.mono.design import LEAST_WIDTH_PX, MOST_WIDTH_PX, Design, Encoder
from app.training.depth.recipe import Loss, Recipe

_USUAL = Recipe()


@click.command("depth", context_settings={"show_default": True})
@shared.out_option
@shared.data_option
@click.option("--encoder", type=click.Choice([each.value for each in Encoder]), default=_USUAL.design.encoder.value)
@click.option("--sparse", is_flag=True, help="Take measured points as a further input, as a flight gives them.")
@click.option("--loss", type=click.Choice([each.value for each in Loss]), default=_USUAL.loss.value)
@click.option(
    "--width",
    "width_px",
    type=click.IntRange(LEAST_WIDTH_PX, MOST_WIDTH_PX),
    default=_USUAL.design.width_px,
    help="Of a 4:3 picture as the network sees it. The depth is half as wide.",
)
@click.option("--steps", type=click.IntRange(1, 10_000_000), default=_USUAL.steps)
@click.option("--batch", type=click.IntRange(2, 256), default=_USUAL.batch, help="Pictures a step.")
@click.option("--from-scratch", is_flag=True, help="Start the encoder at random, and download nothing.")
@click.option("--frozen-encoder", is_flag=True, help="Train the decoder alone, which is several times as fast.")
@click.option("--reuse", type=click.IntRange(1, 16), default=_USUAL.reuse, help="Steps for each new batch.")
@click.option("--scenes", type=click.IntRange(1, 1000), default=shared.ROOMS, help="Of rooms, to render. 11 MB each.")
@work_option
@seed_option
@shared.force_option
def command(
    out: Path,
    data: Path | None,
    encoder: str,
    sparse: bool,
    loss: str,
    width_px: int,
    steps: int,
    batch: int,
    from_scratch: bool,
    frozen_encoder: bool,
    reuse: int,
    scenes: int,
    work_dir: Path,
    seed: int,
    force: bool,
) -> None:
    """Train depth from one picture. The same command carries on an interrupted run."""
    shared.check_weights_out(out, force=force)
    from app.training.depth.run import run_training  # Brings torch; --help need not wait.

    recipe = Recipe(
        design=Design(encoder=Encoder(encoder), sparse=sparse, width_px=width_px),
        loss=Loss(loss),
        steps=steps,
        batch=batch,
        pretrained=not from_scratch,
        frozen=frozen_encoder,
        reuse=reuse,
        seed=seed,
    )
    source = shared.source_of(data, work_dir, sparse=sparse, scenes=scenes)
    if data is None:
        click.echo(f"Rendering whichever scenes are not yet in {work_dir}.")
    run_training(recipe, source, out, work_dir, chosen_device(), click.echo)
    click.echo("Saved the weights, with their curve beside them. To fly with them, add to `meshpilot goto`:")
    click.echo(f'  --depth-weights "{out}"')
