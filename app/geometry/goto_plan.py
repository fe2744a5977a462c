"""What the user asks of a flight to a point, in the mission frame."""

from dataclasses import dataclass
from enum import StrEnum

from shapely import LineString, Point, Polygon

from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.geometry.flight_plan import TAKEOFF_M, FlightPlan, nearest_part
from app.geometry.geodesy import Origin

ARRIVED_M = 0.5
DEFAULT_DETOUR_M, WIDEST_DETOUR_M = 8.0, 20.0  # A wider map would slow the pilot.
_OVER_GOAL_M = 5.0


class Sensing(StrEnum):
    CAMERA = "camera"
    RIG = "rig"  # Four cameras and two LiDARs.


@dataclass(frozen=True)
class GotoPlan(FlightPlan):
    may_be_indoors = True

    goal_m: tuple[float, float, float]  # The drone flies there, and lands below it.
    detour_m: float = DEFAULT_DETOUR_M  # With no fence drawn, how far it may stray from the straight line.
    ceiling_m: float = 6.0
    reserve_pct: float = 25.0
    drawn_fence_m: Polygon | None = None
    no_fly_m: tuple[Polygon, ...] = ()
    aircraft: Aircraft = PALM_SIZED
    gps: Origin | None = None

    def _fence_m(self) -> Polygon:
        line_m = LineString([TAKEOFF_M, self.aim_m])
        if self.drawn_fence_m is None:
            return line_m.buffer(self.detour_m)
        return nearest_part(self.drawn_fence_m.intersection(line_m.buffer(WIDEST_DETOUR_M)))

    @property
    def aim_m(self) -> Point:
        return Point(self.goal_m[:2])

    @property
    def top_m(self) -> float:
        return min(self.ceiling_m, self.goal_m[2] + _OVER_GOAL_M) if self.aircraft.gps else self.ceiling_m

    @property
    def opening_yaw_rad(self) -> float:
        """As it was put down, since the goal may lie behind a wall."""
        return 0.0
