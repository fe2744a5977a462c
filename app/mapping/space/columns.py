"""Reads voxels as upright columns, and adds what the checklist lets the drone presume."""

import math

import cv2
import numpy as np
import shapely
from numba import njit

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.flight_plan import LOWEST_ROOF_M, FlightPlan
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.mapping.space.evidence import SPECK
from app.mapping.space.room import FLOOR_M

OBSTACLE_M = 0.4  # Anything lower is grass, or the ground's own noise.
OPEN_ABOVE_M = 1.8  # Over a column seen free to here nothing hangs, as the user has confirmed.
# From the opening climb's top the camera cannot see down to the floor just outside the take-off circle.
_RIM_WIDTH_M, _RIM_FLOOR_M = 1.0, 1.3
_OPEN_LAYER_VOXELS = 60
_OVERHEAD_M, _BROAD_COLUMNS = 2.2, 7
_TALL_M = 1.5
_MIN_SOLID_VOXELS = 4  # In 3 x 3 columns. Fewer are floaters.
_TOP_SEEN_CELLS = 5  # A thing's top is known if a voxel is free within so many above it.
_GUARD_M, _TARGET_GUARD_M = 2.5, 1.0  # How far a crown, or the target's eaves, may reach out unseen.
_TOUCHING_M = 0.5
_MAX_POCKET_VOXELS = 12
_NEIGHBOURS = ((0, 0, 1), (0, 0, -1), (0, 1, 0), (0, -1, 0), (1, 0, 0), (-1, 0, 0))

_compiled = njit(cache=True, nogil=True, error_model="numpy")


class ColumnReader:
    def __init__(self, plan: FlightPlan, origin_m: Floats, cell_m: float, shape: tuple[int, ...]) -> None:
        self._bottom_m, self._cell_m = float(origin_m[2]), cell_m
        x_m, y_m = self._columns_m = origin_m[:2, None, None] + cell_m * (np.indices(shape) + 0.5)
        self._circle_m = plan.aircraft.takeoff_circle_m
        self.presume_clear_round(np.zeros(2))
        region_m = plan.region_m if isinstance(plan, ScanPlan) else shapely.Polygon()
        self._in_region = shapely.contains_xy(region_m.buffer(_TOUCHING_M), x_m, y_m)
        self._near_region = shapely.contains_xy(region_m.buffer(REGION_ERROR_M), x_m, y_m)
        self._may_be_indoors = plan.may_be_indoors

    def presume_clear_round(self, place_m: Floats) -> None:
        """The place of the opening climb. The user has confirmed that it is clear, or it was seen so from above."""
        past_circle_m = np.linalg.norm(self._columns_m - place_m[:, None, None], axis=0) - self._circle_m
        self._in_circle = past_circle_m <= 0
        self._floor_m = np.interp(past_circle_m, (0, _RIM_WIDTH_M), (_RIM_FLOOR_M, FLOOR_M))

    def read(self, evidence: Floats, heights_m: Floats, ground_m: Floats) -> tuple[Floats, Floats, Floats]:
        """`free_to_m`, `occupied_from_m` and `occupied_to_m`, as in a `SpaceMap`."""
        over_bottom_m = ground_m.astype(float) - self._bottom_m
        floors = np.floor((over_bottom_m + self._floor_m) / self._cell_m).astype(np.int64)
        seen_to = _free_to(evidence, np.clip(floors, 1, evidence.shape[2] - 1))
        lowest, highest, counts, top_seen = _things(evidence, heights_m, over_bottom_m + OBSTACLE_M, 0.0)
        seen_to_m, from_m, to_m = (self._bottom_m + self._cell_m * each for each in (seen_to, lowest, highest + 1))
        solid = cv2.boxFilter(counts, -1, (3, 3), normalize=False) >= _MIN_SOLID_VOXELS
        guarded_to_m = self._guarded_to_m(solid & (to_m > ground_m + _TALL_M), np.where(top_seen, to_m, np.inf))
        # Half a cell's grace, so that the rule does not hang on where the ground falls within a voxel.
        open_above = (seen_to_m >= ground_m + OPEN_ABOVE_M - self._cell_m / 2) & (seen_to_m > guarded_to_m)
        presumed = self._in_circle | (open_above & (counts == 0))
        # A pole may show only against the sky, so nothing solid is passed under.
        standing, roof_m = solid & (counts > 0), np.full(ground_m.shape, np.inf)
        if self._may_be_indoors:
            _, _, firm, _ = _things(evidence, heights_m, over_bottom_m + OBSTACLE_M, SPECK)
            standing &= (firm > 0) & ~_is_roof(from_m - ground_m, counts)
            roof_m = np.maximum(ground_m + LOWEST_ROOF_M, self._seen_up_to_m(evidence))
        from_m = np.where(standing, np.minimum(from_m, ground_m + OBSTACLE_M), from_m)
        free_to_m = np.minimum(np.where(presumed, np.maximum(roof_m, seen_to_m), seen_to_m), from_m)
        return free_to_m.astype(np.float32), from_m.astype(np.float32), to_m.astype(np.float32)

    def _seen_up_to_m(self, evidence: Floats) -> float:
        """A ceiling is no lower than the highest layer of which a good part is free."""
        layers = np.flatnonzero(np.count_nonzero(evidence < 0, axis=(0, 1)) >= _OPEN_LAYER_VOXELS)
        return self._bottom_m + self._cell_m * float(layers.max(initial=-1) + 1)

    def _guarded_to_m(self, tall: Mask, tops_m: Floats) -> Floats:
        """Beside a tall thing, unseen space as high as its top may be more of it."""
        joined = cv2.dilate(tall.astype(np.uint8), np.ones((3, 3), np.uint8))
        count, labels = cv2.connectedComponents(joined)
        things = np.asarray(labels, np.int32)
        in_region = np.bincount(things[tall & self._in_region], minlength=count) > 0
        target = in_region[things] & self._near_region
        guarded_to_m = np.full(tall.shape, -np.inf)
        _raise_round(guarded_to_m, tall & target, tops_m, math.ceil(_TARGET_GUARD_M / self._cell_m))
        _raise_round(guarded_to_m, tall & ~target, tops_m, math.ceil(_GUARD_M / self._cell_m))
        return guarded_to_m


