import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.drones.interface import CENTRED, DroneState, Move, Sticks, TakeOff, Turn
from app.drones.tello.commands import command_for
from app.sim.faults.catalogue import Fault
from app.sim.links.stepped import SteppedTello
from app.sim.options import TELLO_MODELS, Model, SimOptions
from tests.drones.fakes import Bench, ScriptedLink, hovering

FORWARD = Move((1.0, 0.0, 0.0), 0.5)
GO = "go 100 0 0 50"


def test_the_handshake_survives_a_phone_packet_and_a_lost_reply():
    bench = Bench(ScriptedLink())
    del bench.link.answers["command"]
    bench.link.post("reply", b"\xcc\x18\x01\xb9", 0.05)
    bench.run(1.5)
    bench.link.answers["command"] = "ok"
    bench.run_while(DroneState.CONNECTING)
    assert bench.drone.state is DroneState.READY
    assert bench.link.sent == ["command"] * 3 + ["sdk?", "hardware?", "streamoff", "streamon"]


@pytest.mark.parametrize(
    ("answers", "state", "words"),
    [
        ({}, None, "does not answer"),
        ({"command": "unactive"}, None, "phone app"),
        ({"command": "ok", "sdk?": "20", "streamoff": "ok", "streamon": "ok"}, None, "firewall"),
        ({"command": "ok", "sdk?": "error", "streamoff": "error", "streamon": "unknown command"}, {}, "firmware"),
    ],
)
def test_a_failed_handshake_soon_names_its_cause(answers, state, words):
    bench = Bench(ScriptedLink())
    bench.link.answers, bench.link.state = answers, state
    assert bench.run_while(DroneState.CONNECTING) < 7
    assert bench.drone.state is DroneState.UNREACHABLE
    assert words in bench.drone.failure


def test_a_hovering_drone_is_kept_alive_and_a_moving_one_is_left_alone():
    bench = hovering()
    bench.run(20)
    assert set(bench.link.sent) == {"rc 0 0 0 0"} and len(bench.link.sent) >= 4
    bench.link.sent.clear()
    bench.link.reply("ok", bench.now_s + 10)
    assert bench.fly(Move((4.5, 0, 0), 0.5)) == pytest.approx(10, abs=0.1)
    assert bench.link.sent == ["go 450 0 0 50"] and bench.drone.failure is None


def test_sticks_are_repeated_and_centred_when_nobody_renews_them():
    bench = hovering()
    bench.drone.steer(Sticks(0.13, 0.26, -0.3, math.radians(110)), bench.now_s)
    bench.run(2)
    assert bench.link.sent[:2] == ["rc -20 10 -30 -100"] * 2
    assert bench.link.sent[-4:] == ["rc 0 0 0 0"] * 4


@pytest.mark.parametrize(("sdk", "first"), [("30", ["stop"]), ("unknown command", [])])
def test_land_is_sent_at_once_from_the_sticks(sdk, first):
    bench = hovering(sdk)
    bench.link.state["vgx"] = 5
    bench.drone.steer(CENTRED._replace(forward_mps=0.5), bench.now_s)
    bench.run(0.2)
    bench.drone.land(bench.now_s)
    assert bench.link.sent[1:] == [*first, "rc 0 0 0 0", "land"]


def test_the_forward_range_and_its_stray_replies_never_end_a_move():
    bench = Bench(ScriptedLink())
    bench.link.answers |= {"hardware?": "RMTT", "EXT tof?": "tof 8190"}
    bench.link.state, bench.link.motors_on = {"tof": 80}, True
    bench.run(2)
    assert bench.drone.range_ahead is None
    bench.link.answers["EXT tof?"] = "tof 481"
    for after_s, stray in ((0.5, "unknown command: keepalive"), (1.0, "f#ot? 18"), (3.2, "ok")):
        bench.link.reply(stray, bench.now_s + after_s)
    assert bench.fly(FORWARD) == pytest.approx(3.2, abs=0.1)
    assert bench.drone.failure is None and bench.drone.range_ahead.range_m == 0.481


def test_a_tt_without_its_kit_is_asked_for_the_range_only_once():
    bench = Bench(ScriptedLink())
    bench.link.answers |= {"hardware?": "RMTT", "EXT tof?": "unknown command: EXT"}
    bench.link.state, bench.link.motors_on = {"tof": 80}, True
    bench.run(5)
    assert bench.drone.state is DroneState.READY and bench.link.sent.count("EXT tof?") == 1


