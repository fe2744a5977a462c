"""A path with headings, and how far along it the drone has come."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.paths import lengths_along_m
from app.geometry.pose import wrap_rad
from app.geometry.turns import LARGEST_TURN_RAD, limited_rad
from app.messages import Waypoint, vector3

SPACING_M = 0.2
LONGEST_STEP_M = 2.8  # A Tello without `stop` flies every move to its end.
SMALLEST_TURN_RAD = math.radians(6)
ARRIVED_M = 0.3
_LONGEST_M = 200.0
_SEARCHED_M = 4.5
_CHORD_GAP_M = 0.35
_CHORD_SWEEP_RAD = math.radians(40)


class Course:
    def __init__(self, points_m: Floats, yaws_rad: Floats) -> None:
        along_m = lengths_along_m(points_m) + 1e-6 * np.arange(len(points_m))
        length_m = min(along_m[-1], _LONGEST_M)
        wanted_m = np.linspace(0, length_m, math.ceil(length_m / SPACING_M) + 1)
        self._points_m = np.column_stack([np.interp(wanted_m, along_m, column) for column in points_m.T])
        self._yaws_rad = np.interp(wanted_m, along_m, np.unwrap(yaws_rad))

    @classmethod
    def through(cls, waypoints: Sequence[Waypoint]) -> Course | None:
        """None if there is no waypoint, or one is no number."""
        rows = np.array([(*each.position_m, each.yaw_rad) for each in waypoints], float)
        return cls(rows[:, :3], rows[:, 3]) if len(rows) and (np.abs(rows) < 1e6).all() else None

    @property
    def left_m(self) -> float:
        return float(lengths_along_m(self._points_m)[-1])

    @property
    def end(self) -> Waypoint:
        return Waypoint(vector3(self._points_m[-1]), float(self._yaws_rad[-1]))

    def reach(self, position_m: Floats) -> None:
        """Drops what lies behind. Where the path doubles back, the earlier pass counts."""
        points_m = self.ahead(_SEARCHED_M)[0]
        nearest = int((np.linalg.norm(points_m - position_m, axis=1) + 0.01 * np.arange(len(points_m))).argmin())
        self._points_m, self._yaws_rad = self._points_m[nearest:], self._yaws_rad[nearest:]

    def ahead(self, length_m: float) -> tuple[Floats, Floats]:
        count = round(length_m / SPACING_M) + 1
        return self._points_m[:count], self._yaws_rad[:count]

    def chords(self, position_m: Floats, yaw_rad: float) -> Iterator[Waypoint]:
        """Single turns and straight moves that keep near the path and its headings, the longest first."""
        points_m, yaws_rad = self.ahead(LONGEST_STEP_M + 0.6)
        off_path_m = math.dist(position_m, points_m[0])
        if off_path_m > LONGEST_STEP_M:
            return
        for last in range(len(points_m) - 1, -1, -1):
            offset_m, passed_rad = points_m[last] - position_m, yaws_rad[: last + 1]
            length_m, stub_m = math.hypot(*offset_m), (len(self._points_m) - 1 - last) * SPACING_M
            if not ARRIVED_M <= length_m <= LONGEST_STEP_M or (0 < stub_m < 0.7 and length_m > 1.8):
                continue
            gap_m = np.linalg.norm(np.cross(points_m[: last + 1] - position_m, offset_m), axis=1).max() / length_m
            turn_rad = wrap_rad((passed_rad.min() + passed_rad.max()) / 2 - yaw_rad)
            fits = np.ptp(passed_rad) <= _CHORD_SWEEP_RAD and abs(turn_rad) <= LARGEST_TURN_RAD + SMALLEST_TURN_RAD
            if (fits or length_m < 1.0) and gap_m <= _CHORD_GAP_M + off_path_m:
                yield Waypoint(vector3(points_m[last]), towards_rad(yaw_rad, yaw_rad + turn_rad))


def towards_rad(yaw_rad: float, wanted_rad: float) -> float:
    """The heading after one turn. A small one is not worth its half second."""
    return yaw_rad if abs(wrap_rad(wanted_rad - yaw_rad)) < SMALLEST_TURN_RAD else limited_rad(yaw_rad, wanted_rad)
