"""The things that the orbit paper scans, each standing on the origin."""

import math
from itertools import pairwise

import numpy as np

from app.geometry.pose import Pose
from app.sim.scenes.scene import Colour, Part, placed
from app.sim.scenes.shapes import beam, box, face, lathe, walls

_CREAM: Colour = (1.0, 0.97, 0.88)
_IRON: Colour = (0.22, 0.21, 0.2)
_ZINC: Colour = (0.72, 0.74, 0.76)


def shed(wall: str = "planks") -> list[Part]:
    """3 x 2 m, and 2.4 m to the ridge."""
    parts = building(wall, "felt", half_length_m=1.5, half_width_m=1.0, eaves_m=1.9, ridge_m=2.4, overhang_m=0.1)
    for x_m in (-1.48, 1.48):
        for y_m in (-0.98, 0.98):
            parts += beam("timber", (x_m, y_m, 0.0), (x_m, y_m, 1.88), (0.07, 0.07))
    parts += placed(door(), -0.65, -1.0) + placed(window(0.8, 0.6), 0.65, -1.0, z_m=1.0)
    return parts + placed(window(0.6, 0.5), 1.5, 0.1, math.pi / 2, z_m=1.1)


def plain_shed() -> list[Part]:
    """The shed with smooth painted walls, on which stereo finds nothing to match."""
    return shed(wall="plaster")


def trailer() -> list[Part]:
    """A box trailer, 2.6 x 1.5 m and 2 m tall, with a drawbar of 1.2 m."""
    parts = walls("panels", (-1.3, 1.3), (-0.75, 0.75), (0.45, 1.97))
    parts += box("metal", (-1.32, 1.32), (-0.77, 0.77), (1.95, 2.0), (0.9, 0.9, 0.88))
    parts += box("metal", (-1.32, 1.32), (-0.77, 0.77), (0.38, 0.47), _ZINC)
    parts += beam("metal", (-0.15, -0.8, 0.3), (-0.15, 0.8, 0.3), (0.07, 0.07), _IRON)
    for side in (-1, 1):
        for x_m in (-1.29, 1.29):
            parts += beam("metal", (x_m, side * 0.74, 0.47), (x_m, side * 0.74, 1.95), (0.05, 0.05), _ZINC)
        parts += beam("metal", (1.3, side * 0.55, 0.42), (2.3, 0.0, 0.42), (0.06, 0.08), _ZINC)
        parts += beam("metal", (-1.33, side * 0.45, 0.56), (-1.33, side * 0.68, 0.56), (0.04, 0.1), (0.8, 0.1, 0.08))
        parts += beam("metal", (-1.2, side * 0.6, 0.0), (-1.2, side * 0.6, 0.4), (0.04, 0.04), _IRON)
        parts += placed(_wheel(), -0.15, side * 0.88, 0.0 if side < 0 else math.pi)
    parts += beam("metal", (2.2, 0.0, 0.45), (2.5, 0.0, 0.45), (0.09, 0.09), _IRON)
    parts += beam("metal", (2.0, 0.1, 0.0), (2.0, 0.1, 0.75), (0.05, 0.05), _ZINC)
    return placed(parts, -0.5, 0.0)


def dovecote() -> list[Part]:
    """A round stone tower, 3 m wide and 2.6 m tall, open to the sky."""
    ledge_m = [(1.44, 1.85), (1.5, 1.85), (1.5, 1.93), (1.44, 1.95)]
    coping_m = [(1.44, 2.5), (1.5, 2.5), (1.5, 2.6), (1.17, 2.6), (1.17, 2.5), (1.2, 2.5)]
    parts = [lathe("masonry", [(1.45, 0.0), (1.45, 2.5)], 48), lathe("masonry", [(1.2, 2.5), (1.2, 0.0)], 48)]
    parts += [lathe("stone", ledge_m, 48), lathe("stone", coping_m, 48)]
    parts += placed(door(0.66, 1.45), 0.0, -1.45) + box("stone", (-0.48, 0.48), (-1.5, -1.3), (1.5, 1.66))
    for angle_rad in np.arange(14) * math.tau / 14:
        hole = box("metal", (-0.06, 0.06), (-1.455, -1.4), (2.1, 2.27), (0.07, 0.06, 0.06))
        parts += placed(hole + box("stone", (-0.1, 0.1), (-1.5, -1.4), (2.06, 2.1)), 0.0, 0.0, angle_rad)
    return parts


def building(
    wall: str, roof: str, half_length_m: float, half_width_m: float, eaves_m: float, ridge_m: float, overhang_m: float
) -> list[Part]:
    """Walls under a gabled roof whose ridge runs along x."""
    parts = walls(wall, (-half_length_m, half_length_m), (-half_width_m, half_width_m), (0.0, eaves_m))
    return parts + gabled_roof(wall, roof, half_length_m, half_width_m, eaves_m, ridge_m, overhang_m)


