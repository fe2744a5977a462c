"""The live link, over real sockets on loopback, with real video."""

import base64
import io
import os
import select
import socket
import sys
import time
from contextlib import ExitStack, closing

import av
import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mav

from app.drones.h264 import VideoDecoder
from app.drones.interface import DroneState, Move, TakeOff
from app.drones.kinds import kind_of, open_link
from app.drones.mavlink.transport.rtp import Depacketiser, read_rtp
from app.drones.urls import parse_address
from app.errors import MeshpilotError
from app.messages import VideoPacket
from app.sim.links.outlets import Ports
from app.sim.links.stepped import SteppedWorld
from app.sim.links.streams import Pictures
from app.sim.mavlink.outlet import MavlinkOutlet
from app.sim.mavlink.rtp import Packetiser
from app.sim.mavlink.rtsp import RtspServer
from app.sim.options import Model, SimOptions
from tests.drones.fakes import Bench, free_udp_ports
from tests.drones.flights import packed

HEARTBEAT = packed(mav.MAVLink_heartbeat_message(2, 3, 1, 0, 3, 3))


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


def opened(stack, connection):
    return stack.enter_context(closing(open_link(parse_address(f"mavlink:{connection}"), lambda: 0.0)))


def udp_socket(stack):
    made = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    made.settimeout(30)
    return made


def next_on(link, channel, meanwhile=lambda: None):
    deadline_s = time.monotonic() + 60
    while not (arrived := [each.data for each in link.receive(0.0) if each.channel == channel]):
        assert time.monotonic() < deadline_s
        meanwhile()
        time.sleep(0.01)
    return arrived[0]


def red_clip(codec="libx264", wrapping="h264", noise=1, language=None):
    """What FFmpeg's own muxer writes, a datagram's worth at a time."""

    class Sink(io.RawIOBase):
        def writable(self):
            return True

        def write(self, data):
            written.append(bytes(data))
            return len(data)

    written, rng = [], np.random.default_rng(1)
    options = {"flush_packets": "1", "packetsize": "1316"}
    with av.open(Sink(), "w", format=wrapping, buffer_size=1316, options=options, metadata_encoding="latin-1") as clip:
        settings = {"preset": "ultrafast", "tune": "zerolatency", "g": "4", "x265-params": "log-level=none:pools=none"}
        settings["x264-params"] = "cqm4iy=" + ",".join(map(str, range(9, 25)))  # As some cameras' headers have.
        stream = clip.add_stream(codec, rate=10, width=160, height=96, options=settings)
        if language:
            clip.add_stream("mp2", rate=48000).metadata["language"] = language
        for _ in range(12):
            picture = rng.integers(0, noise, (96, 160, 3), np.uint8) + np.array([200, 20, 20], np.uint8)
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
    return written


@pytest.mark.parametrize("wrapping", ["rtp", "mpegts", "rtsp"])
def test_video_arrives_as_whole_pictures_also_when_the_camera_starts_late(stack, wrapping):
    port, video_port = free_udp_ports(2)
    server = stack.enter_context(closing(RtspServer())) if wrapping == "rtsp" else None
    link = opened(stack, f"udpin:127.0.0.1:{port}?video={server.url if server else video_port}")
    clip, sender, packetiser = (
        red_clip(wrapping="mpegts" if wrapping == "mpegts" else "h264"),
        udp_socket(stack),
        Packetiser(1),
    )

    def film():
        for data in clip:
            datagrams = [data] if wrapping == "mpegts" else packetiser.packets(data, time.monotonic())
            server.broadcast(datagrams) if server else [sender.sendto(d, ("127.0.0.1", video_port)) for d in datagrams]
            time.sleep(0.01)

    next_on(link, "video", film)
    pictures, deadline_s, decoder = [], time.monotonic() + 60, VideoDecoder()
    while len(pictures) < 12 and time.monotonic() < deadline_s:
        film()
        pictures += [VideoPacket(0.0, 0, each.data) for each in link.receive(0.0) if each.channel == "video"]
    frames = list(filter(None, map(decoder.decode, pictures)))
    assert len(frames) > len(pictures) / 2 and frames[-1].image[48, 80] == pytest.approx([200, 20, 20], abs=8)


