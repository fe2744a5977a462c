"""The shapes of a plan, as it is sent and as it is laid out."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Dict, Float, Integer, List, Nested, Raw, String
from apiflask.validators import Length
from marshmallow import ValidationError

from app.web.rest.fields import PLAIN_TEXT, BackEndsIn, Utc, about

_REGION = (
    "A GeoJSON FeatureCollection: polygons whose `role` is `target` (one), `fence` (at most one) or `no-fly`, "
    "and a take-off point with a `heading` in degrees clockwise from north."
)


def _basemap(value: Any) -> None:
    if type(value) not in (str, int) or len(str(value)) > 200:
        raise ValidationError("Give a base map's id.")


def _optional(description: str) -> Float:
    return Float(load_default=None, allow_none=True, **about(description))


def _outline(description: str) -> List:
    return List(List(Float()), **about(f"{description} As [x, y] in the mission frame."))


class Target(Schema):
    ahead_m = Float(required=True, **about("From take-off to its middle, the way that the drone faces."))
    left_m = Float(load_default=0.0)
    radius_m = Float(required=True)


class _Settings(Schema):
    target = Nested(Target, load_default=None, allow_none=True, **about("A circle, for a plan with no map."))
    standoff_m = _optional("How far from the target the drone flies.")
    detail_mm = _optional("What one pixel should cover. Give this or `standoff_m`.")
    height_m = _optional("The target's rough height. Left out, it is found in flight.")
    ceiling_m = _optional("Above take-off. Left out, the station's.")


class PlanIn(_Settings):
    region = Dict(
        load_default=None,
        allow_none=True,
        **about(f"{_REGION} Give this or `target`. A built-in simulated scene needs neither."),
    )


class Draft(PlanIn, BackEndsIn):
    """The body of POST /missions without its checklist. Any of it may be missing."""

    drone = String(allow_none=True, validate=[Length(max=500), PLAIN_TEXT])
    name = String(allow_none=True, validate=[Length(max=80), PLAIN_TEXT])
    manual = Boolean()


class TakeoffOut(Schema):
    longitude_deg = Float()
    latitude_deg = Float()
    heading_deg = Float(**about("Of the mission's x axis, clockwise from north."))


class EstimateOut(Schema):
    """Dumped from the layout."""

    minutes = Float(attribute="estimate.minutes", **about("In the air, if the target fills the region."))
    batteries = Integer(attribute="estimate.batteries")
    rings_m = List(Float(), attribute="estimate.rings_m", **about("The rings' heights above take-off."))
    standoff_m = Float(attribute="plan.standoff_m")
    detail_mm = Float(attribute="estimate.detail_mm", **about("What one pixel covers, on average over a lap."))
    ring_share = Float(attribute="estimate.preview.ring_share", **about("How much of the ring can be flown, 0 to 1."))
    route_length_m = Float(attribute="estimate.route_length_m")
    height_m = Float(attribute="estimate.height_m", **about("The target's, as given or presumed."))
    height_presumed = Boolean(attribute="estimate.height_presumed")
    unseen_above_m = Float(attribute="estimate.unseen_above_m", **about("Whatever is higher will be missed."))
    notes = List(String(), **about("What the estimate presumes."))
    warnings = List(String(), **about("What will be missed, or is a risk."))


class _Itself(Nested):
    def get_value(self, obj: Any, *_: Any, **__: Any) -> Any:
        return obj


class LayoutOut(Schema):
    takeoff = Nested(TakeoffOut)
    on_earth = Boolean(attribute="takeoff.on_earth", **about("False with no map, or at latitude 0, longitude 0."))
    region_m = _outline("The region.")
    ring_m = _outline("The lap, if the target filled the region and nothing stood in the way.")
    fence_m = _outline("The drone stays inside this.")
    fence_drawn = Boolean(**about("The fence is the user's own, and not derived."))
    no_fly_m = List(_outline("One zone."), **about("As far as they lie within the drone's range."))
    cut_m = List(_outline("One stretch."), **about("The stretches of the ring that cannot be flown."))
    route_m = List(List(Float()), **about("From take-off round the rings and home, as [x, y, z] in the mission frame."))
    size_m = List(Float(), **about("The region's length and width."))
    lap_m = Float(**about("The ring's length."))
    ceiling_m = Float(attribute="plan.ceiling_m", **about("Above take-off."))
    estimate = _Itself(EstimateOut)


class FaultOut(Schema):
    message = String()
    place = List(Float(), allow_none=True, **about("Longitude and latitude, if the fault has a place."))


class CheckOut(Schema):
    plan = Nested(LayoutOut, allow_none=True)
    fault = Nested(FaultOut, allow_none=True)


class RegionFileIn(Schema):
    name = String(load_default="", validate=Length(max=255), **about("The file's name, which may state a role."))


class FileSettingsOut(_Settings):
    drone = String(allow_none=True)


class RegionOut(Schema):
    region = Dict(**about(f"{_REGION} It has what the file has, and a `role` is null where the user must choose."))
    warnings = List(String(), **about("What was changed or left out."))
    name = String(allow_none=True, **about("Of a downloaded plan."))
    plan = Nested(FileSettingsOut, allow_none=True, **about("The settings of a downloaded plan."))


class SavedPlanIn(Schema):
    name = String(required=True, validate=[Length(1, 80), PLAIN_TEXT])
    plan = Nested(Draft, required=True)
    basemap = Raw(
        load_default=None,
        allow_none=True,
        validate=_basemap,
        metadata={"description": "The base map that it was drawn on.", "type": ["string", "integer"]},
    )


class SavedPlanOut(SavedPlanIn):
    id = Integer()
    saved_at = Utc()
