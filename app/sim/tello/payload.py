"""The rig's two LiDARs and its satellite receiver, which give their numbers with each set of pictures."""

import math
from dataclasses import dataclass, field

import numpy as np

from app.drones.rig_protocol import DOWN_REACH_M, UP_REACH_M, Sensed
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Vector3, vector3
from app.sim.body.airframe import Airframe
from app.sim.body.motion import Sway
from app.sim.faults.schedule import Schedule
from app.sim.scenes.scene import Scene
from app.sim.shot import Shot
from app.sim.unit import random_stream

READINGS_PER_S = 4
_SPREAD = math.tan(math.radians(20)) * np.array([-1, 0, 1])  # The paper's nine rays.
_LEVEL_PARTS = (_SPREAD[:, None] + 1j * _SPREAD).ravel()
_RANGE_NOISE_M = 0.015
_FIX_WANDER = [0.02, 0.02, 0.035, math.radians(0.5)]  # Of RTK with two antennas: x, y, z and yaw.
_FIX_NOISE = 0.008, 0.008, 0.015, math.radians(0.2)


@dataclass(frozen=True)
class RigShot(Shot):
    sensed: Sensed = field(kw_only=True)


class Payload:
    def __init__(self, airframe: Airframe, scene: Scene, faults: Schedule, seed: int) -> None:
        self._airframe, self._scene, self._faults = airframe, scene, faults
        self._rng = random_stream(seed, "payload")
        self._wander = Sway(self._rng, _FIX_WANDER, 0.01, 0.1)
        self._fix: tuple[Vector3, float] | None = None
        self._ranges_m: tuple[float | None, float | None] = None, None

    def complete(self, shot: Shot) -> RigShot:
        if self._fix is None or "fix-stuck" not in self._faults:
            error = self._wander.at(shot.time_s) + self._rng.normal(0, _FIX_NOISE)
            position_m, yaw_rad = self._airframe.position_m + error[:3], self._airframe.yaw.place + error[3]
            self._fix = vector3(position_m), float(wrap_rad(yaw_rad))
        if "lidar-off" in self._faults:
            self._ranges_m = None, None
        elif "lidar-stuck" not in self._faults:
            self._ranges_m = self._range_m(1.0, UP_REACH_M), self._range_m(-1.0, DOWN_REACH_M)
        return RigShot(**vars(shot), sensed=Sensed(shot.time_s, *self._fix, *self._ranges_m))

    def _range_m(self, up: float, reach_m: float) -> float | None:
        """The nearest return of any ray."""
        level = _LEVEL_PARTS * np.exp(1j * self._airframe.yaw.place)
        rays = np.column_stack([level.real, level.imag, np.full(len(level), up)]) / np.hypot(abs(level), 1)[:, None]
        least_m = min(self._hit_m(ray, reach_m) for ray in rays) + self._rng.normal(0, _RANGE_NOISE_M)
        return max(least_m, 0.0) if least_m <= reach_m else None

    def _hit_m(self, ray: Floats, reach_m: float) -> float:
        scene, position_m = self._scene, self._airframe.position_m
        sinking = float(scene.ground_m(ray) - ray[2])
        to_ground_m = float(position_m[2] - scene.ground_m(position_m)) / sinking if sinking > 0 else math.inf
        to_thing_m = scene.range_m(position_m, ray, reach_m)
        return to_ground_m if to_thing_m is None else min(to_thing_m, to_ground_m)
