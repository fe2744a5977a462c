"""Where the drone may fly: inside the fence, between floor and ceiling, clear of all that has been seen."""

import numpy as np
from shapely import LineString, Point, Polygon

from app.geometry.arrays import Floats
from app.geometry.scan_plan import ScanPlan
from app.messages import OccupancyGrid

FLOOR_M = 0.7
LONGEST_STEP_M = 2.5  # A Tello without `stop` flies every move to its end.
CLEARANCE_M = 0.7  # Sideways, to the centre of an occupied cell.
_HEADROOM_M = 0.5  # The same, upwards and downwards.
_CORRECTION_MARGIN_M = 0.15  # Added while the grid is of another correction than the pose.
_TARGET_MARGIN_M = 0.5
_ROUNDING_M = 0.02


class Airspace:
    def __init__(self, plan: ScanPlan) -> None:
        self._fence_m = plan.fence_m
        self._ceiling_m = plan.ceiling_m
        self._target_m = Polygon()
        self._cells_m: Floats = np.empty((0, 3))
        self._grid_correction: int | None = None
        self.pose_correction = 0

    def see(self, grid: OccupancyGrid) -> None:
        self._cells_m = grid.origin_m + grid.cell_m * (np.argwhere(grid.occupied) + 0.5)
        self._grid_correction = grid.correction

    def keep_out_of(self, outline_m: tuple[tuple[float, float], ...]) -> None:
        self._target_m = Polygon(outline_m)

    def outside_fence_m(self, position_m: Floats) -> float:
        return self._fence_m.distance(Point(position_m[:2]))

    def over_target(self, position_m: Floats) -> bool:
        return self._target_m.contains(Point(position_m[:2]))

    def objection(self, start_m: Floats, end_m: Floats, range_down_m: float | None = None) -> str | None:
        """Why this straight move may not be flown, or None. Past a limit, a move that makes it no worse is allowed."""
        rise_m = end_m[2] - start_m[2]
        heights_m = [end_m[2]] if range_down_m is None else [end_m[2], range_down_m + rise_m]
        if rise_m > _ROUNDING_M and max(heights_m) > self._ceiling_m:
            return "The next move would pass the ceiling"
        if rise_m < -_ROUNDING_M and min(heights_m) < FLOOR_M:
            return "The next move would come too near the ground"
        # The fence is convex, so a move is furthest out at one of its ends.
        if self.outside_fence_m(end_m) > self.outside_fence_m(start_m):
            return "The next move would leave the fence"
        if self._nears_target(start_m, end_m):
            return "The next move would pass over the target"
        if self._nears_obstacle(start_m, end_m):
            return "Something stands in the way of the next move"
        return None

    def _nears_target(self, start_m: Floats, end_m: Floats) -> bool:
        if self._target_m.is_empty:
            return False
        allowed_m = min(_TARGET_MARGIN_M, self._target_m.distance(Point(start_m[:2])))
        return self._target_m.distance(LineString([start_m[:2], end_m[:2]])) < allowed_m - 1e-9

    def _nears_obstacle(self, start_m: Floats, end_m: Floats) -> bool:
        margin_m = 0.0 if self._grid_correction == self.pose_correction else _CORRECTION_MARGIN_M
        # In these units the space kept round the drone is a ball of radius 1.
        unit_m = np.array([CLEARANCE_M + margin_m, CLEARANCE_M + margin_m, _HEADROOM_M])
        cells, move = (self._cells_m - start_m) / unit_m, (end_m - start_m) / unit_m
        along = np.clip(cells @ move / max(move @ move, 1e-12), 0, 1)
        closest = np.linalg.norm(cells - along[:, None] * move, axis=1)
        return bool(np.any(closest < np.minimum(1, np.linalg.norm(cells, axis=1) - _ROUNDING_M)))
