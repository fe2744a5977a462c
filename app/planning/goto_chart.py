"""The map as a flat floor plan at the lowest height of travel, however the ground rises. Places are N x 2."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.flight_plan import FlightPlan
from app.geometry.paths import lengths_along_m, resampled
from app.mapping.grid_search import GridSearch, a_star
from app.mapping.room import HEADROOM_M, Room
from app.messages import Cell, FloorPlan, SpaceMap

LOW_M = 1.0  # Over the ground. The camera hardly looks up, so a low way is the soonest seen to be free.
CLEARANCE_M = 0.78  # A cell more than the pilot's. Ways keep further off where there is room.
FLYABLE_M = 0.72  # A way is found on a grid, and the map flickers by a cell.
SPACING_M = 0.2

_UNDER_CEILING_M = 0.3
_LEVEL_M = 0.2
_ROUNDING_M = 1e-3
_SPECK_COLUMNS, _SPECK_BELIEVED_M = 4, 3.0
_GIVEN_UP_RADIUS_M = 0.3
_UNKNOWN_COST = 1.4
_SIGHT_STEPS = np.linspace(0, 1, 28)[1:-1, None]


class Chart:
    def __init__(self, plan: FlightPlan, room: Room, search: GridSearch, flown_m: Floats, given_up_m: Floats) -> None:
        """No way leads through the unknown space at `given_up_m`, which looks have failed to show."""
        self.room, self._search, self._top_m = room, search, plan.ceiling_m - _UNDER_CEILING_M
        space, self.centres_m = room.space, room.centres_m
        self._ground_m = _LEVEL_M * np.round(space.ground_m / _LEVEL_M)
        from_m, free_to_m = (each - self._ground_m + _ROUNDING_M for each in (space.occupied_from_m, space.free_to_m))
        self._occupied = from_m < LOW_M + HEADROOM_M
        from_m[self._far_specks(flown_m)] = np.inf
        level = replace(space, ground_m=np.zeros_like(from_m), free_to_m=free_to_m, occupied_from_m=from_m)
        self._level = Room(level, plan.fence_m, *plan.keep_out_m)
        if len(given_up_m):
            self._level.distrust(given_up_m, _GIVEN_UP_RADIUS_M)

    def free_m(self, places_m: Floats) -> Floats:
        return self._level.free_m(_low(places_m))

    def unblocked_m(self, places_m: Floats) -> Floats:
        return self._level.unblocked_m(_low(places_m))

    @cached_property
    def unknown_m(self) -> Floats:
        return self.centres_m[self._level.unknown(LOW_M)]

    def is_near_something(self, place_m: Floats, reach_m: float) -> bool:
        """Something that was measured, as against the fence or what was given up."""
        return bool((np.linalg.norm(self.centres_m[self._occupied] - place_m, axis=1) < reach_m).any())

    def way_m(self, start_m: Floats, end_m: Floats, *, hopeful: bool) -> Floats | None:
        """A spacing apart. A random search may miss a way, so A* has the last word."""
        for search in dict.fromkeys([self._search, a_star]):
            corners_m = self._level.way(_low(start_m), _low(end_m), CLEARANCE_M, hopeful=hopeful, search=search)
            if corners_m is not None:
                return resampled(corners_m[:, :2], SPACING_M)
        return None

    def costs_m(self, start_m: Floats, ends_m: Floats) -> Floats:
        return self._level.ways_m(_low(start_m), _low(ends_m), CLEARANCE_M)

    def cost_m(self, way_m: Floats) -> float:
        dearness = np.where(self.free_m(way_m[1:]) < CLEARANCE_M, _UNKNOWN_COST, 1.0)
        return float(np.diff(lengths_along_m(way_m)) @ dearness)

    def reachable(self, start_m: Floats) -> Mask:
        """The columns that can be flown to through what has been seen to be free."""
        roomy = self.free_m(self.centres_m) >= CLEARANCE_M
        parts = np.asarray(cv2.connectedComponents(roomy.astype(np.uint8), connectivity=4)[1])
        gaps_m = np.where(roomy, np.linalg.norm(self.centres_m - start_m, axis=-1), np.inf)
        return roomy & (parts == parts.flat[gaps_m.argmin()]) & (gaps_m.min() < CLEARANCE_M)

    def in_sight(self, eyes_m: Floats, places_m: Floats) -> Mask:
        """Eyes x places: whether nothing known stands between."""
        lines_m = eyes_m[:, None, None] + _SIGHT_STEPS * (places_m - eyes_m[:, None])[:, :, None]
        return np.asarray(~self._occupied[self.columns(lines_m)].any(axis=-1))

    def ground_m(self, places_m: Floats) -> Floats:
        return self._ground_m[self.columns(places_m)]

    def highest_m(self, places_m: Floats, wanted_m: float) -> Floats:
        """The z up to which each place has its room, sought no higher than `wanted_m` over the ground."""
        rises_m = np.arange(LOW_M, max(wanted_m, LOW_M) + _LEVEL_M / 2, _LEVEL_M)
        heights_m = np.minimum(self.ground_m(places_m) + rises_m[:, None], self._top_m)
        rooms_m = self.room.free_m(np.dstack([np.broadcast_to(places_m, (*heights_m.shape, 2)), heights_m]))
        roomy = np.logical_and.accumulate(rooms_m >= np.minimum(rooms_m[0], CLEARANCE_M))
        return np.where(roomy, heights_m, -np.inf).max(axis=0)

    def columns(self, places_m: Floats) -> tuple[Ints, Ints]:
        cells = np.floor((places_m - self.room.space.origin_m) / self.room.space.cell_m).astype(int)
        return cells[..., 0].clip(0, len(self._occupied) - 1), cells[..., 1].clip(0, self._occupied.shape[1] - 1)

    def _far_specks(self, flown_m: Floats) -> Mask:
        """A stray point seen from afar would close a corridor. It counts as unknown until the drone has come near."""
        _, parts, sizes, _ = cv2.connectedComponentsWithStats(self._occupied.astype(np.uint8))
        specks = self._occupied & (sizes[np.asarray(parts, np.int32), cv2.CC_STAT_AREA] <= _SPECK_COLUMNS)
        specks[specks] = KDTree(flown_m).query(self.centres_m[specks])[0] > _SPECK_BELIEVED_M
        return specks


def floor_plan(space: SpaceMap) -> FloorPlan:
    top_m = space.ground_m + LOW_M + HEADROOM_M - _LEVEL_M / 2
    cells = np.select([space.occupied_from_m < top_m, space.free_to_m >= top_m], [Cell.OCCUPIED, Cell.FREE])
    x_m, y_m = space.origin_m.tolist()
    return FloorPlan((x_m, y_m), space.cell_m, cells.astype(np.uint8))


def _low(places_m: Floats) -> Floats:
    return np.concatenate([places_m, np.full((*places_m.shape[:-1], 1), LOW_M)], axis=-1)
