"""The grid's cells, gathered into the sub-areas that are allocated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from app.geometry.arrays import Floats
from app.geometry.flight_plan import polygons_of
from app.geometry.survey_grid import CellGrid
from app.geometry.ways import Ways
from app.planning.survey.allocation import SubAreas
from app.planning.survey.timing import stop_seconds
from app.planning.survey.travel import HOME, START, Travel, bend_m


@dataclass(frozen=True)
class SubArea:
    cells: list[int]  # Those with any gain.
    centre: int  # The one nearest to the middle of that gain.


def gather(grid: CellGrid, gains: Floats) -> list[SubArea]:
    wanted = np.flatnonzero(gains)
    found = []
    for sub_area in np.unique(grid.sub_areas[wanted]):
        cells = wanted[grid.sub_areas[wanted] == sub_area]
        middle_m = gains[cells] @ grid.centres_m[cells] / gains[cells].sum()
        centre = cells[np.linalg.norm(grid.centres_m[cells] - middle_m, axis=1).argmin()]
        found.append(SubArea(cells.tolist(), int(centre)))
    return found


def measure(sub_areas: Sequence[SubArea], gains: Floats, travels: Sequence[Travel]) -> SubAreas:
    """In seconds at the plan's speed. A drone that is half as fast has half as many."""
    paces = np.array([travel.speed_mps / travel.plan.speed_mps for travel in travels])
    plan, centres = travels[0].plan, [sub_area.centre for sub_area in sub_areas]
    places_m = np.zeros((len(centres), 2))
    start_s, home_s = np.full((2, len(travels), len(centres)), np.inf)
    for drone, travel in enumerate(travels):
        reached = travel.reaches[centres]
        mine = np.array(centres)[reached]
        places_m[reached] = travel.places_m[mine]
        start_s[drone, reached] = travel.fixed_s + travel.legs_s(START, mine)
        home_s[drone, reached] = travel.legs_s(HOME, mine)

    # One table for all drones, which leaves out their own keep-outs. The routes count those.
    transit_s = np.full((len(centres), len(centres)), np.inf)
    for part_m in polygons_of(plan.flyable_m):
        inside = np.flatnonzero(shapely.dwithin(part_m, shapely.points(places_m), 1e-6))
        lengths_m = Ways(part_m, places_m[inside], bend_m(plan, plan.speed_mps)).all_lengths_m()
        transit_s[np.ix_(inside, inside)] = lengths_m / plan.speed_mps + stop_seconds(plan, plan.speed_mps)
    return SubAreas(
        density=np.array([gains[sub_area.cells].sum() for sub_area in sub_areas]),
        cover_s=np.array([len(sub_area.cells) * plan.swath_m / plan.speed_mps for sub_area in sub_areas]),
        transit_s=transit_s,
        start_s=start_s * paces[:, None],
        home_s=home_s * paces[:, None],
        limits_s=np.array([travel.limit_s for travel in travels]) * paces,
    )
