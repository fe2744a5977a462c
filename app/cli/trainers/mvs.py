"""`meshpilot train mvs`: CDS-MVSNet, which finds depth from several views."""

from pathlib import Path

import click

from app.cli.options.device import chosen_device
from app.cli.options.new_file import check_new
from app.cli.options.training import force_option, out_option, scenes_option, seed_option, work_option
from app.errors import MeshpilotError
from app.training.mvs.recipe import Recipe


@click.command("mvs")
@out_option
@click.option(
    "--minutes",
    type=click.IntRange(1, 7 * 24 * 60),
    default=Recipe.minutes,
    show_default=True,
    help="How long to train, after the rendering.",
)
@scenes_option(Recipe.scenes, each_mb=43, most=200)
@work_option
@seed_option
@force_option
def command(out_dir: Path, minutes: int, scenes: int, work_dir: Path, seed: int, force: bool) -> None:
    """Train CDS-MVSNet on simulator renders. The same command carries on an interrupted run."""
    check_new(out_dir / "cds-mvsnet.safetensors", force=force)
    from app.training.mvs.run import run_training  # Brings torch; --help need not wait.

    device = chosen_device()
    click.echo(f"Training for {minutes} min on the {'CPU' if device == 'cpu' else 'GPU'}.")
    trained = run_training(Recipe(minutes, scenes, seed), out_dir, work_dir, device, click.echo)
    if trained.fault:
        raise MeshpilotError(
            f"The new weights were set aside as {trained.path}: {trained.fault}. "
            "Train with more --minutes or another --out."
        )
    click.echo(f"Saved the weights of step {trained.kept.steps:,}, with their curve beside them. To use them, add:")
    click.echo(f'  --depth cds-mvsnet --depth-weights "{trained.path}"')
