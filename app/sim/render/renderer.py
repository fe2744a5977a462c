"""Draws a scene through an ideal pinhole with OpenGL: in software where there is no GPU."""

import os
import sys
from collections.abc import Sequence

import moderngl
import numpy as np

from app.errors import MeshpilotError
from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.sim.render import shaders
from app.sim.render.batches import (
    SKY_RADIUS_M,
    VERTEX_LAYOUT,
    Batch,
    person_batches,
    scene_batches,
    sun_clip_from_mission,
)
from app.sim.render.crafts import CraftPainter
from app.sim.render.paint import Texture
from app.sim.render.shaders import for_gl, set_uniforms
from app.sim.scenes.person import Limb
from app.sim.scenes.quadcopters import multicopter
from app.sim.scenes.scene import Scene
from app.sim.shot import OtherDrone, Stride

_NEAR_M, _FAR_M = 0.04, 1.5 * SKY_RADIUS_M
_NEAR_PER_HEIGHT = 0.01  # From high up, the depth buffer must still tell paving from the ground just under it.
_SHADOW_MAP_PX = 1024
_PICTURE_UNIT, _DETAIL_UNIT, _SHADOW_UNIT = range(3)
_CASTING_SHADOWS = shaders.TARGET, shaders.TARGET_IN_SHADE
_Draw = tuple[moderngl.VertexArray, list[moderngl.Texture], bool]  # The last: whether both sides show.


