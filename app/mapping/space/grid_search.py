"""The cheapest way across a grid of costs, in which infinity is blocked.

A way steps to any of eight neighbours but cuts no corner. A step costs its length times the mean of its two cells.
Numba is imported on first use, so that the pilot, which searches with SciPy, never loads it.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csgraph, csr_array

from app.geometry.arrays import Floats, Ints

GridCell = tuple[int, int]
GridSearch = Callable[[Floats, GridCell, GridCell], Ints | None]  # The cells from start to goal, N x 2, if any.

_TIE_BREAK = 1 + 1e-9  # Of equally good cells, the one nearer the goal comes first.


def a_star(costs: Floats, start: GridCell, goal: GridCell) -> Ints | None:
    from app.mapping.space.grid_kernels import best_first

    return run_kernel(best_first, costs, start, goal, _TIE_BREAK * float(costs.min()))


def dijkstra(costs: Floats, start: GridCell, goal: GridCell) -> Ints | None:
    from app.mapping.space.grid_kernels import best_first

    return run_kernel(best_first, costs, start, goal, 0.0)


def scipy_dijkstra(costs: Floats, start: GridCell, goal: GridCell) -> Ints | None:
    """As short and slower, but there is nothing to compile or to warm up."""
    if not _are_open(costs, start, goal):
        return None
    first, last = (int(np.ravel_multi_index(cell, costs.shape)) for cell in (start, goal))
    before = csgraph.dijkstra(graph_of(costs), directed=False, indices=first, return_predecessors=True)[1]
    nodes = [last]
    while nodes[-1] != first:
        if before[nodes[-1]] < 0:
            return None
        nodes.append(before[nodes[-1]])
    return np.column_stack(np.unravel_index(nodes[::-1], costs.shape))


def costs_from(costs: Floats, start: GridCell) -> Floats:
    """Of the cheapest way to every cell."""
    first = int(np.ravel_multi_index(start, costs.shape))
    return csgraph.dijkstra(graph_of(costs), directed=False, indices=first).reshape(costs.shape)


def graph_of(costs: Floats) -> csr_array:
    """Each step that is allowed, one way round."""
    rows, columns = costs.shape
    rimmed = np.pad(costs, 1, constant_values=np.inf)
    right, below_left, below, below_right = rimmed[1:-1, 2:], rimmed[2:, :-2], rimmed[2:, 1:-1], rimmed[2:, 2:]
    weights = (np.stack([right, below_left, below, below_right], axis=-1) + costs[..., None]) / 2
    weights[..., 1] *= np.where(np.isfinite(below + rimmed[1:-1, :-2]), np.sqrt(2), np.inf)
    weights[..., 3] *= np.where(np.isfinite(below + right), np.sqrt(2), np.inf)
    starts, steps = np.nonzero(np.isfinite(weights).reshape(-1, 4))
    ends = starts + np.array([1, columns - 1, columns, columns + 1])[steps]
    edges = (starts.astype(np.int32), ends.astype(np.int32))
    return csr_array((weights.reshape(-1, 4)[starts, steps], edges), shape=(rows * columns,) * 2)


def run_kernel(
    kernel: Callable[..., Ints], costs: Floats, start: GridCell, goal: GridCell, *more: object
) -> Ints | None:
    """A kernel gets the grid flat and with a blocked rim, its width and the two ends. It gives no cells for no way."""
    if not _are_open(costs, start, goal):
        return None
    rimmed = np.full((costs.shape[0] + 2, costs.shape[1] + 2), np.inf)
    rimmed[1:-1, 1:-1] = costs
    width = rimmed.shape[1]
    first, last = (int(row + 1) * width + int(column + 1) for row, column in (start, goal))
    nodes = kernel(rimmed.ravel(), width, first, last, *more)
    return np.column_stack(np.divmod(nodes, width)) - 1 if len(nodes) else None


def warm_up(search: GridSearch = a_star) -> None:
    """Compiling takes seconds the first time, which a drone in the air cannot wait for."""
    search(np.ones((2, 2)), (0, 0), (1, 1))


def _are_open(costs: Floats, *cells: GridCell) -> bool:
    rows, columns = costs.shape
    return all(0 <= row < rows and 0 <= column < columns and costs[row, column] < np.inf for row, column in cells)
