"""Policies that follow an outline counter-clockwise at a stand-off. They need NumPy alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from app.errors import BadInput
from app.geometry.arrays import Floats
from app.planning.orbit.polar import LOOK_AHEAD_M, action_offset_m, look, state_of
from app.planning.orbit.q_weights import QWeights
from app.plug_ins import check_name, load_plug_in
from app.resources import resource_path

DDQN, GEOMETRIC = PLANNERS = "ddqn", "geometric"
_CORRECTION_GAIN = 0.7
_LARGEST_CORRECTION_M = 0.4


@dataclass(frozen=True, eq=False)
class PolicyStep:
    offset_m: Floats  # The move to make, in the points' frame.
    nearest_m: Floats  # The position of the target's nearest point.
    distance_m: float
    ahead_m: float  # The distance as it will be a little further round.
    action: int | None  # None for a policy that has no list of actions.


@runtime_checkable
class Policy(Protocol):
    def step(self, points_m: Floats, position_m: Floats, standoff_m: float) -> PolicyStep | None:
        """The next move round N x 2 points. None when they are too few to measure."""


class GeometricPolicy:
    """The baseline: along the tangent, correcting most of the error that is here or just ahead."""

    def step(self, points_m: Floats, position_m: Floats, standoff_m: float) -> PolicyStep | None:
        view = look(points_m, position_m)
        if view is None:
            return None
        error_m = standoff_m - min(view.distance_m, view.ahead_m)
        outward_m = np.clip(_CORRECTION_GAIN * error_m, -_LARGEST_CORRECTION_M, _LARGEST_CORRECTION_M)
        return PolicyStep(view.offset_m(outward_m, LOOK_AHEAD_M), view.nearest_m, view.distance_m, view.ahead_m, None)


class DdqnPolicy:
    """Takes the action that a trained Q-network values most."""

    def __init__(self, weights: QWeights) -> None:
        self._weights = weights

    def step(self, points_m: Floats, position_m: Floats, standoff_m: float) -> PolicyStep | None:
        view = look(points_m, position_m)
        if view is None:
            return None
        variant = self._weights.variant
        action = int(self._weights.values(state_of(view, standoff_m, variant)).argmax())
        return PolicyStep(action_offset_m(view, action, variant), view.nearest_m, view.distance_m, view.ahead_m, action)


def policy_weights(name: str, given: Path | None) -> Path | None:
    """The file that this planner runs with."""
    check_name("planner", name, PLANNERS)
    if name == GEOMETRIC and given:
        raise BadInput("The geometric planner has no weights. Leave out --planner-weights, or use --planner ddqn.")
    return given or (resource_path("models") / "ddqn.safetensors" if name == DDQN else None)


def load_policy(name: str = DDQN, weights: Path | None = None) -> Policy:
    """`ddqn`, `geometric`, or a user's `module:Class`, which is built with the weights' path if one is given."""
    weights = policy_weights(name, weights)
    if name == DDQN and weights:
        return DdqnPolicy(QWeights.load(weights))
    return GeometricPolicy() if name == GEOMETRIC else load_plug_in("planner", name, Policy, weights)
