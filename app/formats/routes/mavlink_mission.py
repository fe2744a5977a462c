"""A MAVLink mission, as QGroundControl's .plan and as Mission Planner's .waypoints.

Both PX4 and ArduPilot take every command, but for the one that aims the camera: PX4 ignores the place in SET_ROI, and
ArduPilot before 2025 refuses SET_ROI_LOCATION. So each file has the one that its app's usual autopilot needs.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from shapely import Polygon

from app.formats.routes.itinerary import Itinerary, Waypoint
from app.messages import Vector3

MOST_MAVLINK_WAYPOINTS = 450  # Small flight controllers store about 500 items.

_ABOVE_SEA, _NO_PLACE, _ABOVE_HOME = 0, 2, 3  # Frames.
_GROUND_SPEED, _ROI_IS_A_PLACE, _MOUNT_BY_ANGLES = 1, 3, 2
_ANY_AUTOPILOT, _QUADROTOR, _RELATIVE = 0, 2, 1


class _Command(IntEnum):
    WAYPOINT = 16
    RETURN_TO_LAUNCH = 20
    TAKEOFF = 22
    CHANGE_SPEED = 178
    SET_ROI_LOCATION = 195
    SET_ROI = 201
    MOUNT_CONTROL = 205
    SET_CAM_TRIGG_DIST = 206


@dataclass(frozen=True)
class _Item:
    command: _Command
    frame: int
    params: tuple[float | None, ...]  # Seven. None leaves the heading to the autopilot.


def qgc_file(itinerary: Itinerary) -> bytes:
    first = itinerary.waypoints[0]
    items = _items(itinerary, _Command.SET_ROI_LOCATION)
    areas = [(itinerary.fence_m, True), *((zone_m, False) for zone_m in itinerary.no_fly_m)]
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "meshpilot",
        "mission": {
            "version": 2,
            "firmwareType": _ANY_AUTOPILOT,
            "vehicleType": _QUADROTOR,
            "cruiseSpeed": first.speed_mps,
            "hoverSpeed": first.speed_mps,
            "globalPlanAltitudeMode": _RELATIVE,
            "plannedHomePosition": [*itinerary.lat_lon_deg(first.place_m)[0], 0],
            "items": [_simple_item(item, number) for number, item in enumerate(items, 1)],
        },
        "geoFence": {"version": 2, "circles": [], "polygons": [_fence(itinerary, *area) for area in areas]},
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(plan, indent=1, allow_nan=False).encode()


def waypoints_file(itinerary: Itinerary) -> bytes:
    """The first row is home, which the autopilot replaces with where it is armed."""
    home = _Item(
        _Command.WAYPOINT, _ABOVE_SEA, (0, 0, 0, 0, *itinerary.lat_lon_deg(itinerary.waypoints[0].place_m)[0], 0)
    )
    lines = ["QGC WPL 110"]
    for index, item in enumerate([home, *_items(itinerary, _Command.SET_ROI)]):
        params = [f"{param or 0:.7f}" for param in item.params]
        lines.append("\t".join(map(str, [index, int(index == 0), item.frame, int(item.command), *params, 1])))
    return "".join(f"{line}\r\n" for line in lines).encode()


def _items(itinerary: Itinerary, aim: _Command) -> Iterator[_Item]:
    """The return at the end starts above home, so its straight line crosses nothing."""

    def placed(command: _Command, place_m: Vector3, first: float = 0, yaw: float | None = None) -> _Item:
        return _Item(command, _ABOVE_HOME, (first, 0, 0, yaw, *itinerary.lat_lon_deg(place_m)[0], round(place_m[2], 2)))

    def unplaced(command: _Command, *params: float) -> _Item:
        return _Item(command, _NO_PLACE, (*params, *(0,) * (7 - len(params))))

    first = itinerary.waypoints[0]
    yield placed(_Command.TAKEOFF, first.place_m)
    if first.look_at_m is None:
        yield unplaced(_Command.MOUNT_CONTROL, -90, 0, 0, 0, 0, 0, _MOUNT_BY_ANGLES)
    before = Waypoint(first.place_m, speed_mps=0)
    for waypoint in itinerary.waypoints:
        yield placed(_Command.WAYPOINT, waypoint.place_m)
        if waypoint.speed_mps != before.speed_mps:
            yield unplaced(_Command.CHANGE_SPEED, _GROUND_SPEED, round(waypoint.speed_mps, 2), -1)
        if waypoint.look_at_m is not None and waypoint.look_at_m != before.look_at_m:
            yield placed(aim, waypoint.look_at_m, _ROI_IS_A_PLACE if aim is _Command.SET_ROI else 0, yaw=0)
        if waypoint.photo_spacing_m != before.photo_spacing_m:
            yield unplaced(_Command.SET_CAM_TRIGG_DIST, round(waypoint.photo_spacing_m or 0, 2), 0, 1)
        before = waypoint
    yield unplaced(_Command.RETURN_TO_LAUNCH)


def _simple_item(item: _Item, number: int) -> dict[str, Any]:
    shown = {"Altitude": item.params[6], "AltitudeMode": _RELATIVE, "AMSLAltAboveTerrain": None}
    return {
        "type": "SimpleItem",
        "doJumpId": number,
        "command": int(item.command),
        "frame": item.frame,
        "params": item.params,
        "autoContinue": True,
        **(shown if item.frame == _ABOVE_HOME else {}),
    }


def _fence(itinerary: Itinerary, area_m: Polygon, inclusion: bool) -> dict[str, Any]:
    return {"version": 1, "inclusion": inclusion, "polygon": itinerary.lat_lon_deg(area_m.exterior.coords[:-1])}
