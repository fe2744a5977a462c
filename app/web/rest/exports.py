"""Files for other tools, for clients and for other stations."""

from contextlib import suppress
from dataclasses import asdict
from datetime import UTC
from typing import Any
from urllib.parse import quote

from apiflask import FileSchema
from flask import Response, send_file, url_for
from pydantic import TypeAdapter

from app.errors import BadInput, Conflict, NotFound
from app.formats.file_names import download_name
from app.formats.mission.archive import ARCHIVE_FILE, MissionRow, archive_chunks
from app.formats.mission.archive_names import files_of
from app.formats.mission.edits import model_dir
from app.formats.report.report_file import Report
from app.missions.export.downloads import current
from app.missions.export.formats import FORMATS, Drafting
from app.missions.review.measuring import finished_report
from app.station.plans.kinds import FLIGHT_KINDS
from app.store.models import Job, Mission, MissionStatus
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.jobs import JobOut, describe_job
from app.web.rest.schemas.exports import ExportIn, ExportsOut
from app.web.rest.schemas.fields import without_passwords

api = area("exports", "Exports")
_FILE = FileSchema(type="string", format="binary")
_RUNNING = "The mission is still running. Export it when it has ended."


@api.get(f"{MISSION}/exports")
@api.output(ExportsOut)
def list_exports(mission_id: int) -> dict[str, Any]:
    """Every format, and which are ready to download."""
    mission = find_mission(mission_id)
    report, jobs = _report(mission), _making(mission)
    return {
        "has_model": report is not None,
        "unit": "m" if report and report.scale_source else None,
        "items": [_describe(mission, name, jobs) for name in FORMATS],
        "archive": {
            "url": url_for(".download_archive", mission_id=mission_id),
            "bytes": sum(status.st_size for status in files_of(station().missions.folder(mission)).values()),
        },
    }


@api.post(f"{MISSION}/exports")
@api.input(ExportIn)
@api.output(JobOut, status_code=202)
@api.doc(responses={409: "The format is `unavailable`"})
def make_export(mission_id: int, json_data: dict[str, Any]) -> dict[str, Any]:
    """Make an export of the mission as it is now. A request that already waits in the queue is shared."""
    mission, name = find_mission(mission_id), json_data.pop("format")
    if fault := _unavailable(mission, name):
        raise Conflict(fault)
    drafting = TypeAdapter(Drafting).validate_python(json_data if FORMATS[name].is_drawing else {})
    params = {
        "format": name,
        "name": mission.name,
        "day": mission.started_at.replace(tzinfo=UTC).astimezone().date().isoformat(),
        "drafting": TypeAdapter(Drafting).dump_python(drafting, mode="json"),
    }
    # One that has begun may have read the mission before a change, so only one that has not is shared.
    waiting = (job for job in _making(mission) if job.params == params and job.stage is None)
    return describe_job(next(waiting, None) or station().jobs.submit("export", mission, params))


@api.get(f"{MISSION}/exports/<format_name>")
@api.output(_FILE, content_type="application/octet-stream")
@api.doc(responses={409: "It has not been made, or the mission has changed since"})
def download_export(mission_id: int, format_name: str) -> Response:
    """An export that is ready, as one file."""
    mission = find_mission(mission_id)
    if format_name not in FORMATS:
        raise NotFound(f"There is no such format. Give one of {', '.join(FORMATS)}.")
    if fault := _unavailable(mission, format_name):
        raise Conflict(fault)
    folder, name = station().missions.folder(mission), download_name(mission.name, FORMATS[format_name].download)
    if download := current(folder, format_name, mission.name):
        with suppress(FileNotFoundError):  # A job has just replaced it.
            answer = send_file(
                download.path(folder), "application/octet-stream", as_attachment=True, download_name=name
            )
            answer.headers["Cache-Control"] = "no-store"
            return answer
    raise Conflict("This export has not been made of the mission as it is now. Make it, then download it.")


@api.get(f"{MISSION}/archive")
@api.output(_FILE, content_type="application/zip")
@api.doc(responses={409: "The mission is running"})
def download_archive(mission_id: int) -> Response:
    """The whole mission as one zip, for another station to import."""
    mission = find_mission(mission_id)
    if mission.status is MissionStatus.RUNNING:
        raise Conflict(_RUNNING)
    facts = {name: getattr(mission, name) for name in MissionRow.model_fields}
    facts |= {name: facts[name] and facts[name].replace(tzinfo=UTC) for name in ("started_at", "ended_at")}
    request = without_passwords(mission.request) if mission.kind in FLIGHT_KINDS else {}
    facts |= {"status": mission.status.value, "request": request}
    chunks = archive_chunks(station().missions.folder(mission), MissionRow(**facts))
    name = quote(download_name(mission.name, ARCHIVE_FILE))
    headers = {"Content-Disposition": f"attachment; filename={name}; filename*=UTF-8''{name}"}
    return Response(chunks, mimetype="application/zip", headers=headers)


def _report(mission: Mission) -> Report | None:
    with suppress(BadInput, Conflict):
        if mission.status is not MissionStatus.RUNNING:
            return finished_report(model_dir(station().missions.folder(mission)))
    return None


def _making(mission: Mission) -> list[Job]:
    return [job for job in station().jobs.unfinished(mission.id) if job.kind == "export"]


def _unavailable(mission: Mission, name: str) -> str | None:
    if mission.status is MissionStatus.RUNNING:
        return _RUNNING
    if _report(mission) is None:
        return "This mission has no model to export. Its archive holds what it recorded."
    if not FORMATS[name].source(station().missions.folder(mission)).is_file():
        return f"This mission has no {FORMATS[name].needs}."
    return None


def _describe(mission: Mission, name: str, jobs: list[Job]) -> dict[str, Any]:
    folder, fault = station().missions.folder(mission), _unavailable(mission, name)
    job = next((describe_job(job) for job in jobs if job.params["format"] == name), None)
    item = {**asdict(FORMATS[name]), "format": name, "unavailable": fault, "job": job}
    if not fault and (download := current(folder, name, mission.name)):
        with suppress(FileNotFoundError):
            url = url_for(".download_export", mission_id=mission.id, format_name=name)
            size, drafting = download.path(folder).stat().st_size, download.drafting if item["is_drawing"] else None
            return item | {"url": url, "bytes": size, "note": download.note, "drafting": drafting}
    return item | dict.fromkeys(("url", "bytes", "note", "drafting"))
