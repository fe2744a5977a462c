"""The bodies of the REST API, from which openapi.json is made."""

from datetime import UTC, datetime
from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Dict, Enum, Field, Float, Integer, List, Nested, String
from apiflask.validators import Equal, Length, OneOf, Regexp

from app.messages import Order
from app.store.models import MissionStatus

_PLAIN_TEXT = Regexp(r"[^\x00-\x1f\ud800-\udfff]*\Z", error="Use one line of plain text.")
_REGION = "GeoJSON: one polygon, and a take-off point with a `heading` in degrees."


def _about(description: str) -> dict[str, Any]:
    return {"metadata": {"description": description}}


def _outline(description: str) -> List:
    return List(List(Float()), **_about(f"{description} As [x, y] in the mission frame."))


class _Confirmation(Boolean):
    truthy = frozenset({True})  # type: ignore[assignment]

    def __init__(self, checklist: str) -> None:
        advice = f"Go through the `{checklist}` of GET /api/v1/station, then send true."
        super().__init__(required=True, validate=Equal(True, error=advice), error_messages={"required": advice})


class _Utc(Field):
    def _serialize(self, value: datetime | None, *_: Any, **__: Any) -> str | None:
        return value.replace(tzinfo=UTC).isoformat() if value else None


class PlanIn(Schema):
    region = Dict(required=True, **_about(_REGION))
    standoff_m = Float(load_default=None, **_about("How far from the target the drone flies."))
    detail_mm = Float(load_default=None, **_about("What one pixel should cover. Give this or `standoff_m`."))
    height_m = Float(load_default=None, **_about("The target's rough height. Left out, it is found in flight."))


class MissionIn(PlanIn):
    region = Dict(load_default=None, **_about(f"{_REGION} A built-in simulated scene has a default."))
    kind = String(load_default="scan", validate=OneOf(["scan"]))
    name = String(load_default="Scan", validate=[Length(1, 80), _PLAIN_TEXT])
    drone = String(
        required=True, validate=[Length(1, 500), _PLAIN_TEXT], **_about("`sim:SCENE` or `tello://HOST[:PORT]`.")
    )
    checklist_confirmed = _Confirmation("checklist")


class ResumeIn(Schema):
    checklist_confirmed = _Confirmation("resume_checklist")


class OrderIn(Schema):
    order = Enum(Order, by_value=True, required=True)


class TakeoffOut(Schema):
    longitude_deg = Float()
    latitude_deg = Float()
    heading_deg = Float(**_about("Of the mission's x axis, clockwise from north."))


class LayoutOut(Schema):
    takeoff = Nested(TakeoffOut)
    region_m = _outline("The region.")
    ring_m = _outline("The lap, if the target filled the region.")
    fence_m = _outline("The drone stays inside this.")
    size_m = List(Float(), **_about("The region's length and width."))
    lap_m = Float()
    ceiling_m = Float(attribute="plan.ceiling_m", **_about("Above take-off."))


class EstimateOut(Schema):
    minutes = Float(**_about("In the air, over all batteries, if the target fills the region."))
    batteries = Integer()
    rings_m = List(Float(), **_about("The rings' heights above take-off."))
    standoff_m = Float()
    detail_mm = Float(**_about("What one pixel covers."))
    height_m = Float(**_about("The target's, as given or presumed."))
    height_presumed = Boolean()
    unseen_above_m = Float(**_about("Whatever is higher will be missed."))
    notes = List(String(), **_about("What the estimate presumes."))
    warnings = List(String(), **_about("What will be missed, or is a risk."))


class PlanOut(LayoutOut):
    estimate = Nested(EstimateOut)


class FileOut(Schema):
    name = String()
    bytes = Integer()
    url = String()


class MissionOut(Schema):
    id = Integer()
    kind = String()
    name = String()
    status = Enum(MissionStatus, by_value=True)
    reason = String(allow_none=True, **_about("Why it is not complete."))
    started_at = _Utc(metadata={"type": "string", "format": "date-time"})
    ended_at = _Utc(allow_none=True, metadata={"type": "string", "format": "date-time"})
    starts = Integer(**_about("1, and one more for each resume."))
    resumable = Boolean(**_about("Its flight ended early, and another can go on from there."))
    coverage = Float(allow_none=True, **_about("0 to 1: live while it runs, then the report's. Null while unknown."))
    request = Dict(**_about("`drone`, `region`, `standoff_m` and `height_m`, as they were asked for."))
    report = Dict(allow_none=True, **_about("The fields of report.json, once the mission has ended."))
    files = List(Nested(FileOut))


class SceneOut(Schema):
    name = String(**_about("Its drone is `sim:NAME`."))
    ahead_m = Float(**_about("From take-off to the target's middle."))
    radius_m = Float(**_about("The target's, roughly."))
    region_radius_m = Float(**_about("Of the default region."))


class StationOut(Schema):
    checklist = List(String(), **_about("What the operator confirms before a flight."))
    resume_checklist = List(String(), **_about("What the operator confirms before resuming one."))
    standoff_m = Float(**_about("The default."))
    detail_mm = Float(**_about("What one pixel covers at the default stand-off."))
    takeoff_circle_m = Float(**_about("The radius round take-off that must be clear."))
    scenes = List(Nested(SceneOut))
    tile_url = String(allow_none=True)
    tile_attribution = String()
