"""A Tello's sticks. It holds the last ones it heard and confirms none, so they are sent again and again."""

import math

from app.drones.interface import CENTRED, Sticks
from app.drones.tello.commands import sticks_text
from app.drones.tello.dialogue import Dialogue

_REPEAT_S = 0.3
_UNATTENDED_S = 0.7  # Sticks that nobody has renewed for so long are centred.
_KEEP_ALIVE_S = 3.0


class StickSender:
    def __init__(self, dialogue: Dialogue, hold_s: float) -> None:
        self._dialogue = dialogue
        self._repeat_s = min(_REPEAT_S, hold_s / 4)  # So that one or two may be lost.
        self._insist_s = hold_s + 1  # Centred sticks are repeated while a drone out of reach would hold the old ones.
        self._sticks = CENTRED
        self._deflected_s = -math.inf

    def may_be_held(self, now_s: float) -> bool:
        return now_s - self._deflected_s < self._insist_s

    def set(self, sticks: Sticks, now_s: float) -> None:
        changed, self._sticks = sticks != self._sticks, sticks
        if sticks != CENTRED:
            self._deflected_s = now_s
        if changed:
            self.send(now_s)

    def send(self, now_s: float) -> None:
        self._dialogue.tell(sticks_text(self._sticks), now_s)

    def centre(self, now_s: float) -> None:
        self._sticks = CENTRED
        self.send(now_s)

    def repeat(self, now_s: float) -> None:
        """This is also what keeps a hovering drone from landing by itself."""
        if now_s - self._deflected_s > _UNATTENDED_S:
            self.set(CENTRED, now_s)
        if now_s - self._dialogue.commanded_s >= (self._repeat_s if self.may_be_held(now_s) else _KEEP_ALIVE_S):
            self.send(now_s)
