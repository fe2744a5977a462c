"""The REST API. Each route is a thin door to the station."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apiflask import APIBlueprint, FileSchema, HTTPTokenAuth, abort
from flask import Response, current_app, send_file, url_for

from app.errors import BadInput
from app.formats.report import Report
from app.geometry.scan_plan import DEFAULT_STANDOFF_M, TAKEOFF_CIRCLE_M
from app.missions.scan_job import check_plan
from app.planning.rings import detail_at_mm
from app.station.checklist import CHECKLIST, RESUME_CHECKLIST
from app.station.layout import Layout, lay_out
from app.station.scan_request import ScanRequest, chosen_standoff_m, default_region
from app.station.simulated_targets import SCENES
from app.station.station import Station
from app.store.models import Mission, MissionStatus
from app.web.guard import WRONG_TOKEN, is_token
from app.web.schemas import LayoutOut, MissionIn, MissionOut, OrderIn, PlanIn, PlanOut, ResumeIn, StationOut

api = APIBlueprint("api", __name__, url_prefix="/api/v1", tag="Station")
_auth = HTTPTokenAuth()
_MISSION = "/missions/<int(max=999999999):mission_id>"


def _station() -> Station:
    return current_app.extensions["station"]


@_auth.verify_token
def _verify(token: str) -> bool:
    return is_token(token, _station().token)


@_auth.error_processor
def _refuse(_: Exception) -> tuple[dict[str, Any], int]:
    return {"message": WRONG_TOKEN, "detail": {}}, 401


@api.before_request
@api.auth_required(_auth)
def _require_token() -> None:
    """Guards every route of the blueprint, present and future."""


@api.get("/station")
@api.output(StationOut)
def describe_station() -> dict[str, Any]:
    """The checklists, the defaults, the simulated scenes and the map's settings."""
    settings = _station().settings
    return {
        "checklist": CHECKLIST,
        "resume_checklist": RESUME_CHECKLIST,
        "standoff_m": DEFAULT_STANDOFF_M,
        "detail_mm": detail_at_mm(DEFAULT_STANDOFF_M),
        "takeoff_circle_m": TAKEOFF_CIRCLE_M,
        "scenes": list(SCENES.values()),
        "tile_url": settings.tile_url,
        "tile_attribution": settings.tile_attribution,
    }


@api.post("/plans")
@api.input(PlanIn)
@api.output(PlanOut)
def try_plan(json_data: dict[str, Any]) -> Layout:
    """Check a region, and get its fence, its ring and what to expect. Nothing is stored or flown."""
    standoff_m = chosen_standoff_m(json_data["standoff_m"], json_data["detail_mm"])
    layout = lay_out(json_data["region"], standoff_m, json_data["height_m"], _station().settings)
    check_plan(layout.plan)
    return layout


@api.get("/missions")
@api.output(MissionOut(many=True))
def list_missions() -> list[dict[str, Any]]:
    """All missions, newest first."""
    return [_describe(mission) for mission in _station().missions()]


@api.post("/missions")
@api.input(MissionIn)
@api.output(MissionOut, status_code=201)
@api.doc(responses={409: "Another mission is running"})
def start_mission(json_data: dict[str, Any]) -> dict[str, Any]:
    """Start a scan. The drone takes off."""
    region = default_region(json_data["drone"]) if json_data["region"] is None else json_data["region"]
    standoff_m = chosen_standoff_m(json_data["standoff_m"], json_data["detail_mm"])
    request = ScanRequest(json_data["drone"], region, standoff_m, json_data["height_m"])
    return _describe(_station().start_scan(json_data["name"], request))


@api.get(_MISSION)
@api.output(MissionOut)
def get_mission(mission_id: int) -> dict[str, Any]:
    """One mission."""
    return _describe(_mission(mission_id))


@api.post(f"{_MISSION}/resume")
@api.input(ResumeIn)
@api.output(MissionOut, status_code=202)
@api.doc(responses={409: "The mission is not `resumable`, or another is running"})
def resume_mission(mission_id: int, json_data: dict[str, Any]) -> dict[str, Any]:
    """Fly the rest of a scan that ended early, on a fresh battery. The drone takes off."""
    return _describe(_station().resume_scan(_mission(mission_id).id))


@api.get(f"{_MISSION}/plan")
@api.output(LayoutOut)
def get_plan(mission_id: int) -> Layout:
    """A mission's region, fence and ring."""
    request = ScanRequest(**_mission(mission_id).request)
    return lay_out(request.region, request.standoff_m, request.height_m, _station().settings)


@api.post(f"{_MISSION}/orders")
@api.input(OrderIn)
@api.output(OrderIn, status_code=202)
@api.doc(responses={409: "The mission is not flying"})
def give_order(mission_id: int, json_data: dict[str, Any]) -> dict[str, Any]:
    """Hold, resume, return or land."""
    _station().order(mission_id, json_data["order"])
    return json_data


@api.get(f"{_MISSION}/files/<path:name>")
@api.output(FileSchema(), content_type="application/octet-stream")
def download(mission_id: int, name: str) -> Response:
    """One of the mission's `files`."""
    path = _station().files(_mission(mission_id)).get(name)
    if path is None:
        abort(404, f"Mission {mission_id} has no such file. Its `files` lists those that it has.")
    return send_file(path, as_attachment=True)


def _mission(mission_id: int) -> Mission:
    return _station().mission(mission_id) or abort(404, f"There is no mission {mission_id}.")


def _describe(mission: Mission) -> dict[str, Any]:
    station, report = _station(), None
    if mission.status is not MissionStatus.RUNNING:
        with suppress(BadInput, OSError):  # One damaged report must not hide the other missions.
            report = Report.load(station.folder(mission))
    return {
        **{column.name: getattr(mission, column.name) for column in Mission.__table__.columns},
        "coverage": report.coverage if report else station.live_coverage(mission),
        "resumable": station.can_resume(mission),
        "report": report and asdict(report),
        "files": [_describe_file(mission, name, path) for name, path in station.files(mission).items()],
    }


def _describe_file(mission: Mission, name: str, path: Path) -> dict[str, Any]:
    return {"name": name, "bytes": path.stat().st_size, "url": url_for(".download", mission_id=mission.id, name=name)}