def test_rtp_from_ffmpegs_own_muxer_gives_each_picture_at_once_and_none_that_lost_a_packet():
    packets = list(filter(None, map(read_rtp, red_clip(wrapping="rtp", noise=50))))
    for lost in (None, next(at for at, each in enumerate(packets) if each.ends_picture) + 2):
        depacketiser, decoder = Depacketiser(), VideoDecoder()
        pictures = [each for at, packet in enumerate(packets) if at != lost for each in depacketiser.add(packet)]
        frames = list(filter(None, (decoder.decode(VideoPacket(0.0, 0, each)) for each in pictures)))
        assert (len(pictures), len(frames)) == ((12, 12) if lost is None else (11, 9))


@pytest.mark.parametrize("lost", [None, 17])
def test_a_camera_with_b_frames_gives_pictures_from_the_start_and_never_an_old_one(lost):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 64, 64, "yuv420p"
    encoder.options = {"x264-params": "bframes=3:b-adapt=0:keyint=12:scenecut=0:repeat-headers=1", "qp": "5"}
    greys = [av.VideoFrame.from_ndarray(np.full((64, 64, 3), 5 * at, np.uint8), format="rgb24") for at in range(36)]
    pictures = [bytes(packet) for grey in (*greys, None) for packet in encoder.encode(grey)]
    decoder = VideoDecoder()
    frames = [decoder.decode(VideoPacket(at, at, each)) for at, each in enumerate(pictures) if at != lost]
    lags = [frame.stamp_s - round(frame.image.mean() / 5) for frame in frames if frame]
    assert set(lags) == {2} and len(lags) >= (34 if lost is None else 24)


def test_a_stream_whose_labels_are_not_utf8_is_read(stack):
    port, video_port = free_udp_ports(2)
    link, sender = opened(stack, f"udpin:127.0.0.1:{port}?video=udp://127.0.0.1:{video_port}"), udp_socket(stack)
    clip = red_clip(wrapping="mpegts", language="éèê")
    assert next_on(link, "video", lambda: [sender.sendto(each, ("127.0.0.1", video_port)) for each in clip])


@pytest.mark.parametrize("wrapping", ["rtp", "mpegts"])
def test_h265_is_named(stack, wrapping):
    port, video_port = free_udp_ports(2)
    link, sender = opened(stack, f"udpin:127.0.0.1:{port}?video=udp://127.0.0.1:{video_port}"), udp_socket(stack)
    clip = red_clip("libx265", wrapping)
    said = next_on(link, "video fault", lambda: [sender.sendto(each, ("127.0.0.1", video_port)) for each in clip])
    assert b"H.265" in said and b"Set the camera's stream to H.264" in said


def test_a_listening_port_answers_one_vehicle_and_tells_of_a_second(stack):
    (port,) = free_udp_ports(1)
    link, place = opened(stack, f"udpin:127.0.0.1:{port}"), ("127.0.0.1", port)
    station, first, second = (udp_socket(stack) for _ in range(3))
    station.sendto(packed(mav.MAVLink_heartbeat_message(6, 8, 0, 0, 4, 3), 255), place)
    first.sendto(HEARTBEAT, place)
    assert next_on(link, "mavlink") == HEARTBEAT
    second.sendto(HEARTBEAT, place)
    assert b"Two vehicles" in next_on(link, "rival")
    link.send(b"order", 0.0)
    assert first.recv(99) == b"order" and not select.select([station, second], [], [], 0)[0]
    with pytest.raises(MeshpilotError, match=f"UDP port {port} is in use"):
        opened(stack, f"udpin:127.0.0.1:{port}")


