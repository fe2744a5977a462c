"""Recognises a long wall or fence that the target stands against."""

import numpy as np

from app.geometry.arrays import Floats, Mask

_WALL_BAND_M = 0.3
_FACE_M = 0.12  # So far in front of its line, a column still belongs to the wall.
_LEAST_WALL_M2, _LEAST_FRONT_M2 = 0.8, 2.0
_STRAIGHT_SHARE = 0.8
_MOST_BEHIND_SHARE = 0.1
_FLANK_M = 0.3


def at_or_behind_wall(areas_m2: Floats, runs_on: Mask, cell_m: float) -> Mask | None:
    """The columns beyond the face of a straight wall that passes the target on both sides, with nothing behind it.

    `areas_m2` is the surface of the target and all that touches it, and `runs_on` is what goes far beyond the region.
    """
    places_m = cell_m * np.moveaxis(np.indices(areas_m2.shape), 0, -1)
    columns = areas_m2 > 0
    points_m, weights, outside = places_m[columns], areas_m2[columns], runs_on[columns]
    if weights[outside].sum() < _LEAST_WALL_M2:
        return None
    on_wall = outside
    for _ in range(3):
        centre_m, across, along = _line(points_m[on_wall], weights[on_wall] ** 2)  # A wall's face outweighs its top.
        offsets_m = (points_m - centre_m) @ across
        on_wall = np.abs(offsets_m) < _WALL_BAND_M
        if weights[on_wall & outside].sum() < _STRAIGHT_SHARE * weights[outside].sum():
            return None
    sign = np.sign(weights @ (np.sign(offsets_m) * ~on_wall))
    front, behind = sign * offsets_m >= _WALL_BAND_M, sign * offsets_m <= -2 * _WALL_BAND_M
    if weights[front].sum() < max(_LEAST_FRONT_M2, weights[behind].sum() / _MOST_BEHIND_SHARE):
        return None
    wall_m, front_m = points_m[on_wall] @ along, np.quantile(points_m[front] @ along, [0.02, 0.98])
    if wall_m.min() > front_m[0] - _FLANK_M or wall_m.max() < front_m[1] + _FLANK_M:
        return None  # A fence that starts from a corner lies in line with the target's own wall.
    return sign * (places_m - centre_m) @ across < _FACE_M + cell_m / 2


def _line(points_m: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """A point on it, its normal and its direction."""
    centre_m = np.average(points_m, axis=0, weights=weights)
    across, along = np.linalg.eigh((points_m - centre_m).T * weights @ (points_m - centre_m))[1].T
    return centre_m, across, along
