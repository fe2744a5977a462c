import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.geometry.aircraft import with_gps
from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.geometry.scan_plan import ScanPlan
from app.planning.orbit.policy import GeometricPolicy
from app.planning.scan.aim import tilts_rad
from app.planning.scan.known import Known
from app.planning.scan.patterns import Pattern
from app.planning.scan.ring_heights import ring_heights_m
from app.planning.scan.tours import tour_for
from tests.planning.worlds import HUT_HEIGHT_M, HUT_M, PLAN, hut_coverage, space_with

GIMBALLED = with_gps(Camera.centred(960, 720, 690.0), 0.0, gimbal=True)
GPS_PLAN = ScanPlan(PLAN.region_m, 5.0, ceiling_m=30.0, aircraft=GIMBALLED)
KNOWN = Known(GPS_PLAN, space_with(HUT_M), None, hut_coverage())


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(2.5, 6.0), st.floats(0.3, 6.0))
def test_from_above_the_roof_is_in_the_picture(gap_m, over_m):
    position_m = np.array([4.5 - gap_m, 0.0, HUT_HEIGHT_M + over_m])
    pose = level_camera(position_m, 0.0, float(tilts_rad(KNOWN, position_m[None])[0]))
    roof_m = np.array([[4.5, 0.0, HUT_HEIGHT_M], [5.5, 0.0, HUT_HEIGHT_M]])
    assert GIMBALLED.camera.contains(GIMBALLED.camera.project(pose.inverse().apply(roof_m))).all()


def test_a_gimbal_looks_down_on_a_house_from_its_last_ring():
    first_m, *_, last_m = ring_heights_m(7.7, 5.0, 18.0, GIMBALLED)
    assert first_m < 3
    assert last_m > 7.7 + 2


@pytest.mark.parametrize(("aside_rad", "second"), [(0.0, "Ring 2, 5.0 m up"), (-1.3, "Ring 2, 3.3 m up")])
def test_a_first_ring_that_looked_along_its_way_is_flown_again(aside_rad, second):
    angles_rad = np.linspace(math.pi, 3 * math.pi, 60)
    views = [(6 + 6.3 * math.cos(each), 6.3 * math.sin(each), 2.5, each - math.pi + aside_rad) for each in angles_rad]
    known = Known(GPS_PLAN, space_with(HUT_M), None, hut_coverage(lambda points_m, _: points_m[:, 2] < 1, views))
    tour, at_m = tour_for(Pattern.ADAPTIVE, GeometricPolicy()), np.array([-0.4, 0.0, 2.5])
    assert tour.next_leg(known, at_m).course(known, at_m) is None
    assert tour.next_leg(known, at_m).course(known, at_m).doing == second


def test_with_no_gimbal_answering_the_camera_is_taken_as_it_is_mounted():
    known = Known(GPS_PLAN, space_with(HUT_M), None, hut_coverage(views=[(0.0, 0.0, 2.0, 0.0)]), gimbal_answers=False)
    assert tilts_rad(known, np.array([[0.0, 0.0, 9.0]])) == pytest.approx(math.radians(12), abs=0.01)


def test_a_bigger_drone_has_less_room():
    small, place_m = Known(PLAN, space_with(HUT_M), None, None), np.array([[3.0, 0.0, 2.0]])
    assert small.room.free_m(place_m) - KNOWN.room.free_m(place_m) == pytest.approx(GIMBALLED.bulk_m)
