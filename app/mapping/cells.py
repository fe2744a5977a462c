"""Points sorted into cubic cells."""

import numpy as np

from app.geometry.arrays import Floats, Ints

_BITS = 21
_HALF_RANGE = 1 << (_BITS - 1)


def cell_keys(cells: Ints) -> Ints:
    """One sortable number for each row of three cell indices."""
    shifted = cells.astype(np.int64) + _HALF_RANGE
    return (shifted[..., 0] << 2 * _BITS) | (shifted[..., 1] << _BITS) | shifted[..., 2]


def distinct_cells(cells: Ints) -> Ints:
    return cells[np.unique(cell_keys(cells), return_index=True)[1]]


def cells_of(points: Floats, cell: float) -> Ints:
    return np.floor(points / cell).astype(np.int32)


def cell_owners(points: Floats, cell: float) -> Ints:
    """Numbers the cells that hold points, and gives each point's."""
    return np.unique(cell_keys(cells_of(points, cell)), return_inverse=True)[1]


def cell_means(points: Floats, values: Floats, weights: Floats, cell: float) -> tuple[Floats, Floats]:
    """The weighted mean of `values` (N x K) in each cell that holds any of `points`, and its total weight."""
    owners = cell_owners(points, cell)
    totals = np.bincount(owners, weights)
    means = np.column_stack([np.bincount(owners, column * weights) / totals for column in values.T])
    return means.astype(np.float32), totals.astype(np.float32)


def thinned(points: Floats, cell: float) -> Floats:
    return cell_means(points, points, np.ones(len(points)), cell)[0]
