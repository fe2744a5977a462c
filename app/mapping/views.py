"""A keyframe's picture without its lens distortion, and the depth measured in it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from app.errors import MeshpilotError
from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.messages import Keyframe

_SIDE_MULTIPLE = 8  # So that a picture can be halved three times.


@dataclass(frozen=True, eq=False)
class View:
    image: Image
    camera: Camera  # Has no distortion.
    mission_from_camera: Pose


@dataclass(frozen=True, eq=False)
class DepthMap:
    view: View
    depth: Floats  # Along the camera's axis, float32, of the view's size. 0 is unknown.

    def points_camera(self) -> Floats:
        """Height x width x 3. Unknown pixels lie at the camera."""
        camera = self.view.camera
        across = (np.arange(camera.width, dtype=np.float32) - np.float32(camera.cx)) / np.float32(camera.fx)
        down = (np.arange(camera.height, dtype=np.float32) - np.float32(camera.cy)) / np.float32(camera.fy)
        return np.dstack([self.depth * across, self.depth * down[:, None], self.depth])

    def halved(self) -> DepthMap:
        """Each pixel is the mean of the known ones among four, and needs two."""
        size = (self.view.camera.width // 2, self.view.camera.height // 2)
        known = cv2.resize((self.depth > 0).astype(np.float32), size, interpolation=cv2.INTER_AREA)
        image = np.asarray(cv2.resize(self.view.image, size, interpolation=cv2.INTER_AREA), dtype=np.uint8)
        view = View(image, self.view.camera.resized(*size), self.view.mission_from_camera)
        return DepthMap(
            view, cv2.resize(self.depth, size, interpolation=cv2.INTER_AREA) * (known > 0.4) / np.maximum(known, 0.25)
        )


@dataclass(frozen=True)
class StoredPicture:
    """A keyframe's file, which can travel to a machine that does not share our disk."""

    name: str
    content: bytes = field(repr=False)
    camera: Camera

    @classmethod
    def of(cls, keyframe: Keyframe) -> StoredPicture:
        return cls(str(keyframe.image_path), keyframe.image_path.read_bytes(), keyframe.camera)

    def undistorted(self, max_pixels: int) -> tuple[Image, Camera]:
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        filmed = cv2.imdecode(np.frombuffer(self.content, np.uint8), flags) if self.content else None
        if filmed is None:
            raise MeshpilotError(f"{self.name} is damaged. Run the job again into a new folder.")
        camera = undistorted_camera(self.camera, max_pixels)
        size = (camera.width, camera.height)
        image = cv2.resize(filmed, size, interpolation=cv2.INTER_AREA)
        if any(self.camera.dist):
            across, down = cv2.initUndistortRectifyMap(
                camera.matrix, np.array(self.camera.dist), np.eye(3), camera.matrix, size, cv2.CV_32FC1
            )
            image = cv2.remap(image, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(image, dtype=np.uint8), camera


def undistorted_camera(filmed: Camera, max_pixels: int) -> Camera:
    shrink = min(1.0, math.sqrt(max_pixels / (filmed.width * filmed.height)))
    width, height = (
        max(1, round(side * shrink / _SIDE_MULTIPLE)) * _SIDE_MULTIPLE for side in (filmed.width, filmed.height)
    )
    return filmed.resized(width, height).without_distortion()


def load_view(keyframe: Keyframe, max_pixels: int) -> View:
    return View(*StoredPicture.of(keyframe).undistorted(max_pixels), keyframe.mission_from_camera)
