"""--metres-per-pixel, for pictures from above."""

from collections.abc import Callable
from typing import Any

import click

from app.errors import BadInput
from app.geometry.buildings import COARSEST_M, FINEST_M


def pixel_size_option(otherwise: str) -> Callable[..., Any]:
    note = f"A pixel's size on the ground, for pictures that do not say it.  [default: {otherwise}]"
    return click.option("--metres-per-pixel", type=float, metavar="M", callback=_checked, help=note)


def _checked(_context: click.Context, _option: click.Parameter, metres: float | None) -> float | None:
    if metres is not None and not FINEST_M <= metres <= COARSEST_M:
        raise BadInput(
            f"Buildings cannot be outlined at {metres:g} m a pixel. Give --metres-per-pixel from {FINEST_M:g} to "
            f"{COARSEST_M:g}, such as 0.1 for 10 cm."
        )
    return metres
