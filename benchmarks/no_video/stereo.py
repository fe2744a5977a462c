"""A stand-in for stereo: the true scene, ray cast, and spoilt as matching would spoil it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import open3d as o3d

from app.geometry.arrays import Floats, Mask
from app.geometry.camera import Camera
from app.geometry.pose import Pose, Similarity
from app.mapping.sight import Sight
from app.sim.scenes.scene import Scene, triangles_of
from app.sim.unit import random_stream
from benchmarks.measures import ray_caster
from benchmarks.no_video.tracker import TrueKeyframe

WIDTH, HEIGHT = 64, 48
PLAIN_MATERIALS = ("plaster", "glass")
_RANGE_M = 10.0
_SKY_M, _MOST_CLEAR_M = 8.5, 12.0
_CLEAR_SHARE = 0.95
_DISPARITY_DOUBT_RAD = 0.008  # Three pixels of the real stereo's pictures.
_LEAST_PARALLAX_RAD = math.radians(1.5)
_LEAST_BASELINE_M = 0.15
_LEAST_INCIDENCE = math.cos(math.radians(80))
_NOISE_PER_M = 0.001  # Times the depth squared: a sixth of a pixel over half a metre.
_HOLE_SHARE, _UNCLEAR_SHARE = 0.1, 0.02  # Most holes still rule out anything nearer.
_FLOATERS = 0.7  # In a depth map, on average.
_SOURCES = 4
_SOURCE_WITHIN_M = 1.6


@dataclass(frozen=True, eq=False)
class Measurement:
    """A depth map in the true frame."""

    keyframe: TrueKeyframe
    depth_m: Floats
    clear_m: Floats
    true_depth_m: Floats
    off_surface_m: Floats  # The depth's error along the surface's normal.
    on_target: Mask

    def sight(self, camera: Camera, mission_from_true: Similarity) -> Sight:
        scale = np.float32(mission_from_true.scale)
        pose = mission_from_true.move(self.keyframe.true_from_camera)
        return Sight(camera, pose, self.depth_m * scale, self.clear_m * scale)


class StandInStereo:
    def __init__(self, scene: Scene, camera: Camera) -> None:
        self.camera = camera.without_distortion().resized(WIDTH, HEIGHT)
        self.rays = self.camera.rays(np.stack(np.meshgrid(range(WIDTH), range(HEIGHT)), axis=-1)).astype(np.float32)
        self._ray_lengths = np.linalg.norm(self.rays, axis=-1)
        self._rng = random_stream(scene.seed, "stereo")
        parts = scene.target + scene.clutter
        self.caster = ray_caster(scene.target_triangles_m)
        plain = [part for part in parts if part.material in PLAIN_MATERIALS]
        self._plain_caster = ray_caster(triangles_of(plain)) if plain else None
        _add(self.caster, np.concatenate([triangles_of(scene.clutter), scene.ground_triangles_m]))

    def measure(self, keyframe: TrueKeyframe, others: Sequence[TrueKeyframe]) -> Measurement:
        """With no other keyframe nearby, it holds only the sky."""
        pose, rng = keyframe.true_from_camera, self._rng
        true_m, incidence, on_target, plain = self._cast(pose)
        near_m = np.minimum(true_m, 2 * _MOST_CLEAR_M)
        baselines_m = [self._baseline_m(source, near_m) for source in _sources(pose, others)]
        baseline_m, luck = np.max([np.zeros_like(near_m), *baselines_m], axis=0), self._blobs()

        has_parallax = baseline_m > _LEAST_PARALLAX_RAD * near_m * self._ray_lengths
        measured = has_parallax & ~plain & (luck > _HOLE_SHARE) & (true_m < _RANGE_M) & (incidence > _LEAST_INCIDENCE)
        error_m = rng.standard_normal(near_m.shape, np.float32) * _NOISE_PER_M * near_m**2
        depth_m = np.where(measured, near_m + error_m, 0).astype(np.float32)
        for _ in range(rng.poisson(_FLOATERS)):
            depth_m[rng.integers(HEIGHT), rng.integers(WIDTH)] *= rng.uniform(0.8, 1.2)

        # Stereo proves that nothing is nearer than the depth whose disparity is just too large to fit.
        bound_m = np.minimum(near_m * baseline_m / (baseline_m + _DISPARITY_DOUBT_RAD * near_m), _MOST_CLEAR_M)
        bound_m *= _CLEAR_SHARE * (~plain & (luck > _UNCLEAR_SHARE))
        clear_m = np.where(np.isinf(true_m), _SKY_M, bound_m).astype(np.float32)
        off_surface_m = (depth_m - near_m) * self._ray_lengths * incidence
        return Measurement(keyframe, depth_m, clear_m, near_m, off_surface_m, on_target)

    def _cast(self, pose: Pose) -> tuple[Floats, Floats, Mask, Mask]:
        """Each pixel's depth, the cosine of its incidence, and whether it shows the target and a plain material."""
        directions = self.rays @ pose.rotation.T.astype(np.float32)
        origins = np.broadcast_to(pose.translation.astype(np.float32), directions.shape)
        rays = o3d.core.Tensor.from_numpy(np.concatenate([origins, directions], axis=-1))
        hits = self.caster.cast_rays(rays, nthreads=1)
        depth_m = hits["t_hit"].numpy()
        incidence = np.abs(np.sum(hits["primitive_normals"].numpy() * directions, axis=-1)) / self._ray_lengths
        plain = np.zeros(depth_m.shape, bool)
        if self._plain_caster:
            plain = self._plain_caster.cast_rays(rays, nthreads=1)["t_hit"].numpy() < depth_m + 1e-3
        return depth_m, incidence, hits["geometry_ids"].numpy() == 0, plain

    def _baseline_m(self, camera_from_source: Pose, depth_m: Floats) -> Floats:
        """Across each ray, or 0 where the source does not have that point in its picture."""
        offset_m = camera_from_source.translation.astype(np.float32)
        x, y, z = ((self.rays * depth_m[..., None] - offset_m) @ camera_from_source.rotation.astype(np.float32)).T
        inside = (np.abs(x) < z * (WIDTH / 2 / self.camera.fx)) & (np.abs(y) < z * (HEIGHT / 2 / self.camera.fy))
        along_m = self.rays @ offset_m / self._ray_lengths
        return np.sqrt(np.maximum(offset_m @ offset_m - along_m**2, 0)) * inside.T

    def _blobs(self) -> Floats:
        """Even between 0 and 1, and constant over a few pixels."""
        coarse = self._rng.random((HEIGHT // 3, WIDTH // 3), np.float32)
        return np.asarray(cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST), np.float32)


def _sources(pose: Pose, others: Sequence[TrueKeyframe]) -> list[Pose]:
    """`camera_from_source` for the keyframes nearby that face most alike."""
    poses = [other.true_from_camera for other in others]
    if not poses:
        return []
    apart_m = np.linalg.norm(np.array([each.translation for each in poses]) - pose.translation, axis=1)
    unlike = np.linalg.norm(np.array([each.rotation[:, 2] for each in poses]) - pose.rotation[:, 2], axis=1)
    usable = np.flatnonzero((apart_m > _LEAST_BASELINE_M) & (apart_m < _SOURCE_WITHIN_M) & (unlike < 0.8))
    best = usable[np.argsort(unlike[usable] + 0.2 * np.abs(apart_m[usable] - 0.5))[:_SOURCES]]
    return [pose.inverse() @ poses[row] for row in best.tolist()]


def _add(caster: o3d.t.geometry.RaycastingScene, triangles_m: Floats) -> None:
    corners_m = triangles_m.reshape(-1, 3).astype(np.float32)
    faces = np.arange(len(corners_m), dtype=np.uint32).reshape(-1, 3)
    caster.add_triangles(o3d.core.Tensor.from_numpy(corners_m), o3d.core.Tensor.from_numpy(faces))
