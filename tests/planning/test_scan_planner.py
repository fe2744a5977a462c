"""Whole scans without video, against the simulator's truth."""

import pytest

from app.messages import Coverage, Proposal, TargetLock
from app.planning.orbit.policy import load_policy
from app.planning.scan.patterns import Pattern
from app.planning.scan.planner import ScanPlanner
from benchmarks.no_video.flight import fly


def assert_good_scan(flight, f_score):
    assert flight.completed, flight.reason
    assert flight.f_score > f_score
    assert flight.clearance_m > 0.6
    assert flight.outside_fence_m == 0
    assert flight.home_miss_m < 0.5


def test_it_goes_back_for_the_roof_that_the_papers_ring_misses():
    flight, ring = fly("trailer", 1), fly("trailer", 1, pattern=Pattern.RING)
    assert_good_scan(flight, 0.95)
    assert_good_scan(ring, 0.8)
    assert flight.recall > ring.recall + 0.04
    assert flight.coverage == pytest.approx(flight.recall, abs=0.07)
    assert ring.coverage < ring.recall + 0.07
    progress = [proposal.progress for proposal in flight.all(Proposal)]
    assert progress == sorted(progress)
    assert progress[-1] == 1


@pytest.mark.parametrize("scene", ["tower", "orchard", "lean-to"])
def test_it_finds_the_height_the_obstacles_and_the_arc_that_can_be_flown(scene):
    assert_good_scan(fly(scene, 1), 0.92)


def test_with_nothing_in_the_region_it_looks_about_and_comes_home():
    class NeverLocked(ScanPlanner):
        def step(self, inbox, now_s):
            return super().step([each for each in inbox if not isinstance(each, Coverage | TargetLock)], now_s)

    flight = fly(planner=lambda plan: NeverLocked(plan, load_policy()))
    assert "Nothing was found" in flight.reason
    assert not flight.completed
    assert flight.home_miss_m < 0.5
