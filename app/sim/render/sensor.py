"""A cheap camera: lens distortion, softness, vignetting, motion blur, glare, drifting exposure and noise."""

import math

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.sim.body.motion import Sway
from app.sim.render.renderer import Renderer
from app.sim.scenes.scene import Scene
from app.sim.shot import Shot
from app.sim.unit import Unit, random_stream

_DETAIL = 0.8  # The scene is drawn at this scale and enlarged: a Tello's lens is that soft, and it saves a third.
_SOFTNESS_PX = 0.55
_LONGEST_BLUR_PX = 15.0
_CORNER_FALL_OFF = 0.14
_WANTED_LUMA = 118.0
_EXPOSURE_LAG_S = 1.2
_NOISE_SLACK_PX = 128
_BLACK = 16  # In video levels.
_LOW_SUN_RAD = math.radians(7)
_VEIL, _FLARE_RAD = 0.4, 0.3  # The share of white that glare lays over everything, and the size of its bright core.
_GLARE_STEP_PX = 16


class Sensor:
    """Works on luma and chroma apart, as the encoder wants them: that is half the pixels of red, green and blue."""

    def __init__(self, scene: Scene, unit: Unit, shared: Renderer | None = None) -> None:
        """A renderer that is shared is its owner's to close."""
        self._unit, camera = unit, unit.camera
        self._rng = random_stream(scene.seed, "sensor")
        pinhole = self._pinhole = _covering_pinhole(camera)
        self._renderer, self._owns_renderer = shared or Renderer(scene, pinhole), shared is None
        self._luma_maps = _lens_maps(camera, pinhole)
        # OpenCV takes a block's chroma from its first pixel, and H.264 puts it on the block's left edge.
        self._chroma_maps = _lens_maps(_halved(camera), _halved(pinhole))
        self._vignette = _vignette(camera)
        noise_shape = camera.height + _NOISE_SLACK_PX, camera.width + _NOISE_SLACK_PX
        self._noise = np.round(self._rng.normal(0, unit.noise_levels, noise_shape)).astype(np.int8)
        self._passing_clouds = Sway(self._rng, [0.04], 0.03, 0.3)
        self._gain, self._metered_s = 1.0, -math.inf

    def capture(self, shot: Shot) -> Image:
        """The picture as I420: the luma plane, then the two chroma planes."""
        light = shot.light * (1 + self._passing_clouds.at(shot.time_s)[0])
        self._renderer.change_lens(self._pinhole)
        ideal = self._renderer.draw(shot.mission_from_camera, self._gain * light, shot.time_s, shot.person, shot.others)
        if shot.glare:
            self._dazzle(ideal, shot)
        ideal_luma, *ideal_chroma = _planes(np.asarray(cv2.cvtColor(ideal, cv2.COLOR_RGBA2YUV_I420), np.uint8))
        camera = self._unit.camera
        picture = np.empty((camera.height * 3 // 2, camera.width), np.uint8)
        luma, *chroma = _planes(picture)
        for source, plane in zip(ideal_chroma, chroma, strict=True):
            cv2.remap(source, *self._chroma_maps, cv2.INTER_LINEAR, dst=plane)
        bent = cv2.remap(ideal_luma, *self._luma_maps, cv2.INTER_LINEAR)
        blurred = cv2.filter2D(bent, -1, _blur_kernel(self._smear_px(shot)))
        top, left = self._rng.integers(_NOISE_SLACK_PX, size=2)
        noise = self._noise[top : top + camera.height, left : left + camera.width]
        cv2.add(cv2.multiply(blurred, self._vignette, scale=1 / 255), noise, dst=luma, dtype=cv2.CV_8U)
        self._meter(float(luma[::16, ::16].mean()), shot.time_s)
        return picture

    def close(self) -> None:
        if self._owns_renderer:
            self._renderer.close()

    def _dazzle(self, ideal: Image, shot: Shot) -> None:
        """Washes the picture out, and burns it out round the sun."""
        rows, columns = np.mgrid[: ideal.shape[0] : _GLARE_STEP_PX, : ideal.shape[1] : _GLARE_STEP_PX]
        rays = self._pinhole.rays(np.column_stack([columns.ravel(), rows.ravel()]) + _GLARE_STEP_PX / 2)
        sun = level_camera(np.zeros(3), shot.glare_bearing_rad, -_LOW_SUN_RAD).rotation[:, 2]
        off_rad = np.arccos(
            np.clip(rays @ (sun @ shot.mission_from_camera.rotation) / np.linalg.norm(rays, axis=1), -1, 1)
        )
        white = np.minimum(shot.glare * shot.light * (_VEIL + np.exp(-((off_rad / _FLARE_RAD) ** 2))), 1.0)
        kept = np.repeat(255 * (1 - white).reshape(*rows.shape, 1), 4, axis=2).astype(np.uint8)
        cv2.bitwise_not(cv2.multiply(~ideal, cv2.resize(kept, ideal.shape[1::-1]), scale=1 / 255), dst=ideal)

    def _smear_px(self, shot: Shot) -> Floats:
        right, down, _, pitch, yaw, _ = shot.camera_velocity
        sweep_radps = np.array([yaw + right / shot.depth_m, -pitch + down / shot.depth_m])
        return np.clip(sweep_radps * self._unit.exposure_s * self._unit.camera.fx, -_LONGEST_BLUR_PX, _LONGEST_BLUR_PX)

    def _meter(self, mean_luma: float, time_s: float) -> None:
        """Automatic exposure follows the picture's brightness, late."""
        share = min((time_s - self._metered_s) / _EXPOSURE_LAG_S, 0.2)
        self._gain = float(np.clip(self._gain * (_WANTED_LUMA / max(mean_luma, _BLACK)) ** share, 0.7, 1.3))
        self._metered_s = time_s


def _planes(i420: Image) -> tuple[Image, Image, Image]:
    height, width = i420.shape[0] * 2 // 3, i420.shape[1]
    blue, red = i420[height:].reshape(2, height // 2, width // 2)
    return i420[:height], blue, red


def _covering_pinhole(camera: Camera) -> Camera:
    """The smallest ideal camera that sees all that the real lens does."""
    grid_px = np.stack(np.meshgrid(np.linspace(0, camera.width, 17), np.linspace(0, camera.height, 17)), axis=-1)
    focal_px = _DETAIL * camera.fx
    ideal_px = camera.rays(grid_px.reshape(-1, 2))[:, :2] * focal_px
    low_px, high_px = ideal_px.min(axis=0) - 3, ideal_px.max(axis=0) + 3
    width, height = (4 * math.ceil(size / 4) for size in high_px - low_px)
    return Camera(width, height, focal_px, focal_px, *-low_px)


def _halved(camera: Camera) -> Camera:
    halves = camera.fx / 2, camera.fy / 2, camera.cx / 2, camera.cy / 2
    return Camera(camera.width // 2, camera.height // 2, *halves, camera.dist)


def _lens_maps(camera: Camera, pinhole: Camera) -> tuple[np.ndarray, np.ndarray]:
    """For each real pixel, its place in the ideal picture."""
    size = camera.width, camera.height
    return cv2.initInverseRectificationMap(
        camera.matrix, np.array(camera.dist), np.eye(3), pinhole.matrix, size, cv2.CV_32FC1
    )


def _vignette(camera: Camera) -> Image:
    rows, columns = np.indices((camera.height, camera.width), dtype=np.float32)
    squared = (columns - camera.cx) ** 2 + (rows - camera.cy) ** 2
    return np.round(255 * (1 - _CORNER_FALL_OFF * squared / squared.max())).astype(np.uint8)


def _blur_kernel(smear_px: Floats) -> Floats:
    """The lens's soft spot, dragged along the smear."""
    half_x, half_y = np.round(np.abs(smear_px) / 2).astype(int) + 1
    along_px = np.linspace(-0.5, 0.5, 16)[:, None] * smear_px
    across, down = (
        np.exp(-((np.arange(-half, half + 1) - along_px[:, axis, None]) ** 2) / (2 * _SOFTNESS_PX**2))
        for axis, half in enumerate((half_x, half_y))
    )
    kernel = down.T @ across
    return (kernel / kernel.sum()).astype(np.float32)
