"""`meshpilot train drones`: the detector of other drones."""

from pathlib import Path

import click

from app.cli import depth_options as shared
from app.cli.train_obstacles import out_option
from app.errors import MeshpilotError
from app.training.drones.recipe import Recipe


@click.command("drones")
@out_option
@click.option("--steps", type=click.IntRange(1, 10_000_000), default=Recipe.steps, show_default=True)
@click.option(
    "--scenes",
    type=click.IntRange(1, 1000),
    default=Recipe.scenes,
    show_default=True,
    help="To render as backgrounds. Each takes 12 MB.",
)
@shared.work_option
@shared.seed_option
def command(out_dir: Path, steps: int, scenes: int, work_dir: Path, seed: int) -> None:
    """Train the drone detector on simulator renders. The same command carries on an interrupted run."""
    from app.training.drones.run import run_training  # Brings torch; --help need not wait.

    trained = run_training(Recipe(steps, scenes, seed), out_dir, work_dir, shared.device(), click.echo)
    if trained.fault:
        raise MeshpilotError(
            f"The new weights were set aside as {trained.path}: {trained.fault}. "
            "Train with more --steps or another --out."
        )
    click.echo("Saved the weights, with their curve beside them. To fly with them, add:")
    click.echo(f'  --detector-weights "{trained.path}"')
