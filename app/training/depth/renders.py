"""Small renders with true depth, from inside random rooms and from a drone's height in random places."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose, level_camera
from app.sim.render.renderer import Renderer
from app.sim.scenes.scene import Scene
from app.training.depth.rooms import random_rooms
from app.training.render_cache import cached_records

PER_SCENE = 80
_SIZE_PX, _DRAWN_PX = (192, 144), (384, 288)  # Shrunk for smooth edges.
_ROOMS = 8
_FARTHEST_M = 60.0  # Beyond it lie the horizon and the sky, which have no depth.
_RECORD = np.dtype([("image", np.uint8, (*_SIZE_PX[::-1], 3)), ("depth_m", np.float16, _SIZE_PX[::-1])])


def cached_renders(folder: Path, room_seeds: Sequence[int], place_seeds: Sequence[int], count: int) -> list[np.void]:
    """`count` records of each scene."""
    drawings = {
        folder / f"v1-{kind}-{seed}-{count}.npy": partial(draw, seed, count)
        for kind, draw, seeds in (("rooms", _draw_rooms, room_seeds), ("place", _draw_place, place_seeds))
        for seed in seeds
    }
    return [record for records in cached_records(drawings) for record in records]


def _draw_rooms(seed: int, count: int) -> np.ndarray:
    scene, bounds_m = random_rooms(seed, _ROOMS)

    def hand_held(rng: Generator) -> Pose:
        low_m, high_m = bounds_m[rng.integers(_ROOMS)]
        position_m = np.append(rng.uniform(low_m[:2] + 0.3, high_m[:2] - 0.3), rng.uniform(0.7, 1.9))
        x_m, y_m, _ = rng.uniform(low_m, high_m) - position_m
        return level_camera(position_m, math.atan2(y_m, x_m) + rng.normal(0, 0.2), rng.normal(0.2, 0.17))

    return _draw(scene, hand_held, count)


def _draw_place(seed: int, count: int) -> np.ndarray:
    from app.sim.scenes.random_places import random_place

    scene = random_place(seed)
    corners_m = scene.target_triangles_m.reshape(-1, 3)[:, :2]

    def flown(rng: Generator) -> Pose:
        """Somewhere between two things, and so among them; often facing along a street or a corridor."""
        first_m, second_m = corners_m[rng.integers(len(corners_m), size=2)]
        position_m = np.append(first_m + rng.random() * (second_m - first_m) + rng.normal(0, 1, 2), 0.0)
        position_m[2] = scene.ground_m(position_m) + rng.uniform(0.6, 2.2)
        yaw_rad = rng.integers(4) * math.pi / 2 + rng.normal(0, rng.choice([0.1, 1.0]))
        return level_camera(position_m, yaw_rad, rng.normal(0.2, 0.08))

    return _draw(scene, flown, count)


def _draw(scene: Scene, random_pose: Callable[[Generator], Pose], count: int) -> np.ndarray:
    rng = np.random.default_rng(scene.seed)
    renderer = Renderer(scene, Camera.centred(*_DRAWN_PX, _DRAWN_PX[0]))
    records: list[tuple] = []
    while len(records) < count:
        renderer.change_lens(Camera.centred(*_DRAWN_PX, _DRAWN_PX[0] * rng.uniform(0.68, 0.95)))
        image = renderer.draw(random_pose(rng) @ Pose.from_turn((0, 0, rng.normal(0, 0.05)), np.zeros(3)))
        depth_m = renderer.depth_m()[::2, ::2]
        depth_m[depth_m > _FARTHEST_M] = 0
        if _is_a_view(depth_m) and (_has_steps(depth_m) or rng.random() < 0.35):
            records.append((cv2.resize(image, _SIZE_PX, interpolation=cv2.INTER_AREA)[..., :3], depth_m))
    renderer.close()
    return np.array(records, _RECORD)


def _is_a_view(depth_m: Floats) -> bool:
    """Not of the sky, nor from inside something or with the nose against it."""
    known_m = depth_m[depth_m > 0]
    return bool(known_m.size > 0.5 * depth_m.size and np.mean(known_m < 0.5) < 0.05 and known_m.mean() > 0.9)


def _has_steps(depth_m: Floats) -> bool:
    """Views of bare planes are the commonest, and teach the least."""
    return bool(np.mean(np.abs(np.diff(depth_m)) > 0.08 * depth_m[:, 1:]) > 0.01)
