"""`meshpilot goto`."""

from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from app.cli.console.flight import GotoConsole
from app.cli.console.last_line import last_line
from app.cli.options.flight import ChosenDrone, add_flight_options
from app.cli.options.goal_text import parse_goal, with_goal_joined
from app.cli.options.placing import place
from app.cli.options.scene_hints import own_goals, scene_hints
from app.errors import BadInput
from app.formats.sites.bounds import Bounds
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.plan_file import PlanSettings, settings_from
from app.formats.sites.scan_site import bounds_with_settings, faults_in_file
from app.geometry.goto_plan import DEFAULT_DETOUR_M, WIDEST_DETOUR_M, GotoPlan, Sensing
from app.messages import Vector3
from app.missions.flying.aircraft import default_ceiling_m
from app.missions.goto.check import NARROWEST_DETOUR_M, check_goto, check_sensing
from app.missions.goto.job import GotoJob
from app.missions.goto.run import arrived_journey, goto
from app.planning.grid import Search
from app.settings import load_settings

_T = TypeVar("_T")
_PATH = click.Path(path_type=Path, readable=False)


class _GotoCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, with_goal_joined(args))


@click.command("goto", cls=_GotoCommand)
@click.option("--to", metavar="X,Y,Z", help="The goal in metres: X ahead of the drone, Y to its left, Z up.")
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="A new folder, or this same job's to fly again.")
@click.option(
    "--sensing",
    type=click.Choice([sensing.value for sensing in Sensing], case_sensitive=False),
    help="The drone's one camera, or the simulator's rig of four cameras and two LiDARs. [default: camera]",
)
@click.option(
    "--search",
    type=click.Choice([search.value for search in Search], case_sensitive=False),
    help="How one camera's path is found. [default: astar]",
)
@click.option(
    "--detour",
    type=float,
    metavar="M",
    help=f"How far it may stray from the straight line, {NARROWEST_DETOUR_M:g} to {WIDEST_DETOUR_M:g}, "
    f"if no fence is drawn. [default: {DEFAULT_DETOUR_M:g}]",
)
@click.option("--ceiling", type=float, metavar="M", help="Above take-off. [default: the setting, 6; with GPS 30]")
@click.option("--region", type=_PATH, metavar="FILE", help="Take-off, fence and no-fly zones: GeoJSON, KML or a plan.")
@click.option("--depth-weights", type=_PATH, metavar="FILE", help="A sparse-to-dense network in place of our own.")
@click.option("--obstacle-weights", type=_PATH, metavar="FILE", help="A rig's obstacle network in place of our own.")
@add_flight_options
def command(
    to: str | None,
    out: Path,
    sensing: str | None,
    search: str | None,
    detour: float | None,
    ceiling: float | None,
    region: Path | None,
    depth_weights: Path | None,
    obstacle_weights: Path | None,
    detector_weights: Path | None,
    drone: ChosenDrone,
    yes: bool,
) -> None:
    """Fly to a point through an unknown place, and land below it. Ctrl-C lands the drone where it is.

    If it does not arrive, carry the drone back to its take-off point, and run the same command to fly again.
    """
    in_file, arrived = partial(faults_in_file, region) if region else nullcontext, arrived_journey(out)
    with in_file():
        drawing = None if region is None else read_drawing(region)
        stored = (drawing and settings_from(drawing.stored)) or PlanSettings()
    goal_m, senses = _goal_m(to, stored, drone), Sensing(sensing or stored.sensing or Sensing.CAMERA)
    check_sensing(drone.url, senses)
    if senses is Sensing.RIG:
        drone = replace(drone, options=replace(drone.options, rig=True))
    placing = place(drone, drawing, (arrived.aircraft, arrived.gps) if arrived else None)
    drone, aircraft = placing.drone, placing.aircraft
    with in_file():
        bounds = bounds_with_settings(drawing, aircraft, placing.located) if drawing else Bounds(aircraft=aircraft)
    plan = _plan(bounds, goal_m if to else placing.as_drawn_m(goal_m), detour, ceiling)
    digest = placing.digest and f"{placing.digest} {goal_m}"
    check_goto(plan, senses, drone.options.battery_pct)
    takeoff = bounds.takeoff if bounds.takeoff.on_earth else None
    way = _search(search or (bounds.settings.search if senses is Sensing.CAMERA else None) or Search.ASTAR)
    weights = depth_weights, detector_weights, obstacle_weights
    job = GotoJob(drone.url, plan, senses, way, drone.seed, drone.stepped, takeoff, *weights, digest, drone.kind)
    drone.check()
    with closing(GotoConsole(yes, plan, senses)) as console:
        warnings = (f"Warning: {warning}" for warning in bounds.warnings)
        for line in (*bounds.notes, *warnings, *scene_hints(drone.named, plan.goal_m, senses)):
            console.say(line)
        console.say(last_line(goto(job, out, drone.set_up_for(plan).open, console), out))


def _goal_m(typed: str | None, stored: PlanSettings, drone: ChosenDrone) -> Vector3:
    if typed is not None:
        return parse_goal(typed)
    if stored.goal_m is None:
        mend = "Give --to X,Y,Z in metres ahead, to the left and up, like 8,-2,1.2."
        raise BadInput(f"A Go to needs a goal. {own_goals(drone.named) or mend}")
    x_m, y_m, z_m = stored.goal_m
    return x_m, y_m, z_m


def _plan(bounds: Bounds, goal_m: Vector3, detour_m: float | None, ceiling_m: float | None) -> GotoPlan:
    """An option comes before the plan file's setting, and that before the default."""
    stored, settings = bounds.settings, load_settings()
    detour_m = _first(detour_m, stored.detour_m, default=DEFAULT_DETOUR_M)
    ceiling_m = _first(ceiling_m, stored.ceiling_m, default=default_ceiling_m(bounds.aircraft))
    return bounds.goto_plan(goal_m, detour_m, ceiling_m, settings.reserve_pct)


def _first(*choices: _T | None, default: _T) -> _T:
    return next((choice for choice in choices if choice is not None), default)


def _search(name: str) -> Search:
    try:
        return Search(name)
    except ValueError:
        raise BadInput(f"The plan names the search {name!r}. Give --search one of {', '.join(Search)}.") from None
