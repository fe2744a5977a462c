"""Where the autopilot believes it is. Its level vectors are complex, north + i east, and headings run clockwise."""

import cmath
import math

import numpy as np

from app.sim.body.airframe import Airframe
from app.sim.body.motion import TICK_S, Sway
from app.sim.faults.misreadings import Misreadings
from app.sim.faults.schedule import Schedule
from app.sim.options import SimOptions
from app.sim.unit import flight_seed, random_stream

_FIRST_FIX_S = 2.0
_COMPASS_BIAS_RAD = math.radians(3)
_CARRIED_M = 3.0, 8.0  # From where it was switched on, which is the estimator's origin, to its pad.
_GLITCH_M, _GLITCH_MPS, _GLITCH_ERROR_M = 12.0, 1.5, 5.0
_DEAD_RECKONING_MPS = 0.3
# Standard deviations along x, y and z. The sky gives every receiver the same bias; each has its own wander.
_BIAS_M, _RTK_BIAS_M = (0.85, 0.85, 2.0), (0.01, 0.01, 0.02)
_WANDER_M, _RTK_WANDER_M = [0.65, 0.65, 0.3], [0.012, 0.012, 0.02]  # In z it is the barometer's, unless RTK gives z.
_STATED_M, _RTK_STATED_M = 1.5, 0.02


class Estimator:
    def __init__(self, airframe: Airframe, options: SimOptions, faults: Schedule, scene_seed: int, seed: int) -> None:
        self._airframe, self._faults, self._misreadings = airframe, faults, Misreadings(faults)
        self._earth = options.origin
        self._turn = cmath.rect(1, math.radians(options.origin.heading_deg))
        sky, rng = random_stream(flight_seed(scene_seed, options.flight), "sky"), random_stream(seed, "estimator")
        bias_x_m, bias_y_m, self._altitude_bias_m = sky.normal(0, _RTK_BIAS_M if options.rtk else _BIAS_M).tolist()
        self._bias_m = complex(bias_x_m, bias_y_m)
        self._wanders = Sway(rng, _RTK_WANDER_M if options.rtk else _WANDER_M, 0.001, 0.02).ticks()
        self._compass_rad = math.radians(options.origin.heading_deg) + _COMPASS_BIAS_RAD * rng.uniform(-1, 1)
        self._origin_m = airframe.level.place + cmath.rect(rng.uniform(*_CARRIED_M), rng.uniform(0, math.tau))
        self._origin_z_m = airframe.up.place + rng.uniform(0.5, 1.5)
        self._astray = cmath.rect(1, rng.uniform(0, math.tau))
        self._astray_m = 0.0
        self._fixed_s = -math.inf
        self.is_rtk = options.rtk
        self.has_fix = False
        self.has_origin = False
        self.place_m = 0j  # From the estimator's origin, as is the height.
        self.height_m = self.heading_rad = 0.0
        self.tick()

    @property
    def velocity_mps(self) -> complex:
        return self._airframe.level.rate.conjugate() * self._turn

    @property
    def climb_mps(self) -> float:
        return self._airframe.up.rate

    @property
    def unfixed_s(self) -> float:
        return self._airframe.time_s - self._fixed_s

    @property
    def stated_error_m(self) -> float:
        return _GLITCH_ERROR_M if "gps-glitch" in self._faults else _RTK_STATED_M if self.is_rtk else _STATED_M

    @property
    def error_m(self) -> list[float]:
        """Its place on the Earth less the true one, along the scene's axes."""
        level_m = self.in_scene(self.place_m) + self._origin_m - self._airframe.level.place
        up_m = self.height_m + self._origin_z_m + self._altitude_bias_m - self._airframe.up.place
        return [level_m.real, level_m.imag, up_m]

    def tick(self) -> None:
        airframe, faults = self._airframe, self._faults
        self.has_fix = airframe.time_s >= _FIRST_FIX_S and "gps-loss" not in faults
        if self.has_fix:
            self._fixed_s, self.has_origin = airframe.time_s, True
            short_m = _GLITCH_M * ("gps-glitch" in faults) - self._astray_m
            self._astray_m += math.copysign(min(abs(short_m), _GLITCH_MPS * TICK_S), short_m)
        elif airframe.motors_on:
            self._astray_m += _DEAD_RECKONING_MPS * TICK_S
        x_m, y_m, z_m = next(self._wanders)
        seen_m = airframe.level.place + self._bias_m + complex(x_m, y_m) + self._astray_m * self._astray
        self.place_m = (seen_m - self._origin_m).conjugate() * self._turn
        self.height_m = airframe.up.place + z_m - self._origin_z_m
        self.heading_rad = self._compass_rad + math.radians(self._misreadings.yaw_error_deg()) - airframe.yaw.place

    def in_scene(self, vector: complex) -> complex:
        return (vector / self._turn).conjugate()

    def to_earth(self, place_m: complex, height_m: float) -> tuple[int, int, int]:
        """Latitude and longitude in degrees x 10^7, and millimetres above the sea."""
        scene_m = self.in_scene(place_m) + self._origin_m
        longitude_deg, latitude_deg = self._earth.to_earth(np.array([[scene_m.real, scene_m.imag]]))[0].tolist()
        return round(1e7 * latitude_deg), round(1e7 * longitude_deg), round(1e3 * (height_m + self.origin_altitude_m))

    def from_earth(self, latitude_deg: float, longitude_deg: float) -> complex | None:
        """None if that is no place."""
        scene_m = complex(*self._earth.to_mission(np.array([[longitude_deg, latitude_deg]]))[0])
        return (scene_m - self._origin_m).conjugate() * self._turn if cmath.isfinite(scene_m) else None

    @property
    def origin_altitude_m(self) -> float:
        return (self._earth.altitude_m or 0.0) + self._origin_z_m + self._altitude_bias_m
