"""The charge that is left, from a gauge that may stick or jump."""

import math

_BELIEVABLE_PCT = 6.0
_FASTEST_PLUNGE_PCT_PER_S = 2.0


class Battery:
    """In flight the charge never stays as it is, so a reading that does is counted down by the clock."""

    def __init__(self, reading_pct: float, drain_pct_per_s: float, now_s: float) -> None:
        self._drain_pct_per_s = drain_pct_per_s
        self._reading_pct = self._sound_pct = reading_pct
        self._sound_s = now_s
        self._plunged_s = math.inf

    def read(self, reading_pct: float, now_s: float) -> None:
        counted_pct = self._counted_pct(now_s)
        if reading_pct < counted_pct - _BELIEVABLE_PCT:
            self._plunged_s = min(self._plunged_s, now_s)
        else:
            self._plunged_s = math.inf
            if reading_pct < self._sound_pct or counted_pct < reading_pct < self._reading_pct < self._sound_pct + 2:
                self._sound_pct, self._sound_s = reading_pct, now_s
        self._reading_pct = reading_pct

    def pct(self, now_s: float) -> float:
        """A tired battery can truly plunge, so a sudden low reading is believed by degrees."""
        counted_pct = self._counted_pct(now_s)
        if now_s < self._plunged_s:
            return counted_pct
        plunged_pct = counted_pct - _FASTEST_PLUNGE_PCT_PER_S * (now_s - self._plunged_s)
        return min(counted_pct, max(plunged_pct, self._reading_pct))

    def _counted_pct(self, now_s: float) -> float:
        return max(self._sound_pct - self._drain_pct_per_s * (now_s - self._sound_s), 0.0)
