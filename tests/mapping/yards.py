"""Boxes on open ground as ray-cast sights, and the true share of a target that those sights show."""

import math

import numpy as np
import shapely
import trimesh
from shapely import affinity

from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.mapping.rays import ray_caster, rays
from app.mapping.sight import Sight

CAMERA = Camera.centred(64, 48, 61.0)
_RAYS = CAMERA.rays(np.dstack(np.meshgrid(np.arange(64), np.arange(48))))


def box(x_m, y_m, z_m):
    return trimesh.creation.box(bounds=np.transpose([x_m, y_m, z_m]))


def drawn(target, turn_deg=10.0, shift_m=(0.8, -0.6)):
    true_m = shapely.box(*target.bounds[:, :2].ravel()).buffer(0.3, join_style="mitre")
    return affinity.translate(affinity.rotate(true_m, turn_deg, origin=(0, 0)), *shift_m)


def arc(from_deg=0, to_deg=360, height_m=2.1, radius_m=4.4, slope=0.0):
    """Round (6, 0), starting on the take-off point's side."""
    poses = []
    for yaw_rad in np.radians(np.arange(from_deg, to_deg, 7.5)):
        x_m, y_m = 6 - radius_m * math.cos(yaw_rad), -radius_m * math.sin(yaw_rad)
        poses.append(level_camera(np.array([x_m, y_m, height_m + slope * x_m]), yaw_rad, math.radians(12)))
    return poses


class Yard:
    def __init__(self, target, *others, plain_below_m=0.0, slope=0.0):
        self.target, self._plain_below_m = target, plain_below_m
        corners_m = [(x, y, slope * x) for x, y in ((-99, -99), (99, -99), (99, 99), (-99, 99))]
        self._caster = ray_caster(target)
        for other in (trimesh.Trimesh(corners_m, [(0, 1, 2), (0, 2, 3)]), *others):
            self._caster.add_triangles(np.float32(other.vertices), np.uint32(other.faces))
        points_m, faces = trimesh.sample.sample_surface(target, 3000, seed=0)
        normals = target.face_normals[faces]
        wanted = (points_m[:, 2] - slope * points_m[:, 0] > 0.1) & (normals[:, 2] > -0.5)
        wanted &= ~self._caster.test_occlusions(rays(points_m + 0.01 * normals, normals), tfar=0.5).numpy()
        self._points_m, self._normals = points_m[wanted], normals[wanted]

    def sights(self, poses):
        rng, sights = np.random.default_rng(0), []
        for pose in poses:
            directions = _RAYS @ pose.rotation.T
            hits = self._caster.cast_rays(rays(pose.translation, directions), nthreads=1)
            true_m = np.minimum(hits["t_hit"].numpy(), 11)
            facing = np.abs(np.sum(hits["primitive_normals"].numpy() * directions, axis=-1))
            low = pose.translation[2] + true_m * directions[..., 2] < self._plain_below_m
            measured = (true_m < 10) & (facing > 0.2) & ~(low & (hits["geometry_ids"].numpy() == 0))
            depth_m = measured * true_m * (1 + 0.001 * true_m * rng.standard_normal(true_m.shape))
            depth_m[rng.integers(48, size=3), rng.integers(64, size=3)] *= rng.uniform(0.7, 1.3, 3)
            sights.append(Sight(CAMERA, pose, np.float32(depth_m), np.float32(8.5 * (true_m >= 10))))
        return sights

    def recall(self, poses):
        """The share of the target that two of the views face and have before them."""
        views = np.zeros(len(self._points_m))
        for pose in poses:
            back_m = pose.translation - self._points_m
            seen = CAMERA.contains(CAMERA.project(pose.inverse().apply(self._points_m)), margin_px=-1)
            seen &= np.sum(back_m * self._normals, axis=1) > 0.22 * np.linalg.norm(back_m, axis=1)
            views += seen & ~self._caster.test_occlusions(rays(self._points_m, back_m), 1e-3, 1.0, 1).numpy()
        return np.mean(views >= 2)
