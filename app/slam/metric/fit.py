"""Turns a one-camera map into the mission frame: metres, z up, the origin under the take-off point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import theilslopes

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, Similarity
from app.slam.metric.ground import ground_below

_CELL_M, _BEST_RANGE_M = 1.5, 2.0
_OVER_TAKEOFF_M = 0.3
_FEWEST_READINGS, _FEWEST_CLIMBING = 3, 10
_CLIMB_AGREES = 1.4  # The most by which the slope's likely bounds may differ.
_SMOOTH_M, _SMOOTH_SHARE = 0.02, 0.005  # From one reading to the next, over bare ground or a lawn.
_LEAST_SPAN_M = 0.7
_RANGE_FINDER_DOUBT = 0.01
_SIGMAS_PER_MAD = 1.48


@dataclass(frozen=True, eq=False)
class Evidence:
    """A map that is already roughly in metres, and what the drone measured."""

    poses: Sequence[Pose]  # The first is the hover over the take-off point.
    ranges_m: Floats  # Down from each pose; NaN where there was no reading.
    landmarks: Floats
    first_height_m: float  # Used if no range was read over the take-off point.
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
    level = _level_axes(evidence, _up(evidence, ground_normals=[]))
    places = np.array([pose.translation for pose in evidence.poses]) @ level.T
    heights, grounds = _heights_over_ground(places, evidence.ranges_m, evidence.landmarks @ level.T)
    scale, short_m, doubt = _fit_ranges(heights, evidence.ranges_m)
    if doubt is None:
        scale, short_m = _fit_climb(places - places[0], evidence.ranges_m), 0.0
    normals = [np.array([-ground[0], -ground[1], 1.0]) @ level for ground in grounds]
    rotation = _level_axes(evidence, _up(evidence, normals))

    moves_m = scale * (places - places[0]) @ level @ rotation.T
    is_over_takeoff = (np.hypot(moves_m[:, 0], moves_m[:, 1]) < _OVER_TAKEOFF_M) & ~np.isnan(evidence.ranges_m)
    first_heights_m = (evidence.ranges_m + short_m - moves_m[:, 2])[is_over_takeoff]
    first_height_m = float(np.median(first_heights_m)) if len(first_heights_m) else evidence.first_height_m
    shift = np.array([0.0, 0.0, first_height_m]) - scale * rotation @ evidence.poses[0].translation
    return MetricFit(Similarity(scale, rotation, shift), doubt)


def _heights_over_ground(places: Floats, ranges_m: Floats, landmarks: Floats) -> tuple[Floats, list[Floats]]:
    """NaN where no ground was seen. Places near each other share one plane, and the planes are given too."""
    heights, grounds = np.full(len(places), np.nan), []
    ranged = np.flatnonzero(~np.isnan(ranges_m))
    cells = np.unique(np.round((places[ranged, :2] - places[0, :2]) / _CELL_M), axis=0, return_inverse=True)[1].ravel()
    for cell in range(cells.max(initial=-1) + 1):
        rows = ranged[cells == cell]
        # A longer range is the surer guide to where the ground is, but far from it little is seen.
        guide = rows[np.abs(ranges_m[rows] - _BEST_RANGE_M).argmin()]
        if (ground := ground_below(landmarks - places[guide], float(ranges_m[guide]))) is not None:
            offsets = places[rows] - places[guide]
            heights[rows] = offsets[:, 2] - offsets[:, :2] @ ground[:2] - ground[2]
            grounds.append(ground)
    return heights, grounds


def _fit_ranges(heights: Floats, ranges_m: Floats) -> tuple[float, float, float | None]:
    """The scale, by how much the range reads short, and the scale's doubt."""
    known = heights > 0
    if known.sum() < _FEWEST_READINGS:
        return 1.0, 0.0, None
    heights, ranges_m = heights[known], ranges_m[known]
    scale = float(np.median(ranges_m / heights))
    scatter_m = _SIGMAS_PER_MAD * float(np.median(np.abs(np.diff(ranges_m - scale * heights)))) / np.sqrt(2)
    if scatter_m < _SMOOTH_M + _SMOOTH_SHARE * np.median(ranges_m) or np.ptp(heights) < _LEAST_SPAN_M:
        # Neighbouring readings share their ground, so they do not average out as independent ones would.
        spread = _SIGMAS_PER_MAD * np.median(np.abs(ranges_m / heights / scale - 1))
        return scale, 0.0, float(np.hypot(spread / 2, _RANGE_FINDER_DOUBT))
    # A ragged range comes from tall growth, and is short by an unknown length. Only its changes tell the scale.
    line = least_squares(
        lambda terms: terms[0] * heights - terms[1] - ranges_m, (scale, 0.0), loss="cauchy", f_scale=4 * scatter_m
    )
    doubt = 2 * scatter_m / (np.std(heights) * np.sqrt(len(heights)))
    return float(line.x[0]), float(line.x[1]), float(np.hypot(doubt, _RANGE_FINDER_DOUBT))


def _fit_climb(moves_m: Floats, ranges_m: Floats) -> float:
    """With no ground in the map, the range over the take-off point still changes as the height does."""
    known = (np.hypot(moves_m[:, 0], moves_m[:, 1]) < _OVER_TAKEOFF_M) & ~np.isnan(ranges_m)
    if known.sum() < _FEWEST_CLIMBING or np.ptp(ranges_m[known]) < _LEAST_SPAN_M:
        return 1.0
    climb = theilslopes(ranges_m[known], moves_m[known, 2])
    return float(climb.slope) if 0 < climb.high_slope < _CLIMB_AGREES * climb.low_slope else 1.0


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
