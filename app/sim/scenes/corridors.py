"""The indoor places of the one-camera paper."""

import math
from dataclasses import replace

import shapely
from numpy.random import Generator
from shapely import Polygon

from app.messages import Junction, KeyPoint
from app.sim.scenes.interior import interior
from app.sim.scenes.scene import Scene

Line = list[tuple[float, float]]
_WIDTH_M = _HEIGHT_M = 3.2
_HALL_M = 5.6
_AXES_RAD = 0.0, math.pi / 2, math.pi, -math.pi / 2


def maze(seed: int, rng: Generator) -> Scene:
    """At the first crossroad the way straight at the goal is a dead end. At the second it is the right one."""
    way: Line = [(0, 0), (7, 0), (7, 6), (16, 6), (16, 0), (21, 0), (27, 0)]
    dead_ends: list[Line] = [[(7, 0), (11.8, 0)], [(7, 0), (7, -6), (2.5, -6)], [(21, -5), (21, 0), (21, 5)]]
    side = 1 if seed % 2 == 0 else -1
    lines = [[(float(x_m), float(side * y_m)) for x_m, y_m in line] for line in (way, *dead_ends)]
    return replace(_corridors(seed, lines, rng), goals_m=((26.0, 0.0, 1.2),))


def l_corridor(seed: int, rng: Generator) -> Scene:
    return replace(_corridors(seed, [[(0.0, 0.0), (16.0, 0.0), (16.0, -6.0)]], rng), goals_m=((16.0, -5.0, 1.2),))


def floor_plan_m(lines: list[Line], width_m: float, hall_m: float = _HALL_M) -> Polygon:
    """Corridors along these centre lines, and a square hall round the take-off point."""
    corridors_m = shapely.MultiLineString(lines).buffer(width_m / 2, cap_style="square", join_style="mitre")
    return shapely.set_precision(corridors_m.union(shapely.box(-hall_m / 2, -hall_m / 2, hall_m / 2, hall_m / 2)), 1e-3)


def junctions_of(lines: list[Line]) -> tuple[KeyPoint, ...]:
    """Where three ways or more meet, or two at an angle."""
    network_m, found = shapely.MultiLineString(lines), []
    for x_m, y_m in dict.fromkeys(corner_m for line in lines for corner_m in line):
        steps_m = shapely.points([(x_m + math.cos(yaw_rad), y_m + math.sin(yaw_rad)) for yaw_rad in _AXES_RAD])
        is_open = shapely.dwithin(network_m, steps_m, 0.01)
        openings_rad = tuple(yaw_rad for yaw_rad, leads_on in zip(_AXES_RAD, is_open, strict=True) if leads_on)
        if is_open[::2].any() and is_open[1::2].any():
            found.append(KeyPoint(Junction.CROSSROAD if is_open.sum() > 2 else Junction.TURN, (x_m, y_m), openings_rad))
    return tuple(found)


def _corridors(seed: int, lines: list[Line], rng: Generator) -> Scene:
    return replace(interior(seed, floor_plan_m(lines, _WIDTH_M), _HEIGHT_M, rng), junctions=junctions_of(lines))
