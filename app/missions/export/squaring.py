"""The frame that a model is drawn in: square to its walls, with the origin at its front left corner, on the ground."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import trimesh

from app.geometry.arrays import Floats
from app.geometry.pose import Pose

_STEEP, _FLAT = 0.35, 0.85  # The z of a face's normal.
_SQUARE_RAD = math.radians(8)
_LEAST_SQUARE_SHARE = 0.35  # Of the walls' area. A round tower has 0.18.
_LOW_SHARE = 0.15  # Of the model's height: where the ground is sought.
_LEAST_GROUND_SHARE = 0.1  # Of the area that the model covers.
_CLEAR_SHARE = 0.1  # Of the height above the ground: grass and the foot of a wall lie lower.

SquaredTo = Literal["walls", "user", "north", "axes"]


@dataclass(frozen=True, eq=False)
class Squaring:
    turn_rad: float  # Of the drawing's x from the model's, counter-clockwise.
    squared_to: SquaredTo
    drawing_from_model: Pose
    size: Floats  # Of what stands on the ground.
    clear_of_ground: float | None  # The size leaves out what is lower. None if the model has no ground.


def square(mesh: trimesh.Trimesh, heading_deg: float | None, turn_deg: float | None) -> Squaring:
    """Of the four ways to lie square, it takes the one with north, or else the model's y, nearest the top."""
    upright_rad = 0.0 if heading_deg is None else math.radians(heading_deg - 90)
    squared_to: SquaredTo
    if turn_deg is not None:
        turn_rad, squared_to = math.radians(turn_deg), "user"
    elif (wall_rad := _wall_rad(mesh)) is not None:
        turn_rad, squared_to = upright_rad + float(_off_square_rad(wall_rad - upright_rad)), "walls"
    else:
        turn_rad, squared_to = upright_rad, "axes" if heading_deg is None else "north"
    turned = Pose.from_turn((0.0, 0.0, -turn_rad), np.zeros(3))
    points = turned.apply(mesh.triangles.reshape(-1, 3))
    base, clear = points[:, 2].min(), None
    if (ground := _ground(mesh)) is not None:
        base, clear = ground, _CLEAR_SHARE * (points[:, 2].max() - ground)
        points = points[points[:, 2] >= base + clear]
    corner = np.array([*points[:, :2].min(axis=0), base])
    return Squaring(turn_rad, squared_to, Pose(turned.rotation, -corner), points.max(axis=0) - corner, clear)


def _wall_rad(mesh: trimesh.Trimesh) -> float | None:
    """The direction that most of the walls are square to. A mean would be pulled aside by one slanting wall."""
    steep = np.abs(mesh.face_normals[:, 2]) < _STEEP
    (x, y, _), areas = mesh.face_normals[steep].T, mesh.area_faces[steep]
    if not areas.sum():
        return None
    facing_rad, trials_rad = np.arctan2(y, x), np.radians(np.arange(0, 90, 2))
    best_rad = max(trials_rad, key=lambda trial: areas[np.abs(_off_square_rad(facing_rad - trial)) < _SQUARE_RAD].sum())
    for _ in range(8):
        off_rad = _off_square_rad(facing_rad - best_rad)
        near = np.abs(off_rad) < _SQUARE_RAD
        best_rad += np.average(off_rad[near], weights=areas[near])
    return float(best_rad) if areas[near].sum() >= _LEAST_SQUARE_SHARE * areas.sum() else None


def _off_square_rad(angle_rad: Floats | float) -> Floats:
    return (np.asarray(angle_rad) + math.pi / 4) % (math.pi / 2) - math.pi / 4


def _ground(mesh: trimesh.Trimesh) -> float | None:
    """Its height, if the model has ground and something that stands on it."""
    heights, (width, depth, height) = mesh.triangles_center[:, 2], mesh.extents
    is_ground = (mesh.face_normals[:, 2] > _FLAT) & (heights < mesh.bounds[0, 2] + _LOW_SHARE * height)
    areas = mesh.area_faces[is_ground]
    if areas.sum() <= _LEAST_GROUND_SHARE * width * depth:
        return None
    return float(np.quantile(heights[is_ground], 0.5, weights=areas, method="inverted_cdf"))
