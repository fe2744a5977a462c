"""The MAVLink driver's own rules, on simulated autopilots whose messages the test may change."""

import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mav

from app.drones.interface import CENTRED, DroneState, Move, Sticks, TakeOff
from app.drones.mavlink.flying.rescue import MavlinkRescue
from app.drones.mavlink.locate import locate_on
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.watch import MavlinkWatch
from app.flight.safety.rules import Limits
from app.runtime.unpiloted.diagnosis import diagnose
from app.runtime.unpiloted.findings import first_fault
from app.sim.links.stepped import stepped_drone
from app.sim.options import MAVLINK_MODELS, Model, SimOptions
from tests.drones.flights import Flight

either = pytest.mark.parametrize("model", MAVLINK_MODELS)


def changing(kind, **fields):
    def edit(packet):
        if packet.get_type() == kind:
            vars(packet).update(fields)
        return packet

    return edit


def without(*kinds):
    return lambda packet: None if packet.get_type() in kinds else packet


def rescued(flight, system=None, **order):
    rescue = MavlinkRescue(flight.link, flight.now_s, system)
    while (outcome := rescue.poll(flight.now_s, **order)) is None:
        flight.now_s += 0.05
    return outcome


@pytest.mark.parametrize(
    ("model", "faults", "edit", "cause"),
    [
        (Model.PX4, ["failsafe-off"], None, "NAV_DLL_ACT is 0. Set NAV_DLL_ACT to 2"),
        (Model.ARDUPILOT, ["failsafe-off"], None, "FS_GCS_ENABLE is 0. Set FS_GCS_ENABLE to 1"),
        (Model.ARDUPILOT, [], without("PARAM_VALUE"), "did not give FS_GCS_ENABLE"),
        (Model.ARDUPILOT, [], changing("GPS_RAW_INT", fix_type=2), "no 3D GPS fix"),
        (Model.ARDUPILOT, [], changing("SYS_STATUS", battery_remaining=-1), "does not know its battery"),
        (Model.PX4, [], changing("HEARTBEAT", base_mode=129), "already armed"),
        (Model.ARDUPILOT, [], changing("HEARTBEAT", type=mav.MAV_TYPE_FIXED_WING), "not a PX4 or ArduPilot multi"),
        (Model.ARDUPILOT, [], without("HEARTBEAT"), "No autopilot's heartbeat"),
    ],
)
def test_an_unfit_drone_is_refused_and_sent_no_order(model, faults, edit, cause):
    flight = Flight(model, *faults, edit=edit)
    flight.land()
    assert flight.drone.state is DroneState.UNREACHABLE and cause in flight.drone.failure
    assert not flight.link.orders()


@either
def test_a_refusal_to_arm_gives_the_autopilots_reason(model):
    flight = Flight(model, "arming-denied")
    flight.fly(TakeOff())
    assert "Compass not calibrated" in flight.drone.failure and flight.truth.takeoff_s is None


@either
@pytest.mark.parametrize("doing", ["taking off", "moving", "landing"])
def test_after_a_takeover_nothing_is_ordered_and_telemetry_goes_on(model, doing):
    flight = Flight(model, f"pilot-takeover@{0.5 if doing == 'taking off' else 7}")
    flight.fly(TakeOff())
    if doing == "moving":
        flight.fly(Move((9.0, 0.0, 0.0), 1.0))
    elif doing == "landing":
        flight.run(flight.truth.takeoff_s + 6 - flight.now_s)
        flight.land()
    assert flight.drone.state is DroneState.TAKEN_OVER and "took the drone over" in flight.drone.failure
    since_s = flight.now_s
    flight.drone.begin(TakeOff(), since_s)
    flight.steer(Sticks(1.0, 0.0, 0.0, 0.0), 0.5)
    flight.drone.stop(flight.now_s)
    flight.land()
    flight.run(1.5)
    assert flight.drone.state is DroneState.TAKEN_OVER and flight.now_s - flight.telemetry[-1].stamp_s < 0.3
    assert "took the drone over" in rescued(flight)
    assert not flight.link.orders(since_s) and flight.truth.modes[-1].cause == "pilot"


@either
def test_a_drone_that_cannot_be_heard_is_left_to_its_failsafe(model):
    flight = Flight(model).aloft()
    flight.link.edit = lambda _: None
    flight.run(3.0)
    flight.land()
    assert "left to the autopilot's failsafe" in flight.drone.failure
    assert any(change.cause == "station" for change in flight.truth.modes)
    assert not any(getattr(each, "command", 0) == mav.MAV_CMD_NAV_LAND for each in flight.link.sent())


@pytest.mark.parametrize("cut", [False, True])
def test_a_rescue_brings_down_a_drone_that_is_still_ours(cut):
    flight = Flight(Model.ARDUPILOT).aloft()
    assert rescued(flight, cut=cut) == "The drone was landed where it was."
    assert flight.truth.landed_s and flight.truth.motors_cut == cut


