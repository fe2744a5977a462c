"""Notices that the memoryless rule has the drone in a trap."""

import math

from app.geometry.arrays import Floats

_HEADWAY_M = 0.7
_PATIENCE_S = 7.0
_REVERSED = -0.5  # The cosine between two steps.


class LoopWatch:
    """A loop is a step that undoes an earlier one, or a long while, with the goal no nearer and the drone no higher."""

    def __init__(self) -> None:
        self._nearest_m, self._highest_m, self._since_s = math.inf, -math.inf, math.inf
        self._steps: list[Floats] = []

    def is_looping(self, step: Floats | None, left_m: float, height_m: float, now_s: float) -> bool:
        """`step` is a unit vector, or None for a hover. `left_m` is the distance to the goal."""
        if left_m < self._nearest_m - _HEADWAY_M:
            self._nearest_m, self._since_s, self._steps = left_m, now_s, []
        if height_m > self._highest_m + _HEADWAY_M:
            self._highest_m, self._since_s = height_m, now_s
        if step is not None:
            if any(step @ earlier < _REVERSED for earlier in self._steps):
                return True
            self._steps.append(step)
        return now_s - self._since_s > _PATIENCE_S
