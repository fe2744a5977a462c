"""Lanes to and fro, split among the drones: for an area of which nothing is known."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from app.geometry.arrays import Ints
from app.geometry.survey_grid import CellGrid
from app.planning.survey.tour import Tour
from app.planning.survey.travel import START, Travel


def in_lanes(grid: CellGrid, cells: Ints) -> Ints:
    """Up one lane and down the next."""
    lanes, steps = grid.places[cells].T
    return cells[np.lexsort((np.where(lanes % 2, -steps, steps), lanes))]


def swept_tours(travels: Sequence[Travel], cells: Ints) -> list[Tour]:
    """Each drone takes the stretch of the sweep nearest to it. If time is short, the furthest cells are left out."""
    grid = travels[0].plan.grid
    starts_m = np.array([travel.places_m[START] for travel in travels])
    room = sum(int(max(travel.limit_s - Tour(travel).seconds, 0) / travel.cell_s) for travel in travels)
    nearest = np.argsort(cdist(grid.centres_m[cells], starts_m).min(axis=1), kind="stable")
    stretches = np.array_split(in_lanes(grid, cells[nearest[:room]]), len(travels))
    apart_m = [cdist(starts_m, grid.centres_m[stretch]).min(axis=1, initial=1e9) for stretch in stretches]
    chosen = linear_sum_assignment(np.array(apart_m).T)[1]
    return [
        Tour(travel, stretches[each][travel.reaches[stretches[each]]].tolist())
        for travel, each in zip(travels, chosen, strict=True)
    ]
