"""Starting a flight, and commanding it."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Dict, Enum, String
from apiflask.validators import Equal, Length, OneOf

from app.messages import Order
from app.station.scan_request import ScanRequest, chosen_standoff_m, default_region
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.fields import PLAIN_TEXT, about
from app.web.rest.missions import MissionOut, describe_mission
from app.web.rest.plans import REGION, PlanIn

api = area("flights", "Flights")


class _Confirmation(Boolean):
    truthy = frozenset({True})  # type: ignore[assignment]

    def __init__(self, checklist: str) -> None:
        advice = f"Go through the `{checklist}` of GET /api/v1/station, then send true."
        super().__init__(required=True, validate=Equal(True, error=advice), error_messages={"required": advice})


class MissionIn(PlanIn):
    region = Dict(load_default=None, **about(f"{REGION} A built-in simulated scene has a default."))
    kind = String(load_default="scan", validate=OneOf(["scan"]))
    name = String(load_default="Scan", validate=[Length(1, 80), PLAIN_TEXT])
    drone = String(
        required=True, validate=[Length(1, 500), PLAIN_TEXT], **about("`sim:SCENE` or `tello://HOST[:PORT]`.")
    )
    checklist_confirmed = _Confirmation("checklist")


class ResumeIn(Schema):
    checklist_confirmed = _Confirmation("resume_checklist")


class OrderIn(Schema):
    order = Enum(Order, by_value=True, required=True)


@api.post("/missions")
@api.input(MissionIn)
@api.output(MissionOut, status_code=201)
@api.doc(responses={409: "Another mission is running"})
def start_mission(json_data: dict[str, Any]) -> dict[str, Any]:
    """Start a scan. The drone takes off."""
    region = default_region(json_data["drone"]) if json_data["region"] is None else json_data["region"]
    standoff_m = chosen_standoff_m(json_data["standoff_m"], json_data["detail_mm"])
    request = ScanRequest(json_data["drone"], region, standoff_m, json_data["height_m"])
    return describe_mission(station().flights.start_scan(json_data["name"], request))


@api.post(f"{MISSION}/resume")
@api.input(ResumeIn)
@api.output(MissionOut, status_code=202)
@api.doc(responses={409: "The mission is not `resumable`, or another is running"})
def resume_mission(mission_id: int, json_data: dict[str, Any]) -> dict[str, Any]:
    """Fly the rest of a scan that ended early, on a fresh battery. The drone takes off."""
    return describe_mission(station().flights.resume_scan(find_mission(mission_id).id))


@api.post(f"{MISSION}/orders")
@api.input(OrderIn)
@api.output(OrderIn, status_code=202)
@api.doc(responses={409: "The mission is not flying"})
def give_order(mission_id: int, json_data: dict[str, Any]) -> dict[str, Any]:
    """Hold, resume, return or land."""
    station().flights.order(mission_id, json_data["order"])
    return json_data
