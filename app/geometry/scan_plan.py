"""What the user asks of a scan, in the mission frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from shapely import Point, Polygon

from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.geometry.arrays import Floats
from app.geometry.flight_plan import FENCE_SLACK_M, TAKEOFF_M, FlightPlan, nearest_part
from app.geometry.geodesy import Origin
from app.geometry.goto_plan import DEFAULT_DETOUR_M
from app.geometry.ways import Ways

REGION_ERROR_M = 3.0  # A region placed by hand may miss the target by this much: 1.5 m, and 15 degrees at 6 m.
DEFAULT_STANDOFF_M, NEAREST_STANDOFF_M = PALM_SIZED.default_standoff_m, PALM_SIZED.nearest_standoff_m
FURTHEST_STANDOFF_M = 6.0  # Further, stereo is poor.
DETOUR_ROOM_M = 5.0  # A drawn fence counts this far beyond the derived one. A wider map would slow the pilot.
FAR_M = 7.0  # From take-off to the ring. A longer way is flown as a Go to,
FERRIED_M = 15.0  # and one that is longer than this by GPS, high up,
LOWEST_FERRY_CEILING_M = 15.0  # if the ceiling leaves room over houses and trees.
FERRY_UNDER_CEILING_M = 1.0

_FERRY_CLEARANCE_M = 2.0  # From a drawn line, besides the receiver's error.
_FERRY_ROOM_M = 50.0  # For a way round zones, beyond the take-off point and the ring.
_TALLEST_PRESUMED_M, _OVER_TARGET_M = 12.0, 6.0


@dataclass(frozen=True)
class ScanPlan(FlightPlan):
    faces_aim_within_m = 15.0

    region_m: Polygon
    standoff_m: float = DEFAULT_STANDOFF_M
    height_m: float | None = None  # The target's rough height. Left out, it is found in flight.
    ceiling_m: float = 6.0
    reserve_pct: float = 25.0
    drawn_fence_m: Polygon | None = None
    no_fly_m: tuple[Polygon, ...] = ()
    aircraft: Aircraft = PALM_SIZED
    gps: Origin | None = None

    @cached_property
    def to_ring_m(self) -> float:
        return float(self.region_m.convex_hull.distance(TAKEOFF_M)) - self.standoff_m

    @property
    def is_ferried(self) -> bool:
        can_look_down = self.aircraft.gps and self.aircraft.gimbal
        return can_look_down and self.to_ring_m > FERRIED_M and self.ceiling_m >= LOWEST_FERRY_CEILING_M

    @property
    def is_far(self) -> bool:
        """Whether the drone first finds a way there, low down."""
        return self.to_ring_m > FAR_M and not self.is_ferried

    @property
    def top_m(self) -> float:
        if not self.aircraft.gps:
            return self.ceiling_m
        return min(self.ceiling_m, max(self.height_m or 0.0, _TALLEST_PRESUMED_M) + _OVER_TARGET_M)

    def _fence_m(self) -> Polygon:
        """With none drawn, it leaves room for the lap and the way to it from take-off, with detours if it is far."""
        way_m = TAKEOFF_M.buffer(self.aircraft.takeoff_circle_m + FENCE_SLACK_M)
        if self.is_ferried:
            way_m = shapely.LineString(self.ferry_way_m[:, :2]).buffer(DEFAULT_DETOUR_M)
            derived_m = Polygon(nearest_part(self.mapped_m.union(way_m)).exterior)
            return nearest_part(derived_m.intersection(self.drawn_fence_m or derived_m))
        if self.is_far:  # Only to the sides: behind the take-off point stands the user.
            line_m = shapely.shortest_line(TAKEOFF_M, self.ring_m())
            way_m = way_m.union(line_m.buffer(DEFAULT_DETOUR_M, cap_style="flat"))
        derived_m = self._lap_m.union(way_m).convex_hull
        if self.drawn_fence_m is None:
            return derived_m
        return nearest_part(self.drawn_fence_m.intersection(derived_m.buffer(DETOUR_ROOM_M)))

    @property
    def _lap_m(self) -> Polygon:
        return self.region_m.buffer(self.standoff_m + REGION_ERROR_M + FENCE_SLACK_M + self.aircraft.bulk_m)

    @property
    def aim_m(self) -> Point:
        return self.region_m.centroid

    @property
    def mapped_m(self) -> Polygon:
        """Where the drone or the target may be. A drawn fence may run closer than the target's far side."""
        if self.is_ferried:
            return self._lap_m.convex_hull.buffer(self.aircraft.takeoff_circle_m, quad_segs=2)
        return self.fence_m.union(self.region_m.buffer(REGION_ERROR_M)).convex_hull

    def ring_m(self, standoff_m: float | None = None) -> Polygon:
        """The lap, counter-clockwise, if the target filled the region and nothing stood in the way."""
        return shapely.orient_polygons(self.region_m.convex_hull.buffer(standoff_m or self.standoff_m))

    @cached_property
    def skyway_m(self) -> Polygon:
        """Where a ferry flight may go: all that it can reach well clear of the drawn lines."""
        margin_m = _FERRY_CLEARANCE_M + self.gps_margin_m
        room_m = self.ring_m().union(TAKEOFF_M).convex_hull.buffer(_FERRY_ROOM_M + margin_m, quad_segs=2)
        open_m = room_m.intersection(self.drawn_fence_m or room_m).difference(self.zones_m)
        return nearest_part(open_m.buffer(-margin_m, quad_segs=2).simplify(0.1))

    @cached_property
    def base_m(self) -> Point:
        if not self.is_ferried:
            return TAKEOFF_M
        reached_m = self.ring_m().exterior.intersection(self.skyway_m.buffer(-FENCE_SLACK_M))
        return Point(shapely.shortest_line(self.ring_m() if reached_m.is_empty else reached_m, TAKEOFF_M).coords[0])

    @cached_property
    def ferry_way_m(self) -> Floats:
        """N x 3, from over the take-off point to over the base. Empty unless the drone is ferried."""
        return self.sky_way_m(np.zeros(2), np.array(self.base_m.coords[0])) if self.is_ferried else np.empty((0, 3))

    def sky_way_m(self, start_m: Floats, end_m: Floats) -> Floats:
        """The corners of a ferry flight between two places. From outside the skyway it takes the nearest way in."""
        way_m = np.array([start_m[:2], end_m[:2]])
        if not (inner_m := self.skyway_m.buffer(-0.01)).is_empty:
            ends_m = shapely.get_coordinates(shapely.shortest_line(nearest_part(inner_m), shapely.points(way_m)))[::2]
            way_m = np.vstack([way_m[0], Ways(self.skyway_m, ends_m).between_m(0, 1), way_m[1]])
        return np.column_stack([way_m, np.full(len(way_m), self.ceiling_m - FERRY_UNDER_CEILING_M)])
