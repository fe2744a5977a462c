"""A scan's way to a far target, on a map that is known, with a drone that is wherever it was last sent."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from app.geometry.scan_plan import ScanPlan
from app.messages import FlightStatus, Phase, Waypoint
from app.missions.scan.estimate import estimate
from app.planning.orbit.policy import load_policy
from app.planning.scan.planner import ScanPlanner
from tests.planning.worlds import PLAN, space_with

FAR = ScanPlan(shapely.Point(13, 0).buffer(1))


def proposals_up_to_the_ring(plan, wall_m):
    planner, at, proposals = ScanPlanner(plan, load_policy("geometric")), Waypoint((0.0, 0.0, 1.5), 0.0), []
    planner.step([space_with(wall_m, plan.region_m)], 0.0)
    for now_s in np.arange(80.0):
        moves = sum(bool(each.waypoints) and not each.smooth for each in proposals)
        status = FlightStatus(now_s, Phase.SCANNING, "", now_s, 0, 90, 0, 0, 0, at.position_m, at.yaw_rad, moves, at)
        proposals += planner.step([status], now_s)
        if proposals[-1].lapping or proposals[-1].problem:
            break
        at = (at, *proposals[-1].waypoints[:10])[-1]
    return proposals


def test_it_goes_round_a_long_wall_to_the_nearest_point_of_the_ring_that_can_be_reached():
    wall_m = shapely.box(5, -12, 5.4, 5)
    proposals = proposals_up_to_the_ring(FAR, wall_m)
    assert proposals[-1].lapping
    way_m = shapely.LineString([each.waypoints[0].position_m[:2] for each in proposals if each.waypoints])
    assert way_m.distance(wall_m) > 0.5 and way_m.bounds[3] > 5.5 and FAR.fence_m.contains(way_m)
    assert proposals[-1].waypoints[0].position_m[1] > 1
    assert (np.diff([proposal.progress for proposal in proposals]) >= 0).all()


def test_with_no_way_there_it_gives_up_and_says_why():
    proposals = proposals_up_to_the_ring(FAR, shapely.box(5, -12, 5.4, 12))
    assert proposals[-1].problem.startswith("No way to the target")
    assert not any(proposal.waypoints for proposal in proposals)


def test_only_a_far_target_gets_a_wider_fence_and_more_time():
    assert FAR.is_far and not PLAN.is_far
    assert PLAN.fence_m.bounds[0] == FAR.fence_m.bounds[0] == pytest.approx(-2.5)
    assert FAR.fence_m.contains(shapely.Point(1, 7.5)) and not PLAN.fence_m.contains(shapely.Point(1, 7.5))
    just_near, just_far = (replace(FAR, region_m=shapely.Point(x_m, 0).buffer(1)) for x_m in (10.9, 11.1))
    assert estimate(just_far).minutes > estimate(just_near).minutes + 0.2
    assert "first finds a way there" in " ".join(estimate(FAR).lines())