def gabled_roof(
    wall: str, roof: str, half_length_m: float, half_width_m: float, eaves_m: float, ridge_m: float, overhang_m: float
) -> list[Part]:
    parts = []
    x_m, y_m = half_length_m + overhang_m, half_width_m + overhang_m
    edge_m = eaves_m + 0.03 - (ridge_m - eaves_m) * overhang_m / half_width_m
    for turn in (0, 1):
        gable_m = [(half_length_m, -half_width_m, eaves_m), (half_length_m, half_width_m, eaves_m)]
        gable_u_m = 2 * half_length_m + turn * 2 * (half_length_m + half_width_m)
        slope_m = [(-x_m, -y_m, edge_m), (x_m, -y_m, edge_m), (x_m, 0.0, ridge_m), (-x_m, 0.0, ridge_m)]
        half = [face(wall, [*gable_m, (half_length_m, 0.0, ridge_m - 0.02)], uv_start=(gable_u_m, eaves_m))]
        half += [face(roof, slope_m, uv_start=(0.0, turn * 1.3))]
        half += placed([face("timber", slope_m[::-1])], 0.0, 0.0, z_m=-0.03)
        half += beam("timber", (-x_m, -y_m, edge_m - 0.045), (x_m, -y_m, edge_m - 0.045), (0.02, 0.08))
        for end_m in (-x_m, x_m):
            half += beam("timber", (end_m, -y_m, edge_m - 0.04), (end_m, 0.0, ridge_m - 0.04), (0.02, 0.09))
        parts += placed(half, 0.0, 0.0, turn * math.pi)
    return parts


def door(width_m: float = 0.78, height_m: float = 1.75) -> list[Part]:
    """Stands just proud of a wall that passes through the origin and faces -y."""
    x_m = width_m / 2
    parts = box("door", (-x_m, x_m), (-0.02, 0.06), (0.04, height_m))
    for z_m in (0.3, height_m - 0.3):
        parts += box("metal", (-x_m, -x_m + 0.36), (-0.028, -0.02), (z_m - 0.02, z_m + 0.02), _IRON)
    parts += box("metal", (x_m - 0.12, x_m - 0.07), (-0.05, -0.02), (0.9, 1.05), _IRON)
    for side_m in (-x_m - 0.03, x_m + 0.03):
        parts += beam("timber", (side_m, 0.0, 0.0), (side_m, 0.0, height_m), (0.07, 0.06))
    return parts + beam("timber", (-x_m - 0.06, 0.0, height_m + 0.03), (x_m + 0.06, 0.0, height_m + 0.03), (0.07, 0.06))


def window(width_m: float, height_m: float) -> list[Part]:
    """Placed as a door is, with its sill at height 0."""
    x_m = width_m / 2
    pane_m = [(-x_m, -0.01, 0.0), (x_m, -0.01, 0.0), (x_m, -0.01, height_m), (-x_m, -0.01, height_m)]
    parts = [face("glass", pane_m, uv_start=(width_m, 0.0))]
    for share, bar_m in ((0.0, 0.06), (0.5, 0.03), (1.0, 0.06)):
        bar_x_m, bar_z_m = (share - 0.5) * width_m, share * height_m
        parts += beam("metal", (bar_x_m, -0.01, 0.0), (bar_x_m, -0.01, height_m), (0.035, bar_m), _CREAM)
        parts += beam("metal", (-x_m - 0.03, -0.01, bar_z_m), (x_m + 0.03, -0.01, bar_z_m), (0.045, bar_m), _CREAM)
    return parts


def _wheel() -> list[Part]:
    """With its mudguard; the outer side faces -y."""
    tyre_m = [(0.0, -0.09), (0.27, -0.09), (0.31, -0.06), (0.31, 0.06), (0.27, 0.09), (0.18, 0.09)]
    hub_m = [(0.18, 0.09), (0.15, 0.05), (0.06, 0.06), (0.05, 0.1), (0.0, 0.1)]
    on_axle = Pose(np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]), np.array([0.0, 0.0, 0.31]))
    parts = [lathe("metal", tyre_m, 20, (0.17, 0.17, 0.17)), lathe("metal", hub_m, 20, _ZINC)]
    parts = [part.moved(on_axle) for part in parts]
    guard_m = [(-0.42, 0.0, 0.4), (-0.24, 0.0, 0.69), (0.24, 0.0, 0.69), (0.42, 0.0, 0.4)]
    for start_m, end_m in pairwise(guard_m):
        parts += beam("metal", start_m, end_m, (0.26, 0.015), _ZINC)
    return parts
