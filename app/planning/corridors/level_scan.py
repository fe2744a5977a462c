"""A depth picture as a level laser scanner would have seen it."""

import math

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose, camera_yaw_rad

BEARINGS_RAD = np.radians(np.arange(-44.5, 45))  # From the camera's yaw, counter-clockwise.

_ELEVATIONS_RAD = np.radians(np.arange(-20, 3.1, 0.75))
_STRAYS = 4
_PAST_CORNERS = 1.3


def level_ranges_m(camera: Camera, mission_from_camera: Pose, depth_m: Floats) -> Floats:
    """For each bearing, nearly the furthest that is seen from the floor up to the horizon. 0 where it is unknown.

    That looks past furniture, and a plain wall is best measured at its foot.
    """
    level = np.exp(1j * (camera_yaw_rad(mission_from_camera) + BEARINGS_RAD))
    rays = np.stack(np.broadcast_arrays(level.real, level.imag, np.tan(_ELEVATIONS_RAD)[:, None]), axis=-1)
    rays = rays @ mission_from_camera.rotation
    camera = camera.resized(*depth_m.shape[::-1])
    # Far outside the picture, a lens model may fold back into it.
    widest = _PAST_CORNERS * math.hypot(camera.cx, camera.cy) / camera.fx
    inside = np.linalg.norm(rays[..., :2], axis=-1) < widest * rays[..., 2]
    pixels = np.round(camera.project(np.where(inside[..., None], rays, 1.0))).astype(int)
    inside &= camera.contains(pixels)
    ranges_m = np.zeros(inside.shape)
    ranges_m[inside] = np.fmax(depth_m[pixels[inside, 1], pixels[inside, 0]], 0) / rays[inside, 2]
    reaches_horizon = (ranges_m[-2 * _STRAYS :] > 0).sum(axis=0) > _STRAYS  # The floor alone is no wall.
    return np.where(reaches_horizon, np.sort(ranges_m, axis=0)[-1 - _STRAYS], 0.0)
