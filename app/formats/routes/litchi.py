"""Litchi's waypoint CSV, in metres."""

import math

import numpy as np

from app.formats.routes.itinerary import Itinerary, Waypoint

MOST_LITCHI_WAYPOINTS = 99

_ACTIONS = 15
_COLUMNS: list[str | float] = [
    *("latitude", "longitude", "altitude(m)", "heading(deg)", "curvesize(m)", "rotationdir"),
    *("gimbalmode", "gimbalpitchangle"),
    *(f"action{part}{number}" for number in range(1, _ACTIONS + 1) for part in ("type", "param")),
    *("altitudemode", "speed(m/s)", "poi_latitude", "poi_longitude", "poi_altitude(m)", "poi_altitudemode"),
    *("photo_timeinterval", "photo_distinterval"),
]
_NONE, _TILT_CAMERA = -1, 5
_INTERPOLATE_PITCH, _ABOVE_TAKEOFF = 2, 0


def litchi_file(itinerary: Itinerary) -> bytes:
    waypoints = itinerary.waypoints
    directions_m = np.diff([waypoint.place_m for waypoint in waypoints], axis=0).tolist()
    rows = [
        _row(itinerary, waypoint, direction_m, is_first=waypoint is waypoints[0])
        for waypoint, direction_m in zip(waypoints, [*directions_m, directions_m[-1]], strict=True)
    ]
    return "".join(",".join(map(str, row)) + "\r\n" for row in (_COLUMNS, *rows)).encode()


def _row(itinerary: Itinerary, waypoint: Waypoint, onward_m: list[float], *, is_first: bool) -> list[str | float]:
    x_m, y_m, pitch_deg = onward_m[0], onward_m[1], -90
    aim: list[str | float] = [0.0, 0.0, 0.0]
    if (look_at_m := waypoint.look_at_m) is not None:
        x_m, y_m, z_m = np.subtract(look_at_m, waypoint.place_m).tolist()
        pitch_deg = min(round(math.degrees(math.atan2(z_m, math.hypot(x_m, y_m)))), 0)
        aim = [*_degrees(itinerary.lat_lon_deg(look_at_m)[0]), round(look_at_m[2], 1)]
    heading_deg = round(itinerary.takeoff.heading_deg - math.degrees(math.atan2(y_m, x_m))) % 360
    first_action = (_TILT_CAMERA, pitch_deg) if is_first else (_NONE, 0)
    return [
        *_degrees(itinerary.lat_lon_deg(waypoint.place_m)[0]),
        *(round(waypoint.place_m[2], 1), heading_deg, 0.0, 0, _INTERPOLATE_PITCH, pitch_deg),
        *first_action,
        *(_NONE, 0) * (_ACTIONS - 1),
        *(_ABOVE_TAKEOFF, round(waypoint.speed_mps, 1), *aim, _ABOVE_TAKEOFF),
        *(_NONE, round(waypoint.photo_spacing_m or _NONE, 1)),
    ]


def _degrees(place_deg: list[float]) -> list[str]:
    """Never with an exponent, as a place on the equator or at Greenwich would otherwise have."""
    return [f"{each:.7f}" for each in place_deg]
