"""The outside of the presumed solid as patches, each with what was measured there."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from app.geometry.arrays import Floats, Ints, Mask
from app.mapping.target.evidence import GOOD_VIEWS, NORMAL, WORTH, Evidence, compiled
from app.mapping.target.solid import FOOT_M, Solid

_CRAWL_SPACE_M = 0.5  # Nobody can look into a gap under this, so no view is asked for.
_STEPS = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)])
_SEARCHED = (1, 0, -1, -2)  # Voxels outwards from a patch, in which its measurements may lie.


@dataclass(frozen=True, eq=False)
class Skin:
    points_m: Floats
    normals: Floats
    areas_m2: Floats
    worth: Floats  # The views that measured each patch, a poor one counting for less than 1.
    good_views: Floats
    guessed: Mask  # Clear of the measured footprint, where only the region says that there may be something.
    underside_m2: float  # What has no patches, because it lies in a low gap.


def skin_of(solid: Solid, evidence: Evidence) -> Skin:
    """A patch for each open side of a voxel. Seen and unseen surface are thus measured with the same ruler."""
    voxels, sides, normals = _open_sides(solid.filled, solid.heights_m)
    steps = _STEPS[sides]
    squareness = np.sum(normals * steps, axis=1)
    # The small steps in a slanting wall face along it, so they take the records of the way that it mostly faces.
    axes = np.abs(normals + 0.1 * steps).argmax(axis=1)
    main_sides = 2 * axes + (normals[np.arange(len(axes)), axes] > 0)
    rows, read_sides = _best_records(voxels + solid.corner, sides, main_sides, evidence.rows, evidence.sides)
    found = rows >= 0
    records = evidence.sides[rows, read_sides] * found[:, None]
    points_m = evidence.origin_m + evidence.cell_m * (voxels + solid.corner + 0.5 + steps / 2)
    points_m[found] = evidence.points_m(rows[found])
    normals[found] = records[found, NORMAL] / np.linalg.norm(records[found, NORMAL], axis=1, keepdims=True)

    kept = found | ~_in_crawl_space(voxels + steps, solid, evidence.cell_m)
    areas_m2 = squareness * evidence.cell_m**2
    guessed = ~ndimage.binary_dilation(solid.footprint, iterations=2)[voxels[:, 0], voxels[:, 1]]
    worth, good_views, underside_m2 = records[kept, WORTH], records[kept, GOOD_VIEWS], float(areas_m2[~kept].sum())
    return Skin(points_m[kept], normals[kept], areas_m2[kept], worth, good_views, guessed[kept], underside_m2)


def _in_crawl_space(voxels: Ints, solid: Solid, cell_m: float) -> Mask:
    low = solid.filled & (solid.heights_m < _CRAWL_SPACE_M + cell_m)
    ceilings = (low * np.arange(low.shape[2], dtype=np.int16)).max(axis=2)
    return voxels[:, 2] < ceilings[voxels[:, 0], voxels[:, 1]]


def _open_sides(filled: Mask, heights_m: Floats) -> tuple[Ints, Ints, Floats]:
    flat, strides = filled.ravel(), np.array([filled.shape[1] * filled.shape[2], filled.shape[2], 1])
    standing = np.flatnonzero(filled & (heights_m > FOOT_M))
    standing = standing[(standing >= 3 * strides[0]) & (standing < flat.size - 3 * strides[0])]
    sides, which = np.nonzero(~flat[standing + (_STEPS @ strides)[:, None]])
    places = standing[which]
    return np.column_stack(np.unravel_index(places, filled.shape)), sides, _normals(flat, strides, places, sides)


@compiled
def _normals(filled: Mask, strides: Ints, places: Ints, sides: Ints) -> Floats:
    """From how far the solid stands out in the eight columns round each side."""
    normals = np.zeros((len(places), 3))
    for patch in range(len(places)):
        axis, sign = sides[patch] // 2, 2 * (sides[patch] % 2) - 1
        first, second, out = (axis + 1) % 3, (axis + 2) % 3, sign * strides[axis]
        slope_1 = slope_2 = 0.0
        for a in range(-1, 2):
            for b in range(-1, 2):
                at = places[patch] + a * strides[first] + b * strides[second]
                if filled[at + out]:
                    level = 2 if filled[at + 2 * out] else 1
                else:
                    level = 0 if filled[at] else -1 if filled[at - out] else -2
                slope_1 += a * level / 6
                slope_2 += b * level / 6
        length = math.sqrt(1 + slope_1**2 + slope_2**2)
        normals[patch, axis] = sign / length
        normals[patch, first], normals[patch, second] = -slope_1 / length, -slope_2 / length
    return normals


@compiled
def _best_records(voxels: Ints, sides: Ints, main_sides: Ints, rows: Ints, records: Floats) -> tuple[Ints, Ints]:
    best_rows, best_sides = np.full(len(voxels), -1), sides.copy()
    for patch in range(len(voxels)):
        best = 0.0
        for side in (sides[patch], main_sides[patch]):
            for out in _SEARCHED:
                i = voxels[patch, 0] + out * _STEPS[side, 0]
                j = voxels[patch, 1] + out * _STEPS[side, 1]
                k = voxels[patch, 2] + out * _STEPS[side, 2]
                if 0 <= i < rows.shape[0] and 0 <= j < rows.shape[1] and 0 <= k < rows.shape[2]:
                    row = rows[i, j, k]
                    if row >= 0 and records[row, side, WORTH] > best:
                        best, best_rows[patch], best_sides[patch] = records[row, side, WORTH], row, side
    return best_rows, best_sides