def test_a_move_that_telemetry_shows_flown_needs_no_reply():
    bench = hovering()
    bench.drone.begin(FORWARD, bench.now_s)
    bench.link.state["vgx"] = 4
    bench.run(2.8)
    bench.link.state["vgx"] = 0
    assert bench.run_while(DroneState.BUSY) < 1 and bench.drone.failure is None


def test_a_move_with_no_reply_fails_and_is_not_sent_again():
    bench = hovering()
    bench.fly(FORWARD)
    assert "did not confirm" in bench.drone.failure
    assert bench.link.sent == [GO]


def test_a_late_ok_does_not_end_the_next_move():
    bench = hovering()
    bench.fly(FORWARD)
    bench.link.state["vgx"] = 4
    bench.link.reply("ok", bench.now_s + 0.5)
    bench.link.reply("forced stop", bench.now_s + 1.0)
    bench.link.reply("ok", bench.now_s + 3.2)
    assert bench.fly(FORWARD) == pytest.approx(3.2, abs=0.1)
    assert bench.drone.failure is None


def test_after_a_lost_reply_the_next_ok_counts_once_the_drone_is_at_rest():
    bench = hovering()
    bench.fly(FORWARD)
    bench.link.reply("ok", bench.now_s + 3.2)
    assert bench.fly(FORWARD) == pytest.approx(3.2, abs=0.1)
    assert bench.drone.failure is None


def test_a_move_refused_as_busy_is_tried_again():
    bench = hovering()
    bench.link.reply("error Not joystick", bench.now_s + 0.03)
    bench.link.reply("ok", bench.now_s + 3.5)
    bench.fly(FORWARD)
    assert bench.link.sent == [GO, GO] and bench.drone.failure is None


def test_a_refusal_that_may_be_a_stray_never_repeats_a_move():
    bench = hovering()
    bench.link.reply("error Not joystick", bench.now_s + 1.5)
    bench.fly(FORWARD)
    assert bench.link.sent == [GO] and "busy" in bench.drone.failure


@pytest.mark.parametrize(
    ("reply", "words"),
    [("error No valid imu", "light"), ("out of range", "firmware"), ("error Auto land", "battery")],
)
def test_a_refusal_is_explained(reply, words):
    bench = hovering()
    bench.link.answers[GO] = reply
    bench.fly(FORWARD)
    assert words in bench.drone.failure and bench.link.sent == [GO]


@pytest.mark.parametrize("reply", ["ok", "error", None])
@pytest.mark.parametrize("rises", [True, False])
def test_telemetry_decides_whether_it_took_off(reply, rises):
    bench = Bench(ScriptedLink())
    bench.run(1)
    if reply:
        bench.link.answers["takeoff"] = reply
    bench.drone.begin(TakeOff(), bench.now_s)
    bench.run(1.5)
    if rises:
        bench.link.state, bench.link.motors_on = {"tof": 80}, True
    bench.run_while(DroneState.BUSY)
    assert (bench.drone.failure is None) == rises
    assert bench.link.sent.count("takeoff") == (1 if reply or rises else 3)


def test_land_insists_until_telemetry_shows_the_drone_down():
    bench = hovering()
    bench.link.answers["land"] = "ok"
    bench.drone.land(bench.now_s)
    bench.run(8)
    assert bench.drone.state is DroneState.LANDING and bench.link.sent.count("land") >= 5
    bench.link.state, bench.link.motors_on = {"tof": 33}, False
    assert bench.run_while(DroneState.LANDING) < 4
    assert bench.drone.failure is None


@pytest.mark.parametrize(("reply", "longest_s"), [("error Motor stop", 10), ("error", 27)])
def test_a_drone_held_in_the_hand_does_not_land_for_ever(reply, longest_s):
    bench = Bench(ScriptedLink())
    bench.link.state, bench.link.answers["land"] = {"tof": 120}, reply
    bench.run(1)
    bench.drone.land(bench.now_s)
    assert bench.run_while(DroneState.LANDING) < longest_s


def test_a_flying_drone_that_refuses_to_land_is_told_again():
    bench = hovering()
    bench.link.answers["land"] = "error"
    bench.drone.land(bench.now_s)
    bench.run(40)
    assert bench.drone.state is DroneState.LANDING and bench.link.sent.count("land") >= 35


