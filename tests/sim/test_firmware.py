import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.sim.options import Model
from tests.sim.flying import Client, airborne


def test_is_silent_until_command():
    drone = Client()
    assert drone.ask("takeoff", patience_s=2) is None
    assert not drone.heard["state"]
    assert drone.ask("command") == "ok"
    assert 0.016 <= drone.took_s <= 0.047
    drone.wait(3)
    assert len(drone.heard["state"]) == pytest.approx(30, abs=1)


def test_replies_when_the_motion_ends():
    drone = Client().do("command")
    for text, seconds in [("takeoff", 6), ("go 0 150 0 50", 4.2), ("cw 171", 3.3), ("forward 50", 1.7), ("land", 3.5)]:
        assert drone.ask(text) == "ok"
        assert drone.took_s == pytest.approx(seconds, abs=0.15), text
    assert drone.truth.landed_s == pytest.approx(drone.now_s, abs=0.1)
    assert drone.position_m[2] < 0.05


def test_checks_verbs_ranges_and_the_flight_state():
    drone = Client().do("command")
    assert drone.ask("forward 50") == "error Motor stop"
    drone.do("takeoff")
    for text in ["forward 19", "up 501", "cw 0", "go 20 -20 20 50", "go 100 0 0 101", "curve 30 0 0 60 0 0 30"]:
        assert drone.ask(text) == "out of range", text
    for text in ["forward", "forward 5o", "forward 50.0", "takeoff"]:
        assert drone.ask(text) == "error", text
    assert drone.ask("keepalive") == "unknown command: keepalive"
    drone.tell("back 200")
    assert drone.ask("left 50") == "error Not joystick"
    assert drone.ask("battery?") == str(int(drone.state["bat"]))


@pytest.fixture(scope="module")
def grounded():
    return Client().do("command")


@given(st.binary(max_size=40) | st.text("gorcu -0123456789", max_size=20).map(str.encode))
def test_no_datagram_breaks_it(grounded, data):
    grounded.link.send(data, grounded.now_s)
    grounded.wait(0.1)
    assert grounded.ask("command") == "ok"


def test_stop_ends_a_move_and_only_stop_is_answered():
    drone = airborne()
    drone.tell("go -500 0 0 50")
    drone.wait(3)
    drone.do("stop")
    replies = len(drone.heard["reply"])
    drone.wait(10)
    assert len(drone.heard["reply"]) == replies
    assert drone.position_m[0] == pytest.approx(-1.35, abs=0.25)


def test_holds_the_last_stick_and_never_answers_it():
    drone = airborne()
    _, left_gain, _, turn_gain = drone.truth.unit.stick_gains
    assert drone.ask("rc 50 0 0 0", patience_s=6) is None
    assert np.diff(drone.truth.path_m[-21::20, 1])[0] / 2 == pytest.approx(-0.65 * left_gain, rel=0.15)
    assert drone.ask("rc 0 0 0 100", patience_s=3) is None
    assert (drone.state["yaw"] - drone.states[-11]["yaw"]) % 360 == pytest.approx(55 * turn_gain, rel=0.12)


@pytest.mark.parametrize("fault", ["link-outage@7", "stick-outage@0"])
def test_a_lost_link_leaves_the_stick_held_for_15_s_and_then_it_lands(fault):
    drone = airborne(fault).hover(1, "30 0 0 0").hover(20)
    expected_m = 15 * 0.39 * drone.truth.unit.stick_gains[1]
    assert -drone.position_m[1] == pytest.approx(expected_m, rel=0.1)
    assert drone.truth.landed_s == pytest.approx(6 + 15 + 3.5, abs=0.5)


@pytest.mark.parametrize(("model", "reply"), [(Model.TT, "ok"), (Model.EDU, "error Auto land")])
def test_only_sdk_3_counts_the_15_s_from_the_end_of_a_move(model, reply):
    assert airborne(model=model).ask("go 0 200 0 10", patience_s=25) == reply


def test_emergency_drops_it_without_a_reply():
    drone = airborne()
    assert drone.ask("emergency", patience_s=1) is None
    assert drone.position_m[2] < 0.05
    assert drone.ask("up 50") == "error Motor stop"
    assert drone.truth.motors_cut and not drone.truth.collided


def test_lands_after_15_s_of_silence_unless_kept_alive():
    drone = airborne()
    for _ in range(2):
        drone.wait(14)
        drone.tell("rc 0 0 0 0")
    drone.wait(14.5)
    assert drone.position_m[2] > 0.6
    drone.wait(5)
    assert drone.truth.landed_s is not None


def test_lands_at_10_percent_and_will_not_take_off_again():
    drone = airborne(battery_pct=13)
    assert drone.ask("go 0 500 0 20") == "error Auto land"
    assert drone.now_s == pytest.approx(3 / 14 * 60, abs=0.3)
    assert drone.ask("stop") == drone.ask("up 50") == "error Auto land"
    drone.wait(4)
    assert drone.ask("takeoff") == "error"


def test_overheats_after_about_four_idle_minutes():
    drone = Client().do("command")
    drone.wait(230)
    assert drone.state["temph"] == 90
    drone.wait(15)
    assert drone.ask("command", patience_s=1) is None


@pytest.mark.parametrize(
    ("model", "sdk", "prefix", "forward"),
    [
        (Model.TELLO, "unknown command: sdk?", b"pitch:", "unknown command: EXT"),
        (Model.EDU, "20", b"mid:-1;x:0;", "unknown command: EXT"),
        (Model.TT, "30", b"mid:-2;x:-200;", "tof 8190"),
    ],
)
def test_each_model_speaks_its_own_sdk(model, sdk, prefix, forward):
    drone = Client(model=model).do("command")
    drone.wait(0.2)
    assert (drone.ask("sdk?"), drone.ask("EXT tof?")) == (sdk, forward)
    assert drone.heard["state"][0].data.startswith(prefix)


def test_a_link_outage_loses_everything_both_ways():
    drone = airborne("link-outage@6.9+2.2")
    drone.wait(1.1)
    assert drone.ask("up 100", patience_s=4) is None
    assert drone.position_m[2] < 1
    assert not [state for state in drone.heard["state"] if 7 <= state.stamp_s < 9]
    assert drone.ask("command") == "ok"
