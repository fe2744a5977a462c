"""`meshpilot train obstacles`: the CNN that tells whether the way is blocked in front of a rig's camera."""

from pathlib import Path

import click

from app.cli.options.device import chosen_device
from app.cli.options.new_file import check_new
from app.cli.options.training import force_option, out_option, scenes_option, seed_option, steps_option, work_option
from app.training.obstacles.recipe import Recipe


@click.command("obstacles")
@out_option
@click.option("--paper", is_flag=True, help="The paper's network as printed, which gives no distances.")
@steps_option(Recipe.steps)
@scenes_option(Recipe.scenes, each_mb=34)
@work_option
@seed_option
@force_option
def command(out_dir: Path, paper: bool, steps: int, scenes: int, work_dir: Path, seed: int, force: bool) -> None:
    """Train the rig's obstacle CNN on simulator renders. The same command carries on an interrupted run."""
    recipe = Recipe("paper" if paper else Recipe.variant, steps, scenes, seed)
    path = out_dir / ("obstacles-paper.safetensors" if paper else "obstacles.safetensors")
    check_new(path, force=force)
    from app.training.obstacles.run import run_training  # Brings torch; --help need not wait.

    tested = run_training(recipe, path, work_dir, chosen_device(), click.echo)
    click.echo(f"On {recipe.test_scenes} unseen scenes: {tested.describe()}")
    click.echo("Saved the weights, with their curve beside them. To fly with them, add to `meshpilot goto`:")
    click.echo(f'  --obstacle-weights "{path}"')
