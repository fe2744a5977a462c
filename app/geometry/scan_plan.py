"""What the user asks of a scan, in the mission frame."""

from dataclasses import dataclass

from shapely import Point, Polygon

REGION_ERROR_M = 3.0  # A region placed by hand may miss the target by this much: 1.5 m, and 15 degrees at 6 m.
TAKEOFF_CIRCLE_M = 2.0  # The radius that the user confirms is clear.
DEFAULT_STANDOFF_M = 3.0
_FENCE_SLACK_M = 0.5


@dataclass(frozen=True)
class ScanPlan:
    region_m: Polygon
    standoff_m: float = DEFAULT_STANDOFF_M
    height_m: float | None = None  # The target's rough height. Left out, it is found in flight.
    ceiling_m: float = 6.0
    reserve_pct: float = 25.0

    @property
    def fence_m(self) -> Polygon:
        """The drone stays inside: room for the lap, and the way to it from take-off."""
        lap = self.region_m.buffer(self.standoff_m + REGION_ERROR_M + _FENCE_SLACK_M)
        return lap.union(Point(0, 0).buffer(TAKEOFF_CIRCLE_M + _FENCE_SLACK_M)).convex_hull
