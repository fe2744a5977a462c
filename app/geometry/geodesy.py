"""Between places on the Earth (WGS 84) and the mission frame."""

import math
from dataclasses import dataclass

import numpy as np
from pyproj import Geod

from app.geometry.arrays import Floats

_EARTH = Geod(ellps="WGS84")
_OPEN_SEA_DEG = 0.1  # Round latitude 0, longitude 0.


@dataclass(frozen=True)
class Takeoff:
    """Where the mission frame lies. Distances and bearings from here are true, so the 180th meridian is no edge."""

    longitude_deg: float
    latitude_deg: float
    heading_deg: float  # Of the mission's x axis, clockwise from north.

    @property
    def on_earth(self) -> bool:
        """A plan that is drawn on the bare grid lies at latitude 0, longitude 0, and means no real place."""
        return math.hypot(self.longitude_deg, self.latitude_deg) > _OPEN_SEA_DEG

    def to_mission(self, lon_lat_deg: Floats) -> Floats:
        """N x 2 longitudes and latitudes as N x 2 metres."""
        bearing_deg, _, range_m = _EARTH.inv(*self._repeated(len(lon_lat_deg)), *lon_lat_deg.T)
        left_rad = math.radians(self.heading_deg) - np.radians(bearing_deg)
        return np.column_stack([range_m * np.cos(left_rad), range_m * np.sin(left_rad)])

    def to_earth(self, points_m: Floats) -> Floats:
        """N x 2 metres as N x 2 longitudes and latitudes."""
        x_m, y_m = points_m.T
        bearing_deg = self.heading_deg - np.degrees(np.arctan2(y_m, x_m))
        longitude_deg, latitude_deg, _ = _EARTH.fwd(*self._repeated(len(points_m)), bearing_deg, np.hypot(x_m, y_m))
        return np.column_stack([longitude_deg, latitude_deg])

    def _repeated(self, count: int) -> tuple[Floats, Floats]:
        return np.full(count, self.longitude_deg), np.full(count, self.latitude_deg)


NOWHERE = Takeoff(0.0, 0.0, heading_deg=0.0)


@dataclass(frozen=True)
class Origin(Takeoff):
    """The place on the Earth of a model's (0, 0, 0). Its heading is 90 when the axes are east, north and up."""

    altitude_m: float | None = None  # As the GPS gave it, which is usually above sea level.
    error_m: float | None = None  # Level, one standard deviation. Stated only where a flight's own GPS placed it.

    @classmethod
    def at(cls, place: Takeoff, altitude_m: float | None = None, error_m: float | None = None) -> "Origin":
        return cls(place.longitude_deg, place.latitude_deg, place.heading_deg, altitude_m, error_m)
