"""The shortest ways between places in a polygon. They bend only at corners that jut into it."""

import math

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from app.errors import BadInput
from app.geometry.arrays import Floats, Ints, Mask

MAX_CORNERS = 1500

_ROUNDING_M = 0.002
_SIMPLIFIED = 0.15  # Of a margin.

_Sight = tuple[Ints, Floats]  # The corners at which a way from a place may first bend, and how far they are.


class Ways:
    """What a place sees is worked out when it is first needed, so there may be thousands of them."""

    def __init__(self, area_m: shapely.Polygon, places_m: Floats, bend_m: float = 0.0) -> None:
        """The N x 2 places lie in the area, which may have holes. Each bend counts as `bend_m` more of the way."""
        self._places, self._bend_m = places_m @ [1, 1j], bend_m
        self._walls_m = area_m.buffer(_ROUNDING_M, join_style="mitre").boundary
        shapely.prepare(self._walls_m)
        self._corners, self._before, self._after = np.hstack(_jutting_corners(area_m))
        count = len(self._corners)
        if count > MAX_CORNERS:
            raise BadInput(
                f"The fence and the no-fly zones have {count:,} corners to fly round, "
                f"and the limit is {MAX_CORNERS:,}. Join zones that lie close together, or simplify their outlines."
            )
        grazes = self._grazed(self._corners[:, None])
        starts, ends = np.nonzero(np.triu(grazes & grazes.T, 1))
        clear = self._clear(self._corners[starts], self._corners[ends])
        starts, ends = starts[clear], ends[clear]
        lengths_m = np.abs(self._corners[ends] - self._corners[starts]) + bend_m + 1e-9
        graph = csr_array((lengths_m, (starts, ends)), shape=(count, count))
        self._apart_m, self._previous = dijkstra(graph, directed=False, return_predecessors=True)
        self._sights: dict[int, _Sight] = {}
        self._rooms_m: dict[int, float] = {}

    def between_m(self, start: int, end: int) -> Floats:
        """The corners of the way from one of the places to another, with both ends."""
        bends = [] if self._in_sight(start, end) else self._bends(self._sight(start), self._sight(end))
        return _points_m([self._places[start], *bends, self._places[end]])

    def joining_m(self, start_m: Floats, end_m: Floats) -> Floats:
        """The same for any two points in the area. Nothing is kept."""
        start, end = np.array([start_m[:2], end_m[:2]]) @ [1, 1j]
        bends = [] if self._clear(start, end) else self._bends(self._sight_from(start), self._sight_from(end))
        return _points_m([start, *bends, end])

    def length_m(self, start: int, end: int) -> float:
        if self._in_sight(start, end):
            return float(abs(self._places[end] - self._places[start]))
        return self._detour(self._sight(start), self._sight(end))[0]

    def lengths_m(self, start: int, ends: Ints) -> Floats:
        """From one place to many."""
        lengths_m = np.abs(self._places[ends] - self._places[start])
        if len(self._corners):
            hidden = np.flatnonzero(~self._clear(self._places[start], self._places[ends]))
            lengths_m[hidden] = self._round_corners_m(start, self._places[ends[hidden]])
        return lengths_m

    def all_lengths_m(self) -> Floats:
        """Between every two places."""
        at = self._places
        lengths_m = np.abs(at - at[:, None])
        if len(self._corners):
            to_corners_m = np.array([self._to_corners_m(place) for place in range(len(at))])
            for place in range(len(at)):
                hidden = np.flatnonzero(~self._clear(at[place], at[:place]))
                seen, far_m = self._sight(place)
                round_m = (to_corners_m[hidden[:, None], seen] + far_m).min(axis=1, initial=np.inf)
                lengths_m[place, hidden] = lengths_m[hidden, place] = round_m
        return lengths_m

    def _to_corners_m(self, place: int) -> Floats:
        """To each corner, and round it."""
        seen, far_m = self._sight(place)
        return (self._apart_m[seen].T + far_m).min(axis=1, initial=np.inf) + self._bend_m

    def _round_corners_m(self, start: int, ends: np.ndarray) -> Floats:
        """To points out of sight. Each tries its last corner in the order of promise, which spares most sights."""
        by_corner_m = self._to_corners_m(start) + np.abs(ends[:, None] - self._corners)
        by_corner_m[~self._grazed(ends[:, None])] = np.inf
        lengths_m, waiting = np.full(len(ends), np.inf), np.arange(len(ends))
        for corners in np.argsort(by_corner_m, axis=1).T:
            found = waiting[self._clear(ends[waiting], self._corners[corners[waiting]])]
            lengths_m[found] = by_corner_m[found, corners[found]]
            if not len(waiting := np.setdiff1d(waiting, found)):
                break
        return lengths_m

    def _in_sight(self, start: int, end: int) -> bool:
        if not len(self._corners):
            return True
        here, there = self._places[start], self._places[end]
        return bool(abs(there - here) < self._room_m(start) + self._room_m(end) or self._clear(here, there))

    def _room_m(self, place: int) -> float:
        if place not in self._rooms_m:
            at = self._places[place]
            self._rooms_m[place] = shapely.distance(self._walls_m, shapely.points(at.real, at.imag))
        return self._rooms_m[place]

    def _detour(self, start: _Sight, end: _Sight) -> tuple[float, int, int]:
        """Its length, its first corner and its last."""
        (firsts, out_m), (lasts, in_m) = start, end
        lengths_m = out_m[:, None] + self._apart_m[firsts[:, None], lasts] + in_m
        first, last = divmod(int(lengths_m.argmin()), len(lasts))
        return float(lengths_m[first, last]) + self._bend_m, firsts[first], lasts[last]

    def _bends(self, start: _Sight, end: _Sight) -> list[complex]:
        _, first, last = self._detour(start, end)
        corners = [first]
        while corners[-1] != last:
            corners.append(self._previous[last, corners[-1]])
        return self._corners[corners].tolist()

    def _sight(self, place: int) -> _Sight:
        if place not in self._sights:
            self._sights[place] = self._sight_from(self._places[place])
        return self._sights[place]

    def _sight_from(self, at: np.ndarray) -> _Sight:
        grazed = np.flatnonzero(self._grazed(at))
        seen = grazed[self._clear(at, self._corners[grazed])]
        return seen, np.abs(self._corners[seen] - at)

    def _grazed(self, source: np.ndarray) -> Mask:
        """A taut line passes a corner with both of its edges on one side."""
        back = np.conj(source - self._corners)
        before, after = ((back * (each - self._corners)).imag for each in (self._before, self._after))
        along = np.minimum(
            abs(before / abs(self._before - self._corners)), abs(after / abs(self._after - self._corners))
        )
        return (before * after >= 0) | (along < _ROUNDING_M)

    def _clear(self, starts: np.ndarray, ends: np.ndarray) -> Mask:
        lines = np.stack(np.broadcast_arrays(starts, ends), axis=-1)
        return ~shapely.intersects(self._walls_m, shapely.linestrings(lines.real, lines.imag))


def shrunk_m(area_m: shapely.Geometry, margin_m: float) -> shapely.Geometry:
    """What lies at least so far inside, with few corners."""
    slack_m = _SIMPLIFIED * margin_m
    return area_m.simplify(slack_m).buffer(-margin_m - slack_m, join_style="mitre", mitre_limit=math.sqrt(2) + 0.01)


def _points_m(way: list[complex]) -> Floats:
    return np.column_stack([np.real(way), np.imag(way)])


def _jutting_corners(area_m: shapely.Polygon) -> list[Floats]:
    """For each ring, 3 x N complex numbers: the corners, those before them, and those after."""
    found = []
    for ring in shapely.get_rings(shapely.orient_polygons(shapely.remove_repeated_points(area_m))):
        at = shapely.get_coordinates(ring)[:-1] @ [1, 1j]
        before, after = np.roll(at, 1), np.roll(at, -1)
        found.append(np.array([at, before, after])[:, (np.conj(at - before) * (after - at)).imag < 0])
    return found
