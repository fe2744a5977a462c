"""Shots in, H.264 out: as a live stream, or as a film of given poses."""

from collections.abc import Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from app.geometry.arrays import Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.sim.options import DEFAULT_OPTIONS
from app.sim.render.encoder import Encoder, KeyClock, configure
from app.sim.render.renderer import Renderer
from app.sim.render.sensor import Sensor
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.scene import Scene
from app.sim.shot import Shot, velocity_between
from app.sim.unit import Unit


class VideoStream:
    def __init__(self, scene: Scene, unit: Unit, fps: float, shared: Renderer | None = None) -> None:
        self._sensor, self._unit, self._fps = Sensor(scene, unit, shared), unit, fps
        self._stream, self._encoder = 0, Encoder(unit, fps)
        self._frozen: tuple[float, Image] | None = None

    def develop(self, shot: Shot) -> list[bytes]:
        """The picture's NAL units. Each stream starts with a key picture."""
        if shot.stream != self._stream:
            self._stream, self._encoder = shot.stream, Encoder(self._unit, self._fps)
        return self._encoder.encode(self._picture(shot), shot.time_s)

    def close(self) -> None:
        self._sensor.close()

    def _picture(self, shot: Shot) -> Image:
        if shot.frozen_s is None:
            return self._sensor.capture(shot)
        if self._frozen is None or self._frozen[0] != shot.frozen_s:
            self._frozen = shot.frozen_s, self._sensor.capture(shot)
        return self._frozen[1]


def film(scene: str, seed: int, poses: Sequence[Pose], path: Path, fps: float = DEFAULT_OPTIONS.fps) -> Camera:
    """Writes an MP4 with one frame for each `mission_from_camera`, as this seed's Tello sees it. Gives its camera."""
    unit, clock = Unit.draw(seed), KeyClock()
    with closing(Sensor(build_scene(scene, seed), unit)) as sensor, av.open(path, "w") as container:
        track = container.add_stream("libx264", Fraction(fps).limit_denominator(1001))
        configure(track.codec_context, unit, fps)
        for index, pose in enumerate(poses):
            velocity = velocity_between(poses[index - 1], pose, 1 / fps) if index else np.zeros(6)
            shot = Shot(0, index / fps, pose, velocity)
            container.mux(track.encode(clock.frame(sensor.capture(shot), shot.time_s)))
        container.mux(track.encode())
    return unit.camera
