"""The protocol's details, on messages that the test writes itself."""

import json
import math
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymavlink.dialects.v20 import common as mav

from app.cli.main import meshpilot
from app.drones.interface import Datagram, DroneState, Failsafe
from app.drones.mavlink.commands import Command
from app.drones.mavlink.driver import MavlinkDriver
from app.drones.mavlink.failsafes import Unsafe, failsafe_of
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.session import Session
from app.drones.mavlink.stacks import ARDUPILOT, PX4
from app.drones.mavlink.transport.log_link import LogLink
from app.drones.mavlink.transport.rtcm import Corrections, crc24q
from app.drones.mavlink.transport.wire import Parser
from app.errors import BadInput
from app.formats.record.tlog import read_tlog
from app.messages import Telemetry
from app.missions.flown.tlog_replay import replay_tlog
from tests.drones.flights import packed


def heartbeat(autopilot=3, kind=2):
    return mav.MAVLink_heartbeat_message(kind, autopilot, 1, 0, 3, 3)


class Heard:
    def __init__(self, outfit=Outfit()):  # noqa: B008
        self.session, self.sent, self._due = Session(self, outfit), [], []

    def send(self, data, now_s):
        self.sent += Parser().parse(data)

    def receive(self, now_s):
        due, self._due = self._due, []
        return [Datagram("mavlink", data, now_s) for data in due]

    def hear(self, *data, at_s=0.0):
        self._due += [each if isinstance(each, bytes) else packed(each) for each in data]
        return self.session.receive(at_s)


def test_the_vehicle_is_found_among_stations_gimbals_and_other_vehicles():
    crowd = packed(heartbeat(8, 6), 255, 190), packed(heartbeat(3, 26), 7, 154), packed(heartbeat(8, 30), 7, 100)
    vehicles = packed(heartbeat(12), 7), packed(heartbeat(), 9)
    any_one, named = Heard(), Heard(Outfit(system=9))
    for each in (any_one, named):
        each.hear(*crowd, *vehicles)
    assert any_one.session.wire.target == (7, 1) and "?system=7" in any_one.session.wrong_vehicle
    assert named.session.is_alone(0.0) and named.session.autopilot.stack is ARDUPILOT
    assert not named.hear(packed(mav.MAVLink_attitude_message(0, 0, 0, 0, 0, 0, 0), 7))


def test_a_command_is_sent_three_times_unless_it_is_in_progress_and_in_the_form_that_is_wanted():
    link = Heard()
    link.hear(heartbeat())
    commands = link.session.autopilot.commands
    silent, slow, as_int = (commands.ask(Command("a", id, (0, 0, 0, 0, math.nan)), 0.0) for id in (400, 22, 21))
    acks = [(400, 0, 0, 0, 254, 190), (22, mav.MAV_RESULT_IN_PROGRESS), (21, mav.MAV_RESULT_COMMAND_INT_ONLY)]
    link.hear(*(mav.MAVLink_command_ack_message(*each) for each in acks))
    for tick in range(50):
        commands.repeat(tick / 10)
    assert [each.confirmation for each in link.sent if each.command == 400] == [0, 1, 2] and silent.failed
    assert sum(each.command == 22 for each in link.sent) == 1 and slow.ended_s is None
    assert [each.x for each in link.sent if each.get_type() == "COMMAND_INT"] == [2**31 - 1] * 3 and as_int.failed


@pytest.mark.parametrize("value", [0, 3, -1])
def test_px4s_integers_are_bytes_in_a_float(value):
    link = Heard()
    (field,) = struct.unpack("<f", struct.pack("<i", value))
    link.hear(heartbeat(12), mav.MAVLink_param_value_message(b"COM_OBL_RC_ACT", field, 6, 1, 0))
    assert link.session.autopilot.parameters.values == {"COM_OBL_RC_ACT": value}


@pytest.mark.parametrize(
    ("stack", "values", "expected"),
    [
        (ARDUPILOT, {"FS_GCS_ENABLE": 1, "FS_OPTIONS": 16, "RTL_ALT": 1500}, Failsafe("return", 5, 15)),
        (ARDUPILOT, {"FS_GCS_ENABLE": 5, "MAV_GCS_SYSID": 250, "MAV_GCS_SYSID_HI": 255}, Failsafe("land", 5)),
        (ARDUPILOT, {"FS_GCS_ENABLE": 3, "RTL_ALT_M": 40, "FS_GCS_TIMEOUT": 8}, Failsafe("return", 8, 40, False)),
        (ARDUPILOT, {"FS_GCS_ENABLE": 1, "SYSID_MYGCS": 253}, "Set SYSID_MYGCS to 255"),
        (ARDUPILOT, {"FS_GCS_ENABLE": 1, "FS_OPTIONS": 20}, "Set FS_OPTIONS to 16"),
        (ARDUPILOT, {"FS_GCS_ENABLE": 1, "GUID_TIMEOUT": 5}, "Set GUID_TIMEOUT to 3"),
        (PX4, {"NAV_DLL_ACT": 2, "COM_OBL_RC_ACT": 4}, Failsafe("land", 1)),
        (PX4, {"NAV_DLL_ACT": 2, "COM_OBL_RC_ACT": 5, "RTL_RETURN_ALT": 30}, Failsafe("return", 10, 30)),
        (PX4, {"NAV_DLL_ACT": 6}, "stops the motors"),
        (PX4, {"NAV_DLL_ACT": 2, "COM_OBL_RC_ACT": 0}, Failsafe("return", 10)),
        (PX4, {"NAV_DLL_ACT": 2, "COM_OBL_RC_ACT": 2}, "Set COM_OBL_RC_ACT to 3"),
        (PX4, {"NAV_DLL_ACT": 2, "COM_OBL_ACT": -1}, "Set COM_OBL_ACT to 0"),
        (PX4, {"NAV_DLL_ACT": 2, "COM_DLL_EXCEPT": 5}, "Set COM_DLL_EXCEPT to 1"),
        (PX4, {"NAV_DLL_ACT": 3, "NAV_RCL_ACT": 6}, "stops the motors if its remote .* Set NAV_RCL_ACT to 3"),
        (ARDUPILOT, {"FS_GCS_ENABLE": 5, "BATT_FS_CRT_ACT": 5}, "stops the motors .* Set BATT_FS_CRT_ACT to 1"),
    ],
)
def test_failsafes(stack, values, expected):
    if isinstance(expected, Failsafe):
        assert failsafe_of(stack, values) == expected
    else:
        with pytest.raises(Unsafe, match=expected):
            failsafe_of(stack, values)


