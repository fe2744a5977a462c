"""The survey's planner against its targets: `python -m benchmarks.survey_plan [seen|allocation|speed]`."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import click
import numpy as np
import shapely

from app.geometry.buildings import Building
from app.geometry.survey_plan import MAX_BUDGET_S, Route, SurveyPlan
from app.planning.survey import cell_gains, plan_routes
from app.planning.survey.allocation import Objective, allocate
from app.planning.survey.density import with_neighbours
from app.planning.survey.planner import paper_tours
from app.planning.survey.sub_areas import gather, measure
from app.planning.survey.travel import Travel
from benchmarks import survey_peers
from benchmarks.running import table_head, table_row
from benchmarks.survey_layouts import KINDS, Layout, fleet, house_m, layout

_OURS, _SWEEP = "meshpilot", "boustrophedon"


def travels_of(case: Layout) -> list[Travel]:
    return [Travel(case.plan, member) for member in case.members]


def _paper_alone(case: Layout) -> list[Route]:
    gains = cell_gains(case.plan, case.detected)
    return [tour.route(gains) for tour in paper_tours(travels_of(case), gains)]


METHODS: dict[str, Callable[[Layout], list[Route]]] = {
    _SWEEP: lambda case: survey_peers.boustrophedon(travels_of(case)),
    "nearest": lambda case: survey_peers.nearest_neighbour(travels_of(case), cell_gains(case.plan, case.detected)),
    "paper": _paper_alone,
    "or-tools": lambda case: survey_peers.or_tools(
        travels_of(case), with_neighbours(case.plan, cell_gains(case.plan, case.detected))
    ),
    _OURS: lambda case: plan_routes(case.plan, case.detected, case.members),
}


def spread(routes: list[Route]) -> float:
    """By how much the longest time passes the shortest."""
    seconds = [route.seconds for route in routes]
    return max(seconds) / max(min(seconds), 1e-9) - 1


def full_sweep_s(case: Layout) -> float:
    return max(route.seconds for route in METHODS[_SWEEP](case.within(np.inf)))


def allocation_gap(seed: int) -> float:
    """Short of the exhaustive optimum, as a share of it, for 6 to 8 sub-areas and 2 or 3 drones."""
    rng = np.random.default_rng(seed)
    members = fleet(2 + seed % 2)
    plan = SurveyPlan(shapely.box(0, 0, 450, 450), MAX_BUDGET_S, pads_m=tuple(each.home_m for each in members))
    chosen = np.isin(plan.grid.sub_areas, rng.choice(36, 6 + seed % 3, replace=False))
    gains = chosen * rng.exponential(size=len(chosen)) * (rng.random(len(chosen)) < 0.6)
    areas = measure(gather(plan.grid, gains), gains, [Travel(plan, member) for member in members])
    objective, orders = Objective(areas, areas.greedy_shares()), allocate(areas)
    best = survey_peers.best_allocation(areas, objective, sorted(chain(*orders)))
    return (best - objective(list(map(frozenset, orders)))) / abs(best)


def large_case(zones: int, minutes: float, a_cell: float) -> tuple[SurveyPlan, list[Building]]:
    """40 x 25 sub-areas, with a building in each and so many more for a cell."""
    rng, size_m = np.random.default_rng(0), np.array([3000.0, 1875.0])
    places_m = 75 * (np.indices((40, 25)).reshape(2, -1).T + rng.uniform(0.1, 0.9, (1000, 2)))
    places_m = np.vstack([places_m, rng.uniform(0, size_m, (int(9000 * a_cell), 2))])
    zones_m = shapely.buffer(shapely.points(rng.uniform(0.06, 0.94, (zones, 2)) * size_m), rng.uniform(20, 70, zones))
    plan = SurveyPlan(shapely.box(0, 0, *size_m), 60 * minutes, speed_mps=10.0, no_fly_m=tuple(zones_m))
    return plan, [Building(house_m(place_m, rng), rng.uniform(0.3, 1)) for place_m in places_m]


@click.group(chain=True, invoke_without_command=True)
@click.pass_context
def main(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        for part in (seen, allocation, speed):
            context.invoke(part)


@main.command()
@click.option("--layouts", default=20)
@click.option("--first-seed", default=0)
@click.option("--share", default=0.5, help="Of a full sweep's time.")
@click.option("--without", multiple=True, type=click.Choice(list(METHODS)[1:-1]))
def seen(layouts: int, first_seed: int, share: float, without: tuple[str, ...]) -> None:
    cases = [layout(seed) for seed in range(first_seed, first_seed + layouts)]
    cases = [case.within(share * full_sweep_s(case)) for case in cases]
    kinds, total = np.array([case.kind for case in cases]), sum(len(case.true_m) for case in cases)
    counts: dict[str, np.ndarray] = {}
    click.echo(
        table_head(f"Method | Seen of {total} | Ratio | Least | {' | '.join(KINDS)} | Times apart | Over | CPU s")
    )
    for name in (name for name in METHODS if name not in without):
        started_s = time.process_time()
        plans = [METHODS[name](case) for case in cases]
        cpu_s = (time.process_time() - started_s) / layouts
        counts[name] = np.array([case.seen(routes) for case, routes in zip(cases, plans, strict=True)])
        ratios = [counts[name][kinds == kind].sum() / counts[_SWEEP][kinds == kind].sum() for kind in KINDS]
        ratios = [counts[name].sum() / counts[_SWEEP].sum(), (counts[name] / counts[_SWEEP]).min(), *ratios]
        over = sum(
            route.seconds > case.plan.budget_s for case, each in zip(cases, plans, strict=True) for route in each
        )
        row = [
            str(counts[name].sum()),
            *(f"{ratio:.2f}" for ratio in ratios),
            f"{min(max(map(spread, plans)), 9.99):.0%}",
        ]
        click.echo(table_row(name, *row, str(over), f"{cpu_s:.2f}"))


@main.command()
@click.option("--cases", default=30)
def allocation(cases: int) -> None:
    gaps = [allocation_gap(seed) for seed in range(cases)]
    click.echo(f"Short of the exhaustive optimum in {cases} cases: at most {max(gaps):.2%}, mean {np.mean(gaps):.2%}")
    spreads = defaultdict(list)
    for seed in range(cases // 3):
        case = layout(seed)
        case = replace(case, members=fleet(2 + seed % 4, case.members[0].home_m))
        case = replace(case, plan=replace(case.plan, pads_m=tuple(member.home_m for member in case.members)))
        for minutes in (5, 10, 60):
            routes = METHODS[_OURS](case.within(60 * minutes))
            spreads[minutes].append((spread(routes), max(route.seconds for route in routes) / (60 * minutes)))
    for minutes, found in spreads.items():
        apart, used = np.max(found, axis=0)
        click.echo(f"2 to 5 drones, {minutes} minutes: times at most {apart:.1%} apart, and {used:.2%} of the budget")


@main.command()
def speed() -> None:
    members = fleet(10, (1460.0, 0.0))
    click.echo(table_head("Zones | Minutes | Buildings | Cells visited | Times apart | CPU s"))
    for zones, minutes, a_cell in ((0, 20, 0.2), (30, 20, 0.2), (0, 60, 0.2), (30, 60, 0.2)):
        plan, buildings = large_case(zones, minutes, a_cell)
        plan = replace(plan, pads_m=tuple(member.home_m for member in members))
        started_s = time.process_time()
        routes = plan_routes(plan, buildings, members)
        cpu_s = time.process_time() - started_s
        numbers = zones, minutes, len(buildings), sum(len(route.cells) for route in routes)
        click.echo(table_row(*map(str, numbers), f"{spread(routes):.1%}", f"{cpu_s:.1f}"))


if __name__ == "__main__":
    main()
