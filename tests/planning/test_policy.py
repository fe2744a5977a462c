import math
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from app.errors import BadInput
from app.planning.orbit.polar import ACTION_COUNT, Variant, action_offset_m, look
from app.planning.orbit.policy import GeometricPolicy, load_policy
from app.planning.orbit.q_weights import QWeights
from app.resources import resource_path
from app.training.ddqn.orbit_world import OrbitWorld, fly_lap
from app.training.ddqn.outlines import UNSEEN_OUTLINES

MODELS = resource_path("models")
POLICIES = {
    "ddqn": load_policy("ddqn"),
    "geometric": load_policy("geometric"),
    "paper": load_policy("ddqn", MODELS / "ddqn-paper.safetensors"),
}
TURNS = np.repeat(np.arange(0, math.tau, 0.05), 20)
TOWER_M = 1.5 * np.column_stack([np.cos(TURNS), np.sin(TURNS)])


@pytest.mark.parametrize(("name", "largest_error_m"), [("ddqn", 0.15), ("geometric", 0.15), ("paper", 0.8)])
@pytest.mark.parametrize("outline", UNSEEN_OUTLINES)
def test_unseen_outlines_are_lapped_with_a_tellos_errors(name, largest_error_m, outline):
    random = np.random.default_rng(7)
    outcomes = [fly_lap(POLICIES[name], OrbitWorld(UNSEEN_OUTLINES[outline](random), random)) for _ in range(8)]
    assert all(outcome.lapped for outcome in outcomes)
    assert np.mean([outcome.rms_error_m for outcome in outcomes]) < largest_error_m


@pytest.mark.parametrize("name", ["ddqn", "geometric"])
@pytest.mark.parametrize(("standoff_m", "start_m"), [(0.8, 3), (1, 0.4), (3, 0.5), (3, 12), (6, 1), (6, 12), (10, 8)])
def test_the_stand_off_is_reached_from_outside_the_trained_range(name, standoff_m, start_m):
    position_m = np.array([1.5 + start_m, 0.0])
    for _ in range(60):
        position_m = position_m + POLICIES[name].step(TOWER_M, position_m, standoff_m).offset_m
    assert np.linalg.norm(position_m) - 1.5 == pytest.approx(standoff_m, abs=0.15)


@given(bearing_rad=st.floats(0, math.tau), gap_m=st.floats(1.5, 6), variant=st.sampled_from(Variant))
def test_every_action_goes_counter_clockwise_and_is_long_enough_to_fly(bearing_rad, gap_m, variant):
    x, y = position_m = (1.5 + gap_m) * np.array([math.cos(bearing_rad), math.sin(bearing_rad)])
    for action in range(ACTION_COUNT):
        offset_m = action_offset_m(look(TOWER_M, position_m), action, variant)
        assert x * offset_m[1] - y * offset_m[0] > 0
        assert np.linalg.norm(offset_m) > 0.2


@pytest.mark.parametrize("name", POLICIES)
def test_no_step_without_a_measurement(name):
    assert POLICIES[name].step(TOWER_M[:10], np.array([4.0, 0.0]), 2.0) is None
    assert POLICIES[name].step(TOWER_M, TOWER_M[0], 2.0) is None


def test_flight_needs_no_torch():
    script = (
        "import sys; from app.planning.orbit.policy import load_policy; load_policy(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=MODELS.parent, check=True)


def test_a_users_class_is_loaded_by_name():
    assert isinstance(load_policy("app.planning.orbit.policy:GeometricPolicy"), GeometricPolicy)


@pytest.mark.parametrize(
    ("name", "weights", "cause"),
    [
        ("dqn", None, "no planner named"),
        ("no_such_module:Planner", None, "Cannot import"),
        ("math:Planner", None, "Cannot import"),
        ("builtins:dict", None, "not a planner"),
        ("app.planning.orbit.policy:GeometricPolicy", MODELS, "Cannot build"),
        ("geometric", MODELS, "has no weights"),
        ("ddqn", MODELS / "absent.safetensors", "no weights file"),
    ],
)
def test_a_wrong_name_is_explained(name, weights, cause):
    with pytest.raises(BadInput, match=cause):
        load_policy(name, weights)


def one_layer(outputs=ACTION_COUNT, inputs=3, value=1.0):
    return QWeights(Variant.DEFAULT, ((np.full((outputs, inputs), value), np.zeros(outputs)),)).to_bytes({})


BAD_WEIGHTS = {
    "empty": (b"", "Cannot read"),
    "cut short": (one_layer()[:-8], "Cannot read"),
    "another network": (safetensors.numpy.save({"conv": np.ones(3)}), "does not hold a planner's"),
    "newer": (one_layer().replace(b'"format_version":"1"', b'"format_version":"2"'), "format version 2"),
    "wrong inputs": (one_layer(inputs=2), "Cannot read"),
    "wrong outputs": (one_layer(outputs=4), "6 finite values"),
    "diverged": (one_layer(value=np.nan), "6 finite values"),
}


@pytest.mark.parametrize("case", BAD_WEIGHTS)
def test_bad_weights_are_refused_before_a_flight(tmp_path, case):
    content, cause = BAD_WEIGHTS[case]
    (tmp_path / "weights").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        load_policy("ddqn", tmp_path / "weights")
