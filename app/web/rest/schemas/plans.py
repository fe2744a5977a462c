"""The shapes of a plan of any kind, as it is sent, saved and read from a file."""

from collections.abc import Iterable
from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Dict, Float, Function, Integer, List, Nested, Raw, String
from apiflask.validators import Length, OneOf, Range
from marshmallow import ValidationError, validates_schema

from app.geometry.goto_plan import Sensing
from app.geometry.survey_plan import MAX_DRONES, Gain
from app.planning.grid import Search
from app.station.plans.kinds import FLIGHT_KINDS
from app.web.rest.schemas.fields import DRONE_URL, PLAIN_TEXT, BackEndsIn, Utc, about

_REGION = (
    "A GeoJSON FeatureCollection: polygons whose `role` is `target` (a scan's, or a survey's area), `fence` (at most "
    "one) or `no-fly`, and a take-off point with a `heading` in degrees clockwise from north: one for each Tello."
)


def _basemap(value: Any) -> None:
    if type(value) not in (str, int) or len(str(value)) > 200:
        raise ValidationError("Give a base map's id.")


def _optional(description: str) -> Float:
    return Float(allow_none=True, **about(description))


class Target(Schema):
    ahead_m = Float(required=True, **about("From take-off to its middle, the way that the drone faces."))
    left_m = Float(load_default=0.0)
    radius_m = Float(required=True)


def _choice(names: Iterable[str], description: str) -> String:
    return String(allow_none=True, validate=OneOf([*map(str, names)]), **about(description))


class _Height(Schema):
    height_m = _optional("The rough height of a scan's target, or the height at which a survey's lowest drone flies.")


class _ScanSettings(_Height):
    target = Nested(Target, allow_none=True, **about("A scan's, as a circle, for a plan with no map."))
    standoff_m = _optional("How far from the target a scan flies.")
    detail_mm = _optional("What one pixel of a scan should cover. Give this or `standoff_m`.")


class _ScanIn(_ScanSettings, BackEndsIn):
    manual = Boolean(**about("In a scan, the operator flies by the sticks after the opening climb."))


class _GotoIn(Schema):
    goal_m = List(
        Float(),
        allow_none=True,
        validate=Length(equal=3, error="Give three numbers: metres ahead of take-off, to its left, and up."),
        **about("A Go to's goal, as [x, y, z] in the mission frame. The drone lands below it."),
    )
    sensing = _choice(Sensing, "A Go to's: a Tello's one `camera`, which is the default, or the simulator's `rig`.")
    search = _choice(Search, "How a Go to with one camera finds its path. Left out, `astar`.")
    detour_m = _optional("With no fence drawn, how far a Go to may stray from the straight line.")


class _SurveySettings(_Height):
    drones = List(
        String(validate=[Length(1, 500), PLAIN_TEXT]),
        allow_none=True,
        validate=Length(1, MAX_DRONES),
        **about(f"A survey's, in place of `drone`. Each is {DRONE_URL}"),
    )
    drone_count = Integer(
        allow_none=True,
        strict=True,
        validate=Range(1, MAX_DRONES),
        **about("So many of a simulated `drone`, or with no drone, so many to plan for."),
    )
    minutes = _optional("A survey's, for each drone, from take-off to touchdown.")
    gain = _choice(Gain, "Whether a survey looks first at the surest buildings, the default, or the most doubtful.")


class _SurveyIn(_SurveySettings):
    buildings_from = Integer(
        allow_none=True,
        strict=True,
        validate=Range(1, 999_999_999),
        **about("The aerial picture or the survey whose buildings it starts from. With none, a high pass finds them."),
    )


_FIELDS_OF_KIND = {"scan": {*_ScanIn().fields}, "goto": {*_GotoIn().fields}, "survey": {*_SurveyIn().fields}}


class _Settings(Schema):
    kind = String(load_default="scan", validate=OneOf(FLIGHT_KINDS))
    ceiling_m = _optional("Above take-off. Left out, the station's.")


class PlanIn(_Settings, _ScanIn, _GotoIn, _SurveyIn):
    region = Dict(
        load_default=None,
        allow_none=True,
        **about(f"{_REGION} A scan needs this or `target`, unless its scene is built in. A Go to needs neither."),
    )

    @validates_schema
    def _refuse_other_kinds(self, plan: dict[str, Any], **_: Any) -> None:
        faults = {
            name: [f"This is for the `kind` {kind}, and the plan is a {plan['kind']}. Leave it out, or give that kind."]
            for kind, names in _FIELDS_OF_KIND.items()
            for name in names - _FIELDS_OF_KIND[plan["kind"]]
            if plan.get(name) is not None and plan[name] is not False
        }
        if faults:
            raise ValidationError(faults)


class Draft(PlanIn):
    """The body of POST /missions without its checklist. Any of it may be missing."""

    drone = String(allow_none=True, validate=[Length(max=500), PLAIN_TEXT])
    name = String(allow_none=True, validate=[Length(max=80), PLAIN_TEXT])


class RegionFileIn(Schema):
    name = String(load_default="", validate=Length(max=255), **about("The file's name, which may state a role."))
    kind = String(validate=OneOf(FLIGHT_KINDS), **about("Of the plan that it is for. A survey has several take-offs."))


class FileSettingsOut(_Settings, _ScanSettings, _GotoIn, _SurveySettings):
    kind = Function(lambda settings: settings.kind or "scan", metadata={"type": "string"})  # type: ignore[assignment]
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
