"""The whole way to a goal, hopefully through unknown space, and how much of it has been seen to be free."""

import math

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.paths import lengths_along_m
from app.planning.goto.chart import CLEARANCE_M, ROOMY_M, SPACING_M, Chart

_BRANCH_M, _SAME_BRANCH_M = 3.5, 1.2  # A way that passes so near the old one, so far on, is the same.
_WORTH_TURNING_M, _WORTH_TURNING_SHARE = 1.5, 0.08
_ESCAPE_M = 1.0
_SEEN_DETOUR_M = 1.5  # A way round through seen space is worth so much more than a look.


def route_m(chart: Chart, at_m: Floats, end_m: Floats, before_m: Floats | None) -> Floats | None:
    """It keeps to the branch that it took `before_m`, unless another has become clearly shorter."""
    way_m = chart.way_m(at_m, end_m, hopeful=True)
    if way_m is None:
        return None
    if before_m is not None and (kept_m := _by_old_branch_m(chart, way_m, before_m)) is not None:
        cost_m = chart.cost_m(way_m)
        if chart.cost_m(kept_m) < cost_m + max(_WORTH_TURNING_M, _WORTH_TURNING_SHARE * cost_m):
            way_m = kept_m
    return _through_seen_m(chart, way_m)


def free_points(rooms_m: Floats, way_m: Floats) -> int:
    """So many, from the first, have their room. From too near something, a way may stay that near for a little."""
    escaping = (lengths_along_m(way_m) < _ESCAPE_M) & (rooms_m >= rooms_m[0])
    return int(np.logical_and.accumulate(escaping | (rooms_m >= CLEARANCE_M)).sum())


def _by_old_branch_m(chart: Chart, way_m: Floats, before_m: Floats) -> Floats | None:
    ahead = int(np.linalg.norm(before_m - way_m[0], axis=1).argmin()) + round(_BRANCH_M / SPACING_M)
    if ahead >= len(before_m) or np.linalg.norm(way_m - before_m[ahead], axis=1).min() < _SAME_BRANCH_M:
        return None
    first_m = chart.way_m(way_m[0], before_m[ahead], hopeful=True)
    rest_m = None if first_m is None else chart.way_m(before_m[ahead], way_m[-1], hopeful=True)
    return None if first_m is None or rest_m is None else np.vstack([first_m, rest_m[1:]])


def _through_seen_m(chart: Chart, way_m: Floats) -> Floats:
    """Goes round the slivers of unknown space that the way would graze."""
    free = free_points(chart.free_m(way_m), way_m)
    reached_m = chart.centres_m[chart.reachable(way_m[0])]
    if free == len(way_m):
        is_roomy = chart.free_m(way_m).min() >= ROOMY_M
        return way_m if is_roomy or (seen_m := chart.way_m(way_m[0], way_m[-1], hopeful=False)) is None else seen_m
    if not len(reached_m):
        return way_m
    gaps_m = np.abs((way_m[free:] @ [1, 1j])[:, None] - reached_m @ [1, 1j])
    beside = np.flatnonzero(gaps_m.min(axis=1) < CLEARANCE_M / 2)
    if not len(beside) or beside[-1] * SPACING_M < CLEARANCE_M:
        return way_m
    last = free + int(beside[-1])
    is_roomy = chart.free_m(way_m[last]) >= CLEARANCE_M
    seen_m = chart.way_m(way_m[0], way_m[last] if is_roomy else reached_m[gaps_m[beside[-1]].argmin()], hopeful=False)
    if seen_m is None or lengths_along_m(seen_m)[-1] > lengths_along_m(way_m)[last] + _SEEN_DETOUR_M:
        return way_m
    if math.dist(seen_m[-1], way_m[-1]) < SPACING_M / 2:
        return seen_m
    rest_m = chart.way_m(seen_m[-1], way_m[-1], hopeful=True)
    return way_m if rest_m is None else np.vstack([seen_m, rest_m[1:]])
