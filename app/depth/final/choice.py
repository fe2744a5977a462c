"""Which of a flight's keyframes get a final depth map: those that add most to what shows of the target."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.sparse import csr_array

from app.geometry.arrays import Ints
from app.mapping.cells import cell_keys, cells_of
from app.messages import Keyframe

_CELL_M = 0.4
_ABOVE_GROUND_M = 0.2
_WANTED_VIEWS = 4.0  # Of each place. A depth is kept only if other maps share it.
_FAR_STANDOFFS = 1.5  # From further off, a view counts for less.
_LEAST_GAIN = 0.12  # Of what the best view gave.


def useful_views(
    keyframes: Sequence[Keyframe], given: Sequence[Keyframe], area_m: shapely.Polygon, standoff_m: float, counts: range
) -> list[Keyframe]:
    """`given`, and more, in their first order. The landmarks in the area stand in for its surface."""
    views = _views_of_cells(keyframes, area_m, standoff_m)
    given_ids = {keyframe.id for keyframe in given}
    chosen = np.array([keyframe.id in given_ids for keyframe in keyframes], bool)
    least_gain = _LEAST_GAIN * views.sum(axis=1).max(initial=0)
    for count in range(np.count_nonzero(chosen), min(counts.stop, len(keyframes))):
        gains = np.where(chosen, -1, views @ np.exp(-(views.T @ chosen.astype(float)) / _WANTED_VIEWS))
        if count >= counts.start and gains.max() <= least_gain:
            break
        chosen[gains.argmax()] = True
    return [keyframe for keyframe, kept in zip(keyframes, chosen, strict=True) if kept]


def _views_of_cells(keyframes: Sequence[Keyframe], area_m: shapely.Polygon, standoff_m: float) -> csr_array:
    """Keyframes x cells: from 0 to 1, how well each shows each."""
    shapely.prepare(area_m)
    keys: list[Ints] = [np.empty(0, np.int64)]
    worths = [np.empty(0)]
    for keyframe in keyframes:
        points_m = keyframe.mission_from_camera.apply(keyframe.landmarks_camera)
        wanted = shapely.contains_xy(area_m, points_m[:, :2]) & (points_m[:, 2] > _ABOVE_GROUND_M)
        cells, firsts = np.unique(cell_keys(cells_of(points_m[wanted], _CELL_M)), return_index=True)
        ranges_m = np.linalg.norm(keyframe.landmarks_camera[wanted][firsts], axis=1)
        keys.append(cells)
        worths.append(np.minimum(_FAR_STANDOFFS * standoff_m / ranges_m, 1) ** 2)
    distinct, columns = np.unique(np.concatenate(keys), return_inverse=True)
    rows = np.repeat(np.arange(len(keyframes)), [len(cells) for cells in keys[1:]])
    return csr_array((np.concatenate(worths), (rows, columns)), shape=(len(keyframes), len(distinct)))
