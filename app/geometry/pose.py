"""Rigid and similarity transforms. Name each `a_from_b`, so that neighbours match in a product."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.geometry.arrays import Floats


@dataclass(frozen=True, eq=False)
class Pose:
    rotation: Floats  # 3 x 3
    translation: Floats  # 3

    @classmethod
    def identity(cls) -> Pose:
        return cls(np.eye(3), np.zeros(3))

    @classmethod
    def from_matrix(cls, matrix: Floats) -> Pose:
        return cls(np.array(matrix[:3, :3], dtype=float), np.array(matrix[:3, 3], dtype=float))

    @classmethod
    def from_turn(cls, turn_rad: ArrayLike, translation: ArrayLike) -> Pose:
        """`turn_rad` lies along the axis, and its length is the angle."""
        x, y, z = np.ravel(turn_rad).tolist()
        angle_rad, cross = math.hypot(x, y, z) or 1e-12, np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        along, across = math.sin(angle_rad) / angle_rad, 2 * (math.sin(angle_rad / 2) / angle_rad) ** 2
        return cls(np.eye(3) + along * cross + across * cross @ cross, np.ravel(translation).astype(float))

    @property
    def matrix(self) -> Floats:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation, self.translation
        return matrix

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -self.rotation.T @ self.translation)

    def apply(self, points: Floats) -> Floats:
        return points @ self.rotation.T + self.translation

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.rotation @ other.rotation, self.apply(other.translation))


@dataclass(frozen=True, eq=False)
class Similarity:
    """Scales about the origin, then turns, then shifts."""

    scale: float
    rotation: Floats
    translation: Floats

    @classmethod
    def fit(cls, source: Floats, target: Floats) -> Similarity:
        """The least-squares `target_from_source` for two matching sets of points (Umeyama)."""
        source_centre, target_centre = source.mean(axis=0), target.mean(axis=0)
        left, strengths, right = np.linalg.svd((target - target_centre).T @ (source - source_centre))
        signs = np.array([1.0, 1.0, np.sign(np.linalg.det(left @ right))])
        rotation = left * signs @ right
        scale = float(strengths @ signs / np.sum((source - source_centre) ** 2))
        return cls(scale, rotation, target_centre - scale * rotation @ source_centre)

    def apply(self, points: Floats) -> Floats:
        return self.scale * points @ self.rotation.T + self.translation

    def inverse(self) -> Similarity:
        return Similarity(1 / self.scale, self.rotation.T, -self.rotation.T @ self.translation / self.scale)

    def move(self, source_from_camera: Pose) -> Pose:
        """The same camera in the target frame. Its depths grow by `scale`."""
        return Pose(self.rotation @ source_from_camera.rotation, self.apply(source_from_camera.translation))

    def __matmul__(self, other: Similarity) -> Similarity:
        return Similarity(self.scale * other.scale, self.rotation @ other.rotation, self.apply(other.translation))


def wrap_rad(angle_rad: float) -> float:
    """The same angle in (-pi, pi]."""
    return math.pi - (math.pi - angle_rad) % math.tau


def camera_yaw_rad(mission_from_camera: Pose) -> float:
    """Where a camera faces, counter-clockwise from x. Read from its right axis, so tilt does not matter."""
    right = mission_from_camera.rotation[:, 0]
    return math.atan2(right[0], -right[1])


def camera_tilt_down_rad(mission_from_camera: Pose) -> float:
    return math.asin(max(-1.0, min(1.0, -float(mission_from_camera.rotation[2, 2]))))


def level_camera(position_m: Floats, yaw_rad: float, tilt_down_rad: float = 0.0) -> Pose:
    """`mission_from_camera` for a camera with no roll."""
    right = np.array([math.sin(yaw_rad), -math.cos(yaw_rad), 0.0])
    level = math.cos(tilt_down_rad)
    forward = np.array([level * math.cos(yaw_rad), level * math.sin(yaw_rad), -math.sin(tilt_down_rad)])
    return Pose(np.column_stack([right, np.cross(forward, right), forward]), np.array(position_m, dtype=float))
