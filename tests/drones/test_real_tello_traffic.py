"""A real Tello's video and flight log, replayed as datagrams."""

import hashlib
import random
import socket
import sys
import time
from contextlib import closing

import av
import djitellopy
import numpy as np
import pytest

from app.drones.h264 import PictureAssembler, VideoDecoder
from app.drones.interface import DroneState, Move, TakeOff
from app.drones.tello.driver import TelloDriver
from app.drones.tello.link import TelloLink
from app.drones.urls import TelloAddress
from app.errors import MeshpilotError
from app.messages import Telemetry, VideoPacket
from app.runtime.live.clock import LiveClock
from tests.drones.fakes import Bench, ScriptedLink, as_datagrams, free_udp_ports, state_line


def fingerprint(image):
    return hashlib.sha1(np.ascontiguousarray(image[::4, ::4])).digest()


@pytest.fixture(scope="module")
def units(shared_data):
    return as_datagrams((shared_data("tello_h264") / "stream.h264").read_bytes())


@pytest.fixture(scope="module")
def number_of(shared_data):
    """Gives a picture's number in the undamaged stream, as FFmpeg decodes the file."""
    with av.open(str(shared_data("tello_h264") / "stream.h264")) as video:
        numbers = {fingerprint(frame.to_ndarray(format="rgb24")): n for n, frame in enumerate(video.decode(video=0))}
    return lambda image: numbers.get(fingerprint(image), "damaged")


def decoded(packets, number_of):
    decoder = VideoDecoder()
    return [number_of(frame.image) for packet in packets if (frame := decoder.decode(packet))]


def through_driver(datagrams):
    bench = Bench(ScriptedLink())
    bench.link.video_on = False
    for number, datagram in enumerate(datagrams):
        bench.link.post("video", datagram, number / 250)
    bench.run(3.1)
    return [message for message in bench.heard if isinstance(message, VideoPacket)]


def flat(units):
    return [datagram for unit in units for datagram in unit]


def test_a_mid_stream_join_starts_at_the_next_key_picture(units, number_of):
    assert decoded(through_driver(flat(units)[40:]), number_of) == list(range(31, 91))


def test_a_whole_lost_picture_is_noticed(units, number_of):
    without_tenth = units[:12] + units[13:]
    assert decoded(through_driver(flat(without_tenth)), number_of) == [*range(10), *range(31, 91)]


def test_a_lost_key_picture_is_noticed(units, number_of):
    assert decoded(through_driver(flat(units[:35] + units[36:])), number_of) == [*range(31), *range(61, 91)]


@pytest.mark.parametrize("seed", range(6))
def test_no_damaged_frame_gets_through_random_loss(units, number_of, seed):
    chance = random.Random(seed)
    numbers = decoded(through_driver([each for each in flat(units) if chance.random() > 0.01]), number_of)
    assert "damaged" not in numbers and 0 < len(numbers) < 91


def test_a_picture_that_fills_its_last_datagram_ends_at_the_next():
    full, assembler = (b"\x00\x00\x00\x01\x41" + b"x" * 1455), PictureAssembler()
    assert assembler.add(full, 1.0) == []
    assert assembler.add(full, 2.0) == [VideoPacket(1.0, 0, full)]


def test_rubbish_gives_no_frame():
    chance, decoder = random.Random(0), VideoDecoder()
    heads = [b"", *(b"\x00\x00\x00\x01" + bytes([kind]) for kind in (0x67, 0x65, 0x41))]
    packets = [VideoPacket(0, 0, chance.choice(heads) + chance.randbytes(chance.randrange(30))) for _ in range(300)]
    assert not any(map(decoder.decode, packets))


