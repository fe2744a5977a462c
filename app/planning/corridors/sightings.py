"""The key point that each picture shows, read with what the pictures before it showed of the corridor.

Places and directions on the level are complex numbers.
"""

import cmath
import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats
from app.messages import Junction, KeyPoint
from app.planning.corridors.corridor_fit import Expected, Layout, Side, fit_layout
from app.planning.corridors.level_scan import BEARINGS_RAD

_WIDTHS_M = (1.2, 6.0)  # Narrower is a slit, and wider is open ground.
_MOST_MISFIT = 0.4
_PLAIN_MISFIT = 0.25  # Only a picture that shows a corridor plainly begins one, or measures its width.
_SEEN_DEG = 3
_LEAST_BEARINGS = 20
_FURTHEST_M = 8.0
_STRAIGHT_AT_M = 3.5
_WELL_BEHIND = 1.25  # Times the distance to a wall's line. A picture that reaches no further would miss a break.
_RECALLED_M = 12.0
_WIDTHS_KEPT = 15
_WIDTH_QUANTILE = 0.4  # Under the median, as a scan leans far.
_SAME_WIDTH = 0.1
_FOLLOWING = 0.4  # Of the way from what was expected to what a picture shows.


@dataclass(frozen=True)
class Corridor:
    eye_m: complex
    axis: complex  # Of length 1, the way that the camera looks.
    left_m: float  # From the eye to the wall.
    right_m: float

    @property
    def width_m(self) -> float:
        return self.left_m + self.right_m

    def centre_m(self, ahead_m: float) -> complex:
        return self.eye_m + self.axis * complex(ahead_m, (self.left_m - self.right_m) / 2)

    def local_m(self, place_m: complex) -> complex:
        """Ahead of the eye, and to its left."""
        return (place_m - self.eye_m) / self.axis

    def holds(self, place_m: complex) -> bool:
        return -self.right_m < self.local_m(place_m).imag < self.left_m


@dataclass(frozen=True)
class Sighting:
    place_m: complex
    axis: complex
    is_open: tuple[bool | None, ...]  # Ahead, left, back and right. None for a side that is out of the picture.

    @property
    def kind(self) -> Junction:
        ahead, left, back, right = map(bool, self.is_open)
        if ahead + left + back + right > 2:
            return Junction.CROSSROAD
        return Junction.TURN if (ahead or back) and (left or right) else Junction.STRAIGHT

    @property
    def key_point(self) -> KeyPoint:
        """To a decimetre and about half a degree, so that one more picture seldom changes it."""
        openings = [self.axis * 1j**side for side, is_open in enumerate(self.is_open) if is_open]
        place_m = round(self.place_m.real, 1), round(self.place_m.imag, 1)
        return KeyPoint(self.kind, place_m, tuple(np.angle(openings).round(2).tolist()))


class CorridorReader:
    def __init__(self) -> None:
        self._last: Corridor | None = None
        self._widths_m: deque[float] = deque(maxlen=_WIDTHS_KEPT)
        fit_layout(np.ones(len(BEARINGS_RAD)), None)  # So that it is not compiled in the air.

    def read(self, eye_m: complex, yaw_rad: float, ranges_m: Floats) -> tuple[Corridor, Sighting] | None:
        """The nearest junction, or else a straight stretch. None if the scan shows neither."""
        if np.count_nonzero(ranges_m) < _LEAST_BEARINGS:
            return None
        if self._last and abs(eye_m - self._last.eye_m) > _RECALLED_M:
            self._last = None
            self._widths_m.clear()
        # The width is measured with nothing expected, or a wrong one would bear itself out.
        layout = fit_layout(ranges_m, None)
        if _is_corridor(layout, _PLAIN_MISFIT) and _walls_seen(layout) == 2:
            self._widths_m.append(sum(side.wall_m for side in layout.sides))
        if expected := self._expected(eye_m, yaw_rad):
            layout = fit_layout(ranges_m, expected)
        if not (self._widths_m and _is_corridor(layout, _MOST_MISFIT)):
            return None
        (left, right), seen = layout.sides, _walls_seen(layout)
        corridor = Corridor(eye_m, cmath.rect(1, yaw_rad + layout.axis_rad), left.wall_m, right.wall_m)
        if seen == 2:
            self._last = _blended(corridor, expected, yaw_rad)
        sighting = _sighting(layout, corridor, seen)
        return None if sighting is None else (corridor, sighting)

    def _expected(self, eye_m: complex, yaw_rad: float) -> Expected | None:
        """A corridor that branches off the last is taken to be square to it, and as wide."""
        if (last := self._last) is None:
            return None
        axis_rad = cmath.phase(last.axis / cmath.rect(1, yaw_rad))
        quarters = round(axis_rad / (math.pi / 2))
        width_m = float(np.quantile(self._widths_m, _WIDTH_QUANTILE))
        is_same = quarters == 0 and last.holds(eye_m) and abs(math.log(width_m / last.width_m)) < _SAME_WIDTH
        left_m = last.left_m - last.local_m(eye_m).imag if is_same else None
        return Expected(axis_rad - quarters * math.pi / 2, width_m, left_m)


def _is_corridor(layout: Layout, most_misfit: float) -> bool:
    return layout.misfit < most_misfit and _WIDTHS_M[0] <= sum(side.wall_m for side in layout.sides) <= _WIDTHS_M[1]


def _walls_seen(layout: Layout) -> int:
    return sum(side.seen_deg >= _SEEN_DEG for side in layout.sides)


def _blended(seen: Corridor, expected: Expected | None, yaw_rad: float) -> Corridor:
    if expected is None:
        return seen
    axis = cmath.rect(1, yaw_rad + expected.axis_rad)
    width_m = expected.width_m + _FOLLOWING * (seen.width_m - expected.width_m)
    left_m = seen.left_m * width_m / seen.width_m
    if expected.left_m is not None:
        left_m = expected.left_m + _FOLLOWING * (seen.left_m - expected.left_m)
    return Corridor(seen.eye_m, axis * (seen.axis / axis) ** _FOLLOWING, left_m, width_m - left_m)


def _sighting(layout: Layout, corridor: Corridor, seen: int) -> Sighting | None:
    gaps_m = [side.gap_m for side in layout.sides if side.gap_m]
    ahead_m = layout.front_m - float(np.mean(gaps_m or 0)) / 2
    left, right = (_is_open(side, layout.front_m) for side in layout.sides)
    if gaps_m and ahead_m < _FURTHEST_M:
        return Sighting(corridor.centre_m(ahead_m), corridor.axis, (layout.leads_on, left, True, right))
    if seen and ahead_m > _STRAIGHT_AT_M:
        return Sighting(corridor.centre_m(_STRAIGHT_AT_M), corridor.axis, (True, left and False, True, right and False))
    return None


def _is_open(side: Side, front_m: float) -> bool | None:
    if side.gap_m:
        return True
    return False if front_m * math.tan(side.widest_rad) > _WELL_BEHIND * side.wall_m else None
