"""The options that set up a simulated drone, shared by the commands that start one."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from app.errors import BadInput
from app.sim.faults import parse_fault
from app.sim.options import DEFAULT_OPTIONS, Model, SimOptions

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--fault",
        multiple=True,
        metavar="NAME[@START[+SECONDS]]",
        help="What goes wrong with a simulated drone, in seconds from lift-off. May be repeated.",
    ),
    click.option(
        "--battery",
        type=click.FloatRange(1, 100),
        metavar="PCT",
        help="A simulated drone's charge on its first flight, if not full.",
    ),
    click.option(
        "--model",
        type=click.Choice([model.value for model in Model], case_sensitive=False),
        help="A simulated drone's kind: SDK 1.3, 2.0 or, if left out, 3.0.",
    ),
)


def add_sim_arguments(command: Command) -> Command:
    """Decorates a command, which then takes `fault`, `battery` and `model`. Each is false when it is left out."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def sim_options(args: Mapping[str, Any], flight: int = 0) -> SimOptions:
    """`args` holds a command's arguments by name. Raises BadInput for a fault that it cannot read."""
    battery_pct = args.get("battery") or DEFAULT_OPTIONS.battery_pct
    if not battery_pct > 0:
        raise BadInput("--battery is not a number. Give a charge from 1 to 100.")
    return SimOptions(
        model=Model(args.get("model") or DEFAULT_OPTIONS.model),
        fps=args.get("fps") or DEFAULT_OPTIONS.fps,
        battery_pct=battery_pct,
        faults=tuple(map(parse_fault, args.get("fault") or ())),
        flight=flight,
        rig=bool(args.get("rig")),
    )


def sim_argv(options: SimOptions) -> list[str]:
    """The arguments that give `meshpilot sim` the same options."""
    argv = [f"--model={options.model}", f"--fps={options.fps:g}", f"--battery={options.battery_pct}"]
    argv += ["--rig"] if options.rig else []
    return [*argv, f"--flight={options.flight}", *(f"--fault={fault}" for fault in options.faults)]
