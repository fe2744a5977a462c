"""A scene from straight above, like an aerial photo."""

from contextlib import closing

import cv2
import numpy as np

from app.geometry.arrays import Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.sim.render.renderer import Renderer
from app.sim.scenes.scene import Scene

_HEIGHT_M = 1800.0  # Under the sky's dome, and so high that a roof lies within centimetres of its walls.
_X_UP_Y_LEFT = np.array([[0.0, -1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, -1.0]])


def top_view(scene: Scene, reach_m: float, size_px: int = 2048) -> Image:
    """Blue, green and red. Take-off is in the middle, `reach_m` from each edge, and the drone faces up the picture."""
    focal_px, middle_px = size_px * _HEIGHT_M / (2 * reach_m), (size_px - 1) / 2
    camera = Camera(size_px, size_px, focal_px, focal_px, middle_px, middle_px)
    with closing(Renderer(scene, camera, near_m=_HEIGHT_M / 2)) as renderer:
        pixels = renderer.draw(Pose(_X_UP_Y_LEFT, np.array([0.0, 0.0, _HEIGHT_M])))
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR), np.uint8)
