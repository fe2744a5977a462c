"""Renders sets of three views with true depth, and keeps them in a folder."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose, level_camera
from app.mapping.views import DepthMap, View
from app.sim.render.renderer import Renderer
from app.sim.scenes.scene import Scene
from app.training.mvs.scenes import log_uniform, random_scene
from app.training.render_cache import cached_records

SIDE_PX = 256
_DRAWN_PX = 384  # Then shrunk, for smooth edges.
_FARTHEST_M = 60.0
_RECORD = np.dtype(
    [
        ("images", np.uint8, (3, SIDE_PX, SIDE_PX, 3)),
        ("lenses", float, (3, 4)),  # fx, fy, cx, cy
        ("mission_from_cameras", float, (3, 4, 4)),
        ("depth", np.float32, (SIDE_PX, SIDE_PX)),
    ]
)


@dataclass(frozen=True, eq=False)
class Render:
    truth: DepthMap  # Holds the reference view.
    sources: list[View]


def cached_renders(folder: Path, seeds: Sequence[int], per_scene: int) -> list[Render]:
    drawings = {folder / f"v1-scene-{seed}-{per_scene}.npy": partial(_draw_scene, seed, per_scene) for seed in seeds}
    return [_unpacked(record) for records in cached_records(drawings) for record in records]


def _unpacked(record: np.void) -> Render:
    reference, *sources = (
        View(image, Camera(SIDE_PX, SIDE_PX, *lens.tolist()), Pose.from_matrix(pose))
        for image, lens, pose in zip(record["images"], record["lenses"], record["mission_from_cameras"], strict=True)
    )
    return Render(DepthMap(reference, record["depth"]), sources)


def _draw_scene(seed: int, count: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    scene = random_scene(seed, rng)
    renderer = Renderer(scene, Camera.centred(_DRAWN_PX, _DRAWN_PX, _DRAWN_PX))
    records: list[tuple] = []
    while len(records) < count:
        if render := _try_render(renderer, scene, rng):
            views = [render.truth.view, *render.sources]
            lenses = [(view.camera.fx, view.camera.fy, view.camera.cx, view.camera.cy) for view in views]
            poses = [view.mission_from_camera.matrix for view in views]
            records.append(([view.image for view in views], lenses, poses, render.truth.depth))
    renderer.close()
    return np.array(records, _RECORD)


def _try_render(renderer: Renderer, scene: Scene, rng: Generator) -> Render | None:
    """None if a camera is under the ground, sees little, or has its nose against something."""
    focal_px = log_uniform(rng, 200, 1500)
    distance_m = min(focal_px * log_uniform(rng, 0.004, 0.025), 16.0)
    centre_px = SIDE_PX / 2 + rng.uniform(-1, 1, 2) * min(0.3 * focal_px, 200)  # A window in a larger picture.
    camera = Camera(SIDE_PX, SIDE_PX, focal_px, focal_px * rng.uniform(0.95, 1.05), *centre_px.tolist())
    facing = level_camera(np.zeros(3), rng.uniform(0, math.tau), rng.uniform(-0.15, 0.9))
    facing = facing @ Pose.from_turn((0, 0, rng.normal(0, rng.choice([0.05, 2.0]))), np.zeros(3))
    middle_ray = facing.apply(camera.rays(np.full(2, SIDE_PX / 2)))
    aim_m = scene.target[rng.integers(len(scene.target))].corners_m.mean(axis=(0, 1))
    if rng.random() < 0.25:
        aim_m = np.append(scene.centre_m, rng.uniform(0, 2))
    pose = Pose(facing.rotation, aim_m - distance_m * middle_ray)
    depth = _draw(renderer, camera, pose, None).depth
    middle = depth[SIDE_PX // 4 : -SIDE_PX // 4, SIDE_PX // 4 : -SIDE_PX // 4]
    if pose.translation[2] < 0.2 or np.mean(middle > 0) < 0.5:
        return None
    pivot_depth_m = float(np.median(middle[middle > 0]))
    if not 0.4 < pivot_depth_m / distance_m < 2:
        return None
    pivot_m = pose.translation + pivot_depth_m * middle_ray
    lit_ball = (pivot_m, pivot_depth_m * SIDE_PX / focal_px * rng.uniform(0.35, 0.9)) if rng.random() < 0.2 else None
    truth = _draw(renderer, camera, pose, lit_ball)
    sources = [_draw(renderer, *source, lit_ball) for source in _source_cameras(truth.view, pivot_m, rng)]
    for drawn in (truth, *sources):
        known = drawn.depth[drawn.depth > 0]
        if known.size < 0.2 * SIDE_PX**2 or np.mean(known < 0.45 * pivot_depth_m) > 0.15:
            return None
        if drawn.view.mission_from_camera.translation[2] < 0.1:
            return None
    return Render(truth, [source.view for source in sources])


def _source_cameras(reference: View, pivot_m: Floats, rng: Generator) -> list[tuple[Camera, Pose]]:
    """Mostly on opposite sides of the reference. Each has the pivot in the middle of its window."""
    pose, camera = reference.mission_from_camera, reference.camera
    pivot = pose.inverse().apply(pivot_m)
    bearing_rad, parallax_rad = rng.uniform(0, math.tau), math.radians(log_uniform(rng, 2.5, 18))
    forward, converging = rng.choice([0.2, 1.5], p=[0.85, 0.15]), rng.choice([0.0, 1.0], p=[0.3, 0.7])
    cameras = []
    for _ in range(2):
        direction = np.array([math.cos(bearing_rad), math.sin(bearing_rad), rng.normal(0, forward)])
        shift = direction / np.linalg.norm(direction) * pivot[2] * parallax_rad * rng.uniform(0.7, 1.3)
        turn_rad = converging * np.array([shift[1], -shift[0], 0]) / pivot[2] + rng.normal(0, (0.02, 0.02, 0.04))
        moved = pose @ Pose.from_turn(turn_rad, shift)
        across_px, down_px = (SIDE_PX / 2 - camera.project(moved.inverse().apply(pivot_m))).tolist()
        cameras.append((replace(camera, cx=camera.cx + across_px, cy=camera.cy + down_px), moved))
        bearing_rad += rng.normal(math.pi, rng.choice([0.2, 2.0], p=[0.7, 0.3]))
    return cameras


def _draw(renderer: Renderer, camera: Camera, pose: Pose, lit_ball: tuple[Floats, float] | None) -> DepthMap:
    """Outside `lit_ball`, a centre and a radius, all is black and unknown, as behind an object in a studio."""
    large = camera.resized(_DRAWN_PX, _DRAWN_PX)
    renderer.change_lens(large)
    image: Image = renderer.draw(pose)[..., :3].copy()
    depth = renderer.depth_m()
    depth[depth > _FARTHEST_M] = 0
    if lit_ball:
        offsets_m = DepthMap(View(image, large, pose), depth).points_camera() - pose.inverse().apply(lit_ball[0])
        dark = (np.einsum("ijk,ijk->ij", offsets_m, offsets_m) > lit_ball[1] ** 2) | (depth == 0)
        image[dark], depth[dark] = 0, 0
    size = SIDE_PX, SIDE_PX
    smooth, nearest = (
        cv2.resize(depth, size, interpolation=how) for how in (cv2.INTER_LINEAR, cv2.INTER_NEAREST_EXACT)
    )
    view = View(np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8), camera, pose)
    return DepthMap(view, np.where(np.abs(smooth - nearest) < 0.005 * nearest, smooth, nearest))
