"""How fast a battery runs down. Drones differ too much for a nominal figure, and a failing cell speeds it up."""

from collections import deque

_PRIOR_PCT = 5.0  # Once so much is used, the measured drain counts as much as the nominal.
_LATELY_S, _JITTER_PCT = 15.0, 3.0


class Drain:
    def __init__(self, nominal_pct_per_s: float) -> None:
        self.pct_per_s = self._nominal_pct_per_s = nominal_pct_per_s
        self._full_pct = 100.0
        self._lately: deque[tuple[float, float]] = deque()

    def read(self, battery_pct: float, flown_s: float) -> None:
        if not flown_s:
            self._full_pct = battery_pct
        elif not self._lately or flown_s > self._lately[-1][0]:
            self._lately.append((flown_s, battery_pct))
            while flown_s - self._lately[0][0] > _LATELY_S:
                self._lately.popleft()
            used_pct = _PRIOR_PCT + max(self._full_pct - battery_pct, 0.0)
            # A gauge sags at take-off, which says nothing of the drain.
            lately_pct = (self._lately[0][1] - battery_pct - _JITTER_PCT) * (flown_s > 2 * _LATELY_S)
            self.pct_per_s = max(used_pct / (_PRIOR_PCT / self._nominal_pct_per_s + flown_s), lately_pct / _LATELY_S)
