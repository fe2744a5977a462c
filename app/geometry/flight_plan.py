"""Where a flight of any kind may go, in the mission frame."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
import shapely
from shapely import Point, Polygon

from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.geometry.geodesy import Origin

TAKEOFF_CIRCLE_M = PALM_SIZED.takeoff_circle_m
LOWEST_ROOF_M = 2.6  # For a flight that may be indoors, the user confirms that nothing overhead is lower.
LOWEST_CEILING_M, HIGHEST_M = 1.5, PALM_SIZED.highest_ceiling_m
FENCE_SLACK_M = 0.5
TAKEOFF_M = Point(0, 0)

_MAP_ERROR = 0.03  # Of the distance from take-off. What the drone sees shares its map's error; a drawn line does not.
_GPS_SIGMAS = 2.0
_BAND_M = 5.0  # The margin grows in steps. Its first, 0.15 m, makes the thinnest zone cover a column of the map.


class FlightPlan(ABC):
    may_be_indoors: ClassVar[bool] = False
    faces_aim_within_m: ClassVar[float] = 0.0  # On the way home. Further off, it faces as it did on the way out.

    ceiling_m: float
    reserve_pct: float
    drawn_fence_m: Polygon | None  # The user's own, with no holes. It may be concave.
    no_fly_m: tuple[Polygon, ...]  # Each at every height.
    aircraft: Aircraft = PALM_SIZED
    gps: Origin | None = None  # Where the drone's receiver put the take-off point, if that placed what was drawn.

    @cached_property
    def fence_m(self) -> Polygon:
        """The drone stays inside."""
        return self._fence_m()

    @abstractmethod
    def _fence_m(self) -> Polygon: ...

    @property
    @abstractmethod
    def aim_m(self) -> Point:
        """The place that the flight is about."""

    @property
    def opening_yaw_rad(self) -> float:
        """Which way the drone faces for its opening climb."""
        return math.atan2(self.aim_m.y, self.aim_m.x)

    @property
    def mapped_m(self) -> Polygon:
        return self.fence_m.convex_hull

    @property
    def top_m(self) -> float:
        """The height up to which the place is mapped and flown through."""
        return self.ceiling_m

    @property
    def is_ferried(self) -> bool:
        """Whether the drone first flies to the place by GPS, high over all that stands on the way."""
        return False

    @property
    def base_m(self) -> Point:
        """About where the map begins. The ground there is at height 0."""
        return TAKEOFF_M

    @property
    def gps_margin_m(self) -> float:
        """By so much the receiver may have misplaced what was drawn."""
        return _GPS_SIGMAS * (self.gps.error_m or 0.0) if self.gps else 0.0

    @cached_property
    def zones_m(self) -> shapely.Geometry:
        return shapely.union_all([Polygon(), *self.no_fly_m])

    @cached_property
    def keep_out_m(self) -> tuple[shapely.Geometry, ...]:
        """What the user has drawn, as obstacles: the zones and all beyond the fence, widened by the map's error."""
        base_m, gps_m = self.base_m, self.gps_margin_m
        flown_m = self.mapped_m if self.is_ferried else self.fence_m
        reach_m = float(shapely.distance(base_m, shapely.points(flown_m.exterior.coords)).max()) + _BAND_M + gps_m
        barred_m = self.zones_m
        if self.drawn_fence_m is not None:
            barred_m = barred_m.union(base_m.buffer(reach_m).difference(self.drawn_fence_m))
        barred_m = barred_m.intersection(flown_m.buffer(1 + gps_m + _MAP_ERROR * reach_m, quad_segs=2))
        if barred_m.is_empty:
            return ()
        nearest_m = _BAND_M * np.arange(math.ceil(reach_m / _BAND_M))
        bands_m = shapely.difference(barred_m, shapely.buffer(base_m, nearest_m))
        return (shapely.union_all(shapely.buffer(bands_m, gps_m + _MAP_ERROR * (nearest_m + _BAND_M), quad_segs=3)),)


def polygons_of(area_m: shapely.Geometry) -> list[Polygon]:
    """Without the lines and points that cutting may leave."""
    return [part for part in shapely.get_parts(shapely.get_parts(area_m)) if isinstance(part, Polygon) and part.area]


def nearest_part(area_m: shapely.Geometry, place_m: Point = TAKEOFF_M) -> Polygon:
    """The piece that holds the place, or lies nearest to it. Empty if there is none."""
    return min(polygons_of(area_m), key=place_m.distance, default=Polygon())
