"""A model's measurements, scale and crop."""

from dataclasses import asdict
from typing import Any, get_args

from apiflask import Schema
from apiflask.fields import Boolean, Float, Integer, List, Nested, String
from apiflask.validators import Length, OneOf, Range

from app.errors import BadInput, Conflict
from app.formats.mission.edits import Crop, Edits, model_dir
from app.formats.mission.measurement_file import Kind
from app.missions.review import measuring
from app.missions.review.measuring import MOST_POINTS, Measurement, finished_report
from app.store.models import MissionStatus
from app.web.rest.area import MISSION, area, find_mission, mission_folder, station
from app.web.rest.jobs import JobOut, describe_job
from app.web.rest.schemas.fields import PLAIN_TEXT, about

api = area("measurements", "Measurements")
_MEASUREMENT = f"{MISSION}/measurements/<int(max=999999999):measurement_id>"
_NO_MODEL = {409: "The mission has no finished model, or the model has changed"}
_NAME = [Length(1, 80), PLAIN_TEXT]
_FURTHEST = 1e6


def _point(**options: Any) -> List:
    return List(Float(validate=Range(-_FURTHEST, _FURTHEST)), validate=Length(equal=3), **options)


class NameIn(Schema):
    name = String(required=True, validate=_NAME)


class MeasurementIn(Schema):
    kind = String(required=True, validate=OneOf(get_args(Kind)))
    points = List(
        _point(),
        required=True,
        validate=Length(2, MOST_POINTS),
        **about("In the mission frame. A height has 2. An area, or a volume's base on the ground, has 3 or more."),
    )
    name = String(validate=_NAME)
    revision = String(validate=Length(max=64), **about("Of the model that the points were picked on."))


class MeasurementOut(Schema):
    id = Integer()
    kind = String(validate=OneOf(get_args(Kind)))
    name = String()
    points = List(_point())
    value = Float()
    doubt = Float(**about("Two standard deviations, in the value's unit."))
    unit = String(allow_none=True, **about("m, m² or m³. Null if the model has no scale."))
    outdated = Boolean(**about("It was made on an earlier model of this mission."))
    note = String(allow_none=True)


class MeasurementsOut(Schema):
    items = List(Nested(MeasurementOut))


class TapeIn(Schema):
    measurement_id = Integer(
        required=True, strict=True, validate=Range(1, 999_999_999), **about("A distance or a height.")
    )
    length_m = Float(required=True, validate=Range(0.001, 100_000), **about("What it really is."))


class CropIn(Schema):
    low = _point(required=True, **about("The box's least x, y and z, along its own axes."))
    high = _point(required=True)
    yaw_deg = Float(load_default=0.0, validate=Range(-360, 360), **about("Of its axes, counter-clockwise."))


class ModelOut(Schema):
    revision = String(**about("It changes whenever the model does."))
    unit = String(allow_none=True, **about("m, or null if the model has no scale."))
    scale_source = String(allow_none=True)
    scale_doubt = Float(allow_none=True, **about("One standard deviation, as a share of any length."))
    factor = Float(**about("How much the taped length enlarged the model."))
    tape = Nested(TapeIn, allow_none=True)
    crop = Nested(CropIn, allow_none=True)


@api.get(f"{MISSION}/model")
@api.output(ModelOut)
@api.doc(responses=_NO_MODEL)
def get_model(mission_id: int) -> dict[str, Any]:
    """The model's scale and crop."""
    folder = mission_folder(mission_id)
    edits, report = Edits.load(folder), finished_report(model_dir(folder))
    return {
        "revision": edits.revision,
        "unit": "m" if report.scale_source else None,
        "scale_source": report.scale_source,
        "scale_doubt": report.scale_doubt,
        "factor": edits.factor,
        "tape": edits.tape,
        "crop": edits.crop and edits.crop.scaled(edits.factor),
    }


@api.get(f"{MISSION}/measurements")
@api.output(MeasurementsOut)
def list_measurements(mission_id: int) -> dict[str, Any]:
    """All of a mission's measurements, oldest first."""
    return {"items": measuring.measurements(mission_folder(mission_id))}


@api.post(f"{MISSION}/measurements")
@api.input(MeasurementIn)
@api.output(MeasurementOut, status_code=201)
@api.doc(responses=_NO_MODEL)
def add_measurement(mission_id: int, json_data: dict[str, Any]) -> Measurement:
    """Measure a distance, a height, an area or a volume, and keep it."""
    return measuring.measure(mission_folder(mission_id), **json_data)


@api.patch(_MEASUREMENT)
@api.input(NameIn)
@api.output(MeasurementOut)
def rename_measurement(mission_id: int, measurement_id: int, json_data: dict[str, Any]) -> Measurement:
    """Rename a measurement."""
    return measuring.rename(mission_folder(mission_id), measurement_id, json_data["name"])


@api.delete(_MEASUREMENT)
@api.output({}, status_code=204)
def delete_measurement(mission_id: int, measurement_id: int) -> None:
    """Delete a measurement. A scale that was taped along it stays."""
    measuring.remove(mission_folder(mission_id), measurement_id)


@api.put(f"{MISSION}/scale")
@api.input(TapeIn)
@api.output(JobOut, status_code=202)
@api.doc(responses=_NO_MODEL)
def set_scale(mission_id: int, json_data: dict[str, Any]) -> dict[str, Any]:
    """Rescale the model, its measurements and every export by a taped length."""
    return _edit(mission_id, tape=asdict(measuring.tape_along(mission_folder(mission_id), **json_data)))


@api.delete(f"{MISSION}/scale")
@api.output(JobOut, status_code=202)
@api.doc(responses=_NO_MODEL)
def undo_scale(mission_id: int) -> dict[str, Any]:
    """Go back to the model's own scale."""
    return _edit(mission_id, tape=None)


@api.put(f"{MISSION}/crop")
@api.input(CropIn)
@api.output(JobOut, status_code=202)
@api.doc(responses=_NO_MODEL)
def set_crop(mission_id: int, json_data: dict[str, Any]) -> dict[str, Any]:
    """Keep only what is inside an upright box, in the model and every export. It replaces an earlier crop."""
    crop = Crop(**json_data)
    if any(low >= high for low, high in zip(crop.low, crop.high, strict=True)):
        raise BadInput("The box is empty. Each of `low` must be less than the same of `high`.")
    return _edit(mission_id, crop=asdict(crop.scaled(1 / Edits.load(mission_folder(mission_id)).factor)))


@api.delete(f"{MISSION}/crop")
@api.output(JobOut, status_code=202)
@api.doc(responses=_NO_MODEL)
def undo_crop(mission_id: int) -> dict[str, Any]:
    """Bring back the whole model."""
    return _edit(mission_id, crop=None)


def _edit(mission_id: int, **change: Any) -> dict[str, Any]:
    mission = find_mission(mission_id)
    folder = station().missions.folder(mission)
    if mission.status is MissionStatus.RUNNING:
        raise Conflict("This mission is still running. Wait for its model.")
    finished_report(folder)
    return describe_job(station().jobs.submit("edit", mission, {"result": Edits.load(folder).result, **change}))
