"""The flight model: where the drone really is, as its own position hold flies it."""

import cmath
import math
from enum import Enum, auto

import numpy as np

from app.geometry.arrays import Floats
from app.sim.body.air import Air
from app.sim.body.axis import BRAKE_LAG_S, Axis
from app.sim.body.motion import TICK_S, Glide, Route, Sway, smoothstep, straight
from app.sim.faults.schedule import Schedule
from app.sim.scenes.scene import Scene
from app.sim.unit import Unit, random_stream

GRAVITY_MPS2 = 9.81
_TURN_RATE_RADPS = math.radians(57)
_STICK_RATES = 0.013, 0.013, 0.01, math.radians(0.55)  # For each unit: forward, left, up, anticlockwise.
_LEAN_LAG_S = 0.12
_MOVE_SCATTER = 0.015  # Of the move's length.
_TURN_SCATTER_RAD = math.radians(0.5)
_STRIKE_MPS = 0.1


class Phase(Enum):
    GROUNDED = auto()
    TAKING_OFF = auto()
    HOVERING = auto()  # The sticks act only here.
    MOVING = auto()
    LANDING = auto()
    FALLING = auto()


class Airframe:
    """In the mission frame, in metres and radians. Level vectors are complex: x + iy, or forward + i left."""

    _DRAG_PER_S = 0.5
    _REST_HEIGHT_M = 0.03

    def __init__(self, unit: Unit, scene: Scene, faults: Schedule, seed: int) -> None:
        self._unit, self._scene, self._faults = unit, scene, faults
        self._rng = random_stream(seed, "airframe")
        wobble_m, drift_mps = unit.wobble_m, unit.drift_mps
        self._wobbles = Sway(self._rng, [wobble_m, wobble_m, wobble_m / 2, math.radians(0.3)], 0.1, 0.7).ticks()
        self._drifts = Sway(self._rng, [drift_mps, drift_mps, drift_mps / 5], 0.004, 0.03).ticks()
        self._glide: Glide | None = None
        self._glide_s = 0.0
        self._stick_rates = [0.0] * 4
        self._perch_m = 0.0  # How far above the ground the thing is that it stands on, or comes down on.
        self.air = Air(faults, seed)
        self.level: Axis[complex] = Axis(unit.start_m, unit.stick_lags_s[0])
        self.up: Axis[float] = Axis(self._ground_m() + self._REST_HEIGHT_M, unit.stick_lags_s[1])
        self.yaw: Axis[float] = Axis(unit.start_yaw_rad, unit.stick_lags_s[2])
        self.time_s = 0.0
        self.phase = Phase.GROUNDED
        self.motors_on = False
        self.freedom = 0.0  # How much the air can push the drone about: 0 on the floor, 1 from half a metre up.
        self.lean_rad = 0j  # Nose down + i left side down.
        self.drag_mps2 = 0j  # In the body's frame, along its motion through the air.
        self.was_dropped = self.struck_ground = False

    @property
    def position_m(self) -> Floats:
        return np.array([self.level.place.real, self.level.place.imag, self.up.place])

    @property
    def busy(self) -> bool:
        return self._glide is not None

    def take_off(self) -> None:
        climb = straight(z_m=self._unit.hover_height_m - self._REST_HEIGHT_M)
        self._start(Phase.TAKING_OFF, Glide(climb, cruise_s=1.8, ramp_s=1.2, wait_s=1.5, settle_s=1.5))

    def land(self) -> None:
        """Takes 3.5 s from the take-off height, and longer from higher up."""
        drop_m = max(self.up.held - self._find_floor_m() - self._REST_HEIGHT_M, 0.01)
        self._start(Phase.LANDING, Glide(straight(z_m=-drop_m), drop_m / 0.5, ramp_s=1.0, wait_s=0.2, settle_s=0.75))

    def move(self, route: Route, length_m: float, speed_mps: float) -> None:
        """Flies a route given in the body frame, and misses its end by a few percent."""
        cos, sin = math.cos(self.yaw.place), math.sin(self.yaw.place)
        turn = np.array([[cos, -sin, 0.0, 0.0], [sin, cos, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]])
        mission_from_body = self._unit.move_gain * self._share_flown() * turn
        miss = self._rng.normal(size=4) * (0.005 + _MOVE_SCATTER * length_m) * (1.0, 1.0, 0.4, 0.0)
        cruise_s = length_m / speed_mps
        glide = Glide(lambda share: mission_from_body @ route(share) + share * miss, cruise_s, 1.0, 0.1, 0.1)
        self._start(Phase.MOVING, glide)

    def turn(self, angle_rad: float) -> None:
        turned_rad = angle_rad * self._unit.turn_gain * self._share_flown() + self._rng.normal() * _TURN_SCATTER_RAD
        self._start(Phase.MOVING, Glide(straight(yaw_rad=turned_rad), abs(angle_rad) / _TURN_RATE_RADPS, ramp_s=0.3))

    def set_sticks(self, *sticks: int) -> None:
        """Forward, left, up and anticlockwise, each -100 to 100. They hold until the next, or any other motion."""
        if self.phase is Phase.HOVERING:
            extreme = 0.6 if "sticks-weak" in self._faults else 1.4 if "sticks-strong" in self._faults else None
            gains = self._unit.stick_gains if extreme is None else (extreme,) * 4
            self._stick_rates = [math.prod(factors) for factors in zip(sticks, _STICK_RATES, gains, strict=True)]
            if any(sticks[:2]):
                self._faults.note_stick_deflected()

    def stop(self) -> None:
        self._start(Phase.HOVERING, None)

    def cut_motors(self) -> None:
        if self.motors_on:
            self.was_dropped |= self.up.held - self._find_floor_m() > 2 * self._REST_HEIGHT_M
            self._start(Phase.FALLING, None)

    def tick(self) -> None:
        self.time_s += TICK_S
        if self.phase is Phase.GROUNDED:
            return
        lowest_m = self._ground_m() + self._perch_m + self._REST_HEIGHT_M
        self.freedom = smoothstep((self.up.held - lowest_m) / 0.5)
        if self.phase is Phase.FALLING:
            self._fall()
        else:
            self._fly(lowest_m)
        if self.up.held <= lowest_m:
            self._touch(lowest_m)
        self._wobble()
        if self._glide is not None and self._glide_s >= self._glide.duration_s:
            self._start(Phase.GROUNDED if self.phase is Phase.LANDING else Phase.HOVERING, None)
        if self.phase is Phase.GROUNDED:
            self._come_to_rest()

    def _share_flown(self) -> float:
        return 0.5 if "replies-wrong" in self._faults else 1.06 if "move-error" in self._faults else 1.0

    def _ground_m(self) -> float:
        rise_x, rise_y = self._scene.slope
        return rise_x * self.level.held.real + rise_y * self.level.held.imag

    def _find_floor_m(self) -> float:
        floor_m = self._scene.floor_m(self.position_m)
        self._perch_m = floor_m - float(self._scene.ground_m(self.position_m))
        return floor_m

    def _start(self, phase: Phase, glide: Glide | None) -> None:
        for axis in (self.level, self.up, self.yaw):
            axis.let_go()
        self.phase, self._glide, self._glide_s, self._stick_rates = phase, glide, 0.0, [0.0] * 4
        self.motors_on = phase not in (Phase.GROUNDED, Phase.FALLING)

    def _fly(self, lowest_m: float) -> None:
        forward_mps, left_mps, up_mps, yaw_radps = self._stick_rates
        if self._glide is not None:
            self._glide_s += TICK_S
            x_m, y_m, z_m, yaw_rad = self._glide.offset(self._glide_s).tolist()
            self.level.glide_to(complex(x_m, y_m))
            self.up.glide_to(z_m)
            self.yaw.glide_to(yaw_rad)
        else:
            self._perch_m = 0.0
            self.level.steer(complex(forward_mps, left_mps) * cmath.rect(1, self.yaw.place))
            self.up.steer(up_mps)
            self.yaw.steer(yaw_radps)
        push_mps = self.air.push_mps(under_way=self.phase is Phase.MOVING or bool(forward_mps or left_mps))
        drift_x, drift_y, drift_z = next(self._drifts)
        self.level.advance(self.freedom * (push_mps + complex(drift_x, drift_y)))
        self.up.advance(self.freedom * drift_z)
        self.yaw.advance(0.0)
        if self.phase is Phase.LANDING and self._glide is not None:
            # Coasting and drift must not leave the drone in the air when its motors stop.
            left_m = self.up.glided - float(self._glide.route(1.0)[2])
            self.up.held += (lowest_m + left_m - self.up.held) * TICK_S / BRAKE_LAG_S

    def _fall(self) -> None:
        self.up.coast_rate -= GRAVITY_MPS2 * TICK_S
        self.up.held += self.up.coast_rate * TICK_S
        self.level.held += self.level.coast_rate * TICK_S

    def _touch(self, lowest_m: float) -> None:
        self.up.held = lowest_m
        if self.phase is Phase.FALLING:
            self.phase = Phase.GROUNDED
        elif self.phase in (Phase.HOVERING, Phase.MOVING):
            self.struck_ground |= math.hypot(abs(self.level.rate), self.up.rate) > _STRIKE_MPS

    def _wobble(self) -> None:
        before_mps, freedom = self.level.rate, self.freedom
        x_m, y_m, z_m, yaw_rad = next(self._wobbles)
        self.level.wobble(freedom * complex(x_m, y_m))
        self.up.wobble(freedom * z_m)
        self.yaw.wobble(freedom * yaw_rad)
        body_from_mission = cmath.rect(1, -self.yaw.place)
        self.drag_mps2 = self._DRAG_PER_S * (self.level.rate - freedom * self.air.wind_mps) * body_from_mission
        push = ((self.level.rate - before_mps) / TICK_S * body_from_mission + self.drag_mps2) / GRAVITY_MPS2
        self.lean_rad += (complex(math.atan(push.real), math.atan(push.imag)) - self.lean_rad) * TICK_S / _LEAN_LAG_S

    def _come_to_rest(self) -> None:
        for axis in (self.level, self.up, self.yaw):
            axis.halt()
        self.lean_rad, self.drag_mps2, self.freedom = 0j, 0j, 0.0
