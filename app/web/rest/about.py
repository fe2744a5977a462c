"""What the station offers: its defaults, checklists and simulated scenes."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Dict, Enum, Float, List, Nested, String

from app.geometry.flight_plan import HIGHEST_M, LOWEST_CEILING_M, TAKEOFF_CIRCLE_M
from app.geometry.goto_plan import DEFAULT_DETOUR_M, WIDEST_DETOUR_M, Sensing
from app.geometry.scan_plan import DEFAULT_STANDOFF_M, FURTHEST_STANDOFF_M, NEAREST_STANDOFF_M
from app.missions.back_ends import DEPTH_METHODS
from app.missions.goto_check import NARROWEST_DETOUR_M
from app.missions.plan_check import COARSEST_MM, FINEST_MM
from app.planning.grid import Search
from app.planning.rings import detail_at_mm
from app.station.checklist import CHECKLIST, GOTO_CHECKLISTS, GOTO_RESUME_CHECKLISTS, RESUME_CHECKLIST
from app.station.goto_request import USUAL_HEIGHT_M
from app.station.offered_back_ends import offered_trackers
from app.station.simulated_scenes import SCENES
from app.web.rest.area import area, station
from app.web.rest.fields import about

api = area("about", "Station")


class SceneOut(Schema):
    name = String(**about("Its drone is `sim:NAME`."))
    kind = String(**about("Of the mission that it is made for."))
    top_view_reach_m = Float(**about("From the middle of its top view to the edge."))
    ahead_m = Float(**about("For a scan: from take-off to the target's middle."))
    region_radius_m = Float(**about("For a scan: of the default region."))
    sensing = Enum(Sensing, by_value=True, **about("For a Go to: the way of sensing that it is made for."))
    goals_m = List(List(Float()), **about("For a Go to: goals that can be reached."))


class StationOut(Schema):
    checklist = List(String(), **about("What the operator confirms before a scan."))
    resume_checklist = List(String(), **about("What the operator confirms before resuming one."))
    goto_checklists = Dict(String(), List(String()), **about("Those before a Go to, by its `sensing`."))
    goto_resume_checklists = Dict(String(), List(String()), **about("Those before flying one again."))
    standoff_m = Float(**about("The default."))
    detail_mm = Float(**about("What one pixel covers at the default stand-off."))
    ceiling_m = Float(**about("The default."))
    detour_m = Float(**about("The default."))
    goal_height_m = Float(**about("A usual height for a goal."))
    limits = Dict(String(), List(Float()), **about("The least and the most of each of a plan's numbers."))
    takeoff_circle_m = Float(**about("The radius round take-off that must be clear."))
    scenes = List(Nested(SceneOut))
    trackers = List(String(), **about("What a scan or an import may name as its `tracker`."))
    depth_methods = List(String(), **about("What it may name as its `depth`."))
    searches = List(String(), **about("What a Go to may name as its `search`. The first is the default."))


@api.get("/station")
@api.output(StationOut)
def describe_station() -> dict[str, Any]:
    """The checklists, the defaults, the back ends and the simulated scenes."""
    settings = station().settings
    return {
        "checklist": CHECKLIST,
        "resume_checklist": RESUME_CHECKLIST,
        "goto_checklists": GOTO_CHECKLISTS,
        "goto_resume_checklists": GOTO_RESUME_CHECKLISTS,
        "standoff_m": DEFAULT_STANDOFF_M,
        "detail_mm": detail_at_mm(DEFAULT_STANDOFF_M),
        "ceiling_m": settings.ceiling_m,
        "detour_m": DEFAULT_DETOUR_M,
        "goal_height_m": USUAL_HEIGHT_M,
        "limits": {
            "standoff_m": [NEAREST_STANDOFF_M, FURTHEST_STANDOFF_M],
            "detail_mm": [FINEST_MM, COARSEST_MM],
            "height_m": [0, HIGHEST_M],
            "ceiling_m": [LOWEST_CEILING_M, HIGHEST_M],
            "detour_m": [NARROWEST_DETOUR_M, WIDEST_DETOUR_M],
        },
        "takeoff_circle_m": TAKEOFF_CIRCLE_M,
        "scenes": list(SCENES.values()),
        "trackers": offered_trackers(settings),
        "searches": list(Search),
        "depth_methods": DEPTH_METHODS,
    }
