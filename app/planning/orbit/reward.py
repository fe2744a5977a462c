"""What a step round the target earns: in training, and as the operator sees it in flight."""

import math

from app.geometry.arrays import Floats
from app.messages import ScoredStep
from app.planning.orbit.policy import PolicyStep

_LEVEL_M = 0.05  # Less than this, in or out, keeps the distance.
_SHARP_M = 0.25


def reward(error_m: float, failed: bool) -> float:
    return -10.0 if failed else -abs(error_m)


def paper_reward(error_m: float, flown_m: float, failed: bool) -> float:
    """Equation 4. The error is positive when the drone is too near."""
    if failed:
        return 0.1 * flown_m - 100
    return (-5 if error_m >= 0 else -0.5) * error_m**2 + 0.1 * flown_m + 10


def scored(step: PolicyStep, position_m: Floats, standoff_m: float) -> ScoredStep:
    """The step is named by what it does, so that any policy's has a name."""
    away_m = position_m - step.nearest_m
    outward_m = float(step.offset_m @ away_m) / (math.hypot(*away_m) + 1e-9)
    earned = paper_reward(standoff_m - step.distance_m, math.hypot(*step.offset_m), failed=False)
    return ScoredStep(_name(outward_m, math.hypot(*step.offset_m)), step.distance_m, earned)


def _name(outward_m: float, length_m: float) -> str:
    if abs(outward_m) < _LEVEL_M:
        return "straight on"
    if outward_m > 0.8 * length_m:
        return "back off"
    return f"{'veer' if abs(outward_m) > _SHARP_M else 'ease'} {'out' if outward_m > 0 else 'in'}"
