"""The compiled loops of A* and Dijkstra. Cells are indices into a flat grid with a blocked rim."""

import math

import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Ints

STEPS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))  # The straight ones first.
DIAGONAL = math.sqrt(2)

compiled = njit(cache=True, nogil=True, error_model="numpy")


@compiled
def can_step(costs: Floats, width: int, cell: int, down: int, right: int) -> bool:
    """A diagonal step needs both of the cells that it passes between."""
    return costs[cell + down * width + right] + costs[cell + down * width] + costs[cell + right] < np.inf


@compiled
def best_first(costs: Floats, width: int, start: int, goal: int, least_cost: float) -> Ints:
    """A* with the octile distance times `least_cost` as its heuristic. With 0 that is Dijkstra's search."""
    spent = np.full(len(costs), np.inf)  # Minus infinity once a cell is settled.
    before = np.empty(len(costs), np.int32)
    # A cell is queued again for each neighbour that improves it. Memory that is never touched costs nothing.
    keys, cells = np.empty(len(STEPS) * len(costs)), np.empty(len(STEPS) * len(costs), np.int32)
    goal_row, goal_column = divmod(goal, width)
    spent[start], keys[0], cells[0], queued = 0.0, 0.0, start, 1
    while queued:
        cell = cells[0]
        if cell == goal:
            return traced(before, start, goal)
        queued -= 1
        _sink(keys, cells, queued)
        so_far = spent[cell]
        if so_far < 0:
            continue
        spent[cell] = -np.inf
        row, column = divmod(cell, width)
        for step in range(len(STEPS)):
            down, right = STEPS[step]
            onward = cell + down * width + right
            total = so_far + (DIAGONAL if down and right else 1.0) * (costs[cell] + costs[onward]) / 2
            if total < spent[onward] and can_step(costs, width, cell, down, right):
                spent[onward], before[onward] = total, cell
                rows, columns = abs(row + down - goal_row), abs(column + right - goal_column)
                left = max(rows, columns) + (DIAGONAL - 1) * min(rows, columns)
                _rise(keys, cells, queued, total + least_cost * left, onward)
                queued += 1
    return np.empty(0, np.int64)


@compiled
def _rise(keys: Floats, cells: Ints, place: int, key: float, cell: int) -> None:
    """Puts an entry into a binary heap, from the hole at `place` upwards."""
    while place > 0:
        parent = (place - 1) >> 1
        if keys[parent] <= key:
            break
        keys[place], cells[place] = keys[parent], cells[parent]
        place = parent
    keys[place], cells[place] = key, cell


@compiled
def _sink(keys: Floats, cells: Ints, last: int) -> None:
    """Drops the heap's first entry. The hole sinks to a leaf with no branch to mispredict, and `last` fills it."""
    place = 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        child += keys[child + 1] < keys[child]
        keys[place], cells[place] = keys[child], cells[child]
        place = child
    _rise(keys, cells, place, keys[last], cells[last])


@compiled
def traced(before: Ints, start: int, goal: int) -> Ints:
    cells = [np.int64(goal)]
    while cells[-1] != start:
        cells.append(np.int64(before[cells[-1]]))
    return np.array(cells[::-1])
