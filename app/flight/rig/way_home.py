"""A rig's way home: back along its own trail, which needs neither the navigator nor the cameras."""

import math

import numpy as np

from app.flight.limits.trail import Trail
from app.flight.rig.fix import RigFix
from app.flight.rig.helm import SPEED_MPS, RigHelm
from app.geometry.arrays import Floats
from app.geometry.paths import lengths_along_m
from app.messages import Waypoint, vector3

_AHEAD_M, _HOME_M = 0.9, 0.2
_MEAN_SPEED_MPS = 0.65 * SPEED_MPS  # With its corners and climbs.
_LANDING_S = 5.0
_MEASURE_EVERY_S = 2.0


class RigWayHome:
    def __init__(self, fix: RigFix, helm: RigHelm) -> None:
        self._fix, self._helm, self._trail = fix, helm, Trail()
        self._way_m: Floats | None = None  # What is left of it, once it has been begun.
        self._length_m, self._measured_s = 0.0, -math.inf
        self.arrived = False

    def note_place(self) -> None:
        if self._way_m is None:
            self._trail.visit(self._fix.position_m)

    def duration_s(self, now_s: float) -> float:
        if self._way_m is None and now_s - self._measured_s >= _MEASURE_EVERY_S:
            self._length_m, self._measured_s = lengths_along_m(self._trail.back_m(self._fix.position_m))[-1], now_s
        return self._length_m / _MEAN_SPEED_MPS + _LANDING_S

    def fly(self, now_s: float) -> str | None:
        """Says why not, if the drone cannot go on."""
        position_m = self._fix.position_m
        way_m = self._trail.back_m(position_m) if self._way_m is None else self._way_m
        while len(way_m) > 1 and np.linalg.norm(way_m[0] - position_m) < _AHEAD_M:
            way_m = way_m[1:]
        self._way_m = way_m
        self.arrived = len(way_m) == 1 and self._fix.is_fresh and math.dist(way_m[0], position_m) < _HOME_M
        return self._helm.fly_to(Waypoint(vector3(way_m[0]), self._fix.yaw_rad), now_s)
