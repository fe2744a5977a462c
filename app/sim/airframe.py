"""The flight model: where the drone really is, as its own position hold flies it."""

import math
from enum import Enum, auto

import numpy as np
from scipy.spatial.transform import Rotation

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, level_camera
from app.sim.motion import Glide, Route, Sway, straight
from app.sim.scenes.scene import Scene
from app.sim.unit import Unit, random_stream

TICK_S = 0.02
GRAVITY_MPS2 = 9.81
REST_HEIGHT_M = 0.03
_TURN_RATE_RADPS = math.radians(57)
_STICK_GAINS = np.array([0.013, 0.013, 0.01, math.radians(0.55)])  # For each unit: forward, left, up, anticlockwise.
_STICK_LAGS_S = np.array([1.0, 1.0, 0.5, 0.3])
_BRAKE_LAG_S = 0.3
_LEAN_LAG_S = 0.12
DRAG_PER_S = 0.5
_LEAN_IN_PICTURE = 0.25  # What electronic stabilisation leaves.
_MOVE_SCATTER = 0.015  # Of the move's length.
_TURN_SCATTER_RAD = math.radians(0.5)
_LENS_AHEAD_M = 0.035


class Phase(Enum):
    GROUNDED = auto()
    TAKING_OFF = auto()
    HOVERING = auto()  # The sticks act only here.
    MOVING = auto()
    LANDING = auto()
    FALLING = auto()


