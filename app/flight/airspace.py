"""Where the drone may fly: in space seen to be free, inside the fence, between floor and ceiling."""

import numpy as np
import shapely

from app.geometry.arrays import Floats
from app.geometry.paths import resampled
from app.geometry.scan_plan import TAKEOFF_CIRCLE_M, ScanPlan
from app.mapping.room import Room
from app.messages import SpaceMap, TargetLock

FLOOR_M = 0.7
LONGEST_STEP_M = 3.0  # A Tello without `stop` flies every move to its end.
CLEARANCE_M = 0.7
_ROUNDING_M = 0.02


class Airspace:
    def __init__(self, plan: ScanPlan) -> None:
        self._fence_m = plan.fence_m
        self._ceiling_m = plan.ceiling_m
        self._target_m: shapely.Geometry = shapely.Polygon()
        self.room: Room | None = None

    def see(self, space: SpaceMap) -> None:
        self.room = Room(space, self._fence_m, self._target_m)

    def keep_out_of(self, target: TargetLock) -> None:
        self._target_m = (
            shapely.MultiPoint(target.outline_m)
            if len(target.outline_m) < 3
            else shapely.make_valid(shapely.Polygon(target.outline_m))
        )
        if self.room:
            self.see(self.room.space)

    def outside_fence_m(self, position_m: Floats) -> float:
        return self._fence_m.distance(shapely.Point(position_m[:2]))

    def over_target(self, position_m: Floats) -> bool:
        return self._target_m.contains(shapely.Point(position_m[:2]))

    def objection(self, start_m: Floats, end_m: Floats, range_down_m: float | None = None) -> str | None:
        rise_m = end_m[2] - start_m[2]
        if rise_m > _ROUNDING_M and end_m[2] > self._ceiling_m:
            return "The next move would pass the ceiling"
        if rise_m < -_ROUNDING_M and end_m[2] < FLOOR_M:
            return "The next move would come too near the ground"
        line_m = resampled(np.array([start_m, end_m]), 0.1)
        free_m = self.room.free_m(line_m) if self.room else TAKEOFF_CIRCLE_M - np.hypot(*line_m.T[:2])
        if free_m.min() < min(CLEARANCE_M, free_m[0]):
            return "The next move leads into space that was not seen to be free"
        return None
