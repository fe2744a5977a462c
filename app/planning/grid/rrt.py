"""A rapidly exploring random tree on the grid. It takes the first way that it finds, and may miss a narrow door."""

import numpy as np

from app.geometry.arrays import Floats, Ints
from app.mapping.space.grid_kernels import can_step, compiled, traced
from app.mapping.space.grid_search import GridCell, run_kernel

SAMPLES = 30_000
_GOAL_SHARE = 0.05  # Of the samples.
_BRANCH_CELLS = 10
_INDEX_BITS = 24


def rrt(costs: Floats, start: GridCell, goal: GridCell, seed: int = 0) -> Ints | None:
    """It knows only free and blocked. The same seed gives the same way."""
    return run_kernel(_grown, costs, start, goal, np.random.default_rng(seed).random((SAMPLES, 2)))


@compiled
def _grown(costs: Floats, width: int, start: int, goal: int, draws: Floats) -> Ints:
    free = np.flatnonzero(costs < np.inf)
    before = np.full(len(costs), -1, np.int32)  # For every cell on a branch.
    rows, columns = np.empty(len(draws) + 1, np.int32), np.empty(len(draws) + 1, np.int32)  # Of the branches' tips.
    before[start], tips = start, 1
    rows[0], columns[0] = divmod(start, width)
    for draw in range(len(draws)):
        if before[goal] >= 0:
            break
        aim = goal if draws[draw, 0] < _GOAL_SHARE else free[int(draws[draw, 1] * len(free))]
        nearest = _nearest(rows[:tips], columns[:tips], aim // width, aim % width)
        tip = _branch(costs, width, before, rows[nearest] * width + columns[nearest], aim)
        if tip >= 0:
            rows[tips], columns[tips] = divmod(tip, width)
            tips += 1
    if before[goal] < 0:
        return np.empty(0, np.int64)
    return traced(before, start, goal)


@compiled
def _nearest(rows: Ints, columns: Ints, row: int, column: int) -> int:
    """Distance and index share one integer, so that the loop is a plain minimum, which is vectorised."""
    least = np.iinfo(np.int64).max
    for index in range(len(rows)):
        least = min(least, ((rows[index] - row) ** 2 + (columns[index] - column) ** 2) << _INDEX_BITS | index)
    return least & ((1 << _INDEX_BITS) - 1)


@compiled
def _branch(costs: Floats, width: int, before: Ints, root: int, aim: int) -> int:
    """Grows straight towards the aim, and slides along what blocks it. Gives the last new cell, or -1."""
    rows, columns = aim // width - root // width, aim % width - root % width
    steps = max(abs(rows), abs(columns))
    cell, tip = root, -1
    for step in range(min(steps, _BRANCH_CELLS)):
        down = round(rows * (step + 1) / steps) - round(rows * step / steps)
        right = round(columns * (step + 1) / steps) - round(columns * step / steps)
        if not can_step(costs, width, cell, down, right):
            down, right = (down, 0) if down and can_step(costs, width, cell, down, 0) else (0, right)
        onward = cell + down * width + right
        if costs[onward] == np.inf:
            continue
        if before[onward] < 0:
            before[onward], tip = cell, onward
        cell = onward
    return tip
