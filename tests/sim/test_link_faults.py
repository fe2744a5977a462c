"""Faults of video, telemetry and replies, as a client meets them."""

import math

import numpy as np
import pytest

from app.drones.h264 import PictureAssembler
from app.drones.tello.state import parse_state as product_reads
from app.geometry.pose import camera_yaw_rad
from app.sim.shot import Flaw
from tests.sim.flying import Client, airborne, parse_state

CHANNELS = {"video": "video", "telemetry": "state", "replies": "reply"}


def chatting(*faults):
    """Turns and climbs from 6 s to 26 s, with video on, and asks a question five times a second."""
    drone = airborne(*faults).do("streamon")
    for _ in range(100):
        drone.tell("rc 0 0 10 20")
        drone.tell("sdk?")
        drone.wait(0.2)
    return drone


@pytest.fixture(scope="module")
def healthy():
    return chatting()


@pytest.mark.parametrize("part", CHANNELS)
@pytest.mark.parametrize(
    ("kind", "share", "longest_gap_s"),
    [("off", (0, 0), 10), ("slow", (0.08, 0.25), None), ("intermittent", (0.5, 0.7), 2.5), ("delayed", (1, 1), None)],
)
def test_a_part_is_thinned_or_late_while_the_others_go_on_and_then_it_recovers(
    healthy, part, kind, share, longest_gap_s
):
    drone, channel = chatting(f"{part}-{kind}@8+10"), CHANNELS[part]
    assert share[0] <= len(drone.since(channel, 12, 18)) / len(healthy.since(channel, 12, 18)) <= share[1] + 0.03
    gaps_s = np.diff([datagram.stamp_s for datagram in drone.since(channel, 7.5)])
    if longest_gap_s:
        assert gaps_s.max() == pytest.approx(longest_gap_s, abs=0.3)
    if kind == "delayed":
        assert gaps_s.max() >= 1.5 and gaps_s.min() >= 0
    assert len(drone.since(channel, 24)) == pytest.approx(len(healthy.since(channel, 24)), abs=1)
    assert all(drone.heard[other] == healthy.heard[other] for other in CHANNELS.values() if other != channel)


def test_garbage_keeps_coming_and_says_nothing(healthy):
    drone = chatting("video-garbage@8+10", "telemetry-garbage@8+10", "replies-garbage@8+10")
    assert all(len(drone.heard[channel]) == len(healthy.heard[channel]) for channel in drone.heard)
    assert not any(product_reads(datagram.data) for datagram in drone.since("state", 8.2, 18))
    assert b"30" not in [datagram.data for datagram in drone.since("reply", 8.2, 18)]
    packets = [packet for piece in drone.heard["video"] for packet in PictureAssembler().add(piece.data, piece.stamp_s)]
    assert {drone.truth.picture_of(packet) is None for packet in packets if 8.2 < packet.stamp_s < 18} == {True}
    assert drone.truth.picture_of(packets[-1]).flaws is Flaw.NONE


def test_stuck_telemetry_looks_alive():
    lines = [datagram.data for datagram in chatting("telemetry-stuck@8+10").since("state", 8.2, 18)]
    states = [parse_state(line) for line in lines]
    assert len(set(lines)) == len(lines) == 98 and all(map(product_reads, lines))
    assert len({(state["yaw"], state["tof"], state["h"], state["vgz"], state["bat"]) for state in states}) == 1
    assert states[-1]["time"] >= states[0]["time"] + 9


def test_wrong_telemetry_is_plausible_and_untrue(healthy):
    wrong, right = (drone.states[-1] for drone in (chatting("telemetry-wrong@8"), healthy))
    assert (wrong["yaw"] - right["yaw"]) % 360 == 40
    assert wrong["tof"] / right["tof"] == pytest.approx(1.3, abs=0.02)


@pytest.mark.parametrize(("kind", "flaw"), [("stuck", Flaw.FROZEN), ("wrong", Flaw.ASKEW)])
def test_stuck_and_wrong_video_flows_as_ever_and_shows_another_view(healthy, kind, flaw):
    drone = chatting(f"video-{kind}@8+10")
    assert drone.heard["video"] == healthy.heard["video"]
    spoilt = [picture for picture in drone.truth.pictures if picture.flaws is flaw]
    assert len(spoilt) == pytest.approx(150, abs=1)
    shown_rad = camera_yaw_rad(spoilt[-1].mission_from_camera)
    true_rad = drone.truth.place_at(8.1)[1] if kind == "stuck" else drone.truth.place_at(18.05)[1] + math.radians(20)
    assert math.remainder(shown_rad - true_rad, math.tau) == pytest.approx(0, abs=0.04)


