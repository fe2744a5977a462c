from types import SimpleNamespace

import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity

from app.errors import BadInput
from app.geometry.paths import resampled
from app.geometry.scan_plan import ScanPlan
from app.mapping.space.room import Room
from app.missions.scan.bounds_cost import bounds_cost
from app.missions.scan.check import check_plan
from app.planning.scan.patterns import Pattern
from app.planning.scan.router import route
from benchmarks.no_video.flight import fly
from tests.planning.worlds import HUT_M, hut_coverage, space_with

TIGHT = ScanPlan(HUT_M, drawn_fence_m=shapely.box(-2.5, -4, 9, 4))
bars = st.builds(
    lambda x_m, y_m, width_m, length_m, turn_deg: affinity.rotate(
        shapely.box(x_m, y_m, x_m + width_m, y_m + length_m), turn_deg
    ),
    *(st.floats(1, 12), st.floats(-8, 6), st.floats(0.01, 3), st.floats(0.1, 9), st.floats(0, 180)),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(bars, max_size=4), st.none() | st.tuples(st.floats(3, 12), st.floats(1, 7)), st.floats(1.5, 5))
def test_a_route_keeps_a_metre_from_everything_or_the_plan_is_refused_with_a_place(zones_m, corner_m, standoff_m):
    fence_m = corner_m and shapely.box(-3, -8, 14, 8).difference(shapely.box(*corner_m, 20, 20))
    plan = ScanPlan(HUT_M, standoff_m, 5.0, drawn_fence_m=fence_m, no_fly_m=tuple(zones_m))
    try:
        route_m = check_plan(plan).preview.route_m
    except BadInput as error:
        x_m, y_m = error.detail["place_m"]
        assert abs(x_m) < 20 and abs(y_m) < 20
    else:
        line_m, allowed_m = shapely.LineString(route_m), plan.fence_m.difference(plan.zones_m).difference(HUT_M)
        assert allowed_m.contains(line_m) and allowed_m.boundary.distance(line_m) > 0.9
        assert not route_m[[0, -1]].any() and route_m[:, 2].max() < plan.ceiling_m


def test_a_way_back_along_the_near_side_is_no_detour():
    assert not check_plan(TIGHT).preview.goes_round
    angles_rad = np.linspace(-2.6, 3.2, 60)
    wished_m = resampled(np.column_stack([6 + 4.5 * np.cos(angles_rad), 3.4 * np.sin(angles_rad), [2] * 60]), 0.25)
    assert route(Room(space_with(HUT_M), TIGHT.fence_m, *TIGHT.keep_out_m), wished_m[0], wished_m).barred


def test_a_small_garden_names_the_stand_off_that_fits_and_a_huge_one_is_cut_down():
    [warning] = check_plan(ScanPlan(HUT_M, drawn_fence_m=shapely.box(-2.5, -4.5, 11.2, 9))).warnings
    assert "The fence cuts" in warning and "A stand-off of 2 m would fit" in warning
    huge = check_plan(ScanPlan(HUT_M, drawn_fence_m=shapely.box(-99, -99, 99, 99)))
    assert huge.plan.fence_m.area < 700 and "wider than this flight can use" in huge.notes[-1]


def test_the_report_says_what_a_zone_cost():
    seen = hut_coverage(missed=lambda points_m, normals: normals[:, 1] < -0.5)
    coverage = SimpleNamespace(target=SimpleNamespace(outline=HUT_M, skin=seen), grades=seen.grades)
    [line] = bounds_cost(ScanPlan(HUT_M, no_fly_m=(shapely.box(5, -9, 7, -2),)), coverage)
    assert "A no-fly zone cuts" in line and "right side" in line
    assert "holds 0 % of the walls that face that way, and 100 % of the others" in line
    assert bounds_cost(ScanPlan(HUT_M, no_fly_m=(shapely.box(5, -9, 7, -7),)), coverage) == ()
    [line] = bounds_cost(ScanPlan(affinity.translate(HUT_M, 1.5), no_fly_m=(shapely.box(5, -9, 7, -7),)), coverage)
    assert "1.5 m outside its drawn outline" in line


def test_a_scan_in_an_l_shaped_fence_with_a_zone_on_the_ring():
    fence_m = shapely.Polygon([(-2.5, 7.5), (-2.5, -7), (13, -7), (13, 2.8), (7, 2.8), (7, 7.5)])
    flight = fly("shed", 1, pattern=Pattern.RING, drawn_fence_m=fence_m, no_fly_m=(shapely.box(5, -6.5, 7, -4.5),))
    assert flight.completed, flight.reason
    assert flight.safety.troubles == [] and flight.safety.line_gap_m > 0.9
    assert flight.coverage > 0.7 and flight.home_miss_m < 0.5
