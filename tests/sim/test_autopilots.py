"""The simulated PX4 and ArduPilot against the rules that their manuals give."""

import cmath
import math
import struct

import numpy as np
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from app.drones.simulated import SIMULATED_ORIGIN
from app.sim.options import MAVLINK_MODELS, Model
from app.sim.truth import Truth
from tests.sim.station import (
    ARM,
    INTERVAL,
    LAND,
    NAN,
    POSITION,
    POSITION_YAW,
    SET_MODE,
    TAKE_OFF,
    VELOCITY,
    VELOCITY_YAW_RATE,
    Station,
)

both = pytest.mark.parametrize("model", MAVLINK_MODELS)


def test_ardupilot_sends_only_heartbeats_until_asked_and_the_first_is_not_its_own():
    station = Station(Model.ARDUPILOT, "rates-reset@0").wait(3)
    assert {message.get_type() for message in station.heard} == {"HEARTBEAT"}
    assert [(m.get_srcComponent(), m.autopilot) for m in station.heard[:3]] == [(100, 8), (154, 8), (1, 3)]
    assert station.command(INTERVAL, 30, 50_000) == 0 and station.command(INTERVAL, 9999, 50_000) == 2
    assert len(station.wait(2).all("ATTITUDE")) == pytest.approx(44, abs=3)
    count = len(station.take_off().all("ATTITUDE"))
    assert len(station.wait(1).all("ATTITUDE")) == count


def test_each_stack_encodes_an_integer_parameter_its_own_way():
    px4 = Station(Model.PX4).parameter("NAV_DLL_ACT")
    assert struct.unpack("<i", struct.pack("<f", px4.param_value)) == (2,)
    assert Station(Model.ARDUPILOT).parameter("FS_GCS_ENABLE").param_value == 1
    assert Station(Model.ARDUPILOT, "failsafe-off").parameter("FS_GCS_ENABLE").param_value == 0
    assert Station(Model.ARDUPILOT).parameter("NAV_DLL_ACT") is None


def test_ardupilot_wants_guided_then_arming_then_an_undisturbed_take_off():
    station = Station(Model.ARDUPILOT)
    assert station.command(SET_MODE, 1, 4) == 0 and station.command(ARM, 1) == 4
    assert "Need Position" in station.texts
    assert station.wait(2).command(TAKE_OFF, 0, 0, 0, 0, 0, 0, 5) == 4
    assert station.command(ARM, 1) == station.command(TAKE_OFF, 0, 0, 0, 0, 0, 0, 5) == 0
    assert station.aim(VELOCITY, velocity=(0, 0, -1)).wait(9).is_armed
    assert not station.wait(1.5).is_armed and station.truth.takeoff_s is None


def test_px4_wants_set_points_before_offboard_and_a_take_off_above_the_sea():
    station = Station(Model.PX4).wait(2.1)
    assert station.command(ARM, 1) == station.command(TAKE_OFF, 0, 0, 0, NAN, NAN, NAN, 5) == 0
    assert "Already higher" in station.wait(3).texts and station.truth.takeoff_s is None
    assert station.aim(VELOCITY, velocity=(0, 0, -1)).wait(0.5).command(SET_MODE, 1, 6) == 1
    assert station.wait(0.6).command(SET_MODE, 1, 6) == 0
    assert station.wait(4).position_m[2] > 3
    assert station.ask("HEARTBEAT").custom_mode == 6 << 16


