"""Tall grass sways, and fills enough of the picture to drag the pose along. There the ground must count for less."""

import math

import numpy as np

from app.slam.metric.telemetry_log import Signal
from app.slam.tracking.landmark_map import LandmarkMap
from app.slam.tracking.odometry import Odometry

_LOOK_BACK_S = 4.0
_SMOOTH_M, _SMOOTH_SHARE = 0.04, 0.008  # How far a range bends from one reading to the next over bare ground.
_SWAY_M = 0.03
_FURTHEST_GUESS_M = 8.0
_METRES_PER_UNIT = 4.0  # About, before a segment has a scale.
_CLEAR_OF_GROUND = 0.8  # A landmark nearer than this share of the way to the ground stands on something else.


def height_over_growth_m(range_m: Signal, filmed_s: float) -> float | None:
    """None unless the downward range is ragged, which is the sign of tall growth."""
    ranges_m = range_m.between(filmed_s - _LOOK_BACK_S, filmed_s + 0.3)
    if len(ranges_m) < 10:
        return None
    height_m = float(np.max(ranges_m[-5:]))
    is_ragged = np.median(np.abs(np.diff(ranges_m, n=2))) > _SMOOTH_M + _SMOOTH_SHARE * height_m
    return height_m if is_ragged else None


def allow_for_sway(
    world: LandmarkMap, odometry: Odometry, height_m: float, tilt_down_rad: float, in_metres: bool
) -> None:
    """Each track that may lie on the ground is taken to stray by as much as grass does there."""
    ids = odometry.tracks.ids
    down = np.array([0.0, math.cos(tilt_down_rad), math.sin(tilt_down_rad)])
    ground_inverse_depths = world.camera.rays(odometry.tracks.pixels) @ down / height_m
    noise = np.maximum(1.0, world.camera.fx * _SWAY_M * ground_inverse_depths)
    if in_metres:
        least_inverse_depths = world.inverse_depths(ids, odometry.pose) - world.landmarks["sigma"][ids]
        noise[_CLEAR_OF_GROUND * least_inverse_depths > ground_inverse_depths] = 1.0
    world.landmarks["noise"][ids] = noise

    # With every depth guessed alike a slide can pass for a turn, and the grass would decide between them.
    new = world.landmarks["anchor"][ids] == odometry.recent[-1].index
    metres_per_unit = 1.0 if in_metres else _METRES_PER_UNIT
    guesses = np.maximum(ground_inverse_depths[new], 1 / _FURTHEST_GUESS_M) * metres_per_unit
    world.rescale_landmarks(ids[new], world.landmarks["expected"][ids[new]] / guesses)
    # What is measured first is the backdrop, and keyframes spaced by its depth would be too few.
    odometry.inverse_depth = max(odometry.inverse_depth, metres_per_unit / _METRES_PER_UNIT)
