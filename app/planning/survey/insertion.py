"""Puts cells into tours where they cost least."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from app.geometry.arrays import Floats, Ints, Mask
from app.planning.survey.timing import turn_shares
from app.planning.survey.tour import FIRST, Tour

_NEAREST = 8  # Points along the tours, whose legs are tried for a cell.
_TRIED = 3  # Of those legs, by the exact count.
_GOOD_ENOUGH = 0.6  # Of the best benefit. All such cells go in before the costs are estimated again.
_ROUNDS = 25  # At least this part of the waiting cells is tried in a round, however many they are.
_ROOMY = 4  # In a cell's times.
_LEAST_COST = 0.2  # Of a cell's time, so that among cells which lie on the way the richest comes first.


class Openings:
    """For each of some cells, the nearby legs and a quick estimate, blind to zones, of what a visit would add."""

    def __init__(self, tours: Sequence[Tour], cells: Ints, limits_s: Sequence[float]) -> None:
        self._tours, self._cells, self._limits_s = tours, cells, limits_s
        plan = tours[0].travel.plan
        stops = [tour.travel.places_m[tour.stops] @ [1, 1j] for tour in tours]
        before, start, end, after = np.hstack([[at[:-3], at[1:-2], at[2:-1], at[3:]] for at in stops])
        self._owners = np.repeat(np.arange(len(tours)), [len(at) - 3 for at in stops])
        self._ends = [stop for tour in tours for stop in tour.stops[FIRST:-1]]

        counts = np.ceil(np.abs(end - start) / plan.swath_m + 0.01).astype(int)
        legs = np.repeat(np.arange(len(counts)), counts)
        along = (np.arange(len(legs)) - (np.cumsum(counts) - counts)[legs] + 0.5) / counts[legs]
        points = start[legs] + along * (end - start)[legs]
        centres_m = plan.grid.centres_m[cells]
        nearest = KDTree(np.column_stack([points.real, points.imag])).query(centres_m, min(_NEAREST, len(legs)))[1]
        self._legs = near = legs[nearest.reshape(len(cells), -1)]

        entry, straight, onward = start - before, end - start, after - end
        out = (centres_m @ [1, 1j])[:, None] - start[near]
        back = straight[near] - out
        old_turns = turn_shares(entry, straight) + turn_shares(straight, onward)
        turns = turn_shares(entry[near], out) + turn_shares(out, back) + turn_shares(back, onward[near])
        further_m = np.abs(out) + np.abs(back) - np.abs(straight)[near]
        owners = self._owners[near]
        speeds_mps, stops_s = np.array([(tour.travel.speed_mps, tour.travel.stop_s) for tour in tours]).T[:, owners]
        self._costs_s = np.maximum(further_m / speeds_mps + (turns - old_turns[near]) * stops_s, 0)
        spare_s = np.array(limits_s) - [tour.seconds for tour in tours]
        reaches = np.array([tour.travel.reaches[cells] for tour in tours])
        self._costs_s[(self._costs_s > spare_s[owners]) | ~reaches[owners, np.arange(len(cells))[:, None]]] = np.inf
        self.estimates_s: Floats = self._costs_s.min(axis=1)

    def cheapest(self, row: int) -> tuple[float, Tour, int]:
        """By the exact count and as the tours are now: the cost (infinite if it fits nowhere), a tour and an index."""
        best = (math.inf, self._tours[0], FIRST)
        for estimate_s, leg in sorted(set(zip(self._costs_s[row].tolist(), self._legs[row].tolist(), strict=True)))[
            :_TRIED
        ]:
            if estimate_s >= best[0]:
                break
            tour = self._tours[self._owners[leg]]
            index = tour.stops.index(self._ends[leg])
            cost_s = tour.adding_s(index, int(self._cells[row]))
            if cost_s < best[0] and tour.seconds + cost_s <= self._limits_s[self._owners[leg]]:
                best = (cost_s, tour, index)
        return best


def fill(tours: Sequence[Tour], gains: Floats, limits_s: Sequence[float]) -> list[int]:
    """Adds the cells of most gain for the time that they cost, until none fits. Returns them."""
    waiting = gains > 0
    waiting[[cell for tour in tours for cell in tour.cells]] = False
    added = _fill(tours, gains, limits_s, waiting)
    # Full tours hide the legs of the others, so those with time to spare are asked again alone.
    for tour, limit_s in zip(tours, limits_s, strict=True):
        if len(tours) > 1 and limit_s - tour.seconds > _ROOMY * tour.travel.cell_s:
            added += _fill([tour], gains, [limit_s], waiting)
    return added


def _fill(tours: Sequence[Tour], gains: Floats, limits_s: Sequence[float], waiting: Mask) -> list[int]:
    cell_s = tours[0].travel.cell_s
    least_s = _LEAST_COST * cell_s
    dearer_s = np.zeros(len(gains))  # What a cell has proved to cost, where that was more than its estimate.
    added: list[int] = []
    while len(cells := np.flatnonzero(waiting)):
        openings = Openings(tours, cells, limits_s)
        benefits = gains[cells] / (np.maximum(openings.estimates_s, dearer_s[cells]) + least_s)
        ranked = np.argsort(-benefits, kind="stable")[: np.count_nonzero(benefits)]
        if not len(ranked):
            break
        enough = min(_GOOD_ENOUGH * benefits[ranked[0]], benefits[ranked[: 1 + len(cells) // _ROUNDS][-1]]) * (1 - 1e-6)
        for row in ranked[benefits[ranked] >= enough].tolist():
            cell = int(cells[row])
            cost_s, tour, index = openings.cheapest(row)
            if gains[cell] >= enough * (cost_s + least_s):
                tour.add(index, cell)
                added.append(cell)
                waiting[cell] = False
            elif cost_s > openings.estimates_s[row] + _ROOMY * cell_s or row == ranked[0]:
                dearer_s[cell] = cost_s
    return added
