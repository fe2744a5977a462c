"""CDS-MVSNet as a `Stereo`. Importing this imports torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from app.depth.interface import DepthRange
from app.depth.stereo.cds_weights import load_network
from app.depth.stereo.gpu_fallbacks import enlarged
from app.depth.stereo.sweep import pixel_step, projection_of
from app.depth.stereo.vetting import vetted
from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, View
from app.networks.cds.estimator import PICTURE_MULTIPLE, Estimator

_MAX_PIXELS_CPU, _MAX_PIXELS_GPU = 832 * 640, 1600 * 1216
_MAX_SOURCES = 6
_INTERVAL_PX = 0.5  # How far one depth interval moves a pixel in a typical source.
_MIN_INTERVALS, _MAX_INTERVALS = 64, 512
_MARGIN_INTERVALS = 4  # Beyond each end. What lies outside the range then lands outside it, and not just inside.
_MIN_SHIFT_PX = 1.0  # A source that shows less parallax even at the near end says nothing.
_MIN_CONFIDENCES = (0.3, 0.6, 0.6)  # By stage. The last sums 4 hypotheses of 8, so there 0.5 means no idea.
_QUARTER_TURN = Pose(np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]), np.zeros(3))


@dataclass(frozen=True, eq=False)
class Estimate:
    """What the network says of every pixel, right or wrong."""

    depth: Floats  # 0 at infinity, and with no parallax.
    confidence: Floats  # Stage x height x width, from 0 to 1.


class CdsStereo:
    def __init__(self, weights: Path | None, device: str = "cpu", *, max_pixels: int | None = None) -> None:
        """None is our own weights. Pictures of more than `max_pixels` are shrunk, which bounds time and memory."""
        self.device = device
        self._estimator = Estimator(load_network(weights), device)
        self._max_pixels = max_pixels or (_MAX_PIXELS_CPU if device == "cpu" else _MAX_PIXELS_GPU)

    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        fitted, others = self._fitted(reference, sources, depths)
        if not others:
            return DepthMap(reference, np.zeros(reference.image.shape[:2], np.float32))
        inverse_depth, confidence = self._run(fitted, others, depths)
        confident = np.all(confidence > np.reshape(_MIN_CONFIDENCES, (-1, 1, 1)), axis=0)
        return enlarged(vetted(fitted, others, depths, inverse_depth, confident), reference)

    def estimate(self, reference: View, sources: Sequence[View], depths: DepthRange) -> Estimate:
        """Unfiltered, for judging weights. It must never free space or make a surface."""
        height, width = reference.image.shape[:2]
        fitted, others = self._fitted(reference, sources, depths)
        if not others:
            nothing = np.zeros((1 + len(_MIN_CONFIDENCES), height, width), np.float32)
            return Estimate(nothing[0], nothing[1:])
        inverse_depth, confidence = self._run(fitted, others, depths)
        inverse_depth, *stages = (
            np.asarray(cv2.resize(each, (width, height)), np.float32) for each in (inverse_depth, *confidence)
        )
        depth = np.divide(1, inverse_depth, out=np.zeros((height, width), np.float32), where=inverse_depth > 0)
        return Estimate(depth, np.array(stages, np.float32))

    def _fitted(self, reference: View, sources: Sequence[View], depths: DepthRange) -> tuple[View, list[View]]:
        """All at one size that the network takes, without the sources that stand where the reference does."""
        if not 0 < depths.near < depths.far:
            raise ValueError(f"A range of depths needs 0 < near < far, and not {depths}.")
        fitted = _resized(reference, _network_size(reference.camera, self._max_pixels))
        least_baseline = _MIN_SHIFT_PX * depths.near / fitted.camera.fx
        apart = [source for source in sources if _baseline(reference, source) > least_baseline][:_MAX_SOURCES]
        size = (fitted.camera.width, fitted.camera.height)
        return fitted, [_resized(_rolled_like(reference, source), size) for source in apart]

    def _run(self, reference: View, sources: Sequence[View], depths: DepthRange) -> tuple[Floats, Floats]:
        """Inverse depth and confidence. The network sees poses from the reference, in units of the near depth."""
        views = (reference, *sources)
        poses = [view.mission_from_camera.inverse() @ reference.mission_from_camera for view in views]
        poses = [Pose(pose.rotation, pose.translation / depths.near) for pose in poses]
        projections = [
            projection_of(reference.camera, view.camera, pose) for view, pose in zip(views, poses, strict=True)
        ]
        span = 1 - depths.near / depths.far
        span_px = span / pixel_step(reference.camera, np.array(projections[1:]), 1 - span / 2)
        intervals = round(np.clip(span_px / _INTERVAL_PX, _MIN_INTERVALS, _MAX_INTERVALS))
        shares = np.arange(-_MARGIN_INTERVALS, intervals + _MARGIN_INTERVALS + 1) / intervals
        relative, confidence = self._estimator(
            np.array([view.image for view in views]),
            np.array([view.camera.matrix for view in views]),
            np.array([pose.matrix for pose in poses]),
            1 - shares * span,
        )
        return np.nan_to_num(relative, posinf=0, neginf=0) / np.float32(depths.near), confidence


def _network_size(camera: Camera, max_pixels: int) -> tuple[int, int]:
    """The nearest multiples. Pixels need not stay square, as the camera follows them."""
    most_blocks = max(max_pixels // PICTURE_MULTIPLE**2, 1)
    shrink = min(1.0, math.sqrt(max_pixels / (camera.width * camera.height))) / PICTURE_MULTIPLE
    down = min(max(round(camera.height * shrink), 1), most_blocks)
    across = min(max(round(camera.width * shrink), 1), most_blocks // down)
    return across * PICTURE_MULTIPLE, down * PICTURE_MULTIPLE


def _resized(view: View, size: tuple[int, int]) -> View:
    shrinks = size[0] * size[1] < 0.8 * view.camera.width * view.camera.height
    image = cv2.resize(view.image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
    return View(np.asarray(image, np.uint8), view.camera.resized(*size), view.mission_from_camera)


def _baseline(one: View, another: View) -> float:
    return float(np.linalg.norm(one.mission_from_camera.translation - another.mission_from_camera.translation))


def _rolled_like(reference: View, source: View) -> View:
    """Features are found before the warp, so a photo that was taken on its side must first be turned."""
    turn = source.mission_from_camera.rotation.T @ reference.mission_from_camera.rotation
    roll_rad = math.atan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1])
    for _ in range(round(roll_rad / (math.pi / 2)) % 4):
        was = source.camera
        camera = Camera(was.height, was.width, was.fy, was.fx, was.cy, was.width - 1 - was.cx)
        source = View(np.rot90(source.image).copy(), camera, source.mission_from_camera @ _QUARTER_TURN)
    return source
