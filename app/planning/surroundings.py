"""What one cloud tells the planner: the target, what else stands about, and where the ground was seen."""

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import LineString, Point

from app.geometry.arrays import Floats, Mask
from app.geometry.scan_plan import ScanPlan
from app.planning.distance import GROUND_MARGIN_M, fit_ground
from app.planning.shadow import shadow_m
from app.planning.target import target_height_m, target_mask, target_outline

CLEARANCE_M = 1.0  # More than the pilot's, so that it has no cause to refuse.
_HEADROOM_M = 0.7
_PASSAGE_M = 2.4  # What stands nearer to the target than this cannot be passed on the inside.
_SEEN_M = 0.35
_SEEN_POINTS = 4  # A stray point behind a wall must not pass for open ground.
_PRESUMED_M = 1.5  # A wall is taken to run on at least this far past its last known point.
_PRESUMED_LIMIT_M = 6.0
_PRESUMED_SPACING_M = 0.02  # So close that the 30 nearest points lie together, as on a real wall.
_ALONG_M = np.arange(0, _PRESUMED_LIMIT_M, _PRESUMED_SPACING_M)[:, None]
_BEHIND_M = 0.5
_PATCH_M = 1.0


class Surroundings:
    def __init__(self, points_m: Floats, plan: ScanPlan, views: Floats) -> None:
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
        self.shadow_m = shadow_m(views, plan, self._standing_m, self.ground_seen)

    def nearest_m(self, position_m: Floats) -> Floats:
        return self.target_m[self._target.query(position_m)[1]]

    def ground_seen(self, positions_m: Floats) -> Mask:
        """Nothing stands where the ground was seen. Elsewhere, a lack of points proves nothing."""
        return self._ground.query(positions_m, [_SEEN_POINTS], distance_upper_bound=_SEEN_M)[0][..., 0] < _SEEN_M

    def followed_m(self, height_m: float) -> Floats:
        """The outline to fly round: the target, seen or hidden, and whatever leaves no room to pass between."""
        others_m = self._standing_m[~self._is_target & (np.abs(self._standing_m[:, 2] - height_m) < _HEADROOM_M), :2]
        crowding_m = others_m[self._target.query(others_m, distance_upper_bound=_PASSAGE_M)[0] < _PASSAGE_M]
        solid = KDTree(crowding_m).query_ball_point(crowding_m, _SEEN_M, return_length=True) >= 15
        return np.vstack([self.target_m, crowding_m[solid], self._hidden_m, self.shadow_m])

    def presumed_walls_m(self, position_m: Floats, travel: Floats) -> tuple[Floats, Floats]:
        """Two guesses at what is unseen where the nearest wall ends: that it runs on, and that it turns a corner.

        Without them the end of what is known passes for the end of a thin wall, and the drone cuts in round it.
        """
        direction = self._wall_direction(position_m, travel)
        line_m = self.nearest_m(position_m) + _ALONG_M * direction
        known = self._near_target(line_m)
        end_m = self.nearest_m(line_m[np.argmin(known)])
        return self._drawn_on_m(line_m, direction), self._drawn_on_m(
            end_m + _ALONG_M * _left(direction), _left(direction)
        )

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

    def _drawn_on_m(self, line_m: Floats, direction: Floats) -> Floats:
        """The unknown stretch of a line, until ground shows behind it or it has left the region."""
        unknown = ~self._near_target(line_m)
        overrun = np.cumsum(unknown) * _PRESUMED_SPACING_M > _PRESUMED_M
        ended = self.ground_seen(line_m + _BEHIND_M * _left(direction))
        ended |= overrun & ~shapely.contains_xy(self._region_m, *line_m.T)
        return line_m[unknown & (np.cumsum(unknown & ended) == 0)]

    def _near_target(self, positions_m: Floats) -> Mask:
        return self._target.query(positions_m, distance_upper_bound=_SEEN_M)[0] < _SEEN_M

    def _wall_direction(self, position_m: Floats, travel: Floats) -> Floats:
        """Counter-clockwise along the nearest surface. A corner or a blob has no direction, and takes the drone's."""
        nearest_m = self.nearest_m(position_m)
        patch_m = self.target_m[self._target.query_ball_point(nearest_m, _PATCH_M)]
        patch_m = patch_m - patch_m.mean(axis=0)
        (across_m2, along_m2), axes = np.linalg.eigh(patch_m.T @ patch_m)
        direction = axes[:, 1]
        if along_m2 <= 6 * across_m2:
            return travel
        return direction if (nearest_m - position_m) @ _left(direction) > 0 else -direction

    def _hidden_inside(self) -> Floats:
        """Points along the target's hull where no ground shows inside it: a hole in a wall, and not a recess."""
        if not self.locked:
            return np.empty((0, 2))
        hull_m = LineString(self.target_m).convex_hull.buffer(-_BEHIND_M / 2)
        rim_m = shapely.get_coordinates(hull_m.segmentize(_PRESUMED_SPACING_M))
        return rim_m[~self.ground_seen(rim_m)]


def _left(direction: Floats) -> Floats:
    return np.array([-direction[1], direction[0]])
