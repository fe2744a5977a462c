"""How much of the way round the target has been flown, and where that arc ends."""

import math

import numpy as np

from app.geometry.arrays import Floats

_WHOLE_RAD = math.radians(350)  # The camera sees the rest, and whatever comes next flies it.
_APART_M = 0.3


class Lap:
    """A direction is 1 for counter-clockwise and -1 for clockwise."""

    def __init__(self) -> None:
        self._trail_m: list[Floats] = []
        self._angles_rad = np.zeros(1)

    @property
    def begun(self) -> bool:
        return bool(self._trail_m)

    @property
    def share(self) -> float:
        return min(float(np.ptp(self._angles_rad)) / _WHOLE_RAD, 1.0)

    def reach(self, places_m: Floats, pivot_m: Floats) -> None:
        """Winds the whole trail about the pivot afresh, as the pivot moves when more is seen."""
        for place_m in places_m:
            if not self._trail_m or math.dist(place_m, self._trail_m[-1]) > _APART_M:
                self._trail_m.append(place_m)
        if self._trail_m:
            self._angles_rad = np.unwrap(np.angle((np.array(self._trail_m) - pivot_m) @ [1, 1j]))

    def end_m(self, direction: int) -> Floats:
        return self._trail_m[int((direction * self._angles_rad).argmax())]

    def short_of_end_rad(self, direction: int) -> float:
        return float((direction * self._angles_rad).max() - direction * self._angles_rad[-1])
