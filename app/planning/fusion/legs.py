"""Turns a run of like actions into one straight line, so that wind does not bend it."""

import numpy as np

from app.geometry.arrays import Floats
from app.planning.fusion.flags import STEP_M
from app.planning.fusion.rule import Side
from app.planning.fusion.senses import Senses

_EXTRA_HEIGHT_M = 0.35  # A climb ends at the first verdict of "free", which is the one most likely to be wrong.
_HEADROOM_M = 1.5


class Legs:
    def __init__(self, top_m: float) -> None:
        self._top_m = top_m
        self._side: Side | None = None
        self._start_m: Floats | None = None
        self._direction = np.zeros(3)

    def restart(self) -> None:
        self._side = self._start_m = None

    def place_m(self, senses: Senses, side: Side | None, left_m: float) -> Floats:
        """Where to fly to now. No side is to hover."""
        if self._start_m is None or side != self._side:
            self._start_m = np.append(senses.position_m[:2], self._height_m(senses, side))
            self._side, self._direction = side, np.zeros(3) if side is None else senses.directions[side]
        along_m = (senses.position_m - self._start_m) @ self._direction + min(left_m, STEP_M)
        return np.minimum(self._start_m + along_m * self._direction, (np.inf, np.inf, self._top_m))

    def _height_m(self, senses: Senses, side: Side | None) -> float:
        if self._start_m is None or self._side is Side.DOWN or side in (Side.UP, Side.DOWN):
            return float(senses.position_m[2])
        if self._side is Side.UP:
            extra_m = np.clip(senses.position_m[2] - self._start_m[2], 0, _EXTRA_HEIGHT_M)
            return float(senses.position_m[2] + extra_m * (senses.clear_m[Side.UP] > _HEADROOM_M))
        return float(self._start_m[2])
