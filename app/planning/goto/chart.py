"""The map as a flat floor plan at the lowest height of travel, however the ground rises. Places are N x 2."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.flight_plan import FlightPlan
from app.geometry.paths import lengths_along_m, resampled
from app.mapping.space.grid_search import GridSearch, a_star
from app.mapping.space.room import FLOOR_M, HEADROOM_M, Room
from app.messages import Cell, FloorPlan, Junction, KeyPoint, SpaceMap

LOW_M = 0.8  # Over the ground. The camera hardly looks up, so a low way is the soonest seen to be free.
VIEWING_HEIGHT_M = LOW_M + HEADROOM_M  # From there the camera takes in a whole column soonest.
CLEARANCE_M = 0.72  # Just over the pilot's. Ways keep further off where there is room.
ROOMY_M = 0.85  # To stop in.
SPACING_M = 0.2

_UNDER_CEILING_M = 0.3
_LEVEL_M = 0.2
_SUNK_M = 0.11  # The ground is rounded to a level, and downwards by no more than this.
_OVER_FLOOR_M = 0.06
_ROUNDING_M = 1e-3
_SHARP_WITHIN_M = 2.5  # Of where the drone has been.
_LANE_M, _STRAY_COLUMNS = (3.0, 0.9), 12  # Its length and half its width.
_GIVEN_UP_RADIUS_M = 0.3
_UNKNOWN_COST, _TIGHT_COST = 1.7, 4.0
_WALL_M, _ACROSS_PICTURE_RAD = 2.3, np.radians([-20, 0, 20])
_ROUND_RAD = np.radians(np.arange(20, 360, 20))
_SIGHT_STEPS = np.linspace(0, 1, 28)[1:-1, None]


class Chart:
    def __init__(
        self,
        plan: FlightPlan,
        room: Room,
        search: GridSearch,
        flown_m: Floats,
        given_up_m: Floats,
        key_points: Sequence[KeyPoint],
        *,
        doubts_far_specks: bool = False,
    ) -> None:
        """No way leads through the unknown space at `given_up_m`, which looks have failed to show."""
        self.room, self._search, self._top_m = room, search, plan.top_m - _UNDER_CEILING_M
        space, self.centres_m = room.space, room.centres_m
        ground_m = cv2.erode(space.ground_m, np.ones((3, 3), np.uint8))  # The foot of a wall raises it.
        self._ground_m = _LEVEL_M * np.ceil((ground_m - _SUNK_M) / _LEVEL_M)
        from_m, free_to_m = (each - self._ground_m + _ROUNDING_M for each in (space.occupied_from_m, space.free_to_m))
        self._occupied = from_m < LOW_M + HEADROOM_M
        unflown = np.ones(from_m.shape, np.uint8)
        unflown[self.columns(flown_m)] = 0
        rough = cv2.distanceTransform(unflown, cv2.DIST_L2, 3) * space.cell_m > _SHARP_WITHIN_M
        sizes = self._sizes()
        # A stray point would close a corridor. As unknown space it gets a look, which may clear it.
        doubted = self._in_openings(key_points) | ((sizes <= _STRAY_COLUMNS / 3) & (from_m > FLOOR_M))
        if doubts_far_specks:
            doubted |= (sizes <= _STRAY_COLUMNS) & rough
        from_m[doubted], self._occupied[doubted] = np.inf, False
        level = replace(space, ground_m=np.zeros_like(from_m), free_to_m=free_to_m, occupied_from_m=from_m)
        self._level = Room(level, plan.fence_m, *plan.keep_out_m, bulk_m=room.bulk_m)
        self._level.rough, self._level.unknown_cost = rough, _UNKNOWN_COST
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
        return bool(
            (np.linalg.norm(self.centres_m[self._occupied] - place_m, axis=1) < reach_m + self.room.bulk_m).any()
        )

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
        is_tight, is_unknown = (rooms_m(way_m[1:]) < CLEARANCE_M for rooms_m in (self.unblocked_m, self.free_m))
        dearness = np.select([is_tight, is_unknown], [_TIGHT_COST, _UNKNOWN_COST], 1.0)
        return float(np.diff(lengths_along_m(way_m)) @ dearness)

    def reachable(self, start_m: Floats) -> Mask:
        """The columns that can be flown to through what has been seen to be free."""
        roomy = self.free_m(self.centres_m) >= CLEARANCE_M
        parts = np.asarray(cv2.connectedComponents(roomy.astype(np.uint8), connectivity=4)[1])
        gaps_m = np.where(roomy, np.linalg.norm(self.centres_m - start_m, axis=-1), np.inf)
        return roomy & (parts == parts.flat[gaps_m.argmin()]) & (gaps_m.min() < CLEARANCE_M)

    def in_sight(self, eyes_m: Floats, places_m: Floats, overshoot: float = 1.0) -> Mask:
        """Eyes x places: whether nothing known stands between, or within so many times the distance."""
        lines_m = eyes_m[:, None, None] + overshoot * _SIGHT_STEPS * (places_m - eyes_m[:, None])[:, :, None]
        return np.asarray(~self._occupied[self.columns(lines_m)].any(axis=-1))

    def faces_wall(self, places_m: Floats, yaws_rad: Floats) -> Mask:
        """Places x yaws: whether a wall is so near that it would fill the picture. If it is plain, tracking fails."""
        ahead_m = _WALL_M * _SIGHT_STEPS[::2, 0] * np.exp(1j * (yaws_rad[:, None] + _ACROSS_PICTURE_RAD))[..., None]
        points_m = (places_m @ [1, 1j])[:, None, None, None] + ahead_m
        hits = self._occupied[self.columns(np.stack([points_m.real, points_m.imag], axis=-1))]
        return np.asarray(hits.any(axis=-1).all(axis=-1))

    def clear_turns_rad(self, places_m: Floats, yaw_rad: float) -> tuple[Floats, Floats]:
        """How far the drone can turn at each place, to the left and to the right, before it comes to face a wall."""
        walled = self.faces_wall(places_m, yaw_rad + _ROUND_RAD)
        left, right = (np.logical_and.accumulate(~each, axis=1).sum(axis=1) for each in (walled, walled[:, ::-1]))
        return (left + 1) * _ROUND_RAD[0], (right + 1) * _ROUND_RAD[0]

    def ground_m(self, places_m: Floats) -> Floats:
        return self._ground_m[self.columns(places_m)]

    def lowest_m(self, places_m: Floats) -> Floats:
        return np.maximum(self.ground_m(places_m) + LOW_M, self.room.ground_m(places_m) + FLOOR_M + _OVER_FLOOR_M)

    def highest_m(self, places_m: Floats, wanted_m: float) -> Floats:
        """The z up to which each place has its room, sought no higher than `wanted_m` over the ground."""
        rises_m = np.arange(LOW_M, max(wanted_m, LOW_M) + _LEVEL_M / 2, _LEVEL_M)
        heights_m = np.maximum(self.ground_m(places_m) + rises_m[:, None], self.lowest_m(places_m))
        heights_m = np.minimum(heights_m, self._top_m)
        rooms_m = self.room.free_m(np.dstack([np.broadcast_to(places_m, (*heights_m.shape, 2)), heights_m]))
        roomy = np.logical_and.accumulate(rooms_m >= np.minimum(rooms_m[0], CLEARANCE_M + SPACING_M / 4))
        return np.where(roomy, heights_m, -np.inf).max(axis=0)

    def columns(self, places_m: Floats) -> tuple[Ints, Ints]:
        cells = np.floor((places_m - self.room.space.origin_m) / self.room.space.cell_m).astype(int)
        return cells[..., 0].clip(0, len(self._occupied) - 1), cells[..., 1].clip(0, self._occupied.shape[1] - 1)

    def _sizes(self) -> Floats:
        """In columns, of the obstacle that each column is part of. Infinite where there is none."""
        _, parts, sizes, _ = cv2.connectedComponentsWithStats(self._occupied.astype(np.uint8))
        return np.where(self._occupied, sizes[np.asarray(parts, np.int32), cv2.CC_STAT_AREA], np.inf)

    def _in_openings(self, key_points: Sequence[KeyPoint]) -> Mask:
        """Stereo carries a wall on past its end. A few columns in an opening count as unknown, and so get a look."""
        doubted = np.zeros_like(self._occupied)
        cells = np.argwhere(self._occupied)
        for point in (each for each in key_points if each.kind is not Junction.STRAIGHT):
            for yaw_rad in point.openings_rad:
                local_m = (self.centres_m[self._occupied] - point.place_m) @ [1, 1j] * np.exp(-1j * yaw_rad)
                in_lane = (local_m.real > 0) & (local_m.real < _LANE_M[0]) & (np.abs(local_m.imag) < _LANE_M[1])
                if (
                    in_lane.sum() <= _STRAY_COLUMNS
                    and np.sum(np.abs(local_m.imag[in_lane]) < _LANE_M[1] / 2) <= _STRAY_COLUMNS / 3
                ):
                    doubted[tuple(cells[in_lane].T)] = True
        return doubted


def floor_plan(space: SpaceMap) -> FloorPlan:
    top_m = space.ground_m + LOW_M + HEADROOM_M - _LEVEL_M / 2
    cells = np.select([space.occupied_from_m < top_m, space.free_to_m >= top_m], [Cell.OCCUPIED, Cell.FREE])
    x_m, y_m = space.origin_m.tolist()
    return FloorPlan((x_m, y_m), space.cell_m, cells.astype(np.uint8))


def _low(places_m: Floats) -> Floats:
    return np.concatenate([places_m, np.full((*places_m.shape[:-1], 1), LOW_M)], axis=-1)
