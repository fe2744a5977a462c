"""What the detector is taught and tested on: cut-outs of drones and decoys, empty views, and whole pictures."""

import io
import math
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose, level_camera
from app.sim.render.crafts import CraftPainter
from app.sim.render.renderer import Renderer, open_context, projection
from app.sim.scenes.catalogue import BUILT_IN, build_scene
from app.sim.scenes.quadcopters import Craft, multicopter
from app.sim.scenes.random_places import random_place, random_spot_m
from app.sim.scenes.scene import Scene
from app.sim.shot import OtherDrone
from app.training.drones.decoys import decoy
from app.training.mvs.scenes import log_uniform, random_scene
from app.training.render_cache import cached_records

SIDE_PX = 256
LEAST_PX = 10  # The width of the smallest drone in a whole picture.
HELD_OUT = 100_000  # Designs and scenes from this number on are never trained on.
TEST_SCENES = range(HELD_OUT + 1000, HELD_OUT + 1010)  # Nor are these ever checked on in a run.
_CUT_OUT_PX = 144
_CRAFTS_A_SET, _VIEWS_A_CRAFT, _VIEWS_A_SCENE = 100, 4, 60
Maker = Callable[[int], Sequence[np.ndarray]]


def cached(folder: Path, make: Maker, seeds: Sequence[int]) -> list[np.ndarray]:
    drawings = {folder / f"v1-drones-{make.__name__}-{seed}.npy": partial(_packed, make, seed) for seed in seeds}
    return [array for packed in cached_records(drawings) for array in np.load(io.BytesIO(packed.data)).values()]


def drone_cut_outs(seed: int) -> list[Image]:
    designs = range(seed * _CRAFTS_A_SET, (seed + 1) * _CRAFTS_A_SET)
    return _cut_outs([multicopter(design) for design in designs], np.random.default_rng([seed, 0]))


def decoy_cut_outs(seed: int) -> list[Image]:
    rng = np.random.default_rng([seed, 1])
    return _cut_outs([decoy(rng) for _ in range(_CRAFTS_A_SET)], rng)


