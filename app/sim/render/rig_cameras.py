"""The rig's four cameras: small, level and wide, each with its own exposure."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.drones.rig_protocol import CAMERA, CAMERA_YAWS_RAD
from app.geometry.arrays import Floats, Image
from app.geometry.pose import Pose, level_camera
from app.sim.render.renderer import Renderer
from app.sim.scenes.scene import Scene
from app.sim.shot import OtherDrone
from app.sim.unit import random_stream

_SOFTNESS_PX = 0.5
_WANTED_LEVEL, _GAINS = 118.0, (0.8, 1.6)
_EXPOSURE_SCATTER = 0.04
_NOISE_SLACK_PX = 64
_JPEG_QUALITY = 80


class RigCameras:
    """Pictures come in the order front, right, left, back."""

    def __init__(self, scene: Scene) -> None:
        self.renderer = Renderer(scene, CAMERA)
        self._rng = random_stream(scene.seed, "rig cameras")
        shape = CAMERA.height + _NOISE_SLACK_PX, CAMERA.width + _NOISE_SLACK_PX, 3
        self._noise = np.round(self._rng.normal(0, self._rng.uniform(2.0, 4.0), shape)).astype(np.int8)

    def jpegs(
        self,
        position_m: Floats,
        yaw_rad: float,
        time_s: float = 0.0,
        light: float = 1.0,
        others: Sequence[OtherDrone] = (),
    ) -> tuple[bytes, ...]:
        """`light` is a share of daylight."""
        return tuple(self.jpeg(pose, time_s, light, others) for pose in camera_poses(position_m, yaw_rad))

    def jpeg(
        self, mission_from_camera: Pose, time_s: float = 0.0, light: float = 1.0, others: Sequence[OtherDrone] = ()
    ) -> bytes:
        """Of one camera. `renderer.depth_m()` then gives its true depth."""
        ideal = self.renderer.draw(mission_from_camera, light, time_s, others=others)
        return cv2.imencode(".jpg", self._sensed(ideal), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()

    def close(self) -> None:
        self.renderer.close()

    def _sensed(self, ideal: Image) -> Image:
        """Blue, green and red."""
        soft = cv2.GaussianBlur(cv2.cvtColor(ideal, cv2.COLOR_RGBA2BGR), (3, 3), _SOFTNESS_PX)
        gain = np.clip(_WANTED_LEVEL / (soft[::8, ::8].mean() + 1), *_GAINS) * self._rng.normal(1, _EXPOSURE_SCATTER)
        top, left = self._rng.integers(_NOISE_SLACK_PX, size=2)
        noise = self._noise[top : top + CAMERA.height, left : left + CAMERA.width]
        return np.asarray(cv2.addWeighted(soft, float(gain), noise, 1.0, 0.0, dtype=cv2.CV_8U), np.uint8)


def camera_poses(position_m: Floats, yaw_rad: float) -> list[Pose]:
    """`mission_from_camera` of each."""
    return [level_camera(np.asarray(position_m, float), yaw_rad + turn_rad, 0.0) for turn_rad in CAMERA_YAWS_RAD]
