"""Heights and headings that let one camera see its way: it weaves up and down, and turns only while it moves."""

import math
from collections.abc import Sequence

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.paths import lengths_along_m
from app.geometry.pose import wrap_rad
from app.geometry.turns import LARGEST_TURN_RAD, limited_rad
from app.messages import Waypoint, vector3
from app.planning.goto.chart import CLEARANCE_M, ROOMY_M, SPACING_M, VIEWING_HEIGHT_M, Chart
from app.planning.goto.route import free_points

_CRUISE_M, _WEAVE_M, _WAVELENGTH_M = 1.8, 0.2, 7.0  # High, as only a high view shows the headroom further on.
_SLOPE, _LEVEL_FOR_M = 0.45, 0.5
_AHEAD_M, _FACING_SPOT_M = 3.0, 3.0
_TURN_RAD_PER_M = math.radians(42)
_LEAST_TURN_RAD, _BEHIND_RAD = math.radians(5), math.radians(95)
_SAME_RAD = math.radians(12)
_LOOK_M, _LEAST_LOOK_M, _HIGHEST_LOOK_M = 0.5, 0.28, 2.2
_WORTH_CLIMBING_M = 0.1
_ROUND_RAD = np.radians([90, -90, 120, -120, 60, -60, 150, -150, 30, -30, 180])  # From the sight, by their parallax.
_ALONG_A_MOVE = np.linspace(0.2, 1, 5)[:, None, None]
_LOOK_POINTS = 3  # A shorter way is not worth flying to turn at its end.


def waypoints_along(
    chart: Chart, way_m: Floats, start: Waypoint, flown_m: float, *, spot_m: Floats | None, end_z_m: float | None
) -> tuple[Waypoint, ...]:
    """As far as the way has been seen to be free. Near its end they face `spot_m`, and make for `end_z_m`.

    A lone waypoint is a look, which comes first if the way leads off behind the drone and there is room to turn.
    """
    points_m = np.column_stack([way_m, _heights_m(chart, way_m, start.position_m[2], flown_m, end_z_m)])
    yaws_rad, behind_rad = _headings_rad(chart, way_m, start.yaw_rad, spot_m)
    if behind_rad is not None and len(yaws_rad) <= _LOOK_POINTS:
        behind_m = way_m[0] + _AHEAD_M * np.array([math.cos(behind_rad), math.sin(behind_rad)])
        if look := look_at(chart, start, behind_m, ()):
            return (look,)
    count = min(free_points(chart.room.free_m(points_m), way_m), len(yaws_rad))
    return (start, *map(Waypoint, map(vector3, points_m[1:count]), yaws_rad[1:count])) if count > 1 else ()


def look_at(chart: Chart, start: Waypoint, spot_m: Floats, views: Sequence[Waypoint]) -> Waypoint | None:
    """One turn and one short move, as a turn alone has no parallax. The same view again would add nothing to the map.

    None if there is no move to a new view, or the camera would have to pass a wall.
    """
    at_m = np.array(start.position_m)
    bearing_rad = math.atan2(spot_m[1] - at_m[1], spot_m[0] - at_m[0])
    turn_rad = _turn_rad(chart, at_m[:2], start.yaw_rad, bearing_rad)
    if turn_rad is None:
        return None
    is_facing = abs(turn_rad) < _LEAST_TURN_RAD
    yaw_rad = wrap_rad(start.yaw_rad + (not is_facing) * min(max(turn_rad, -LARGEST_TURN_RAD), LARGEST_TURN_RAD))
    known_m = np.array(
        [at_m, *(each.position_m for each in views if abs(wrap_rad(each.yaw_rad - yaw_rad)) < _SAME_RAD)]
    )
    ends_m = _look_ends_m(chart, at_m, bearing_rad)
    ends_m = ends_m[np.linalg.norm(ends_m[:, None] - known_m, axis=-1).min(axis=1) >= _LEAST_LOOK_M]
    if not len(ends_m):
        return None if is_facing else Waypoint(start.position_m, yaw_rad)
    return Waypoint(vector3(ends_m[0]), yaw_rad)


def _look_ends_m(chart: Chart, at_m: Floats, bearing_rad: float) -> Floats:
    """Up comes first, then up and aside, then down. Then the side with more room, and last of all back."""
    aside_m = _a_step_away_m(at_m, bearing_rad + np.array([math.pi / 2, -math.pi / 2, math.pi]))
    aside_m[:2] = aside_m[np.argsort(-chart.free_m(aside_m[:2]))]
    places_m = np.vstack([at_m[:2], aside_m[chart.free_m(aside_m) >= ROOMY_M]])
    low_m, high_m = chart.lowest_m(places_m), chart.highest_m(places_m, _HIGHEST_LOOK_M)
    heights_m = np.minimum(np.maximum(at_m[2] + np.array([2 * _LOOK_M, -_LOOK_M]), low_m[:, None]), high_m[:, None])
    ends_m = np.column_stack([np.repeat(places_m, 2, axis=0), np.minimum(heights_m, max(high_m[0], at_m[2])).ravel()])
    return np.vstack([ends_m[:1], _higher_aside_m(chart, at_m, bearing_rad)[:1], ends_m[1:]])


