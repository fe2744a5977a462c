"""Readings that look healthy and are not."""

import math

import numpy as np
import pytest

from app.drones.interface import Move
from app.flight.position.cross_check import Accounts, Suspect, odd_one_out
from app.flight.position.logbook import Entry, Logbook
from app.flight.position.turn_gain import TurnGain
from app.flight.safety.battery import Battery
from app.messages import Telemetry


def accounts(ordered, reported, seen):
    """Each is the metres flown along x and the degrees turned."""
    totals = np.zeros(19)
    totals[13:17] = math.radians(ordered[1]), math.radians(reported[1]), ordered[0], reported[0]
    return Accounts(Entry(totals), np.array([ordered[0], 0, 0]), np.array([seen[0], 0, 0]), math.radians(seen[1]))


@pytest.mark.parametrize(
    ("ordered", "reported", "seen", "suspect"),
    [
        ((1.2, 15), (0.9, 15), (1.2, 15), None),
        ((1.2, 15), (0.5, 9), (0.75, 9), None),  # Weak sticks.
        ((0, 0), (0, 0), (0.4, 0), None),  # Wind that the drone does not notice.
        ((1.2, 15), (0.9, 15), (0, 0), Suspect.CAMERA),
        ((1.2, 15), (0.9, 15), (-1.2, 15), Suspect.CAMERA),
        ((3, 40), (2.2, 40), (3, 55), Suspect.CAMERA),
        ((3, 40), (2.2, 28), (3, 40), Suspect.TELEMETRY),
        ((3, 0), (0, 0), (3, 0), Suspect.TELEMETRY),
        ((0, 0), (2, 0), (0, 0), Suspect.TELEMETRY),
        ((1.2, 0), (0, 0), (0, 0), Suspect.DRONE),
        ((0, 30), (0, 0), (0, 0), Suspect.DRONE),
        ((0, 0), (0.9, 0), (1.2, 0), Suspect.DRONE),  # It holds a stick that was taken back.
    ],
)
def test_the_odd_one_out(ordered, reported, seen, suspect):
    assert odd_one_out(accounts(ordered, reported, seen), telemetry_believed=True) is suspect


@pytest.mark.parametrize(
    ("reading_pct", "lowest_pct", "highest_pct"),
    [
        (lambda time_s: 80 - time_s // 6, 59, 61),
        (lambda time_s: 80, 49, 51),
        (lambda time_s: 80 - time_s // 6 if time_s < 60 else 100, 54, 57),
        (lambda time_s: 80 - time_s // 6 if not 50 < time_s < 55 else 3, 59, 61),
        (lambda time_s: 80 - time_s // 6 if time_s < 90 else 20, 19, 21),
    ],
    ids=["sound", "stuck", "jumps up", "dips", "plunges"],
)
def test_the_charge_after_two_minutes(reading_pct, lowest_pct, highest_pct):
    battery = Battery(80, 0.25, 0.0)
    for time_s in np.arange(0, 120.1, 0.2):
        battery.read(reading_pct(time_s), time_s)
        assert battery.pct(time_s) > 15
    assert lowest_pct <= battery.pct(120) <= highest_pct


@pytest.mark.parametrize("true_gain", [0.6, 1.0, 1.4])
def test_the_turn_gain_is_learnt_from_whole_degrees_in_five_seconds(true_gain):
    gain, rate_radps = TurnGain(), math.radians(9)
    for reported_rad in np.diff(np.radians(np.round(true_gain * 9 * np.arange(0, 5, 0.1)))):
        gain.learn(0.1 * rate_radps, reported_rad, rate_radps)
    assert abs(gain.value - true_gain) < 2 * gain.sigma < 0.05


def test_readings_that_stand_still_in_a_calm_hover_are_fresh_and_in_a_move_are_stuck():
    def calm(time_s):
        return Telemetry(time_s, 0.0, 0.0, 0.0, (0.0, 0.0, 0.0), 0.8, 0.7, 80, 60, True)

    def believed(from_s, to_s):
        for time_s in np.arange(from_s, to_s, 0.1):
            logbook.advance(time_s, linked=True, braking=False)
            yield logbook.hear(calm(time_s), believed=True)

    logbook = Logbook(0.0, calm(0.0), 0.0)
    assert all(believed(0.1, 3)) and logbook.range_down_m == 0.8
    logbook.begin(Move((2.0, 0.0, 0.0), 0.95), 3.0)
    assert all(believed(3, 4))  # A drone takes a moment to set off.
    assert not all(believed(4, 5))
