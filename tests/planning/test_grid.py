import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.mapping.space.grid_search import a_star, costs_from, dijkstra, scipy_dijkstra
from app.planning.grid import Search, search_for
from app.planning.grid.rrt import rrt
from app.planning.grid.wavefront import wavefront
from benchmarks.paths import read_map, run


@st.composite
def problems(draw):
    shape = draw(st.integers(1, 12)), draw(st.integers(1, 12))
    random = np.random.default_rng(draw(st.integers(0, 9999)))
    costs = random.uniform(0.2, 3, shape) if draw(st.booleans()) else np.ones(shape)
    costs[random.random(shape) < draw(st.sampled_from([0.1, 0.25, 0.4]))] = np.inf
    start, goal = map(tuple, random.integers(0, shape, (2, 2)).tolist())
    costs[start] = costs[goal] = 1.0
    return costs, start, goal


def cost_of(cells, costs, start, goal):
    """Fails if the way breaks a rule."""
    assert tuple(cells[0]) == start and tuple(cells[-1]) == goal
    (rows, columns), steps = cells.T, np.diff(cells, axis=0)
    assert (np.abs(steps).max(axis=1) == 1).all()
    assert np.isfinite([costs[rows[:-1], columns[1:]], costs[rows[1:], columns[:-1]]]).all()
    along = costs[rows, columns]
    assert np.isfinite(along).all()
    return np.linalg.norm(steps, axis=1) @ (along[1:] + along[:-1]) / 2


@settings(max_examples=150)
@given(problems())
def test_the_searches_agree_with_scipy(problem):
    costs, start, goal = problem
    least = costs_from(costs, start)[goal]
    ways = {search: search(*problem) for search in (a_star, dijkstra, scipy_dijkstra, wavefront)}
    if np.isinf(least):
        assert all(way is None for way in (*ways.values(), rrt(*problem)))
        return
    for search in (a_star, dijkstra, scipy_dijkstra):
        assert cost_of(ways[search], *problem) == pytest.approx(least)
    assert cost_of(ways[wavefront], *problem) > least - 1e-9 and len(ways[wavefront]) <= len(ways[a_star])
    if (way := rrt(*problem)) is not None:
        assert cost_of(way, *problem) > least - 1e-9


@pytest.mark.parametrize("name", ["den312d", "Berlin_0_256", "maze512-32-0", "random512-10-0"])
def test_a_star_gives_the_published_lengths(shared_data, name):
    costs, problems = read_map(shared_data("movingai") / f"{name}.map")
    assert all(run(a_star, costs, problem).optimal for problem in problems[::25])


@pytest.mark.parametrize("name", Search)
def test_each_search_rounds_a_wall_but_cuts_no_corner_and_stays_on_the_grid(name):
    search, costs = search_for(name), np.ones((40, 30))
    costs[20, :26] = np.inf
    assert cost_of(search(costs, (2, 2), (37, 2)), costs, (2, 2), (37, 2)) > 55
    assert all(search(costs, (2, 2), goal) is None for goal in ((20, 3), (40, 3), (-1, 3)))
    assert search(np.where(np.eye(2), 1.0, np.inf), (0, 0), (1, 1)) is None


def test_rrt_follows_its_seed():
    first, again, other = (rrt(np.ones((60, 60)), (0, 0), (59, 59), seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_naming_a_search_or_using_the_pilots_loads_no_numba():
    program = (
        "import sys, numpy, app.planning.grid, app.mapping.space.grid_search as grid; "
        "grid.scipy_dijkstra(numpy.ones((2, 2)), (0, 0), (1, 1)); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], check=True)
