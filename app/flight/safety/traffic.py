"""How long the flight waits for another drone, by the detector's word."""

import math

from app.messages import Traffic

STALE_S = 2.5  # Word that is older than this when it comes is void.
GONE_S = 4.0  # It may be just outside the picture, and still in the way.
WAIVED_S = 30.0


class TrafficWatch:
    def __init__(self) -> None:
        self._seen_s = self._waived_s = -math.inf
        self._holding_since_s: float | None = None
        self.held_s = 0.0  # In the whole flight.

    def hear(self, word: Traffic, now_s: float) -> None:
        if word.near and 0 <= now_s - word.stamp_s <= STALE_S:
            self._seen_s = max(self._seen_s, word.stamp_s)

    def waive(self, now_s: float) -> None:
        """The operator has looked, and wants to go on."""
        self._waived_s = now_s

    def is_near(self, now_s: float) -> bool:
        return now_s - self._seen_s < GONE_S and now_s - self._waived_s >= WAIVED_S

    def count(self, now_s: float, *, holding: bool) -> None:
        if self._holding_since_s is not None:
            self.held_s += now_s - self._holding_since_s
        self._holding_since_s = now_s if holding else None
