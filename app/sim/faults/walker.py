"""A person who walks round the target, and so through the picture, and who keeps away from the drone."""

import cmath
import math

import numpy as np
import shapely

from app.sim.body.motion import TICK_S
from app.sim.scenes.scene import Scene
from app.sim.shot import Stride

_GAP_TO_TARGET_M = 0.7
_ELBOW_ROOM_M = 0.35
_SHY_M = 1.8  # Nearer than this to the drone, they hurry away.
_WALK_MPS, _HURRY_MPS = 1.2, 2.5
_LEAD_IN_M = 4.0  # They set out this far before the drone's side of the target.
_MARK_M = 0.05
_STRIDE_M, _SWING_RAD = 1.4, 0.42


class Walker:
    """Goes clockwise, against a scan's lap, and turns back at whatever is in the way."""

    def __init__(self, scene: Scene, drone_m: complex) -> None:
        loop = shapely.orient_polygons(scene.outline_m.buffer(_GAP_TO_TARGET_M), exterior_cw=True).exterior
        marks = shapely.line_interpolate_point(loop, np.arange(0, loop.length, _MARK_M))
        obstacles = shapely.convex_hull(shapely.multipoints(scene.obstacle_triangles_m[..., :2]))
        self._blocked = set(shapely.STRtree(obstacles).query(marks, "dwithin", _ELBOW_ROOM_M)[0].tolist())
        self._marks_m: list[complex] = (shapely.get_coordinates(marks) @ (1, 1j)).tolist()
        self._way, self._walked_m = 1, 0.0
        self._mark = float(
            min(range(len(marks)), key=lambda mark: (mark in self._blocked, abs(self._marks_m[mark] - drone_m)))
        )
        for _ in range(round(_LEAD_IN_M / _MARK_M)):
            self._mark -= self._is_open(self._mark - 1)

    def step(self, drone_m: complex) -> Stride:
        """Walks on for one tick."""
        here_m = self._place_m(self._mark)
        is_shy = abs(here_m - drone_m) < _SHY_M
        is_closing = abs(self._place_m(self._mark + self._way) - drone_m) < abs(here_m - drone_m)
        if (is_shy and is_closing) or not self._is_open(self._mark + self._way):
            self._way = -self._way
        step_m = (_HURRY_MPS if is_shy else _WALK_MPS) * TICK_S
        if self._is_open(self._mark + self._way):
            self._mark, self._walked_m = self._mark + self._way * step_m / _MARK_M, self._walked_m + step_m
        here_m, ahead_m = self._place_m(self._mark), self._place_m(self._mark + 4 * self._way)
        swing_rad = _SWING_RAD * math.sin(math.tau * self._walked_m / _STRIDE_M)
        return Stride(here_m.real, here_m.imag, cmath.phase(ahead_m - here_m), swing_rad)

    def _is_open(self, mark: float) -> bool:
        return math.floor(mark) % len(self._marks_m) not in self._blocked

    def _place_m(self, mark: float) -> complex:
        first, second = (self._marks_m[(math.floor(mark) + offset) % len(self._marks_m)] for offset in (0, 1))
        return first + (mark % 1) * (second - first)
