"""Finds the thing that a roughly placed region means, in a view from above."""

import math
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
import shapely
from scipy import ndimage
from shapely import affinity

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.scan_plan import REGION_ERROR_M
from app.mapping.target.backing import at_or_behind_wall

SURROUNDINGS_M = (
    REGION_ERROR_M + 1.2
)  # Beyond where the target may be, to tell a hedge that runs on from one that ends.

_TURNS_DEG = (0, -12, 12)
_SIZES = (1.0, 0.85, 0.7)  # A region is drawn generously.
_DRAWING_ERROR_M = 0.25
_ATTACHED_M = 0.5  # What runs on beyond the region is cut off this far outside it,
_PORCH_M = 1.5  # unless it ends within this: then the region was drawn too small.
_TARGET_M2, _PIECE_M2 = 0.6, 0.1
_CANDIDATES = 4
_SHIFT_DOUBT_M = 2.0
_LOYALTY = 2.0  # Another thing must fit so much better to take the lock.
_JOINING_SHARE = 0.8
# What a placing of the region costs, against 1 for leaving out the whole of the thing.
_OPEN_COST, _SHIFT_COST, _SHRINK_COST, _MOVE_COST = 0.3, 0.03, 0.08, 0.01


@dataclass(frozen=True, eq=False)
class Footprint:
    measured: Mask  # The columns in which the target was measured.
    region: Mask  # The region, moved to where it fits.
    backing: Mask  # At or behind a long wall that the target stands against.
    runs_on: bool  # The target goes on far beyond the region, and was cut off.


class TargetFinder:
    """Works on a grid of columns that reaches `SURROUNDINGS_M` beyond the region's bounds."""

    def __init__(self, region_m: shapely.Polygon, x_m: Floats, y_m: Floats) -> None:
        self._cell_m = float(x_m[1] - x_m[0])
        self._reach = round(REGION_ERROR_M / self._cell_m)
        inner = slice(self._reach, -self._reach)
        self._shapes, self._shape_costs = [], []
        for size, turn_deg in product(_SIZES, _TURNS_DEG):
            shape_m = affinity.rotate(affinity.scale(region_m, size, size), turn_deg).buffer(_DRAWING_ERROR_M)
            self._shapes.append(shapely.contains_xy(shape_m, x_m[inner, None], y_m[inner]).astype(np.float32))
            self._shape_costs.append(_SHRINK_COST * (1 - size) + _MOVE_COST * bool(turn_deg))
        self._shifts_m = self._cell_m * np.moveaxis(np.mgrid[: 2 * self._reach + 1, : 2 * self._reach + 1], 0, -1)
        self._misplaced_m = np.linalg.norm(self._shifts_m - self._reach * self._cell_m, axis=-1)
        self._locked = np.zeros((len(x_m), len(y_m)), bool)
        self._shift_m: Floats | None = None

    def find(self, areas_m2: Floats, is_open: Mask) -> Footprint | None:
        """From the standing surface measured in each column, and the columns where nothing stands."""
        standing = areas_m2 > 0
        bridged = cv2.dilate(standing.astype(np.uint8), np.ones((2, 2), np.uint8))
        pieces = ndimage.label(bridged, np.ones((3, 3)))[0] * standing
        sizes_m2 = np.bincount(pieces.ravel(), areas_m2.ravel()).astype(float)
        open_shares = [_held(is_open, shape) / max(shape.sum(), 1) for shape in self._shapes]
        main = self._main_piece(pieces, sizes_m2, areas_m2, open_shares[0])
        if main is None:
            return None
        # The corners of a plain building may be all that is measured of it, each a piece of its own.
        whole = np.bincount(pieces.ravel(), (areas_m2 * self._around(main, areas_m2, open_shares[:1])[0]).ravel())
        thing = main | ((whole > _JOINING_SHARE * sizes_m2) & (sizes_m2 >= _PIECE_M2))[pieces]
        region, self._shift_m = self._around(thing, areas_m2, open_shares)
        beyond_m = self._cell_m * cv2.distanceTransform((~region).astype(np.uint8), cv2.DIST_L2, 3)
        outside = ndimage.label((bridged > 0) & (beyond_m > _ATTACHED_M), np.ones((3, 3)))[0]
        runs_on = np.isin(outside, outside[thing & (beyond_m > _PORCH_M)])
        backing = at_or_behind_wall(areas_m2 * thing, runs_on, self._cell_m)
        if backing is None:
            backing = np.zeros_like(thing)
        else:
            thing = thing & ~backing
            region = self._around(thing, areas_m2, open_shares)[0] & ~backing
        self._locked = thing & ~runs_on
        cut_off = areas_m2[thing & runs_on].sum() > _TARGET_M2
        return Footprint(self._locked, region, backing, bool(cut_off)) if self._locked.any() else None

    def _main_piece(self, pieces: Ints, sizes_m2: Floats, areas_m2: Floats, open_shares: Floats) -> Mask | None:
        """The one that is large, near the region, and would fit and fill it if the region were shifted."""
        likely = (1 - open_shares) * np.exp(-0.5 * (self._misplaced_m / _SHIFT_DOUBT_M) ** 2)
        likely[self._misplaced_m > REGION_ERROR_M] = 0
        best, best_score = None, 0.0
        near_m2 = np.bincount(pieces.ravel(), (areas_m2 * self._nearness()).ravel())
        for label in np.argsort(-near_m2)[:_CANDIDATES]:
            piece = pieces == label
            if sizes_m2[label] >= _TARGET_M2:
                held_m2 = _held(areas_m2 * piece, self._shapes[0])
                scores = np.where(held_m2 >= _TARGET_M2, np.abs(held_m2) ** 1.5 / sizes_m2[label] * likely, 0)
                score = scores.max() * (_LOYALTY if np.any(piece & self._locked) else 1)
                if score > best_score:
                    best, best_score = piece, score
        return best

    def _nearness(self) -> Floats:
        outside = np.pad(self._shapes[0] == 0, self._reach, constant_values=True).astype(np.uint8)
        return np.exp(-0.5 * (self._cell_m * cv2.distanceTransform(outside, cv2.DIST_L2, 3) / _SHIFT_DOUBT_M) ** 2)

    def _around(self, thing: Mask, areas_m2: Floats, open_shares: list[Floats]) -> tuple[Mask, Floats]:
        """The placing that holds the most of a thing and the least open ground, and its shift."""
        weights = np.sqrt(areas_m2) * thing  # A drawbar counts, though a wall has more surface.
        weights /= weights.sum()
        moving = _SHIFT_COST * (self._misplaced_m / REGION_ERROR_M) ** 2
        moving[self._misplaced_m > REGION_ERROR_M + self._cell_m] = math.inf
        if self._shift_m is not None:
            moving += _MOVE_COST * np.minimum(np.linalg.norm(self._shifts_m - self._shift_m, axis=-1), 1)
        costs = np.array(
            [
                moving + cost + _OPEN_COST * open_share - _held(weights, shape)
                for shape, cost, open_share in zip(self._shapes, self._shape_costs, open_shares, strict=False)
            ]
        )
        shape, i, j = np.unravel_index(np.argmin(costs), costs.shape)
        region = np.pad(self._shapes[shape] > 0, ((i, 2 * self._reach - i), (j, 2 * self._reach - j)))
        return region, self._shifts_m[i, j]


def _held(weights: Floats | Mask, shape: Floats) -> Floats:
    """The weight inside the shape, for each shift of it."""
    return np.asarray(cv2.matchTemplate(weights.astype(np.float32), shape, cv2.TM_CCORR), np.float32)
