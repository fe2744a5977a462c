"""From a render to a training sample: matching crops, a random camera's flaws, and a random range of depths."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats, Image
from app.mapping.views import DepthMap, View
from app.training.mvs.renders import SIDE_PX, Render
from app.training.mvs.scenes import log_uniform

_LEAST_KNOWN = 0.2  # Of a crop's pixels.
_INTERVALS_PX = (0.15, 1.5)  # How far one depth interval moves a pixel in a source, at the pictures' full size.


@dataclass(frozen=True, eq=False)
class Sample:
    views: list[View]  # The reference first.
    depth: Floats  # 0 where it is unknown, out of range or outside every source.
    near: float
    interval: float
    depth_count: int


def draw_sample(
    renders: list[Render], size: tuple[int, int], source_count: int, depth_count: int, rng: Generator
) -> Sample:
    """`size` is width and height."""
    while True:
        render = renders[rng.integers(len(renders))]
        left, top = rng.integers(SIDE_PX - np.array(size) + 1).tolist()
        reference = _cropped(render.truth.view, left, top, size)
        depth = np.array(render.truth.depth[top : top + size[1], left : left + size[0]])
        if np.mean(depth > 0) < _LEAST_KNOWN:
            continue
        low, middle, high = np.percentile(depth[depth > 0][::7], (10, 50, 90)).tolist()
        ray = reference.camera.rays(np.array(size) / 2)
        pivot_m, beyond_m = reference.mission_from_camera.apply(np.outer((middle, 1.01 * middle), ray))
        chosen = [render.sources[index] for index in rng.permutation(len(render.sources))[:source_count]]
        sources = [_cropped_round(source, pivot_m, size, rng) for source in chosen]
        shift_px = np.mean([np.linalg.norm(_pixels(view, beyond_m) - _pixels(view, pivot_m)) for view in sources])
        m_per_px = 0.01 * middle / max(float(shift_px), 0.01)
        span = max(log_uniform(rng, *_INTERVALS_PX) * m_per_px * depth_count, min(high - low, 60 * m_per_px))
        span = min(span, 3 * middle)
        near = max(middle - span * rng.uniform(0.1, 0.9), middle * rng.uniform(0.3, 0.6))
        points_m = reference.mission_from_camera.apply(DepthMap(reference, np.maximum(depth, near)).points_camera())
        seen = np.any([view.camera.contains(_pixels(view, points_m[::2, ::2])) for view in sources], axis=0)
        depth *= (depth >= near) & (depth <= near + span) & seen.repeat(2, 0).repeat(2, 1)
        if np.mean(depth > 0) >= _LEAST_KNOWN:
            return Sample(_filmed([reference, *sources], rng), depth, near, span / (depth_count - 1), depth_count)


def _pixels(view: View, points_m: Floats) -> Floats:
    return view.camera.project(view.mission_from_camera.inverse().apply(points_m))


def _cropped(view: View, left: int, top: int, size: tuple[int, int]) -> View:
    camera = replace(view.camera, width=size[0], height=size[1], cx=view.camera.cx - left, cy=view.camera.cy - top)
    return View(view.image[top : top + size[1], left : left + size[0]], camera, view.mission_from_camera)


def _cropped_round(view: View, point_m: Floats, size: tuple[int, int], rng: Generator) -> View:
    corner_px = _pixels(view, point_m) - np.array(size) / 2 + rng.normal(0, 4, 2)
    left, top = np.clip(corner_px, 0, SIDE_PX - np.array(size)).astype(int).tolist()
    return _cropped(view, left, top, size)


def _filmed(views: list[View], rng: Generator) -> list[View]:
    """The views share a camera's character, and differ in exposure, sheen, shake, noise and a slight error of aim."""
    tint = np.exp(rng.normal(0, 0.12, 3) + rng.uniform(-0.6, 0.4))
    gamma, channels = log_uniform(rng, 0.65, 1.6), rng.permutation(3)
    softness_px = rng.choice([0.1, rng.uniform(0.4, 1.4)])
    noise, unsteadiness = log_uniform(rng, 0.002, 0.02), log_uniform(rng, 0.01, 0.12)
    quality = int(rng.integers(40, 95)) if rng.random() < 0.3 else None
    aim_error_px = rng.choice([0.04, 0.4], p=[0.85, 0.15])
    filmed = []
    for view in views:
        size = view.camera.width, view.camera.height
        picture: Any = ((np.arange(256, dtype=np.float32) / 255) ** gamma)[view.image[..., channels]]
        picture = cv2.GaussianBlur(picture, (0, 0), softness_px)
        if rng.random() < 0.08:
            picture = cv2.filter2D(picture, -1, _streak(rng))
        sheen = cv2.resize(rng.normal(1, unsteadiness, (rng.integers(2, 9),) * 2).astype(np.float32), size)
        picture *= sheen[..., None] * (tint * rng.normal(1, unsteadiness)).astype(np.float32)
        picture += noise * rng.standard_normal((*picture.shape[:2], rng.choice([1, 3])), np.float32)
        image = np.clip(255 * picture + 0.5, 0, 255).astype(np.uint8)
        across_px, down_px = rng.normal(0, aim_error_px, 2).tolist()
        camera = replace(view.camera, cx=view.camera.cx + across_px, cy=view.camera.cy + down_px)
        filmed.append(View(_compressed(image, quality) if quality else image, camera, view.mission_from_camera))
    return filmed


def _streak(rng: Generator) -> Floats:
    """Symmetric, so that it moves nothing."""
    kernel = np.zeros((7, 7), np.float32)
    across, down = rng.integers(-3, 4, 2).tolist()
    cv2.line(kernel, (3, 3), (3 + across, 3 + down), 1.0)
    kernel = np.maximum(kernel, kernel[::-1, ::-1])
    return kernel / kernel.sum()


def _compressed(image: Image, quality: int) -> Image:
    _, stored = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR), np.uint8)
