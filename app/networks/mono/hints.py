"""Measured points as a network takes them: free of scale, and already spread over the picture."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree, QhullError
from threadpoolctl import ThreadpoolController

from app.geometry.arrays import Floats, Ints

NEIGHBOURS = 12  # Also the fewest points that will do.
MAP_COUNT = 4
_MOST_POINTS = 400
_THREAD_POOLS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class Hints:
    """Depths are in units of `median_m`, and places in pixels of the network's depth."""

    median_m: float
    points: Floats  # Rows of x, y and inverse depth, padded with zeros to one length.
    neighbours: Ints  # Height x width x NEIGHBOURS rows of `points`.
    linear: Floats  # Log depth, from inverse depth interpolated over the points' triangles.
    nearest: Floats  # Log depth of the nearest point.
    gap_px: Floats  # How far that point is.

    @property
    def maps(self) -> Floats:
        """The first is `linear`."""
        disagreement = np.tanh(4 * (self.nearest - self.linear))
        return np.stack([self.linear, disagreement, np.log1p(self.gap_px) - 1, self.gap_px == 0], dtype=np.float32)


def hints_from(pixels: Floats, depths_m: Floats, picture_size: tuple[int, int], size: tuple[int, int]) -> Hints | None:
    """Sizes are width and height: of the picture that `pixels` lie in, and of the depth. None for too few points."""
    pixels, depths_m = usable_points(pixels, depths_m, picture_size)
    places = (pixels + 0.5) * np.divide(size, picture_size) - 0.5
    kept = _thinned(places, depths_m)
    if len(kept) < NEIGHBOURS:
        return None
    places, median_m = places[kept], float(np.median(depths_m[kept]))
    inverse = np.clip(median_m / depths_m[kept], 1e-3, 1e3)  # A wild point must not overflow.

    marked = np.zeros(size[::-1])
    columns, rows = np.minimum(places + 0.5, np.subtract(size, 1)).astype(int).T
    marked[rows, columns] = inverse
    gap_px, nearest_at = distance_transform_edt(marked == 0, return_indices=True)
    nearest = marked[tuple(nearest_at)]

    grid = np.indices(size, dtype=float).T
    try:
        # SciPy calls LAPACK for each triangle. On a busy machine, waking its threads makes that 70 times as slow.
        with _THREAD_POOLS.limit(limits=1, user_api="blas"):
            linear = LinearNDInterpolator(places, inverse)(grid)
    except QhullError:  # Points along one line say nothing of the rest.
        return None
    linear = np.where(linear > 0, linear, nearest)  # NaN outside their hull.

    # Four pixels share one search, which is the dearest step.
    neighbours = np.asarray(KDTree(places).query(grid[::2, ::2] + 0.5, NEIGHBOURS)[1]).repeat(2, 0).repeat(2, 1)
    points = np.pad(np.column_stack([places, inverse]).astype(np.float32), ((0, _MOST_POINTS - len(kept)), (0, 0)))
    return Hints(median_m, points, neighbours, -np.log(linear), -np.log(nearest), gap_px)


def usable_points(pixels: Floats, depths_m: Floats, picture_size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Those inside the picture that have a depth."""
    pixels, depths_m = np.asarray(pixels, float).reshape(-1, 2), np.asarray(depths_m, float)
    usable = ((pixels >= -0.5) & (pixels + 0.5 < picture_size)).all(axis=1) & (depths_m > 0) & np.isfinite(depths_m)
    return pixels[usable], depths_m[usable]


def _thinned(places: Floats, depths_m: Floats) -> Ints:
    """The median point of each square, with squares just large enough. Of two, the nearer."""
    side_px = 1.0
    while True:
        squares = ((places + 0.5) // side_px) @ (1, 2**16)
        order = np.lexsort((depths_m, squares))
        _, firsts, counts = np.unique(squares[order], return_index=True, return_counts=True)
        if len(firsts) <= _MOST_POINTS:
            return order[firsts + (counts - 1) // 2]
        side_px += 1
