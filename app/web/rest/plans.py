"""Plans: tried as the user edits, read from files, and saved."""

import io
from typing import Any

from flask import Response, request, send_file

from app.errors import BadInput, NotFound
from app.formats.file_names import download_name
from app.formats.sites.drawing_file import MAX_BYTES, parse_drawing
from app.formats.sites.plan_file import PlanSettings, plan_file, settings_from
from app.formats.sites.roles import region_from
from app.station.plans.kinds import FLIGHT_KINDS, request_of
from app.station.plans.layout import Layout
from app.store.models import Mission
from app.store.plans import SavedPlan, SavedPlans
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.schemas.fields import PageIn, page_of, without_passwords
from app.web.rest.schemas.layouts import ChecklistOut, CheckOut, LayoutOut
from app.web.rest.schemas.plans import Draft, RegionFileIn, RegionOut, SavedPlanIn, SavedPlanOut

api = area("plans", "Plans")
_PLAN = "/plans/<int(max=999999999):plan_id>"
_GEOJSON = "application/geo+json"
_PLAN_FILE: dict[Any, Any] = {200: {"description": "The plan", "content": {_GEOJSON: {"schema": {"type": "object"}}}}}
_UNFLYABLE = {422: "Its plan cannot be flown with this station's settings"}
_FILE_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


@api.post("/plans/check")
@api.input(Draft)
@api.output(CheckOut)
def check_plan(json_data: dict[str, Any]) -> dict[str, Any]:
    """Get a plan's route, fence, checklist and what to expect, or its fault and where that is. Nothing flies."""
    try:
        asked = station().request_from(json_data)
        layout = asked.lay_out(station().settings)
    except BadInput as error:
        return {"plan": None, "fault": {"message": str(error), "place": error.detail.get("place")}, "checklist": []}
    return {"plan": layout, "fault": None, "checklist": asked.checklist(layout, again=False)}


@api.post("/regions")
@api.input(RegionFileIn, location="query")
@api.output(RegionOut)
@api.doc(extensions={"requestBody": _FILE_BODY})
def read_region(query_data: dict[str, Any]) -> dict[str, Any]:
    """Read a GeoJSON, KML or KMZ file, sent as the body. Nothing is stored."""
    request.max_content_length = MAX_BYTES + 1  # A chunked body is cut off here, and is then seen to be too large.
    drawing = parse_drawing(request.get_data(), query_data["name"])
    settings = settings_from(drawing.stored)
    is_survey = (settings.kind if settings else query_data.get("kind")) == "survey"
    region = region_from(drawing, needs_takeoff=not is_survey, several_takeoffs=is_survey)
    if not (region.areas or region.takeoff or settings):
        raise BadInput("There is no polygon in it. Draw one round the target; a line or a point is not enough.")
    name = settings.name if settings else None
    return {"region": region.to_geojson(), "warnings": region.warnings, "name": name, "plan": settings}


@api.get(f"{MISSION}/plan")
@api.output(LayoutOut)
@api.doc(responses=_UNFLYABLE)
def get_mission_plan(mission_id: int) -> Layout[Any]:
    """A flight's region or goal, with its fence, zones and route. A survey's routes are as it flew them."""
    return layout_of(find_mission(mission_id))


@api.get(f"{MISSION}/checklist")
@api.output(ChecklistOut)
@api.doc(responses=_UNFLYABLE)
def get_resume_checklist(mission_id: int) -> dict[str, Any]:
    """What to confirm before the mission is resumed."""
    layout = layout_of(mission := find_mission(mission_id))
    return {"checklist": request_of(mission).checklist(layout, again=True)}


@api.get("/plans")
@api.input(PageIn, location="query")
@api.output(page_of(SavedPlanOut))
def list_plans(query_data: dict[str, int]) -> dict[str, Any]:
    """The saved plans, newest first."""
    limit = query_data["limit"]
    found = _saved().newest(limit + 1, query_data.get("before"))
    return {"items": found[:limit], "next": found[limit - 1].id if len(found) > limit else None}


@api.post("/plans")
@api.input(SavedPlanIn)
@api.output(SavedPlanOut, status_code=201)
def save_plan(json_data: dict[str, Any]) -> SavedPlan:
    """Save a plan. It may be unfinished."""
    return _saved().save(None, **json_data)


@api.get(_PLAN)
@api.output(SavedPlanOut)
def get_plan(plan_id: int) -> SavedPlan:
    """A saved plan."""
    return _saved().get(plan_id)


@api.put(_PLAN)
@api.input(SavedPlanIn)
@api.output(SavedPlanOut)
def replace_plan(plan_id: int, json_data: dict[str, Any]) -> SavedPlan:
    """Save a plan over an old one."""
    return _saved().save(plan_id, **json_data)


@api.delete(_PLAN)
@api.output({}, status_code=204)
def delete_plan(plan_id: int) -> str:
    """Delete a saved plan. Missions that were flown from it keep their own copy."""
    _saved().delete(plan_id)
    return ""


@api.get(f"{_PLAN}/file")
@api.doc(responses=_PLAN_FILE)
def download_plan(plan_id: int) -> Response:
    """A saved plan as one GeoJSON file, which POST /regions and its command's `--region` read back."""
    saved = _saved().get(plan_id)
    settings = {key: value for key, value in without_passwords(saved.plan).items() if key in PlanSettings.model_fields}
    content = plan_file(saved.plan["region"], PlanSettings.model_validate(settings | {"name": saved.name}))
    name = download_name(saved.name, "plan.geojson")
    return send_file(io.BytesIO(content), _GEOJSON, as_attachment=True, download_name=name, conditional=False)


def layout_of(mission: Mission) -> Layout[Any]:
    if mission.kind not in FLIGHT_KINDS:
        raise NotFound(f"Mission {mission.id} was not flown, so it has no plan.")
    return request_of(mission).as_flown(station().missions.folder(mission), station().settings)


def _saved() -> SavedPlans:
    return SavedPlans(station().store)