def test_tcp_connects_again_and_corrections_come_from_a_caster(stack):
    autopilot, caster = (stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2))
    ports = [each.getsockname()[1] for each in (autopilot, caster) if not each.settimeout(30)]
    link = opened(stack, "tcp:127.0.0.1:{}?rtcm=ntrip://me:pw@127.0.0.1:{}/A%0D%0AB".format(*ports))
    with caster.accept()[0] as client:
        request = client.recv(999)
        assert request.startswith(b"GET /A%0D%0AB HTTP/1.0\r\n") and base64.b64encode(b"me:pw") in request
        client.sendall(b"\xd3")
        assert next_on(link, "rtcm") == b"\xd3"
    for _ in range(2):
        with autopilot.accept()[0] as client:
            client.sendall(HEARTBEAT)
            assert next_on(link, "mavlink") == HEARTBEAT
            link.send(b"order", 0.0)
            assert client.recv(99) == b"order"


@pytest.mark.skipif(sys.platform != "linux", reason="It needs a pseudo-terminal that takes a baud rate")
def test_a_serial_port_carries_both_ways(stack):
    radio, port = os.openpty()
    stack.callback(lambda: [os.close(radio), os.close(port)])
    link = opened(stack, f"serial:{os.ttyname(port)}:57600")
    os.write(radio, b"\xfd")
    assert next_on(link, "mavlink") == b"\xfd"
    link.send(b"\n\x00order", 0.0)
    assert os.read(radio, 99) == b"\n\x00order"


class OverUdp(Bench):
    """The simulator's own sockets and the live link. The clock is made up, and waits for what the drone has sent."""

    tick_s = 0.05

    def __init__(self, stack):
        self.world = SteppedWorld("shed", 1, [SimOptions(Model.ARDUPILOT, fps=1)], Pictures.DRAWN)
        stack.callback(self.world.unlink, 0)
        self._outlet = MavlinkOutlet(self.world.drones[0], Ports(0, 0, *free_udp_ports(1)), rtsp=False)
        stack.callback(self._outlet.close)
        address, self._is_heard = parse_address(self._outlet.url), False
        super().__init__(self, kind_of(address).driver)
        self._live = stack.enter_context(closing(open_link(address, lambda: self.now_s)))

    def send(self, data, now_s):
        self._live.send(data, now_s)
        select.select([self._outlet.socket], [], [], 30)
        self._outlet.hear(now_s)
        self._is_heard = True

    def receive(self, now_s):
        arrived, owed = [], 0
        for datagram in self.world.receive(0, now_s):
            self._outlet.send(datagram)
            owed += self._is_heard and datagram.channel == "mavlink"
        deadline_s = time.monotonic() + 30
        while sum(each.channel == "mavlink" for each in arrived) < owed:
            assert time.monotonic() < deadline_s
            arrived += self._live.receive(now_s) or time.sleep(0.001) or []
        return arrived


def test_a_flight_over_udp_with_the_video_that_the_camera_tells_of(stack):
    flight = OverUdp(stack)
    flight.run_while(DroneState.CONNECTING)
    flight.fly(TakeOff())
    flight.fly(Move((0.0, 1.0, 0.0), 1.0))
    truth = flight.world.drones[0].truth
    assert flight.drone.failure is None and truth.path_m[-1] == pytest.approx([0.0, 1.0, 2.0], abs=0.5)
    flight.drone.land(flight.now_s)
    flight.run_while(DroneState.LANDING)
    decoder = VideoDecoder()
    frames = list(filter(None, (decoder.decode(each) for each in flight.heard if isinstance(each, VideoPacket))))
    assert truth.landed_s and len(frames) > 5 and frames[-1].image.std() > 10
    assert flight.drone.capabilities.camera.fx == pytest.approx(truth.camera.fx, rel=0.015)
