"""Exact sights of boxes on a plane, cast in NumPy."""

import math

import numpy as np
import shapely

from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.geometry.scan_plan import ScanPlan
from app.mapping.sight import Sight
from app.mapping.space.voxels import Space

CAMERA = Camera.centred(96, 72, 92.0)
PLAN = ScanPlan(shapely.Point(6, 0).buffer(2.0))
HUT = ((5, -1.5, -2), (7, 1.5, 2.4))


def sight(boxes, position_m, yaw_rad, slope=(0.0, 0.0), ground_m=0.0, camera=CAMERA):
    """A box is its lowest and highest corner."""
    pose = level_camera(np.array(position_m, float), yaw_rad, math.radians(12))
    rays = camera.rays(np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)))) @ pose.rotation.T
    normal = np.array([-slope[0], -slope[1], 1.0])
    with np.errstate(divide="ignore", invalid="ignore"):
        depth_m = (ground_m - pose.translation @ normal) / (rays @ normal)
        depth_m[~(depth_m > 0)] = np.inf
        for box in boxes:
            crossings = (np.array(box)[:, None, None] - pose.translation) / rays
            enters, leaves = crossings.min(axis=0).max(axis=-1), crossings.max(axis=0).min(axis=-1)
            depth_m = np.where((enters > 0) & (enters < leaves), np.minimum(depth_m, enters), depth_m)
    return Sight(camera, pose, np.float32(np.where(depth_m < 9, depth_m, 0)), np.float32(np.minimum(depth_m, 8.5)))


def climb():
    return [((0, 0, height_m), 0.0) for height_m in (0.9, 1.3, 1.7, 2.1)]


def ring(count=40, radius_m=4.5, lead_rad=0.3):
    angles = np.arange(count) * math.tau / count
    return [((6 - radius_m * math.cos(at), -radius_m * math.sin(at), 2.1), at - lead_rad) for at in angles]


def seen(boxes, views, **ground):
    space = Space(PLAN)
    for position_m, yaw_rad in views:
        space.add(sight(boxes, position_m, yaw_rad, **ground))
    return space
