"""Finds the thing that a roughly drawn region means."""

import numpy as np
import shapely
from scipy import ndimage
from shapely import MultiPoint, Polygon

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.scan_plan import REGION_ERROR_M
from app.planning.distance import above_ground

_CELL_M = 0.2
_CELL_POINTS = 6  # In a cell and its eight neighbours. Fewer are floaters, which must not bridge two things.
_TARGET_POINTS = 60
_PIECE_POINTS = 15
_DRAWING_ERROR_M = 0.4  # Of the region's shape, beside that of its place.
_SURROUNDINGS_M = 2.0  # Looked at beyond the target's reach, to tell a hedge that runs on from a thing that ends.
_HOLE_M = 0.8
_FITS = 0.9
_SHIFT_STEP_M = 0.33
_SAMPLE_POINTS = 200


def select_target(points_m: Floats, region_m: Polygon) -> Floats:
    """The target's points, out of an N x 3 cloud with its ground. Empty while nothing stands in or near the region."""
    standing_m = above_ground(points_m)
    return standing_m[target_mask(standing_m, region_m)]


def target_mask(standing_m: Floats, region_m: Polygon) -> Mask:
    """Which points of a cloud without ground are the target's.

    Its main piece is the cluster that is large, near the region, and would fit in it if the region were shifted.
    Other clusters join if one shift holds them together with that piece: walls with a hole between them, say.
    """
    reach_m = region_m.buffer(REGION_ERROR_M + _DRAWING_ERROR_M)
    nearby = np.flatnonzero(_inside(reach_m.buffer(_SURROUNDINGS_M), standing_m))
    labels = _cluster(standing_m[nearby])
    pieces = [nearby[labels == label] for label in np.flatnonzero(np.bincount(labels) >= _PIECE_POINTS) if label]
    samples_m = [standing_m[piece[:: len(piece) // _SAMPLE_POINTS + 1], :2] for piece in pieces]
    drawn_m = region_m.buffer(_DRAWING_ERROR_M)
    fits = [_share_inside_by_shift(drawn_m, sample_m) for sample_m in samples_m]
    scores = [
        len(piece) * fit.max() ** 2 * _nearness(region_m, sample_m) if len(piece) >= _TARGET_POINTS else 0.0
        for piece, sample_m, fit in zip(pieces, samples_m, fits, strict=True)
    ]
    mask = np.zeros(len(standing_m), dtype=bool)
    if max(scores, default=0.0) < _TARGET_POINTS / 4:
        return mask

    main = int(np.argmax(scores))
    main_m = MultiPoint(samples_m[main]).convex_hull
    good_shifts = fits[main] >= _FITS * fits[main].max()
    mask[pieces[main]] = True
    for piece, sample_m, fit in zip(pieces, samples_m, fits, strict=True):
        close = main_m.distance(MultiPoint(sample_m)) < _HOLE_M or _inside(region_m, sample_m).mean() > 0.5
        if close and fit[good_shifts].max() >= _FITS:
            mask[piece] = True
    return mask & _inside(reach_m, standing_m)


def target_height_m(target_m: Floats) -> float:
    return float(np.quantile(target_m[:, 2], 0.995))


def target_outline(target_m: Floats, gap_m: float) -> Polygon:
    """The footprint of the largest piece, with holes and notches narrower than the gap closed."""
    cells_m = np.unique(np.round(target_m[:, :2] / _CELL_M), axis=0) * _CELL_M
    grown = shapely.union_all(shapely.buffer(shapely.points(cells_m), gap_m / 2, quad_segs=3))
    largest = max(shapely.get_parts(grown), key=lambda part: part.area)
    shrunk = Polygon(largest.exterior).buffer(_CELL_M - gap_m / 2)
    return max(shapely.get_parts(shrunk), key=lambda part: part.area).simplify(_CELL_M / 3)


def _cluster(points_m: Floats) -> Ints:
    """Labels points by what they touch when seen from above. Floaters get 0."""
    if not len(points_m):
        return np.zeros(0, dtype=int)
    cells = np.floor((points_m[:, :2] - points_m[:, :2].min(axis=0)) / _CELL_M).astype(int)
    counts = np.zeros(cells.max(axis=0) + 1, dtype=int)
    np.add.at(counts, tuple(cells.T), 1)
    block = np.ones((3, 3), dtype=int)
    solid = (counts > 0) & (ndimage.convolve(counts, block, mode="constant") >= _CELL_POINTS)
    labels, _ = ndimage.label(ndimage.binary_dilation(solid, np.ones((2, 2))), block)
    return (labels * solid)[tuple(cells.T)]


def _share_inside_by_shift(region_m: Polygon, points_m: Floats) -> Floats:
    """For each way in which the region could be misplaced, the share of the points that it then holds."""
    steps_m = np.arange(-REGION_ERROR_M, REGION_ERROR_M + 1e-9, _SHIFT_STEP_M)
    shifts_m = np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 1, 2)
    shifts_m = shifts_m[np.linalg.norm(shifts_m[:, 0], axis=1) <= REGION_ERROR_M]
    return _inside(region_m, points_m - shifts_m).mean(axis=1)


def _nearness(region_m: Polygon, points_m: Floats) -> float:
    distances_m = shapely.distance(region_m, shapely.points(points_m))
    return float(np.exp(-2 * (distances_m / REGION_ERROR_M) ** 2).mean())


def _inside(area_m: Polygon, points_m: Floats) -> Mask:
    shapely.prepare(area_m)
    return shapely.contains_xy(area_m, points_m[..., 0], points_m[..., 1])
