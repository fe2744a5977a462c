"""The list of missions, and their files."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apiflask import FileSchema, Schema, abort
from apiflask.fields import Boolean, Dict, Enum, Float, Integer, List, Nested, String
from flask import Response, send_file, url_for

from app.errors import BadInput
from app.formats.report import Report
from app.store.models import Mission, MissionStatus
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.fields import Utc, about

api = area("missions", "Missions")


class FileOut(Schema):
    name = String()
    bytes = Integer()
    url = String()


class MissionOut(Schema):
    id = Integer()
    kind = String()
    name = String()
    status = Enum(MissionStatus, by_value=True)
    reason = String(allow_none=True, **about("Why it is not complete."))
    started_at = Utc(metadata={"type": "string", "format": "date-time"})
    ended_at = Utc(allow_none=True, metadata={"type": "string", "format": "date-time"})
    starts = Integer(**about("1, and one more for each resume."))
    resumable = Boolean(**about("Its flight ended early, and another can go on from there."))
    coverage = Float(allow_none=True, **about("0 to 1: live while it runs, then the report's. Null while unknown."))
    request = Dict(**about("`drone`, `region`, `standoff_m` and `height_m`, as they were asked for."))
    report = Dict(allow_none=True, **about("The fields of report.json, once the mission has ended."))
    files = List(Nested(FileOut))


@api.get("/missions")
@api.output(MissionOut(many=True))
def list_missions() -> list[dict[str, Any]]:
    """All missions, newest first."""
    return [describe_mission(mission) for mission in station().missions.all()]


@api.get(MISSION)
@api.output(MissionOut)
def get_mission(mission_id: int) -> dict[str, Any]:
    """One mission."""
    return describe_mission(find_mission(mission_id))


@api.get(f"{MISSION}/files/<path:name>")
@api.output(FileSchema(), content_type="application/octet-stream")
def download(mission_id: int, name: str) -> Response:
    """One of the mission's `files`."""
    path = station().missions.files(find_mission(mission_id)).get(name)
    if path is None:
        abort(404, f"Mission {mission_id} has no such file. Its `files` lists those that it has.")
    return send_file(path, as_attachment=True)


def describe_mission(mission: Mission) -> dict[str, Any]:
    flights, missions, report = station().flights, station().missions, None
    if mission.status is not MissionStatus.RUNNING:
        with suppress(BadInput, OSError):  # One damaged report must not hide the other missions.
            report = Report.load(missions.folder(mission))
    return {
        **{column.name: getattr(mission, column.name) for column in Mission.__table__.columns},
        "coverage": report.coverage if report else flights.live_coverage(mission),
        "resumable": flights.can_resume(mission),
        "report": report and asdict(report),
        "files": [_describe_file(mission, name, path) for name, path in missions.files(mission).items()],
    }


def _describe_file(mission: Mission, name: str, path: Path) -> dict[str, Any]:
    return {
        "name": name,
        "bytes": path.stat().st_size,
        "url": url_for("missions.download", mission_id=mission.id, name=name),
    }
