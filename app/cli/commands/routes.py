"""`meshpilot routes`."""

from dataclasses import replace
from pathlib import Path

import click

from app.cli.options.new_file import check_new, write_new
from app.errors import BadInput
from app.formats.mission.folder import RECORD_DIR
from app.formats.record.flight_record import flight_dirs, read_scan
from app.formats.routes import ROUTES_FILE, RouteFormat, read_routes
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.roles import region_from
from app.formats.sites.scan_site import faults_in_file, site_with_settings
from app.geometry.aircraft import PALM_SIZED, with_gps
from app.geometry.geodesy import Takeoff
from app.geometry.scan_plan import ScanPlan
from app.geometry.survey_plan import HIGHEST_SURVEY_M
from app.missions.export.routes import RouteFile, scan_route_files, survey_route_files
from app.missions.scan.flown_scan import FlownScan
from app.planning.blind.rings import LOWEST_ON_REQUEST_M, NEAREST_M
from app.planning.blind.survey import has_work

_PATH = click.Path(path_type=Path)
_FORMAT = click.Choice([each.value for each in RouteFormat], case_sensitive=False)
_BLIND = "These apps see nothing. Check the route on their map, and that it clears every tree, wire and rise of ground."


def _metres(text: str) -> float:
    if not 0 < (metres := float(text)) <= HIGHEST_SURVEY_M:
        raise ValueError(f"Give more than 0 and at most {HIGHEST_SURVEY_M:g} m.")
    return metres


@click.command("routes")
@click.argument("source", metavar="SOURCE", type=_PATH)
@click.option("--format", "formats", multiple=True, type=_FORMAT, help="May be repeated. Left out, all four.")
@click.option("--out", type=_PATH, metavar="DIR", help="Where they go. Left out, routes/ in or beside SOURCE.")
@click.option("--drone", type=int, metavar="N", help="Of a survey. Left out, each one.")
@click.option("--height", type=_metres, metavar="M", help="Of a scan's target. Left out, the plan's, or 8.")
@click.option("--standoff", type=_metres, metavar="M", help=f"From a scan's target. It is at least {NEAREST_M:g}.")
@click.option(
    "--lowest",
    type=_metres,
    metavar="M",
    help=f"A scan's lowest ring, {LOWEST_ON_REQUEST_M:g} or more, if all is clear from there up. [default: 10 to 15]",
)
@click.option("--ceiling", type=_metres, metavar="M", help="Of a scan, above take-off. Left out, the plan's.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
def command(
    source: Path,
    formats: tuple[str, ...],
    out: Path | None,
    drone: int | None,
    height: float | None,
    standoff: float | None,
    lowest: float | None,
    ceiling: float | None,
    force: bool,
) -> None:
    """Write routes for QGroundControl, Mission Planner and Litchi, and as KML.

    SOURCE is a survey's folder, a scan's folder, or the region file of a scan.
    """
    if not source.exists():
        raise BadInput(f"There is no {source}. Give a survey's or a scan's folder, or a region file.")
    source = source.parent if source.name == ROUTES_FILE else source
    chosen = list(dict.fromkeys(map(RouteFormat, formats))) or list(RouteFormat)
    if (source / ROUTES_FILE).exists():
        if height or standoff or lowest or ceiling:
            raise BadInput(
                "--height, --standoff, --lowest and --ceiling are for a scan. Plan the survey again instead."
            )
        files = _survey_files(source, drone, chosen)
    elif drone is not None:
        raise BadInput(f"{source} is not a survey's folder. Leave out --drone.")
    else:
        plan, takeoff = _flown_scan(source) if source.is_dir() else _drawn_scan(source)
        plan = replace(plan, height_m=height or plan.height_m, standoff_m=standoff or plan.standoff_m)
        with faults_in_file(source):
            files = [file for each in chosen for file in scan_route_files(plan, takeoff, each, lowest, ceiling)]

    out = out or (source if source.is_dir() else source.parent) / "routes"
    for file in files:
        check_new(out / file.name, force=force)
    for file in files:
        write_new(out / file.name, file.content)
    click.echo(f"Written to {click.format_filename(out)}:")
    for file in files:
        click.echo(f"  {file.name:<{max(len(other.name) for other in files)}}  {file.notes[0]}")
    for note in (*files[0].notes[1:], _BLIND):
        click.echo(note)


def _survey_files(folder: Path, drone: int | None, formats: list[RouteFormat]) -> list[RouteFile]:
    stored = read_routes(folder / ROUTES_FILE)
    routes = [route for route in stored.routes if (has_work(route) if drone is None else route.drone == drone)]
    if not routes:
        whose = "any drone" if drone is None else f"drone {drone}"
        raise BadInput(f"{folder} has no route for {whose}. See the `drone` of each line in its {ROUTES_FILE}.")
    return [
        file
        for route in routes
        for each in formats
        for file in survey_route_files(route, stored.plan, stored.takeoff, each)
    ]


def _flown_scan(folder: Path) -> tuple[ScanPlan, Takeoff | None]:
    for flight_dir in reversed(flight_dirs(folder / RECORD_DIR)):
        if scan := FlownScan.from_json(read_scan(flight_dir)):
            return scan.plan, scan.takeoff
    raise BadInput(f"{folder} holds neither a survey's {ROUTES_FILE} nor a scan's record. Give a region file instead.")


def _drawn_scan(file: Path) -> tuple[ScanPlan, Takeoff]:
    with faults_in_file(file):
        drawing = read_drawing(file)
        if drawing.shapes and region_from(drawing, needs_takeoff=False).takeoff is None:
            raise BadInput(
                "There is no take-off point. For rings round a target, add a point named takeoff. "
                "For a survey of the area, run `meshpilot survey` and give its folder."
            )
        site = site_with_settings(drawing, with_gps(PALM_SIZED.camera, 0.0, gimbal=True))
    for warning in site.warnings:
        click.echo(f"Warning: {warning}")
    stored = site.settings
    standoff_m, ceiling_m = stored.standoff_m or NEAREST_M, stored.ceiling_m or HIGHEST_SURVEY_M
    return site.plan(standoff_m, stored.height_m, ceiling_m, ScanPlan.reserve_pct), site.takeoff
