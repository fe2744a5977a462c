"""The option that sends a command's independent tasks to a Dask cluster."""

import click

from app.settings import load_settings

scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    default=lambda: load_settings().scheduler,
    help="A Dask scheduler, tcp://HOST:PORT, whose workers measure depth maps and search tiles.",
)
