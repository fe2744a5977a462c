import itertools
import math

import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

from app.drones.interface import Failsafe
from app.drones.kinds import TELLO_KIND, mavlink_kind
from app.errors import BadInput
from app.flight.fleet.berths import APART_M, LAYER_GAP_M, PADS_APART_M, Pad, assign_berths
from app.flight.fleet.drain import Drain
from app.flight.fleet.fairway import Fairway
from app.flight.fleet.vetting import failsafe_fault
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import SurveyPlan
from app.messages import GpsFix
from app.missions.fleet.stages import pads_of
from app.missions.flying.open_drones import Reached

AREA_M, ZONE_M = shapely.box(-100, -100, 100, 100), shapely.box(40, -20, 60, 20)
PLAN = SurveyPlan(AREA_M, 600.0, no_fly_m=(ZONE_M,))
FRAME = Takeoff(179.9999, -35.0, heading_deg=30.0)
spots = st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2)), min_size=2, max_size=10, unique=True)


def pads_at(spots, yaw_rad=None):
    return [Pad(drone, (PADS_APART_M * x, PADS_APART_M * y), yaw_rad) for drone, (x, y) in enumerate(spots, start=1)]


@given(spots, st.floats(-90, 90), st.floats(-90, 90))
def test_each_has_its_own_layer_and_a_way_home_past_the_zone_and_the_other_pads(spots, x_m, y_m):
    berths = assign_berths(PLAN, pads_at(spots))
    assert np.diff([berth.height_m for berth in berths]).tolist() == [LAYER_GAP_M] * (len(spots) - 1)
    berth, start_m = berths[0], complex(x_m, y_m)
    assume(not shapely.union_all([ZONE_M, *berth.keep_out_m]).intersects(shapely.Point(x_m, y_m).buffer(0.1)))
    way_m = [start_m, *Fairway(PLAN, berth).way_m(start_m, complex(*berth.pad.place_m))]
    line_m = shapely.LineString([(each.real, each.imag) for each in way_m])
    assert not line_m.intersects(ZONE_M)
    assert all(line_m.distance(shapely.Point(other.pad.place_m)) > 0.7 for other in berths[1:])


@given(spots, st.floats(-15, 15), st.floats(-15, 15))
def test_tellos_whose_headings_are_wrong_still_keep_apart_in_their_territories(spots, one_deg, other_deg):
    for pair in itertools.combinations(assign_berths(PLAN, pads_at(spots[:3], yaw_rad=0.0)), 2):
        errors_deg = zip(pair, (one_deg, other_deg), strict=True)
        one_m, other_m = (shapely.affinity.rotate(each.territory_m, deg, each.pad.place_m) for each, deg in errors_deg)
        assert one_m.distance(other_m) >= APART_M + 1  # Each pad may also be half a metre off.


@pytest.mark.parametrize(
    ("places_m", "ceiling_m", "words"),
    [
        ([(0, 0), (0, 3)], 120, "stand 3.0 m apart"),
        ([(0, 0), (0, 8)], 35, "up to 38 m"),
        ([(50, 0)], 120, "no-fly zone"),
        ([(0, 500)], 120, "outside the fence"),
    ],
)
def test_pads_that_will_not_do_are_refused(places_m, ceiling_m, words):
    plan = SurveyPlan(AREA_M, 600.0, ceiling_m=ceiling_m, no_fly_m=(ZONE_M,))
    with pytest.raises(BadInput, match=words):
        assign_berths(plan, [Pad(drone, place_m) for drone, place_m in enumerate(places_m, start=1)])


def standing(drone, y_m, altitude_m=100.0, kind="3d"):
    longitude_deg, latitude_deg = FRAME.to_earth(np.array([[0.0, y_m]]))[0]
    fix = GpsFix(longitude_deg, latitude_deg, altitude_m, 0.0, 1.5 if kind == "3d" else 0.02, kind)
    return Reached(mavlink_kind(), None, drone, fix)


def test_pads_come_from_gps_or_from_the_drawn_points_and_must_be_on_one_level():
    west = Takeoff(FRAME.longitude_deg, FRAME.latitude_deg, heading_deg=300.0)
    copter, tello = pads_of([standing(1, 9), Reached(TELLO_KIND, None, 2)], FRAME, [west])
    assert copter.place_m == pytest.approx((0, 9), abs=1e-6) and copter.yaw_rad is None
    assert tello.yaw_rad % math.tau == pytest.approx(math.pi / 2)
    assert len(pads_of([standing(1, 0, kind="rtk fixed"), standing(2, 90, kind="rtk fixed")], FRAME)) == 2
    for other, words in ((standing(2, 8, 109.0), "9.0 m above"), (standing(2, 90), "one group")):
        with pytest.raises(BadInput, match=words):
            pads_of([standing(1, 0), other], FRAME)


@pytest.mark.parametrize(
    ("failsafe", "bounds", "is_alone", "words"),
    [
        (Failsafe("hold", 5), {}, False, "within 15 s"),
        (Failsafe("return", 60, 30), {}, False, "within 15 s"),
        (Failsafe("return", 5, 30), {}, False, None),
        (Failsafe("return", 5, 31), {}, False, "above its layer of 30 m"),
        (Failsafe("return", 60, 31), {}, True, None),
        (Failsafe("return", 5, 60), {"ceiling_m": 40}, True, "above the ceiling"),
        (Failsafe("return", 5), {}, True, "did not give its return height"),
        (Failsafe("return", 5, 30), {"no_fly_m": (ZONE_M,)}, True, "NAV_DLL_ACT to 3"),
        (Failsafe("return", 5, 30), {"no_fly_m": (shapely.box(120, 0, 130, 9),)}, True, None),
        (Failsafe("return", 5, 30), {"drawn_fence_m": AREA_M.difference(shapely.box(9, 9, 20, 200))}, True, "fence"),
        (Failsafe("land", 5, 60), {"no_fly_m": (ZONE_M,)}, False, None),
    ],
)
def test_a_failsafe_that_lingers_or_breaks_the_bounds_is_refused(failsafe, bounds, is_alone, words):
    plan = SurveyPlan(AREA_M, 600.0, **bounds)
    fault = failsafe_fault(failsafe, plan, *assign_berths(plan, pads_at([(0, 0)])), is_alone=is_alone)
    assert words in fault if words else fault is None


def test_the_drain_is_learnt_and_a_failing_battery_shows_within_seconds():
    drain = Drain(0.11)
    for flown_s in range(600):
        drain.read(round(100 - 0.05 * flown_s), flown_s)
    assert drain.pct_per_s == pytest.approx(0.05, abs=0.01)
    for flown_s in range(600, 612):
        drain.read(670 - flown_s, flown_s)
    assert drain.pct_per_s > 0.5
