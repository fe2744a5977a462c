"""`meshpilot scan`."""

from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Literal

import click

from app.cli.console.flight import FlightConsole
from app.cli.console.last_line import last_line
from app.cli.options.back_ends import add_back_end_options
from app.cli.options.flight import ChosenDrone, add_flight_options
from app.cli.options.placing import Placing, place
from app.errors import BadInput
from app.flight.steering.event_handler import StepMode
from app.formats.sites.drawing import Drawing
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.geojson import from_geojson
from app.formats.sites.scan_site import Site, circle_region, faults_in_file, faults_on_map, site_with_settings
from app.geometry.scan_plan import DEFAULT_STANDOFF_M, ScanPlan
from app.missions.back_ends.choice import BackEnds
from app.missions.flying.aircraft import default_ceiling_m
from app.missions.scan.check import check_plan, chosen_standoff_m
from app.missions.scan.job import ScanJob
from app.missions.scan.run import flown_scan, scan
from app.planning.scan.patterns import Pattern
from app.settings import load_settings
from app.station.plans.checklist import checklist_for

_PATH = click.Path(path_type=Path)


@click.command("scan")
@click.option("--region", type=_PATH, metavar="FILE", help="GeoJSON, KML or KMZ, or a downloaded plan.")
@click.option("--target", metavar="X,Y,RADIUS", help="A circle in metres: X ahead of the drone, Y to its left.")
@click.option("--survey", type=_PATH, metavar="DIR", help="A survey's folder, with --building.")
@click.option("--building", type=int, metavar="K", help="The number of a building in that survey's report.")
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="A new folder, or this same job's to finish.")
@click.option("--height", type=float, metavar="M", help="The target's rough height. Left out, it is found in flight.")
@click.option(
    "--standoff",
    type=float,
    metavar="M",
    help=f"From the target, up to 6. [default: {DEFAULT_STANDOFF_M:g}; with GPS 5]",
)
@click.option("--detail", type=float, metavar="MM", help="Millimetres a pixel, in place of --standoff.")
@click.option("--ceiling", type=float, metavar="M", help="Above take-off. [default: the setting, 6; with GPS 30]")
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
    survey: Path | None,
    building: int | None,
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
    """Fly round a target and make its mesh. Ctrl-C lands the drone, or brings a ferried one home, and keeps its work.

    If the scan ends early, fit a charged battery, put the drone back, and run the same command to fly on.
    """
    if [region, target, survey].count(None) != 2 or (survey is None) != (building is None):
        raise BadInput(
            "A scan needs exactly one region. "
            "Give either --region FILE or --target X,Y,RADIUS, or --survey DIR with --building K."
        )
    in_file, flown = partial(faults_in_file, region) if region else nullcontext, flown_scan(out)
    with in_file():
        drawing = _drawing(region, survey, building)
    placing = place(drone, drawing, (flown.plan.aircraft, flown.plan.gps) if flown else None)
    with in_file():
        site = _site(drawing, target, placing)
    plan, drone = _plan(site, standoff, detail, height, ceiling), placing.drone
    with in_file(), faults_on_map(site.takeoff):
        check_plan(plan)
    takeoff = site.takeoff if site.takeoff.on_earth else None
    flying = StepMode(steps), planner, planner_weights, drone.seed, drone.stepped
    making = back_ends, detector_weights, placing.digest, drone.kind
    job = ScanJob(drone.url, plan, *flying, quality, closed, takeoff, Pattern(pattern), manual, *making)
    drone.check()
    ferry_m = float(plan.ferry_way_m[0, 2]) if plan.is_ferried else None
    checklist = partial(checklist_for, "scan", gps=plan.aircraft.gps, ferry_height_m=ferry_m)
    with closing(FlightConsole(yes, checklist)) as console:
        for line in (*site.notes, *(f"Warning: {warning}" for warning in site.warnings)):
            console.say(line)
        report = scan(job, out, drone.set_up_for(plan).open, console)
        console.say(last_line(report, out))


def _drawing(file: Path | None, survey: Path | None, building: int | None) -> Drawing | None:
    if survey is None or building is None:
        return None if file is None else read_drawing(file)
    from app.missions.survey.scan_of import scan_region_in

    return from_geojson(scan_region_in(survey, building))


def _site(drawing: Drawing | None, target: str | None, placing: Placing) -> Site:
    if drawing is None:
        return Site(region_m=circle_region(target or "", placing.aircraft), aircraft=placing.aircraft)
    return site_with_settings(drawing, placing.aircraft, placing.located)


def _plan(
    site: Site, standoff_m: float | None, detail_mm: float | None, height_m: float | None, ceiling_m: float | None
) -> ScanPlan:
    """An option comes before the plan file's setting, and that before the default."""
    stored, aircraft = site.settings, site.aircraft
    if standoff_m is None and detail_mm is None:
        standoff_m, detail_mm = stored.standoff_m, stored.detail_mm
    height_m = stored.height_m if height_m is None else height_m
    ceiling_m = next(each for each in (ceiling_m, stored.ceiling_m, default_ceiling_m(aircraft)) if each is not None)
    standoff_m = chosen_standoff_m(standoff_m, detail_mm, aircraft)
    return site.plan(standoff_m, height_m, ceiling_m, load_settings().reserve_pct)
