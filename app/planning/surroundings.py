"""What one cloud tells the planner: the target, what else stands about, and where the ground was seen."""

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import LineString, MultiPoint, Point

from app.geometry.arrays import Floats, Mask
from app.geometry.scan_plan import ScanPlan
from app.planning.distance import GROUND_MARGIN_M, fit_ground
from app.planning.target import target_height_m, target_mask, target_outline

CLEARANCE_M = 1.0  # More than the pilot's, so that it has no cause to refuse.
_HEADROOM_M = 0.7
_PASSAGE_M = 2.4  # What stands nearer to the target than this cannot be passed on the inside.
_SEEN_M = 0.35
_PRESUMED_M = 1.5  # A wall is taken to run on at least this far past its last known point.
_PRESUMED_LIMIT_M = 6.0
_PRESUMED_SPACING_M = 0.02  # So close that the 30 nearest points lie together, as on a real wall.
_BEHIND_M = 0.5


class Surroundings:
    def __init__(self, points_m: Floats, plan: ScanPlan) -> None:
        self._region_m, self._fence_m = plan.region_m, plan.fence_m.buffer(-0.3)
        points_m = points_m[np.isfinite(points_m).all(axis=1)].astype(float)
        ground = fit_ground(points_m)
        standing = points_m[:, 2] - points_m[:, :2] @ ground[:2] - ground[2] > GROUND_MARGIN_M
        self._ground = KDTree(points_m[~standing, :2], balanced_tree=False)
        self._standing_m = points_m[standing]
        self._is_target = target_mask(self._standing_m, plan.region_m)
        target_m = self._standing_m[self._is_target]
        self.target_m = target_m[:, :2]
        self._target = KDTree(self.target_m, balanced_tree=False)
        self.locked = len(target_m) > 0
        self.height_m = plan.height_m or (target_height_m(target_m) if self.locked else 0.0)
        self.outline_m = target_outline(target_m, 0.6 * plan.standoff_m) if self.locked else shapely.Polygon()
        self._hidden_m = self._hidden_inside()

    def nearest_m(self, position_m: Floats) -> Floats:
        return self.target_m[self._target.query(position_m)[1]]

    def ground_seen(self, positions_m: Floats) -> Mask:
        """Nothing stands where the ground was seen. Elsewhere, a lack of points proves nothing."""
        return self._ground.query(positions_m, distance_upper_bound=_SEEN_M)[0] < _SEEN_M

    def followed_m(self, height_m: float) -> Floats:
        """The outline to fly round: the target, and whatever leaves no room to pass between."""
        others_m = self._standing_m[~self._is_target & (np.abs(self._standing_m[:, 2] - height_m) < _HEADROOM_M), :2]
        crowding_m = others_m[self._target.query(others_m, distance_upper_bound=_PASSAGE_M)[0] < _PASSAGE_M]
        solid = KDTree(crowding_m).query_ball_point(crowding_m, _SEEN_M, return_length=True) >= 15
        return np.vstack([self.target_m, crowding_m[solid], self._hidden_m])

    def presumed_wall_m(self, position_m: Floats, travel: Floats) -> Floats:
        """The nearest wall, drawn on through unseen space until ground shows behind it or the region ends.

        Without it the end of what is known passes for a corner, and the drone turns in towards the rest.
        """
        along_m = np.arange(0, _PRESUMED_LIMIT_M, _PRESUMED_SPACING_M)
        wall_m = self.nearest_m(position_m) + along_m[:, None] * travel
        unknown = self._target.query(wall_m, distance_upper_bound=_SEEN_M)[0] > _SEEN_M
        ended = self.ground_seen(wall_m + _BEHIND_M * np.array([-travel[1], travel[0]]))
        overrun = np.cumsum(unknown) * _PRESUMED_SPACING_M > _PRESUMED_M
        ended |= overrun & ~shapely.contains_xy(self._region_m, *wall_m.T)
        return wall_m[unknown & (np.cumsum(unknown & ended) == 0)]

    def is_clear(self, start_m: Floats, end_m: Floats) -> bool:
        """For a move in 3D, against the whole cloud. From too near something, a move may go no nearer."""
        if self._fence_m.distance(Point(end_m[:2])) > self._fence_m.distance(Point(start_m[:2])):
            return False
        way_m = LineString([start_m[:2], end_m[:2]])
        if self.locked and self.outline_m.distance(way_m) < min(0.7, self.outline_m.distance(Point(start_m[:2]))):
            return False
        low_m, high_m = sorted([start_m[2], end_m[2]])
        level = (self._standing_m[:, 2] > low_m - _HEADROOM_M) & (self._standing_m[:, 2] < high_m + _HEADROOM_M)
        offsets_m, move_m = self._standing_m[level, :2] - start_m[:2], (end_m - start_m)[:2]
        along = np.clip(offsets_m @ move_m / max(move_m @ move_m, 1e-12), 0, 1)
        closest_m = np.linalg.norm(offsets_m - along[:, None] * move_m, axis=1)
        return not np.any(closest_m < np.minimum(CLEARANCE_M, np.linalg.norm(offsets_m, axis=1) - 0.01))

    def _hidden_inside(self) -> Floats:
        """Points along the target's hull where no ground shows inside it: a hole in a wall, and not a recess."""
        if not self.locked:
            return np.empty((0, 2))
        hull_m = MultiPoint(shapely.get_coordinates(self.outline_m)).convex_hull.buffer(-_BEHIND_M)
        rim_m = shapely.get_coordinates(hull_m.segmentize(_PRESUMED_SPACING_M))
        return rim_m[~self.ground_seen(rim_m)]
