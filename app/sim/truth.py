"""What really happened in a simulated flight. For tests and benchmarks: the product never sees it."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from app.errors import BadInput
from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.messages import VideoPacket
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.scene import Scene
from app.sim.unit import Unit

_VERSION = 1


@dataclass(frozen=True)
class TruePicture:
    stream: int  # Counts the times that video was switched on, from 0.
    exposed_s: float
    sent_s: float
    crc32: int  # Of the picture's bytes as sent, parameter sets included.
    mission_from_camera: Pose


@dataclass
class Truth:
    """Times count from power-on."""

    scene_name: str
    seed: int
    power_on_s: float = 0.0  # On the user's clock: `time.monotonic()` over UDP.
    takeoff_s: float | None = None  # When the first `takeoff` was accepted.
    landed_s: float | None = None  # None until the drone is down again.
    track: list[list[float]] = field(default_factory=list)  # Time, x, y, z and unwrapped yaw, ten times a second.
    pictures: list[TruePicture] = field(default_factory=list)  # In the order sent.

    @cached_property
    def scene(self) -> Scene:
        return build_scene(self.scene_name, self.seed)

    @cached_property
    def unit(self) -> Unit:
        return Unit.draw(self.seed)

    @property
    def camera(self) -> Camera:
        return self.unit.camera

    @property
    def times_s(self) -> Floats:
        return np.array(self.track)[:, 0]

    @property
    def path_m(self) -> Floats:
        return np.array(self.track)[:, 1:4]

    def place_at(self, time_s: float) -> tuple[Floats, float]:
        """The drone's position and yaw."""
        times_s, *columns = np.array(self.track).T
        *position_m, yaw_rad = (float(np.interp(time_s, times_s, column)) for column in columns)
        return np.array(position_m), yaw_rad

    def poses(self) -> dict[str, Pose]:
        """`mission_from_camera` by frame name, for a client that received every picture of every stream."""
        return {str(index): picture.mission_from_camera for index, picture in enumerate(self.pictures)}

    def poses_of(self, packets: Iterable[VideoPacket]) -> dict[str, Pose]:
        """The same for the pictures that a client did receive, known by their bytes. Damaged ones are left out."""
        sent = {picture.crc32: picture.mission_from_camera for picture in self.pictures}
        return {str(packet.index): sent[crc32] for packet in packets if (crc32 := zlib.crc32(packet.data)) in sent}

    def save(self, path: Path) -> None:
        pictures = [
            vars(picture) | {"mission_from_camera": picture.mission_from_camera.matrix.tolist()}
            for picture in self.pictures
        ]
        content = {"version": _VERSION, "scene": self.scene_name, "seed": self.seed, "camera": asdict(self.camera)}
        content |= {"power_on_s": self.power_on_s, "takeoff_s": self.takeoff_s, "landed_s": self.landed_s}
        unfinished = path.with_name(path.name + ".part")
        unfinished.write_text(json.dumps(content | {"track": self.track, "pictures": pictures}), encoding="utf-8")
        unfinished.replace(path)

    @classmethod
    def load(cls, path: Path) -> Truth:
        content = json.loads(path.read_bytes())
        if content.get("version") != _VERSION:
            raise BadInput(f"{path} is not a truth file of version {_VERSION}. Fly again with `meshpilot sim --truth`.")
        pictures = [
            TruePicture(**picture | {"mission_from_camera": Pose.from_matrix(np.array(picture["mission_from_camera"]))})
            for picture in content["pictures"]
        ]
        times_s = content["power_on_s"], content["takeoff_s"], content["landed_s"]
        return cls(content["scene"], content["seed"], *times_s, content["track"], pictures)
