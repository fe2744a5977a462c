"""The bodies that command a flight, and its state."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Enum, Float, Integer, List, Nested, String
from apiflask.validators import Equal, OneOf, Range

from app.flight.phases.dead_man import DEAD_MAN_S
from app.messages import Order, Phase
from app.web.rest.schemas.fields import about


class Confirmation(Boolean):
    """Only JSON's `true` will do."""

    def __init__(self, advice: str) -> None:
        messages: dict[str, Any] = {"required": advice, "invalid": advice}
        super().__init__(required=True, validate=Equal(True, error=advice), error_messages=messages, **about(advice))

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        return value is True


class ClientIn(Schema):
    client = String(
        data_key="Meshpilot-Client", **about("Names the caller, for control. All that give none count as one.")
    )


class _Addressed(Schema):
    drone = Integer(strict=True, **about("One drone of a survey, from 1. Left out, it is for all."))


class OrderIn(_Addressed):
    order = String(
        required=True,
        validate=OneOf([order.value for order in Order if order is not Order.EMERGENCY]),
        **about("`manual` takes the sticks, and `hold` hands them back. Only `hold` and `land` need no control."),
    )


class EmergencyIn(_Addressed):
    drop_confirmed = Confirmation("The drone falls from where it is. Send true if that is what you want.")


def _axis(full: str) -> Float:
    return Float(load_default=0.0, validate=Range(-1, 1), **about(f"1 is {full}."))


class SticksIn(Schema):
    stamp_s = Float(
        required=True,
        validate=Range(0, 1e6),
        **about(f"The flight's `clock_s` when the sticks were read. They count for {DEAD_MAN_S} s from then."),
    )
    forward, left, up, turn = map(_axis, ["forward", "left", "up", "counter-clockwise"])


class ClockOut(Schema):
    clock_s = Float(allow_none=True, **about("The flight's own clock. Null until the flight has been heard."))


class ControlOut(Schema):
    holder = String(allow_none=True, **about("The client that holds control. Null while it is free to take."))


class StatusOut(Schema):
    stamp_s = Float(**about("On the flight's clock."))
    phase = Enum(Phase, by_value=True)
    detail = String(**about("Why, in a few words. It may be empty."))
    airborne_s = Float()
    progress = Float(**about("The share of the plan flown, 0 to 1."))
    battery_pct = Float(allow_none=True)
    telemetry_age_s = Float(allow_none=True)
    video_age_s = Float(allow_none=True)
    pose_age_s = Float(allow_none=True)
    position_m = List(Float(), allow_none=True, **about("In the mission frame."))
    yaw_rad = Float(allow_none=True)
    steerable = Boolean(**about("The order `manual` would be obeyed."))
    blocked = Boolean(**about("The drone does not follow the sticks, and `detail` says why."))


class DroneStatusOut(StatusOut):
    drone = Integer()


class FlightOut(ClockOut, ControlOut):
    flying = Boolean(**about("It takes orders. False once the drone is down."))
    status = Nested(StatusOut, allow_none=True, **about("Of a survey: the lowest battery and the oldest news."))
    drones = List(Nested(DroneStatusOut), **about("Of a survey, those that have been heard."))
