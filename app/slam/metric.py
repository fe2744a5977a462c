"""Turns a one-camera map into the mission frame: metres, z up, the origin under the take-off point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, Similarity
from app.slam.ground import ground_below

_MOST_SAMPLES = 40


@dataclass(frozen=True, eq=False)
class Evidence:
    """A map that is already roughly in metres, and what the drone measured."""

    poses: Sequence[Pose]  # The first is the hover over the take-off point.
    ranges_m: Floats  # Down from each pose; NaN where there was no reading.
    landmarks: Floats
    first_height_m: float
    first_yaw_rad: float
    tilt_down_rad: float  # Nominal.


@dataclass(frozen=True, eq=False)
class MetricFit:
    mission_from_map: Similarity
    scale_doubt: float | None  # One standard deviation, as a share. None if the ground gave no scale.


def nominal_up(map_from_camera: Pose, tilt_down_rad: float) -> Floats:
    return map_from_camera.rotation @ np.array([0.0, -np.cos(tilt_down_rad), -np.sin(tilt_down_rad)])


def fit_mission_frame(evidence: Evidence) -> MetricFit:
    """The scale is the downward range over the camera's height above the ground as it was seen."""
    up = _up(evidence, ground_normals=[])
    level = _level_axes(evidence, up)
    landmarks, ratios, normals = evidence.landmarks @ level.T, [], []
    rows = np.flatnonzero(~np.isnan(evidence.ranges_m))
    for row in rows[:: len(rows) // _MOST_SAMPLES + 1]:
        range_m = float(evidence.ranges_m[row])
        ground = ground_below(landmarks - level @ evidence.poses[row].translation, range_m)
        if ground is not None:
            ratios.append(-range_m / ground[2])
            normals.append(np.array([-ground[0], -ground[1], 1.0]) @ level)
    scale, doubt = 1.0, None
    if len(ratios) >= 3:
        scale = float(np.median(ratios))
        # Neighbouring samples share their ground, so they do not average out as independent ones would.
        doubt = float(np.hypot(1.48 * np.median(np.abs(np.divide(ratios, scale) - 1)) / 2, 0.01))
    rotation = _level_axes(evidence, _up(evidence, normals))
    shift = np.array([0.0, 0.0, evidence.first_height_m]) - scale * rotation @ evidence.poses[0].translation
    return MetricFit(Similarity(scale, rotation, shift), doubt)


def _up(evidence: Evidence, ground_normals: Sequence[Floats]) -> Floats:
    """A hovering camera keeps its tilt, so it turns about the vertical. Until it has turned, weaker clues serve."""
    rotations = np.array([pose.rotation for pose in evidence.poses])
    guess = nominal_up(Pose(rotations.mean(axis=0), np.zeros(3)), evidence.tilt_down_rad)
    clues = [(guess / np.linalg.norm(guess), np.radians(4.0))]
    if ground_normals:
        normal = np.median(ground_normals, axis=0)
        clues.append((normal / np.linalg.norm(normal), np.radians(2.5)))
    swings = (rotations - rotations.mean(axis=0))[:, :, [0, 2]].transpose(0, 2, 1).reshape(-1, 3)
    stiffness = swings.T @ swings / len(rotations) / np.radians(0.4) ** 2
    for direction, sigma_rad in clues:
        stiffness += (np.eye(3) - np.outer(direction, direction)) / sigma_rad**2
    up = np.linalg.eigh(stiffness)[1][:, 0]
    return up * np.sign(up @ guess)


def _level_axes(evidence: Evidence, up: Floats) -> Floats:
    """Rows are the mission's axes in the map."""
    facing = np.cross(up, evidence.poses[0].rotation[:, 0])
    facing /= np.linalg.norm(facing)
    x = np.cos(evidence.first_yaw_rad) * facing - np.sin(evidence.first_yaw_rad) * np.cross(up, facing)
    return np.array([x, np.cross(up, x), up])
