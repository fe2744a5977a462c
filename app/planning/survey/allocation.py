"""The paper's benefit order, and its allocation of sub-areas to drones."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.geometry.arrays import Floats, Mask

_NEIGHBOURS = 9  # With which a sub-area may swap.
_RESTARTS = 30
_SHAKEN = 4  # Sub-areas that change hands at random before a restart.
_EFFORT, _EFFORT_EACH = 25_000, 80  # In sub-areas put in order. Not in seconds, so that a plan repeats exactly.

Shares = list[frozenset[int]]  # The sub-areas of each drone.


@dataclass(frozen=True)
class Visits:
    order: list[int]
    benefit: float  # EA, the sum of the benefits along the order.
    seconds: float  # T, with the way home.


@dataclass(frozen=True, eq=False)
class SubAreas:
    """M sub-areas and D drones."""

    density: Floats  # M: R.
    cover_s: Floats  # M: the area over the sensor's coverage.
    transit_s: Floats  # M x M.
    start_s: Floats  # D x M, with the climb and the descent. Infinite where the drone cannot go.
    home_s: Floats  # D x M.
    limits_s: Floats  # D.

    @cached_property
    def allowed(self) -> Mask:
        return self.start_s + self.home_s <= self.limits_s[:, None]

    def benefit_order(self, drone: int, share: frozenset[int]) -> Visits:
        """Each next sub-area has the most density for a second of flying there and covering it."""
        mine = np.array(sorted(share), int)
        seconds = self.cover_s[mine] + np.vstack([self.transit_s[mine[:, None], mine], self.start_s[drone, mine]])
        benefits = self.density[mine] / seconds
        path = [-1]
        for _ in mine:
            path.append(benefits[path[-1]].argmax())
            benefits[:, path[-1]] = -1
        order, legs_s = mine[path[1:]], seconds[path[:-1], path[1:]]
        total_s = legs_s.sum() + self.home_s[drone, order[-1:]].sum()
        return Visits(order.tolist(), float((self.density[order] / legs_s).sum()), float(total_s))

    def greedy_shares(self) -> Shares:
        """The drone that has used least of its time takes its best sub-area. Those that fit nobody are left out."""
        taken: list[list[int]] = [[] for _ in self.limits_s]
        used_s, free = np.zeros(len(taken)), np.ones(len(self.density), bool)
        choosing = [drone for drone in range(len(taken)) if self.allowed[drone].any()]
        while choosing:
            drone = min(choosing, key=lambda each: used_s[each] / self.limits_s[each])
            seconds = self.cover_s + (self.transit_s[taken[drone][-1]] if taken[drone] else self.start_s[drone])
            fits = free & self.allowed[drone] & (used_s[drone] + seconds + self.home_s[drone] <= self.limits_s[drone])
            if not fits.any():
                choosing.remove(drone)
                continue
            best = int(np.where(fits, self.density / seconds, -1).argmax())
            taken[drone].append(best)
            used_s[drone] += seconds[best]
            free[best] = False
        return list(map(frozenset, taken))


class Objective:
    """The total benefit less the differences in time, each over its total in the reference allocation."""

    def __init__(self, areas: SubAreas, reference: Shares) -> None:
        self._areas = areas
        self._known: dict[tuple[int, frozenset[int]], Visits] = {}
        self.effort = 0
        # A drone with half the time is in balance with half the work.
        self._weights: list[float] = (areas.limits_s.max() / np.maximum(areas.limits_s, 1e-3)).tolist()
        self._benefit = sum(visits.benefit for visits in self.visits(reference))
        self._seconds = sum(self.loads_s(reference))

    def __call__(self, shares: Shares) -> float:
        loads_s = sorted(self.loads_s(shares))
        apart_s = sum((2 * rank + 1 - len(loads_s)) * load_s for rank, load_s in enumerate(loads_s))  # Each pair once.
        self.effort += 1
        return sum(visits.benefit for visits in self.visits(shares)) / self._benefit - apart_s / self._seconds

    def loads_s(self, shares: Shares) -> list[float]:
        return [visits.seconds * weight for visits, weight in zip(self.visits(shares), self._weights, strict=True)]

    def visits(self, shares: Shares) -> list[Visits]:
        for key in enumerate(shares):
            if key not in self._known:
                self._known[key] = self._areas.benefit_order(*key)
                self.effort += 10 + len(key[1])
        return [self._known[key] for key in enumerate(shares)]


def allocate(areas: SubAreas) -> list[list[int]]:
    """Each drone's sub-areas in benefit order: a greedy start, then moves and swaps, restarted from shaken copies."""
    best = areas.greedy_shares()
    if not any(best):
        return [[] for _ in best]
    search = _Search(areas, best)
    best = search.climb(best)
    for _ in range(_RESTARTS if len(best) > 1 else 0):
        best = max(best, search.climb(search.shaken(best)), key=search.objective)
    return [visits.order for visits in search.objective.visits(best)]


class _Search:
    def __init__(self, areas: SubAreas, start: Shares) -> None:
        self.objective = Objective(areas, start)
        self._allowed = areas.allowed
        self._random = random.Random(0)
        self._taken = sorted(frozenset().union(*start))
        nearest = np.argsort(areas.transit_s[np.ix_(self._taken, self._taken)], axis=1)[:, : _NEIGHBOURS + 1]
        self._neighbours = dict(zip(self._taken, np.array(self._taken)[nearest].tolist(), strict=True))
        self._most_effort = _EFFORT + _EFFORT_EACH * len(self._taken)

    def climb(self, shares: Shares) -> Shares:
        """Until no move or swap helps, or the effort is spent."""
        order = self._random.sample(self._taken, len(self._taken))
        value, turn, idle = self.objective(shares), 0, 0
        while idle < len(order) and self.objective.effort < self._most_effort:
            turn, idle = (turn + 1) % len(order), idle + 1
            for changed in self._changes(shares, order[turn]):
                if (changed_value := self.objective(changed)) > value + 1e-9:
                    shares, value, idle = changed, changed_value, 0
                    break
        return shares

    def shaken(self, shares: Shares) -> Shares:
        if self.objective.effort < self._most_effort:
            for area in self._random.choices(self._taken, k=_SHAKEN):
                shares = _given(shares, area, self._random.choice(np.flatnonzero(self._allowed[:, area]).tolist()))
        return shares

    def _changes(self, shares: Shares, area: int) -> Iterator[Shares]:
        """It moves to the idlest drone or to a neighbour's, or swaps with a neighbour."""
        owner = _owner(shares, area)
        owners = {other: _owner(shares, other) for other in self._neighbours[area]}
        for drone in sorted({int(np.argmin(self.objective.loads_s(shares))), *owners.values()} - {owner}):
            if self._allowed[drone, area]:
                yield _given(shares, area, drone)
        for other, drone in owners.items():
            if drone != owner and self._allowed[drone, area] and self._allowed[owner, other]:
                yield _given(_given(shares, area, drone), other, owner)


def _owner(shares: Sequence[frozenset[int]], area: int) -> int:
    return next(drone for drone, share in enumerate(shares) if area in share)


def _given(shares: Shares, area: int, drone: int) -> Shares:
    shares, owner = shares.copy(), _owner(shares, area)
    shares[owner] -= {area}
    shares[drone] |= {area}
    return shares
