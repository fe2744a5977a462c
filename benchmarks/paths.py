"""The paper's comparison of four searches, on Moving AI's maps: `python -m benchmarks.paths`."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from scipy.sparse import csgraph

from app.geometry.arrays import Floats, Ints
from app.mapping.space.grid_search import GridCell, GridSearch, graph_of
from app.planning.grid import Search, search_for
from benchmarks.running import FOLDER, ROOT, cell, table_head, table_row

ROUNDING = 1e-5  # The files give lengths to six digits.
_PASSABLE = list(".GS")


@dataclass(frozen=True)
class Problem:
    start: GridCell
    goal: GridCell
    optimal_length: float


@dataclass(frozen=True)
class Run:
    time_s: float
    deviation: float | None  # How much longer than the optimum, as a share of it. None if no way was found.
    steps: int

    @property
    def optimal(self) -> bool:
        return self.deviation is not None and abs(self.deviation) < ROUNDING


def read_map(path: Path) -> tuple[Floats, list[Problem]]:
    """The problems are in the file beside it, with `.scen` added to the name."""
    lines = path.read_text().split()
    costs = np.where(np.isin([list(line) for line in lines[lines.index("map") + 1 :]], _PASSABLE), 1.0, np.inf)
    rows = [line.split()[-5:] for line in Path(f"{path}.scen").read_text().splitlines()[1:] if line.strip()]
    return costs, [Problem((int(y), int(x)), (int(to_y), int(to_x)), float(best)) for x, y, to_x, to_y, best in rows]


def length_of(cells: Ints) -> float:
    return float(np.linalg.norm(np.diff(cells, axis=0), axis=1).sum())


def run(search: GridSearch, costs: Floats, problem: Problem) -> Run:
    started_s = time.process_time()
    cells = search(costs, problem.start, problem.goal)
    time_s = time.process_time() - started_s
    if cells is None:
        return Run(time_s, None, 0)
    return Run(time_s, (length_of(cells) - problem.optimal_length) / (problem.optimal_length or 1), len(cells) - 1)


def scipy_mean_s(costs: Floats, problems: Sequence[Problem]) -> float:
    """At its best: the graph is built beforehand with both directions of each step, and no way is traced."""
    one_way = graph_of(costs)
    graph = (one_way + one_way.T).tocsr()
    started_s = time.process_time()
    for problem in problems:
        csgraph.dijkstra(graph, indices=np.ravel_multi_index(problem.start, costs.shape))
    return (time.process_time() - started_s) / len(problems)


def _comparison(name: Search, runs: Sequence[Run]) -> str:
    deviations = [each.deviation for each in runs if each.deviation is not None]
    return table_row(
        name,
        cell(abs(float(np.mean(deviations))) if deviations else None, ".2%"),
        cell(len(deviations) / len(runs), ".1%"),
        f"{1000 * np.mean([each.time_s for each in runs]):.2f} ms",
        cell(sum(each.steps for each in runs) / len(deviations) if deviations else None, ".1f"),
    )


@click.command()
@click.option("--maps", type=FOLDER, default=ROOT.parent / "shared" / "data" / "movingai", help="NAME.map and .scen.")
def main(maps: Path) -> None:
    """Prints two Markdown tables, and fails unless A* is optimal on every problem and beats SciPy on every map."""
    if not (paths := sorted(maps.glob("*.map"))):
        sys.exit(f"There is no .map file in {maps}. Give their folder with --maps.")
    searches = {name: search_for(name) for name in Search}
    runs: dict[Search, list[Run]] = {name: [] for name in Search}
    missed = False
    click.echo(table_head("Map | A* optimal | A* | SciPy's Dijkstra | A* is faster by | RRT finds a way"))
    for path in paths:
        costs, problems = read_map(path)
        here = {name: [run(search, costs, problem) for problem in problems] for name, search in searches.items()}
        optimal = sum(each.optimal for each in here[Search.ASTAR])
        ours_s, scipy_s = np.mean([each.time_s for each in here[Search.ASTAR]]), scipy_mean_s(costs, problems)
        times = f"{1000 * ours_s:.2f} ms", f"{1000 * scipy_s:.2f} ms", f"{scipy_s / ours_s:.1f} times"
        found = sum(each.deviation is not None for each in here[Search.RRT]) / len(problems)
        click.echo(table_row(path.stem, f"{optimal} of {len(problems)}", *times, cell(found, ".0%")))
        missed |= bool(optimal < len(problems) or ours_s >= scipy_s)
        for name in Search:
            runs[name] += here[name]
    click.echo("\n" + table_head("Search | Path deviation | Success | Time | Steps"))
    click.echo("\n".join(_comparison(name, runs[name]) for name in Search))
    if missed:
        sys.exit("A* missed an optimal length, or was slower than SciPy on a map.")


if __name__ == "__main__":
    main()
