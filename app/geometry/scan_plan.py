"""What the user asks of a scan, in the mission frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from shapely import Point, Polygon

REGION_ERROR_M = 3.0  # A region placed by hand may miss the target by this much: 1.5 m, and 15 degrees at 6 m.
TAKEOFF_CIRCLE_M = 2.0  # The radius that the user confirms is clear.
DEFAULT_STANDOFF_M = 3.0
NEAREST_STANDOFF_M, FURTHEST_STANDOFF_M = 1.5, 6.0  # Nearer leaves no room to fly; further, stereo is poor.
LOWEST_CEILING_M, HIGHEST_M = 1.5, 30.0  # A Tello flies no higher.
DETOUR_ROOM_M = 5.0  # A drawn fence counts this far beyond the derived one. A wider map would slow the pilot.
TAKEOFF_M = Point(0, 0)

_FENCE_SLACK_M = 0.5
_MAP_ERROR = 0.03  # Of the distance from take-off. What the drone sees shares its map's error; a drawn line does not.
_BAND_M = 5.0  # The margin grows in steps. Its first, 0.15 m, makes the thinnest zone cover a column of the map.


@dataclass(frozen=True)
class ScanPlan:
    region_m: Polygon
    standoff_m: float = DEFAULT_STANDOFF_M
    height_m: float | None = None  # The target's rough height. Left out, it is found in flight.
    ceiling_m: float = 6.0
    reserve_pct: float = 25.0
    drawn_fence_m: Polygon | None = None  # The user's own, with no holes. It may be concave.
    no_fly_m: tuple[Polygon, ...] = ()  # Each at every height.

    @cached_property
    def fence_m(self) -> Polygon:
        """The drone stays inside. With none drawn, it leaves room for the lap and the way to it from take-off."""
        lap_m = self.region_m.buffer(self.standoff_m + REGION_ERROR_M + _FENCE_SLACK_M)
        derived_m = lap_m.union(TAKEOFF_M.buffer(TAKEOFF_CIRCLE_M + _FENCE_SLACK_M)).convex_hull
        if self.drawn_fence_m is None:
            return derived_m
        return nearest_part(self.drawn_fence_m.intersection(derived_m.buffer(DETOUR_ROOM_M)))

    @cached_property
    def zones_m(self) -> shapely.Geometry:
        return shapely.union_all([Polygon(), *self.no_fly_m])

    @cached_property
    def keep_out_m(self) -> tuple[shapely.Geometry, ...]:
        """What the user has drawn, as obstacles: the zones and all beyond the fence, widened by the map's error."""
        reach_m = float(np.linalg.norm(shapely.get_coordinates(self.fence_m), axis=1).max()) + _BAND_M
        barred_m = self.zones_m
        if self.drawn_fence_m is not None:
            barred_m = barred_m.union(TAKEOFF_M.buffer(reach_m).difference(self.drawn_fence_m))
        barred_m = barred_m.intersection(self.fence_m.buffer(1 + _MAP_ERROR * reach_m, quad_segs=2))
        if barred_m.is_empty:
            return ()
        nearest_m = _BAND_M * np.arange(math.ceil(reach_m / _BAND_M))
        bands_m = shapely.difference(barred_m, shapely.buffer(TAKEOFF_M, nearest_m))
        return (shapely.union_all(shapely.buffer(bands_m, _MAP_ERROR * (nearest_m + _BAND_M), quad_segs=3)),)

    @property
    def mapped_m(self) -> Polygon:
        """Where the drone or the target may be. A drawn fence may run closer than the target's far side."""
        return self.fence_m.union(self.region_m.buffer(REGION_ERROR_M)).convex_hull

    def ring_m(self, standoff_m: float | None = None) -> Polygon:
        """The lap, counter-clockwise, if the target filled the region and nothing stood in the way."""
        return shapely.orient_polygons(self.region_m.convex_hull.buffer(standoff_m or self.standoff_m))


def polygons_of(area_m: shapely.Geometry) -> list[Polygon]:
    """Without the lines and points that cutting may leave."""
    return [part for part in shapely.get_parts(shapely.get_parts(area_m)) if isinstance(part, Polygon) and part.area]


def nearest_part(area_m: shapely.Geometry) -> Polygon:
    """The piece that holds the take-off point, or lies nearest to it. Empty if there is none."""
    return min(polygons_of(area_m), key=TAKEOFF_M.distance, default=Polygon())
