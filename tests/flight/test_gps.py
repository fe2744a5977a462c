"""The simulated autopilot, flown by the real pilot without video."""

import math
from unittest.mock import Mock

import numpy as np
import pytest
import shapely

from app.drones.interface import Failsafe
from app.drones.kinds import mavlink_kind
from app.drones.mavlink.failsafes import PARAMETERS, failsafe_of
from app.drones.mavlink.stacks import ARDUPILOT, PX4
from app.drones.simulated import SIMULATED_ORIGIN
from app.flight.ferry.sortie import Ferry
from app.flight.orders import Orders
from app.flight.pilot import Pilot
from app.flight.safety.failsafe_return import return_fault
from app.flight.safety.rules import Action, Limits
from app.flight.safety.vitals import Vitals
from app.flight.steering.event_handler import StepMode
from app.geometry.geodesy import Origin
from app.geometry.goto_plan import GotoPlan
from app.geometry.scan_plan import ScanPlan
from app.messages import (
    FlightEnded,
    FlightStatus,
    GpsFix,
    OperatorOrder,
    Order,
    Phase,
    PoseEstimate,
    Telemetry,
    VideoPacket,
)
from app.missions.flying.aircraft import aircraft_of
from app.runtime.routes import Node
from app.sim.links.stepped import stepped_drone
from app.sim.options import Model, SimOptions
from benchmarks.no_video.flight import fly
from benchmarks.stepping import Stepper

KIND = mavlink_kind()
AIRCRAFT = aircraft_of(KIND.capabilities)


def flown(plan, tamper=None, driver=KIND.driver, lands=True):
    link = stepped_drone("shed", 1, video=False, options=SimOptions(Model.PX4, fps=5, failsafe_lands=lands))
    timed = Stepper(link, link.truth, {Node.PILOT: Pilot(driver(link), plan)}, 0.1, tamper).run()
    return link.truth, [message for _, message in timed]


def placed_at(x_m):
    return Origin(*SIMULATED_ORIGIN.to_earth(np.array([[x_m, 0.0]]))[0], 90.0, error_m=1.0)


def test_a_ferry_goes_high_and_round_a_zone_and_comes_down_nowhere_that_it_has_not_seen():
    zone_m, region_m = shapely.box(25, -6, 35, 9), shapely.Point(70, 0).buffer(3)
    plan = ScanPlan(region_m, 5.0, None, 16.0, no_fly_m=(zone_m,), aircraft=AIRCRAFT, gps=placed_at(0))
    truth, said = flown(plan, lambda inbox, now_s: [OperatorOrder(Order.RETURN)] if now_s > 80 else inbox)
    path_m = truth.path_m
    away_m = path_m[np.linalg.norm(path_m[:, :2], axis=1) > AIRCRAFT.takeoff_circle_m]
    assert away_m[:, 0].max() > 58
    assert away_m[:, 2].min() > 13
    assert away_m[:, 2].max() < plan.ceiling_m
    assert shapely.distance(zone_m, shapely.points(path_m[:, :2])).min() > 1
    assert math.hypot(*path_m[-1, :2]) < AIRCRAFT.takeoff_circle_m
    assert truth.landed_s
    assert not said[-1].completed
    assert Phase.SCANNING not in {each.phase for each in said if isinstance(each, FlightStatus)}


def test_a_ferried_drone_that_can_get_no_further_lands_at_home():
    class Fenced:
        """An autopilot whose own fence takes the forward speed away."""

        def __init__(self, link):
            self._driver, self._truth = KIND.driver(link), link.truth

        def __getattr__(self, name):
            return getattr(self._driver, name)

        def steer(self, sticks, now_s):
            is_barred = sticks.forward_mps > 0 and self._truth.place_at(now_s)[0][0] > 8
            self._driver.steer(sticks._replace(forward_mps=0.0) if is_barred else sticks, now_s)

    truth, said = flown(ScanPlan(shapely.Point(70, 0).buffer(3), 5.0, None, 15.0, aircraft=AIRCRAFT), driver=Fenced)
    assert truth.path_m[:, 0].max() > 8
    assert math.hypot(*truth.path_m[-1, :2]) < AIRCRAFT.takeoff_circle_m
    assert "no headway" in said[-1].reason


def test_a_drone_that_was_moved_since_its_plan_was_placed_stays_down():
    truth, said = flown(ScanPlan(shapely.Point(9, 0).buffer(2), 5.0, aircraft=AIRCRAFT, gps=placed_at(20)))
    assert truth.takeoff_s is None
    assert isinstance(said[-1], FlightEnded)
    assert "from this job's take-off point" in said[-1].reason


