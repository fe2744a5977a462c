"""What the station offers: its defaults, checklists and simulated scenes."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Dict, Float, List, Nested, String

from app.geometry.flight_plan import HIGHEST_M, LOWEST_CEILING_M, TAKEOFF_CIRCLE_M
from app.geometry.scan_plan import DEFAULT_STANDOFF_M, FURTHEST_STANDOFF_M, NEAREST_STANDOFF_M
from app.missions.back_ends import DEPTH_METHODS
from app.missions.plan_check import COARSEST_MM, FINEST_MM
from app.planning.rings import detail_at_mm
from app.station.checklist import CHECKLIST, RESUME_CHECKLIST
from app.station.offered_back_ends import offered_trackers
from app.station.simulated_targets import SCENES
from app.web.rest.area import area, station
from app.web.rest.fields import about

api = area("about", "Station")


class SceneOut(Schema):
    name = String(**about("Its drone is `sim:NAME`."))
    ahead_m = Float(**about("From take-off to the target's middle."))
    region_radius_m = Float(**about("Of the default region."))


class StationOut(Schema):
    checklist = List(String(), **about("What the operator confirms before a flight."))
    resume_checklist = List(String(), **about("What the operator confirms before resuming one."))
    standoff_m = Float(**about("The default."))
    detail_mm = Float(**about("What one pixel covers at the default stand-off."))
    ceiling_m = Float(**about("The default."))
    limits = Dict(String(), List(Float()), **about("The least and the most of each of a plan's numbers."))
    takeoff_circle_m = Float(**about("The radius round take-off that must be clear."))
    scenes = List(Nested(SceneOut))
    trackers = List(String(), **about("What a scan or an import may name as its `tracker`."))
    depth_methods = List(String(), **about("What it may name as its `depth`."))


@api.get("/station")
@api.output(StationOut)
def describe_station() -> dict[str, Any]:
    """The checklists, the defaults, the back ends and the simulated scenes."""
    settings = station().settings
    return {
        "checklist": CHECKLIST,
        "resume_checklist": RESUME_CHECKLIST,
        "standoff_m": DEFAULT_STANDOFF_M,
        "detail_mm": detail_at_mm(DEFAULT_STANDOFF_M),
        "ceiling_m": settings.ceiling_m,
        "limits": {
            "standoff_m": [NEAREST_STANDOFF_M, FURTHEST_STANDOFF_M],
            "detail_mm": [FINEST_MM, COARSEST_MM],
            "height_m": [0, HIGHEST_M],
            "ceiling_m": [LOWEST_CEILING_M, HIGHEST_M],
        },
        "takeoff_circle_m": TAKEOFF_CIRCLE_M,
        "scenes": list(SCENES.values()),
        "trackers": offered_trackers(settings),
        "depth_methods": DEPTH_METHODS,
    }