def test_stuck_replies_say_ok_at_once_and_repeat_the_last_range():
    drone = airborne("replies-stuck@7", scene="dovecote")
    assert drone.ask("EXT tof?") == "tof 8190"
    drone.wait(1)
    assert drone.do("forward 400").took_s < 0.1
    drone.wait(6)
    assert drone.position_m[0] > 3.7 and drone.ask("EXT tof?") == "tof 8190"


def test_wrong_replies_confirm_what_was_not_done():
    drone = airborne("replies-wrong@6", scene="dovecote").do("forward 5", "forward 400")
    assert drone.position_m[0] == pytest.approx(2, abs=0.3)
    x_m = drone.do("forward 360").position_m[0]
    assert int(drone.ask("EXT tof?")[4:]) / 1000 == pytest.approx(2 * (4.55 - x_m), abs=0.15)


@pytest.mark.parametrize(
    ("fault", "reply", "took_s", "is_flown"),
    [
        ("lost-command", None, None, False),
        ("deaf", None, None, False),
        ("lost-reply", None, None, True),
        ("slow-ok", "ok", 9.2, True),
        ("not-joystick", "error Not joystick", 0, False),
        ("no-imu", "error No valid imu", 0, False),
        ("dark", "error No valid imu", 0, False),
    ],
)
def test_a_move_goes_wrong(fault, reply, took_s, is_flown):
    drone = airborne(f"{fault}@6.5")
    drone.wait(1)
    assert drone.ask("up 100", patience_s=10) == reply
    assert took_s is None or drone.took_s == pytest.approx(took_s, abs=0.1)
    assert (drone.position_m[2] > 1.5) == is_flown


def test_a_late_reply_comes_during_the_next_command():
    drone = airborne("late-reply@6.5")
    assert drone.ask("up 50", patience_s=4) is None
    assert drone.do("left 200").took_s < 0.5


def test_odd_and_stray_replies():
    drone = Client("binary-reply", "takeoff-error", "ext-keepalive", "ext-unknown", "forced-stop@7+1")
    for text, seconds in (("command", 0.1), ("takeoff", 6.2), ("EXT tof?", 2)):
        drone.tell(text)
        drone.wait(seconds)
    first, *others = (datagram.data for datagram in drone.heard["reply"])
    assert first[0] == 0xCC and drone.position_m[2] > 0.7
    assert others == [b"error", b"unknown command: keepalive", b"unknown command: tof", b"forced stop"]


@pytest.mark.parametrize(("faults", "has_landed"), [((), False), (("strict-timer",), True)])
def test_queries_may_not_keep_it_flying(faults, has_landed):
    drone = airborne(*faults)
    for _ in range(4):
        drone.ask("battery?")
        drone.wait(5)
    assert (drone.truth.landed_s is not None) == has_landed


def test_state_has_gaps_and_cut_lines():
    lines = chatting("state-gaps", "state-cut").heard["state"]
    assert np.diff([line.stamp_s for line in lines]).max() == pytest.approx(0.4)
    assert 0.1 < np.mean([not line.data.endswith(b"\r\n") for line in lines]) < 0.3


def test_video_is_joined_late_lags_and_stalls_until_it_is_cycled():
    drone = Client("video-midstream", "video-latency", "video-stall").do("command", "streamon")
    drone.wait(5)
    pictures = drone.truth.pictures
    assert len(pictures) == 21 - 8 and {picture.flaws for picture in pictures} == {Flaw.DAMAGED}
    assert pictures[0].sent_s - pictures[0].exposed_s == pytest.approx(1)
    drone.do("streamoff", "streamon").wait(5)
    assert len(pictures) > 60 and pictures[-1].flaws is Flaw.NONE


def test_lost_datagrams_damage_pictures_until_the_next_key():
    drone = chatting("video-loss@8+10")
    damaged_s = [picture.sent_s for picture in drone.truth.pictures if Flaw.DAMAGED in picture.flaws]
    assert len(damaged_s) > 50 and min(damaged_s) > 8 and max(damaged_s) < 20.1