class Renderer:
    def __init__(self, scene: Scene, camera: Camera, near_m: float = _NEAR_M) -> None:
        self._scene, self._context = scene, open_context()
        self._near_m = near_m
        self._uploaded: dict[tuple[int, tuple[bool, bool]], moderngl.Texture] = {}  # Batches share pictures.
        self._frames: dict[tuple[int, int], tuple[moderngl.Framebuffer, Image]] = {}  # By their size.
        batches, person = scene_batches(scene), person_batches(scene)
        used_shaders = {shaders.CLUTTER, *(batch.shader for batch in batches)}
        with self._context:
            self._context.enable(moderngl.DEPTH_TEST)
            self._context.front_face = "cw"  # The projection mirrors the picture.
            self._programs = {shader: self._program(shader) for shader in used_shaders}
            self._draws = [self._prepare(batch) for batch in batches]
            self._limbs = [(limb, self._prepare(batch)) for limb, batch in person]
            self._bake_shadows([batch for batch in batches if batch.shader in _CASTING_SHADOWS], scene)
            self._crafts = CraftPainter(self._context)
        self.change_lens(camera)
        self.draw(Pose.identity())  # Shaders are compiled on first use, which must not hold up a stream.

    def draw(
        self,
        mission_from_camera: Pose,
        exposure: float = 1.0,
        time_s: float = 0.0,
        person: Stride | None = None,
        others: Sequence[OtherDrone] = (),
    ) -> Image:
        """Red, green, blue and alpha. The next call overwrites the picture."""
        near_m = max(self._near_m, _NEAR_PER_HEIGHT * mission_from_camera.translation[2])
        self._clip_from_camera = projection(self._camera, near_m)
        clip_from_mission = self._clip_from_camera @ mission_from_camera.inverse().matrix
        with self._context:
            self._frame.use()
            self._frame.clear()
            for program in self._programs.values():
                set_uniforms(program, clip_from_mission=for_gl(clip_from_mission), exposure=exposure, time=time_s)
            for draw in self._draws:
                self._render(*draw)
            if person is not None:
                for limb, draw in self._limbs:
                    clip_from_limb = clip_from_mission @ self._mission_from_limb(limb, person).matrix
                    set_uniforms(self._programs[shaders.CLUTTER], clip_from_mission=for_gl(clip_from_limb))
                    self._render(*draw)
            for design, mission_from_drone in others:
                view = self._clip_from_camera, mission_from_camera
                self._crafts.draw(multicopter(design), *view, mission_from_drone, self._scene.towards_sun, exposure)
            self._frame.read_into(self._pixels, components=4)
        return self._pixels

    def depth_m(self) -> Floats:
        """Of the last picture drawn, along the camera's axis."""
        with self._context:
            stored = np.frombuffer(self._frame.read(components=1, attachment=-1, dtype="f4"), np.float32)
        gain, offset = self._clip_from_camera[2, 2:]
        return (offset / (2 * stored.astype(float) - 1 - gain)).astype(np.float32).reshape(self._pixels.shape[:2])

    def change_lens(self, camera: Camera) -> None:
        if (size := (camera.width, camera.height)) not in self._frames:
            with self._context:
                self._frames[size] = self._context.simple_framebuffer(size), np.empty((*size[::-1], 4), np.uint8)
        self._camera, (self._frame, self._pixels) = camera, self._frames[size]

    def close(self) -> None:
        self._context.release()

    def _prepare(self, batch: Batch) -> _Draw:
        return self._array(self._programs[batch.shader], batch), self._textures(batch), batch.two_sided

    def _render(self, array: moderngl.VertexArray, textures: list[moderngl.Texture], two_sided: bool) -> None:
        self._context.enable_only(moderngl.DEPTH_TEST | (0 if two_sided else moderngl.CULL_FACE))
        for unit, texture in enumerate(textures):
            texture.use(unit)
        array.render()

    def _mission_from_limb(self, limb: Limb, person: Stride) -> Pose:
        hinge_m = np.array([person.x_m, person.y_m, limb.hinge_m])
        hinge_m[2] += self._scene.ground_m(hinge_m)
        swung = Pose.from_turn((0, -limb.swing * person.swing_rad, 0), (0, 0, 0))
        return (
            Pose.from_turn((0, 0, person.yaw_rad), hinge_m) @ swung @ Pose(np.eye(3), np.array([0, 0, -limb.hinge_m]))
        )

    def _program(self, shader: str) -> moderngl.Program:
        program = self._context.program(shaders.VERTEX, shader)
        set_uniforms(program, picture=_PICTURE_UNIT, detail=_DETAIL_UNIT, shadow=_SHADOW_UNIT)
        return program

    def _array(self, program: moderngl.Program, batch: Batch) -> moderngl.VertexArray:
        # A compiler drops the attributes that its shader has no use for; those become padding.
        used = [name for name in VERTEX_LAYOUT if program.get(name, None) is not None]
        layout = " ".join(f"{width}f" if name in used else f"{width}x4" for name, width in VERTEX_LAYOUT.items())
        return self._context.vertex_array(program, [(self._context.buffer(batch.vertices), layout, *used)])

    def _textures(self, batch: Batch) -> list[moderngl.Texture]:
        if (key := (id(batch.picture), batch.repeats)) not in self._uploaded:
            self._uploaded[key] = self._upload(batch.picture)
        picture = self._uploaded[key]
        picture.repeat_x, picture.repeat_y = batch.repeats
        return [picture] if batch.detail is None else [picture, self._upload(batch.detail)]

    def _upload(self, texture: Texture) -> moderngl.Texture:
        height, width, channels = texture.pixels.shape
        uploaded = self._context.texture((width, height), channels, texture.pixels)
        uploaded.build_mipmaps()
        uploaded.filter = (
            moderngl.LINEAR_MIPMAP_NEAREST,
            moderngl.LINEAR,
        )  # Blending two levels costs half as much again.
        return uploaded

    def _bake_shadows(self, batches: list[Batch], scene: Scene) -> None:
        depths = self._context.depth_texture((_SHADOW_MAP_PX, _SHADOW_MAP_PX))
        depths.repeat_x = depths.repeat_y = False
        seen_from_sun = self._context.framebuffer(depth_attachment=depths)
        seen_from_sun.use()
        seen_from_sun.clear()
        program = self._program(shaders.DEPTH_ONLY)
        set_uniforms(program, clip_from_mission=for_gl(sun_clip_from_mission(scene)))
        for batch in batches:
            self._array(program, batch).render()
        depths.use(_SHADOW_UNIT)


def open_context() -> moderngl.Context:
    """EGL needs no display. macOS and Windows have none, and their own OpenGL needs no window either."""
    os.environ.setdefault("LP_NUM_THREADS", "0")  # Mesa's worker threads cost a tenth more CPU in all.
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]  # torch may load it, and its LLVM crashes Mesa's.
    settings: dict = {"backend": "egl"} if sys.platform == "linux" else {}
    try:
        return moderngl.create_context(require=330, standalone=True, **settings)
    except Exception as error:  # glcontext raises the bare type.
        mend = "On Debian or Ubuntu: sudo apt-get install libegl1 libgl1 libgl1-mesa-dri"
        raise MeshpilotError(f"The simulator cannot start OpenGL 3.3 ({error}). {mend}") from error


def projection(camera: Camera, near_m: float) -> Floats:
    """Keeps y down, so that OpenGL's bottom-up rows are read as a picture's top-down ones."""
    return np.array(
        [
            [2 * camera.fx / camera.width, 0, (2 * camera.cx + 1) / camera.width - 1, 0],
            [0, 2 * camera.fy / camera.height, (2 * camera.cy + 1) / camera.height - 1, 0],
            [0, 0, (_FAR_M + near_m) / (_FAR_M - near_m), -2 * _FAR_M * near_m / (_FAR_M - near_m)],
            [0, 0, 1, 0],
        ]
    )
