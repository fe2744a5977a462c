"""`meshpilot scan`."""

from contextlib import closing
from pathlib import Path
from typing import Literal

import click

from app.cli.back_end_options import add_back_end_options
from app.cli.flight_console import FlightConsole
from app.cli.flight_options import ChosenDrone, add_flight_options
from app.cli.last_line import last_line
from app.errors import BadInput
from app.flight.event_handler import StepMode
from app.formats.regions import Site, circle_region, faults_in_file, faults_on_map, read_site
from app.geometry.geodesy import NOWHERE
from app.geometry.scan_plan import DEFAULT_STANDOFF_M, ScanPlan
from app.missions.back_ends import BackEnds
from app.missions.plan_check import check_plan, chosen_standoff_m
from app.missions.scan import scan
from app.missions.scan_job import ScanJob
from app.planning.patterns import Pattern
from app.settings import load_settings

_PATH = click.Path(path_type=Path)


@click.command("scan")
@click.option("--region", type=_PATH, metavar="FILE", help="GeoJSON, KML or KMZ, or a downloaded plan.")
@click.option("--target", metavar="X,Y,RADIUS", help="A circle in metres: X ahead of the drone, Y to its left.")
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="A new folder, or this same job's to finish.")
@click.option("--height", type=float, metavar="M", help="The target's rough height. Left out, it is found in flight.")
@click.option(
    "--standoff", type=float, metavar="M", help=f"From the target, 1.5 to 6. [default: {DEFAULT_STANDOFF_M:g}]"
)
@click.option("--detail", type=float, metavar="MM", help="Millimetres a pixel, in place of --standoff.")
@click.option("--ceiling", type=float, metavar="M", help="Above take-off, 1.5 to 30. [default: the setting, 6]")
@click.option(
    "--manual", is_flag=True, help="After the opening climb, wait for the operator's sticks from the station."
)
@click.option(
    "--pattern",
    type=click.Choice([pattern.value for pattern in Pattern]),
    default=Pattern.ADAPTIVE.value,
    show_default=True,
    help="Rings and then what they missed, or a fixed pattern to compare with.",
)
@add_back_end_options
@click.option("--planner", default="ddqn", show_default=True, metavar="NAME", help="ddqn, geometric or module:Class.")
@click.option("--planner-weights", type=_PATH, metavar="FILE", help="Weights in place of the planner's own.")
@click.option(
    "--steps",
    type=click.Choice([mode.value for mode in StepMode]),
    default=StepMode.SMOOTH.value,
    show_default=True,
    help="Follow the path on the sticks; one move and one turn a step; or the paper's turn, right, turn.",
)
@click.option(
    "--quality", type=click.Choice(["live", "final"]), default="final", show_default=True, help="Of the mesh."
)
@click.option("--closed", is_flag=True, help="Fill what was not seen, and mark it, so that the mesh is watertight.")
@add_flight_options
def command(
    region: Path | None,
    target: str | None,
    out: Path,
    height: float | None,
    standoff: float | None,
    detail: float | None,
    ceiling: float | None,
    manual: bool,
    pattern: str,
    back_ends: BackEnds,
    planner: str,
    planner_weights: Path | None,
    steps: str,
    quality: Literal["live", "final"],
    closed: bool,
    detector_weights: Path | None,
    drone: ChosenDrone,
    yes: bool,
) -> None:
    """Fly round a target and make its mesh. Ctrl-C lands the drone and keeps what was captured.

    If the scan ends early, fit a charged battery, put the drone back, and run the same command to fly on.
    """
    site = _site(region, target)
    plan = _plan(site, standoff, detail, height, ceiling)
    if region is not None:
        with faults_in_file(region), faults_on_map(site.takeoff):
            check_plan(plan)
    takeoff = site.takeoff if site.takeoff.on_earth else None
    flying = StepMode(steps), planner, planner_weights, drone.seed, drone.stepped
    job = ScanJob(
        drone.url, plan, *flying, quality, closed, takeoff, Pattern(pattern), manual, back_ends, detector_weights
    )
    drone.check()
    with closing(FlightConsole(confirmed=yes)) as console:
        for line in (*site.notes, *(f"Warning: {warning}" for warning in site.warnings)):
            console.say(line)
        report = scan(job, out, drone.open, console)
        console.say(last_line(report, out))


def _site(file: Path | None, target: str | None) -> Site:
    if file is not None and target is None:
        return read_site(file)
    if file is None and target is not None:
        return Site(NOWHERE, circle_region(target))
    raise BadInput("A scan needs exactly one region. Give either --region FILE or --target X,Y,RADIUS.")


def _plan(
    site: Site, standoff_m: float | None, detail_mm: float | None, height_m: float | None, ceiling_m: float | None
) -> ScanPlan:
    """An option comes before the plan file's setting, and that before the default."""
    stored, settings = site.settings, load_settings()
    if standoff_m is None and detail_mm is None:
        standoff_m, detail_mm = stored.standoff_m, stored.detail_mm
    height_m = stored.height_m if height_m is None else height_m
    ceiling_m = next(each_m for each_m in (ceiling_m, stored.ceiling_m, settings.ceiling_m) if each_m is not None)
    return site.plan(chosen_standoff_m(standoff_m, detail_mm), height_m, ceiling_m, settings.reserve_pct)
