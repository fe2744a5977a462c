import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from app.geometry.paths import resampled
from app.mapping.space.room import Room
from app.planning.scan.framing import headings_rad
from app.planning.scan.router import route
from tests.planning.worlds import PLAN, known_hut, space_with

WISHED_M = resampled(np.array([[1.0, -4, 2], [11.0, -4, 2]]), 0.25)
discs = st.builds(
    lambda x_m, y_m, radius_m: shapely.Point(x_m, y_m).buffer(radius_m),
    st.floats(4, 10),
    st.floats(-7, -1),
    st.floats(0.2, 1.4),
)


def routed(*solids_m, unknown_m=None):
    return route(Room(space_with(*solids_m, unknown_m=unknown_m), PLAN.fence_m), WISHED_M[0], WISHED_M)


def distances_m(area_m, points_m):
    return shapely.distance(area_m, shapely.points(points_m[:, :2]))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(discs, max_size=3), discs)
def test_what_may_be_flown_keeps_clear_of_all_that_is_not_free(solids_m, unknown_m):
    flyable_m = routed(*solids_m, unknown_m=unknown_m).flyable_m
    assert distances_m(shapely.union_all([*solids_m, unknown_m]), flyable_m).min() > 0.6
    assert shapely.contains_xy(PLAN.fence_m, *flyable_m[:, :2].T).all()


def test_it_goes_round_a_pole_and_back_to_the_course():
    pole_m = shapely.Point(6, -4).buffer(0.2)
    way = routed(pole_m)
    assert way.all_free and not way.barred
    assert distances_m(pole_m, way.points_m).min() > 0.9
    assert np.allclose(way.points_m[-1], WISHED_M[-1], atol=0.1)


def test_a_long_wall_bars_it_though_it_has_an_end():
    way = routed(shapely.box(6, -7.5, 6.4, 12))
    assert way.barred
    assert 4.5 < way.points_m[-1, 0] < 5.1


def test_it_stops_short_of_unknown_space_and_faces_it_on_the_way():
    known = known_hut(unknown_m=shapely.box(5, -12, 18, -1))
    way = route(known.room, WISHED_M[0], WISHED_M)
    assert 2 < way.flyable_m[-1, 0] < 3.2
    yaws_rad = headings_rad(known, way, 0.0, yaw_rad=0.7)
    assert abs(yaws_rad[-1]) < 0.45
    assert np.abs(np.diff(yaws_rad)).max() < 0.2


def test_no_hopeful_way_crosses_what_is_distrusted():
    room = Room(space_with(unknown_m=shapely.Point(6, -4).buffer(1)), PLAN.fence_m)
    assert room.way(WISHED_M[0], np.array([6.0, -4, 2]), 1.0, hopeful=True) is not None
    room.distrust(np.array([[6.0, -4]]), 1.0)
    assert room.way(WISHED_M[0], np.array([6.0, -4, 2]), 1.0, hopeful=True) is None
