"""How much room there is to fly, and the way through it. The planner and the pilot ask the same questions."""

import cv2
import numpy as np
import shapely

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.paths import resampled
from app.mapping.space.grid_search import GridCell, GridSearch, a_star, costs_from
from app.messages import SpaceMap

FLOOR_M = 0.7  # Over the ground. The drone flies no lower, so a column counts once it is seen free from here up.
HEADROOM_M = 0.6
_LEVEL_M = 0.2
_FENCE_GIVE_M = 0.3  # A derived fence needs less clearance than a wall. A drawn one is also among `keep_out_m`.
_ESCAPE_M = 1.6  # From too near something, a way may stay that near for so far.
_COMFORT_M = 0.7  # Beyond the clearance. A way keeps this much more where it costs little.
_UNKNOWN_COST = 1.4
_SQUEEZE_M = 0.35
_WITHIN_BULK = 0.1  # Of a distance that the bulk uses up, so that the way out can still be told.


class Room:
    """Positions are N x 3. Distances are level, to the nearest column that is no good up to the drone's headroom."""

    def __init__(
        self, space: SpaceMap, fence_m: shapely.Polygon, *keep_out_m: shapely.Geometry, bulk_m: float = 0.0
    ) -> None:
        """Distances are less by the drone's `bulk_m`, so that one set of clearances serves every drone."""
        self.space, self.bulk_m = space, bulk_m
        shape = space.free_to_m.shape
        self.centres_m = space.origin_m + space.cell_m * (np.moveaxis(np.indices(shape), 0, -1) + 0.5)
        self._barred = ~self._covered_by(fence_m.buffer(_FENCE_GIVE_M))
        for area_m in keep_out_m:
            self._barred |= self._covered_by(area_m)
        self._barred[[0, -1]] = self._barred[:, [0, -1]] = True
        self._distrusted = np.zeros(shape, bool)
        self.unknown_cost = _UNKNOWN_COST
        self.rough = np.zeros(shape, bool)  # Seen from afar, where things look thicker. Hope needs less room there.
        self._fields: dict[tuple[int, bool], Floats] = {}

    def distrust(self, places_m: Floats, radius_m: float) -> None:
        """No hopeful way crosses the unknown space near these N x 2 places."""
        marks = np.ones(self._barred.shape, np.uint8)
        marks[self._columns(places_m)] = 0
        self._distrusted |= cv2.distanceTransform(marks, cv2.DIST_L2, 3) * self.space.cell_m <= radius_m
        self._fields.clear()

    def free_m(self, positions_m: Floats) -> Floats:
        """To anything that has not been seen to be free."""
        return self._distances_m(positions_m, hopeful=False)

    def unblocked_m(self, positions_m: Floats) -> Floats:
        """To anything known to be in the way. Unknown space does not count, so this is for planning alone."""
        return self._distances_m(positions_m, hopeful=True)

    def ground_m(self, positions_m: Floats) -> Floats:
        return self.space.ground_m[self._columns(positions_m)]

    def free_to_m(self, positions_m: Floats) -> Floats:
        return self.space.free_to_m[self._columns(positions_m)]

    def unknown(self, height_m: float) -> Mask:
        """The columns that might be free at this height, and are not known to be."""
        level = _levels(np.array(height_m)).item()
        return self._closed(level, hopeful=False) & ~self._closed(level, hopeful=True)

    def way(
        self, start_m: Floats, end_m: Floats, clearance_m: float, *, hopeful: bool = False, search: GridSearch = a_star
    ) -> Floats | None:
        """A short way as corners, its height changing evenly. A `hopeful` one may cross unknown space.

        A compiled search must have been warmed up on the ground.
        """
        level = _levels(np.array(max(start_m[2], end_m[2]))).item()
        costs = self._costs(start_m, level, clearance_m, hopeful)
        if (cells := search(costs, self._cell(start_m), self._cell(end_m))) is None:
            return None
        between_m = self.centres_m[cells[1:-1, 0], cells[1:-1, 1]]
        corners_m = self._pulled_tight(np.vstack([start_m[:2], between_m, end_m[:2]]), costs)
        along_m = np.cumsum([0, *np.linalg.norm(np.diff(corners_m, axis=0), axis=1) + 1e-9])
        return np.column_stack([corners_m, np.interp(along_m, [0, along_m[-1]], [start_m[2], end_m[2]])])

    def ways_m(self, start_m: Floats, ends_m: Floats, clearance_m: float) -> Floats:
        """About how far it is to each end, hopefully, at the start's height. Infinite where there is no way."""
        costs = self._costs(start_m, _levels(start_m[2:]).item(), clearance_m, hopeful=True)
        return costs_from(costs, self._cell(start_m))[self._columns(ends_m)] * self.space.cell_m

    def _costs(self, start_m: Floats, level: int, clearance_m: float, hopeful: bool) -> Floats:
        room_m = self._field_m(level, hopeful)
        start = self._columns(start_m)
        escaping = np.linalg.norm(self.centres_m - start_m[:2], axis=-1) < _ESCAPE_M
        passable = (room_m >= clearance_m) | (escaping & (room_m >= room_m[start]))
        costs = 1 + np.clip(1 - (room_m - clearance_m) / _COMFORT_M, 0, None) ** 2
        if hopeful:
            passable |= self.rough & (room_m >= _SQUEEZE_M)
            costs = costs * np.where(self._field_m(level, hopeful=False) < clearance_m, self.unknown_cost, 1.0)
        return np.where(passable, costs, np.inf)

    def _pulled_tight(self, points_m: Floats, costs: Floats) -> Floats:
        """Leaves out each corner that a straight line passes at no greater cost."""
        along = costs[self._columns(points_m)]
        kept = [0]
        while (first := kept[-1]) < len(points_m) - 1:
            last = len(points_m) - 1
            while last > first + 1:
                line = costs[self._columns(resampled(points_m[[first, last]], self.space.cell_m / 2))]
                if line.mean() <= along[first : last + 1].mean() + 0.05:
                    break
                last -= max(1, (last - first) // 4)
            kept.append(last)
        return points_m[kept]

    def _distances_m(self, positions_m: Floats, hopeful: bool) -> Floats:
        levels, (across, along) = _levels(positions_m[..., 2]), self._columns(positions_m)
        distances_m = np.zeros(levels.shape, np.float32)
        for level in np.unique(levels).tolist():
            chosen = levels == level
            distances_m[chosen] = self._field_m(level, hopeful)[across[chosen], along[chosen]]
        return distances_m

    def _field_m(self, level: int, hopeful: bool) -> Floats:
        if (level, hopeful) not in self._fields:
            is_open = (~self._closed(level, hopeful)).astype(np.uint8)
            cells = cv2.distanceTransform(is_open, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
            gaps_m = np.maximum(cells - 0.5, 0) * self.space.cell_m
            self._fields[level, hopeful] = np.maximum(gaps_m - self.bulk_m, _WITHIN_BULK * gaps_m)
        return self._fields[level, hopeful]

    def _closed(self, level: int, hopeful: bool) -> Mask:
        top_m = level * _LEVEL_M + HEADROOM_M
        blocked = self._barred | (self.space.occupied_from_m < top_m)
        unknown = self.space.free_to_m < top_m
        return blocked | (unknown & self._distrusted if hopeful else unknown)

    def _columns(self, positions_m: Floats) -> tuple[Ints, Ints]:
        """What lies outside the map falls on its rim, which is barred."""
        cells = np.floor((positions_m[..., :2] - self.space.origin_m) / self.space.cell_m).astype(int)
        cells = np.clip(cells, 0, np.array(self._barred.shape) - 1)
        return cells[..., 0], cells[..., 1]

    def _cell(self, position_m: Floats) -> GridCell:
        across, along = self._columns(position_m)
        return int(across), int(along)

    def _covered_by(self, area_m: shapely.Geometry) -> Mask:
        shapely.prepare(area_m)
        return shapely.contains_xy(area_m, self.centres_m[..., 0], self.centres_m[..., 1])


def _levels(heights_m: Floats) -> Ints:
    return np.round(heights_m / _LEVEL_M).astype(int)
