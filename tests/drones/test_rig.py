import math
import struct
import zlib
from contextlib import closing

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.drones.interface import DroneState, Move, Sticks, TakeOff, Turn
from app.drones.light import LightMeter
from app.drones.rig import NOT_A_RIG, RigDriver
from app.drones.rig_protocol import LAG_S, ReadingAssembler, Sensed, datagrams_of
from app.geometry.pose import wrap_rad
from app.messages import RigReading, VideoPacket
from app.sim.faults.catalogue import parse_fault
from app.sim.links.stepped import SteppedTello
from app.sim.links.unrendered import UnrenderedTello
from app.sim.options import SimOptions

SENSED = Sensed(7.0, (1.0, -2.0, 1.5), 0.5, None, 1.5)
JPEGS = tuple(bytes([index]) * 900 for index in range(4))
FORWARD = Sticks(0.8, 0.0, 0.0, 0.0)


def assembled(datagrams):
    assembler = ReadingAssembler()
    return [reading for data in datagrams for reading in assembler.add(data, 20.0)]


@given(st.just(()) | st.tuples(*[st.binary(min_size=1, max_size=9).map(lambda data: data * 300)] * 4), st.randoms())
def test_a_reading_arrives_once_in_whatever_order_its_pieces_come(jpegs, chance):
    datagrams = datagrams_of(3, SENSED, jpegs) * 2
    chance.shuffle(datagrams)
    [reading] = assembled(datagrams)
    assert reading == RigReading(20.0, pytest.approx(20.0 - LAG_S), jpegs, None, 1.5, (1.0, -2.0, 1.5), 0.5)


@given(st.integers(0, 2), st.integers(0, 60) | st.integers(0, 1500), st.integers(0, 20), st.binary(max_size=20))
def test_damage_never_gives_a_wrong_reading_nor_costs_the_next(piece, at, cut, junk):
    datagrams = datagrams_of(3, SENSED, JPEGS)
    datagrams[piece] = datagrams[piece][:at] + junk + datagrams[piece][at + cut :]
    *damaged, following = assembled(datagrams + datagrams_of(4, SENSED._replace(clock_s=7.25), JPEGS[::-1]))
    assert all((reading.jpegs, reading.position_m) == (JPEGS, SENSED.position_m) for reading in damaged)
    assert following.jpegs == JPEGS[::-1]


@given(st.floats(), st.lists(st.floats(width=32) | st.floats(0, 2, width=32), min_size=6, max_size=6))
def test_any_numbers_with_a_right_checksum_give_a_sane_reading_or_none(clock_s, numbers):
    body = struct.pack("<d6f4I", clock_s, *numbers, 0, 0, 0, 0)
    for reading in assembled([b"MRIG\x01\0\0\0\0\0\1" + body + struct.pack("<I", zlib.crc32(body))]):
        assert np.isfinite([*reading.position_m, reading.yaw_rad, reading.sensed_s]).all()
        assert 0 <= (reading.range_up_m or 0) <= 3 and 0 <= (reading.range_down_m or 0) <= 2


def test_another_version_is_not_read():
    assert not assembled([data.replace(b"MRIG\x01", b"MRIG\x02") for data in datagrams_of(3, SENSED, JPEGS)])


class Flight:
    def __init__(self, link):
        self.drone, self.truth, self.now_s, self.heard = RigDriver(link), link.truth, 0.0, []
        self.settle()

    def run(self, seconds, sticks=None):
        for _ in range(round(seconds / 0.05)):
            self.now_s += 0.05
            self.heard += self.drone.poll(self.now_s)
            if sticks:
                self.drone.steer(sticks, self.now_s)
        return self

    def settle(self):
        while self.drone.state in (DroneState.CONNECTING, DroneState.BUSY):
            self.run(0.05)

    def do(self, *manoeuvres):
        for manoeuvre in manoeuvres:
            self.drone.begin(manoeuvre, self.now_s)
            self.settle()
            assert self.drone.failure is None
        return self

    @property
    def readings(self):
        return [message for message in self.heard if isinstance(message, RigReading)]


