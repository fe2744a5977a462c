"""How well stereo would measure patches of the target from places where the drone has not been."""

import math
from dataclasses import dataclass

import numpy as np

from app.geometry.aircraft import Aircraft
from app.geometry.arrays import Floats, Mask
from app.messages import SpaceMap

_LOST_ASIDE_RAD = math.radians(4.55)  # Stereo loses the picture's edges.
_STEEPEST_RAD = math.radians(85)
_EDGE = 0.02
_GRAZING, _SQUARE = math.cos(math.radians(78)), math.cos(math.radians(58))
_FULL_DETAIL, _NO_DETAIL = 1.5, 2.5  # In stand-offs.
_RAY_SHARES = np.linspace(0.04, 1, 24, dtype=np.float32)
_OWN_CELLS_M = 0.4  # The patch does not hide itself.


@dataclass(frozen=True, eq=False)
class Patches:
    points_m: Floats
    normals: Floats


class Sightlines:
    """From each of N positions, with the camera tilted so, to each of M patches."""

    def __init__(
        self,
        space: SpaceMap,
        patches: Patches,
        positions_m: Floats,
        tilts_down_rad: Floats,
        standoff_m: float,
        aircraft: Aircraft,
    ) -> None:
        self._aside = math.tan(aircraft.half_width_rad - _LOST_ASIDE_RAD)
        self._above = np.tan(aircraft.half_height_rad - tilts_down_rad)[:, None] - _EDGE
        self._below = np.tan(np.minimum(aircraft.half_height_rad + tilts_down_rad, _STEEPEST_RAD))[:, None] - _EDGE
        self._offsets_m = (patches.points_m - positions_m[:, None]).astype(np.float32)
        ranges_m = np.linalg.norm(self._offsets_m, axis=-1) + 1e-6
        facing = -np.einsum("nmk,mk->nm", self._offsets_m, patches.normals) / ranges_m
        self._quality = np.interp(facing, [_GRAZING, _SQUARE], [0, 1])
        self._quality *= np.interp(ranges_m / standoff_m, [_FULL_DETAIL, _NO_DETAIL], [1, 0])
        level_m = np.linalg.norm(self._offsets_m[..., :2], axis=-1)
        rows, columns = np.nonzero((self._quality > 0) & self._in_height(self._offsets_m[..., 2], level_m))
        lengths_m = ranges_m[rows, columns, None]
        spans_m = self._offsets_m[rows, columns] * np.maximum(1 - _OWN_CELLS_M / lengths_m, 0)
        hidden = _hidden(space, positions_m[rows].astype(np.float32), spans_m)
        self._quality[rows[hidden], columns[hidden]] = 0

    def quality(self, yaws_rad: Floats) -> Floats:
        """N x M, from 0 to 1, with the camera turned so at each position."""
        x_m, y_m, z_m = np.moveaxis(self._offsets_m, -1, 0)
        cos, sin = np.cos(yaws_rad)[:, None], np.sin(yaws_rad)[:, None]
        ahead_m, left_m = cos * x_m + sin * y_m, cos * y_m - sin * x_m
        return self._quality * ((np.abs(left_m) < self._aside * ahead_m) & self._in_height(z_m, ahead_m))

    def _in_height(self, up_m: Floats, ahead_m: Floats) -> Mask:
        return (up_m < self._above * ahead_m) & (up_m > -self._below * ahead_m)


def _hidden(space: SpaceMap, starts_m: Floats, spans_m: Floats) -> Mask:
    samples_m = starts_m[:, None] + spans_m[:, None] * _RAY_SHARES[:, None]
    cells = ((samples_m[..., :2] - space.origin_m) / space.cell_m).astype(np.int32)
    columns = np.ravel_multi_index((cells[..., 0], cells[..., 1]), space.ground_m.shape, mode="clip")
    z_m, give_m = samples_m[..., 2], space.cell_m * 0.75  # A column's top is a cell's, and so too high.
    inside = (z_m > space.occupied_from_m.ravel()[columns]) & (z_m < space.occupied_to_m.ravel()[columns] - give_m)
    return np.any(inside, axis=1)
