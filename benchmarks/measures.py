"""How good a result is, against the truth. Run: python -m benchmarks.measures RESULT_DIR TRUTH_FILE"""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import click
import numpy as np
import open3d as o3d
import PIL.Image
import shapely
import trimesh

from app.errors import MeshpilotError
from app.formats.mission.folder import RECORD_DIR
from app.formats.mission.result_files import GLTF_FROM_MISSION, MESH_FILE, POSES_FILE, read_poses
from app.formats.record.flight_record import flight_dir, read_record
from app.geometry.arrays import Floats, Mask
from app.geometry.camera import Camera
from app.geometry.pose import Pose, Similarity
from app.messages import VideoPacket
from app.sim.scenes.scene import Scene
from app.sim.truth import Truth

TOLERANCE_M = 0.05
INVENTED_M = 0.15
ABOVE_GROUND_M = 0.10
ON_TARGET_M = 0.5  # How far outside the target's outline a surface still claims to be the target.
NEAR_TARGET_M = 3.0
_SAMPLES_PER_M2 = 1000
_INSIDE_WALL_M = 0.3  # From within a hollow wall, a viewpoint would see what stands against it.
_MOST_SAMPLES = 300_000
_VIEWPOINTS = 200
_LOWEST_VIEW_M = 0.5
_VIEW_GAP_M = 3.0


@dataclass(frozen=True)
class TrajectoryScore:
    frames: int  # That are both placed and in the truth.
    error: float  # RMS after the fit, as a share of the diagonal of the true path's bounding box.
    scale_error: float  # Means something only where metres are claimed.


@dataclass(frozen=True)
class SurfaceScore:
    precision: float
    recall: float
    f_score: float
    invented: float


@dataclass(frozen=True)
class FlightScore:
    clearance_m: float  # From the drone's centre to anything but the ground.
    landing_distance_m: float | None  # None if it did not land.
    laps: float  # Round the target's centre, anticlockwise.


@dataclass(frozen=True)
class ScanScore:
    trajectory: TrajectoryScore
    surface: SurfaceScore
    flight: FlightScore


def score_scan(result_dir: Path, *truths: Truth) -> ScanScore:
    """One truth for each flight. The mesh is moved by the similarity that fits the poses, and by nothing else."""
    truth = truths[-1]
    placed, true = read_poses(result_dir / POSES_FILE), true_poses(result_dir, *truths)
    triangles_m = fit_poses(placed, true).apply(read_triangles(result_dir / MESH_FILE))
    return ScanScore(score_trajectory(placed, true), score_surface(triangles_m, truth.scene), score_flight(truth))


def true_poses(result_dir: Path, *truths: Truth) -> dict[str, Pose]:
    """By the names that the flights gave their frames, even if they lost some."""
    poses: dict[str, Pose] = {}
    for truth in truths:
        record = read_record(flight_dir(result_dir / RECORD_DIR, truth.flight + 1))
        poses |= truth.poses_of(entry for entry in record if isinstance(entry, VideoPacket))
    return poses


def read_triangles(mesh_file: Path) -> Floats:
    return trimesh.load_scene(mesh_file, process=False).triangles @ GLTF_FROM_MISSION


def fit_poses(placed: Mapping[str, Pose], true: Mapping[str, Pose]) -> Similarity:
    """`true_from_placed`."""
    return Similarity.fit(*_paired_positions(placed, true))


def score_trajectory(placed: Mapping[str, Pose], true: Mapping[str, Pose]) -> TrajectoryScore:
    positions, true_m = _paired_positions(placed, true)
    fit = Similarity.fit(positions, true_m)
    rms_m = math.sqrt(np.mean(np.sum((fit.apply(positions) - true_m) ** 2, axis=1)))
    diagonal_m = float(np.linalg.norm(np.ptp([pose.translation for pose in true.values()], axis=0)))
    return TrajectoryScore(len(positions), rms_m / diagonal_m, abs(fit.scale - 1))


def score_surface(triangles_m: Floats, scene: Scene, tolerance_m: float = TOLERANCE_M) -> SurfaceScore:
    """`triangles_m` is a mesh in the true frame, triangles x 3 x 3. None of it is excused as filled."""
    near_m = _sample(triangles_m[_may_touch(triangles_m, scene)], scene)
    near_m = near_m[_within(near_m, scene, NEAR_TARGET_M)]
    claimed_m = near_m[_within(near_m, scene, ON_TARGET_M)]
    is_right = distances_m(claimed_m, scene.target_triangles_m) <= tolerance_m
    # A wall that the target leans on is neither the target nor a mistake.
    is_neighbour = distances_m(claimed_m, scene.triangles_m[len(scene.target_triangles_m) :]) <= tolerance_m
    precision = _share(is_right[is_right | ~is_neighbour])
    recall = _share(distances_m(visible_points_m(scene), triangles_m) <= tolerance_m)
    f_score = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    invented = _share(
        np.minimum(distances_m(near_m, scene.triangles_m), near_m[:, 2] - scene.ground_m(near_m)) > INVENTED_M
    )
    return SurfaceScore(precision, recall, f_score, invented)


def depth_error(triangles_m: Floats, poses: Mapping[str, Pose], camera: Camera, depth_dir: Path) -> float | None:
    """The median relative error of the mesh's depth from each of `poses` that has a true depth map, in millimetres."""
    caster, errors = ray_caster(triangles_m), []
    by_stem = {Path(name).stem: pose for name, pose in poses.items()}
    rows, columns = np.mgrid[: camera.height : 4, : camera.width : 4].reshape(2, -1)
    rays = camera.rays(np.column_stack([columns, rows]))
    for path in depth_dir.glob("*.png"):
        if pose := by_stem.get(path.stem):
            true_m = np.asarray(PIL.Image.open(path))[rows, columns] / 1000
            sights = np.hstack([np.broadcast_to(pose.translation, rays.shape), rays @ pose.rotation.T])
            depths_m = caster.cast_rays(o3d.core.Tensor(sights.astype(np.float32)))["t_hit"].numpy()
            both = (true_m > 0) & np.isfinite(depths_m)
            errors.extend(np.abs(depths_m[both] / true_m[both] - 1))
    return float(np.median(errors)) if errors else None