@pytest.mark.parametrize(
    ("fix_type", "kind", "range_cm", "quality", "range_m"),
    [(2, None, 250, 0, 2.5), (5, "rtk float", 250, 1, None), (6, "rtk fixed", 4001, 90, None), (8, "3d", 5, 0, None)],
)
def test_fix_kinds_and_ranges(fix_type, kind, range_cm, quality, range_m):
    (telemetry,) = Heard().hear(
        packed(heartbeat())
        + packed(mav.MAVLink_gps_raw_int_message(0, fix_type, 1, 1, 0, 100, 100, 0, 0, 9))
        + packed(mav.MAVLink_distance_sensor_message(0, 20, 4000, range_cm, 0, 0, 25, 0, signal_quality=quality))
        + packed(mav.MAVLink_attitude_message(0, 0, 0, 0, 0, 0, 0))
        + packed(mav.MAVLink_global_position_int_message(0, -168_000_000, 1_799_999_999, 0, 0, 0, 0, 0, 0))
    )
    assert (telemetry.fix and telemetry.fix.kind, telemetry.range_down_m) == (kind, range_m)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from([0, 1, 22, 24, 30, 32, 33, 77, 132, 253, 265, 269, 285]), st.binary())))
def test_any_payload_leaves_the_telemetry_finite(messages):
    link = Heard()
    link.hear(heartbeat(), mav.MAVLink_attitude_message(0, 0, 0, 0, 0, 0, 0))
    for at, (id, payload) in enumerate(messages, 1):
        body = struct.pack("<5BBHB", len(payload[:255]), 0, 0, 0, 1, 1, id, 0) + payload[:255]
        frame = b"\xfd" + body + struct.pack("<H", mav.x25crc(body + bytes([mav.mavlink_map[id].crc_extra])).crc)
        for told in link.hear(frame, at_s=at / 4):
            assert all(map(math.isfinite, (told.yaw_rad, told.height_m, *told.velocity_mps, told.gimbal_down_rad or 0)))


@pytest.mark.parametrize(
    ("size", "fragments"),
    [(180, [(0, 180)]), (181, [(1, 180), (3, 1)]), (360, [(1, 180), (3, 180), (5, 0)]), (900, [(0, 180)] * 5)],
)
def test_corrections_go_up_in_whole_frames(size, fragments):
    assert crc24q(b"123456789") == 0xCDE703
    body = b"\xd3" + (size - 6).to_bytes(2) + b"\xd3" * (size - 6)
    frame = body + crc24q(body).to_bytes(3)
    stream, corrections = b"ICY 200 OK\r\n\xd3\x00\x01junk" + frame * 2, Corrections()
    packets = [each for at in range(0, len(stream), 77) for each in corrections.add(stream[at : at + 77])]
    packets = Parser().parse(b"".join(map(packed, packets)))
    assert [(each.flags, each.len) for each in packets] == [(8 * n + f, size) for n in (0, 1) for f, size in fragments]
    assert b"".join(bytes(each.data[: each.len]) for each in packets) == frame * 2


def test_a_real_flight_replays_through_the_driver(shared_data):
    link, heard = LogLink(read_tlog(shared_data("mavlink_tlog") / "copter_mission.tlog")), []
    driver = MavlinkDriver(link)
    while link.next_s is not None:
        heard += [each for each in driver.poll(link.next_s + 1) if isinstance(each, Telemetry)]
    fixes = [each.fix for each in heard if each.fix]
    for name, span_deg in (("latitude_deg", (37.871245, 37.8720609)), ("longitude_deg", (-122.3186385, -122.316086))):
        assert [f(getattr(fix, name) for fix in fixes) for f in (min, max)] == pytest.approx(span_deg, abs=1e-5)
    assert len(fixes) > 1100 and max(each.height_m for each in heard) == pytest.approx(20.4, abs=0.2)
    assert next(each.stamp_s for each in heard if each.airborne) == pytest.approx(48, abs=3)
    assert driver.state is DroneState.UNREACHABLE  # A log answers no question, so its failsafe is never known.


def test_a_user_replays_a_damaged_log(tmp_path, shared_data, capsys):
    whole = (shared_data("mavlink_tlog") / "copter_mission.tlog").read_bytes()
    (log := tmp_path / "塔 1.TLOG").write_bytes(whole[5:90_000] + bytes(999) + whole[90_007:200_000])
    meshpilot.main(["replay", str(log), "--out", str(tmp_path / "out")], standalone_mode=False)
    said = capsys.readouterr().out
    assert "ArduPilot, system 1" in said and "STABILIZE, AUTO" in said
    line = json.loads((tmp_path / "out/track.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert len(line) > 50 and all(math.dist(point[:2], (-122.318, 37.8716)) < 0.002 for point in line)
    for content in (b"", bytes(range(256)) * 99):
        log.write_bytes(content)
        with pytest.raises(BadInput, match=r"Give a \.tlog"):
            replay_tlog(log)
