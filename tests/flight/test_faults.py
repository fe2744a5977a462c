"""A sample of the simulator's faults, in mid-lap. `benchmarks/faults.py` flies them all."""

import math

import pytest

from app.flight.steering.event_handler import StepMode
from app.messages import FlightStatus, Phase
from tests.flight.rig import fly


def assert_safe(flight):
    assert flight.safety.troubles == [] and flight.safety.clearance_m > 0.5
    assert "\n" not in flight.ended.reason


def worst_belief_m(flight):
    statuses = [each for each in flight.all(FlightStatus) if each.phase in (Phase.SCANNING, Phase.HOLDING)][::3]
    return max(math.dist(each.position_m, flight.truth.place_at(each.stamp_s)[0]) for each in statuses if each.goal)


@pytest.mark.parametrize(
    "fault", ["video-stuck@18+5", "video-delayed@18+6", "video-wrong@18+6", "telemetry-stuck@18+8", "link-outage@18+4"]
)
def test_a_short_fault_costs_a_pause_and_fools_nobody(fault):
    flight = fly(fault, laps=0.35)
    assert_safe(flight)
    assert flight.ended.completed and flight.safety.at_home
    assert worst_belief_m(flight) < 0.9


@pytest.mark.parametrize("fault", ["replies-off@8", "replies-stuck@8", "replies-wrong@14+8", "lost-command"])
def test_moves_are_judged_by_what_the_drone_does_and_not_by_what_it_says(fault):
    flight = fly(fault, steps=StepMode.GO, laps=0.15)
    assert_safe(flight)
    assert flight.ended.completed and flight.safety.at_home


@pytest.mark.parametrize(
    ("fault", "word", "home_m"),
    [("video-off@20", "Video", 1.2), ("video-stuck@20", "camera", 1.2), ("telemetry-off@20", "Telemetry", 0.3)],
)
def test_a_lasting_fault_brings_it_back_before_it_lands(fault, word, home_m):
    flight = fly(fault)
    assert_safe(flight)
    assert word in flight.ended.reason and not flight.ended.completed
    assert math.hypot(*flight.place_at(24)[:2]) > 4 and flight.safety.home_miss_m < home_m


@pytest.mark.parametrize("faults", [("stick-outage@13+20",), ("stick-outage@20+20", "gusts", "slope")])
def test_a_stick_that_is_held_through_an_outage_lands_it_in_the_clear(faults):
    flight = fly(*faults)
    assert_safe(flight)
    assert "link" in flight.ended.reason and flight.safety.home_miss_m > 4


def test_a_dead_link_ends_the_flight_without_claiming_a_landing():
    assert "not seen" in fly("link-outage@9").ended.reason


def test_moves_refused_in_the_dark_end_in_a_landing_that_names_the_light():
    flight = fly("no-imu@14", steps=StepMode.GO)
    assert_safe(flight)
    assert "brighter light" in flight.ended.reason and "texture" in flight.ended.reason
