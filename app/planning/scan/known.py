"""What the planner knows at one moment: the room to fly in, and the target as far as it has been seen."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np
import shapely

from app.geometry.arrays import Floats
from app.geometry.paths import resampled, smoothed
from app.geometry.scan_plan import ScanPlan
from app.mapping.space.room import Room
from app.messages import Coverage, SpaceMap, TargetLock
from app.planning.orbit.distance import NEIGHBOURS
from app.planning.scan.ring_heights import UNDER_CEILING_M

CLEARANCE_M = 1.0  # More than the pilot's, so that it has no cause to refuse.
LOWEST_M = 1.1  # Over the ground.

_CELL_M = 0.2
_MORE_ABOVE_M = 0.5  # Presumed over a top that has not been seen.
_REGION_SPACING_M = 0.03  # So close that the 30 nearest points lie together, as on a wall.
_NEARBY_M = 2.5  # Surface this much further than the nearest has little say in the heading.


class Known:
    """Until something is found in the region, the region stands for the target."""

    def __init__(
        self,
        plan: ScanPlan,
        space: SpaceMap,
        lock: TargetLock | None,
        coverage: Coverage | None,
        gimbal_answers: bool = True,
    ) -> None:
        self.plan, self.aircraft = plan, plan.aircraft
        if plan.aircraft.gps and not (plan.aircraft.gimbal and gimbal_answers):  # It may be mounted at any tilt.
            tilts_rad = coverage.views[:, 4] if coverage else [plan.aircraft.tilt_down_rad]
            self.aircraft = replace(plan.aircraft, gimbal=False, tilt_down_rad=float(np.median(tilts_rad)))
        self.coverage = coverage if coverage is not None and len(coverage.points_m) >= NEIGHBOURS else None
        self._measured_top_m = lock.height_m if lock else None
        keep_out_m = [] if lock is None else [shapely.Polygon(lock.outline_m)]
        self.room = Room(space, plan.fence_m, *plan.keep_out_m, *keep_out_m, bulk_m=plan.aircraft.bulk_m)
        if self.coverage is None:
            self.outline_m = shapely.get_coordinates(plan.region_m.exterior.segmentize(_REGION_SPACING_M))
        else:
            self.outline_m = self.coverage.points_m[:, :2].astype(float)
            self.room.distrust(self.outline_m, _CELL_M)  # A plain wall is unknown space, and no short cut.

    @cached_property
    def footprint_m(self) -> Floats:
        """One point for each column that the target touches."""
        cells = np.unique(np.round(self.outline_m / _CELL_M) @ [1, 1j])
        return np.column_stack([cells.real, cells.imag]) * _CELL_M

    @cached_property
    def pivot_m(self) -> Floats:
        """A point that every ring goes round. The mean alone may lie outside an L."""
        return self.footprint_m[np.linalg.norm(self.footprint_m - self.footprint_m.mean(axis=0), axis=1).argmin()]

    @cached_property
    def foot_m(self) -> float:
        """The z of the ground under the target."""
        return float(np.median(self.room.ground_m(self.footprint_m)))

    @cached_property
    def top_m(self) -> float:
        """The z of the target's top, as far as it has been seen."""
        return self.foot_m if self.coverage is None else float(np.quantile(self.coverage.points_m[:, 2], 0.995))

    @cached_property
    def height_m(self) -> float:
        """The target's, with a guess at what has not been seen of it."""
        seen_m = self.top_m - self.foot_m
        if self.coverage is not None and self.coverage.top_seen:
            return seen_m
        return max(seen_m + _MORE_ABOVE_M, self.plan.height_m or 0.0)

    @property
    def ring_height_m(self) -> float:
        """The height to lay rings for. A gimbal sees much from one that is too low, so it guesses little."""
        if not self.aircraft.gimbal or self._measured_top_m is None or self.plan.height_m:
            return self.height_m
        return min(self.height_m, self._measured_top_m - self.foot_m + _MORE_ABOVE_M)

    @property
    def views(self) -> Floats:
        return np.empty((0, 5)) if self.coverage is None else self.coverage.views

    def flyable_heights_m(self, places_m: Floats, heights_m: Floats | float) -> Floats:
        lowest_m = self.room.ground_m(places_m) + LOWEST_M + self.aircraft.bulk_m
        return np.minimum(np.maximum(heights_m, lowest_m), self.plan.top_m - UNDER_CEILING_M)

    def bearings_rad(self, positions_m: Floats) -> Floats:
        """Towards the nearby surface as a whole. The nearest point alone jumps about, and may be a thin drawbar."""
        offsets_m = (self.footprint_m @ [1, 1j]) - (positions_m[:, :2] @ [1, 1j])[:, None]
        distances_m = np.abs(offsets_m) + 1e-6
        nearness = np.exp(-(((distances_m - distances_m.min(axis=1, keepdims=True)) / _NEARBY_M) ** 2))
        return np.angle((nearness / distances_m * offsets_m).sum(axis=1))

    def contour_m(self, distance_m: float, spacing_m: float) -> Floats:
        """Counter-clockwise round the target at this distance, without the first point again at the end."""
        origin_m = self.footprint_m.min(axis=0) - distance_m - 2 * _CELL_M
        cells = np.round((self.footprint_m - origin_m) / _CELL_M).astype(int)
        clear = np.ones((cells.max(axis=0) + cells.min(axis=0) + 1)[::-1], np.uint8)
        clear[cells[:, 1], cells[:, 0]] = 0
        near = cv2.distanceTransform(clear, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * _CELL_M <= distance_m + _CELL_M / 2
        contours, _ = cv2.findContours(near.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        rim_m = origin_m + _CELL_M * max(contours, key=cv2.contourArea)[::-1, 0]
        return resampled(smoothed(np.vstack([rim_m, rim_m[:1]]), 4), spacing_m)[:-1]
