"""The way round what cannot be flown over: the shortest through what has been sensed, hoping that the rest is free."""

import math

import numpy as np

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.paths import lengths_along_m
from app.mapping.space.grid_search import a_star
from app.planning.fusion.flags import LINE_MARGIN_M, Flags
from app.planning.fusion.floor import SensedFloor
from app.planning.fusion.rule import Side
from app.planning.fusion.senses import Aim, Senses, locate

_NARROWEST_M, _COMFORT_M, _GOAL_ROOM_M = 0.6, 1.7, 0.3  # To an occupied cell.
_START_ROOM_M = 0.5  # The map is rough, so this near the drone nothing on it shuts the drone in.
_OLD_WAY_COST = 0.85  # Of two equal ways, the drone keeps to the one that it has begun.
_AHEAD_M, _STEP_M = 1.5, 0.8
_KEEP_SECTOR_RAD = math.radians(31)
_HELPFUL = 0.3  # The least cosine between a step and the way.
_HOLD_TILT_S, _PATIENCE_S, _HEADWAY_M = 3.0, 7.0, 0.7
_LOW_M = 1.5


class WayRound:
    def __init__(self, floor: SensedFloor, flags: Flags, low: bool = False) -> None:
        """It keeps its height, or first comes down `low`."""
        self._floor, self._flags, self._is_descending = floor, flags, low
        self._barred = floor.gaps_m < LINE_MARGIN_M
        self._places_m = floor.centres_m(np.moveaxis(np.indices(floor.gaps_m.shape), 0, -1))
        self._cells: Ints = np.empty((0, 2), int)
        self.way_m: Floats = np.empty((0, 2))
        self._mark_m, self._idle_s, self._last_s, self._tilt_held_s = np.full(3, math.inf), 0.0, math.inf, -math.inf

    def aim(self, senses: Senses, goal_m: Floats, tilted: bool) -> Aim | None:
        """None if there is no way."""
        self._is_descending &= bool(senses.clear_m[Side.DOWN] > _LOW_M)
        if self._is_descending:
            return Aim.only(Side.DOWN, tilted, _STEP_M, "Looking for a way lower down")
        if not self._find(senses.position_m, goal_m):
            return None
        target_m = self.way_m[min(int(np.searchsorted(lengths_along_m(self.way_m), _AHEAD_M)), len(self.way_m) - 1)]
        if self._is_stuck(senses):  # The drone cannot get there, whatever the map says.
            self._barred |= self._within(target_m, _NARROWEST_M)
        offset_m = target_m - senses.position_m[:2]
        may_turn = senses.time_s > self._tilt_held_s
        location, now_tilted = locate(offset_m, tilted, _KEEP_SECTOR_RAD if may_turn else math.inf)
        step_m = min(_STEP_M, math.hypot(*offset_m))
        if may_turn and now_tilted == tilted and self._flags.is_short(senses, location, step_m):
            location, now_tilted = locate(offset_m, not tilted, math.inf)
        if now_tilted != tilted:
            self._tilt_held_s = senses.time_s + _HOLD_TILT_S
        shunned = senses.directions[:, :2] @ offset_m <= _HELPFUL * math.hypot(*offset_m)
        return Aim(location, now_tilted, step_m, "Going round", shunned)

    def _is_stuck(self, senses: Senses) -> bool:
        """A hold is one long gap between decisions, and counts for little."""
        self._idle_s += min(max(senses.time_s - self._last_s, 0.0), 1.0)
        self._last_s, is_stuck = senses.time_s, self._idle_s > _PATIENCE_S
        if is_stuck or math.dist(senses.position_m, self._mark_m) > _HEADWAY_M:
            self._mark_m, self._idle_s = senses.position_m, 0.0
        return is_stuck

    def _find(self, position_m: Floats, goal_m: Floats) -> bool:
        clearances_m = self._floor.clearances_m(position_m[2])
        tightness_m = np.maximum(_COMFORT_M - np.minimum(clearances_m, self._floor.gaps_m + _GOAL_ROOM_M), 0)
        costs = 1 + 6 * tightness_m.astype(float) ** 2
        costs[*self._cells.T] *= _OLD_WAY_COST
        shut = clearances_m < np.where(self._within(goal_m, _NARROWEST_M), _GOAL_ROOM_M, _NARROWEST_M)
        costs[(shut | self._barred) & ~self._within(position_m, _START_ROOM_M)] = np.inf
        start, goal = (tuple(self._floor.cells(place_m)) for place_m in (position_m, goal_m))
        if (cells := a_star(costs, start, goal)) is not None:
            self._cells, self.way_m = cells, np.vstack([self._floor.centres_m(cells), goal_m[:2]])
        return cells is not None

    def _within(self, place_m: Floats, reach_m: float) -> Mask:
        return np.linalg.norm(self._places_m - place_m[:2], axis=-1) < reach_m
