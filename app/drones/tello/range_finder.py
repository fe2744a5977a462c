"""The forward range finder of a RoboMaster TT's expansion kit, which answers only when it is asked."""

import math
import re

from app.drones.interface import RangeAhead

ASK_RANGE = "EXT tof?"
_READING = re.compile(r"tof (\d{1,4})")
_NEAREST_MM, _FURTHEST_MM = 60, 1300  # Anything else is a code for "nothing there".
_REFRESH_S = 0.2


class RangeFinder:
    def __init__(self) -> None:
        self.fitted = False  # It has answered once.
        self.newest: RangeAhead | None = None
        self._asked_s = -math.inf

    def hear(self, text: str, stamp_s: float) -> bool:
        """Whether this reply was a reading."""
        if not (reading := _READING.fullmatch(text)):
            return False
        self.fitted = True
        if _NEAREST_MM <= (range_mm := int(reading[1])) <= _FURTHEST_MM:
            self.newest = RangeAhead(stamp_s, range_mm / 1000)
        return True

    def question(self, now_s: float) -> str | None:
        """What to send now, if a new reading is due."""
        if not self.fitted or now_s - self._asked_s < _REFRESH_S - 1e-6:
            return None
        self._asked_s = now_s
        return ASK_RANGE
