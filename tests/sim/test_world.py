"""Several drones in one scene, their place on the Earth, and their way out through real sockets."""

import itertools
import math
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mav

from app.cli.options.sim import sim_options
from app.drones.interface import Datagram
from app.errors import BadInput
from app.geometry.geodesy import Origin
from app.sim.clearance import least_gap_m
from app.sim.faults.catalogue import parse_fault
from app.sim.links.outlets import Ports, choose_ports
from app.sim.links.stepped import stepped_fleet
from app.sim.mavlink.outlet import MavlinkOutlet
from app.sim.options import Model, SimOptions
from app.sim.render.encoder import Encoder
from app.sim.truth import Truth
from app.sim.world import World
from tests.sim.station import VELOCITY, Station


def test_a_fleet_stands_in_a_row_and_a_fault_can_name_one_drone():
    options = SimOptions(pad_m=(-3.0, 0.0), pad_yaw_rad=math.pi, faults=(parse_fault("2:deaf"),))
    links = stepped_fleet("open-field", 0, [options] * 3, video=False)
    for link in links:
        link.send(b"command", 0)
        link.send(b"takeoff", 0)
        link.receive(7)
    places_m = np.array([link.truth.path_m[-1] for link in links])
    assert places_m == pytest.approx(np.array([(-3, 0, 0.8), (-3, -8, 0), (-3, -16, 0.8)]), abs=0.2)
    assert len({link.truth.camera for link in links}) == 3
    assert links[0].truth.fleet_gap_m == pytest.approx(8, abs=0.2)
    with pytest.raises(BadInput, match="drone 2 of 1"):
        World("open-field", 0, [options])


def test_two_that_meet_have_collided_though_nobody_listens_to_one_of_them(tmp_path):
    first, second = stepped_fleet("open-field", 0, [SimOptions(Model.ARDUPILOT, 1, rtk=True)] * 2, video=False)
    still, moving = Station(Model.ARDUPILOT, link=second), Station(Model.ARDUPILOT, link=first)
    assert still.take_off().heard[0].get_srcSystem() == 2
    second.close()
    assert not moving.take_off().truth.collided
    moving.aim(VELOCITY, velocity=(5, 0, 0)).wait(3.5)
    assert first.truth.collided and second.truth.collided
    first.truth.save(tmp_path / "truth.json")
    assert Truth.load(tmp_path / "truth.json").fleet_gap_m == second.truth.fleet_gap_m < 0.6


@given(st.lists(st.tuples(*[st.floats(-20, 20)] * 3), min_size=1, max_size=4), st.floats(0, 3))
def test_the_gap_counts_between_the_points_too(path, moment):
    path_m = np.array(path)
    then_m = [np.interp(moment, range(len(path)), column) for column in path_m.T]
    assert least_gap_m(path_m, np.array([then_m])) < 1e-5


def test_one_renderer_serves_both_kinds_and_each_sees_the_other():
    ahead = SimOptions(Model.ARDUPILOT, 2, pad_m=(1.5, 0.0), pad_yaw_rad=math.pi)
    tello, copter = stepped_fleet("open-field", 0, [SimOptions(fps=2), ahead])
    with closing(tello), closing(copter):
        tello.send(b"command", 0)
        tello.send(b"streamon", 0)
        copter.receive(0.1)
        streams = [
            b"".join(each.data for each in link.receive(1.0) if each.channel == "video") for link in (tello, copter)
        ]
    for data, link in zip(streams, (tello, copter), strict=True):
        codec = av.CodecContext.create("h264", "r")
        frame = codec.decode([*codec.parse(data), *codec.parse()][0])[0]
        assert (frame.width, frame.height) == (link.truth.camera.width, link.truth.camera.height)
        assert frame.to_ndarray(format="gray").std() > 20
    world = World("open-field", 0, [SimOptions(), ahead])
    world.drones[1].advance(0.1)
    assert world.take_shots(1)[0].others[0].mission_from_drone.translation == pytest.approx((0, 0, 0), abs=0.05)


