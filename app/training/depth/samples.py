"""From a pair to a training sample: a crop, a random camera's flaws, and for a network that takes them, points."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from app.errors import BadInput
from app.geometry.arrays import Floats, Image
from app.networks.mono.design import Design
from app.networks.mono.hints import Hints, hints_from
from app.training.depth.pairs import Pair, Pairs
from app.training.depth.points import even_points, mismeasured, tracker_points
from app.training.mvs.scenes import log_uniform

_TRIES = 200
_LEAST_KNOWN = 0.01  # Of a crop's pixels.


@dataclass(frozen=True, eq=False)
class Sample:
    image: Image
    depth_m: Floats  # Half as wide and high.
    hints: Hints | None


def draw_sample(pairs: Pairs, design: Design, rng: Generator) -> Sample:
    for _ in range(_TRIES):
        pair = pairs[int(rng.integers(len(pairs)))]()
        if not (pair.is_metric or design.sparse):
            raise BadInput(f"The depth of {pair.name} has 8 bits, and so no known scale. Give 16-bit millimetres.")
        image, depth_m = _cropped(pair, design.input_size(), rng)
        if np.mean(depth_m > 0) < _LEAST_KNOWN:
            continue
        if not design.sparse:
            return Sample(_filmed(image, rng), depth_m[1::2, 1::2], None)
        if rng.random() < 0.5:
            points = tracker_points(image, depth_m, rng)
        else:
            depth_m = _as_sensed(depth_m, rng)
            pixels, depths_m = even_points(depth_m, round(log_uniform(rng, 80, 400)), rng)
            points = pixels, mismeasured(depths_m, log_uniform(rng, 0.002, 0.015), rng.choice([0, 0.005]), rng)
        width, height = design.input_size()
        if hints := hints_from(*points, (width, height), (width // 2, height // 2)):
            return Sample(_filmed(image, rng), depth_m[1::2, 1::2], hints)
    raise BadInput(f"{_TRIES} pictures in a row had next to no depth, such as {pair.name}. Check the depth files.")


def _cropped(pair: Pair, size: tuple[int, int], rng: Generator) -> tuple[Image, Floats]:
    """Depth shrinks as the crop enlarges things, so that a chair keeps the size of a chair."""
    whole_px, zoom = np.array(pair.depth_m.shape[::-1]), rng.uniform(1, 1.2)
    width, height = (np.multiply(size, (whole_px / size).min()) / zoom).astype(int)
    left, top = rng.integers(whole_px - (width, height) + 1)
    window = np.s_[top : top + height, left : left + width]
    image = cv2.resize(pair.image[window], size, interpolation=cv2.INTER_AREA if width > size[0] else cv2.INTER_LINEAR)
    depth_m = cv2.resize(pair.depth_m[window], size, interpolation=cv2.INTER_NEAREST_EXACT) / zoom
    across = rng.choice([1, -1])
    return np.ascontiguousarray(image[:, ::across], np.uint8), np.ascontiguousarray(depth_m[:, ::across], np.float32)


def _as_sensed(depth_m: Any, rng: Generator) -> Floats:
    """A depth camera's outlines are ragged and lie beside the picture's. It has shadows at them, and holes."""
    height, width = depth_m.shape

    def smooth_noise(cells: int) -> Any:
        return cv2.resize(rng.standard_normal((cells, cells), np.float32), (width, height))

    if rng.random() < 0.3:
        depth_m = cv2.erode(depth_m, np.ones((3, 3)))
    rows, columns = np.indices(depth_m.shape, np.float32)
    slip_px = rng.uniform(0, 0.007) * width
    slipped = (each + slip_px * (smooth_noise(24) + rng.normal(0, 0.7)) for each in (columns, rows))
    depth_m = cv2.remap(depth_m, next(slipped), next(slipped), cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    if rng.random() < 0.5:
        depth_m[np.roll(depth_m, rng.choice([-2, -1, 1, 2]), axis=1) < 0.85 * depth_m] = 0
    depth_m[smooth_noise(int(rng.integers(4, 20))) > rng.uniform(0.7, 2.5)] = 0
    return depth_m


def _filmed(image: Image, rng: Generator) -> Image:
    levels = np.linspace(0, 1, 256)[:, None, None] ** log_uniform(rng, 0.6, 1.6)
    haze, tint = rng.uniform(0, 0.15), np.exp(rng.normal(0, 0.1, 3) + rng.uniform(-0.5, 0.3))
    picture: Any = cv2.LUT(image, (255 * tint * (haze + (1 - haze) * levels)).astype(np.float32))
    colourful = rng.uniform(0.2, 1.2)
    channels = rng.permutation(3) if rng.random() < 0.3 else np.arange(3)
    picture = cv2.transform(picture, (colourful * np.eye(3) + (1 - colourful) / 3)[channels])
    if rng.random() < 0.5:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.1), sigmaY=rng.uniform(0.3, 1.1))
    light = rng.normal(1, rng.uniform(0.02, 0.14), (rng.integers(2, 10),) * 2).astype(np.float32)
    picture *= cv2.resize(light, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]
    picture += log_uniform(rng, 0.5, 4) * rng.standard_normal((*image.shape[:2], 1), np.float32)
    return np.clip(picture, 0, 255).astype(np.uint8)
