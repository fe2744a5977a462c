"""A red box on green ground under a plain sky, filmed by cameras whose poses are exact."""

import math

import cv2
import numpy as np
import open3d as o3d
import trimesh
from scipy.ndimage import map_coordinates

from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.mapping.sparse_map import SparseMap
from app.messages import Keyframe

CAMERA = Camera(320, 240, 306.0, 306.0, 161.0, 118.0, (-0.06, 0.02, 0.0, 0.0, 0.0))
CENTRE = np.array([6.0, 0.0, 0.0])
SIZE = np.array([2.0, 3.0, 2.4])
TILT_RAD = math.radians(12)
_NOISE = np.random.default_rng(0).normal(size=(32, 32, 32))


class Scene:
    def __init__(self, roof=True, ground_m=40, extra=None):
        box = trimesh.creation.box(SIZE).apply_translation(CENTRE + np.array([0, 0, SIZE[2] / 2]))
        box.update_faces(box.face_normals[:, 2] > -0.5 if roof else np.abs(box.face_normals[:, 2]) < 0.5)
        ground = trimesh.creation.box((ground_m, ground_m, 1)).apply_translation((6, 0, -0.5))
        self._rays = o3d.t.geometry.RaycastingScene(nthreads=1)
        for mesh in (box, ground) if extra is None else (box, ground, extra):
            self._rays.add_triangles(np.float32(mesh.vertices), np.uint32(mesh.faces))
        self._landmarks = np.vstack(
            [
                trimesh.sample.sample_surface(box, 1500, seed=0)[0],
                np.random.default_rng(0).uniform((0, -6, 0), (12, 6, 0), (1500, 3)),
            ]
        )

    def distance(self, points):
        return self._rays.compute_distance(np.float32(points)).numpy()

    def cast(self, pose, rays_camera):
        directions = rays_camera @ pose.rotation.T
        origins = np.broadcast_to(pose.translation, directions.shape)
        return self._rays.cast_rays(np.float32(np.concatenate([origins, directions], axis=-1)))["t_hit"].numpy()

    def depth(self, camera, pose):
        """Infinite in the sky."""
        return self.cast(pose, _pixel_rays(camera))

    def picture(self, camera, pose):
        rays = _pixel_rays(camera)
        depth = self.cast(pose, rays)
        points = pose.apply(rays * np.minimum(depth, 100)[..., None])
        grain = sum(
            map_coordinates(_NOISE, np.moveaxis(points / size + 0.37, -1, 0), order=1, mode="grid-wrap")
            for size in (0.047, 0.19)
        )
        paint = np.where(points[..., 2:] > 0.005, (170, 60, 50), (70, 130, 60)) * (1 + 0.2 * grain[..., None])
        picture = cv2.GaussianBlur(np.where(np.isinf(depth)[..., None], (150.0, 190.0, 240.0), paint), (3, 3), 0.5)
        return np.clip(picture + np.random.default_rng(1).normal(0, 1, picture.shape), 0, 255).astype(np.uint8)

    def keyframe(self, folder, number, pose, camera=CAMERA, gain=1.0):
        path = folder / f"{number}.png"
        path.write_bytes(
            cv2.imencode(".png", cv2.convertScaleAbs(self.picture(camera, pose), alpha=gain)[..., ::-1])[1]
        )
        points = pose.inverse().apply(self._landmarks)
        seen = (points[:, 2] > 0.1) & (self.cast(pose, points) > 0.999)
        seen &= camera.without_distortion().contains(camera.without_distortion().project(points))
        return Keyframe(number, str(number), path, camera, pose, np.flatnonzero(seen), points[seen])

    def film(self, folder, poses, camera=CAMERA):
        return tuple(self.keyframe(folder, number, pose, camera) for number, pose in enumerate(poses))


def _pixel_rays(camera):
    return camera.rays(np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height))))


def pose_at(x, y, z, yaw_rad=0.0):
    return level_camera(np.array([x, y, z]), yaw_rad, TILT_RAD)


def climb():
    return [pose_at(0, 0, height) for height in np.linspace(0.9, 2.1, 7)]


def ring(count, turn_rad=math.tau):
    angles = np.arange(count) * turn_rad / count
    return [pose_at(6 - 4.5 * math.cos(angle), -4.5 * math.sin(angle), 2.1, angle) for angle in angles]


def sparse_map(keyframes, scale_source="range"):
    poses = {keyframe.name: keyframe.mission_from_camera for keyframe in keyframes}
    return SparseMap(tuple(keyframes), poses, len(keyframes), scale_source, 0.3)
