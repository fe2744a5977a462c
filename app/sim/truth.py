"""What really happened in a simulated flight. For tests and benchmarks: the product never sees it."""

from __future__ import annotations

import bisect
import json
import math
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from app.drones.simulated import SIMULATED_ORIGIN
from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.pose import Pose
from app.messages import VideoPacket
from app.sim.clearance import least_distance_m, least_gap_m
from app.sim.faults.catalogue import Fault, parse_fault
from app.sim.options import SimOptions
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.scene import Scene
from app.sim.shot import Flaw
from app.sim.unit import Unit, drone_seed

_VERSION = 1
_PLAIN_FIELDS = (
    "seed",
    "flight",
    "rig",
    "power_on_s",
    "takeoff_s",
    "landed_s",
    "motors_cut",
    "struck_ground",
    "traffic_gap_m",
    "track",
    "drone",
    "mavlink",
    "pad_yaw_rad",
    "other_tracks",
    "fix_errors_m",
)


@dataclass(frozen=True)
class TruePicture:
    stream: int  # Counts the times that video was switched on, from 0.
    exposed_s: float
    sent_s: float
    crc32: int  # Of the picture's bytes as sent, parameter sets included.
    mission_from_camera: Pose  # Of the view that it shows, which is not the drone's own if it is frozen or askew.
    flaws: Flaw = Flaw.NONE
    glare: float = 0.0  # From 0 to 1.
    person_m: tuple[float, float] | None = None  # Where someone walks, in the picture or not.


class ModeChange(NamedTuple):
    time_s: float
    mode: str  # As the autopilot's manual names it.
    cause: str  # "command", "pilot", "autopilot", or the failsafe: "station", "set-points", "battery" or "position".


