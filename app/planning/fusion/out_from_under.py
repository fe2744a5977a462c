"""The way out of a roofed trap: one direction is held until the way up is clear, and then the drone climbs."""

import math

from app.geometry.arrays import Mask
from app.planning.fusion.rule import LEVEL_SIDES, Side, preferences
from app.planning.fusion.senses import Senses

OVER_ROOF_M = 0.6  # Above its underside. The cameras see to the rest.
_PAST_EDGE_M = 0.4
_SURE_COUNT = 4  # Of verdicts in a row. The drone waits for them, so that one wrong one does not turn it.
_OPEN_M = 6.0  # Ways this long are as good as each other.


class OutFromUnder:
    def __init__(self, senses: Senses, goal_side: Side) -> None:
        self.roof_m = senses.position_m[2] + senses.clear_m[Side.UP]
        self._covered_m = senses.position_m
        self._untried = [side for side in reversed(preferences(goal_side)) if side in LEVEL_SIDES]
        self._held: Side | None = None
        self._blocked_count = 0

    def location(self, senses: Senses, blocked: Mask) -> Side | None:
        """None when every direction has been tried."""
        if math.isfinite(up_m := senses.clear_m[Side.UP]):
            self.roof_m, self._covered_m = max(self.roof_m, senses.position_m[2] + up_m), senses.position_m
        self._blocked_count = self._blocked_count + 1 if self._held is not None and blocked[self._held] else 0
        is_stopped = self._held is None or self._blocked_count >= _SURE_COUNT
        if math.isinf(up_m) and (is_stopped or math.dist(senses.position_m[:2], self._covered_m[:2]) > _PAST_EDGE_M):
            return Side.UP
        if is_stopped:
            if not (free := [side for side in self._untried if not blocked[side]]):
                return None
            self._held = max(free, key=lambda side: min(senses.clear_m[side], _OPEN_M))
            self._untried.remove(self._held)
            self._blocked_count = 0
        return self._held
