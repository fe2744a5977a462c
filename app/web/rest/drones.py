"""A drone on the ground: its checks and its video."""

from typing import Any

from apiflask import FileSchema, Schema
from apiflask.fields import Boolean, Enum, Float, Integer, List, Nested, String
from apiflask.validators import Length, Range
from flask import Response

from app.drones.urls import without_login
from app.errors import BadInput
from app.runtime.unpiloted.diagnosis import CHECKS
from app.runtime.unpiloted.findings import Verdict
from app.station.ground.check import UNASKED_S, GroundStatus
from app.station.plans.boxed_target import Box, BoxedTarget, Known, locate
from app.web.rest.area import area, client_in, find_mission, station
from app.web.rest.schemas.fields import DRONE_URL, PLAIN_TEXT, about, nothing_when
from app.web.rest.schemas.flights import ClientIn
from app.web.rest.schemas.layouts import TakeoffOut

api = area("drones", "Drones")
_named = api.input(ClientIn, location="headers")


class DroneIn(Schema):
    drone = String(required=True, validate=[Length(1, 500), PLAIN_TEXT], **about(DRONE_URL))
    mission_id = Integer(
        strict=True,
        validate=Range(1, 999_999_999),
        **about("Before a resume: `drone` is as this mission shows it, and the station adds its passwords."),
    )


class NeedIn(Schema):
    minutes = Float(validate=Range(0, 10_000), **about("A plan's `estimate.minutes`, to weigh the battery against."))


class CheckOut(Schema):
    name = String(**about(f"Those that suit the drone, of: {', '.join(CHECKS)}, disk."))
    verdict = Enum(Verdict, by_value=True, **about("Only a `fault` stops a flight. `unknown` awaits an earlier check."))
    value = String(allow_none=True, **about("What was measured, with its unit."))
    cause = String(allow_none=True, **about("Of a warning or a fault."))
    mend = String(allow_none=True)
    command = String(allow_none=True, **about("Carries out the mend, in a terminal on the station's computer."))


class FixOut(TakeoffOut):
    altitude_m = Float(**about("Above sea level."))
    error_m = Float(**about("Horizontal, one standard deviation."))
    kind = String(**about("3d, dgps, rtk float or rtk fixed."))


class DroneOut(Schema):
    drone = String(allow_none=True, **about(f"Null with no link. A link ends after {UNASKED_S:g} s without a GET."))
    flying = Boolean(**about("A flight has the drone, so there can be no link."))
    failure = String(allow_none=True, **about("Why the link could not start or has ended. Connect again to retry."))
    ready = Boolean(**about("Every check has been measured, and none is a fault."))
    checks = List(Nested(CheckOut))
    fix = Nested(FixOut, allow_none=True, **about("Where a drone with GPS stands, and which way it faces."))


def _share() -> Float:
    return Float(required=True, validate=Range(0, 1))


class BoxIn(Schema):
    left, top, right, bottom = _share(), _share(), _share(), _share()


class BoxedTargetIn(Schema):
    box = Nested(BoxIn, required=True, **about("As shares of the picture's width and height, from its top left."))
    known = Enum(Known, by_value=True, required=True, **about("The distance is from the drone to the near side."))
    length_m = Float(required=True, validate=Range(0.1, 100), **about("The length that is `known`."))


class BoxedCircleOut(Schema):
    ahead_m = Float()
    left_m = Float()
    radius_m = Float()


class BoxedTargetOut(Schema):
    target = Nested(BoxedCircleOut, **about("For a plan's `target`. It has room for the errors of a paced length."))
    height_m = Float(allow_none=True, **about("For a plan's `height_m`. Null if the top is out of the picture."))
    distance_m = Float(**about("To the near side."))
    width_m = Float()


class BoxAnswerOut(Schema):
    found = Nested(BoxedTargetOut, allow_none=True)
    fault = String(allow_none=True, **about("Why this box and length give no target."))


@api.get("/drone")
@_named
@api.input(NeedIn, location="query")
@api.output(DroneOut)
def get_drone(headers_data: dict[str, str], query_data: dict[str, Any]) -> GroundStatus:
    """The measured pre-flight checks of the drone that the station is linked to."""
    return station().ground_check.status_for(client_in(headers_data), query_data.get("minutes"))


@api.put("/drone")
@_named
@api.input(DroneIn)
@api.output(DroneOut)
@api.doc(responses={404: "There is no such mission", 409: "A flight has the drone"})
def connect_drone(headers_data: dict[str, str], json_data: dict[str, Any]) -> GroundStatus:
    """Link to a drone on the ground, in place of any other. This never starts its motors."""
    client, asked = client_in(headers_data), json_data["drone"]
    flown = find_mission(json_data["mission_id"]).request if "mission_id" in json_data else {}
    urls = flown.get("drones") or [flown.get("drone", asked)]
    station().ground_check.connect(next((url for url in urls if without_login(url) == asked), asked), client, asked)
    return station().ground_check.status_for(client)


@api.delete("/drone")
@api.output({}, status_code=204)
def disconnect_drone() -> None:
    """End the link and the drone's video. A flight is not touched."""
    station().ground_check.release()


@api.get("/drone/picture")
@api.output(FileSchema(), content_type="image/jpeg")
@api.doc(responses=nothing_when("There is no fresh picture"))
def get_drone_picture() -> Response:
    """The linked drone's newest picture."""
    jpeg = station().ground_check.picture()
    return Response(jpeg, mimetype="image/jpeg") if jpeg else Response(status=204)


@api.post("/drone/target")
@api.input(BoxedTargetIn)
@api.output(BoxAnswerOut)
def locate_target(json_data: dict[str, Any]) -> dict[str, BoxedTarget | str | None]:
    """Work out a plan's target from a box in that picture and one known length. Nothing is stored."""
    try:
        return {"found": locate(Box(**json_data["box"]), json_data["known"], json_data["length_m"]), "fault": None}
    except BadInput as error:  # A box that is still being drawn is often unusable, which is no error of the caller's.
        return {"found": None, "fault": str(error)}
