"""`meshpilot train`: makes the weights of models/."""

import dataclasses
from pathlib import Path

import click

from app.cli.trainers import buildings as train_buildings
from app.cli.trainers import depth as train_depth
from app.cli.trainers import drones as train_drones
from app.cli.trainers import ensemble as train_ensemble
from app.cli.trainers import fusion as train_fusion
from app.cli.trainers import obstacles as train_obstacles
from app.errors import MeshpilotError
from app.resources import resource_path
from app.settings import load_settings
from app.training.mvs.recipe import Recipe as MvsRecipe
from app.training.recipe import PAPER_RECIPE, EpsilonDecay, Recipe

_out_option = click.option(
    "--out",
    "out_dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the weights and the curve.  [default: models/ in a checkout, else models/ in the data folder]",
)


_OTHERS = (train_depth, train_ensemble, train_obstacles, train_fusion, train_drones, train_buildings)


@click.group("train", no_args_is_help=False, commands=[module.command for module in _OTHERS])
def command() -> None:
    """Train a network of models/."""


@command.command()
@click.option("--paper", is_flag=True, help="The paper's state, network, reward and Table 1. Takes over an hour.")
@_out_option
@click.option(
    "--steps",
    type=click.IntRange(min=1000),
    help=f"Environment steps.  [default: {Recipe.steps}, or {PAPER_RECIPE.steps} with --paper]",
)
@click.option(
    "--epsilon-decay",
    type=click.Choice([decay.value for decay in EpsilonDecay]),
    default=Recipe.epsilon_decay.value,
    show_default=True,
    help="From 1 to 0.01 over the run; or by the paper's 0.9992 each step (Algorithm 1) or episode (Table 1).",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=Recipe.seed, show_default=True)
def ddqn(paper: bool, out_dir: Path | None, steps: int | None, epsilon_decay: str, seed: int) -> None:
    """Train the planner that flies round a target."""
    from app.training.training_run import (
        VALIDATION_RUNS,
        Validated,
        run_training,
    )  # Brings torch; --help need not wait.

    recipe = PAPER_RECIPE if paper else Recipe()
    recipe = dataclasses.replace(
        recipe, steps=steps or recipe.steps, epsilon_decay=EpsilonDecay(epsilon_decay), seed=seed
    )

    def report(checked: Validated) -> None:
        click.echo(
            f"step {checked.steps:>9,} of {recipe.steps:,}: {VALIDATION_RUNS - checked.failures} of {VALIDATION_RUNS} "
            f"validation laps closed, RMS distance error {checked.rms_error_m:.2f} m"
        )

    click.echo(f"Training for {recipe.steps:,} steps.")
    path, kept = run_training(recipe, out_dir or _default_out_dir(), report)
    if kept.failures:
        raise MeshpilotError(
            f"The weights in {path} failed {kept.failures} of {VALIDATION_RUNS} validation laps: do not fly them. "
            "Train with more --steps or another --seed."
        )
    click.echo(f"Saved the weights of step {kept.steps:,}, with their learning curve beside them. To fly them, add:")
    click.echo(f'  --planner-weights "{path}"')


@command.command()
@_out_option
@click.option(
    "--minutes",
    type=click.IntRange(1, 7 * 24 * 60),
    default=MvsRecipe.minutes,
    show_default=True,
    help="How long to train, after the rendering.",
)
@click.option(
    "--scenes",
    type=click.IntRange(1, 200),
    default=MvsRecipe.scenes,
    show_default=True,
    help="How many scenes to render. Each takes 43 MB.",
)
@click.option(
    "--work",
    "work_dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the renders and the checkpoints.  [default: training/ in the data folder]",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=MvsRecipe.seed, show_default=True)
def mvs(out_dir: Path | None, minutes: int, scenes: int, work_dir: Path | None, seed: int) -> None:
    """Train CDS-MVSNet on simulator renders. The same command carries on an interrupted run."""
    from app.depth.stereo.gpu import best_device, device_warnings
    from app.training.mvs.run import run_training  # Brings torch; --help need not wait.

    device = best_device()
    for warning in device_warnings():
        click.echo(warning, err=True)
    click.echo(f"Training for {minutes} min on the {'CPU' if device == 'cpu' else 'GPU'}.")
    folders = out_dir or _default_out_dir(), work_dir or load_settings().data_dir / "training"
    trained = run_training(MvsRecipe(minutes, scenes, seed), *folders, device, click.echo)
    if trained.fault:
        raise MeshpilotError(
            f"The new weights were set aside as {trained.path}: {trained.fault}. "
            "Train with more --minutes or another --out."
        )
    click.echo(f"Saved the weights of step {trained.kept.steps:,}, with their curve beside them. To use them, add:")
    click.echo(f'  --depth cds-mvsnet --depth-weights "{trained.path}"')


def _default_out_dir() -> Path:
    models = resource_path("models")
    in_checkout = (models.parent / "pyproject.toml").is_file()
    return models if in_checkout else load_settings().data_dir / "models"
