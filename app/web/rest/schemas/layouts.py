"""The shapes of a plan as it is laid out. A field that belongs to another kind of flight is left out."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Float, Integer, List, Nested, String

from app.web.rest.schemas.fields import about


def _outline(description: str) -> List:
    return List(List(Float()), **about(f"{description} As [x, y] in the mission frame."))


class TakeoffOut(Schema):
    longitude_deg = Float()
    latitude_deg = Float()
    heading_deg = Float(**about("Of the mission's x axis, clockwise from north."))


class BoundsOut(Schema):
    takeoff = Nested(TakeoffOut)
    on_earth = Boolean(attribute="takeoff.on_earth", **about("False with no map, or at latitude 0, longitude 0."))
    fence_m = _outline("The drone stays inside this.")
    no_fly_m = List(_outline("One zone."), **about("As far as they lie within the drone's range."))


class _ScanEstimate(Schema):
    batteries = Integer(attribute="estimate.batteries", **about("A scan's."))
    rings_m = List(Float(), attribute="estimate.rings_m", **about("A scan's rings' heights above take-off."))
    standoff_m = Float(attribute="estimate.plan.standoff_m", **about("A scan's."))
    detail_mm = Float(attribute="estimate.detail_mm", **about("What a scan's pixel covers, on average over a lap."))
    ring_share = Float(attribute="estimate.preview.ring_share", **about("How much of the ring can be flown, 0 to 1."))
    height_m = Float(attribute="estimate.height_m", **about("A scan's target's, as given or presumed."))
    height_presumed = Boolean(attribute="estimate.height_presumed")
    unseen_above_m = Float(attribute="estimate.unseen_above_m", **about("A scan will miss whatever is higher."))


class _GotoEstimate(Schema):
    distance_m = Float(**about("From take-off to a Go to's goal, straight over the ground."))
    battery_pct = Float(attribute="estimate.battery_pct", **about("What a Go to uses."))


class _SurveyEstimate(Schema):
    area_m2 = Float(attribute="estimate.plan.area_m.area", **about("A survey's."))
    share = Float(
        attribute="estimate.share",
        allow_none=True,
        **about("Of a survey's cells that want a look, those that its routes reach. Null before a high pass."),
    )


class EstimateOut(_ScanEstimate, _GotoEstimate, _SurveyEstimate):
    """Dumped from the layout."""

    minutes = Float(
        attribute="estimate.minutes",
        **about("In the air, if a scan's target fills its region or a Go to's way is free. A survey's longest route."),
    )
    route_length_m = Float()
    notes = List(String(), **about("What the estimate presumes."))
    warnings = List(String(), **about("What will be missed, or is a risk."))


class _Itself(Nested):
    def get_value(self, obj: Any, *_: Any, **__: Any) -> Any:
        return obj


class _ScanLayout(Schema):
    region_m = _outline("A scan's region, or a survey's area.")
    ring_m = _outline("A scan's lap, if the target filled the region and nothing stood in the way.")
    cut_m = List(_outline("One stretch."), **about("The stretches of a scan's ring that cannot be flown."))
    size_m = List(Float(), **about("The length and width of a scan's region."))
    lap_m = Float(**about("The length of a scan's ring."))


class RouteOut(Schema):
    drone = Integer(**about("From 1."))
    points_m = List(List(Float()), **about("As [x, y, z], from its take-off point and back."))
    seconds = Float()
    height_m = Float(**about("Above take-off."))
    cells = Integer(**about("How many it is planned to see. 0 for one that was flown."))


class LayoutOut(BoundsOut, _ScanLayout):
    kind = String()
    routes = List(Nested(RouteOut), **about("A survey's."))
    goal_m = List(Float(), attribute="estimate.plan.goal_m", **about("A Go to's."))
    fence_drawn = Boolean(**about("The fence is the user's own, and not derived."))
    route_m = List(
        List(Float()),
        **about("As [x, y, z]: round a scan's rings and home, or the shortest way to a goal past what is drawn."),
    )
    ceiling_m = Float(attribute="estimate.plan.ceiling_m", **about("Above take-off."))
    estimate = _Itself(EstimateOut)


class FaultOut(Schema):
    message = String()
    place = List(Float(), allow_none=True, **about("Longitude and latitude, if the fault has a place."))


class ChecklistOut(Schema):
    checklist = List(String(), **about("What only a person can check, and must confirm before take-off."))


class CheckOut(ChecklistOut):
    plan = Nested(LayoutOut, allow_none=True)
    fault = Nested(FaultOut, allow_none=True)