def test_the_logged_flight_is_followed_from_take_off_to_landing(shared_data):
    folder = shared_data("tello_flight_log")
    states, commands = (
        [line.split("\t") for line in (folder / name).read_text().splitlines()]
        for name in ("states.tsv", "commands.tsv")
    )
    bench, delay_s = Bench(ScriptedLink("unknown command")), 0.3  # Our handshake is longer than the log's.
    bench.link.state = None
    for stamp_s, text in states:
        bench.link.post("state", f"{text}\r\n".encode(), float(stamp_s) + delay_s)
    replies_s = [float(stamp_s) + delay_s for stamp_s, direction, _ in commands[2:] if direction == "reply"]
    for reply_s in replies_s:
        bench.link.reply("ok", reply_s)
    bench.run_while(DroneState.CONNECTING)

    square = [Move(offset_m, 0.5) for offset_m in ((0.5, 0, 0), (0, 0.5, 0), (-0.5, 0, 0), (0, -0.5, 0))]
    for manoeuvre, reply_s in zip([TakeOff(), *square], replies_s, strict=False):
        before = len(bench.telemetry)
        bench.fly(manoeuvre)
        assert bench.drone.failure is None and bench.now_s == pytest.approx(reply_s, abs=0.03)
        if isinstance(manoeuvre, Move):
            east, north, _ = np.sum([each.velocity_mps for each in bench.telemetry[before:]], axis=0)
            flown = complex(east, north) / np.exp(1j * bench.telemetry[-1].yaw_rad)
            assert abs(np.angle(flown / complex(*manoeuvre.offset_m[:2]))) < 0.3
    bench.drone.land(bench.now_s)
    bench.run_while(DroneState.LANDING)

    aloft_s = [each.stamp_s - delay_s for each in bench.telemetry if each.airborne]
    assert 0.8 < aloft_s[0] < 1.4 and 20.4 < aloft_s[-1] < 21.6 and max(np.diff(aloft_s)) < 0.2
    assert bench.drone.failure is None and bench.telemetry[-1].height_m == -0.7


def test_the_stream_crosses_real_sockets_whole(units, number_of, capfd):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as tello:
        tello.bind(("127.0.0.1", 0))
        tello.setblocking(False)
        address, clock = TelloAddress("127.0.0.1", tello.getsockname()[1], *free_udp_ports(2)), LiveClock()
        heard = []

        def poll_until(condition):
            while not condition() and clock() < 60:
                heard.extend(drone.poll(clock()))
                try:
                    command, sender = tello.recvfrom(100)
                except BlockingIOError:
                    time.sleep(0.001)
                else:
                    tello.sendto(b"20" if command == b"sdk?" else b"ok", sender)
                    tello.sendto(b"\xff\xfe", ("127.0.0.1", address.state_port))
                    tello.sendto(state_line(bat=42), ("127.0.0.1", address.state_port))

        def packets():
            return [message for message in heard if isinstance(message, VideoPacket)]

        with closing(TelloDriver(TelloLink(address, clock))) as drone:
            with pytest.raises(MeshpilotError, match="other program"):
                TelloLink(address, clock)
            poll_until(lambda: drone.state is DroneState.READY)
            pictures = 0
            for unit in units:
                for datagram in unit:
                    tello.sendto(datagram, ("127.0.0.1", address.video_port))
                pictures += len(unit) > 1
                poll_until(lambda pictures=pictures: len(packets()) == pictures)

    assert decoded(packets(), number_of) == list(range(91))
    assert {message.battery_pct for message in heard if isinstance(message, Telemetry)} == {42}
    assert capfd.readouterr() == ("", "")


def test_datagrams_from_another_address_are_ignored():
    address, clock = TelloAddress("127.0.0.1", *free_udp_ports(3)), LiveClock()
    with closing(TelloLink(address, clock)) as link:
        for source, data in (("127.0.0.2", b"stranger"), ("127.0.0.1", b"drone")):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
                try:
                    sender.bind((source, 0))
                except OSError:
                    pytest.skip("this system has only one loopback address")
                sender.sendto(data, ("127.0.0.1", address.state_port))
        while not (arrived := link.receive(clock())) and clock() < 30:
            time.sleep(0.01)
    assert [datagram.data for datagram in arrived] == [b"drone"]


@pytest.mark.skipif(sys.platform != "linux", reason="It makes Linux report a closed port as Windows does")
def test_replies_are_still_heard_after_a_command_found_the_drones_port_closed():
    address, clock, ip_recverr = TelloAddress("127.0.0.1", *free_udp_ports(3)), LiveClock(), 11
    with closing(TelloLink(address, clock)) as link, socket.socket(type=socket.SOCK_DGRAM) as tello:
        djitellopy.tello.client_socket.setsockopt(socket.IPPROTO_IP, ip_recverr, 1)
        link.send(b"command", clock())
        time.sleep(0.3)
        djitellopy.tello.client_socket.setsockopt(socket.IPPROTO_IP, ip_recverr, 0)
        tello.bind((address.host, address.port))
        tello.settimeout(10)
        link.send(b"command", clock())
        tello.sendto(b"ok", tello.recvfrom(99)[1])
        while not (arrived := link.receive(clock())) and clock() < 10:
            time.sleep(0.01)
    assert [datagram.data for datagram in arrived] == [b"ok"]