def empty_views(seed: int) -> list[Image]:
    rng = np.random.default_rng([seed, 2])
    scene = random_scene(seed, rng) if seed % 2 else random_place(seed // 2)
    with closing(Renderer(scene, Camera.centred(SIDE_PX, SIDE_PX, SIDE_PX))) as renderer:
        return [renderer.draw(_look(renderer, scene, rng)[1])[..., :3].copy() for _ in range(_VIEWS_A_SCENE)]


def whole_pictures(seed: int) -> list[np.ndarray]:
    """In turn a JPEG's pixels, and the boxes of the drones in it: none, one or two, each of a design of its own."""
    rng = np.random.default_rng([seed, 3])
    scene = build_scene(list(BUILT_IN)[seed // 2 % len(BUILT_IN)], seed) if seed % 2 else random_place(seed // 2)
    drawn: list[np.ndarray] = []
    with closing(Renderer(scene, Camera.centred(SIDE_PX, SIDE_PX, SIDE_PX))) as renderer:
        while len(drawn) < 2 * _VIEWS_A_SCENE:
            camera, pose = _look(renderer, scene, rng)
            renderer.draw(pose)
            depth_m = renderer.depth_m()
            if np.median(depth_m) < 1:
                continue
            found = [_in_plain_view(camera, pose, depth_m, rng) for _ in range(rng.choice(3, p=[0.2, 0.65, 0.15]))]
            drones = [drone for drone in found if drone]
            picture = renderer.draw(pose, rng.uniform(0.75, 1.25), others=[drone for drone, _ in drones])[..., :3]
            drawn += [as_jpeg(picture, int(rng.integers(60, 95))), np.reshape([box for _, box in drones], (-1, 4))]
    return drawn


def as_jpeg(picture: Image, quality: int) -> Image:
    encoded = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)


def _packed(make: Maker, seed: int) -> np.ndarray:
    """Arrays of many shapes as one of bytes."""
    packed = io.BytesIO()
    np.savez(packed, *make(seed))
    return np.frombuffer(packed.getvalue(), np.uint8)


def _attitude(rng: Generator) -> Floats:
    lean = Pose.from_turn((*rng.normal(0, 0.13, 2), 0), np.zeros(3))
    return (lean @ Pose.from_turn((0, 0, rng.uniform(0, math.tau)), np.zeros(3))).rotation


def _cut_outs(crafts: list[Craft], rng: Generator) -> list[Image]:
    """RGBA, with the colour already multiplied by the alpha, and no margin."""
    context, pixels, cut_outs = open_context(), np.empty((SIDE_PX, SIDE_PX, 4), np.uint8), []
    with context:
        painter, frame = CraftPainter(context), context.simple_framebuffer((SIDE_PX, SIDE_PX))
        frame.use()
        for craft in crafts:
            radius_m = float(np.linalg.norm(craft.corners_m, axis=1).max())
            for _ in range(_VIEWS_A_CRAFT):
                radii = log_uniform(rng, 2.2, 12)
                lens = projection(Camera.centred(SIDE_PX, SIDE_PX, SIDE_PX / 2 * math.sqrt(radii**2 - 1)), 0.05)
                facing = level_camera(np.zeros(3), 0, rng.normal(-0.08, rng.choice([0.2, 0.5]))).rotation
                view, sun = Pose(facing, -radii * radius_m * facing[:, 2]), rng.normal((0, 0, 0.8), (1, 1, 0.4))
                frame.clear()
                attitude = Pose(_attitude(rng), np.zeros(3))
                painter.draw(craft, lens, view, attitude, sun / np.linalg.norm(sun), rng.uniform(0.85, 1.3))
                frame.read_into(pixels, components=4)
                left, top, width, height = cv2.boundingRect(pixels[..., 3].copy())
                if min(width, height) >= 8:
                    scale, cut = _CUT_OUT_PX / max(width, height), pixels[top : top + height, left : left + width]
                    cut_outs.append(np.asarray(cv2.resize(cut, None, fx=scale, fy=scale), np.uint8))
    context.release()
    return cut_outs


def _look(renderer: Renderer, scene: Scene, rng: Generator) -> tuple[Camera, Pose]:
    """Fits a lens, and finds a spot: anywhere in the open of a place, and otherwise facing part of the target."""
    camera = Camera.centred(SIDE_PX, SIDE_PX, log_uniform(rng, 120, 330))
    renderer.change_lens(camera)
    aim_m = scene.target[rng.integers(len(scene.target))].corners_m.mean(axis=(0, 1))
    bearing_rad = rng.uniform(0, math.tau)
    place_m = aim_m[:2] - log_uniform(rng, 2, 16) * np.array([math.cos(bearing_rad), math.sin(bearing_rad)])
    position_m = np.append(place_m, log_uniform(rng, 0.7, 7)) if scene.open_m is None else random_spot_m(scene, rng)
    return camera, level_camera(position_m, bearing_rad + rng.normal(0, 0.6), rng.normal(0.05, 0.15))


def _in_plain_view(camera: Camera, pose: Pose, depth_m: Floats, rng: Generator) -> tuple[OtherDrone, Floats] | None:
    """A drone and its box, nearly all inside the picture and in front of the scene. Its size is drawn first."""
    design, wanted_px = int(rng.integers(HELD_OUT, 2 * HELD_OUT)), log_uniform(rng, LEAST_PX, SIDE_PX)
    corners_m = multicopter(design).corners_m
    span_m = float(np.ptp(corners_m[:, 1]))
    away_m = max(camera.fx * span_m / wanted_px, span_m)
    for _ in range(20):
        place = Pose(_attitude(rng), pose.apply(away_m * camera.rays(rng.uniform(0, SIDE_PX, 2))))
        corners_px = camera.project((pose.inverse() @ place).apply(corners_m)) + 0.5
        whole = np.concatenate([corners_px.min(axis=0), corners_px.max(axis=0)])
        box = whole.clip(0, SIDE_PX)
        left, top, right, bottom = box.round().astype(int)
        inside = (box[2:] - box[:2]).prod() > 0.8 * (whole[2:] - whole[:2]).prod()
        if inside and right - left >= LEAST_PX and np.mean(depth_m[top:bottom, left:right] > away_m + span_m) > 0.9:
            return OtherDrone(design, place), box
    return None
