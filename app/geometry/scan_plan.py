"""What the user asks of a scan, in the mission frame."""

from dataclasses import dataclass
from functools import cached_property

import shapely
from shapely import Point, Polygon

from app.geometry.flight_plan import FENCE_SLACK_M, TAKEOFF_CIRCLE_M, TAKEOFF_M, FlightPlan, nearest_part
from app.geometry.goto_plan import DEFAULT_DETOUR_M

REGION_ERROR_M = 3.0  # A region placed by hand may miss the target by this much: 1.5 m, and 15 degrees at 6 m.
DEFAULT_STANDOFF_M = 3.0
NEAREST_STANDOFF_M, FURTHEST_STANDOFF_M = 1.5, 6.0  # Nearer leaves no room to fly; further, stereo is poor.
DETOUR_ROOM_M = 5.0  # A drawn fence counts this far beyond the derived one. A wider map would slow the pilot.
FAR_M = 7.0  # From take-off to the ring. A longer way is flown as a Go to.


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

    @cached_property
    def is_far(self) -> bool:
        return bool(self.region_m.convex_hull.distance(TAKEOFF_M) - self.standoff_m > FAR_M)

    def _fence_m(self) -> Polygon:
        """With none drawn, it leaves room for the lap and the way to it from take-off, with detours if it is far."""
        lap_m = self.region_m.buffer(self.standoff_m + REGION_ERROR_M + FENCE_SLACK_M)
        way_m = TAKEOFF_M.buffer(TAKEOFF_CIRCLE_M + FENCE_SLACK_M)
        if self.is_far:  # Only to the sides: behind the take-off point stands the user.
            line_m = shapely.shortest_line(TAKEOFF_M, self.ring_m())
            way_m = way_m.union(line_m.buffer(DEFAULT_DETOUR_M, cap_style="flat"))
        derived_m = lap_m.union(way_m).convex_hull
        if self.drawn_fence_m is None:
            return derived_m
        return nearest_part(self.drawn_fence_m.intersection(derived_m.buffer(DETOUR_ROOM_M)))

    @property
    def aim_m(self) -> Point:
        return self.region_m.centroid

    @property
    def mapped_m(self) -> Polygon:
        """Where the drone or the target may be. A drawn fence may run closer than the target's far side."""
        return self.fence_m.union(self.region_m.buffer(REGION_ERROR_M)).convex_hull

    def ring_m(self, standoff_m: float | None = None) -> Polygon:
        """The lap, counter-clockwise, if the target filled the region and nothing stood in the way."""
        return shapely.orient_polygons(self.region_m.convex_hull.buffer(standoff_m or self.standoff_m))