def rig(scene, *faults, video=False):
    return Flight(SteppedTello(scene, 1, video, SimOptions(faults=tuple(map(parse_fault, faults)), rig=True)))


def test_the_lidars_and_the_fix_follow_the_truth_from_under_a_roof_to_over_it():
    flight = rig("roofed-u-small").do(TakeOff())
    assert (flight.readings[-1].range_up_m or 3) > 2.9
    under = flight.do(Move((0, 0, 1.0), 1.0)).run(0.5).readings[-1]
    height_m = flight.truth.path_m[-1, 2]
    assert (under.range_up_m, under.range_down_m) == pytest.approx((3.8 - height_m, height_m), abs=0.08)
    outside = flight.do(Move((-5, 0, 0), 1.0), Move((0, 0, 3.5), 1.0)).readings[-1]
    assert (outside.range_up_m, outside.range_down_m) == (None, None)
    over = flight.do(Move((5, 0, 0), 1.0), Turn(4.0)).readings[-1]
    assert over.range_down_m == pytest.approx(flight.truth.path_m[-1, 2] - 4, abs=0.08)
    assert len(flight.readings) == pytest.approx(4 * flight.now_s, abs=6)
    for reading in flight.readings:
        position_m, yaw_rad = flight.truth.place_at(reading.sensed_s)
        assert math.dist(reading.position_m, position_m) < 0.15 and abs(wrap_rad(reading.yaw_rad - yaw_rad)) < 0.05
    assert not any(isinstance(message, VideoPacket) for message in flight.heard)


def test_it_holds_renewed_sticks_and_stops_soon_after_the_link_is_lost():
    flight = rig("open-field", "link-outage@10").do(TakeOff()).run(9, FORWARD)
    lost_s = flight.truth.takeoff_s + 10
    before_m, lost_m, end_m = (flight.truth.place_at(lost_s + after_s)[0] for after_s in (-2.5, 0, 4))
    assert math.dist(before_m, lost_m) == pytest.approx(2.0, abs=0.15)
    assert math.dist(lost_m, end_m) < 0.75


def test_the_cameras_come_front_right_left_back_and_can_freeze_or_go_dark():
    flight = rig("shelter", "video-stuck@boot+1.2", "dark@boot+1.2", video=True)
    with closing(flight.drone):
        readings = flight.run(1.5).readings
    pictures = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg in readings[-1].jpegs]
    assert {picture.shape for picture in pictures} == {(256, 256, 3)}
    blue, _, red = np.mean([picture[60:110, 100:156] for picture in pictures], axis=(1, 2)).T
    assert (blue > red + 10).tolist() == [True, False, True, False]  # The exits show the sky.
    assert readings[0].jpegs == readings[1].jpegs != readings[-1].jpegs
    meter = LightMeter()
    for reading, is_dark in ((readings[0], True), (readings[-1], False)):
        meter.add(reading)
        assert meter.too_dark == is_dark


def test_stuck_and_dead_sensors_go_on_sending():
    last = rig("shelter", "fix-stuck@0", "lidar-off@0").do(TakeOff()).readings[-1]
    assert last.position_m[2] < 0.2 and last.range_down_m is None
    assert rig("shelter", "lidar-stuck@0").do(TakeOff()).readings[-1].range_down_m < 0.2


def test_a_crossing_drone_hits_one_that_flies_straight_on():
    truth = rig("open-field", "crossing-drone").do(TakeOff()).run(11, FORWARD).truth
    assert truth.collided and truth.clearance_m > 1


def test_a_tello_is_not_taken_for_a_rig():
    flight = Flight(UnrenderedTello("shed", 1))
    assert (flight.drone.state, flight.drone.failure) == (DroneState.UNREACHABLE, NOT_A_RIG)
    assert flight.now_s < 8
