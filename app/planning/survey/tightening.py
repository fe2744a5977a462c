"""Beyond the paper: makes the tours shorter, spends what that saves on more cells, and evens out their times."""

import math
import random
from collections.abc import Sequence

import numpy as np

from app.geometry.arrays import Floats
from app.planning.survey.insertion import Openings, fill
from app.planning.survey.tour import FIRST, Tour

_REBUILDS, _EFFORT = 40, 6_000_000  # At most so many, and so many over the square of the number of cells with gain.
_MOST_TORN = 12  # Cells, in one rebuild.
_OVERFILL = 1.06
_EVEN = 0.97  # The shortest time over the longest.


def tightened(tours: list[Tour], gains: Floats) -> list[Tour]:
    for tour in tours:
        tour.shorten()
        tour.trim(gains, tour.travel.limit_s)
    _refill(tours, gains)
    _balance(tours)
    chance = random.Random(0)
    for _ in range(min(_REBUILDS, _EFFORT // int(np.count_nonzero(gains)) ** 2)):
        tours = max(tours, _rebuilt(tours, gains, chance), key=lambda each: _merit(each, gains))
    _balance(tours)
    _refill(tours, gains)
    return tours


def use_waiting_time(tours: Sequence[Tour], gains: Floats) -> None:
    """A survey lasts as long as its longest route, so the other drones look at more cells until then."""
    longest_s = max((tour.seconds for tour in tours if tour.cells), default=0.0)
    early = [tour for tour in tours if tour.seconds < _EVEN * min(longest_s, tour.travel.limit_s)]
    if early:
        gains = gains.copy()
        gains[[cell for tour in tours for cell in tour.cells]] = 0
        fill(early, gains, [min(longest_s, tour.travel.limit_s) for tour in early])


def _merit(tours: Sequence[Tour], gains: Floats) -> tuple[float, float]:
    """Gain first. Then the longest time, and a little the others."""
    gain = sum(float(gains[tour.cells].sum()) for tour in tours)
    seconds = [tour.seconds for tour in tours]
    return round(gain, 6), -max(seconds) - sum(seconds) / len(seconds)


def _refill(tours: Sequence[Tour], gains: Floats) -> None:
    while added := fill(tours, gains, [tour.travel.limit_s for tour in tours]):
        for tour in tours:
            tour.shorten(added)


def _rebuilt(tours: Sequence[Tour], gains: Floats, chance: random.Random) -> list[Tour]:
    """With the cells round a random one torn out, one that was left out forced in, and the gaps filled again."""
    tours = [tour.copy() for tour in tours]
    visited = np.array([cell for tour in tours for cell in tour.cells], int)
    if not len(visited):
        return tours
    centres_m = tours[0].travel.plan.grid.centres_m
    apart_m = np.linalg.norm(centres_m[visited] - centres_m[chance.choice(visited.tolist())], axis=1)
    torn = set(visited[np.argsort(apart_m, kind="stable")[: chance.randint(2, _MOST_TORN)]].tolist())
    touched = []
    for tour in tours:
        for cell in torn.intersection(tour.stops):
            index = tour.stops.index(cell)
            tour.remove(index)
            touched += tour.stops[index - 1 : index + 1]

    left_out = np.setdiff1d(np.flatnonzero(gains), visited)
    if len(left_out) and chance.random() < 0.5:
        forced = np.array(chance.choices(left_out.tolist(), weights=(gains[left_out] ** 2).tolist()))
        cost_s, tour, index = Openings(tours, forced, [2 * tour.travel.limit_s for tour in tours]).cheapest(0)
        if cost_s < math.inf:
            tour.add(index, int(forced[0]))
    blurred = gains * np.random.default_rng(chance.getrandbits(32)).uniform(0.6, 1.4, len(gains))
    touched += fill(tours, blurred, [_OVERFILL * tour.travel.limit_s for tour in tours])
    for tour in tours:
        tour.shorten(touched)
        tour.trim(gains, tour.travel.limit_s)
    _refill(tours, gains)
    return tours


def _balance(tours: Sequence[Tour]) -> None:
    """Hands cells from the longest tour to shorter ones."""
    while busy := [tour for tour in tours if tour.cells]:
        giver = max(busy, key=lambda tour: tour.seconds)
        takers = sorted((tour for tour in tours if tour.seconds < _EVEN * giver.seconds), key=lambda tour: tour.seconds)
        if not any(_hand_over(giver, taker) for taker in takers):
            return


def _hand_over(giver: Tour, taker: Tour) -> bool:
    """Some of the cells that suit the taker best, while it stays the shorter and the giver gains by it."""
    cells, began_s = np.array(giver.cells), giver.seconds
    openings = Openings([taker], cells, [min(taker.travel.limit_s, began_s - 1e-3)])
    if not np.isfinite(openings.estimates_s).any():
        return False
    losses_s = openings.estimates_s - [giver.saving_s(FIRST + each) for each in range(len(cells))]
    bearable_s, moved = math.inf, []
    for row in np.argsort(losses_s, kind="stable").tolist():
        if losses_s[row] >= bearable_s:
            break
        cell = int(cells[row])
        (cost_s, _, index), given = openings.cheapest(row), giver.stops.index(cell)
        saving_s = giver.saving_s(given)
        if saving_s > 1e-3 and taker.seconds + cost_s < giver.seconds - 1e-3 and cost_s - saving_s < bearable_s:
            bearable_s = min(bearable_s, cost_s - saving_s + giver.travel.cell_s + giver.travel.stop_s)
            giver.remove(given)
            taker.add(index, cell)
            moved += [cell, *giver.stops[given - 1 : given + 1]]
    giver.shorten(moved)
    taker.shorten(moved)
    return bool(moved)
