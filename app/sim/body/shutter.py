"""When the camera takes a picture, what it faces, and the faults that arise before the encoder."""

import math
from dataclasses import replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, wrap_rad
from app.sim.body.airframe import Airframe
from app.sim.body.motion import TICK_S, Sway, smoothstep
from app.sim.faults.schedule import Schedule
from app.sim.shot import NEAR_DEPTH_M, Flaw, Shot, Stride
from app.sim.unit import Unit, random_stream

_LEAN_IN_PICTURE = 0.25  # What electronic stabilisation leaves.
_LENS_AHEAD_M = 0.035
_SLOW_INTERVAL_S = 0.5
_PICTURES_BEFORE_STALL = 21
_ASKEW_RATE_RADPS, _MOST_ASKEW_RAD = math.radians(5), math.radians(20)
_DUSK_LIGHT = 0.03
_FULL_GLARE_RAD, _NO_GLARE_RAD = math.radians(15), math.radians(55)  # Between the heading and the sun.
_GLARED_FROM = 0.25

Gaze = tuple[float, ...]  # The lens's x, y and z, then its yaw, its tilt down, and its roll with the left side down.


class Shutter:
    def __init__(self, airframe: Airframe, unit: Unit, faults: Schedule, fps: float, seed: int) -> None:
        self._airframe, self._unit, self._faults, self._fps = airframe, unit, faults, fps
        self._shakes = Sway(random_stream(seed, "shake"), [math.radians(0.08)] * 2, 1.0, 5.0).ticks()
        self._shake_rad = [0.0, 0.0]
        self._before: Gaze | None = None
        self._next_s, self._last_s = 0.0, -math.inf
        self._frozen: Shot | None = None
        self._sun_bearing_rad: float | None = None
        self._stalled_stream: int | None = None
        self._until_stall = _PICTURES_BEFORE_STALL
        self.stream = -1

    def start_stream(self) -> None:
        self.stream, self._next_s, self._before = self.stream + 1, self._airframe.time_s, self._gaze()

    def tick(self, person: Stride | None) -> Shot | None:
        """While streaming: the picture that falls between the last tick and this one, if any."""
        self._shake_rad = next(self._shakes)
        now_s, time_s, before = self._airframe.time_s, self._next_s, self._before
        if time_s >= now_s + TICK_S:
            return None
        after = self._before = self._gaze()
        if time_s >= now_s:
            return None
        self._next_s += 1 / self._fps
        if self._is_skipped(time_s):
            return None
        self._last_s = time_s
        shot = self._expose(before or after, after, time_s, person)
        if "video-stuck" not in self._faults:
            self._frozen = None
            return shot
        self._frozen = self._frozen or replace(shot, flaws=shot.flaws | Flaw.FROZEN, frozen_s=time_s)
        return replace(self._frozen, stream=self.stream, time_s=time_s)

    def _gaze(self) -> Gaze:
        airframe = self._airframe
        place_m, yaw_rad, (pan_rad, lean_rad) = airframe.level.place, airframe.yaw.place, self._aim_rad()
        return (
            place_m.real + _LENS_AHEAD_M * math.cos(yaw_rad),
            place_m.imag + _LENS_AHEAD_M * math.sin(yaw_rad),
            airframe.up.place,
            yaw_rad + pan_rad,
            self._unit.tilt_down_rad + lean_rad.real,
            lean_rad.imag,
        )

    def _aim_rad(self) -> tuple[float, complex]:
        """How far the camera is turned to the left of the nose, and its tilt + i roll."""
        airframe = self._airframe
        return 0.0, _LEAN_IN_PICTURE * airframe.lean_rad + airframe.freedom * complex(*self._shake_rad)

    def _depth_m(self, gaze: Gaze) -> float:
        return NEAR_DEPTH_M

    def _is_skipped(self, time_s: float) -> bool:
        faults = self._faults
        if "video-stall" in faults and self._stalled_stream in (None, self.stream):
            self._stalled_stream, self._until_stall = self.stream, self._until_stall - 1
            if self._until_stall < 0:
                return True
        return "video-off" in faults or ("video-slow" in faults and time_s - self._last_s < _SLOW_INTERVAL_S - 1e-6)

    def _expose(self, before: Gaze, after: Gaze, time_s: float, person: Stride | None) -> Shot:
        faults, flaws = self._faults, Flaw.NONE
        rates = [(end - start) / TICK_S for start, end in zip(before, after, strict=True)]
        ago_s = self._airframe.time_s - time_s
        *position_m, yaw_rad, tilt_rad, roll_rad = (end - rate * ago_s for end, rate in zip(after, rates, strict=True))
        if (askew_s := faults.age_s("video-wrong", faults.now_s)) is not None:
            yaw_rad, flaws = yaw_rad + min(_ASKEW_RATE_RADPS * askew_s, _MOST_ASKEW_RAD), Flaw.ASKEW
        if (light := 0.0 if "black-frames" in faults else _DUSK_LIGHT if "dark" in faults else 1.0) < 1:
            flaws |= Flaw.DARK
        if (glare := self._glare(yaw_rad)) > _GLARED_FROM:
            flaws |= Flaw.GLARED
        pose = Pose(_rotation(yaw_rad, tilt_rad, roll_rad), np.array(position_m))
        velocity = np.array([rates[:3], (0.0, 0.0, rates[3])]) @ pose.rotation
        velocity[1] -= (rates[4], 0.0, rates[5])
        sun_rad, depth_m = self._sun_bearing_rad or 0.0, self._depth_m(after)
        return Shot(self.stream, time_s, pose, velocity.ravel(), flaws, light, glare, sun_rad, person, depth_m=depth_m)

    def _glare(self, yaw_rad: float) -> float:
        """A low sun comes out where the camera faces at that moment, and stays there."""
        if "glare" not in self._faults:
            self._sun_bearing_rad = None
            return 0.0
        if self._sun_bearing_rad is None:
            self._sun_bearing_rad = yaw_rad
        off_rad = abs(wrap_rad(yaw_rad - self._sun_bearing_rad))
        return smoothstep((_NO_GLARE_RAD - off_rad) / (_NO_GLARE_RAD - _FULL_GLARE_RAD))


def _rotation(yaw_rad: float, tilt_down_rad: float, roll_rad: float) -> Floats:
    """That of `level_camera`, then rolled; written out, as it is needed for every picture."""
    cos, sin, level, dip = math.cos(yaw_rad), math.sin(yaw_rad), math.cos(tilt_down_rad), math.sin(tilt_down_rad)
    upright, over = math.cos(roll_rad), math.sin(roll_rad)
    right, down, forward = (sin, -cos, 0.0), (-dip * cos, -dip * sin, -level), (level * cos, level * sin, -dip)
    rows = zip(right, down, forward, strict=True)
    return np.array([(upright * x - over * y, over * x + upright * y, z) for x, y, z in rows])
