"""A flight for another app: take off, fly through the waypoints, and land where it began."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from shapely import Polygon

from app.geometry.geodesy import Takeoff
from app.messages import Vector3

DEGREE_DIGITS = 7  # A centimetre, and all that MAVLink carries.


@dataclass(frozen=True)
class Waypoint:
    """All but the place are for the leg that starts here."""

    place_m: Vector3  # Its height is above take-off.
    speed_mps: float
    photo_spacing_m: float | None = None
    look_at_m: Vector3 | None = None  # With none, the drone faces along the leg and its camera looks straight down.


@dataclass(frozen=True)
class Itinerary:
    name: str
    takeoff: Takeoff
    waypoints: tuple[Waypoint, ...]  # The first and the last are above home.
    fence_m: Polygon  # Neither it nor any zone has holes.
    no_fly_m: tuple[Polygon, ...]

    def lat_lon_deg(self, places_m: ArrayLike) -> list[list[float]]:
        """Latitude first, for one place or a row of them."""
        return self.takeoff.to_earth(np.atleast_2d(places_m)[:, :2])[:, ::-1].round(DEGREE_DIGITS).tolist()