@dataclass
class Truth:
    """Times count from power-on. Places are in the scene's frame, which is the mission's if the pad is its origin."""

    scene_name: str
    seed: int
    power_on_s: float = 0.0  # On the user's clock: `time.monotonic()` over UDP.
    takeoff_s: float | None = None  # When the first `takeoff` was accepted.
    landed_s: float | None = None  # None until the drone is down again.
    track: list[list[float]] = field(default_factory=list)  # Time, x, y, z and unwrapped yaw, ten times a second.
    pictures: list[TruePicture] = field(default_factory=list)  # In the order sent, less those that were wholly lost.
    faults: tuple[Fault, ...] = ()
    flight: int = 0
    rig: bool = False
    motors_cut: bool = False  # In the air.
    struck_ground: bool = False  # Flew into it, other than to land.
    traffic_gap_m: float | None = None  # The least from the drone's centre to another's hull. None if none came.
    drone: int = 0  # Its place in a fleet.
    mavlink: bool = False
    origin: Origin = SIMULATED_ORIGIN
    pad_m: tuple[float, float] = (0.0, 0.0)
    pad_yaw_rad: float = 0.0
    other_tracks: list[list[list[float]]] = field(default_factory=list, repr=False)  # Of the rest of its fleet.
    fix_errors_m: list[list[float]] = field(default_factory=list)  # Each second: time, and its fix less its place.
    modes: list[ModeChange] = field(default_factory=list)  # Of an autopilot.

    @classmethod
    def begin(cls, scene_name: str, seed: int, options: SimOptions, drone: int = 0) -> Truth:
        truth = cls(scene_name, seed, faults=tuple(options.faults), flight=options.flight, rig=options.rig, drone=drone)
        truth.mavlink, truth.origin = options.speaks_mavlink, options.origin
        truth.pad_m, truth.pad_yaw_rad = options.pad_m or truth.pad_m, options.pad_yaw_rad
        return truth

    @cached_property
    def scene(self) -> Scene:
        names = {fault.name for fault in self.faults}
        return build_scene(self.scene_name, self.seed, "slope" in names, "long-grass" in names)

    @cached_property
    def unit(self) -> Unit:
        seed = drone_seed(self.seed, self.drone)
        unit = Unit.draw(seed).for_flight(seed, self.flight).on_pad(complex(*self.pad_m), self.pad_yaw_rad)
        if self.mavlink:
            from app.drones.mavlink import MAVLINK

            return unit.as_copter(seed, MAVLINK.camera)
        return unit.as_rig() if self.rig else unit

    @property
    def camera(self) -> Camera:
        return self.unit.camera

    @property
    def times_s(self) -> Floats:
        return np.array(self.track)[:, 0]

    @property
    def path_m(self) -> Floats:
        return np.array(self.track)[:, 1:4]

    @property
    def clearance_m(self) -> float:
        """The least distance so far from the drone's centre to anything but the ground and the stones on it."""
        if (count := len(self.track)) not in self._clearances_m:
            self._clearances_m[count] = least_distance_m(self.path_m, self.scene.obstacle_triangles_m)
        return self._clearances_m[count]

    @property
    def fleet_gap_m(self) -> float | None:
        """The least distance so far to the centre of another drone of its fleet. None if it is alone."""
        return min((least_gap_m(self.path_m, np.array(track)[:, 1:4]) for track in self.other_tracks), default=None)

    @property
    def collided(self) -> bool:
        """Landing on anything counts."""
        radius_m, fleet_gap_m = self.unit.radius_m, self.fleet_gap_m
        met_another = self.traffic_gap_m is not None and self.traffic_gap_m < radius_m
        met_its_own = fleet_gap_m is not None and fleet_gap_m < 2 * radius_m
        return self.struck_ground or met_another or met_its_own or self.clearance_m < radius_m

    @property
    def gps_error_m(self) -> float:
        """The RMS level distance between a MAVLink drone's fix and its true place, while it had one."""
        return math.sqrt(np.mean(np.sum(np.array(self.fix_errors_m)[:, 1:3] ** 2, axis=1)))

    def scene_from(self, claimed: Takeoff) -> Pose:
        """`scene_from_result`, for a result that claims to lie there on the Earth. With no altitude, z stays."""
        foot_m, ahead_m = self.origin.to_mission(claimed.to_earth(np.array([[0.0, 0.0], [100.0, 0.0]])))
        altitude_m = claimed.altitude_m if isinstance(claimed, Origin) else None
        z_m = 0.0 if altitude_m is None else altitude_m - (self.origin.altitude_m or 0.0)
        return Pose.from_turn((0.0, 0.0, math.atan2(*(ahead_m - foot_m)[::-1])), (*foot_m, z_m))

    def place_at(self, time_s: float) -> tuple[Floats, float]:
        """The drone's position and yaw."""
        after = bisect.bisect(self.track, time_s, key=lambda row: row[0])
        times_s, *columns = zip(*self.track[max(after - 1, 0) : after + 1], strict=True)
        *position_m, yaw_rad = (float(np.interp(time_s, times_s, column)) for column in columns)
        return np.array(position_m), yaw_rad

    def picture_of(self, packet: VideoPacket) -> TruePicture | None:
        """Known by its bytes, and quick for a packet that has just arrived. None if it lost any on the way."""
        crc32 = zlib.crc32(packet.data)
        return next((picture for picture in reversed(self.pictures) if picture.crc32 == crc32), None)

    def poses(self) -> dict[str, Pose]:
        """`mission_from_camera` by frame name, for a client that received every picture of every stream."""
        return {str(index): picture.mission_from_camera for index, picture in enumerate(self.pictures)}

    def poses_of(self, packets: Iterable[VideoPacket]) -> dict[str, Pose]:
        """The same for the pictures that a client did receive, known by their bytes. Damaged ones are left out."""
        sent = {picture.crc32: picture.mission_from_camera for picture in self.pictures}
        return {str(packet.index): sent[crc32] for packet in packets if (crc32 := zlib.crc32(packet.data)) in sent}

    def save(self, path: Path) -> None:
        content = {"version": _VERSION, "scene": self.scene_name, "camera": asdict(self.camera)}
        content |= {name: getattr(self, name) for name in _PLAIN_FIELDS}
        content |= {"origin": asdict(self.origin), "pad_m": self.pad_m, "modes": self.modes}
        content |= {"faults": list(map(str, self.faults)), "pictures": list(map(_as_plain, self.pictures))}
        write_atomically(path, json.dumps(content).encode())

    @classmethod
    def load(cls, path: Path) -> Truth:
        content = json.loads(path.read_bytes())
        if content.get("version") != _VERSION or not content.keys() >= set(_PLAIN_FIELDS):
            raise BadInput(f"{path} is not a truth file of version {_VERSION}. Fly again with `meshpilot sim --truth`.")
        return cls(
            content["scene"],
            pictures=list(map(_from_plain, content["pictures"])),
            faults=tuple(map(parse_fault, content["faults"])),
            origin=Origin(**content["origin"]),
            pad_m=tuple(content["pad_m"]),
            modes=[ModeChange(*change) for change in content["modes"]],
            **{name: content[name] for name in _PLAIN_FIELDS},
        )

    @cached_property
    def _clearances_m(self) -> dict[int, float]:
        """By the length of the track."""
        return {}


def _as_plain(picture: TruePicture) -> dict[str, Any]:
    pose = picture.mission_from_camera.matrix.tolist()
    return vars(picture) | {"mission_from_camera": pose, "flaws": [flaw.name for flaw in picture.flaws]}


def _from_plain(plain: dict[str, Any]) -> TruePicture:
    pose = Pose.from_matrix(np.array(plain["mission_from_camera"]))
    flaws = Flaw(sum(Flaw[name].value for name in plain["flaws"]))
    person_m = plain["person_m"] and tuple(plain["person_m"])
    return replace(TruePicture(**plain), mission_from_camera=pose, flaws=flaws, person_m=person_m)
