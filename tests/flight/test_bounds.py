"""A concave fence and no-fly zones, against exact geometry and the simulator's truth."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from app.flight.limits.airspace import Airspace, Doubt
from app.flight.limits.trail import Trail
from app.flight.safety.rules import Action, Decision, Health, Limits, decide
from app.flight.steering.arcs import are_safe
from app.geometry.scan_plan import ScanPlan
from app.missions.scan.flown_scan import FlownScan
from tests.flight import rig
from tests.flight.test_arcs import ON_RING

FENCE_M = shapely.Polygon([(-3, -8), (13, -8), (13, 3), (5, 3), (5, 8), (-3, 8)])
WIRE_M, POND_M = shapely.box(2, -8, 2.01, -3), shapely.Point(8, -4).buffer(1.5)
PLAN = ScanPlan(shapely.box(5, -1, 7, 1), drawn_fence_m=FENCE_M, no_fly_m=(WIRE_M, POND_M))
ALLOWED_M = FENCE_M.difference(WIRE_M).difference(POND_M)
AIRSPACE = Airspace(PLAN)
AIRSPACE.see(rig.space_map())

quick = settings(derandomize=True, deadline=None, max_examples=80)
places = st.tuples(st.floats(-3.5, 13.5), st.floats(-8.5, 8.5), st.just(2.0)).map(np.array)


def gap_m(place_m):
    point = shapely.Point(place_m[:2])
    return ALLOWED_M.boundary.distance(point) * (1 if ALLOWED_M.contains(point) else -1)


@pytest.mark.parametrize(
    ("start_m", "end_m", "word"),
    [
        ((3.5, 4.5), (6.5, 1.5), "fence"),  # Both ends are inside.
        ((1, -5), (3, -5), "no-fly zone"),
        ((0, -5), (1.5, -5), "no-fly zone"),
        ((0, -5), (0.6, -5), None),
        ((8, -3), (8, -1.5), None),  # Out of the pond, the shortest way.
        ((8, -3), (8, -6), "no-fly zone"),
        ((5.2, 5), (3, 5), None),
        ((5.2, 5), (5.2, 7), "fence"),
    ],
)
def test_each_line(start_m, end_m, word):
    found = AIRSPACE.objection(np.array([*start_m, 2.0]), np.array([*end_m, 2.0]), Doubt(0.1, 0.05))
    assert found is None if word is None else word in found


@quick
@given(places, st.floats(0, 0.8), st.booleans())
def test_a_move_keeps_its_doubt_from_every_line_or_gets_no_nearer(start_m, doubt_m, on_trail):
    for bearing_rad in np.arange(8) * math.tau / 8 + 0.2:
        line_m = np.linspace(start_m, start_m + 2.5 * np.array([math.cos(bearing_rad), math.sin(bearing_rad), 0]), 12)
        trail = Trail()
        for place_m in line_m:
            trail.visit(place_m)
        if AIRSPACE.objection(start_m, line_m[-1], Doubt(doubt_m, 0.05), trail if on_trail else None) is None:
            margin_m = doubt_m if on_trail else doubt_m + 0.4
            assert min(map(gap_m, line_m)) >= min(margin_m, gap_m(start_m) - (0.01 if on_trail else 0.25))
            assert gap_m(start_m) <= 0 or ALLOWED_M.contains(shapely.LineString(line_m[:, :2]))


@quick
@given(places.filter(lambda place_m: -0.5 < gap_m(place_m) < 0.4))
def test_a_drone_on_or_over_a_line_has_a_way_out_that_needs_no_trail(start_m):
    assert AIRSPACE.is_tight(start_m)
    assert gap_m(AIRSPACE.escape_m(start_m, Doubt(0.15, 0.05), Trail())) > gap_m(start_m)


@settings(quick, max_examples=30)
@given(places.filter(lambda place_m: gap_m(place_m) > 1), st.integers(0, 99))
def test_a_held_stick_that_is_called_safe_stays_clear_for_the_whole_arc_and_the_landing(start_m, seed):
    sticks = np.random.default_rng(seed).uniform(-1, 1, (60, 4)) * (0.5, 0.5, 0, 0.4)
    motion = replace(ON_RING, position_m=start_m, velocity_mps=np.zeros(3), traits=np.array([1, 1, 0, 0.03, 0, 1]))
    for arc_m in motion.places_m(sticks[are_safe(motion, sticks, AIRSPACE)], np.linspace(0, 19.6, 200)):
        line_m = shapely.LineString(np.column_stack([arc_m.real, arc_m.imag]))
        assert ALLOWED_M.contains(line_m) and ALLOWED_M.boundary.distance(line_m) > 0.5


def test_in_a_zone_it_returns_and_lands_there_only_as_a_last_resort():
    def action(**health):
        return decide(Decision(), replace(Health(0, 0, 0, 80, 2), **health), Limits(6, 25)).action

    assert AIRSPACE.inside_zone_m(np.array([8, -3, 2.0])) == pytest.approx(0.5, abs=0.01)
    assert action(inside_zone_m=0.5) is action(inside_zone_m=0.5, battery_pct=12) is Action.RETURN
    assert action(inside_zone_m=0.5, battery_pct=10) is action(inside_zone_m=2) is Action.LAND


def test_the_pilot_stops_a_planner_that_leads_into_a_zone_and_comes_home_blind(monkeypatch):
    zone_m = shapely.box(7, -12, 7.05, -1)
    monkeypatch.setattr(rig, "ScanPlan", partial(ScanPlan, drawn_fence_m=FENCE_M, no_fly_m=(zone_m,)))
    flight = rig.fly("video-off@48")
    assert flight.safety.troubles == [] and flight.safety.line_gap_m > 0.6
    assert zone_m.distance(shapely.LineString(flight.truth.path_m[:, :2])) < 2.5
    assert flight.safety.home_miss_m < 1
    arcs_m = rig.held_arcs_m(flight)
    assert len(arcs_m) and shapely.contains_xy(FENCE_M.difference(zone_m.buffer(0.3)), *arcs_m.T[:2]).all()


def test_the_record_keeps_them():
    holed = replace(PLAN, no_fly_m=(POND_M.difference(POND_M.buffer(-1)),))
    assert FlownScan.from_json(FlownScan(holed, None).to_json()) == FlownScan(holed, None)
