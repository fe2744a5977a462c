"""The bodies of the REST API, from which openapi.json is made."""

from datetime import UTC, datetime
from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Dict, Enum, Field, Float, Integer, List, Nested, String
from apiflask.validators import Equal, Length, OneOf, Regexp

from app.geometry.scan_plan import DEFAULT_STANDOFF_M
from app.messages import Order
from app.store.models import MissionStatus

_PLAIN_TEXT = Regexp(r"[^\x00-\x1f\ud800-\udfff]*\Z", error="Use one line of plain text.")
_UNCONFIRMED = "Go through the checklist of GET /api/v1/station, then send true."


def _about(description: str) -> dict[str, Any]:
    return {"metadata": {"description": description}}


def _outline(description: str) -> List:
    return List(List(Float()), **_about(f"{description} As [x, y] in the mission frame."))


class _Confirmation(Boolean):
    truthy = frozenset({True})  # type: ignore[assignment]


class _Utc(Field):
    def _serialize(self, value: datetime | None, *_: Any, **__: Any) -> str | None:
        return value.replace(tzinfo=UTC).isoformat() if value else None


class PlanIn(Schema):
    region = Dict(required=True, **_about("GeoJSON: one polygon, and a take-off point with a `heading` in degrees."))
    standoff_m = Float(load_default=DEFAULT_STANDOFF_M, **_about("How far from the target the drone flies."))
    height_m = Float(load_default=None, **_about("The target's rough height. Left out, it is found in flight."))


class MissionIn(PlanIn):
    kind = String(load_default="scan", validate=OneOf(["scan"]))
    name = String(load_default="Scan", validate=[Length(1, 80), _PLAIN_TEXT])
    drone = String(
        required=True, validate=[Length(1, 500), _PLAIN_TEXT], **_about("`sim:SCENE` or `tello://HOST[:PORT]`.")
    )
    checklist_confirmed = _Confirmation(
        required=True, validate=Equal(True, error=_UNCONFIRMED), error_messages={"required": _UNCONFIRMED}
    )


class OrderIn(Schema):
    order = Enum(Order, by_value=True, required=True)


class TakeoffOut(Schema):
    longitude_deg = Float()
    latitude_deg = Float()
    heading_deg = Float(**_about("Of the mission's x axis, clockwise from north."))


class PlanOut(Schema):
    takeoff = Nested(TakeoffOut)
    region_m = _outline("The region.")
    ring_m = _outline("The lap, if the target filled the region.")
    fence_m = _outline("The drone stays inside this.")
    size_m = List(Float(), **_about("The region's length and width."))
    lap_m = Float()
    ceiling_m = Float(attribute="plan.ceiling_m", **_about("Above take-off."))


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
    request = Dict(**_about("`drone`, `region`, `standoff_m` and `height_m`, as they were asked for."))
    report = Dict(allow_none=True, **_about("The fields of report.json, once the mission has ended."))
    files = List(Nested(FileOut))


class StationOut(Schema):
    checklist = List(String(), **_about("What the operator confirms before a flight."))
    standoff_m = Float(**_about("The default."))
    tile_url = String(allow_none=True)
    tile_attribution = String()
