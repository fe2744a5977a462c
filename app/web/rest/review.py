"""What lies behind a model: its checks, coverage, photos and timeline."""

from typing import Any

from apiflask import FileSchema
from flask import Response, send_file

from app.formats.mission.edits import model_dir
from app.formats.report.page import checks
from app.formats.report.report_file import Report
from app.missions.review.shown_coverage import ShownCoverage, shown_coverage
from app.missions.review.sightings import sightings
from app.missions.review.stored_map import photo_path
from app.missions.review.timeline import Timeline, timeline
from app.web.rest.area import MISSION, area, mission_folder
from app.web.rest.schemas.review import CoverageOut, ReportChecksOut, SightingsIn, SightingsOut, TimelineOut

api = area("review", "Review")
_DAMAGED = {422: "One of the mission's files is damaged."}


@api.get(f"{MISSION}/checks")
@api.output(ReportChecksOut)
@api.doc(responses=_DAMAGED)
def get_report_checks(mission_id: int) -> dict[str, Any]:
    """The report's traffic lights. There are none without a model."""
    report = Report.load(model_dir(mission_folder(mission_id)))
    return {"items": checks(report) if report else []}


@api.get(f"{MISSION}/coverage")
@api.output(CoverageOut)
@api.doc(responses=_DAMAGED)
def get_coverage(mission_id: int) -> ShownCoverage:
    """The finished model's surface as patches, by how well each was seen."""
    return shown_coverage(mission_folder(mission_id))


@api.get(f"{MISSION}/sightings")
@api.input(SightingsIn, location="query")
@api.output(SightingsOut)
@api.doc(responses={409: "There is no model.", 422: "The point is not on the model, or a file is damaged."})
def list_sightings(mission_id: int, query_data: dict[str, Any]) -> dict[str, Any]:
    """The photos that see a point on the model, best first, with its pixel in each."""
    point = query_data["x"], query_data["y"], query_data["z"]
    return {"items": sightings(mission_folder(mission_id), point, query_data["limit"])}


@api.get(f"{MISSION}/photos/<int(max=999999):number>")
@api.output(FileSchema(), content_type="image/jpeg")
@api.doc(responses=_DAMAGED)
def get_photo(mission_id: int, number: int) -> Response:
    """One of the photos or video frames that the model was made from."""
    return send_file(photo_path(mission_folder(mission_id), number), mimetype="image/jpeg", conditional=False)


@api.get(f"{MISSION}/timeline")
@api.output(TimelineOut)
@api.doc(responses=_DAMAGED)
def get_timeline(mission_id: int) -> Timeline:
    """The camera's path and photos in order, with a flight's battery, height and commands."""
    return timeline(mission_folder(mission_id))
