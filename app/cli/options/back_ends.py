"""The options that choose a tracker and a depth method, and where that runs."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from app.cli.options.cluster import scheduler_option
from app.missions.back_ends.choice import DEFAULT_TRACKER, DEPTH_METHODS, TRACKERS, choose

_FILE = click.Path(path_type=Path, readable=False)
_OPTIONS = (
    click.option(
        "--tracker", metavar="NAME", help=f"{', '.join(TRACKERS)} or module:Class. [default: {DEFAULT_TRACKER}]"
    ),
    click.option("--tracker-weights", type=_FILE, metavar="FILE", help="droid.pth, or the file for your own class."),
    click.option(
        "--depth", metavar="NAME", help=f"{', '.join(DEPTH_METHODS)} or module:Class. [default: what measures best]"
    ),
    click.option("--depth-weights", type=_FILE, metavar="FILE", help="Weights in place of the depth method's own."),
    scheduler_option,
)


def add_back_end_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one argument, `back_ends`."""

    @wraps(command)
    def with_back_ends(
        tracker: str | None,
        tracker_weights: Path | None,
        depth: str | None,
        depth_weights: Path | None,
        scheduler: str | None,
        **others: Any,
    ) -> None:
        command(back_ends=choose(tracker, tracker_weights, depth, depth_weights, scheduler), **others)

    for option in reversed(_OPTIONS):
        option(with_back_ends)
    return with_back_ends
