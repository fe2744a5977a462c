"""How good a model the stand-in's depth maps would make, as a flight goes on."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import open3d as o3d

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.pose import Pose
from app.sim.scenes.scene import Scene
from benchmarks.measures import ABOVE_GROUND_M, ON_TARGET_M, TOLERANCE_M, ray_caster, visible_points_m
from benchmarks.no_video.stereo import Measurement, StandInStereo
from benchmarks.running import RESULTS

_POINTS = 4000
_SAME_SURFACE_M = 0.2
_LEAST_MAPS = 2
_CELL_M = 0.1


@dataclass(frozen=True, eq=False)
class Progress:
    """One entry for each depth map."""

    times_s: Floats  # In the air, earlier flights included.
    precision: Floats
    recall: Floats
    missed_m: Floats  # The visible surface that is still not reconstructed at the end, as points.

    @property
    def f_score(self) -> Floats:
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-9)


def score_progress(
    scene: Scene, stereo: StandInStereo, measurements: Sequence[Measurement], times_s: Sequence[float]
) -> Progress:
    """A point is reconstructed once two depth maps have measured it, or surface within the tolerance of it."""
    visible_m = cached_visible_points_m(scene)
    points_m, owners = _with_neighbours(visible_m, scene)
    maps, done, recall = np.zeros(len(points_m), int), np.zeros(len(visible_m), bool), []
    for measurement in measurements:
        wanted = np.flatnonzero(~done[owners])
        maps[wanted[_measured(points_m[wanted], measurement, stereo)]] += 1
        done[owners[maps >= _LEAST_MAPS]] = True
        recall.append(done.mean())
    precision = _precision(scene, stereo, measurements)
    return Progress(np.array(times_s), np.array(precision), np.array(recall), visible_m[~done])


def cached_visible_points_m(scene: Scene) -> Floats:
    file = RESULTS / "visible" / f"{hashlib.sha256(scene.triangles_m.tobytes()).hexdigest()[:16]}.npy"
    try:
        return np.load(file)
    except (OSError, ValueError, EOFError):
        points_m = visible_points_m(scene, _POINTS)
    file.parent.mkdir(parents=True, exist_ok=True)
    np.save(file, points_m)
    return points_m


def _with_neighbours(points_m: Floats, scene: Scene) -> tuple[Floats, Ints]:
    """The points, and those within the tolerance that face another way, as a roof's top does from its underside.

    With each comes the row of the point that it stands for.
    """
    offsets_m = TOLERANCE_M * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
    queries = o3d.core.Tensor.from_numpy((points_m + offsets_m[:, None]).astype(np.float32))
    nearest = ray_caster(scene.target_triangles_m).compute_closest_points(queries, nthreads=1)
    near_m, normals = nearest["points"].numpy(), nearest["primitive_normals"].numpy()
    kept = (np.linalg.norm(near_m - points_m, axis=-1) <= TOLERANCE_M) & (np.sum(normals * normals[0], axis=-1) < 0.5)
    kept[0] = True
    return near_m[kept], np.nonzero(kept)[1]


def _measured(points_m: Floats, measurement: Measurement, stereo: StandInStereo) -> Ints:
    pose = measurement.keyframe.true_from_camera
    points_camera = pose.inverse().apply(points_m)
    rows = np.flatnonzero(points_camera[:, 2] > 0.1)
    pixels = stereo.camera.project(points_camera[rows])
    inside = stereo.camera.contains(pixels, margin_px=-0.49)
    rows, (across, down) = rows[inside], np.round(pixels[inside]).astype(int).T
    good = (measurement.depth_m > 0) & (np.abs(measurement.off_surface_m) <= TOLERANCE_M) & measurement.on_target
    # A roof at eye level falls into the pixels of the wall below it.
    same_surface = np.abs(measurement.true_depth_m[down, across] - points_camera[rows, 2]) < _SAME_SURFACE_M
    rows = rows[good[down, across] & same_surface]
    return rows[~_hidden(points_m[rows], pose, stereo)] if len(rows) else rows


def _hidden(points_m: Floats, pose: Pose, stereo: StandInStereo) -> Mask:
    rays = np.hstack([np.broadcast_to(pose.translation, points_m.shape), points_m - pose.translation])
    tensor = o3d.core.Tensor.from_numpy(rays.astype(np.float32, order="C"))
    return stereo.caster.test_occlusions(tensor, tfar=0.9995, nthreads=1).numpy()


def _precision(scene: Scene, stereo: StandInStereo, measurements: Sequence[Measurement]) -> list[float]:
    """Of the cells on the target that two maps have measured, the share whose fused depth is within the tolerance."""
    area_m = scene.outline_m.buffer(ON_TARGET_M)
    low_m = np.array([*area_m.bounds[:2], 0.0])
    shape = np.ceil((np.array([*area_m.bounds[2:], scene.height_m + 1]) - low_m) / _CELL_M).astype(int) + 1
    maps, weights, errors_m = np.zeros((3, math.prod(shape)))
    claimed = right = 0

    def tally(cells: Ints) -> tuple[int, int]:
        fused = maps[cells] >= _LEAST_MAPS
        return int(fused.sum()), int(np.sum(fused & (np.abs(errors_m[cells]) <= TOLERANCE_M * weights[cells])))

    shares = []
    for measurement in measurements:
        kept = (measurement.depth_m > 0) & measurement.on_target
        depths_m = measurement.true_depth_m[kept]
        points_m = measurement.keyframe.true_from_camera.apply(stereo.rays[kept] * depths_m[:, None])
        points_m[:, 2] -= scene.ground_m(points_m)
        above = points_m[:, 2] >= ABOVE_GROUND_M
        each = np.ravel_multi_index(tuple(((points_m[above] - low_m) / _CELL_M).astype(int).T), shape, mode="clip")
        cells, weight = np.unique(each), depths_m[above] ** -2.0
        before = tally(cells)
        maps[cells] += 1
        np.add.at(weights, each, weight)
        np.add.at(errors_m, each, weight * np.clip(measurement.off_surface_m[kept][above], -0.15, 0.15))
        after = tally(cells)
        claimed, right = claimed + after[0] - before[0], right + after[1] - before[1]
        shares.append(right / max(claimed, 1))
    return shares
