"""Draws things that fly. They turn, so they are lit as they are drawn, and not once for all as a scene is."""

import moderngl
import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose
from app.sim.render import shaders
from app.sim.scenes.quadcopters import Craft


class CraftPainter:
    """Make and call it with its context current."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._program = context.program(shaders.CRAFT_VERTEX, shaders.CRAFT)
        self._buffer = context.buffer(reserve=1, dynamic=True)
        self._array = context.vertex_array(self._program, [(self._buffer, "3f 3f 4f", "position", "normal", "colour")])
        self._uploaded: Craft | None = None

    def draw(
        self,
        craft: Craft,
        clip_from_camera: Floats,
        mission_from_camera: Pose,
        mission_from_craft: Pose,
        towards_sun: Floats,
        exposure: float,
    ) -> None:
        """After all that is behind it, since that shows through its propellers."""
        if craft is not self._uploaded:
            self._upload(craft)
        craft_from_mission = mission_from_craft.inverse()
        craft_from_camera = craft_from_mission @ mission_from_camera
        shaders.set_uniforms(
            self._program,
            clip_from_craft=shaders.for_gl(clip_from_camera @ craft_from_camera.inverse().matrix),
            eye=tuple(craft_from_camera.translation),
            sun=tuple(craft_from_mission.rotation @ towards_sun),
            gloss=craft.gloss,
            exposure=exposure,
        )
        self._context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        behind = moderngl.ONE_MINUS_SRC_ALPHA
        self._context.blend_func = moderngl.SRC_ALPHA, behind, moderngl.ONE, behind  # type: ignore[assignment]
        self._array.render(vertices=len(craft.corners_m))

    def _upload(self, craft: Craft) -> None:
        parts = craft.solid + craft.blur
        vertices = np.ones((len(craft.corners_m), 10), np.float32)
        vertices[:, :3] = craft.corners_m
        vertices[:, 3:6] = np.concatenate([part.normals for part in parts]).reshape(-1, 3)
        vertices[:, 6:9] = np.concatenate([part.tint for part in parts]).reshape(-1, 3)
        vertices[3 * sum(len(part.corners_m) for part in craft.solid) :, 9] = craft.blur_opacity
        self._buffer.orphan(vertices.nbytes)
        self._buffer.write(vertices)
        self._uploaded = craft
