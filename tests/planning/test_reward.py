import numpy as np
import pytest

from app.planning.orbit.policy import load_policy
from app.planning.orbit.reward import scored

POLE_M = np.tile([0.0, 0.0], (40, 1))


@pytest.mark.parametrize(
    ("distance_m", "action", "penalty"), [(3.0, "straight on", 0.0), (2.0, "veer out", 5.0), (5.0, "veer in", 2.0)]
)
def test_a_step_is_named_by_what_it_does_and_earns_the_papers_reward(distance_m, action, penalty):
    position_m = np.array([0.0, distance_m])
    step = scored(load_policy("geometric").step(POLE_M, position_m, 3.0), position_m, 3.0)
    assert (step.action, step.distance_m) == (action, distance_m)
    assert step.reward == pytest.approx(10.05 - penalty, abs=0.02)
