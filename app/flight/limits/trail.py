"""Where the drone has been. That much is free, whatever has become of the map."""

import cmath
import math

import numpy as np

from app.geometry.arrays import Floats, Mask

_SPACING_M = 0.25
_WIDTH_M = 0.4
_PASSING_CRUMBS = 4


class Trail:
    def __init__(self) -> None:
        self._crumbs_m: Floats = np.empty((0, 3))
        self._facings: list[complex] = []  # The heading at each, as long as the level way that led to it.

    def visit(self, position_m: Floats, yaw_rad: float = 0.0) -> None:
        if not len(self._crumbs_m) or math.dist(position_m, self._crumbs_m[-1]) >= _SPACING_M:
            level_m = math.dist(position_m[:2], self._crumbs_m[-1, :2]) if len(self._crumbs_m) else _SPACING_M
            self._crumbs_m = np.vstack([self._crumbs_m, position_m])
            self._facings.append(cmath.rect(level_m, yaw_rad))

    def yaws_near_rad(self, points_m: Floats) -> Floats:
        """How the drone faced when it first passed each. The tracker knows those views."""
        gaps_m = np.linalg.norm(points_m[:, None, :2] - self._crumbs_m[:, :2], axis=-1)
        firsts = (gaps_m < gaps_m.min(axis=1, keepdims=True) + _WIDTH_M).argmax(axis=1)
        return np.angle([sum(self._facings[first : first + _PASSING_CRUMBS]) for first in firsts.tolist()])

    def covers(self, points_m: Floats) -> Mask:
        return (np.linalg.norm(points_m[:, None] - self._crumbs_m, axis=-1) <= _WIDTH_M).any(axis=1)

    def recent_m(self, length_m: float) -> Floats:
        return self._crumbs_m[-math.ceil(length_m / _SPACING_M) :]

    def back_m(self, position_m: Floats) -> Floats:
        """From here to its start, without its loops."""
        way_m, left = [position_m], len(self._crumbs_m)
        while left:
            near = np.flatnonzero(np.linalg.norm(self._crumbs_m[:left] - way_m[-1], axis=1) <= _WIDTH_M)
            left = int(near[0]) if len(near) else left - 1
            way_m.append(self._crumbs_m[left])
        return np.array(way_m)
