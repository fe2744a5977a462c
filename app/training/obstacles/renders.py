"""Pictures as the rig sends them, from random places, each with the answer that its true depth gives."""

import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import level_camera
from app.perception.obstacles import FAN_COLUMNS, FARTHEST_M, REACH_M, SIDE_PX, decoded, shrunk, sight_from_depth
from app.sim.render.rig_cameras import RigCameras
from app.sim.scenes.random_places import random_place, random_spot_m
from app.training.obstacles.recipe import Recipe
from app.training.render_cache import cached_records

_HEIGHTS_M = 0.8, 6.0
_SLOPED_SHARE, _STEEPEST = 0.25, 0.06
_CLOSE_UP_M = 0.8, 3.8
_RECORD = np.dtype(
    [
        ("picture", np.uint8, (SIDE_PX, SIDE_PX, 3)),
        ("height_m", np.float32),
        ("clear_m", np.float32),
        ("fan_m", np.float32, FAN_COLUMNS),
        ("depth_m", np.float32, (FAN_COLUMNS, FAN_COLUMNS)),
    ]
)


def unseen_renders(folder: Path, recipe: Recipe) -> list[np.void]:
    """For the test. Spots and headings are drawn evenly, and none is left out."""
    return cached_renders(folder, range(recipe.test_scenes), recipe.pictures_a_held_out_scene, close_ups=False)


def validation_renders(folder: Path, recipe: Recipe) -> list[np.void]:
    seeds = range(recipe.test_scenes, recipe.test_scenes + recipe.validation_scenes)
    return cached_renders(folder, seeds, recipe.pictures_a_held_out_scene, close_ups=False)


def training_renders(folder: Path, recipe: Recipe) -> list[np.void]:
    """A picture with something further off is followed by one from nearer, where the verdict is hardest."""
    first = recipe.test_scenes + recipe.validation_scenes
    return cached_renders(folder, range(first, first + recipe.scenes), recipe.pictures_a_scene, close_ups=True)


def cached_renders(folder: Path, seeds: Iterable[int], count: int, *, close_ups: bool) -> list[np.void]:
    kind = "training" if close_ups else "even"
    drawings = {folder / f"v1-{kind}-{seed}-{count}.npy": partial(_draw, seed, count, close_ups) for seed in seeds}
    return [record for records in cached_records(drawings) for record in records]


def _draw(seed: int, count: int, close_ups: bool) -> np.ndarray:
    rng = np.random.default_rng(seed)
    scene = random_place(seed)
    if scene.ceiling_m is None and rng.random() < _SLOPED_SHARE:
        scene = scene.on_slope(*rng.uniform(-_STEEPEST, _STEEPEST, 2))
    cameras, records = RigCameras(scene), np.zeros(count, _RECORD)
    spot_m: Floats = np.zeros(3)
    closer_m = yaw_rad = 0.0
    for record in records:
        if closer_m > 0:
            spot_m += closer_m * np.array([math.cos(yaw_rad), math.sin(yaw_rad), 0.0])
        else:
            spot_m, yaw_rad = random_spot_m(scene, rng, _HEIGHTS_M), rng.uniform(0, math.tau)
            spot_m[2] += scene.ground_m(spot_m)
        record["picture"] = shrunk(decoded(cameras.jpeg(level_camera(spot_m, yaw_rad), rng.uniform(0, 60))))
        depth_m = cameras.renderer.depth_m()
        sight = sight_from_depth(depth_m[None])
        record["height_m"] = spot_m[2] - scene.ground_m(spot_m)
        record["clear_m"], record["fan_m"] = sight.clear_m[0], sight.fan_m[0]
        nearness = 1 / np.minimum(depth_m, 2 * FARTHEST_M)
        record["depth_m"] = 1 / cv2.resize(nearness, (FAN_COLUMNS, FAN_COLUMNS), interpolation=cv2.INTER_AREA)
        may_close_in = close_ups and closer_m <= 0 and REACH_M < sight.clear_m[0] < FARTHEST_M
        closer_m = sight.clear_m[0] - rng.uniform(*_CLOSE_UP_M) if may_close_in else 0.0
    cameras.close()
    return records
