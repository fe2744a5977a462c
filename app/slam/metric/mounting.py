"""How a camera leans on its drone, so that a map stays level while a gimbal tilts or the wind leans the airframe."""

import math
from collections.abc import Sequence

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose
from app.messages import Telemetry

_AS_STATED_RAD = math.radians(6)


def mounting_at(reading: Telemetry, fixed_tilt_rad: float) -> tuple[float, float, float]:
    """The pitch and the roll that reach the camera, and its tilt beyond them."""
    if reading.gimbal_down_rad is None:
        return reading.pitch_rad, reading.roll_rad, fixed_tilt_rad
    return 0.0, 0.0, reading.gimbal_down_rad


def steadied(map_from_camera: Pose, mounting_rad: Sequence[float], tilt_down_rad: float) -> Pose:
    """The pose that the camera would have had on a level drone, at this tilt."""
    pitch_rad, roll_rad, own_tilt_rad = mounting_rad
    level_from_camera = _turn(pitch_rad, 0.0) @ _turn(0.0, roll_rad) @ _turn(-own_tilt_rad, 0.0)
    return Pose(
        map_from_camera.rotation @ level_from_camera.T @ _turn(-tilt_down_rad, 0.0), map_from_camera.translation
    )


def tilt_from_climb_rad(before: Pose, after: Pose, stated_rad: float) -> float:
    """A climb is roughly straight up. That is enough to tell a camera that is not mounted as stated."""
    _, down, ahead = before.rotation.T @ (after.translation - before.translation)
    seen_rad = math.atan(ahead / down) if down else stated_rad
    return stated_rad if abs(seen_rad - stated_rad) < _AS_STATED_RAD else seen_rad


def _turn(about_right_rad: float, about_ahead_rad: float) -> Floats:
    return Pose.from_turn((about_right_rad, 0.0, about_ahead_rad), np.zeros(3)).rotation