class Airframe:
    """Vectors of four are (x, y, z, yaw) in the mission frame, in metres and radians."""

    def __init__(self, unit: Unit, scene: Scene, seed: int) -> None:
        self._unit, self._scene = unit, scene
        self._rng = random_stream(seed, "airframe")
        wobble_m, drift_mps = unit.wobble_m, unit.drift_mps
        self._wobble = Sway(self._rng, [wobble_m, wobble_m, wobble_m / 2, math.radians(0.3)], 0.1, 0.7)
        self._drift = Sway(self._rng, [drift_mps, drift_mps, drift_mps / 5, 0.0], 0.004, 0.03)
        self._shake = Sway(self._rng, [math.radians(0.08)] * 2, 1.0, 5.0)
        self._held = np.array([0.0, 0.0, REST_HEIGHT_M, 0.0])
        self._stick_rates, self._coast_rates, self._glide_rates = np.zeros((3, 4))
        self._glide: Glide | None = None
        self._glide_s = 0.0
        self._glided: Floats = np.zeros(4)
        self._floor_m = 0.0
        self.time_s = 0.0
        self.phase = Phase.GROUNDED
        self.sticks = np.zeros(4)  # Forward, left, up, anticlockwise; each -100 to 100.
        self.place = self._held.copy()
        self.rates = np.zeros(4)
        self.lean_rad: Floats = np.zeros(2)  # Nose down, left side down.

    @property
    def position_m(self) -> Floats:
        return self.place[:3]

    @property
    def yaw_rad(self) -> float:
        return float(self.place[3])

    @property
    def motors_on(self) -> bool:
        return self.phase not in (Phase.GROUNDED, Phase.FALLING)

    @property
    def busy(self) -> bool:
        return self._glide is not None

    def mission_from_camera(self) -> Pose:
        pitch_rad, roll_rad = _LEAN_IN_PICTURE * self.lean_rad + self._freedom() * self._shake.at(self.time_s)
        lens_m = self.position_m + _LENS_AHEAD_M * np.array([math.cos(self.yaw_rad), math.sin(self.yaw_rad), 0.0])
        level = level_camera(lens_m, self.yaw_rad, self._unit.tilt_down_rad + pitch_rad)
        return level @ Pose(Rotation.from_rotvec([0.0, 0.0, -roll_rad]).as_matrix(), np.zeros(3))

    def in_body(self, vector: Floats) -> Floats:
        return _turn_matrix(-self.yaw_rad) @ vector

    def take_off(self) -> None:
        climb = straight(z_m=self._unit.hover_height_m - REST_HEIGHT_M)
        self._start(Phase.TAKING_OFF, Glide(climb, cruise_s=1.8, ramp_s=1.2, wait_s=1.5, settle_s=1.5))

    def land(self) -> None:
        """Takes 3.5 s from the take-off height, and longer from higher up."""
        self._floor_m = self._scene.floor_m(self.position_m)
        drop_m = max(self._held[2] - self._floor_m - REST_HEIGHT_M, 0.01)
        self._start(Phase.LANDING, Glide(straight(z_m=-drop_m), drop_m / 0.5, ramp_s=1.0, wait_s=0.2, settle_s=0.75))

    def move(self, route: Route, length_m: float, speed_mps: float) -> None:
        """Flies a route given in the body frame, and misses its end by a few percent."""
        mission_from_body = self._unit.move_gain * _turn_matrix(self.yaw_rad)
        miss = self._rng.normal(size=4) * (0.005 + _MOVE_SCATTER * length_m) * (1.0, 1.0, 0.4, 0.0)
        cruise_s = length_m / speed_mps
        glide = Glide(lambda share: mission_from_body @ route(share) + share * miss, cruise_s, 1.0, 0.1, 0.1)
        self._start(Phase.MOVING, glide)

    def turn(self, angle_rad: float) -> None:
        turned_rad = angle_rad * self._unit.turn_gain + self._rng.normal() * _TURN_SCATTER_RAD
        self._start(Phase.MOVING, Glide(straight(yaw_rad=turned_rad), abs(angle_rad) / _TURN_RATE_RADPS, ramp_s=0.3))

    def stop(self) -> None:
        self._start(Phase.HOVERING, None)

    def cut_motors(self) -> None:
        if self.motors_on:
            self._start(Phase.FALLING, None)
            self._floor_m = self._scene.floor_m(self.position_m)

    def tick(self) -> None:
        self.time_s += TICK_S
        if self.phase is Phase.GROUNDED:
            return
        if self.phase is Phase.FALLING:
            self._fall()
        else:
            self._fly()
        self._held[2] = max(self._held[2], self._floor_m + REST_HEIGHT_M)
        place = self._held + self._freedom() * self._wobble.at(self.time_s)
        rates = (place - self.place) / TICK_S
        self._lean_into((rates - self.rates) / TICK_S + DRAG_PER_S * rates)
        self.place, self.rates = place, rates
        if self._glide is not None and self._glide_s >= self._glide.duration_s:
            self._glide = None
            self.phase = Phase.GROUNDED if self.phase is Phase.LANDING else Phase.HOVERING
        if self.phase is Phase.GROUNDED:
            self._come_to_rest()

    def _start(self, phase: Phase, glide: Glide | None) -> None:
        """Whatever speed the drone has is braked away while the new motion begins."""
        self._coast_rates = self._coast_rates + self._glide_rates + self._stick_rates
        self._stick_rates, self._glide_rates, self._glided, self.sticks = np.zeros((4, 4))
        self.phase, self._glide, self._glide_s = phase, glide, 0.0

    def _fly(self) -> None:
        if self._glide is not None:
            self._glide_s += TICK_S
            glided = self._glide.offset(self._glide_s)
            self._glide_rates, self._glided = (glided - self._glided) / TICK_S, glided
        else:
            self._floor_m = 0.0
            wanted = _turn_matrix(self.yaw_rad) @ (self.sticks * _STICK_GAINS * self._unit.stick_gain)
            self._stick_rates = self._stick_rates + (wanted - self._stick_rates) * TICK_S / _STICK_LAGS_S
        self._coast_rates = self._coast_rates * (1 - TICK_S / _BRAKE_LAG_S)
        drift = self._freedom() * self._drift.at(self.time_s)
        self._held += (self._glide_rates + self._stick_rates + self._coast_rates + drift) * TICK_S
        if self.phase is Phase.LANDING and self._glide is not None:
            self._stay_on_the_way_down(self._glide)

    def _stay_on_the_way_down(self, descent: Glide) -> None:
        """Coasting and drift must not leave the drone in the air when its motors stop."""
        left_m = self._glided[2] - descent.route(1.0)[2]
        self._held[2] += (self._floor_m + REST_HEIGHT_M + left_m - self._held[2]) * TICK_S / _BRAKE_LAG_S

    def _fall(self) -> None:
        self._coast_rates = self._coast_rates - (0.0, 0.0, GRAVITY_MPS2 * TICK_S, 0.0)
        self._held += self._coast_rates * TICK_S
        if self._held[2] <= self._floor_m + REST_HEIGHT_M:
            self.phase = Phase.GROUNDED

    def _come_to_rest(self) -> None:
        self._stick_rates, self._coast_rates, self._glide_rates, self.rates = np.zeros((4, 4))
        self.lean_rad = np.zeros(2)

    def _lean_into(self, push: Floats) -> None:
        wanted_rad = np.arctan(self.in_body(push)[:2] / GRAVITY_MPS2)
        self.lean_rad = self.lean_rad + (wanted_rad - self.lean_rad) * TICK_S / _LEAN_LAG_S

    def _freedom(self) -> float:
        """How much the air can push the drone about: 0 on the floor, 1 from half a metre up."""
        share = min(max((self._held[2] - self._floor_m - REST_HEIGHT_M) / 0.5, 0.0), 1.0)
        return share * share * (3 - 2 * share)


def _turn_matrix(yaw_rad: float) -> Floats:
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([[cos, -sin, 0.0, 0.0], [sin, cos, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]])
