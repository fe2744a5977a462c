import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from app.geometry.flight_plan import polygons_of
from app.geometry.ways import Ways, shrunk_m


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_every_way_is_as_short_as_a_search_of_all_corners_finds(seed):
    rng = np.random.default_rng(seed)
    blocks_m = [shapely.MultiPoint(rng.normal(rng.uniform(0, 100, 2), 9, (4, 2))).convex_hull for _ in range(6)]
    drawn_m = shapely.box(0, 0, 100, 100).difference(shapely.union_all(blocks_m))
    area_m = max(polygons_of(shrunk_m(drawn_m, 2.0)), key=lambda part_m: part_m.area)
    assert drawn_m.boundary.distance(area_m) > 1.95
    places_m = rng.uniform(0, 100, (12, 2))
    places_m = shapely.get_coordinates(shapely.shortest_line(area_m, shapely.points(places_m)))[
        ::2
    ]  # Some on its edge.

    nodes_m = np.vstack([places_m, shapely.get_coordinates(area_m)])
    lines_m = shapely.linestrings(np.stack(np.broadcast_arrays(nodes_m[:, None], nodes_m), axis=2))
    shapely.prepare(roomier_m := area_m.buffer(1e-6))
    true_m = shortest_path(np.where(shapely.covers(roomier_m, lines_m), shapely.length(lines_m) + 1e-7, 0))[:12, :12]

    ways = Ways(area_m, places_m)
    assert ways.all_lengths_m() == pytest.approx(true_m, abs=0.01)
    assert ways.lengths_m(0, np.arange(12)) == pytest.approx(true_m[0], abs=0.01)
    for end in range(2, 12):
        way_m = shapely.LineString(ways.between_m(1, end))
        assert way_m.length == pytest.approx(true_m[1, end], abs=0.01) == ways.length_m(1, end)
        assert way_m.coords[:] == list(map(tuple, ways.joining_m(places_m[1], places_m[end])))
