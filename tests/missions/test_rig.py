"""Whole flights of the rig, with true verdicts and injected errors in place of rendering."""

import math

import numpy as np
import pytest
import shapely

from app.geometry.goto_plan import GotoPlan
from app.messages import Cell, FlightStatus, FloorPlan, OperatorOrder, Order, Phase, Proposal, RouteAhead
from app.missions.goto.rig.dodge import Dodger
from app.missions.goto.rig.glimpses import Glimpses
from app.perception.drones import Box
from app.planning.fusion.rule import Side
from benchmarks.rig_flight import TrueEyes, Watcher, fly, rig


def flown(scene, plan, *faults, orders=lambda _: ()):
    link = rig(scene, 0, *faults)
    run = fly(link, plan, TrueEyes(link.truth), watcher=Watcher(orders))
    assert not run.truth.collided
    assert run.truth.landed_s is not None
    return run


def last(run, kind):
    return [each for each in run.shown if isinstance(each, kind)][-1]


def test_it_leaves_a_roofed_u_and_lands_at_the_goal_behind_it():
    run = flown("roofed-u-small", GotoPlan((8.0, 0.0, 1.2)))
    assert run.arrived
    assert run.truth.path_m[:, 0].min() < -3 and run.truth.path_m[:, 2].max() < 6
    floor = last(run, FloorPlan)
    occupied_m = floor.origin_m + floor.cell_m * (np.argwhere(floor.cells == Cell.OCCUPIED) + 0.5)
    walls_m = run.truth.scene.outline_m.exterior
    assert np.median(shapely.distance(walls_m, shapely.points(occupied_m))) < 0.5
    assert last(run, RouteAhead).points_m[-1].tolist() == [8.0, 0.0, 1.2]


def test_a_goal_on_a_roof_is_given_up_and_the_drone_comes_home():
    run = flown("u-buildings", GotoPlan((5.0, 0.0, 5.3)))
    assert not run.ended.completed and "roof" in run.ended.reason
    assert np.linalg.norm(run.truth.path_m[-1]) < 0.4


def test_a_goal_inside_a_building_is_given_up():
    run = flown("u-buildings", GotoPlan((5.0, 0.0, 1.2)))
    assert not run.ended.completed and "inside" in run.ended.reason
    assert np.linalg.norm(run.truth.path_m[-1]) < 0.4


def test_it_holds_when_told_and_goes_round_a_no_fly_zone():
    def orders(status):
        return [OperatorOrder(Order.HOLD if status.airborne_s < 14 else Order.RESUME)] * (status.airborne_s > 9)

    zone_m = shapely.box(3, -0.5, 4, 3)
    run = flown("open-field", GotoPlan((6.0, 0.0, 1.2), no_fly_m=(zone_m,)), orders=orders)
    held_m = [each.position_m for each in run.shown if isinstance(each, FlightStatus) and each.phase is Phase.HOLDING]
    assert len(held_m) > 20 and np.ptp(held_m[7:], axis=0).max() < 0.25
    assert run.arrived and zone_m.distance(shapely.LineString(run.truth.path_m[:, :2])) > 0.4


@pytest.mark.parametrize(("fault", "cause"), [("video-off@8", "Video stopped"), ("lidar-stuck@8", "LiDARs")])
def test_a_lost_sense_stops_it(fault, cause):
    run = flown("open-field", GotoPlan((16.0, 0.0, 2.0)), fault)
    assert not run.ended.completed and cause in run.ended.reason
    failed_at_m, _ = run.truth.place_at(run.truth.takeoff_s + 8)
    assert run.truth.path_m[:, 0].max() - failed_at_m[0] < 1.2
    assert not last(run, Proposal).done


@pytest.mark.parametrize(
    ("row_px", "above_m", "below_m", "way"),
    [(140, 3, 3, Side.UP), (110, 3, 3, Side.DOWN), (126, 3, 0.3, Side.UP), (100, 3, 0.3, None), (230, 3, 3, None)],
)
def test_another_drone_is_dodged_on_the_side_that_has_room(row_px, above_m, below_m, way):
    dodger, boxes = Dodger(), [[], [Box(100, row_px - 4, 120, row_px + 4)], [], []]
    dodger.note(boxes, above_m, below_m, 0.0)
    assert dodger.dodge(0.0) == (None, frozenset())
    dodger.note(boxes, above_m, below_m, 0.25)
    dodge, sides = dodger.dodge(0.25)
    assert dodge is way and (Side.RIGHT in sides) == (row_px < 200)
    assert dodger.dodge(math.inf) == (None, frozenset())


def test_a_faint_box_is_heeded_once_it_grows_and_a_sure_one_that_does_not_is_let_go():
    glimpses, faint, sure, heeded = Glimpses(), Box(100, 124, 122, 132, 0.5), Box(200, 124, 215, 132, 0.9), []
    for look in range(32):
        half_px = 20 / (0.6 * (8.5 - look / 4))  # It would hit at 8.5 s.
        nearing = Box(50 - half_px, 124, 50 + half_px, 132, 0.45)
        [boxes] = glimpses.heeded([[nearing, faint, sure]], look / 4)
        heeded.append([box in boxes for box in (nearing, faint, sure)])
    assert heeded[0] == [False, False, True] and heeded[25:] == [[True, False, False]] * 7
