"""The fusion network's six flags. The fence, the no-fly zones and the ceiling block a way as a wall does."""

import math

import numpy as np

from app.geometry.arrays import Mask
from app.planning.fusion.floor import GapsFinder
from app.planning.fusion.rule import Side
from app.planning.fusion.senses import Senses

LINE_MARGIN_M = 0.7  # From the fence and the zones. More than the pilot's, so that it has no cause to refuse.
STEP_M = 1.2  # How far ahead a decision points. The next one comes long before the drone is there.

_REACHES_M = np.array([3.0, 3.0, 3.0, 3.0, 3.0, 2.0])
_STAND_OFF_M = np.array([0.6, 0.6, 0.6, 0.6, 0.6, 0.35])  # Beyond the end of a move.
_SURELY_BLOCKED_M = 2.0  # Whatever the verdict.
_UNDER_CEILING_M, _AT_TOP_M = 0.2, 0.15


class Flags:
    def __init__(self, ceiling_m: float, gaps_m: GapsFinder) -> None:
        self.top_m, self._gaps_m = ceiling_m - _UNDER_CEILING_M, gaps_m

    def blocked(self, senses: Senses, location: Side | None = None, left_m: float = math.inf) -> Mask:
        """What lies beyond a target that is `left_m` away is not in its way."""
        blocked = senses.clear_m < _REACHES_M
        blocked[:4] = senses.blocked | (senses.clear_m[:4] < _SURELY_BLOCKED_M)
        blocked[:4] |= [self.nears_line(senses, side, STEP_M) for side in map(Side, range(4))]
        if location is not None and left_m + _STAND_OFF_M[location] < _REACHES_M[location]:
            blocked[location] = self.is_short(senses, location, left_m)
        blocked[Side.UP] |= senses.position_m[2] > self.top_m - _AT_TOP_M
        blocked[list(senses.traffic)] = True
        return blocked

    def is_short(self, senses: Senses, side: Side, left_m: float) -> bool:
        return senses.clear_m[side] < left_m + _STAND_OFF_M[side] or self.nears_line(senses, side, left_m)

    def nears_line(self, senses: Senses, side: Side, left_m: float) -> bool:
        """From within the margin, a step may only get no nearer."""
        along_m = np.linspace(0, min(left_m, STEP_M), 4)[:, None]
        here_m, *ahead_m = self._gaps_m(senses.position_m + along_m * senses.directions[side])
        return bool(min(ahead_m) < min(LINE_MARGIN_M, here_m))
