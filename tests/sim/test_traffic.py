import math

import numpy as np
import pytest

from app.sim.body.motion import TICK_S
from app.sim.faults.catalogue import parse_fault
from app.sim.faults.traffic import OtherDrones
from app.sim.scenes.catalogue import build_scene
from app.sim.unit import DRONE_RADIUS_M


def fly(fault, seed, all_round, place_at, seconds=14):
    """Gives the drones, and for each tick with one the way from ours to it."""
    others, offsets_m = (
        OtherDrones([parse_fault(fault)], build_scene("open-field", 0), seed, sees_all_round=all_round),
        [],
    )
    for time_s in np.arange(0, seconds, TICK_S):
        others.tick(time_s, place_at(time_s), 0.0)
        offsets_m += [other.mission_from_drone.translation - place_at(time_s) for other in others.now]
    return others, np.array(offsets_m)


@pytest.mark.parametrize(
    ("seed", "all_round", "left_mps"), [(0, True, 0), (1, True, 0.3), (2, False, 0), (3, False, -0.5)]
)
def test_a_crossing_drone_stays_in_view_and_hits_one_that_flies_on(seed, all_round, left_mps):
    others, offsets_m = fly("crossing-drone", seed, all_round, lambda t: (0.7 * t, left_mps * t, 2.0))
    assert others.least_gap_m < DRONE_RADIUS_M
    assert np.abs(np.arctan2(offsets_m[:250, 1], offsets_m[:250, 0])).max() < math.radians(90 if all_round else 20)


@pytest.mark.parametrize(
    "dodge", [lambda t: (0.7 * min(t, 4.5), 0, 2.0), lambda t: (0.7 * t, 0, 2 + np.clip(0.5 * (t - 5), 0, 0.8))]
)
def test_it_misses_one_that_holds_or_climbs(dodge):
    assert fly("crossing-drone", 0, False, dodge)[0].least_gap_m > 2 * DRONE_RADIUS_M


def test_a_hovering_drone_is_in_the_way_until_it_leaves():
    assert fly("hovering-drone", 0, False, lambda t: (0.6 * t, 0, 2.0))[0].least_gap_m == 0
    others, _ = fly("hovering-drone@0+3", 0, False, lambda t: (0.6 * (min(t, 3) + max(t - 7, 0)), 0, 2.0))
    assert others.least_gap_m > 1 and not others.now


def test_none_comes_before_its_time_or_to_a_drone_that_hovers():
    assert fly("crossing-drone@20", 0, True, lambda t: (0.7 * t, 0, 2.0))[0].least_gap_m is None
    assert fly("crossing-drone", 0, True, lambda t: (0, 0, 2.0))[0].least_gap_m is None
