"""`meshpilot train drones`: the detector of other drones."""

from pathlib import Path

import click

from app.cli.options.device import chosen_device
from app.cli.options.new_file import check_new
from app.cli.options.training import force_option, out_option, scenes_option, seed_option, steps_option, work_option
from app.errors import MeshpilotError
from app.training.drones.recipe import Recipe


@click.command("drones")
@out_option
@steps_option(Recipe.steps)
@scenes_option(Recipe.scenes, each_mb=12)
@work_option
@seed_option
@force_option
def command(out_dir: Path, steps: int, scenes: int, work_dir: Path, seed: int, force: bool) -> None:
    """Train the drone detector on simulator renders. The same command carries on an interrupted run."""
    check_new(out_dir / "drone-detector.safetensors", force=force)
    from app.training.drones.run import run_training  # Brings torch; --help need not wait.

    trained = run_training(Recipe(steps, scenes, seed), out_dir, work_dir, chosen_device(), click.echo)
    if trained.fault:
        raise MeshpilotError(
            f"The new weights were set aside as {trained.path}: {trained.fault}. "
            "Train with more --steps or another --out."
        )
    click.echo("Saved the weights, with their curve beside them. To fly with them, add:")
    click.echo(f'  --detector-weights "{trained.path}"')