def test_a_rescue_leaves_a_drone_high_over_roofs_to_its_failsafe():
    flight = Flight(Model.ARDUPILOT)
    flight.fly(TakeOff(12.0))
    assert "changed to RTL" in rescued(flight) and flight.truth.modes[-1].cause == "station"


def test_a_rescue_does_not_land_a_named_drone_before_it_knows_its_height():
    flight = Flight(Model.ARDUPILOT).aloft()
    flight.link.edit = without("GLOBAL_POSITION_INT")
    assert "changed to RTL" in rescued(flight, system=1)


def test_a_take_off_that_levels_off_short_is_flown_on_and_a_gimbal_that_strays_is_aimed_again():
    def edit(packet):
        if packet.get_type() == "GLOBAL_POSITION_INT":
            packet.relative_alt = round(0.75 * packet.relative_alt)
        return changing("GIMBAL_DEVICE_ATTITUDE_STATUS", q=[0.97, 0, -0.24, 0])(packet)

    flight = Flight(Model.ARDUPILOT, edit=edit).aloft()
    aims = [each for each in flight.link.sent() if getattr(each, "command", 0) == 1000]
    assert flight.telemetry[-1].height_m > 1.7 and len(aims) > 1


@either
def test_it_flies_with_no_optional_message_and_no_acknowledgement(model):
    optional = "COMMAND_ACK", "EXTENDED_SYS_STATE", "LOCAL_POSITION_NED", "SYS_STATUS", "DISTANCE_SENSOR"
    flight = Flight(model, "no-gimbal", edit=without(*optional), outfit=Outfit(endurance_s=100.0))
    flight.aloft().land()
    assert flight.drone.failure is None and flight.truth.landed_s
    last, fitted = flight.telemetry[-1], flight.drone.capabilities
    assert not (last.airborne or fitted.gimbal) and last.gimbal_down_rad is None and last.range_down_m is None
    assert 1 < 100 - last.battery_pct - (flight.truth.landed_s - flight.truth.takeoff_s) < 9  # It counts while armed.


@either
def test_telemetry_is_east_north_up_and_on_the_earth_and_a_hover_holds_in_wind(model):
    flight = Flight(model, "old-gimbal", "rates-reset@1+1", "breeze", rtk=True, pad_yaw_rad=2.0).aloft()
    flight.drone.aim_camera(math.pi / 2, flight.now_s)
    flight.steer(Sticks(3.0, 0.0, 0.0, 0.0), 4.0)
    last = flight.telemetry[-1]
    position_m, yaw_rad = flight.truth.place_at(last.stamp_s)
    assert last.yaw_rad == pytest.approx(yaw_rad, abs=0.1)
    assert last.velocity_mps == pytest.approx([3 * math.cos(yaw_rad), 3 * math.sin(yaw_rad), 0], abs=0.4)
    fix_m = flight.truth.origin.to_mission(np.array([[last.fix.longitude_deg, last.fix.latitude_deg]]))[0]
    assert fix_m == pytest.approx(position_m[:2], abs=0.5) and last.fix.kind == "rtk fixed" and last.fix.error_m < 0.1
    assert last.range_down_m == pytest.approx(position_m[2], abs=0.3)
    assert last.gimbal_down_rad == pytest.approx(math.pi / 2, abs=0.05)
    flight.steer(CENTRED, 4.0)
    start = flight.place
    flight.run(5.0)
    assert np.linalg.norm(flight.moved_from(start)) < 0.3
    assert sum(each.stamp_s > flight.now_s - 2 for each in flight.telemetry) >= 18


def test_the_ground_check_names_the_failsafe_locates_the_drone_and_orders_nothing():
    flight = Flight(Model.PX4, "failsafe-off")
    watch = MavlinkWatch(flight.link, Outfit(), flight.now_s)
    for tick in range(50):
        watch.poll(flight.now_s + tick / 10)
    findings = diagnose(watch.readings(flight.now_s + 5), Limits(30.0, 25.0), mavlink=True)
    good = {each.name for each in findings if each.verdict == "good"}
    assert good >= {"answer", "stance", "telemetry", "gps", "battery", "camera"}
    assert "Set NAV_DLL_ACT" in first_fault(findings).line and not flight.link.orders()

    drone = stepped_drone("open-field", 2, False, SimOptions(Model.ARDUPILOT, fps=1, pad_m=(3.0, -8.0)))
    fix = locate_on(drone)
    fix_m = drone.truth.origin.to_mission(np.array([[fix.longitude_deg, fix.latitude_deg]]))[0]
    assert math.dist(fix_m, (3.0, -8.0)) < 3 * fix.error_m
