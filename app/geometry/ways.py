"""The shortest ways between places in a polygon. They bend only at corners that jut into it."""

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from app.geometry.arrays import Floats

_ROUNDING_M = 0.002


class Ways:
    def __init__(self, area_m: shapely.Polygon, places_m: Floats) -> None:
        """The N x 2 places lie in the area, which may have holes."""
        at, before, after = np.hstack([np.tile(places_m @ [1, 1j], (3, 1)), *_jutting_corners(area_m)])
        self._nodes_m = np.column_stack([at.real, at.imag])
        # A taut line passes a corner with both of its edges on one side.
        back = np.conj(at - at[:, None])
        grazes = (back * (before - at)[:, None]).imag * (back * (after - at)[:, None]).imag >= -1e-9
        starts, ends = np.nonzero(np.triu(grazes & grazes.T, 1))
        roomier_m = area_m.buffer(_ROUNDING_M, join_style="mitre")
        shapely.prepare(roomier_m)
        inside = shapely.covers(roomier_m, shapely.linestrings(self._nodes_m[np.column_stack([starts, ends])]))
        starts, ends = starts[inside], ends[inside]
        graph = csr_array((np.abs(at[ends] - at[starts]) + 1e-9, (starts, ends)), shape=(len(at), len(at)))
        self._before = dijkstra(graph, directed=False, indices=np.arange(len(places_m)), return_predecessors=True)[1]

    def between_m(self, start: int, end: int) -> Floats:
        """The corners of the way from one of the places to another, with both ends."""
        nodes = [start]
        while nodes[-1] != end:
            nodes.append(int(self._before[end, nodes[-1]]))
        return self._nodes_m[nodes]


def _jutting_corners(area_m: shapely.Polygon) -> list[Floats]:
    """For each ring, 3 x N complex numbers: the corners, those before them, and those after."""
    found = []
    for ring in shapely.get_rings(shapely.orient_polygons(area_m)):
        at = shapely.get_coordinates(ring)[:-1] @ [1, 1j]
        before, after = np.roll(at, 1), np.roll(at, -1)
        found.append(np.array([at, before, after])[:, (np.conj(at - before) * (after - at)).imag < 0])
    return found
