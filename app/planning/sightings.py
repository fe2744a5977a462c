"""The key point that one picture of a corridor shows.

A Tello sees 55 degrees, so it never looks into a side corridor. An opening shows ahead, as a stretch where depth lies
behind the line of a side wall. A turn is an end wall with one such side.
"""

from dataclasses import dataclass

import numpy as np

from app.messages import Junction, KeyPoint
from app.planning.corridors import REACH_M, WIDTHS_M, CorridorView, Places

CLEAR_M = (3.0, 6.0)  # A junction so far ahead is plain to see.

_NEAREST_M, _FURTHEST_M = 1.5, 8.0
_BEHIND, _WELL_BEHIND = 1.12, 1.25  # Times the distance to the wall's line.
_LEAST_BEARINGS = 3
_BEYOND_M = 1.2  # What is open so far past a junction leads on.
_STRAIGHT_AT_M = 3.5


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
    def openings(self) -> list[complex]:
        return [self.axis * 1j**side for side, is_open in enumerate(self.is_open) if is_open]

    @property
    def key_point(self) -> KeyPoint:
        """To a decimetre and about half a degree, so that one more picture seldom changes it."""
        place_m = round(self.place_m.real, 1), round(self.place_m.imag, 1)
        return KeyPoint(self.kind, place_m, tuple(np.angle(self.openings).round(2).tolist()))


@dataclass(frozen=True)
class _Break:
    """In a side wall, by distance ahead."""

    from_m: float
    to_m: float


def sighting_in(view: CorridorView) -> Sighting | None:
    """The nearest junction, or else a straight stretch."""
    corridor = view.corridor
    sides = (view.scan_m[::-1], corridor.left_m), (view.scan_m.conj(), corridor.right_m)
    breaks = [_first_break(scan_m, wall_m, view) for scan_m, wall_m in sides]
    nearest = min(filter(None, breaks), key=lambda each: each.from_m, default=None)
    if nearest is not None and nearest.to_m - nearest.from_m <= WIDTHS_M[1]:
        here = [each if each and each.from_m < nearest.to_m else None for each in breaks]
        from_m, to_m = np.mean([(each.from_m, each.to_m) for each in here if each], axis=0).tolist()
        if _NEAREST_M < (ahead_m := (from_m + to_m) / 2) < _FURTHEST_M:
            left, right = (
                True if found else False if _would_show(*side, to_m) else None
                for found, side in zip(here, sides, strict=True)
            )
            return Sighting(
                corridor.centre_m(ahead_m), corridor.axis, (view.end_m > to_m + _BEYOND_M, left, True, right)
            )
    if view.walls_seen and min(view.end_m, nearest.from_m if nearest else np.inf) > _STRAIGHT_AT_M:
        return Sighting(corridor.centre_m(_STRAIGHT_AT_M), corridor.axis, (True, False, True, False))
    return None


def _first_break(scan_m: Places, wall_m: float, view: CorridorView) -> _Break | None:
    """In the left wall. The scan runs from the picture's left edge."""
    scan_m = scan_m[scan_m.imag > 0]
    behind = scan_m.imag / wall_m
    crossings_m = scan_m.real / behind  # Where each ray meets the wall's line.
    through = np.flatnonzero((behind > _BEHIND) & (crossings_m < REACH_M))
    for run in np.split(through, np.flatnonzero(np.diff(through) > 1) + 1):
        if len(run) < _LEAST_BEARINGS or behind[run].max() < _WELL_BEHIND:
            continue
        # The far side is a wall that faces the camera, or else the edge of a door.
        to_m = float(min(np.median(scan_m[run].real), _WELL_BEHIND * crossings_m[run[-1]]))
        from_m = float(crossings_m[run[0]])
        if run[0] == 0:  # The near side has left the picture.
            from_m = min(from_m, to_m - view.corridor.width_m)
        if to_m - from_m >= WIDTHS_M[0]:
            return _Break(from_m, to_m)
    return None


def _would_show(scan_m: Places, wall_m: float, to_m: float) -> bool:
    """Whether the picture reaches far enough to the left for a break that ends there."""
    return bool(scan_m[0].imag / scan_m[0].real * to_m > _WELL_BEHIND * wall_m)