def test_a_landing_that_was_never_seen_says_so():
    bench = hovering()
    bench.link.state = None
    bench.drone.land(bench.now_s)
    assert bench.run_while(DroneState.LANDING) > 20
    assert "not seen" in bench.drone.failure


def test_stalled_video_is_restarted_between_moves():
    bench = hovering()
    bench.link.video_on = False
    bench.link.reply("ok", bench.now_s + 5)
    bench.fly(FORWARD)
    assert bench.link.sent == [GO]
    bench.run(0.03)
    bench.drone.begin(Turn(1.0), bench.now_s)
    bench.run(0.5)
    assert bench.link.sent == [GO, "command", "streamoff", "streamon", "ccw 57"]
    assert bench.drone.state is DroneState.BUSY


@pytest.mark.parametrize(
    "manoeuvre", [Move((0.2, 0.2, 0), 0.5), Move((6, 0, 0), 1), Move((math.nan, 1, 0), 1), Turn(7)]
)
def test_what_a_tello_cannot_fly_is_not_sent(manoeuvre):
    bench = hovering()
    bench.fly(manoeuvre)
    assert bench.link.sent == [] and "cannot fly" in bench.drone.failure


@given(st.tuples(st.floats(0.21, 5), st.floats(-5, 5), st.floats(-5, 5)), st.floats(0, 5))
def test_every_move_is_in_range_and_ends_before_the_drone_would_land_by_itself(offset_m, speed_mps):
    *offset_cm, speed = map(int, command_for(Move(tuple(np.array(offset_m)), speed_mps)).text.split()[1:])
    assert np.allclose(offset_cm, 100 * np.array(offset_m), atol=0.51)
    assert 10 <= speed <= 100 and math.hypot(*offset_cm) / speed < 10


def simulated(**options):
    bench = Bench(SteppedTello("shed", seed=3, video=False, options=SimOptions(**options)))
    bench.run(1.0)
    return bench


@pytest.mark.parametrize("model", TELLO_MODELS)
def test_left_and_counter_clockwise_are_what_the_drone_truly_does(model):
    bench = simulated(model=model)
    for manoeuvre in (TakeOff(), Move((0, 1, 0.5), 0.5), Turn(math.pi / 2), FORWARD):
        bench.fly(manoeuvre)
        assert bench.drone.failure is None
    bench.run(20)
    position_m, yaw_rad = bench.link.truth.place_at(bench.now_s - 0.2)
    assert np.allclose(position_m, (0, 2, 1.3), atol=0.4) and yaw_rad == pytest.approx(math.pi / 2, abs=0.2)
    turned_rad = bench.telemetry[-1].yaw_rad - bench.telemetry[0].yaw_rad
    assert turned_rad % math.tau == pytest.approx(math.pi / 2, abs=0.2)


@pytest.mark.parametrize("model", TELLO_MODELS)
@pytest.mark.parametrize("after_s", [0.0, 1.0, 9.0])
def test_land_brings_it_down_from_a_take_off_or_a_move(model, after_s):
    bench = simulated(model=model)
    bench.drone.begin(TakeOff(), bench.now_s)
    left_s = after_s - bench.run_while(DroneState.BUSY, after_s)
    if bench.drone.state is DroneState.READY:
        bench.drone.begin(Move((0, 4, 0), 0.5), bench.now_s)
        bench.run(left_s)
    bench.drone.land(bench.now_s)
    bench.run_while(DroneState.LANDING)
    assert bench.link.truth.landed_s <= bench.now_s and bench.drone.failure is None


@pytest.mark.parametrize(("model", "stops"), [(Model.TELLO, False), (Model.EDU, True)])
def test_stop_ends_a_move_where_the_sdk_can(model, stops):
    bench = simulated(model=model)
    bench.fly(TakeOff())
    bench.drone.begin(Move((0, 4, 0), 0.5), bench.now_s)
    bench.run(2)
    bench.drone.stop(bench.now_s)
    bench.run_while(DroneState.BUSY)
    assert (bench.link.truth.path_m[-1, 1] < 2) == stops and bench.drone.failure is None
    bench.fly(FORWARD)
    assert bench.drone.failure is None


def test_a_landing_ordered_in_an_outage_gets_through_after_it():
    bench = simulated(faults=(Fault("link-outage", 9, 6),))
    bench.fly(TakeOff())
    bench.run(11 - bench.now_s)
    bench.drone.land(bench.now_s)
    bench.run_while(DroneState.LANDING)
    assert 16 < bench.link.truth.landed_s < 23 and bench.drone.failure is None