def test_a_claimed_place_on_the_earth_is_brought_into_the_scene():
    origin = Origin(179.9999, -40.0, heading_deg=30.0, altitude_m=100.0)
    claimed = Origin(*origin.to_earth(np.array([[50.0, 20.0]]))[0], heading_deg=120.0, altitude_m=103.0)
    scene_from_result = Truth("shed", 0, origin=origin).scene_from(claimed)
    assert scene_from_result.apply(np.array([10.0, 0.0, 1.0])) == pytest.approx((50, 10, 4), abs=0.01)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"pad": ["3"]}, "X,Y"),
        ({"pad": ["nan,1"]}, "X,Y"),
        ({"pad": ["5000,0"]}, "within 1000 m"),
        ({"origin": "10,91"}, "LON,LAT"),
        ({"rtk": True}, "--model"),
        ({"fault": ["2:slope"]}, "the same for all"),
        ({"pad": ["6,0"]}, "inside or under"),
    ],
)
def test_a_bad_set_up_names_the_cause(args, cause):
    with pytest.raises(BadInput, match=cause):
        World("shed", 1, [sim_options(args)])


def copter_outlet(rtsp):
    drone = World("open-field", 0, [SimOptions(Model.PX4)]).drones[0]
    return drone, closing(MavlinkOutlet(drone, choose_ports(Ports(0, 0, 0), 1)[0], rtsp))


def test_over_udp_it_answers_whoever_speaks_and_tells_where_its_video_goes():
    drone, opened = copter_outlet(rtsp=False)
    with opened as outlet, socket.socket(type=socket.SOCK_DGRAM) as client:
        wire, heard = mav.MAVLink(None, 255, 190), []
        ask = mav.MAVLink_command_long_message(1, 100, 512, 0, 269, 0, 0, 0, 0, 0, 0).pack(wire)
        client.settimeout(10)
        client.sendto(ask, ("127.0.0.1", int(outlet.url.rpartition(":")[2])))
        select.select([outlet.socket], [], [], 10)
        outlet.hear(0.0)
        drone.advance(0.1)
        for datagram in drone.receive(0.1):
            outlet.send(datagram)
            heard += wire.parse_buffer(client.recv(2048))
        (stream,) = (message for message in heard if message.get_type() == "VIDEO_STREAM_INFORMATION")
        with socket.socket(type=socket.SOCK_DGRAM) as viewer:
            viewer.settimeout(10)
            viewer.bind(("127.0.0.1", int(stream.uri)))
            outlet.send(Datagram("video", b"\0\0\0\1\x65" + b"x" * 2000, 1.0))
            first, last = viewer.recv(2048), viewer.recv(2048)
    assert (first[1], first[12:14], last[1], last[12:14]) == (96, b"\x7c\x85", 96 | 128, b"\x7c\x45")
    assert first[14:] + last[14:] == b"x" * 2000


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_ffmpeg_plays_its_rtsp(transport):
    drone, opened = copter_outlet(rtsp=True)
    camera, done = drone.truth.camera, threading.Event()
    stripes = np.tile(np.arange(camera.width, dtype=np.uint8), (camera.height * 3 // 2, 1))
    picture = b"".join(Encoder(drone.truth.unit, 15).encode(stripes, 0.0))

    def stream():
        for number in itertools.takewhile(lambda _: not done.wait(0.02), itertools.count()):
            outlet.send(Datagram("video", picture, number / 15))

    with opened as outlet, ThreadPoolExecutor() as pool:
        pool.submit(stream)
        options = {"rtsp_transport": transport, "localaddr": "127.0.0.1", "analyzeduration": "1", "fpsprobesize": "0"}
        try:
            with av.open(drone.video_address.uri, options=options, timeout=30) as container:
                frame = next(container.decode(video=0))
        finally:
            done.set()
    assert len(picture) > 3000 and frame.to_ndarray()[100, 30:200] == pytest.approx(stripes[100, 30:200], abs=8)
