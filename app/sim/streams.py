"""From shots to what the drone sends of them: a Tello's H.264, or a rig's readings."""

import math

from app.drones.rig_protocol import datagrams_of
from app.sim.options import SimOptions
from app.sim.payload import RigShot
from app.sim.render.video import VideoStream
from app.sim.rig_cameras import RigCameras
from app.sim.scenes.scene import Scene
from app.sim.shot import Shot
from app.sim.unit import Unit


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


def open_stream(scene: Scene, unit: Unit, options: SimOptions, pictures: bool = True) -> VideoStream | RigStream | None:
    """Without pictures a Tello has nothing to send, and a rig still has its numbers."""
    if options.rig:
        return RigStream(scene, pictures)
    return VideoStream(scene, unit, options.fps) if pictures else None
