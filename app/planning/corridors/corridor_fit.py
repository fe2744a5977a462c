"""The piece of corridor that best explains a level scan.

A Tello sees 55 degrees, so it never looks into a side corridor. It sees that corridor's far wall, through a break in
the side wall. Every layout of two side walls, a break in each and an end wall is tried. Each wall fills one span of
bearings, so a layout's misfit is a few differences of running sums.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Ints, Mask
from app.planning.corridors.level_scan import BEARINGS_RAD

_AXES_DEG = np.arange(-30, 31, 2)
_OFF_AXIS_DEG = np.arange(60)  # Each is half a degree more, as the scan's bearings are.
_WALLS_M = np.geomspace(0.5, 4.0, 36)  # To the side.
_FRONTS_M = np.geomspace(1.5, 14.0, 38)  # Ahead. The last stands for anything further.
_GAPS_M = np.array([1.5, 2.2, 3.0, 4.0])
_NEAREST_BREAK_M = 2.0  # To its middle.
_BEYOND_M = 2.0  # What is open so far past a break leads on.
_CLEAR_OF_END = 0.8  # Nearer the end wall, a side wall cannot be told from it.

_NO_BREAK = -1

_OFF_AXIS_RAD = np.radians(_OFF_AXIS_DEG + 0.5)
_LOG_WALLS = np.log(np.minimum(_WALLS_M[:, None] / np.sin(_OFF_AXIS_RAD), _FRONTS_M[-1]))
_LOG_FRONTS = np.log(np.minimum(_FRONTS_M[:, None] / np.cos(_OFF_AXIS_RAD), _FRONTS_M[-1]))
# How many bearings pass between the axis and each corner of a break: fronts x walls, and fronts x walls x gaps.
_FAR_CORNERS = np.searchsorted(_OFF_AXIS_RAD, np.arctan2(_WALLS_M, _FRONTS_M[:, None]))
_NEAR_CORNERS = np.searchsorted(_OFF_AXIS_RAD, np.arctan2(_WALLS_M[:, None], _FRONTS_M[:, None, None] - _GAPS_M))
_ONWARD = np.searchsorted(_FRONTS_M, _FRONTS_M + _BEYOND_M).clip(max=len(_FRONTS_M) - 1)
# The scan's bearing for each axis, side (left, right) and angle off the axis. -1 is none.
_UNCUT = len(BEARINGS_RAD) // 2 + _AXES_DEG[:, None, None] + [_OFF_AXIS_DEG, -1 - _OFF_AXIS_DEG]
_BEARINGS: Ints = np.where(len(BEARINGS_RAD) > _UNCUT, _UNCUT.clip(-1), -1).astype(np.int64)

_DEPTH_ERROR = 0.13
_BEHIND_COST = 1.5  # Depth behind a wall belies it more than depth before it, which may be furniture.
_DIM_DEG, _DIM_WEIGHT = 5, 0.3  # Straight ahead there is no parallax, and depth is a guess.
# Costs, in bearings that do not fit at all.
_BREAK_COST, _GAP_COST, _WIDTH_COST, _WALL_COST, _AXIS_COST = 1.2, 2.0, 3.0, 1.0, 3.0
_ONWARD_COST = 1.5  # A ripple in a side wall looks like a side corridor, and seldom like a turn.
_WIDTH_DOUBT, _WALL_DOUBT_M, _AXIS_DOUBT_RAD = 0.15, 0.3, math.radians(6)
_USUAL_WIDTH_M, _USUAL_TRUST = 2.5, 0.05

_compiled = njit(cache=True, nogil=True, error_model="numpy")


@dataclass(frozen=True)
class Expected:
    """From earlier pictures. It decides what this one leaves open, such as a wall that is out of view."""

    axis_rad: float  # From the camera's yaw.
    width_m: float
    left_m: float | None  # To the wall, if the drone is still in the same corridor.


@dataclass(frozen=True)
class Side:
    wall_m: float
    seen_deg: int  # How much of the picture shows that wall.
    gap_m: float | None  # The length of its break, which ends at the layout's `front_m`.
    widest_rad: float  # How far from the axis the picture reaches.


@dataclass(frozen=True)
class Layout:
    axis_rad: float  # From the camera's yaw.
    sides: tuple[Side, ...]  # Left and right.
    front_m: float  # To the far wall of the breaks, or with none to the end wall.
    leads_on: bool  # Past the breaks.
    misfit: float  # Of the mean bearing: 0 for a perfect fit, and about 1 for none.


def fit_layout(ranges_m: Floats, expected: Expected | None) -> Layout:
    ranges_m = np.append(ranges_m, 0.0)[_BEARINGS]
    weights = np.where(_OFF_AXIS_DEG < _DIM_DEG, _DIM_WEIGHT, 1) * (ranges_m > 0)
    logs = np.log(ranges_m.clip(0.1, _FRONTS_M[-1]))
    misfit, axis, front, choices = _best_layout(logs, weights, *_priors(expected))
    sides = tuple(_side(logs[axis, side], weights[axis, side] > 0, front, *choices[side]) for side in range(2))
    leads_on, misfit = bool(choices[0, 2] > front), misfit / max(weights[axis].sum(), 1.0)
    return Layout(math.radians(_AXES_DEG[axis]), sides, float(_FRONTS_M[front]), leads_on, misfit)


def _side(logs: Floats, known: Mask, front: int, wall: int, gap: int, end: int) -> Side:
    shows_wall = known & (np.abs(logs - _LOG_WALLS[wall]) < _DEPTH_ERROR)
    shows_wall &= _WALLS_M[wall] / np.tan(_OFF_AXIS_RAD) < _CLEAR_OF_END * _FRONTS_M[end]
    gap_m = None if gap == _NO_BREAK else float(_GAPS_M[gap])
    if gap_m:
        shows_wall[_FAR_CORNERS[front, wall] : _NEAR_CORNERS[front, wall, gap]] = False
    return Side(float(_WALLS_M[wall]), int(shows_wall.sum()), gap_m, float(_OFF_AXIS_RAD[known].max(initial=0)))


def _priors(expected: Expected | None) -> tuple[Floats, Floats, Floats]:
    """The cost of each axis, of each left and right wall together, and of each front and gap together."""
    trust, expected = (1.0, expected) if expected else (_USUAL_TRUST, Expected(0.0, _USUAL_WIDTH_M, None))
    width_m, left_m = expected.width_m, expected.left_m
    axes = _AXIS_COST * _surprise((np.radians(_AXES_DEG) - expected.axis_rad) / _AXIS_DOUBT_RAD)
    walls = _WIDTH_COST * _surprise(np.log((_WALLS_M[:, None] + _WALLS_M) / width_m) / _WIDTH_DOUBT)
    if left_m is not None:
        walls += _WALL_COST * _surprise((_WALLS_M[:, None] - left_m) / _WALL_DOUBT_M)
        walls += _WALL_COST * _surprise((_WALLS_M - (width_m - left_m)) / _WALL_DOUBT_M)
    gaps = _BREAK_COST + _GAP_COST * np.log(_GAPS_M / width_m) ** 2
    return trust * axes, trust * walls, np.where(_FRONTS_M[:, None] - _GAPS_M / 2 > _NEAREST_BREAK_M, gaps, np.inf)


def _surprise(errors: Floats) -> Floats:
    return np.log1p(errors**2)


@_compiled
def _best_layout(
    logs: Floats, weights: Floats, axis_costs: Floats, wall_costs: Floats, gap_costs: Floats
) -> tuple[float, int, int, Ints]:
    """Its misfit, and its indices: the axis, the front, and for each side the wall, the gap and the end wall."""
    least, misfit, best_axis, best_front, choices = np.inf, 0.0, 0, 0, np.zeros((2, 3), np.int64)
    for axis in range(len(axis_costs)):
        lefts, left_gaps, left_ends = _side_costs(logs[axis, 0], weights[axis, 0], gap_costs)
        rights, right_gaps, right_ends = _side_costs(logs[axis, 1], weights[axis, 1], gap_costs)
        for onward, front in np.ndindex(lefts.shape[:2]):
            at_best = axis_costs[axis] + rights[onward, front].min()
            for left in range(len(_WALLS_M)):
                if at_best + lefts[onward, front, left] >= least:
                    continue
                for right in range(len(_WALLS_M)):
                    cost = lefts[onward, front, left] + rights[onward, front, right] + _ONWARD_COST * onward
                    total = cost + axis_costs[axis] + wall_costs[left, right]
                    is_broken = max(left_gaps[front, left], right_gaps[front, right]) != _NO_BREAK
                    if total < least and (is_broken or not onward):
                        least, misfit, best_axis, best_front = total, cost, axis, front
                        choices[0] = left, left_gaps[front, left], left_ends[front, left] if onward else front
                        choices[1] = right, right_gaps[front, right], right_ends[front, right] if onward else front
    return misfit, best_axis, best_front, choices


@_compiled
def _side_costs(logs: Floats, weights: Floats, gap_costs: Floats) -> tuple[Floats, Ints, Ints]:
    """For each front and wall: the cost if it ends there and if it leads on, the best gap, and the best end beyond."""
    walls, fronts = (
        _running_misfits(logs, weights, _LOG_WALLS),
        _running_misfits(logs, weights, _LOG_FRONTS),
    )
    costs, gaps = np.empty((2, *_FAR_CORNERS.shape)), np.full(_FAR_CORNERS.shape, _NO_BREAK)
    ends, unbroken = np.empty(_FAR_CORNERS.shape, np.int64), np.empty(len(_FRONTS_M))
    for wall in range(len(_WALLS_M)):
        end, unpassed = len(_FRONTS_M) - 1, len(_FRONTS_M) - 1
        for front in range(len(_FRONTS_M) - 1, -1, -1):
            far = _FAR_CORNERS[front, wall]
            to_far = fronts[front, far] - walls[wall, far]
            unbroken[front], gain = walls[wall, -1] + to_far, 0.0
            for gap in range(len(_GAPS_M)):
                near = _NEAR_CORNERS[front, wall, gap]
                broken = fronts[front, near] - walls[wall, near] - to_far + gap_costs[front, gap]
                if broken < gain:
                    gain, gaps[front, wall] = broken, gap
            while unpassed >= _ONWARD[front]:
                end, unpassed = unpassed if unbroken[unpassed] < unbroken[end] else end, unpassed - 1
            costs[0, front, wall], costs[1, front, wall] = unbroken[front] + gain, unbroken[end] + gain
            ends[front, wall] = end
    return costs, gaps, ends


@_compiled
def _running_misfits(logs: Floats, weights: Floats, models: Floats) -> Floats:
    """Of each model's log ranges, summed from the axis outwards. No one bearing counts for much."""
    sums = np.zeros((len(models), len(logs) + 1))
    for model, bearing in np.ndindex(models.shape):
        error = logs[bearing] - models[model, bearing]
        misfit = error**2 / (error**2 + _DEPTH_ERROR**2) * (_BEHIND_COST if error > 0 else 1.0)
        sums[model, bearing + 1] = sums[model, bearing] + weights[bearing] * misfit
    return sums
