"""The wavefront planner: a wave spreads from the goal a cell at a time, and the way runs down it.

That gives the fewest steps. A diagonal step counts as one, so the way is not always the shortest.
"""

import numpy as np

from app.geometry.arrays import Floats, Ints
from app.mapping.space.grid_kernels import DIAGONAL, STEPS, can_step, compiled
from app.mapping.space.grid_search import GridCell, run_kernel


def wavefront(costs: Floats, start: GridCell, goal: GridCell) -> Ints | None:
    """Costs only choose among the steps that lead down the wave."""
    return run_kernel(_down_the_wave, costs, start, goal)


@compiled
def _down_the_wave(costs: Floats, width: int, start: int, goal: int) -> Ints:
    waves = _waves(costs, width, start, goal)
    way = np.full(waves[start] + 1, start)
    for index in range(1, len(way)):
        cell, cheapest = way[index - 1], np.inf
        for down, right in STEPS:
            onward = cell + down * width + right
            cost = (DIAGONAL if down and right else 1.0) * costs[onward]
            if waves[onward] == waves[cell] - 1 and cost < cheapest and can_step(costs, width, cell, down, right):
                way[index], cheapest = onward, cost
    return way


@compiled
def _waves(costs: Floats, width: int, start: int, goal: int) -> Ints:
    """Steps from the goal, as far as the start. -1 where the wave has not come."""
    waves, queue = np.full(len(costs), -1, np.int32), np.empty(len(costs), np.int32)
    waves[goal], queue[0], taken, queued = 0, goal, 0, 1
    while taken < queued and waves[start] < 0:
        cell = queue[taken]
        taken += 1
        for down, right in STEPS:
            onward = cell + down * width + right
            if waves[onward] < 0 and can_step(costs, width, cell, down, right):
                waves[onward], queue[queued] = waves[cell] + 1, onward
                queued += 1
    return waves
