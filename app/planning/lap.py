"""How far round the target the drone has come, and whether a recess has trapped it."""

import math

import numpy as np

from app.geometry.arrays import Floats

_OVERLAP_RAD = math.radians(12)  # Past the start, so that the tracker sees its first views again.
_TRAP_M = 2.0
_TRAP_PATH_M = 10.0  # Twenty of the policy's steps.
_SHRINK = 0.7
_SMALLEST_STANDOFF_M = 1.2  # Just above the clearance that every move must keep.
_RESTORE_AFTER_M = 20.0
_RESTORE_PER_M = 0.1
_NO_HEADWAY_M = 40.0


class Lap:
    def __init__(self, standoff_m: float) -> None:
        self._standoff_m = standoff_m
        self._path_m: list[Floats] = []
        self._flown_m: list[float] = []
        self._shrunk_m = standoff_m
        self._shrunk_at_m = -math.inf
        self._furthest = 0.0
        self._furthest_at_m = 0.0
        self._share = 0.0

    @property
    def progress(self) -> float:
        return min(self._furthest, 1.0)

    @property
    def closed(self) -> bool:
        return self._share >= 1 + _OVERLAP_RAD / math.tau

    @property
    def stuck(self) -> bool:
        return self._flown_m[-1] - self._furthest_at_m > _NO_HEADWAY_M

    @property
    def standoff_m(self) -> float:
        """Less for a while after a trap: a recess narrower than twice the stand-off has no way out at the full one."""
        restored_m = max(self._flown_m[-1] - self._shrunk_at_m - _RESTORE_AFTER_M, 0.0) * _RESTORE_PER_M
        return min(self._standoff_m, self._shrunk_m + restored_m)

    @property
    def travel(self) -> Floats | None:
        """The direction of the last move."""
        for earlier_m in reversed(self._path_m):
            if (length_m := math.dist(earlier_m, self._path_m[-1])) > 0.4:
                return (self._path_m[-1] - earlier_m) / length_m
        return None

    def reach(self, position_m: Floats, *, instead_of_last: bool) -> None:
        if instead_of_last and self._path_m:
            del self._path_m[-1], self._flown_m[-1]
        self._flown_m.append(self._flown_m[-1] + math.dist(position_m, self._path_m[-1]) if self._path_m else 0.0)
        self._path_m.append(position_m)
        if self._trapped():
            self._shrunk_m = min(self.standoff_m, max(_SHRINK * self.standoff_m, _SMALLEST_STANDOFF_M))
            self._shrunk_at_m = self._flown_m[-1]

    def measure(self, pivot_m: Floats) -> None:
        """Winds the whole path about a point of the target. It is done afresh, as the point moves when more is seen."""
        offsets_m = np.array(self._path_m) - pivot_m
        angles_rad = np.unwrap(np.arctan2(offsets_m[:, 1], offsets_m[:, 0]))
        self._share = float(angles_rad[-1] - angles_rad[0]) / math.tau
        if self._share > self._furthest:
            self._furthest, self._furthest_at_m = self._share, self._flown_m[-1]

    def _trapped(self) -> bool:
        since_m = self._flown_m[-1] - _TRAP_PATH_M
        if since_m < max(self._shrunk_at_m, 0.0):
            return False
        recent_m = np.array(self._path_m)[np.array(self._flown_m) >= since_m]
        return bool(np.linalg.norm(recent_m - self._path_m[-1], axis=1).max() < _TRAP_M)
