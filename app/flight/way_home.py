"""The way home, from the pilot's own trail. It needs neither planner nor mapper to be alive."""

import math

import numpy as np
from shapely import LineString, Point

from app.flight.airspace import Airspace
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Waypoint, vector3

_CORRIDOR_M = 1.0  # A short cut stays this near to where the drone has been: unseen space is not free.
_SPACING_M = 0.4
_STEP_M = 2.0
_LARGEST_TURN_RAD = math.radians(35)  # The tracker needs its views to overlap.
_MEAN_SPEED_MPS = 0.4  # Turns and pauses included.
_LANDING_S = 8.0


class WayHome:
    def __init__(self, height_m: float) -> None:
        self._trail_m = [np.array([0.0, 0.0, height_m])]
        self._trail_lengths_m = [0.0]  # From each point of the trail to home, by the short cuts known then.
        self._entry_m = 0.0
        self._corridor_m = Point(0, 0).buffer(_CORRIDOR_M)

    @property
    def duration_s(self) -> float:
        """From the trail's end to the ground."""
        return (self._trail_lengths_m[-1] + _STEP_M) / _MEAN_SPEED_MPS + _LANDING_S

    def duration_by_lap_s(self, progress: float) -> float:
        """The rest of the lap at the pace so far, and the way out from where it began."""
        if progress < 0.5:
            return math.inf
        return self.duration_s * (1 - progress) / progress + self._entry_m / _MEAN_SPEED_MPS + _LANDING_S

    def lap_begins(self) -> None:
        self._entry_m = self._entry_m or self._trail_lengths_m[-1] + _STEP_M

    def visit(self, position_m: Floats, airspace: Airspace) -> None:
        last_m = self._trail_m[-1]
        if math.dist(position_m, last_m) < _SPACING_M:
            return
        self._corridor_m = self._corridor_m.union(LineString([last_m[:2], position_m[:2]]).buffer(_CORRIDOR_M))
        via = self._earliest_in_reach(position_m, airspace)
        via = -1 if via is None else via
        self._trail_lengths_m.append(self._trail_lengths_m[via] + math.dist(position_m, self._trail_m[via]))
        self._trail_m.append(position_m)

    def next_waypoint(
        self, position_m: Floats, yaw_rad: float, look_at_m: Floats, airspace: Airspace
    ) -> Waypoint | None:
        """A step towards the earliest point of the trail that can be reached in a straight line."""
        via = self._earliest_in_reach(position_m, airspace)
        if via is None:
            return None
        offset_m = self._trail_m[via] - position_m
        offset_m /= max(1, math.ceil(np.linalg.norm(offset_m) / _STEP_M))
        sight_m = look_at_m - (position_m + offset_m / 2)[:2]
        turn_rad = wrap_rad(math.atan2(sight_m[1], sight_m[0]) - yaw_rad)
        turn_rad = min(max(turn_rad, -_LARGEST_TURN_RAD), _LARGEST_TURN_RAD)
        return Waypoint(vector3(position_m + offset_m), wrap_rad(yaw_rad + turn_rad))

    def _earliest_in_reach(self, position_m: Floats, airspace: Airspace) -> int | None:
        # A drone that has drifted out of the corridor must be let back in.
        adrift_m = self._corridor_m.distance(Point(position_m[:2]))
        corridor_m = self._corridor_m.union(Point(position_m[:2]).buffer(adrift_m + _CORRIDOR_M))
        for index, point_m in enumerate(self._trail_m):
            way_m = LineString([position_m[:2], point_m[:2]])
            if index > 0 and way_m.length < _SPACING_M:
                return None  # Here already, and nothing before it is in reach.
            if corridor_m.covers(way_m) and airspace.objection(position_m, point_m) is None:
                return index
        return None
