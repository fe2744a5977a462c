"""Routes as files for other apps."""

import io
import json
from typing import Any

from apiflask import FileSchema, Schema
from apiflask.fields import Enum, Integer
from flask import Response, send_file

from app.formats.file_names import download_name
from app.formats.routes import RouteFormat
from app.station.plans.layout import Layout
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.plans import layout_of
from app.web.rest.schemas.fields import about
from app.web.rest.schemas.plans import Draft

api = area("routes", "Plans")
_BYTES = "application/octet-stream"


class RouteIn(Schema):
    format = Enum(RouteFormat, by_value=True, required=True)
    drone = Integer(load_default=1, **about("Of a survey, from 1."))


@api.post("/plans/route")
@api.input(RouteIn, location="query")
@api.input(Draft)
@api.output(FileSchema(), content_type=_BYTES)
def download_planned_route(query_data: dict[str, Any], json_data: dict[str, Any]) -> Response:
    """A plan's route, for another app to fly. The header `Meshpilot-Notes` is a JSON list of what to know."""
    request = station().request_from(json_data)
    return _send(request.lay_out(station().settings), json_data.get("name") or request.title, query_data)


@api.get(f"{MISSION}/route")
@api.doc(responses={422: "It has no route that another app can fly"})
@api.input(RouteIn, location="query")
@api.output(FileSchema(), content_type=_BYTES)
def download_route(mission_id: int, query_data: dict[str, Any]) -> Response:
    """The same of a mission: a survey's route as it was flown, or a scan's rings."""
    mission = find_mission(mission_id)
    return _send(layout_of(mission), mission.name, query_data)


def _send(layout: Layout[Any], name: str, asked: dict[str, Any]) -> Response:
    file = layout.route_file(asked["format"], asked["drone"])
    name = download_name(name, file.name)
    answer = send_file(io.BytesIO(file.content), _BYTES, as_attachment=True, download_name=name, conditional=False)
    answer.headers["Meshpilot-Notes"] = json.dumps(file.notes)
    return answer
