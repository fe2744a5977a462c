"""What a Go to leaves: the map that it made, and its path on it."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Enum, Float, List, Nested, String
from flask import Response
from shapely import Polygon

from app.errors import NotFound
from app.formats.mission.folder import RECORD_DIR
from app.formats.mission.journey import JOURNEY_FILE, Journey
from app.formats.record.flight_record import flight_dirs
from app.geometry.geodesy import NOWHERE
from app.messages import Junction
from app.station.plans.goto_request import GotoRequest
from app.station.plans.layout import zone_outlines
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.schemas.fields import about, nothing_when
from app.web.rest.schemas.layouts import BoundsOut

api = area("journey", "Review")


class FloorPlanOut(Schema):
    origin_m = List(Float(), **about("Cell (i, j) starts at x = origin_m[0] + i cell_m, y = origin_m[1] + j cell_m."))
    cell_m = Float()
    rows = List(String(), **about("Row i has a digit for each j: 0 unknown, 1 free, 2 occupied."))


class KeyPointOut(Schema):
    kind = Enum(Junction, by_value=True)
    place_m = List(Float(), **about("x and y."))
    openings_rad = List(Float(), **about("The yaws in which a way leads on."))


class MapOut(BoundsOut):
    goal_m = List(Float())
    path_m = List(List(Float()), **about("Where the drone believed itself to be, as [x, y, z]."))
    key_points = List(Nested(KeyPointOut))
    floor_plan = Nested(FloorPlanOut, allow_none=True, **about("At the height of flight. Null if it mapped nothing."))


@api.get(f"{MISSION}/map")
@api.output(MapOut)
@api.doc(responses={**nothing_when("It has not flown"), 422: "The mission's journey.json is damaged"})
def get_map(mission_id: int) -> dict[str, Any] | Response:
    """A Go to's floor plan, path and key points. Until it has its results, they are those of its record so far."""
    mission = find_mission(mission_id)
    folder = station().missions.folder(mission)
    if mission.kind != GotoRequest.kind and not (folder / JOURNEY_FILE).exists():  # A command's comes as an import.
        raise NotFound(f"Mission {mission_id} is no Go to, so it has no map.")
    journeys = map(Journey.load, [*flight_dirs(folder / RECORD_DIR)[-1:], folder])
    if (journey := next((each for each in journeys if each and each.path_m), None)) is None:
        return Response(status=204)
    zones_m = [Polygon(outline, holes) for outline, *holes in journey.no_fly_m]
    return {**vars(journey), "takeoff": journey.takeoff or NOWHERE, "no_fly_m": zone_outlines(zones_m)}
