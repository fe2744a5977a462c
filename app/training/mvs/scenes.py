"""A simulator's scene, with heaps of random solids in random paint floating round its target."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from app.geometry.arrays import Floats, Image
from app.geometry.pose import Pose
from app.sim.render.materials import MATERIALS
from app.sim.render.paint import Canvas, mix, step, to_bytes, tone
from app.sim.scenes.catalogue import BUILT_IN, build_scene
from app.sim.scenes.scene import Part, Scene
from app.sim.scenes.shapes import box, lathe, make_part

_HEAPS, _PAINTS, _PAINT_PX, _RELIEF_CELLS = 14, 12, 384, 20
_BORROWED = ("door", "timber", "felt", "stone", "metal", "bricks", "clay", "cloth", "tiles", "bark")


def random_scene(seed: int, rng: Generator) -> Scene:
    scene = build_scene(list(BUILT_IN)[seed % len(BUILT_IN)], seed)
    pictures = {f"paint {number}": random_paint(rng) for number in range(_PAINTS)}
    heaps: list[Part] = []
    for _ in range(_HEAPS):
        centre_m = np.append(scene.centre_m + rng.uniform(-8, 8, 2), rng.uniform(0, 5))
        pose = Pose(Rotation.random(rng=rng).as_matrix(), centre_m)
        heaps += [part.moved(pose) for part in _heap(rng.choice(list(pictures), rng.integers(1, 4)).tolist(), rng)]
    return replace(scene, target=scene.target + heaps, pictures=pictures)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _heap(paints: list[str], rng: Generator) -> list[Part]:
    """Either square to one another, as in a building, or tumbled."""
    tumble_rad, parts = rng.choice([0.0, 1.5]), []
    for _ in range(rng.integers(3, 14)):
        pose = Pose.from_turn(rng.normal(0, tumble_rad, 3), rng.normal(0, 0.5, 3))
        solid = (_block, _block, _column, _relief)[rng.integers(4)](paints[rng.integers(len(paints))], rng)
        repeats_per_m, shift = log_uniform(rng, 0.15, 1.0), rng.random(2)
        parts += [replace(part.moved(pose), uv=part.uv * repeats_per_m + shift) for part in solid]
    return parts


def _block(paint: str, rng: Generator) -> list[Part]:
    x_m, y_m, z_m = (log_uniform(rng, 0.04, 1.2) for _ in range(3))
    return box(paint, (-x_m, x_m), (-y_m, y_m), (-z_m, z_m))


def _column(paint: str, rng: Generator) -> list[Part]:
    heights_m = np.linspace(-1, 1, 7) * log_uniform(rng, 0.2, 1.3)
    radii_m = log_uniform(rng, 0.03, 0.6) * np.exp(rng.normal(0, rng.uniform(0, 0.3), 7))
    radii_m[[0, -1]] = 0
    return [lathe(paint, list(zip(radii_m, heights_m, strict=True)), 10)]


def _relief(paint: str, rng: Generator) -> list[Part]:
    """A bumpy sheet."""
    half_m, corners = rng.uniform(0.6, 1.8), _RELIEF_CELLS + 1
    bumps = gaussian_filter(rng.normal(size=(corners, corners)), rng.uniform(0.6, 3))
    flat_m = np.meshgrid(*[np.linspace(-half_m, half_m, corners)] * 2)
    grid_m = np.dstack([*flat_m, bumps / bumps.std() * log_uniform(rng, 0.015, 0.12)])
    first, second, third, fourth = grid_m[:-1, :-1], grid_m[:-1, 1:], grid_m[1:, 1:], grid_m[1:, :-1]
    corners_m = np.stack([first, second, third, first, third, fourth], axis=2).reshape(-1, 3, 3)
    return [make_part(paint, corners_m, corners_m[..., :2], (1, 1, 1))]


def random_paint(rng: Generator) -> Image:
    canvas = Canvas(rng, _PAINT_PX, _PAINT_PX, 1)
    picture = (_borrowed, _stains, _litter, _blocks)[rng.integers(4)](canvas)
    mean = picture.mean(axis=(0, 1))
    picture = mean + (picture - mean) * log_uniform(rng, 0.25, 1.3)
    grain = canvas.noise(log_uniform(rng, 1.5, 8), log_uniform(rng, 10, 200))
    return to_bytes(tone(picture, 1 + log_uniform(rng, 0.01, 0.15) * grain))


def _colours(rng: Generator, count: int) -> Floats:
    return rng.uniform(0.15, 0.9, (count, 1)) * np.exp(rng.normal(0, log_uniform(rng, 0.03, 0.4), (count, 3)))


def _borrowed(canvas: Canvas) -> Floats:
    pixels = MATERIALS[str(canvas.rng.choice(_BORROWED))](canvas.rng).pixels[:_PAINT_PX, :_PAINT_PX, :3]
    return cv2.resize(pixels, canvas.shape).astype(np.float32) / 255


def _stains(canvas: Canvas) -> Floats:
    rng = canvas.rng
    picture, *colours = _colours(rng, 4)
    for colour in colours:
        field = canvas.noise(log_uniform(rng, 2, 20), log_uniform(rng, 20, 200), (log_uniform(rng, 0.3, 3), 1))
        edge = rng.uniform(-0.5, 1)
        picture = mix(picture, colour, step(field, edge, edge + log_uniform(rng, 0.1, 3)))
    return picture


def _litter(canvas: Canvas) -> Floats:
    """Overlapping shapes of every size, which have the edges and the spectrum of a photograph."""
    rng, picture = canvas.rng, canvas.blank(3) + 128
    for colour in to_bytes(_colours(rng, round(log_uniform(rng, 100, 2500)))).tolist():
        corners_px = rng.uniform(0, _PAINT_PX, 2) + rng.normal(0, min(3 / rng.uniform(1e-3, 1) ** 0.7, 80), (4, 2))
        cv2.fillPoly(picture, [corners_px.astype(np.int32)], colour, cv2.LINE_AA)
    return picture.astype(np.float32) / 255


def _blocks(canvas: Canvas) -> Floats:
    rng = canvas.rng
    height_px = log_uniform(rng, 10, 90)
    block, joint_px = canvas.courses(height_px, (height_px, height_px * rng.uniform(1.01, 3)))
    joint, face = _colours(rng, 2)
    return mix(joint, tone(face, 1 + rng.uniform(0, 0.15) * block), step(joint_px, 0, rng.uniform(1, 4)))
