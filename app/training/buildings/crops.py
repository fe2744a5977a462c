"""Training pictures: chips turned, scaled, recoloured, degraded and pasted into one another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats, Image, Ints
from app.training.buildings.chips import DETAIL, GREY
from app.training.render_cache import read_array

_USUAL_ZOOM, _WIDEST_ZOOM, _WIDE_SHARE = 0.22, 1.2, 0.14  # As logs. The wide ones teach it to judge a picture's scale.


@dataclass(frozen=True)
class Crop:
    colours: Image
    buildings: Ints  # Each pixel's building, or 0.
    zoom: float  # The log of how much larger things look than at the network's own scale.


@dataclass(frozen=True)
class Crops:
    chips: Sequence[Path]
    renders: Sequence[np.ndarray]
    render_share: float
    side_px: int

    def draw(self, rng: Generator) -> Crop:
        zoom = rng.uniform(-_WIDEST_ZOOM, _WIDEST_ZOOM) if rng.random() < _WIDE_SHARE else rng.normal(0, _USUAL_ZOOM)
        is_render = bool(self.renders) and rng.random() < self.render_share
        colours, buildings = self._part(rng, zoom, is_render)
        if rng.random() < 0.4:
            colours, buildings = _pasted(rng, colours, buildings, *self._part(rng, zoom, is_render))
        return Crop(_degraded(rng, colours, is_render), buildings, zoom)

    def _part(self, rng: Generator, zoom: float, is_render: bool) -> tuple[Image, Ints]:
        """Past its edges a chip is repeated, or now and then black, as a map is where it has no data."""
        if is_render:
            chip = self.renders[int(rng.integers(len(self.renders)))]
        else:
            chip = read_array(self.chips[int(rng.integers(len(self.chips)))])
        size_px, step_px = np.array(chip["building"].shape[::-1]), DETAIL * math.exp(-zoom)
        margin_px = np.minimum(0.45 * step_px * self.side_px, size_px / 2)
        centre_px = rng.uniform(0, size_px)
        if rng.random() < 0.5 and len(on_roofs := np.argwhere(chip["building"][::8, ::8])):
            centre_px = 8 * rng.choice(on_roofs)[::-1] + rng.uniform(-0.8, 0.8, 2) * margin_px
        centre_px = centre_px.clip(margin_px, size_px - margin_px)
        turn = rng.integers(4) * math.pi / 2 + (rng.uniform(0, math.pi / 2) if rng.random() < 0.6 else 0)
        axes = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        axes = step_px * axes * np.exp(rng.normal(0, 0.07, 2)) * (rng.choice([-1, 1]), 1)
        colours, buildings, repeats = _sampled(chip, axes, centre_px, self.side_px)
        colours = _recoloured(rng, colours)
        if rng.random() < 0.12:
            colours[repeats > 0] = buildings[repeats > 0] = 0
        return colours, buildings


def _sampled(chip: np.ndarray, axes: Floats, centre_px: Floats, side_px: int) -> tuple[Image, Ints, Ints]:
    """Colours, buildings, and in which repeat of the chip each pixel lies. `axes` are a pixel's sides in the chip."""
    fine_px, (height, width) = DETAIL * side_px, chip["building"].shape
    chip_from_fine = np.column_stack([axes / DETAIL, centre_px - axes.sum(axis=1) * (fine_px - 1) / 2 / DETAIL])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(chip["colour"], chip_from_fine, (fine_px, fine_px), flags=flags, borderMode=cv2.BORDER_WRAP)
    steps = np.arange(side_px) - (side_px - 1) / 2
    x, y = (
        np.rint(np.add.outer(b * steps + at, a * steps)).astype(np.int32)
        for (a, b), at in zip(axes, centre_px, strict=True)
    )
    across, down = x // width, y // height
    numbers, repeats = chip["building"][y - down * height, x - across * width], across % 5 + down % 5 * 5
    buildings = np.where(numbers > 0, numbers + repeats * int(numbers.max()), 0).astype(np.uint16)
    return np.asarray(cv2.resize(fine, (side_px, side_px), interpolation=cv2.INTER_AREA), np.uint8), buildings, repeats


def _pasted(rng: Generator, colours: Image, buildings: Ints, other_colours: Image, others: Ints) -> tuple[Image, Ints]:
    """Some of another crop's buildings, with a little of their ground, where there is room for them."""
    is_free = np.bincount(others.ravel()) > 0
    is_free[0] = is_free[others[cv2.dilate(buildings, np.ones((5, 5))) > 0]] = False
    is_free[rng.permutation(np.flatnonzero(is_free))[8:]] = False
    chosen = is_free[others]
    share = cv2.blur(cv2.dilate(chosen.astype(np.float32), np.ones((3, 3))), (3, 3))
    blended = cv2.blendLinear(other_colours, colours, share, 1 - share)
    return np.asarray(blended, np.uint8), np.where(chosen, others + buildings.max(), buildings)


def _recoloured(rng: Generator, colours: Image) -> Image:
    """Roofs and soil have other colours in other lands, and some pictures have none."""
    grey = np.full((3, 3), 1 / 3)
    hue, _ = cv2.Rodrigues(np.full(3, rng.normal(0, 0.6 if rng.random() < 0.2 else 0.1) / math.sqrt(3)))
    saturation = 0 if rng.random() < 0.05 else math.exp(rng.normal(0, 0.25))
    contrast, gains = math.exp(rng.normal(0, 0.17)), np.exp(rng.normal(0, 0.14) + rng.normal(0, 0.03, 3))
    mix = np.column_stack([contrast * (grey + saturation * (hue - grey)), np.full(3, GREY * (1 - contrast))])
    curve = (255 * np.linspace(0, 1, 256) ** math.exp(rng.normal(0, 0.15))).round().astype(np.uint8)
    return np.asarray(cv2.LUT(cv2.transform(colours, gains[:, None] * mix), curve), np.uint8)


def _degraded(rng: Generator, colours: np.ndarray, is_video: bool) -> Image:
    """As a coarser picture is, or a frame of a drone's video."""
    chance, size_px = (0.55 if is_video else 0.2), colours.shape[1::-1]
    if rng.random() < chance:
        coarse = rng.uniform(0.33, 0.9)
        colours = cv2.resize(colours, None, fx=coarse, fy=coarse, interpolation=cv2.INTER_AREA)
    if rng.random() < chance / 2:
        colours = cv2.GaussianBlur(colours, (0, 0), rng.uniform(0.3, 1.0), sigmaY=rng.uniform(0.3, 1.0))
    if rng.random() < chance / 2:
        noise = rng.uniform(2, 8) * rng.standard_normal(colours.shape, np.float32)
        colours = (colours + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < chance:
        _, packed = cv2.imencode(".jpg", colours, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
        colours = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(colours, size_px, interpolation=cv2.INTER_CUBIC), np.uint8)
