"""The buildings of an aerial picture or a survey: found, corrected, downloaded, and made into a scan."""

import io
import json
from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Float, Integer, List, Nested, String
from apiflask.validators import Length, OneOf, Range
from flask import Response, request, send_file

from app.formats.aerial.picture_folder import PIXEL_DEG
from app.formats.export.coco_results import building_result
from app.formats.file_names import download_name
from app.formats.survey.buildings_file import BUILDINGS_FILE, buildings_geojson
from app.formats.survey.corrections import outline_of
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.basemaps import BasemapOut, describe_picture
from app.web.rest.jobs import JobOut, describe_job
from app.web.rest.schemas.fields import about, without_passwords
from app.web.rest.schemas.plans import Draft

api = area("buildings", "Buildings")
_BUILDINGS = f"{MISSION}/buildings"
_MAX_CORRECTIONS_BYTES, _MAX_CORNERS, _FURTHEST = 20_000_000, 2000, 1e7
_DAMAGED: dict[Any, Any] = {422: "One of the mission's files is damaged"}
_JSON = {"application/json": {"schema": {"type": ["object", "array"]}}}
_FILE: dict[Any, Any] = {200: {"description": "The buildings", "content": _JSON}}


def _outline(**options: Any) -> List:
    corner = List(Float(validate=Range(-_FURTHEST, _FURTHEST)), validate=Length(equal=2))
    described = about("Its corners, as [longitude, latitude] or as pixels [right, down].")
    return List(corner, validate=Length(3, _MAX_CORNERS), **options, **described)


class BuildingOut(Schema):
    outline = _outline()
    confidence = Float(**about("From 0 to 1."))
    drawn = Boolean(**about("The user drew, moved or reshaped it."))


class PictureOut(Schema):
    size_px = List(Integer(), **about("Width and height."))
    metres_per_pixel = Float(allow_none=True)
    pixel_deg = Float(**about("A photo with no place lies on its map from 0, 0, with pixels this many degrees wide."))
    basemap = Nested(BasemapOut)


class RevisionOut(Schema):
    revision = Integer(required=True, strict=True, **about("Of the corrections. It is 0 until there are any."))


class BuildingsOut(RevisionOut):
    units = String(validate=OneOf(["degrees", "pixels"]), **about("Pixels, for a photo with no place."))
    searched = Boolean(**about("False until the detector has been over it."))
    items = List(Nested(BuildingOut), **about("With the corrections applied."))
    removed = List(_outline(), **about("As the corrections have them."))
    picture = Nested(PictureOut, allow_none=True, **about("Null for a survey, and until the picture is opened."))


class CorrectionsIn(RevisionOut):
    drawn = List(_outline(), required=True, **about("Each takes the place of the found ones that it mostly covers."))
    removed = List(_outline(), required=True, **about("Found ones that were deleted or changed, as they were."))


class ScanIn(Schema):
    outline = _outline(required=True)


@api.before_request
def _allow_many_corrections() -> None:
    if request.endpoint == f"{api.name}.{correct_buildings.__name__}":
        request.max_content_length = _MAX_CORRECTIONS_BYTES


@api.post("/scenes/<scene>/picture")
@api.output(JobOut, status_code=202)
def photograph_scene(scene: str) -> dict[str, Any]:
    """Have the simulator take an aerial picture of a scene that is made for surveys, and find its buildings."""
    return describe_job(station().pictures.photograph(scene))


@api.post(f"{MISSION}/detect")
@api.output(JobOut, status_code=202)
@api.doc(responses={409: "It has no picture, or is being searched", **_DAMAGED})
def detect_buildings(mission_id: int) -> dict[str, Any]:
    """Look for an aerial picture's buildings again. The corrections stay."""
    return describe_job(station().pictures.search_again(find_mission(mission_id)))


@api.get(_BUILDINGS)
@api.output(BuildingsOut)
@api.doc(responses=_DAMAGED)
def get_buildings(mission_id: int) -> dict[str, Any]:
    """The outlines, and the picture that they lie on."""
    mission, buildings = find_mission(mission_id), station().buildings
    found, corrections, picture = (
        buildings.found(mission),
        buildings.corrections(mission),
        station().pictures.of(mission),
    )
    kept = [
        {"outline": outline_of(each.outline), "confidence": each.confidence, "drawn": False}
        for each in corrections.spared(found or [])
    ]
    shown = picture and {**vars(picture), "pixel_deg": PIXEL_DEG, "basemap": describe_picture(mission, picture)}
    return {
        **vars(corrections),
        "units": "degrees" if buildings.is_placed(mission) else "pixels",
        "searched": found is not None,
        "items": [*kept, *({"outline": each, "confidence": 1.0, "drawn": True} for each in corrections.drawn)],
        "picture": shown,
    }


@api.put(f"{_BUILDINGS}/corrections")
@api.input(CorrectionsIn)
@api.output(RevisionOut)
@api.doc(responses={409: "The `revision` is not the latest, or the picture is not opened yet"})
def correct_buildings(mission_id: int, json_data: dict[str, Any]) -> dict[str, int]:
    """Replace all of the corrections. No later detection undoes them."""
    return {"revision": station().buildings.correct(find_mission(mission_id), **json_data)}


@api.get(f"{_BUILDINGS}/file")
@api.doc(responses=_FILE | _DAMAGED)
def download_buildings(mission_id: int) -> Response:
    """The corrected buildings as GeoJSON, or as COCO results for a photo with no place."""
    mission = find_mission(mission_id)
    buildings, picture = station().buildings.corrected(mission), station().pictures.of(mission)
    content: object
    if picture and picture.footprint_deg is None:
        named = {"file_name": mission.request.get("file", mission.name)}
        name, content = "buildings.json", [named | building_result(each, picture.size_px, 1) for each in buildings]
    else:
        name, content = BUILDINGS_FILE, buildings_geojson(buildings)
    file, name = io.BytesIO(json.dumps(content).encode()), download_name(mission.name, name)
    return send_file(file, "application/json", as_attachment=True, download_name=name, conditional=False)


@api.post(f"{_BUILDINGS}/scan")
@api.input(ScanIn)
@api.output(Draft)
@api.doc(responses={409: "The photo has no place"})
def plan_building_scan(mission_id: int, json_data: dict[str, Any]) -> dict[str, Any]:
    """Get the plan that scans one building. Its `drone` is null if the mission had none with GPS. Nothing flies."""
    return without_passwords(station().buildings.scan_plan(find_mission(mission_id), json_data["outline"]))
