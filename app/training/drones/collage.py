"""Training pictures: cut-outs pasted on a background, and then spoilt as a camera would."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats, Image
from app.perception.drones_boxes import overlaps
from app.perception.drones_pyramid import COARSEST_PX as SIDE_PX
from app.training.drones.backdrops import scribble
from app.training.drones.renders import as_jpeg
from app.training.mvs.scenes import log_uniform

MOST_DRONES = 4
_LEAST_PX = 9
_LEAST_CONTRAST = 7.0  # In levels. A drone that cannot be seen would teach the network to guess.
_LEVELS = np.linspace(0, 1, 256)[:, None, None]


class Collage(NamedTuple):
    picture: Image
    boxes: Floats  # `MOST_DRONES` rows, of which the unused are all 0.
    background: Image


@dataclass(frozen=True)
class Scraps:
    drones: list[Image]
    decoys: list[Image]
    backgrounds: list[Image]

    def collage(self, rng: Generator, misleading: Image | None = None) -> Collage:
        """On a new background with decoys, or on one that has misled the network without."""
        background = self._background(rng) if misleading is None else misleading[:, ::-1]
        picture, boxes = background.copy(), np.zeros((MOST_DRONES, 4), np.float32)
        if rng.random() < 0.04:  # Part of a drone is no drone: a coarser scale finds the whole.
            _paste(picture, _varied(self.drones, rng.uniform(220, 350), rng), boxes[:0], rng)
        for _ in range(rng.poisson(1.2) if misleading is None else 0):
            _paste(picture, _varied(self.decoys, log_uniform(rng, 10, 150), rng), boxes[:0], rng)
        count = rng.choice(MOST_DRONES + 1, p=[0.15, 0.25, 0.25, 0.2, 0.15])
        for index in range(count):
            largest = index == 0 and rng.random() < 0.5
            side_px = rng.uniform(55, 1.08 * SIDE_PX) if largest else log_uniform(rng, _LEAST_PX, 60)
            boxes[index] = _paste(picture, _varied(self.drones, side_px, rng), boxes[:index], rng)
        if rng.random() < 0.15:
            scribble(picture, rng)
        return Collage(_spoilt(picture, rng), boxes, background)

    def _background(self, rng: Generator) -> Image:
        whole = self.backgrounds[rng.integers(len(self.backgrounds))]
        side_px = int(rng.choice([SIDE_PX, rng.uniform(0.6 * SIDE_PX, len(whole))]))
        top, left = rng.integers(len(whole) - side_px + 1, size=2)
        picture = cv2.resize(whole[top : top + side_px, left : left + side_px], (SIDE_PX, SIDE_PX))
        if (chance := rng.random()) < 0.1:
            picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(1, 4))  # Out of focus.
        elif chance < 0.14:
            picture[:] = rng.choice([255, int(rng.integers(256))])
        elif chance < 0.3:
            picture = np.rot90(picture, int(rng.integers(4)))[..., rng.permutation(3)]
        return np.ascontiguousarray(picture[:, :: rng.choice([1, -1])], np.uint8)


def _varied(cut_outs: list[Image], side_px: float, rng: Generator) -> Floats:
    cut_out = cut_outs[rng.integers(len(cut_outs))]
    scale = side_px / max(cut_out.shape[:2])
    size = max(round(scale * cut_out.shape[1]), 3), max(round(scale * cut_out.shape[0] * rng.uniform(0.85, 1.2)), 3)
    jagged = rng.random() < 0.3  # As the simulator draws it.
    sized = cv2.resize(cut_out, size, interpolation=cv2.INTER_NEAREST_EXACT if jagged else cv2.INTER_AREA)
    varied = sized[:, :: rng.choice([1, -1])].astype(np.float32)
    gain = rng.uniform(0.1, 0.6) if rng.random() < 0.15 else rng.uniform(0.8, 1.2)  # The first is against the light.
    varied[..., :3] *= gain * np.exp(rng.normal(0, 0.04, 3))
    if rng.random() < 0.5:  # Dappled light, and details that the models lack.
        cells = rng.integers(3, 20)
        varied[..., :3] *= cv2.resize(rng.normal(1, rng.uniform(0.03, 0.2), (cells, cells)), size)[..., None]
    return varied


def _paste(picture: Image, cut_out: Floats, taken: Floats, rng: Generator) -> Floats:
    """Gives its box; or all 0, and pastes nothing, if there is no place clear of those taken where it shows."""
    size_px, taken = np.array(cut_out.shape[1::-1]), taken[taken[:, 2] > 0]
    for _ in range(4):
        low_px = np.round(rng.random(2) * (SIDE_PX - 0.7 * size_px) - 0.15 * size_px).astype(int)
        box = np.concatenate([low_px, low_px + size_px]).clip(0, SIDE_PX)
        left, top, right, bottom = box
        shown = cut_out[top - low_px[1] : bottom - low_px[1], left - low_px[0] : right - low_px[0]]
        behind, alpha = picture[top:bottom, left:right], shown[..., 3:] / 255
        change = shown[..., :3] - alpha * behind
        if np.abs(change).sum() > 3 * _LEAST_CONTRAST * alpha.sum() and not (overlaps(box, taken)[1] > 0.15).any():
            behind[:] = (behind + change).clip(0, 255)
            return np.asarray(box, float)
    return np.zeros(4)


def _spoilt(picture: Image, rng: Generator) -> Image:
    if (chance := rng.random()) < 0.3:
        picture = np.asarray(cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.3, 0.9)), np.uint8)
    elif chance < 0.4:
        picture = np.asarray(cv2.blur(picture, (3, 1)), np.uint8)
    elif chance < 0.55:
        picture = np.asarray(cv2.addWeighted(picture, 1.8, cv2.blur(picture, (3, 3)), -0.8, 0), np.uint8)
    if rng.random() < 0.06:
        picture = np.repeat(picture[..., 1:2], 3, axis=2)
    curve = _LEVELS ** log_uniform(rng, 0.65, 1.6) * rng.uniform(0.75, 1.3) * np.exp(rng.normal(0, 0.05, 3))
    toned = cv2.LUT(picture, (255 * (curve + rng.uniform(-0.08, 0.08))).clip(0, 255).astype(np.uint8))
    noise = log_uniform(rng, 0.5, 6) * rng.standard_normal((SIDE_PX, SIDE_PX, 1), np.float32)
    picture = (toned + noise).clip(0, 255).astype(np.uint8)
    return as_jpeg(picture, int(rng.integers(35, 95))) if rng.random() < 0.6 else picture
