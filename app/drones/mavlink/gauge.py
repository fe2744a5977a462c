"""The battery's charge, also while the autopilot does not know it."""

import math

_DRAIN_PCT_PER_S = 0.2  # An eight-minute battery: few drain faster.
_FRESH_S = 3.0


class Gauge:
    def __init__(self, endurance_s: float | None) -> None:
        """With `endurance_s`, a battery that is never measured counts as full at first."""
        self._drain_pct_per_s = 100 / endurance_s if endurance_s else _DRAIN_PCT_PER_S
        self._counted_s = math.inf
        self.pct = 100.0 if endurance_s else 0.0
        self.is_measured = False

    def hear(self, remaining_pct: int) -> None:
        if 0 <= remaining_pct <= 100:  # It is -1 when unknown.
            self.pct, self.is_measured, self._counted_s = float(remaining_pct), True, math.inf

    def run(self, armed: bool, now_s: float) -> None:
        """Counts down from the last reading, if no other follows it."""
        if armed and now_s > self._counted_s:
            self.pct = max(self.pct - self._drain_pct_per_s * (now_s - self._counted_s), 0.0)
        if self._counted_s == math.inf:
            self._counted_s = now_s + _FRESH_S * self.is_measured
        self._counted_s = max(self._counted_s, now_s)
