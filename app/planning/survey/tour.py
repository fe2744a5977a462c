"""The order in which one drone visits its cells, and the changes that can be made to it."""

import copy
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from app.geometry.arrays import Floats
from app.geometry.survey_plan import Route
from app.planning.survey.travel import HOME, START, Travel

FIRST = 2  # The index of the first cell among the stops.

_NEIGHBOURS = 7  # To which a stop may be joined when a stretch is turned round.


class Tour:
    def __init__(self, travel: Travel, cells: Iterable[int] = ()) -> None:
        self.travel = travel
        self.stops = [START, START, *cells, HOME, HOME]  # The ends are doubled so that every leg has two turns.
        self.seconds = travel.fixed_s + self._cost_s(self.stops)  # An estimate where a leg bends round a zone.

    @property
    def cells(self) -> list[int]:
        return self.stops[FIRST:-FIRST]

    def copy(self) -> "Tour":
        other = copy.copy(self)
        other.stops = self.stops.copy()
        return other

    def adding_s(self, index: int, cell: int) -> float:
        """What it costs to put the cell before this stop."""
        earlier, before, after, later = self.stops[index - 2 : index + 2]
        return self._between_s(earlier, before, cell, after, later)

    def saving_s(self, index: int) -> float:
        return self._between_s(*self.stops[index - 2 : index + 3])

    def add(self, index: int, cell: int) -> None:
        self.seconds += self.adding_s(index, cell)
        self.stops.insert(index, cell)

    def remove(self, index: int) -> None:
        self.seconds -= self.saving_s(index)
        del self.stops[index]

    def trim(self, gains: Floats, limit_s: float) -> None:
        """Drops the cells of lowest benefit until it fits."""

        def benefit(index: int) -> float:
            return float(gains[self.stops[index]] / max(self.saving_s(index), 1e-6))

        if self.seconds <= limit_s:
            return
        benefits = [benefit(FIRST + each) for each in range(len(self.cells))]
        while self.seconds > limit_s and benefits:
            worst = benefits.index(min(benefits))
            self.remove(FIRST + worst)
            del benefits[worst]
            for each in range(max(worst - 2, 0), min(worst + 2, len(benefits))):
                benefits[each] = benefit(FIRST + each)

    def shorten(self, round_cells: Iterable[int] | None = None) -> None:
        """Turns stretches round while that saves time (2-opt), beginning at these cells or at all."""
        stops, cells = self.stops, self.cells
        waiting = set(cells) if round_cells is None else set(cells).intersection(round_cells)
        if len(cells) < 2 or not waiting:
            return
        places_m = self.travel.places_m[cells]
        nearest = np.array(cells)[KDTree(places_m).query(places_m, min(_NEIGHBOURS + 1, len(cells)))[1]]
        neighbours = dict(zip(cells, nearest.tolist(), strict=True))
        indices = {cell: index for index, cell in enumerate(cells, FIRST)}
        while waiting:
            index = indices[waiting.pop()]
            stretches = [(FIRST, index), (index, len(cells) + 1)]
            for other in neighbours[stops[index]]:
                low, high = sorted((index, indices[other]))
                stretches += [(low + 1, high), (low, high - 1)]
            for first, last in stretches:
                if first < last and (change_s := self._turning_round_s(first, last)) < -1e-6:
                    stops[first : last + 1] = stops[last : first - 1 : -1]
                    self.seconds += change_s
                    indices.update(zip(stops[first : last + 1], range(first, last + 1), strict=True))
                    waiting.update(stops[each] for each in (first - 1, first, last, last + 1) if stops[each] >= 0)
                    break

    def richest_first(self, gains: Floats) -> "Tour":
        """Backwards if that costs nothing and sees the buildings sooner, in case the flight is cut short."""
        backwards = Tour(self.travel, self.cells[::-1])
        sooner = backwards._delay(gains) < self._delay(gains)
        return backwards if sooner and backwards.seconds <= self.seconds + 1e-6 else self

    def route(self, gains: Floats) -> Route:
        """Within the drone's time by the exact count, unless even its way home is not."""
        while (route := self.travel.route(self.cells)).seconds > self.travel.limit_s and self.cells:
            self.trim(gains, self.seconds - (route.seconds - self.travel.limit_s) - 1e-6)
        return route

    def _delay(self, gains: Floats) -> float:
        return float(gains[self.cells] @ np.cumsum([self.travel.leg_s(*leg) for leg in pairwise(self.stops[1:-2])]))

    def _cost_s(self, stops: Sequence[int]) -> float:
        turns_s = sum(map(self.travel.turn_s, stops, stops[1:], stops[2:]))
        return sum(map(self.travel.leg_s, stops, stops[1:])) + turns_s

    def _link_s(self, before: int, start: int, end: int, after: int) -> float:
        travel = self.travel
        return travel.turn_s(before, start, end) + travel.leg_s(start, end) + travel.turn_s(start, end, after)

    def _between_s(self, before: int, start: int, cell: int, end: int, after: int) -> float:
        travel = self.travel
        onward_s = travel.leg_s(cell, end) + travel.turn_s(cell, end, after)
        return self._link_s(before, start, cell, end) + onward_s - self._link_s(before, start, end, after)

    def _turning_round_s(self, first: int, last: int) -> float:
        entry, leaving, at = self.stops[first - 2 : first + 2], self.stops[last - 1 : last + 3], self.travel.at
        old_s = self._link_s(*entry) + self._link_s(*leaving)
        straight_m = abs(at[entry[1]] - at[leaving[1]]) + abs(at[entry[2]] - at[leaving[2]])
        if straight_m >= old_s * self.travel.speed_mps:  # Spares the search for a way round the zones.
            return 0.0
        return self._link_s(*entry[:2], *leaving[1::-1]) + self._link_s(*entry[:1:-1], *leaving[2:]) - old_s
