"""A scene from straight above, like an aerial photo."""

from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np

from app.geometry.arrays import Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.sim.render.renderer import Renderer
from app.sim.scenes.scene import Scene
from app.sim.scenes.section import section_m

_HEIGHT_M = 1800.0  # Under the sky's dome, and so high that a roof lies within centimetres of its walls.
_X_UP_Y_LEFT = np.array([[0.0, -1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, -1.0]])
_UP = np.array([0.0, 0.0, 1.0])
_ROOFS_FROM_M, _CUT_M, _WALL_LINE_M = 2.0, 1.2, 0.16


def top_view(scene: Scene, reach_m: float, size_px: int = 2048) -> Image:
    """Blue, green and red. Take-off is in the middle, `reach_m` from each edge, and the drone faces up the picture.

    Where the drone starts under a roof, the roofs are taken off and the walls are drawn in.
    """
    is_covered = scene.range_m(0.2 * _UP, _UP, _HEIGHT_M) is not None
    shown = _roofless(scene) if is_covered and scene.ceiling_m is None else scene  # A ceiling has no upper side.
    focal_px, middle_px = size_px * _HEIGHT_M / (2 * reach_m), (size_px - 1) / 2
    camera = Camera(size_px, size_px, focal_px, focal_px, middle_px, middle_px)
    with closing(Renderer(shown, camera, near_m=_HEIGHT_M / 2)) as renderer:
        pixels = renderer.draw(Pose(_X_UP_Y_LEFT, np.array([0.0, 0.0, _HEIGHT_M])))
        picture = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR), np.uint8)
    if is_covered:
        px_per_m = size_px / (2 * reach_m)
        walls_px = np.round(middle_px - px_per_m * section_m(scene.target_triangles_m, _CUT_M)[..., ::-1])
        width_px = max(round(_WALL_LINE_M * px_per_m), 1)
        cv2.polylines(picture, list(walls_px.astype(np.int32)), False, (240, 240, 240), width_px, cv2.LINE_AA)
    return picture


def _roofless(scene: Scene) -> Scene:
    parts = [part.only(part.corners_m[..., 2].min(axis=1) < _ROOFS_FROM_M) for part in scene.target]
    return replace(scene, target=[part for part in parts if len(part.corners_m)] or scene.target)