@both
def test_it_flies_north_east_down_from_an_origin_that_is_not_home_and_lands(model):
    station = Station(model, rtk=True).take_off(5)
    start = station.ask("LOCAL_POSITION_NED")
    assert math.hypot(start.x, start.y) > 2 and station.position_m == pytest.approx((0, 0, 5), abs=0.25)
    station.aim(POSITION_YAW, (start.x + 6, start.y - 3, start.z - 2), yaw=0).wait(9)
    assert station.position_m == pytest.approx((-3, 6, 7), abs=0.3)
    assert math.degrees(station.truth.track[-1][4]) == pytest.approx(90, abs=4)
    fix = station.ask("GLOBAL_POSITION_INT")
    place_m = SIMULATED_ORIGIN.to_mission(np.array([[fix.lon, fix.lat]]) / 1e7)[0]
    assert (*place_m, fix.alt / 1000 - SIMULATED_ORIGIN.altitude_m) == pytest.approx(station.position_m, abs=0.1)
    assert station.ask("DISTANCE_SENSOR").current_distance == pytest.approx(700, abs=30)
    assert station.command(ARM, 0) != 0 and station.command(LAND) == 0
    assert not station.wait(19).is_armed and station.ask("EXTENDED_SYS_STATE").landed_state == 1
    assert not station.truth.collided and not station.truth.motors_cut


@both
def test_a_body_velocity_turns_with_the_nose_and_half_a_mask_is_not_obeyed(model):
    station = Station(model, rtk=True, pad_yaw_rad=1.0).take_off()
    station.aim(VELOCITY_YAW_RATE, velocity=(2, 0, 0), frame=8).wait(4)
    assert cmath.phase(complex(*station.position_m[:2])) == pytest.approx(1.0, abs=0.1)
    before_m = station.aim(VELOCITY | 8, velocity=(0, 9, 0)).wait(4).position_m
    assert station.wait(1).position_m == pytest.approx(before_m, abs=0.2)


def test_an_offset_moves_ardupilots_target_each_time_and_a_position_is_flown_to_unrepeated():
    station = Station(Model.ARDUPILOT, rtk=True).take_off()
    station.aim(POSITION, (2, 0, 0), frame=7).wait(5).set_point = None
    sent_m = station.position_m[1]
    assert sent_m > 4 and station.wait(6).position_m[1] == pytest.approx(sent_m + 2, abs=0.3)


@pytest.mark.parametrize(
    ("model", "coast_m", "modes"),
    [
        (Model.ARDUPILOT, 6.0, [("RTL", "station")]),
        (Model.PX4, 2.0, [("LOITER", "set-points"), ("RTL", "station"), ("LOITER", "autopilot")]),
    ],
)
def test_with_the_link_lost_it_coasts_for_its_timeout_and_then_comes_home(model, coast_m, modes):
    station = Station(model, "link-outage@9", rtk=True).take_off(3).aim(VELOCITY, velocity=(2, 0, 0))
    station.wait(55)
    truth, lost_s = station.truth, station.truth.takeoff_s + 9
    assert truth.path_m[:, 1].max() - truth.place_at(lost_s)[0][1] == pytest.approx(coast_m + 0.8, abs=0.7)
    assert [change[1:] for change in truth.modes if change.time_s > lost_s] == modes
    assert truth.path_m[:, 2].max() > 14
    assert station.wait(15).position_m == pytest.approx((0, 0, 0), abs=0.3) and not truth.struck_ground


@both
def test_with_the_failsafe_off_it_hangs_there(model):
    station = Station(model, "failsafe-off", "link-outage@6").take_off(3).wait(15)
    assert station.position_m[2] > 2 and station.mode[0] in ("GUIDED", "POSCTL")


@both
@pytest.mark.parametrize(
    ("fault", "seconds", "cause"),
    [("pilot-takeover@8", 3, "pilot"), ("gps-loss@6", 8, "position"), ("battery-sag@6", 11, "battery")],
)
def test_a_pilot_or_a_failsafe_takes_it_and_set_points_no_longer_count(model, fault, seconds, cause):
    station = Station(model, fault, battery_pct=16).take_off(5).aim(VELOCITY).wait(seconds + 1)
    assert station.mode[1] == cause
    before_m = station.position_m
    assert np.abs(station.aim(VELOCITY, velocity=(9, 0, 0)).wait(2).position_m - before_m)[:2].max() < 1.5


def test_a_gps_glitch_moves_the_drone_and_not_its_report():
    station = Station(Model.ARDUPILOT, "gps-glitch@6").take_off()
    before = station.ask("LOCAL_POSITION_NED")
    after = station.wait(14).ask("LOCAL_POSITION_NED")
    assert math.dist((before.x, before.y), (after.x, after.y)) < 1 and math.hypot(*station.position_m[:2]) > 10


