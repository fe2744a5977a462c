"""A leg whose path is fixed beforehand."""

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.paths import resampled
from app.planning.scan.known import CLEARANCE_M, Known
from app.planning.scan.leg import HORIZON_M, SPACING_M, Course

_ON_TRACK_M = 0.7
_LONGEST_MOVE = round(3.5 / SPACING_M)  # In points. The drone's goal jumps ahead by a whole move.
_LEFT_OUT = 2  # Points at the end, so that the next leg is there before the drone slows down.


class Track:
    def __init__(self, corners_m: Floats, doing: str, aside_rad: float = 0.0, *, tries: int = 1) -> None:
        """Each time that it is blocked it skips ahead, until its tries are used up."""
        self.points_m = resampled(corners_m, SPACING_M)
        self._doing, self._aside_rad, self._tries = doing, aside_rad, tries
        self._next = 0

    @property
    def progress(self) -> float:
        return min(self._next / len(self.points_m), 1.0)

    @property
    def behind_m(self) -> Floats:
        return self.points_m[: self._next + 1]

    @property
    def rest_m(self) -> Floats:
        return self.points_m[min(self._next, len(self.points_m) - 1) :]

    @property
    def given_up(self) -> bool:
        return self._tries <= 0

    def blocked(self) -> None:
        self._tries -= 1
        self._next += 0 if self.given_up else _LONGEST_MOVE

    def course(self, known: Known, at_m: Floats) -> Course | None:
        if self.given_up:
            return None
        ahead = self._next + np.flatnonzero(known.room.unblocked_m(self.points_m[self._next :]) >= CLEARANCE_M)
        distances_m = np.linalg.norm(self.points_m[ahead[:_LONGEST_MOVE]] - at_m, axis=1)
        if len(ahead) and distances_m.min() < _ON_TRACK_M:
            ahead = ahead[distances_m.argmin() + 1 :]
        if len(ahead) <= _LEFT_OUT:
            return None
        self._next = int(ahead[0])
        last = ahead[: round(HORIZON_M / SPACING_M)][-1]
        return Course(self.points_m[self._next : last + 1], self._doing, self._aside_rad)
