"""Plans: tried as the user edits, read from files, and saved."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Dict, Float, Integer, List, Nested, String

from app.missions.scan_job import check_plan
from app.station.layout import Layout, lay_out
from app.station.scan_request import ScanRequest, chosen_standoff_m
from app.web.rest.area import MISSION, area, find_mission, station
from app.web.rest.fields import about

api = area("plans", "Plans")
REGION = "GeoJSON: one polygon, and a take-off point with a `heading` in degrees."


def _outline(description: str) -> List:
    return List(List(Float()), **about(f"{description} As [x, y] in the mission frame."))


class PlanIn(Schema):
    region = Dict(required=True, **about(REGION))
    standoff_m = Float(load_default=None, **about("How far from the target the drone flies."))
    detail_mm = Float(load_default=None, **about("What one pixel should cover. Give this or `standoff_m`."))
    height_m = Float(load_default=None, **about("The target's rough height. Left out, it is found in flight."))


class TakeoffOut(Schema):
    longitude_deg = Float()
    latitude_deg = Float()
    heading_deg = Float(**about("Of the mission's x axis, clockwise from north."))


class LayoutOut(Schema):
    takeoff = Nested(TakeoffOut)
    region_m = _outline("The region.")
    ring_m = _outline("The lap, if the target filled the region.")
    fence_m = _outline("The drone stays inside this.")
    size_m = List(Float(), **about("The region's length and width."))
    lap_m = Float()
    ceiling_m = Float(attribute="plan.ceiling_m", **about("Above take-off."))


class EstimateOut(Schema):
    minutes = Float(**about("In the air, over all batteries, if the target fills the region."))
    batteries = Integer()
    rings_m = List(Float(), **about("The rings' heights above take-off."))
    standoff_m = Float()
    detail_mm = Float(**about("What one pixel covers."))
    height_m = Float(**about("The target's, as given or presumed."))
    height_presumed = Boolean()
    unseen_above_m = Float(**about("Whatever is higher will be missed."))
    notes = List(String(), **about("What the estimate presumes."))
    warnings = List(String(), **about("What will be missed, or is a risk."))


class PlanOut(LayoutOut):
    estimate = Nested(EstimateOut)


@api.post("/plans")
@api.input(PlanIn)
@api.output(PlanOut)
def try_plan(json_data: dict[str, Any]) -> Layout:
    """Check a region, and get its fence, its ring and what to expect. Nothing is stored or flown."""
    standoff_m = chosen_standoff_m(json_data["standoff_m"], json_data["detail_mm"])
    layout = lay_out(json_data["region"], standoff_m, json_data["height_m"], station().settings)
    check_plan(layout.plan)
    return layout


@api.get(f"{MISSION}/plan")
@api.output(LayoutOut)
def get_plan(mission_id: int) -> Layout:
    """A mission's region, fence and ring."""
    request = ScanRequest(**find_mission(mission_id).request)
    return lay_out(request.region, request.standoff_m, request.height_m, station().settings)
