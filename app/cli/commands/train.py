"""`meshpilot train`: makes weights like those of models/."""

import click

from app.cli.trainers import buildings, ddqn, depth, drones, ensemble, fusion, mvs, obstacles

_TRAINERS = (buildings, ddqn, depth, drones, ensemble, fusion, mvs, obstacles)


@click.group("train", no_args_is_help=False, commands=[trainer.command for trainer in _TRAINERS])
def command() -> None:
    """Train a network of models/."""
