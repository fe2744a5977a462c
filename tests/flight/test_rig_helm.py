import math
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.drones.interface import CENTRED, DroneState
from app.flight.limits.bounds import Bounds
from app.flight.rig.fix import Ground, RigFix
from app.flight.rig.helm import SPEED_MPS, RigHelm
from app.geometry.goto_plan import GotoPlan
from app.messages import RigReading, Waypoint

PLAN = GotoPlan((10.0, 0.0, 1.2), detour_m=3, ceiling_m=4)
OFFSETS = st.tuples(*[st.floats(-2, 2) | st.sampled_from([math.nan, math.inf])] * 3)


def sticks_for(position_m, offset_m, up_m=None, down_m=None, age_s=0.1):
    sent, fix = [], RigFix(RigReading(0.0, 0.0, (), up_m, down_m, position_m, 0.0))
    fix.advance(age_s)
    drone = SimpleNamespace(state=DroneState.READY, steer=lambda sticks, _: sent.append(sticks))
    goal = Waypoint(tuple(map(sum, zip(position_m, offset_m, strict=True))), 0.0)
    RigHelm(drone, fix, Bounds(PLAN), PLAN.ceiling_m).fly_to(goal, age_s)
    return sent[-1]


@given(OFFSETS)
def test_no_proposal_moves_the_drone_into_what_the_pilot_knows_of(offset_m):
    assert math.hypot(*sticks_for((5, 0, 2), offset_m)[:2]) <= SPEED_MPS + 1e-9
    assert sticks_for((5, 0, 2), offset_m, age_s=1.0) == CENTRED
    assert sticks_for((5, 0, 2), offset_m, up_m=0.45).up_mps <= 0
    assert sticks_for((5, 0, 2), offset_m, down_m=0.4).up_mps >= 0
    assert sticks_for((5, 0, 3.95), offset_m).up_mps <= 0
    assert sticks_for((5, 2.7, 2), offset_m).left_mps <= 0.3


@pytest.mark.parametrize(
    ("floors_m", "is_ground"),
    [
        ([0.1 * x for x in range(20)], True),
        ([0, 0, *[0.6] * 20], False),
        ([0, 0, -1.2, -1.2, 0, 0], True),
        ([0, *[3.0] * 10, 0.6], True),
    ],
    ids=["slope", "long deck", "past a ditch", "uphill past a roof"],
)
def test_a_slope_is_ground_and_a_step_is_not(floors_m, is_ground):
    ground = Ground()
    for x_m, floor_m in enumerate(floors_m):
        ground.note((x_m, 0.0, floor_m + 1.2), 1.2)
    assert ground.is_below is is_ground