def test_a_forced_disarm_drops_it_and_a_refusal_says_why():
    station = Station(Model.PX4).take_off()
    assert station.command(ARM, 0, 21196) == 0
    assert station.wait(2).position_m[2] < 0.1 and station.truth.motors_cut
    denied = Station(Model.PX4, "arming-denied").wait(2.1)
    assert denied.command(ARM, 1) == 1 and "Compass" in denied.texts


def test_a_command_whose_acknowledgement_is_lost_has_still_run():
    station = Station(Model.ARDUPILOT, "lost-reply")
    assert station.command(SET_MODE, 1, 4) is None and station.mode == ("GUIDED", "command")


def test_the_gps_is_off_by_about_what_it_states_and_the_battery_lasts_twenty_minutes(tmp_path):
    errors_m = [Station(Model.PX4, seed=seed).wait(3.1).truth.gps_error_m for seed in range(8)]
    assert 0.9 < math.sqrt(np.mean(np.square(errors_m))) < 2.2
    station = Station(Model.ARDUPILOT, rtk=True, pad_m=(3.0, -4.0)).take_off()
    before = station.ask("BATTERY_STATUS").current_consumed
    assert 5000 / (station.wait(12).ask("BATTERY_STATUS").current_consumed - before) / 5 == pytest.approx(20, abs=1.5)
    assert station.ask("GPS_RAW_INT").fix_type == 6 and station.truth.gps_error_m < 0.06
    station.truth.save(tmp_path / "truth.json")
    loaded = Truth.load(tmp_path / "truth.json")
    assert (loaded.modes, loaded.unit, loaded.origin) == (station.truth.modes, station.truth.unit, SIMULATED_ORIGIN)


def down_deg(station):
    return math.degrees(math.asin(-station.wait(3).truth.pictures[-1].mission_from_camera.rotation[2, 2]))


def test_the_gimbal_must_be_claimed_and_then_holds_the_camera_steady_as_the_drone_leans():
    station = Station(Model.ARDUPILOT).take_off()
    assert station.command(1000, -60, 0, NAN, NAN) == mav.MAV_RESULT_DENIED
    assert station.command(1001, -2, -2, -1, -1) == station.command(1000, -60, 0, NAN, NAN) == 0
    assert down_deg(station.aim(VELOCITY, velocity=(0, 9, 0))) == pytest.approx(60, abs=1)
    assert station.ask("ATTITUDE").pitch < -0.2
    w, _, y, _ = station.ask("GIMBAL_DEVICE_ATTITUDE_STATUS").q
    assert math.degrees(2 * math.atan2(y, w)) == pytest.approx(-60, abs=0.1)


@pytest.mark.parametrize(("fault", "result", "expected_deg"), [("old-gimbal", 0, 45), ("no-gimbal", 3, 0)])
def test_an_old_gimbal_takes_only_the_old_command(fault, result, expected_deg):
    station = Station(Model.PX4, fault)
    assert station.command(1001, -2, -2) == mav.MAV_RESULT_UNSUPPORTED
    assert station.command(205, -45, 0, 0, 0, 0, 0, 2) == result
    assert down_deg(station) == pytest.approx(expected_deg, abs=1)


@both
@pytest.mark.parametrize("value", [NAN, math.inf, -1e30, 0.5])
def test_no_number_breaks_it(model, value):
    station = Station(model).take_off(2)
    for number in (SET_MODE, ARM, INTERVAL, 512, 1001, 1000, 205):
        assert station.command(number, *[value] * 7) is not None
    station.command(INTERVAL, 30, value)
    station.aim(0, (value,) * 3, (value,) * 3, value, value).wait(0.5)
    station.command(TAKE_OFF, *[value] * 7)
    station.link.send(bytes(range(253)), station.now_s)
    assert np.isfinite(station.wait(0.5).position_m).all()
