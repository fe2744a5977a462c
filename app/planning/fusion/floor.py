"""What the cameras have sensed, as a plan for each height."""

from collections import defaultdict
from collections.abc import Callable

import cv2
import numpy as np

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.flight_plan import FlightPlan
from app.messages import Cell, FloorPlan
from app.planning.fusion.senses import Senses

CELL_M = 0.25
GapsFinder = Callable[[Floats], Floats]  # From places to their distance inside the fence and outside every zone.

_LAYER_M = 0.5
_TRUSTED_M = 4.5  # Further off, a network's distance is too rough to map.
_SHORT_OF = 0.8  # A ray frees this share of its length.
_HIT, _MISS, _SURE, _MOST = 2, 1, 3, 12  # Evidence.
_RAYS_A_COLUMN = 2


class SensedFloor:
    def __init__(self, plan: FlightPlan, gaps_m: GapsFinder) -> None:
        low_m, high_m = np.reshape(plan.fence_m.buffer(1.0).bounds, (2, 2))
        self._origin_m = low_m
        shape = tuple(np.ceil((high_m - low_m) / CELL_M).astype(int))
        self.gaps_m = gaps_m(self.centres_m(np.indices(shape).reshape(2, -1).T)).reshape(shape)
        self._layers: defaultdict[int, Ints] = defaultdict(lambda: np.zeros(shape, np.int8))

    def cells(self, places_m: Floats) -> Ints:
        """A place beyond the plan falls on its rim, which is outside the fence."""
        cells = np.floor((places_m[..., :2] - self._origin_m) / CELL_M).astype(int)
        return np.clip(cells, 0, np.subtract(self.gaps_m.shape, 1))

    def centres_m(self, cells: Ints) -> Floats:
        return self._origin_m + CELL_M * (cells + 0.5)

    def add(self, senses: Senses) -> None:
        depths_m = np.repeat(senses.fan_m, _RAYS_A_COLUMN, axis=1)
        rightwards = (2 * np.arange(depths_m.shape[1]) + 1) / depths_m.shape[1] - 1
        axes = senses.directions[:4, None, :2]
        known = np.isfinite(depths_m)
        rays, depths_m = (axes + rightwards[:, None] * axes[..., ::-1] * (1, -1))[known], depths_m[known]
        free_m = np.minimum(depths_m, _TRUSTED_M)[:, None] * np.linspace(0, _SHORT_OF, 20)
        change = np.zeros(self.gaps_m.shape, np.int8)
        change[*self.cells(senses.position_m[:2] + rays[:, None] * free_m[..., None]).T] = -_MISS
        change[*self.cells(senses.position_m[:2] + rays * depths_m[:, None])[depths_m < _TRUSTED_M].T] = _HIT
        layer = self._layers[round(senses.position_m[2] / _LAYER_M)]
        np.clip(layer + change, -_MOST // 2, _MOST, out=layer)

    def clearances_m(self, height_m: float) -> Floats:
        """From each cell to the nearest that is occupied at about this height."""
        middle = round(height_m / _LAYER_M)
        occupied = sum(self._layers[level] for level in (middle - 1, middle, middle + 1)) >= _SURE
        return CELL_M * cv2.distanceTransform(np.asarray(np.logical_not(occupied), np.uint8), cv2.DIST_L2, 5)

    def seen_free(self, places_m: Floats, height_m: float) -> Mask:
        return self._layers[round(height_m / _LAYER_M)][*self.cells(places_m).T] < 0

    def message(self) -> FloorPlan:
        """Every height that was flown at, laid over each other."""
        cells = np.full(self.gaps_m.shape, Cell.UNKNOWN, np.uint8)
        for layer in self._layers.values():
            cells[(layer < 0) & (cells == Cell.UNKNOWN)] = Cell.FREE
            cells[layer >= _MOST // 2] = Cell.OCCUPIED
        return FloorPlan((float(self._origin_m[0]), float(self._origin_m[1])), CELL_M, cells)
