"""What the subcommands of `meshpilot train` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from app.settings import load_settings

out_option = click.option(
    "--out",
    "out_dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: load_settings().data_dir / "models",
    help="Folder for the weights and the curve.  [default: models/ in the data folder]",
)
work_option = click.option(
    "--work",
    "work_dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: load_settings().data_dir / "training",
    help="Folder for the renders and the checkpoints.  [default: training/ in the data folder]",
)
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
force_option = click.option("--force", is_flag=True, help="Replace the weights that are in --out.")


def steps_option(default: int) -> Callable[..., Any]:
    return click.option("--steps", type=click.IntRange(1, 10_000_000), default=default, show_default=True)


def scenes_option(default: int, each_mb: int, least: int = 1, most: int = 1000) -> Callable[..., Any]:
    note = f"To render and train on. Each takes {each_mb} MB."
    return click.option("--scenes", type=click.IntRange(least, most), default=default, show_default=True, help=note)
