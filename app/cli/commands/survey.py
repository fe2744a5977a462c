"""`meshpilot survey`."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import shapely

from app.cli.console.last_line import last_line
from app.cli.console.survey import SurveyConsole
from app.cli.options.cluster import scheduler_option
from app.cli.options.flight import ChosenFleet, add_fleet_options
from app.drones.kinds import mavlink_kind
from app.drones.simulated import SIMULATED_ORIGIN
from app.drones.urls import SimulatedDrone
from app.errors import BadInput
from app.formats.routes import ROUTES_FILE
from app.formats.sites.roles import Marker
from app.formats.sites.survey_site import SurveySite
from app.formats.survey.buildings_file import BUILDINGS_FILE, read_buildings
from app.geometry.geodesy import Origin
from app.geometry.survey_plan import HIGHEST_SURVEY_M, MAX_DRONES, Gain
from app.missions.flying.run import FleetOpener
from app.missions.survey.area_file import parse_takeoff, read_area
from app.missions.survey.check import Layout
from app.missions.survey.job import DEFAULT_HEIGHT_M, DEFAULT_MINUTES, LOWEST_M, SurveyJob
from app.missions.survey.run import fly_survey, plan_survey
from app.runtime.cluster import open_cluster
from app.settings import load_settings

_PATH = click.Path(path_type=Path, readable=False)
_AT_THE_SCENE_M = 200.0
_STEPPED_FPS, _LIVE_FPS = 2, 4  # Of a simulated camera. The spotter takes one picture a second.


@click.command("survey")
@click.argument("area", type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="A new folder, or this same job's to fly on.")
@click.option("--drones", type=click.IntRange(1, MAX_DRONES), metavar="N", help="Only plan, for so many drones.")
@click.option(
    "--minutes", type=float, metavar="T", help=f"For each drone, until it is down. [default: {DEFAULT_MINUTES:g}]"
)
@click.option("--region", type=_PATH, metavar="FILE", help="Take-off, fence and no-fly zones: GeoJSON, KML or KMZ.")
@click.option("--buildings", type=_PATH, metavar="FILE", help="Your own outlines as GeoJSON, in place of finding them.")
@click.option("--takeoff", metavar="LON,LAT", help="Where the first drone stands. A real one's GPS overrules it.")
@click.option(
    "--height",
    type=float,
    metavar="M",
    help=f"Of the lowest drone, {LOWEST_M:g} or more above take-off. [default: {DEFAULT_HEIGHT_M:g}]",
)
@click.option(
    "--ceiling", type=float, metavar="M", help=f"For all, in the high pass too. [default: {HIGHEST_SURVEY_M:g}]"
)
@click.option(
    "--gain",
    type=click.Choice([gain.value for gain in Gain], case_sensitive=False),
    help="Look first at the surest buildings, or at the most doubtful. [default: confidence]",
)
@click.option("--building-weights", type=_PATH, metavar="FILE", help="A building detector in place of our own.")
@scheduler_option
@add_fleet_options
def command(
    area: Path,
    out: Path,
    drones: int | None,
    region: Path | None,
    buildings: Path | None,
    takeoff: str | None,
    minutes: float | None,
    height: float | None,
    ceiling: float | None,
    gain: str | None,
    building_weights: Path | None,
    scheduler: str | None,
    fleet: ChosenFleet,
    yes: bool,
) -> None:
    """Find an area's buildings, and send drones to look at them. AREA is a GeoTIFF, or GeoJSON, KML or KMZ.

    Give --drones N to plan, or --drone URL for each drone to fly. Ctrl-C brings them home, and a second
    one lands them where they are. If cells are left, fit charged batteries and run the same command.
    """
    if (drones is None) == (not fleet.urls):
        raise BadInput("Give either --drones N, to plan, or --drone URL for each drone, to fly.")
    site, picture = read_area(area, region)
    site = _with_takeoff(site, takeoff, fleet)
    stored = site.settings.model_dump(exclude_none=True) if site.settings.kind == "survey" else {}
    typed = {"minutes": minutes, "height_m": height, "ceiling_m": ceiling, "gain": gain}
    wishes: dict[str, Any] = {name: stored.get(name) if value is None else value for name, value in typed.items()}
    wishes["gain"] = wishes["gain"] and Gain(wishes["gain"])
    job = SurveyJob(
        site,
        fleet.kinds if drones is None else [mavlink_kind()] * drones,
        reserve_pct=load_settings().reserve_pct,
        buildings_deg=None if buildings is None else read_buildings(buildings),
        picture=picture,
        weights=building_weights,
        urls=fleet.urls,
        seed=fleet.seed,
        stepped=fleet.stepped,
        **{name: value for name, value in wishes.items() if value is not None},
    )
    inputs, cluster = _inputs_in(out, [area, region, buildings]), partial(open_cluster, scheduler)
    fleet.check()
    with closing(SurveyConsole(yes, job.kinds)) as console:
        if fleet.urls:
            report = fly_survey(job, out, partial(_opener, fleet), console, inputs, cluster)
        else:
            report = plan_survey(job, out, console, inputs, cluster)
        console.say(last_line(report, out))


def _with_takeoff(site: SurveySite, typed: str | None, fleet: ChosenFleet) -> SurveySite:
    """A simulated scene is put at the take-off point. An area that was drawn round its usual place leaves it there."""
    if typed is not None:
        return replace(site, takeoffs=(parse_takeoff(typed), *site.takeoffs[1:]))
    usual_deg = np.array([SIMULATED_ORIGIN.longitude_deg, SIMULATED_ORIGIN.latitude_deg])
    is_there = site.area_m.dwithin(shapely.Point(site.frame.to_mission(usual_deg[None])[0]), _AT_THE_SCENE_M)
    if is_there and not site.takeoffs and any(isinstance(drone.named, SimulatedDrone) for drone in fleet.drones):
        return replace(site, takeoffs=(Marker(usual_deg, SIMULATED_ORIGIN.heading_deg),))
    return site


def _opener(fleet: ChosenFleet, layout: Layout) -> FleetOpener:
    """Simulated drones are set out as the survey presumes, unless --pad says otherwise."""
    frame, plan, drones = layout.setup.frame, layout.setup.plan, []
    origin = Origin.at(frame, SIMULATED_ORIGIN.altitude_m)
    fps = _STEPPED_FPS if fleet.stepped else _LIVE_FPS
    for drone, berth in zip(fleet.drones, layout.berths, strict=True):
        options, (x_m, y_m) = drone.options.set_up_for(plan, plan.height_m), berth.pad.place_m
        if options.pad_m is None:
            options = replace(options, pad_m=(round(x_m, 3), round(y_m, 3)), pad_yaw_rad=berth.pad.yaw_rad or 0.0)
        drones.append(replace(drone, options=replace(options, fps=fps) if options.speaks_mavlink else options))
    return ChosenFleet(tuple(drones), origin).open


def _inputs_in(out: Path, paths: list[Path | None]) -> list[str]:
    """The names of those that lie in the folder. None may be one that the results would replace."""
    names = [path.name for path in paths if path is not None and path.resolve().parent == out.resolve()]
    if clashing := sorted({name.lower() for name in names} & {BUILDINGS_FILE, ROUTES_FILE}):
        raise BadInput(f"The results would replace {out / clashing[0]}. Give a copy of it, or another --out.")
    return names
