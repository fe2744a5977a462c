"""Starting a flight, and commanding it."""

from dataclasses import asdict
from typing import Any

from apiflask import Schema
from apiflask.fields import String
from apiflask.validators import Length
from marshmallow import ValidationError, validates_schema

from app.errors import Conflict
from app.messages import Order, StickInput
from app.web.rest.area import MISSION, area, client_in, station
from app.web.rest.missions import MissionOut, describe_mission
from app.web.rest.schemas.fields import DRONE_URL, PLAIN_TEXT, about
from app.web.rest.schemas.flights import (
    ClientIn,
    ClockOut,
    Confirmation,
    ControlOut,
    EmergencyIn,
    FlightOut,
    OrderIn,
    SticksIn,
)
from app.web.rest.schemas.plans import PlanIn
from app.web.wire import finite

api = area("flights", "Flights")
_named = api.input(ClientIn, location="headers")
_NOT_YOURS = "The mission is not flying, or another client holds control"


class MissionIn(PlanIn):
    name = String(validate=[Length(1, 80), PLAIN_TEXT], **about("Left out, it is called after its kind."))
    drone = String(validate=[Length(1, 500), PLAIN_TEXT], **about(f"{DRONE_URL} Only `drones` takes its place."))
    checklist_confirmed = Confirmation("Go through the `checklist` of POST /api/v1/plans/check, then send true.")

    @validates_schema
    def _require_drone(self, plan: dict[str, Any], **_: Any) -> None:
        if not (plan.get("drone") or plan.get("drones")):
            raise ValidationError(f"Name the drone: {DRONE_URL}", "drone")


class ResumeIn(Schema):
    checklist_confirmed = Confirmation("Go through GET /api/v1/missions/ID/checklist, then send true.")


@api.post("/missions")
@_named
@api.input(MissionIn)
@api.output(MissionOut, status_code=201)
@api.doc(responses={409: "Another mission is running, or the drone is not fit"})
def start_mission(headers_data: dict[str, str], json_data: dict[str, Any]) -> dict[str, Any]:
    """Start a scan, a Go to or a survey. Its drones take off, and the caller holds control."""
    request = station().request_from(json_data)
    name = json_data.get("name", request.title)
    return describe_mission(station().flights.start(name, request, client_in(headers_data)))


@api.post(f"{MISSION}/resume")
@_named
@api.input(ResumeIn)
@api.output(MissionOut, status_code=202)
@api.doc(responses={409: "The mission is not `resumable`, another is running, or the drone is not fit"})
def resume_mission(mission_id: int, headers_data: dict[str, str], json_data: dict[str, Any]) -> dict[str, Any]:
    """Fly the rest of a scan or a survey, or a Go to again, on a fresh battery. The drone takes off."""
    return describe_mission(station().flights.resume(mission_id, client_in(headers_data)))


@api.post(f"{MISSION}/finish")
@api.output(MissionOut, status_code=202)
@api.doc(responses={409: "The mission is not `finishable`, or another is running"})
def finish_mission(mission_id: int) -> dict[str, Any]:
    """Make the results of a flight whose process died before it had. Nothing flies."""
    return describe_mission(station().flights.finish(mission_id))


@api.get(f"{MISSION}/flight")
@api.output(FlightOut)
@api.doc(responses={409: "The mission is not the station's latest flight"})
def get_flight(mission_id: int) -> dict[str, Any]:
    """The state of the station's latest flight, and who holds control."""
    flights = station().flights
    if (flight := flights.latest) is None or flight.scene.mission_id != mission_id:
        raise Conflict(f"Mission {mission_id} is not the station's latest flight.")
    return {
        "flying": not flight.down.is_set(),
        "holder": flights.control.holder.client,
        "clock_s": flight.scene.clock_s,
        "status": flight.scene.status and finite(asdict(flight.scene.status)),
        "drones": [finite(asdict(each)) | {"drone": drone} for drone, each in sorted(flight.scene.statuses.items())],
    }


@api.post(f"{MISSION}/orders")
@_named
@api.input(OrderIn)
@api.output(OrderIn, status_code=202)
@api.doc(responses={409: f"{_NOT_YOURS}, or the sticks cannot be taken now"})
def give_order(mission_id: int, headers_data: dict[str, str], json_data: dict[str, Any]) -> dict[str, Any]:
    """Hold, resume, return, land, or take the sticks."""
    station().flights.order(mission_id, Order(json_data["order"]), client_in(headers_data), json_data.get("drone"))
    return json_data


@api.put(f"{MISSION}/sticks")
@_named
@api.input(SticksIn)
@api.output(ClockOut, status_code=202)
@api.doc(responses={409: _NOT_YOURS})
def set_sticks(mission_id: int, headers_data: dict[str, str], json_data: dict[str, float]) -> dict[str, Any]:
    """Steer, while the phase is `manual`. Send them ten times a second for as long as they are out."""
    flights = station().flights
    flights.steer(mission_id, StickInput(**json_data), client_in(headers_data))
    return {"clock_s": flights.latest and flights.latest.scene.clock_s}


@api.post(f"{MISSION}/emergency")
@_named
@api.input(EmergencyIn)
@api.output({}, status_code=204)
@api.doc(responses={409: _NOT_YOURS})
def cut_motors(mission_id: int, headers_data: dict[str, str], json_data: dict[str, Any]) -> str:
    """Cut the motors. The drone falls."""
    station().flights.order(mission_id, Order.EMERGENCY, client_in(headers_data), json_data.get("drone"))
    return ""


@api.put(f"{MISSION}/control")
@_named
@api.output(ControlOut)
@api.doc(responses={409: "The mission is not flying"})
def take_control(mission_id: int, headers_data: dict[str, str]) -> dict[str, Any]:
    """Take control of the flight, whoever holds it."""
    flights = station().flights
    flights.flying(mission_id)
    flights.control.give(client_in(headers_data))
    return {"holder": client_in(headers_data)}
