"""Which faults are acting at a given moment. Times count from power-on."""

import math
from collections.abc import Iterable

from app.sim.faults.catalogue import POWER_ON, Fault
from app.sim.unit import quick_stream


class Schedule:
    def __init__(self, faults: Iterable[Fault], seed: int) -> None:
        self._faults = tuple(faults)
        self._spans_s: dict[str, list[tuple[float, float]]] = {}
        self._struck: set[str] = set()
        self._stick_outages: list[tuple[float, float]] = []  # From when each waits for a stick, and its duration.
        self.chance = quick_stream(seed, "mishaps")
        self.now_s = 0.0
        self._begin([fault for fault in self._faults if fault.start_s == POWER_ON])

    def __contains__(self, name: str) -> bool:
        return name in self._spans_s and self.age_s(name, self.now_s) is not None

    def includes(self, name: str) -> bool:
        """Whether it is to act at any time."""
        return any(fault.name == name for fault in self._faults)

    def age_s(self, name: str, time_s: float) -> float | None:
        """How long the fault had been acting at that time. None if it was not."""
        for start_s, end_s in self._spans_s.get(name, ()):
            if start_s <= time_s < end_s:
                return time_s - start_s
        return None

    def strikes(self, name: str, share: float) -> bool:
        """For a fault that spoils only a share of its chances. It always takes its first."""
        if name not in self:
            return False
        is_first = name not in self._struck
        self._struck.add(name)
        return is_first or self.chance.random() < share

    def note_lift_off(self) -> None:
        self._begin([fault for fault in self._faults if fault.start_s != POWER_ON])

    def note_stick_deflected(self) -> None:
        if self._stick_outages and self._stick_outages[0][0] <= self.now_s:
            duration_s = self._stick_outages.pop(0)[1]
            self._spans_s.setdefault("link-outage", []).append((self.now_s, self.now_s + duration_s))

    def _begin(self, faults: list[Fault]) -> None:
        for fault in faults:
            start_s = self.now_s + (fault.start_s if math.isfinite(fault.start_s) else 0.0)
            if fault.name == "stick-outage":
                self._stick_outages = sorted([*self._stick_outages, (start_s, fault.duration_s)])
            else:
                self._spans_s.setdefault(fault.name, []).append((start_s, start_s + fault.duration_s))