def _higher_aside_m(chart: Chart, at_m: Floats, bearing_rad: float) -> Floats:
    """The highest first. Low down, a rise too short to be a move of its own may be all that a turn needs."""
    places_m = _a_step_away_m(at_m, bearing_rad + _ROUND_RAD)
    heights_m = np.minimum(chart.highest_m(places_m, VIEWING_HEIGHT_M), at_m[2] + _LOOK_M)
    ends_m = np.column_stack([places_m, heights_m])
    has_room = (chart.room.free_m(at_m + _ALONG_A_MOVE * (ends_m - at_m)) >= CLEARANCE_M).all(axis=0)
    ends_m = ends_m[has_room & (ends_m[:, 2] > at_m[2] + _WORTH_CLIMBING_M)]
    return ends_m[np.argsort(-ends_m[:, 2], kind="stable")]


def _a_step_away_m(at_m: Floats, bearings_rad: Floats) -> Floats:
    steps_m = _LOOK_M * np.exp(1j * bearings_rad)
    return at_m[:2] + np.column_stack([steps_m.real, steps_m.imag])


def _turn_rad(chart: Chart, at_m: Floats, yaw_rad: float, bearing_rad: float) -> float | None:
    """The shorter way round that passes no near wall."""
    left_rad, (most_left_rad, most_right_rad) = (
        (bearing_rad - yaw_rad) % math.tau,
        chart.clear_turns_rad(at_m[None], yaw_rad),
    )
    turns_rad = [turn for turn in (left_rad, left_rad - math.tau) if -most_right_rad[0] < turn < most_left_rad[0]]
    return min(turns_rad, key=abs, default=None)


def _heights_m(chart: Chart, way_m: Floats, start_z_m: float, flown_m: float, end_z_m: float | None) -> Floats:
    along_m, ground_m = lengths_along_m(way_m), chart.ground_m(way_m)
    wanted_m = ground_m + _CRUISE_M + _WEAVE_M * np.sin(math.tau * (flown_m + along_m) / _WAVELENGTH_M)
    last_m = ground_m[-1] + _CRUISE_M + _WEAVE_M if end_z_m is None else end_z_m
    to_go_m = _SLOPE * (along_m[-1] - along_m)
    wanted_m = np.clip(wanted_m, last_m - to_go_m, last_m + to_go_m)
    wanted_m = np.clip(wanted_m, start_z_m - _SLOPE * along_m, start_z_m + _SLOPE * along_m)
    highest_m = chart.highest_m(way_m, float((wanted_m - ground_m).max()) + SPACING_M)
    ramps_m = _SLOPE * np.maximum(np.abs(along_m[:, None] - along_m) - _LEVEL_FOR_M, 0)
    return np.minimum(wanted_m, (highest_m + ramps_m).min(axis=1))


def _headings_rad(
    chart: Chart, way_m: Floats, yaw_rad: float, spot_m: Floats | None
) -> tuple[list[float], float | None]:
    """They end early where the drone should turn round, and then the heading to turn to comes too."""
    along_m, places_m = lengths_along_m(way_m), way_m @ [1, 1j]
    span = round(_AHEAD_M / SPACING_M)
    firsts = np.minimum(np.arange(len(way_m)), max(len(way_m) - 1 - span // 2, 0))
    onward_rad = wanted_rad = np.angle(places_m[np.minimum(firsts + span, len(way_m) - 1)] - places_m[firsts])
    if spot_m is not None:
        is_near = along_m[-1] - along_m < _FACING_SPOT_M
        wanted_rad = np.where(is_near, np.angle(complex(*spot_m) - places_m), onward_rad)
    yaws_rad = [yaw_rad]
    for point, step_m in enumerate(np.diff(along_m).tolist(), 1):
        last_rad, heading_rad = yaws_rad[-1], float(wanted_rad[point])
        turn_rad = _turn_rad(chart, way_m[point], last_rad, heading_rad)
        if (
            turn_rad is not None
            and abs(turn_rad) > _BEHIND_RAD
            and (point > _LOOK_POINTS or _turn_rad(chart, way_m[0], yaw_rad, heading_rad) is not None)
        ):
            return yaws_rad, heading_rad
        if turn_rad is None:
            # With no room to turn, it faces along its way. Out of a dead end that means backing.
            is_backing = abs(wrap_rad(onward_rad[point] - last_rad)) > math.pi / 2
            heading_rad = float(onward_rad[point]) + math.pi * is_backing
        yaws_rad.append(limited_rad(last_rad, heading_rad, _TURN_RAD_PER_M * step_m))
    return yaws_rad, None
