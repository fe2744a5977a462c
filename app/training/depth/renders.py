"""Small renders with true depth, from inside random rooms and from a drone's height in random places."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose, level_camera
from app.sim.render.renderer import Renderer
from app.sim.scenes.random_places import random_place, random_spot_m
from app.sim.scenes.scene import Scene
from app.training.depth.pairs import Pair, Pairs, Split
from app.training.depth.rooms import random_rooms
from app.training.render_cache import cached_records

_SIZE_PX, _DRAWN_PX = (192, 144), (384, 288)  # Shrunk for smooth edges.
_ROOMS = 8
_FIRST_SEEDS = {Split.TRAIN: 0, Split.VALIDATION: 1_000_000, Split.TEST: 2_000_000}
_FARTHEST_M = 60.0  # Beyond it lie the horizon and the sky, which have no depth.
_RECORD = np.dtype([("image", np.uint8, (*_SIZE_PX[::-1], 3)), ("depth_m", np.float16, _SIZE_PX[::-1])])


@dataclass(frozen=True)
class Renders:
    """A `Source`. No scene is in two splits, and the held-out ones do not depend on how many are trained on."""

    folder: Path = field(repr=False)
    rooms: int  # Scenes to train on, each a row of rooms.
    places: int  # With none, there are none in the held-out splits either.
    per_scene: int = 80
    held_out_scenes: int = 7  # Of each kind, in each of the two splits.
    per_held_out_scene: int = 24

    def pairs(self, split: Split) -> Pairs:
        """Draws those that are not yet in the folder."""
        is_held_out = split is not Split.TRAIN
        count = self.per_held_out_scene if is_held_out else self.per_scene
        drawings = {
            self.folder / f"v1-{kind}-{seed}-{count}.npy": partial(draw, seed, count)
            for kind, draw, scenes in (("rooms", _draw_rooms, self.rooms), ("place", _draw_place, self.places))
            for seed in range(_FIRST_SEEDS[split], 2**31)[: self.held_out_scenes if is_held_out and scenes else scenes]
        }
        files = zip(drawings, cached_records(drawings), strict=True)
        return [partial(_pair, path.name, record) for path, records in files for record in records]


def _pair(name: str, record: np.void) -> Pair:
    return Pair(name, np.array(record["image"]), record["depth_m"].astype(np.float32))


def _draw_rooms(seed: int, count: int) -> np.ndarray:
    scene, bounds_m = random_rooms(seed, _ROOMS)

    def hand_held(rng: Generator) -> Pose:
        low_m, high_m = bounds_m[rng.integers(_ROOMS)]
        position_m = np.append(rng.uniform(low_m[:2] + 0.3, high_m[:2] - 0.3), rng.uniform(0.7, 1.9))
        x_m, y_m, _ = rng.uniform(low_m, high_m) - position_m
        return level_camera(position_m, math.atan2(y_m, x_m) + rng.normal(0, 0.2), rng.normal(0.2, 0.17))

    return _draw(scene, hand_held, count, bare_share=0.35)


def _draw_place(seed: int, count: int) -> np.ndarray:
    scene = random_place(seed)

    def flown(rng: Generator) -> Pose:
        """Often along a street or a corridor."""
        position_m = random_spot_m(scene, rng, (0.6, 2.4))
        yaw_rad = rng.integers(4) * math.pi / 2 + rng.normal(0, rng.choice([0.1, 1.0]))
        return level_camera(position_m, yaw_rad, rng.normal(0.2, 0.08))

    return _draw(scene, flown, count, bare_share=0.8)


def _draw(scene: Scene, random_pose: Callable[[Generator], Pose], count: int, bare_share: float) -> np.ndarray:
    """Keeps only `bare_share` of the views of bare planes, which are the commonest and teach the least."""
    rng = np.random.default_rng(scene.seed)
    renderer = Renderer(scene, Camera.centred(*_DRAWN_PX, _DRAWN_PX[0]))
    records: list[tuple] = []
    while len(records) < count:
        renderer.change_lens(Camera.centred(*_DRAWN_PX, _DRAWN_PX[0] * rng.uniform(0.68, 0.95)))
        image = renderer.draw(random_pose(rng) @ Pose.from_turn((0, 0, rng.normal(0, 0.05)), np.zeros(3)))
        depth_m = renderer.depth_m()[::2, ::2]
        depth_m[depth_m > _FARTHEST_M] = 0
        if _is_a_view(depth_m) and (_has_steps(depth_m) or rng.random() < bare_share):
            records.append((cv2.resize(image, _SIZE_PX, interpolation=cv2.INTER_AREA)[..., :3], depth_m))
    renderer.close()
    return np.array(records, _RECORD)


def _is_a_view(depth_m: Floats) -> bool:
    """Not of the sky, nor from inside something or with the nose against it."""
    known_m = depth_m[depth_m > 0]
    return bool(known_m.size > 0.5 * depth_m.size and np.mean(known_m < 0.5) < 0.05 and known_m.mean() > 0.9)


def _has_steps(depth_m: Floats) -> bool:
    return bool(np.mean(np.abs(np.diff(depth_m)) > 0.08 * depth_m[:, 1:]) > 0.01)
