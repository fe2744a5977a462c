"""Painted backgrounds, for what the simulator lacks: skies, lettering, wires, and the clutter of a photograph."""

import math
import string

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats, Image
from app.training.mvs.scenes import log_uniform

_SIDE_PX, _BACKDROPS_A_SET = 256, 100


def backdrops(seed: int) -> list[Image]:
    rng = np.random.default_rng([seed, 4])
    return [_backdrop(rng) for _ in range(_BACKDROPS_A_SET)]


def scribble(picture: Image, rng: Generator) -> None:
    """Lettering, or a few straight lines."""
    colour, side_px = [rng.choice([20.0, 240.0, rng.uniform(0, 255)])] * 3, len(picture)
    if rng.random() < 0.5:
        text = "".join(rng.choice(list(string.ascii_letters + string.digits + " +*#-"), rng.integers(1, 12)))
        place, scale = rng.integers(-10, side_px, 2).tolist(), log_uniform(rng, 0.3, 1.5)
        cv2.putText(picture, text, place, int(rng.integers(8)), scale, colour, int(rng.integers(1, 3)), cv2.LINE_AA)
        return
    for start, end in rng.integers(-side_px // 2, 3 * side_px // 2, (rng.integers(1, 6), 2, 2)).tolist():
        cv2.line(picture, start, end, colour, int(rng.integers(1, 4)), cv2.LINE_AA)


def _backdrop(rng: Generator) -> Image:
    picture = _sky(rng)
    if rng.random() < 0.8:
        skyline = rng.uniform(-0.7, 0.85) + log_uniform(rng, 0.01, 0.25) * _noise(rng, rng.uniform(0.3, 1))
        below = np.linspace(0, 1, _SIDE_PX)[:, None] > skyline
        picture[below] = _clutter(rng)[below]
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 0.3, 1.5)).clip(0, 255), np.uint8)


def _noise(rng: Generator, smoothness: float) -> Floats:
    """Fractal, with a spread of 1."""
    total = np.zeros((2, 2), np.float32)
    for octave in range(2, int(math.log2(_SIDE_PX)) + 1):
        finer = rng.standard_normal((2**octave,) * 2, np.float32) * 2 ** (-smoothness * octave)
        total = np.asarray(cv2.resize(total, finer.shape, interpolation=cv2.INTER_CUBIC) + finer, np.float32)
    return np.asarray((total - total.mean()) / total.std())


def _sky(rng: Generator) -> Floats:
    """Blue, overcast or at dusk."""
    ends = ((70, 130, 210), (170, 200, 230)), ((190, 195, 205), (235, 235, 235)), ((90, 100, 140), (250, 170, 90))
    top, bottom = np.array(ends[rng.choice(3, p=[0.55, 0.3, 0.15])]) + rng.normal(0, 12, (2, 3))
    clear = np.linspace(top, bottom, _SIDE_PX)[:, None]
    cloud = np.clip(rng.uniform(0.2, 1) * (_noise(rng, rng.uniform(0.8, 1.5)) - rng.uniform(-1, 3)), 0, 1)[..., None]
    return np.asarray(clear + cloud * (rng.uniform(150, 255) - clear))


def _clutter(rng: Generator) -> Floats:
    """Overlapping shapes of every size: ragged as in a wood, or square as in a room."""
    count, hue = round(log_uniform(rng, 30, 900)), np.exp(rng.normal(0, 0.15, 3)) * (1, 1, 0.85)
    colours = hue * rng.uniform(10, 240, (count, 1)) * np.exp(rng.normal(0, log_uniform(rng, 0.03, 0.35), (count, 3)))
    picture, built = np.full((_SIDE_PX, _SIDE_PX, 3), colours[0].clip(0, 255), np.uint8), rng.random() < 0.5
    sizes_px, skew = np.sort(np.minimum(3 / rng.uniform(1e-3, 1, count) ** 0.8, 90))[::-1], rng.normal(0, 0.15, (2, 2))
    for colour, size_px in zip(colours.tolist(), sizes_px, strict=True):
        place_px, halves_px = rng.uniform(0, _SIDE_PX, 2), size_px * np.exp(rng.normal(-0.3, 0.8, 2))
        if rng.random() < 0.2:
            cv2.ellipse(picture, (place_px.tolist(), halves_px.tolist(), rng.uniform(0, 180)), colour, -1, cv2.LINE_AA)
            continue
        square = (halves_px * [(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ (np.eye(2) + skew)
        corners_px = place_px + (square if built else rng.normal(0, size_px, (5, 2)))
        cv2.fillPoly(picture, [corners_px.astype(np.int32)], colour, cv2.LINE_AA)
    shade = 1 + log_uniform(rng, 0.03, 0.35) * _noise(rng, rng.uniform(0, 1))[..., None]
    return np.asarray((colours[0] + rng.uniform(0.3, 1) * (picture - colours[0])) * shade)