def _is_roof(lowest_m: Floats, counts: Floats) -> Mask:
    """Overhead, and flat or broad, which a pole is not."""
    overhead = (counts > 0) & (lowest_m >= _OVERHEAD_M)
    breadth = cv2.boxFilter(overhead.astype(np.float32), -1, (_BROAD_COLUMNS,) * 2, normalize=False)
    return overhead & ((counts < _MIN_SOLID_VOXELS) | (breadth >= _BROAD_COLUMNS))


@_compiled
def _raise_round(field: Floats, sources: Mask, values: Floats, radius: int) -> None:
    for i, j in np.ndindex(field.shape):
        if sources[i, j]:
            for near_i in range(max(i - radius, 0), min(i + radius + 1, field.shape[0])):
                half = int(math.sqrt(radius**2 - (near_i - i) ** 2))
                for near_j in range(max(j - half, 0), min(j + half + 1, field.shape[1])):
                    field[near_i, near_j] = max(field[near_i, near_j], values[i, j])


@_compiled
def _things(evidence: Floats, heights_m: Floats, above_m: Floats, least: float) -> tuple[Floats, Floats, Floats, Mask]:
    """Of each column's voxels that stand clear of the ground: the lowest, the highest, how many, and if capped."""
    lowest, highest = np.full(above_m.shape, np.inf), np.full(above_m.shape, -np.inf)
    counts, top_seen = np.zeros(above_m.shape), np.zeros(above_m.shape, np.bool_)
    for i, j in np.ndindex(above_m.shape):
        top = -1
        for k in range(evidence.shape[2]):
            if evidence[i, j, k] > least and heights_m[i, j, k] > above_m[i, j]:
                lowest[i, j], top = min(lowest[i, j], k), k
                counts[i, j] += 1
        if top >= 0:
            highest[i, j] = top
            for k in range(top + 1, min(top + 1 + _TOP_SEEN_CELLS, evidence.shape[2])):
                top_seen[i, j] |= evidence[i, j, k] < 0
    return lowest, highest, counts, top_seen


@_compiled
def _free_to(evidence: Floats, floors: Ints) -> Floats:
    """The first voxel above each column's floor that is not free. Minus infinity if that is the floor itself."""
    tops = np.full(floors.shape, -np.inf)
    pocket = np.empty((_MAX_POCKET_VOXELS, 3), np.int64)
    for i, j in np.ndindex(floors.shape):
        k = int(floors[i, j])
        while k < evidence.shape[2] and (evidence[i, j, k] < 0 or _in_pocket(evidence, i, j, k, pocket)):
            k += 1
        if k > floors[i, j]:
            tops[i, j] = k
    return tops


@_compiled
def _in_pocket(evidence: Floats, i: int, j: int, k: int, pocket: Ints) -> bool:
    """Whether a voxel is one of a few unknown ones with free space all round. Nothing real floats so."""
    pocket[0, 0], pocket[0, 1], pocket[0, 2] = i, j, k
    size, done = 1, 0
    while done < size:
        i, j, k = pocket[done, 0], pocket[done, 1], pocket[done, 2]
        inside = 0 < i < evidence.shape[0] - 1 and 0 < j < evidence.shape[1] - 1 and 0 < k < evidence.shape[2] - 1
        if not inside or evidence[i, j, k] > 0:
            return False
        for step_i, step_j, step_k in _NEIGHBOURS:
            near_i, near_j, near_k = i + step_i, j + step_j, k + step_k
            new = evidence[near_i, near_j, near_k] >= 0
            for row in range(size if new else 0):
                new &= pocket[row, 0] != near_i or pocket[row, 1] != near_j or pocket[row, 2] != near_k
            if new:
                if size == len(pocket):
                    return False
                pocket[size, 0], pocket[size, 1], pocket[size, 2] = near_i, near_j, near_k
                size += 1
        done += 1
    return True