def score_flight(truth: Truth) -> FlightScore:
    path_m = truth.path_m
    x_m, y_m = (path_m[:, :2] - truth.scene.centre_m).T
    bearings_rad = np.unwrap(np.arctan2(y_m, x_m))
    return FlightScore(
        clearance_m=truth.clearance_m,
        landing_distance_m=None if truth.landed_s is None else math.dist(path_m[0, :2], path_m[-1, :2]),
        laps=float(bearings_rad[-1] - bearings_rad[0]) / math.tau,
    )


def visible_points_m(scene: Scene, most: int = _MOST_SAMPLES) -> Floats:
    """Points spread evenly over the part of the target that shows from somewhere on a dome round it."""
    points_m = _sample(scene.target_triangles_m, scene, most)
    caster, seen = ray_caster(scene.triangles_m), np.zeros(len(points_m), bool)
    dome_m = _dome_m(scene)
    for viewpoint_m in dome_m[distances_m(dome_m, scene.triangles_m) > _INSIDE_WALL_M]:
        sights_m = points_m[~seen] - viewpoint_m
        rays = np.hstack([np.broadcast_to(viewpoint_m, sights_m.shape), sights_m]).astype(np.float32, order="C")
        seen[~seen] = ~caster.test_occlusions(o3d.core.Tensor.from_numpy(rays), tfar=0.9998).numpy()
        if seen.all():
            break
    return points_m[seen]


def distances_m(points_m: Floats, triangles_m: Floats) -> Floats:
    if not len(points_m) or not len(triangles_m):
        return np.full(len(points_m), np.inf)
    return (
        ray_caster(triangles_m)
        .compute_distance(o3d.core.Tensor.from_numpy(points_m.astype(np.float32, order="C")))
        .numpy()
    )


def _paired_positions(placed: Mapping[str, Pose], true: Mapping[str, Pose]) -> tuple[Floats, Floats]:
    names = [name for name in placed if name in true]
    if len(names) < 3:
        raise MeshpilotError(f"Only {len(names)} placed frames are in the truth. Give the truth of this very run.")
    return np.array([placed[name].translation for name in names]), np.array([true[name].translation for name in names])


def _sample(triangles_m: Floats, scene: Scene, most: int = _MOST_SAMPLES) -> Floats:
    """Evenly by area, and only above the ground."""
    if not len(triangles_m):
        return np.empty((0, 3))
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles_m), process=False)
    points_m = trimesh.sample.sample_surface(mesh, min(math.ceil(mesh.area * _SAMPLES_PER_M2), most), seed=0)[0]
    return points_m[points_m[:, 2] - scene.ground_m(points_m) >= ABOVE_GROUND_M]


def _may_touch(triangles_m: Floats, scene: Scene) -> Mask:
    west_m, south_m, east_m, north_m = scene.outline_m.buffer(NEAR_TARGET_M).bounds
    stands = (triangles_m[..., 2] - scene.ground_m(triangles_m)).max(axis=1) >= ABOVE_GROUND_M
    reaches_in = stands & (triangles_m.max(axis=1)[:, :2] >= (west_m, south_m)).all(axis=1)
    return reaches_in & (triangles_m.min(axis=1)[:, :2] <= (east_m, north_m)).all(axis=1)


def _within(points_m: Floats, scene: Scene, margin_m: float) -> Mask:
    return shapely.contains_xy(scene.outline_m.buffer(margin_m), points_m[:, 0], points_m[:, 1])


def _dome_m(scene: Scene) -> Floats:
    radius_m = math.hypot(shapely.minimum_bounding_radius(scene.outline_m), scene.height_m) + _VIEW_GAP_M
    up = np.linspace(0, 1, _VIEWPOINTS)
    bearings_rad = np.arange(_VIEWPOINTS) * math.pi * (3 - math.sqrt(5))
    level = np.sqrt(1 - up**2)
    directions = np.column_stack([level * np.cos(bearings_rad), level * np.sin(bearings_rad), up])
    return np.append(scene.centre_m, scene.ground_m(scene.centre_m) + _LOWEST_VIEW_M) + radius_m * directions


def ray_caster(triangles_m: Floats) -> o3d.t.geometry.RaycastingScene:
    """Triangles with no area have no nearest point, and are left out."""
    corners_m = triangles_m[trimesh.triangles.area(triangles_m) > 1e-10].reshape(-1, 3).astype(np.float32)
    faces = np.arange(len(corners_m), dtype=np.uint32).reshape(-1, 3)
    caster = o3d.t.geometry.RaycastingScene()
    caster.add_triangles(o3d.core.Tensor.from_numpy(corners_m), o3d.core.Tensor.from_numpy(faces))
    return caster


def _share(mask: Mask) -> float:
    return float(mask.mean()) if len(mask) else 0.0


@click.command(help="Score a simulated flight's result folder against the simulator's truth file of each flight.")
@click.argument("result_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("truth_files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(result_dir: Path, truth_files: tuple[Path, ...]) -> None:
    click.echo(json.dumps(asdict(score_scan(result_dir, *map(Truth.load, truth_files))), indent=2))


if __name__ == "__main__":
    main()
