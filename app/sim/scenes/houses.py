"""Targets with more shape than a shed: corners, a recess, height, a wall behind. Each stands on the origin."""

import math
from itertools import pairwise

from app.sim.scenes.scene import Part, placed
from app.sim.scenes.shapes import beam, box, face, walls, walls_along
from app.sim.scenes.targets import building, door, gabled_roof, window

_EAST, _NORTH, _WEST = math.pi / 2, math.pi, -math.pi / 2  # Turns for a door or window that faces -y, or south.
LEAN_TO_DEPTH_M = 2.0


def l_house() -> list[Part]:
    """Two gabled brick wings, 5 x 4 m in all and 2.3 m to the ridges."""
    feet_m = [(-2.5, -2.0), (2.5, -2.0), (2.5, 2.0), (0.3, 2.0), (0.3, 0.2), (-2.5, 0.2)]
    parts = walls_along("brickwork", feet_m, (0.0, 1.9))
    parts += placed(gabled_roof("brickwork", "clay", 2.5, 1.1, 1.9, 2.3, 0.1), 0.0, -0.9)
    parts += placed(gabled_roof("brickwork", "clay", 1.4, 1.1, 1.9, 2.28, 0.1), 1.4, 0.6, _EAST)
    parts += placed(door(0.75, 1.7), -0.6, 0.2, _NORTH)
    windows = (-1.3, -2.0, 0.0), (1.2, -2.0, 0.0), (2.5, 0.6, _EAST), (1.4, 2.0, _NORTH), (-1.8, 0.2, _NORTH)
    return parts + [part for spot in windows for part in placed(window(0.8, 0.6), *spot, z_m=0.95)]


def u_house() -> list[Part]:
    """Boarded, 6 x 4.5 m and 2.3 m high, with a flat roof. Its yard is 2.4 m wide and 2.3 m deep."""
    feet_m = [(-3.0, -2.25), (3.0, -2.25), (3.0, 2.25), (1.2, 2.25), (1.2, -0.05), (-1.2, -0.05), (-1.2, 2.25)]
    feet_m.append((-3.0, 2.25))
    parts = walls_along("planks", feet_m, (0.0, 2.25))
    for west_m, east_m, north_m in ((-3.0, -1.2, 2.25), (-1.2, 1.2, -0.05), (1.2, 3.0, 2.25)):
        corners_m = (west_m, -2.25), (east_m, -2.25), (east_m, north_m), (west_m, north_m)
        parts.append(face("felt", [(*corner_m, 2.25) for corner_m in corners_m], uv_start=(west_m, 0.0)))
    for start_m, end_m in pairwise([*feet_m, feet_m[0]]):
        parts += beam("timber", (*start_m, 2.22), (*end_m, 2.22), (0.1, 0.16))
        parts += beam("timber", (*start_m, 0.0), (*start_m, 2.29), (0.09, 0.09))
    parts += placed(door(), 0.0, -0.05, _NORTH) + placed(door(), 1.9, -2.25)
    windows = [(-1.8, -2.25, 0.0), (0.1, -2.25, 0.0), (3.0, 0.3, _EAST), (-3.0, -0.6, _WEST), (1.2, 1.1, _WEST)]
    windows += [(-2.1, 2.25, _NORTH), (2.1, 2.25, _NORTH)]
    return parts + [part for spot in windows for part in placed(window(0.8, 0.6), *spot, z_m=1.05)]


def tower() -> list[Part]:
    """Square, of stone, 2 m wide and 5 m to the point of its roof."""
    parts = walls("tall_masonry", (-1.0, 1.0), (-1.0, 1.0), (0.0, 4.4))
    parts += box("stone", (-1.05, 1.05), (-1.05, 1.05), (2.3, 2.4))
    parts += box("timber", (-1.1, 1.1), (-1.1, 1.1), (4.33, 4.4))
    for turn in range(4):
        side = [face("clay", [(-1.1, -1.1, 4.4), (1.1, -1.1, 4.4), (0.0, 0.0, 5.0)], uv_start=(1.1 * turn, 0.0))]
        side += placed(window(0.4, 0.7), 0.15 * turn - 0.2, -1.0, z_m=3.2 - 0.4 * (turn % 2))
        parts += placed(side, 0.0, 0.0, turn * math.pi / 2)
    return parts + placed(door(), 0.0, -1.0) + placed(window(0.3, 0.5), 0.3, 1.0, _NORTH, z_m=1.2)


def hut() -> list[Part]:
    """Of stone, 2.6 x 2 m and 2.3 m to the ridge."""
    parts = building("masonry", "clay", 1.3, 1.0, eaves_m=1.85, ridge_m=2.3, overhang_m=0.1)
    return parts + placed(door(0.72, 1.65), -0.5, -1.0) + placed(window(0.6, 0.5), 0.2, 1.0, _NORTH, z_m=1.0)


def lean_to() -> list[Part]:
    """Boarded and 3.2 m wide. Its roof rises from 1.9 m to 2.4 m along x, where the wall is to stand."""
    front_m, back_m, side_m = -LEAN_TO_DEPTH_M / 2, LEAN_TO_DEPTH_M / 2, 1.6
    parts = walls("planks", (front_m, back_m), (-side_m, side_m), (0.0, 1.9))
    left_m = [(back_m, side_m, 1.9), (front_m, side_m, 1.9), (back_m, side_m, 2.38)]
    right_m = [(front_m, -side_m, 1.9), (back_m, -side_m, 1.9), (back_m, -side_m, 2.38)]
    behind_m = [(back_m, -side_m, 1.9), (back_m, side_m, 1.9), (back_m, side_m, 2.38), (back_m, -side_m, 2.38)]
    for outline_m, start_m in ((right_m, 0.0), (behind_m, 2.0), (left_m, 5.2)):
        parts.append(face("planks", outline_m, uv_start=(start_m, 1.9)))
    eave_m, verge_m = front_m - 0.1, side_m + 0.1
    roof_m = [(eave_m, verge_m, 1.9), (eave_m, -verge_m, 1.9), (back_m, -verge_m, 2.4), (back_m, verge_m, 2.4)]
    parts += [face("felt", roof_m), *placed([face("timber", roof_m[::-1])], 0.0, 0.0, z_m=-0.03)]
    for start, end in pairwise([roof_m[3], *roof_m[:3]]):
        parts += placed(beam("timber", start, end, (0.02, 0.08)), 0.0, 0.0, z_m=-0.04)
    parts += placed(door(), front_m, 0.7, _WEST) + placed(window(0.8, 0.6), front_m, -0.65, _WEST, z_m=1.0)
    return parts + placed(window(0.6, 0.5), 0.0, -side_m, z_m=1.1)
