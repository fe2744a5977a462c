"""What the station offers: its defaults and simulated scenes."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Dict, Enum, Float, Function, Integer, List, Nested, String

from app.drones.mavlink import MAVLINK
from app.drones.urls import is_autopilot
from app.flight.fleet.berths import PADS_APART_M
from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.geometry.buildings import SURE
from app.geometry.flight_plan import HIGHEST_M, LOWEST_CEILING_M
from app.geometry.goto_plan import DEFAULT_DETOUR_M, WIDEST_DETOUR_M, Sensing
from app.geometry.scan_plan import FURTHEST_STANDOFF_M
from app.geometry.survey_plan import HIGHEST_SURVEY_M, MAX_DRONES
from app.missions.back_ends.choice import DEPTH_METHODS
from app.missions.flying.aircraft import aircraft_of, default_ceiling_m
from app.missions.goto.check import NARROWEST_DETOUR_M
from app.missions.scan.check import detail_range_mm
from app.missions.survey.job import DEFAULT_HEIGHT_M, DEFAULT_MINUTES
from app.planning.grid import Search
from app.station.plans.goto_request import USUAL_HEIGHT_M
from app.station.plans.offered_back_ends import offered_trackers
from app.station.plans.survey_request import USUAL_DRONE_COUNT
from app.station.simulation.scenes import SCENES
from app.web.rest.area import area, station
from app.web.rest.schemas.fields import about
from app.web.rest.schemas.layouts import TakeoffOut

api = area("about", "Station")


class SceneOut(Schema):
    name = String(**about("Its drone is `sim:NAME`."))
    kind = String(**about("Of the mission that it is made for."))
    gps = Function(
        lambda scene: is_autopilot(f"sim:{scene.name}"),
        metadata={"type": "boolean", "description": "Its usual drone is a MAVLink one."},
    )
    top_view_reach_m = Float(**about("From the middle of its top view to the edge."))
    ahead_m = Float(**about("For a scan: from take-off to the target's middle."))
    region_radius_m = Float(**about("For a scan: of the default region."))
    sensing = Enum(Sensing, by_value=True, **about("For a Go to: the way of sensing that it is made for."))
    goals_m = List(List(Float()), **about("For a Go to: goals that can be reached."))
    area_m = List(List(Float()), **about("For a survey: the default area, from take-off."))
    origin = Nested(TakeoffOut, **about("For a survey: the default take-off point."))


class DefaultsOut(Schema):
    standoff_m = Float()
    detail_mm = Float(**about("What one pixel covers at that stand-off."))
    ceiling_m = Float()
    takeoff_circle_m = Float(**about("The radius round take-off that must be clear."))
    limits = Dict(String(), List(Float()), **about("The least and the most of each of a plan's numbers."))


class SurveyDefaultsOut(Schema):
    drone_count = Integer()
    most_drones = Integer()
    minutes = Float()
    height_m = Float()
    ceiling_m = Float()
    pad_spacing_m = Float(**about("Between take-off points that are presumed to lie in a row."))
    sure = Float(**about("A building of lower confidence is doubtful."))


class StationOut(DefaultsOut):
    """The defaults are a Tello's."""

    with_gps = Nested(DefaultsOut, **about("Those of a scan or a Go to by a MAVLink drone."))
    survey = Nested(SurveyDefaultsOut)
    detour_m = Float(**about("The default."))
    goal_height_m = Float(**about("A usual height for a goal."))
    scenes = List(Nested(SceneOut))
    trackers = List(String(), **about("What a scan or an import may name as its `tracker`."))
    depth_methods = List(String(), **about("What it may name as its `depth`."))
    searches = List(String(), **about("What a Go to may name as its `search`. The first is the default."))


@api.get("/station")
@api.output(StationOut)
def describe_station() -> dict[str, Any]:
    """The defaults, the back ends and the simulated scenes."""
    return {
        **_defaults(PALM_SIZED),
        "with_gps": _defaults(aircraft_of(MAVLINK)),
        "survey": {
            "drone_count": USUAL_DRONE_COUNT,
            "most_drones": MAX_DRONES,
            "minutes": DEFAULT_MINUTES,
            "height_m": DEFAULT_HEIGHT_M,
            "ceiling_m": HIGHEST_SURVEY_M,
            "pad_spacing_m": PADS_APART_M,
            "sure": SURE,
        },
        "detour_m": DEFAULT_DETOUR_M,
        "goal_height_m": USUAL_HEIGHT_M,
        "scenes": list(SCENES.values()),
        "trackers": offered_trackers(station().settings),
        "searches": list(Search),
        "depth_methods": DEPTH_METHODS,
    }


def _defaults(aircraft: Aircraft) -> dict[str, Any]:
    return {
        "standoff_m": aircraft.default_standoff_m,
        "detail_mm": aircraft.detail_at_mm(aircraft.default_standoff_m),
        "ceiling_m": default_ceiling_m(aircraft, station().settings),
        "takeoff_circle_m": aircraft.takeoff_circle_m,
        "limits": {
            "standoff_m": [aircraft.nearest_standoff_m, FURTHEST_STANDOFF_M],
            "detail_mm": detail_range_mm(aircraft),
            "height_m": [0, HIGHEST_M],
            "ceiling_m": [LOWEST_CEILING_M, HIGHEST_SURVEY_M if aircraft.gps else HIGHEST_M],
            "detour_m": [NARROWEST_DETOUR_M, WIDEST_DETOUR_M],
        },
    }
