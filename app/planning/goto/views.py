"""What to look at next on the way to a goal, and from where."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats
from app.mapping.space.room import FLOOR_M
from app.messages import Junction, KeyPoint, Waypoint
from app.planning.goto.chart import ROOMY_M, SPACING_M, VIEWING_HEIGHT_M, Chart

_STRETCH_M, _FADING_M = 2.6, 1.0  # Of the way past its free part. What lies further on matters less.
_MOST_COLUMNS, _MOST_PLACES = 36, 160
_UPWARD, _DOWNWARD = 0.125, 0.6  # The slopes of the picture's top and bottom.
_NEAREST_M, _FURTHEST_M, _SLACK_M = 1.3, 6.5, 0.2
_BACKDROP = 1.3  # A ray is clear to well short of the wall that it ends on.
_HALF_PICTURE_RAD = math.radians(20)
# As shares of the unknown that a view shows: for each metre or radian, and for a place chosen or tried before.
_DETOUR_COST, _DISTANCE_COST, _TURN_COST, _CHOSEN_WORTH, _TRIED_COST = 0.25, 0.05, 0.05, 0.15, 0.15
_HIGH_M, _HEIGHT_WORTH = 2.0, 0.5  # A view shows headroom only for flying lower, so height is hard to regain.
_OFF_MIDDLE_COST = 0.55
_WALLED_RAD = 25.0  # What a turn past a near wall counts as.
_SAME_PLACE_M = 0.6
_ON_THE_WAY_M, _MOUTH_M = 1.3, 2.5
_MOUTH_COLUMNS = 25  # About half of them.
_RIVAL_M = 1.5  # An opening that promises a way so much longer than the best is not worth a look.


@dataclass(frozen=True, eq=False)
class Unseen:
    """Unknown columns that are worth a look."""

    beyond_m: Floats  # The drone goes on from here once it has seen them.
    columns_m: Floats
    weights: Floats
    doing: str = "Looking ahead"
    in_the_way: bool = True
    junction_m: Floats | None = None  # The middle of the one that they lead off from.


@dataclass(frozen=True, eq=False)
class Vantage:
    place_m: Floats
    spot_m: Floats  # To look at.


def unseen_on(chart: Chart, key_points: Sequence[KeyPoint], way_m: Floats, free: int) -> Unseen | None:
    """What ends the free part of a way."""
    stretch_m = way_m[free : free + round(_STRETCH_M / SPACING_M)]
    columns_m = chart.unknown_m[
        np.linalg.norm(chart.unknown_m - way_m[free - 1], axis=1) < _STRETCH_M + 1 + chart.room.bulk_m
    ]
    near = np.abs((columns_m @ [1, 1j])[:, None] - stretch_m @ [1, 1j]) < ROOMY_M + chart.room.bulk_m
    wanted = near.any(axis=1)
    if not wanted.any():
        return None
    beyond_m, weights = way_m[free - 1], np.exp(-SPACING_M * near[wanted].argmax(axis=1) / _FADING_M)
    junctions_m = (np.array(point.place_m) for point in key_points if point.kind is not Junction.STRAIGHT)
    junction_m = next((each_m for each_m in junctions_m if math.dist(each_m, beyond_m) < _MOUTH_M), None)
    return Unseen(beyond_m, columns_m[wanted], weights, junction_m=junction_m)


def unseen_opening(
    chart: Chart, key_points: Sequence[KeyPoint], way_m: Floats, free: int, looked_m: Floats
) -> Unseen | None:
    """At a junction where the free part of a way ends, the most promising opening that has not been looked into."""
    junctions = [
        (int(gaps_m.argmin()), point)
        for point in key_points
        if point.kind is not Junction.STRAIGHT and point.openings_rad
        if (gaps_m := np.linalg.norm(way_m[:free] - point.place_m, axis=1)).min() < _ON_THE_WAY_M
        if gaps_m[-1] < _MOUTH_M
    ]
    for passing, point in sorted(junctions, key=lambda junction: junction[0]):
        yaws_rad = np.array(point.openings_rad)
        mouths_m = point.place_m + _MOUTH_M * np.column_stack([np.cos(yaws_rad), np.sin(yaws_rad)])
        costs_m = chart.costs_m(way_m[-1], np.vstack([mouths_m, way_m[passing]]))
        costs_m[:-1][~chart.in_sight(way_m[passing][None], mouths_m)[0]] = np.inf  # A key point may be wrong.
        is_aside = np.linalg.norm(way_m[passing:, None] - mouths_m, axis=-1).min(axis=0) > _ON_THE_WAY_M
        for opening in np.lexsort((costs_m[:-1], is_aside)).tolist():
            columns_m = chart.unknown_m[np.linalg.norm(chart.unknown_m - mouths_m[opening], axis=1) < ROOMY_M]
            is_new = (np.linalg.norm(looked_m - mouths_m[opening], axis=1) > _ON_THE_WAY_M).all()
            if is_new and len(columns_m) >= _MOUTH_COLUMNS and costs_m[opening] + _MOUTH_M < costs_m[-1] + _RIVAL_M:
                weights, doing = np.ones(len(columns_m)), f"Looking into a {point.kind}"
                return Unseen(way_m[passing], columns_m, weights, doing, False, np.array(point.place_m))
    return None


def best_vantage(chart: Chart, unseen: Unseen, start: Waypoint, chosen_m: Floats, tried_m: Floats) -> Vantage:
    """The place in reach from which one picture shows the most, for the least detour. `chosen_m` is the last one."""
    at_m = np.array(start.position_m[:2])
    places_m = chart.centres_m[::2, ::2][chart.reachable(at_m)[::2, ::2]]
    places_m = np.vstack([at_m, places_m[chart.free_m(places_m) >= ROOMY_M]])
    left_m = np.linalg.norm(places_m - unseen.beyond_m, axis=1)
    costs = _DETOUR_COST * (np.linalg.norm(places_m - at_m, axis=1) + left_m - left_m[0]) + _DISTANCE_COST * left_m
    costs -= _CHOSEN_WORTH * (np.linalg.norm(places_m - chosen_m, axis=1) < _SAME_PLACE_M / 2)
    costs += _TRIED_COST * (np.linalg.norm(places_m[:, None] - tried_m, axis=-1) < _SAME_PLACE_M).sum(axis=1)
    if unseen.junction_m is not None:  # From beside a corner, the wall behind it hides the headroom along it.
        costs += _OFF_MIDDLE_COST * np.linalg.norm(places_m - unseen.junction_m, axis=1)
    cheapest = np.argsort(costs, kind="stable")[:_MOST_PLACES]
    places_m, costs = places_m[cheapest], costs[cheapest]

    stride = math.ceil(len(unseen.columns_m) / _MOST_COLUMNS)
    few = np.argsort(-unseen.weights, kind="stable")[::stride]
    columns_m, weights = unseen.columns_m[few], unseen.weights[few] / unseen.weights[few].sum()
    sights_m = columns_m @ [1, 1j] - (places_m @ [1, 1j])[:, None]
    heights_m = chart.highest_m(places_m, _HIGH_M) - chart.ground_m(places_m)
    costs -= _HEIGHT_WORTH * heights_m
    heights_m = np.minimum(heights_m, VIEWING_HEIGHT_M)
    whole_m = np.maximum((heights_m - FLOOR_M) / _DOWNWARD, (VIEWING_HEIGHT_M - heights_m) / _UPWARD) + _SLACK_M
    # A column that is too near to fit in the picture still counts a little: several heights may show it.
    fits = np.where(np.abs(sights_m) >= np.maximum(whole_m, _NEAREST_M)[:, None], 1.0, 0.25)
    in_sight = chart.in_sight(places_m, columns_m, _BACKDROP) & (np.abs(sights_m) < _FURTHEST_M)
    shown = weights * (fits * in_sight + 1e-3)
    together = np.abs(np.angle(sights_m[:, :, None] * np.conj(sights_m[:, None]))) < _HALF_PICTURE_RAD
    left_rad = np.angle(sights_m * np.exp(-1j * start.yaw_rad)) % math.tau
    most_left_rad, most_right_rad = (each[:, None] for each in chart.clear_turns_rad(places_m, start.yaw_rad))
    turns_rad = np.minimum(
        np.where(left_rad < most_left_rad, left_rad, _WALLED_RAD),
        np.where(math.tau - left_rad < most_right_rad, math.tau - left_rad, _WALLED_RAD),
    )
    worth = np.einsum("pab,pb->pa", together, shown) - _TURN_COST * turns_rad - costs[:, None]
    place, aim = np.unravel_index(worth.argmax(), worth.shape)
    return Vantage(places_m[place], np.average(columns_m, axis=0, weights=together[place, aim] * shown[place]))
