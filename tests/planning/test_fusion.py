import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import box

from app.flight.limits.bounds import Bounds
from app.geometry.goto_plan import GotoPlan
from app.networks.fusion import load_fusion
from app.planning.fusion.flags import Flags
from app.planning.fusion.loops import LoopWatch
from app.planning.fusion.rule import ACTION_COUNT, Side, State, all_states, choose, ruled_action
from app.planning.fusion.senses import TILT_RAD, Senses, locate

STATES = list(all_states())
TABLE_5 = {  # Location, tilt, four cameras, two LiDARs; and the action.
    16: ("01111011", 9),
    17: ("00111011", 3),
    80: ("01111010", 9),
    81: ("00111010", 3),
    136: ("11110111", 8),
    137: ("10110111", 2),
    200: ("11110110", 8),
    201: ("10110110", 2),
    260: ("21101111", 7),
    261: ("20101111", 1),
    324: ("21101110", 7),
    325: ("20101110", 1),
    386: ("31011111", 6),
    387: ("30011111", 0),
    450: ("31011110", 6),
    451: ("30011110", 0),
}


@pytest.fixture(scope="module")
def network():
    return load_fusion()


def senses_at(position_m, yaw_rad=0.0, front_m=8.0, down_m=math.inf):
    clear_m = np.array([front_m, 8, 8, 8, math.inf, down_m])
    return Senses(0.0, np.array(position_m, float), yaw_rad, clear_m[:4] < 3, clear_m, np.full((4, 20), 8.0))


def test_the_shipped_network_gives_the_papers_sixteen_rows(network):
    for number, (inputs, action) in TABLE_5.items():
        assert STATES[number].inputs.tolist() == list(map(int, inputs))
        assert network.scores(STATES[number].inputs).argmax() == action


def test_the_shipped_network_is_right_in_all_768_states(network):
    assert len(set(STATES)) == 768
    assert network.scores(np.stack([s.inputs for s in STATES])).argmax(1).tolist() == list(map(ruled_action, STATES))


@pytest.mark.parametrize(("tilted", "actions"), [(False, [0, 4, 1, 2, 3, 5]), (True, [6, 4, 7, 8, 9, 5])])
def test_the_order_for_a_target_ahead_is_the_papers(network, tilted, actions):
    blocked = [False] * 6
    for action in actions:
        state = State(Side.FRONT, tilted, tuple(blocked))
        side = choose(state, network.scores)
        assert state.action(side) == action
        blocked[side] = True
    assert choose(State(Side.FRONT, tilted, tuple(blocked)), network.scores) is None


@given(st.sampled_from(STATES), st.lists(st.floats(), min_size=ACTION_COUNT, max_size=ACTION_COUNT))
def test_no_network_can_choose_a_blocked_side(state, scores):
    side = choose(state, lambda _: np.array(scores))
    assert all(state.blocked) if side is None else not state.blocked[side]


@given(st.floats(-math.pi, math.pi), st.booleans())
def test_the_located_camera_faces_the_target(bearing_rad, tilted):
    towards = np.array([math.cos(bearing_rad), math.sin(bearing_rad), 0.0])
    side, tilted = locate(towards, tilted)
    assert senses_at((0, 0, 1), tilted * TILT_RAD).directions[side] @ towards >= math.cos(math.radians(37.1))
    assert locate(towards, tilted) == (side, tilted)


def test_lines_and_the_ceiling_block_and_what_lies_beyond_the_target_does_not():
    plan = GotoPlan((10, 0, 1.2), detour_m=3, ceiling_m=4, no_fly_m=(box(6, -1, 7, 3),))
    flags = Flags(plan.ceiling_m, Bounds(plan).gaps_m)
    assert np.flatnonzero(flags.blocked(senses_at((5, 2, 3.8)))).tolist() == [Side.FRONT, Side.LEFT, Side.UP]
    near = senses_at((0, 0, 1.5), front_m=2.0, down_m=1.5)
    assert flags.blocked(near, Side.FRONT, 1.8)[Side.FRONT] and not flags.blocked(near, Side.FRONT, 1.0)[Side.FRONT]
    assert flags.blocked(near)[Side.DOWN] and not flags.blocked(near, Side.DOWN, 0.5)[Side.DOWN]


def test_a_step_undone_is_a_loop_and_a_long_climb_is_not():
    forward, right, left, _, up, _ = senses_at((0, 0, 0)).directions
    watch = LoopWatch()
    assert not any(watch.is_looping(up, 10, 0.5 * second, second) for second in range(20))
    assert [watch.is_looping(step, 10, 10, 20) for step in (forward, right, left)] == [False, False, True]
