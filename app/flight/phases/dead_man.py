"""The operator's sticks, which count only while word of them keeps coming."""

import math
from typing import NamedTuple

from app.messages import StickInput

DEAD_MAN_S = 0.5
_AHEAD_S = 0.1  # A sender's idea of the flight's clock may run this far ahead.


class Wish(NamedTuple):
    """Each from -1 to 1."""

    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    turn: float = 0.0


class DeadMan:
    """Time runs from when the sticks were read, so a message that waited in a queue gains nothing by it."""

    def __init__(self) -> None:
        self._wish = Wish()
        self._stamp_s = -math.inf

    def hear(self, given: StickInput, now_s: float) -> None:
        wish = Wish(given.forward, given.left, given.up, given.turn)
        if self._stamp_s < given.stamp_s <= now_s + _AHEAD_S and all(abs(axis) <= 1 for axis in wish):
            self._wish, self._stamp_s = wish, given.stamp_s

    def wish(self, now_s: float) -> Wish:
        return Wish() if self.has_tripped(now_s) else self._wish

    def has_tripped(self, now_s: float) -> bool:
        """The sticks fell silent without having been centred."""
        return any(self._wish) and now_s - self._stamp_s > DEAD_MAN_S

    def void(self, now_s: float) -> None:
        """Nothing that was read until now counts."""
        self._wish, self._stamp_s = Wish(), max(self._stamp_s, now_s)
