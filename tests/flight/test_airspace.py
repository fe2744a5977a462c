import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import Point

from app.flight.airspace import Airspace
from app.flight.way_home import WayHome
from app.geometry.scan_plan import ScanPlan
from app.messages import OccupancyGrid

POST_M = np.array([2.1, 3.1])


def yard():
    """A target at (6, 0), and a post 4 m tall."""
    airspace = Airspace(ScanPlan(Point(6, 0).buffer(2)))
    airspace.see(OccupancyGrid(0.0, 0, np.array([*POST_M - 0.1, 0.0]), 0.2, np.ones((1, 1, 20), bool)))
    airspace.keep_out_of(((5, -1), (7, -1), (7, 1), (5, 1)))
    return airspace


@pytest.mark.parametrize(
    ("start_m", "end_m", "range_m", "word"),
    [
        ((0, 0, 2), (1, 1, 2), 2, None),
        ((1, 3, 2), (3.2, 3, 2), 2, "stands in the way"),
        ((1, 3, 5), (3.2, 3, 5), 5, None),
        ((2.1, 2.7, 2), (2.1, 2, 2), 2, None),
        ((2.1, 2.7, 2), (2.1, 2.9, 2), 2, "stands in the way"),
        ((-1, 0, 2), (-3, 0, 2), 2, "fence"),
        ((-4, 0, 2), (-3, 0, 2), 2, None),
        ((0, 0, 5.5), (0, 0, 6.2), 5.5, "ceiling"),
        ((0, 0, 3), (0, 0, 4), 5.5, "ceiling"),
        ((0, 0, 7), (0, 0, 6.5), 7, None),
        ((0, 0, 1), (0, 0, 0.5), None, "ground"),
        ((0, 0, 2), (0, 0, 1.5), 1, "ground"),
        ((4, 0, 5), (6, 0, 5), 5, "over the target"),
        ((5.5, 0, 5), (4, 0, 5), 5, None),
    ],
)
def test_a_move_is_checked_along_its_whole_length(start_m, end_m, range_m, word):
    objection = yard().objection(np.array(start_m, float), np.array(end_m, float), range_m)
    assert objection is None if word is None else word in objection


@given(st.floats(0, 6.3), st.floats(0.7, 2), st.floats(-2, 2), st.floats(-2, 2))
def test_no_allowed_move_comes_within_half_a_metre_of_the_post(bearing_rad, range_m, x_m, y_m):
    start_m = np.array([*(POST_M + range_m * np.array([np.cos(bearing_rad), np.sin(bearing_rad)])), 2.0])
    end_m = start_m + np.array([x_m, y_m, 0])
    if yard().objection(start_m, end_m) is None:
        assert np.linalg.norm(np.linspace(start_m, end_m)[:, :2] - POST_M, axis=1).min() > 0.65


@pytest.mark.parametrize(("laps", "shortest_m", "longest_m"), [(0.5, 11, 15), (0.8, 18, 23), (1.03, 2, 3)])
def test_the_way_home_keeps_to_the_trail_until_the_lap_has_closed(laps, shortest_m, longest_m):
    airspace, way = Airspace(ScanPlan(Point(6, 0).buffer(2))), WayHome(2.0)
    for angle_rad in np.linspace(0, laps * 2 * np.pi, 20):
        position_m = np.array([6 - 4 * np.cos(angle_rad), -4 * np.sin(angle_rad), 2.0])
        way.visit(position_m, airspace)
    path_m = [position_m]
    while np.linalg.norm(path_m[-1][:2]) > 0.01 and len(path_m) < 40:
        path_m.append(np.array(way.next_waypoint(path_m[-1], 0.0, np.array([6.0, 0.0]), airspace).position_m))
    assert shortest_m < np.linalg.norm(np.diff(path_m, axis=0), axis=1).sum() < longest_m
    assert np.linalg.norm(np.array(path_m)[:, :2] - (6, 0), axis=1).min() > 2.9
