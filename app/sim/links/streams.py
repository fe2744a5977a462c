"""From shots to what the drones send of them: H.264, a rig's readings, or pictures that are empty and cost nothing."""

import math
from collections.abc import Sequence
from enum import Enum, auto

from app.drones.rig_protocol import datagrams_of
from app.sim.body.radio import DATAGRAM_BYTES
from app.sim.options import SimOptions
from app.sim.render.renderer import Renderer
from app.sim.render.rig_cameras import RigCameras
from app.sim.render.video import VideoStream
from app.sim.scenes.scene import Scene
from app.sim.shot import KEY_INTERVAL_S, Shot
from app.sim.tello.payload import RigShot
from app.sim.unit import Unit

_KEY_SLICE, _SLICE = b"\x00\x00\x00\x01\x65\x88", b"\x00\x00\x00\x01\x41\x9a"
_DATAGRAMS_OF_KEY, _DATAGRAMS_OF_OTHERS = 25, 6


class Pictures(Enum):
    DRAWN = auto()
    EMPTY = auto()  # Video faults act on them, and `Truth.picture_of` says what each would have shown.
    NONE = auto()


class RigStream:
    def __init__(self, scene: Scene, pictures: bool) -> None:
        self._cameras = RigCameras(scene) if pictures else None
        self._count = 0
        self._frozen_s: float | None = None
        self._jpegs: tuple[bytes, ...] = ()

    def develop(self, shot: Shot) -> list[bytes]:
        assert isinstance(shot, RigShot)
        if self._cameras is not None and (shot.frozen_s is None or shot.frozen_s != self._frozen_s):
            front = shot.mission_from_camera
            yaw_rad = math.atan2(front.rotation[1, 2], front.rotation[0, 2])
            self._jpegs = self._cameras.jpegs(front.translation, yaw_rad, shot.time_s, shot.light, shot.others)
        self._count, self._frozen_s = self._count + 1, shot.frozen_s
        return datagrams_of(self._count, shot.sensed, self._jpegs)

    def close(self) -> None:
        if self._cameras is not None:
            self._cameras.close()


class EmptyStream:
    def __init__(self, is_lossy: bool) -> None:
        self._is_lossy = is_lossy
        self._count, self._stream, self._key_s = 0, -1, -math.inf

    def develop(self, shot: Shot) -> list[bytes]:
        """It holds only its number, and has a real picture's size only where that matters: when pieces get lost."""
        self._count += 1
        if is_key := shot.stream != self._stream or shot.time_s - self._key_s >= KEY_INTERVAL_S - 1e-6:
            self._stream, self._key_s = shot.stream, shot.time_s
        datagrams = (_DATAGRAMS_OF_KEY if is_key else _DATAGRAMS_OF_OTHERS) if self._is_lossy else 1
        padding = b"." * (DATAGRAM_BYTES * (datagrams - 1))
        return [(_KEY_SLICE if is_key else _SLICE) + b"%012d" % self._count + padding]

    def close(self) -> None:
        pass


class Studio:
    """A stream for each drone. They share one renderer."""

    def __init__(
        self, scene: Scene, drones: Sequence[tuple[Unit, SimOptions]], pictures: Pictures = Pictures.DRAWN
    ) -> None:
        self._scene, self._pictures = scene, pictures
        self._renderer: Renderer | None = None
        self._streams = [self._open(unit, options) for unit, options in drones]

    def develop(self, shot: Shot) -> list[bytes]:
        """Nothing if that drone sends no pictures."""
        stream = self._streams[shot.drone]
        return [] if stream is None else stream.develop(shot)

    def close(self) -> None:
        for each in (*self._streams, self._renderer):
            if each is not None:
                each.close()

    def _open(self, unit: Unit, options: SimOptions) -> VideoStream | RigStream | EmptyStream | None:
        if options.rig:  # Without pictures it still has its numbers.
            return RigStream(self._scene, self._pictures is Pictures.DRAWN)
        if self._pictures is not Pictures.DRAWN:
            return EmptyStream(options.has("video-loss")) if self._pictures is Pictures.EMPTY else None
        self._renderer = self._renderer or Renderer(self._scene, unit.camera)
        return VideoStream(self._scene, unit, options.fps, self._renderer)
