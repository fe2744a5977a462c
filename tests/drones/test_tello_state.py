import csv
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.drones.tello.state import StateReader, parse_state
from tests.drones.fakes import state_line


def read(reader, start_s, seconds, motors_on, **fields):
    stamps_s = [start_s + tenth / 10 for tenth in range(10 * seconds)]
    lines = [state_line(baro=round(at, 2), time=int(at) if motors_on else 0, **fields) for at in stamps_s]
    return [reader.read(line, stamp_s) for line, stamp_s in zip(lines, stamps_s, strict=True)]


def test_units_and_signs():
    line = b"mid:-1;x:-100;y:-100;z:-100;mpry:0,0,0;" + state_line(yaw=90, pitch=-5, vgx=3, vgy=2, vgz=-1, tof=150)
    telemetry = StateReader().read(line, 1.0)
    assert (telemetry.yaw_rad, telemetry.pitch_rad) == pytest.approx((-math.pi / 2, math.radians(-5)))
    assert telemetry.velocity_mps == (0.3, -0.2, 0.1) and telemetry.range_down_m == 1.5


@given(st.integers(0, 200), st.binary(max_size=40))
def test_a_cut_or_noisy_line_gives_the_whole_reading_or_none(length, noise):
    line = state_line(bat=85, time=123, tof=250)
    assert parse_state(noise + b";" + line[:length]) in (None, parse_state(line))


@pytest.mark.parametrize("floor_tof", [10, 33, 6553])
def test_flight_is_judged_whatever_the_range_reads(floor_tof):
    reader = StateReader()
    assert not any(each.airborne or each.range_down_m for each in read(reader, 0, 3, False, tof=floor_tof))
    assert read(reader, 3, 3, True, tof=80)[-1].airborne
    assert all(each.airborne and each.range_down_m is None for each in read(reader, 6, 5, True, tof=6553, h=-20))
    assert all(each.airborne for each in read(reader, 11, 5, True, tof=10, h=200))  # Just over a roof.
    assert not read(reader, 16, 3, False, tof=floor_tof, h=-70)[-1].airborne


def test_a_frozen_line_goes_stale_instead_of_landing():
    reader = StateReader()
    read(reader, 0, 3, True, tof=80)
    frozen = [reader.read(state_line(tof=80, time=3), 3 + tenth / 10) for tenth in range(50)]
    assert frozen[-1] is None and reader.airborne and reader.age_s(8) > 3


@pytest.mark.parametrize("name", ["room_closed", "room_open", "room_open_fan"])
def test_real_flights_are_airborne_without_a_break(shared_data, name):
    with (shared_data("tello_telemetry") / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    reader, rate_hz = StateReader(), len(rows) / (int(rows[-1]["time"]) - int(rows[0]["time"]))
    lines = [state_line(tof=r["tof"], h=r["height"], time=r["time"], baro=r["barometer"], agz=r["agz"]) for r in rows]
    airborne = [reader.read(line, row / rate_hz).airborne for row, line in enumerate(lines)]
    assert not airborne[0] and all(airborne[20:])
