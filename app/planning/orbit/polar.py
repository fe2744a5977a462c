"""The planner's polar frame, centred on the target's nearest point, with its states and actions.

Training and flight both go through this module, so a network meets in flight what it met in training.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from app.geometry.arrays import Floats
from app.planning.orbit.distance import measure_distance

LOOK_AHEAD_M = 0.5
LARGEST_STANDOFF_M = 4.0  # In training.
LARGEST_ERROR_M = 3.0  # A network is shown no more than this: further off, the right action is the same.
ACTION_COUNT = 6

# Outward, counter-clockwise. All advance, so that hovering cannot be learnt, and all exceed a Tello's shortest move.
_STEPS_M = ((-0.3, 0.5), (-0.1, 0.5), (0.0, 0.5), (0.1, 0.5), (0.3, 0.5), (0.4, 0.2))
# Change of radius in metres, and of angle. The paper does not list its six.
_PAPER_STEPS = tuple((outward_m, math.radians(angle)) for angle in (10, 20) for outward_m in (-0.2, 0.0, 0.2))


class Variant(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"

    @property
    def state_size(self) -> int:
        return 2 if self is Variant.PAPER else 3


@dataclass(frozen=True, eq=False)
class PolarView:
    """The target as seen from one position."""

    nearest_m: Floats
    outward: Floats  # Unit vector from the nearest point to the drone.
    distance_m: float
    ahead_m: float  # The same measure, taken a little further round.

    def offset_m(self, outward_m: float, round_m: float) -> Floats:
        return outward_m * self.outward + round_m * _counter_clockwise(self.outward)


def look(points_m: Floats, position_m: Floats) -> PolarView | None:
    """None when the points are too few, or when the position is one of them and so has no direction."""
    position_m = np.asarray(position_m, dtype=float)
    here = measure_distance(points_m, position_m)
    if here is None or not (radius_m := math.dist(position_m, here.nearest_m)) > 0:
        return None
    outward = (position_m - here.nearest_m) / radius_m
    ahead = measure_distance(points_m, position_m + LOOK_AHEAD_M * _counter_clockwise(outward))
    assert ahead is not None  # The points are the same.
    return PolarView(here.nearest_m, outward, here.mean_m, ahead.mean_m)


def state_of(view: PolarView, standoff_m: float, variant: Variant) -> Floats:
    """(d, d_w - d, d_w - d_ahead); the paper has the first two. Held to the range met in training."""
    error_m, error_ahead_m = (
        min(max(standoff_m - distance_m, -LARGEST_ERROR_M), LARGEST_ERROR_M)
        for distance_m in (view.distance_m, view.ahead_m)
    )
    distance_m = max(min(standoff_m, LARGEST_STANDOFF_M) - error_m, 0.0)
    return np.array([distance_m, error_m, error_ahead_m][: variant.state_size], dtype=np.float32)


def action_offset_m(view: PolarView, action: int, variant: Variant) -> Floats:
    if variant is Variant.DEFAULT:
        return view.offset_m(*_STEPS_M[action])
    outward_m, angle_rad = _PAPER_STEPS[action]
    radius_m = view.distance_m + outward_m
    return view.offset_m(radius_m * math.cos(angle_rad) - view.distance_m, radius_m * math.sin(angle_rad))


def _counter_clockwise(outward: Floats) -> Floats:
    return np.array([-outward[1], outward[0]])
