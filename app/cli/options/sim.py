"""The options that set up a simulated drone, shared by the commands that start one."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import click

from app.drones.simulated import SIMULATED_ORIGIN, default_model
from app.errors import BadInput
from app.geometry.geodesy import Origin
from app.sim.faults.catalogue import parse_fault
from app.sim.options import DEFAULT_OPTIONS, Model, SimOptions, lined_up

Command = TypeVar("Command", bound=Callable[..., Any])

SIM_ARGUMENTS = "fault", "battery", "model", "rtk", "pad"
_FARTHEST_PAD_M = 1000.0
_MOST_LATITUDE_DEG = 85.0
_OPTIONS = (
    click.option(
        "--fault",
        multiple=True,
        metavar="[DRONE:]NAME[@START[+SECONDS]]",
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
        help="A simulated drone's kind. If left out: ardupilot in the village, else tt (a Tello with SDK 3.0).",
    ),
    click.option("--rtk", is_flag=True, help="Give a simulated MAVLink drone a fix that is good to centimetres."),
    click.option(
        "--pad",
        multiple=True,
        metavar="X,Y[,YAW]",
        help="Where a simulated drone stands in its scene: metres, and degrees counter-clockwise from x. "
        "May be given for each drone.",
    ),
)


def add_sim_arguments(command: Command) -> Command:
    """Decorates a command, which then takes SIM_ARGUMENTS. Each is false when it is left out."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def sim_options(args: Mapping[str, Any], flight: int = 0, scene: str = "", index: int = 0) -> SimOptions:
    """For the drone at `index` in its fleet, from a command's arguments by name. Raises BadInput."""
    battery_pct = args.get("battery") or DEFAULT_OPTIONS.battery_pct
    if not battery_pct > 0:
        raise BadInput("--battery is not a number. Give a charge from 1 to 100.")
    if not (fps := args.get("fps") or DEFAULT_OPTIONS.fps) > 0:
        raise BadInput("--fps is not a number. Give 1 to 30 pictures a second.")
    pads = args.get("pad") or ()
    pad_m, pad_yaw_rad = _pad(pads[index if index < len(pads) else 0]) if pads else (None, 0.0)
    options = SimOptions(
        model=Model(args.get("model") or default_model(scene)),
        fps=fps,
        battery_pct=battery_pct,
        faults=tuple(map(parse_fault, args.get("fault") or ())),
        flight=flight,
        rig=bool(args.get("rig")),
        rtk=bool(args.get("rtk")),
        origin=_origin(args["origin"]) if args.get("origin") else SIMULATED_ORIGIN,
        pad_m=pad_m,
        pad_yaw_rad=pad_yaw_rad,
        failsafe_lands=bool(args.get("failsafe_lands")),
    )
    if options.rtk and not options.speaks_mavlink:
        raise BadInput("--rtk is for a MAVLink drone. Add --model ardupilot or --model px4.")
    return options


def sim_argv(options: SimOptions, others: Sequence[SimOptions] = ()) -> list[str]:
    """The arguments that give `meshpilot sim` the same options. The `others` of its fleet differ only in their pads."""
    origin = options.origin
    argv = [f"--model={options.model}", f"--fps={options.fps:g}", f"--battery={options.battery_pct}"]
    argv += [f"--origin={origin.longitude_deg},{origin.latitude_deg},{origin.heading_deg},{origin.altitude_m or 0}"]
    argv += ["--rig"] * options.rig + ["--rtk"] * options.rtk + ["--failsafe-lands"] * options.failsafe_lands
    if any(each.pad_m is not None or each.pad_yaw_rad for each in (options, *others)):
        for each in lined_up([replace(each, faults=()) for each in (options, *others)]):
            x_m, y_m = each.pad_m or (0, 0)
            argv += [f"--pad={x_m},{y_m},{math.degrees(each.pad_yaw_rad)}"]
    return [*argv, f"--flight={options.flight}", *(f"--fault={fault}" for fault in options.faults)]


def _pad(text: str) -> tuple[tuple[float, float], float]:
    numbers = _numbers(text, 0.0)
    if numbers is None or math.hypot(*numbers[:2]) > _FARTHEST_PAD_M:
        raise BadInput(f"Cannot put the pad at {text!r}. Write X,Y[,YAW] within {_FARTHEST_PAD_M:g} m, such as 30,-12.")
    x_m, y_m, yaw_deg = numbers
    return (x_m, y_m), math.radians(yaw_deg)


def _origin(text: str) -> Origin:
    numbers = _numbers(text, SIMULATED_ORIGIN.heading_deg, SIMULATED_ORIGIN.altitude_m or 0.0)
    if numbers is None or abs(numbers[0]) > 180 or abs(numbers[1]) > _MOST_LATITUDE_DEG or abs(numbers[3]) > 9000:
        raise BadInput(
            f"Cannot put the scene at {text!r}. Write LON,LAT[,HEADING[,ALTITUDE]] in degrees and metres, "
            f"within {_MOST_LATITUDE_DEG:g} degrees of the equator."
        )
    return Origin(*numbers)


def _numbers(text: str, *defaults: float) -> list[float] | None:
    """Two finite numbers, and as many more as there are defaults."""
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        return None
    is_sound = 2 <= len(numbers) <= 2 + len(defaults) and all(map(math.isfinite, numbers))
    return [*numbers, *defaults[len(numbers) - 2 :]] if is_sound else None