def test_a_drone_whose_failsafe_would_top_the_ceiling_stays_down():
    truth, said = flown(ScanPlan(shapely.Point(9, 0).buffer(2), 5.0, ceiling_m=20.0, aircraft=AIRCRAFT), lands=False)
    assert truth.takeoff_s is None and "climbs to 30 m, above the ceiling of 20 m" in said[-1].reason


@pytest.mark.parametrize(
    ("bounds", "is_refused"),
    [
        ({}, False),
        ({"drawn_fence_m": shapely.box(-5, -5, 35, 5)}, False),
        ({"drawn_fence_m": shapely.box(-5, -9, 35, 9).difference(shapely.box(10, -2, 12, 20))}, True),
        ({"no_fly_m": (shapely.box(10, 3, 12, 5),)}, True),
        ({"no_fly_m": (shapely.box(35, -1, 60, 1),)}, False),  # Nothing lies behind it.
    ],
)
def test_a_return_is_refused_only_if_a_drawn_line_may_lie_on_its_way(bounds, is_refused):
    plan = GotoPlan((30.0, 0.0, 2.0), ceiling_m=30.0, aircraft=AIRCRAFT, **bounds)
    assert bool(return_fault(Failsafe("return", 5, 30), plan)) == is_refused


@pytest.mark.parametrize(
    ("stack", "name", "returns", "lands"),
    [
        (ARDUPILOT, "BATT_FS_LOW_ACT", 2, 1),
        (ARDUPILOT, "BATT_FS_CRT_ACT", 3, 1),
        (ARDUPILOT, "FS_THR_ENABLE", 1, 3),
        (PX4, "COM_LOW_BAT_ACT", 3, 2),
        (PX4, "NAV_RCL_ACT", 2, 3),
        (PX4, "COM_OBL_ACT", 2, 0),
    ],
)
def test_a_return_for_the_battery_or_the_remote_control_must_keep_the_bounds_too(stack, name, returns, lands):
    def fault(value, ceiling_m=30.0, **bounds):
        values = {"FS_GCS_ENABLE": 5, "RTL_ALT": 1500, "NAV_DLL_ACT": 3, "RTL_RETURN_ALT": 15, name: value}
        plan = GotoPlan((30.0, 0.0, 2.0), ceiling_m=ceiling_m, aircraft=AIRCRAFT, **bounds)
        return return_fault(failsafe_of(stack, {each: values[each] for each in {*values} & {*PARAMETERS[stack]}}), plan)

    zones_m = (shapely.box(14, -1, 16, 1),)
    assert fault(returns, no_fly_m=zones_m).endswith(f"make it land instead: set {name} to {lands}")
    assert "above the ceiling of 10 m" in fault(returns, ceiling_m=10.0)
    assert fault(returns) is None and fault(lands, 10.0, no_fly_m=zones_m) is None


@pytest.mark.parametrize(("battery_pct", "action"), [(28, Action.HOLD), (18, Action.RETURN)])
def test_a_hold_on_the_ferry_ends_while_the_battery_can_still_bring_it_home(battery_pct, action):
    plan = ScanPlan(shapely.Point(70, 0).buffer(3), 5.0, None, 30.0, aircraft=AIRCRAFT)
    fix, vitals = GpsFix(9.42, 48.37, 740.0, 90.0, 1.0, "3d"), Vitals(Limits.of(plan))
    aloft = Telemetry(0.0, 0.0, 0.0, 0.0, (0, 0, 0), None, 29.0, battery_pct, 0.0, True, fix=fix)
    for message in (aloft, VideoPacket(0.0, 0, b"")):
        vitals.note(message)
    ferry = Ferry(Mock(), plan, StepMode.SMOOTH, vitals, aloft, 0.0, resumed=False, manual=False)
    ferry.fly(Orders(hold="The operator asked"), 0.0)
    assert ferry.decision.action is action


def test_gps_brings_it_home_when_tracking_is_lost_for_good():
    def blinded(inbox, now_s):
        return [each for each in inbox if now_s < 32 or not isinstance(each, PoseEstimate)]

    options = SimOptions(Model.ARDUPILOT, fps=10, failsafe_lands=True)
    flight = fly("shed", 1, options=options, tamper=blinded, kill={Node.MAPPER: 32, Node.PLANNER: 32}, ceiling_m=8.0)
    assert np.linalg.norm(flight.truth.path_m[:, :2], axis=1).max() > 4
    assert not flight.safety.troubles
    assert flight.home_miss_m < 1.5
    assert "short of home" not in flight.reason
