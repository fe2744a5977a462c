"""The list of missions, and their files."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from apiflask import EmptySchema, FileSchema, Schema
from apiflask.fields import Boolean, Dict, Enum, Float, Integer, List, Nested, String
from apiflask.validators import Length, Range, Regexp
from flask import Response, request, send_file, url_for

from app.errors import BadInput, NotFound
from app.formats.file_names import download_name
from app.formats.report.report_file import REPORT_FILE, REPORT_PAGE, Report
from app.station.missions import MAX_NAME_CHARACTERS, MAX_NOTES_CHARACTERS
from app.station.page_wording import for_page
from app.station.thumbnails import thumbnail
from app.store.models import Mission, MissionStatus
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.schemas.fields import PLAIN_TEXT, PageIn, Utc, about, page_of, without_passwords

api = area("missions", "Missions")
NAME = [Length(1, MAX_NAME_CHARACTERS), PLAIN_TEXT, Regexp(r"\s*\S", error="Give a name that is not blank.")]
_LINES = Regexp(r"[^\x00\ud800-\udfff]*\Z", error="Use plain text.")


class FileOut(Schema):
    name = String()
    bytes = Integer()
    url = String()


class MissionItemOut(Schema):
    id = Integer(**about("Never used again, even after the mission is deleted."))
    kind = String(**about("`scan`, `goto`, `survey`, `import`, or an aerial `picture`."))
    name = String()
    status = Enum(MissionStatus, by_value=True)
    reason = String(allow_none=True, **about("Why it is not complete."))
    simulated = Boolean()
    started_at = Utc(metadata={"type": "string", "format": "date-time"})
    ended_at = Utc(allow_none=True, metadata={"type": "string", "format": "date-time"})


class MissionOut(MissionItemOut):
    notes = String()
    starts = Integer(**about("1, and one more for each resume."))
    resumable = Boolean(**about("Its flight left work undone, and another can go on from there or try again."))
    finishable = Boolean(**about("It was flown but has no results yet, which can be made without flying."))
    coverage = Float(allow_none=True, **about("0 to 1: live while it runs, then the report's. Null while unknown."))
    request = Dict(**about("A flight's plan or an import's options, as they were asked for, less any password."))
    report = Dict(allow_none=True, **about("The fields of report.json, once the mission has ended."))
    files = List(Nested(FileOut), **about("With the taped scale and the crop applied."))


class MissionsIn(PageIn):
    limit = Integer(load_default=20, validate=Range(1, 200))
    q = String(
        load_default="",
        validate=[Length(max=200), PLAIN_TEXT],
        **about("Words that must all be in the name or the notes. Letter case and accents do not count."),
    )


class LabelIn(Schema):
    name = String(validate=NAME)
    notes = String(validate=[Length(max=MAX_NOTES_CHARACTERS), _LINES])


@api.get("/missions")
@api.input(MissionsIn, location="query")
@api.output(page_of(MissionItemOut))
def list_missions(query_data: dict[str, Any]) -> dict[str, Any]:
    """The missions, newest first."""
    limit = query_data["limit"]
    found = station().missions.newest(limit + 1, query_data.get("before"), query_data["q"].split())
    return {"items": found[:limit], "next": found[limit - 1].id if found[limit:] else None}


@api.get(MISSION)
@api.output(MissionOut)
def get_mission(mission_id: int) -> dict[str, Any]:
    """One mission, with its report and its files."""
    return describe_mission(find_mission(mission_id))


@api.patch(MISSION)
@api.input(LabelIn)
@api.output(MissionOut)
def label_mission(mission_id: int, json_data: dict[str, str]) -> dict[str, Any]:
    """Changes its name, its notes or both."""
    return describe_mission(station().missions.label(mission_id, **json_data))


@api.delete(MISSION)
@api.output(EmptySchema, status_code=204)
@api.doc(responses=[409])
def delete_mission(mission_id: int) -> None:
    """Stops its jobs, and removes it with all its files. A flight must have ended."""
    station().jobs.delete_mission(mission_id)
    station().flights.forget(mission_id)


@api.get(f"{MISSION}/thumbnail")
@api.output(FileSchema(), content_type="image/jpeg")
@api.doc(responses={204: "It has no picture.", 304: "The picture has not changed."})
def get_thumbnail(mission_id: int) -> Response:
    """A small picture of its model."""
    page = station().missions.files(find_mission(mission_id)).get(REPORT_PAGE)
    if not (jpeg := page and thumbnail(page)):
        return Response(status=204)
    response = Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": "private, no-cache"})
    response.add_etag()
    response.make_conditional(request)
    return response


@api.get(f"{MISSION}/files/<path:name>")
@api.output(FileSchema(), content_type="application/octet-stream")
def download(mission_id: int, name: str) -> Response:
    """One of the mission's `files`."""
    mission = find_mission(mission_id)
    path = station().missions.files(mission).get(name)
    if path is None:
        raise NotFound(f"Mission {mission_id} has no such file. Its `files` lists those that it has.")
    return send_file(
        path, "application/octet-stream", as_attachment=True, download_name=download_name(mission.name, name)
    )


def describe_mission(mission: Mission) -> dict[str, Any]:
    flights, paths, report, files = station().flights, station().missions.files(mission), None, []
    if mission.status is not MissionStatus.RUNNING and REPORT_FILE in paths:
        with suppress(BadInput, OSError):  # A damaged report must not hide the mission's other files.
            report = Report.load(paths[REPORT_FILE].parent)
    for name, path in paths.items():
        with suppress(FileNotFoundError):  # A flight or an edit has just replaced it.
            url = url_for("missions.download", mission_id=mission.id, name=name)
            files.append({"name": name, "bytes": path.stat().st_size, "url": url})
    return {
        **{column.name: getattr(mission, column.name) for column in Mission.__table__.columns},
        "request": without_passwords(mission.request),
        "coverage": report.coverage if report else flights.live_coverage(mission),
        "resumable": flights.can_resume(mission),
        "finishable": flights.can_finish(mission),
        "report": report and _describe_report(report),
        "files": files,
    }


def _describe_report(report: Report) -> dict[str, Any]:
    def worded(lines: tuple[str, ...]) -> list[str]:
        return [for_page(line, station().data_dir) for line in lines]

    filming = {**asdict(report.filming), "advice": worded(report.filming.advice)}
    return {**asdict(report), "warnings": worded(report.warnings), "filming": filming}
