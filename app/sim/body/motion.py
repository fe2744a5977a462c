"""The shapes of a Tello's movements in time."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats

TICK_S = 0.02
Route = Callable[[float], Floats]  # From the share done, 0 to 1, to the offset (x, y, z, yaw) from the start.


@dataclass(frozen=True)
class Glide:
    """Waits, speeds up smoothly, cruises, brakes smoothly and settles."""

    route: Route
    cruise_s: float  # How long the route would take at full speed throughout.
    ramp_s: float
    wait_s: float = 0.0
    settle_s: float = 0.0

    @property
    def duration_s(self) -> float:
        return self.wait_s + self.cruise_s + self.ramp_s + self.settle_s

    def offset(self, elapsed_s: float) -> Floats:
        moving_s = elapsed_s - self.wait_s
        return self.route((self._run_s(moving_s) - self._run_s(moving_s - self.cruise_s)) / self.cruise_s)

    def _run_s(self, time_s: float) -> float:
        """The integral of a speed that rises from 0 to 1 along a smoothstep."""
        share = min(max(time_s / self.ramp_s, 0.0), 1.0)
        return self.ramp_s * (share**3 - share**4 / 2) + max(time_s - self.ramp_s, 0.0)


def smoothstep(share: float) -> float:
    """0 up to 0, 1 from 1 on, and smooth between."""
    return 1.0 if share >= 1 else 0.0 if share <= 0 else share * share * (3 - 2 * share)


def straight(x_m: float = 0.0, y_m: float = 0.0, z_m: float = 0.0, yaw_rad: float = 0.0) -> Route:
    end = np.array([x_m, y_m, z_m, yaw_rad])
    return lambda share: share * end


@dataclass(frozen=True)
class Arc:
    """Part of a circle that starts at the origin."""

    centre_m: Floats
    quarter_on_m: Floats  # From the centre to the point a quarter turn along.
    sweep_rad: float

    @property
    def radius_m(self) -> float:
        return float(np.linalg.norm(self.centre_m))

    def __call__(self, share: float) -> Floats:
        angle_rad = share * self.sweep_rad
        return np.append(self.centre_m * (1 - math.cos(angle_rad)) + self.quarter_on_m * math.sin(angle_rad), 0.0)


def arc_through(via_m: Floats, end_m: Floats) -> Arc | None:
    """None if the origin and the two points lie on a line."""
    normal = np.cross(via_m, end_m)
    if normal @ normal < 1e-12:
        return None
    centre_m = np.cross(via_m @ via_m * end_m - end_m @ end_m * via_m, normal) / (2 * normal @ normal)
    quarter_on_m = np.cross(normal / np.linalg.norm(normal), -centre_m)
    sweep_rad = math.atan2((end_m - centre_m) @ quarter_on_m, (end_m - centre_m) @ -centre_m) % math.tau
    return Arc(centre_m, quarter_on_m, sweep_rad)


class Sway:
    """Smooth noise in time: a few sines for each channel, with the given standard deviations."""

    _SINES = 5
    _TICKS_AT_ONCE = 250

    def __init__(self, rng: np.random.Generator, sizes: list[float], slowest_hz: float, fastest_hz: float) -> None:
        shape = (len(sizes), self._SINES)
        self._rates = math.tau * np.exp(rng.uniform(math.log(slowest_hz), math.log(fastest_hz), shape))
        self._phases = rng.uniform(0, math.tau, shape)
        weights = 1 / self._rates
        self._sizes = np.array(sizes)[:, None] * math.sqrt(2) * weights / np.linalg.norm(weights, axis=1)[:, None]

    def at(self, time_s: float) -> Floats:
        return (self._sizes * np.sin(self._rates * time_s + self._phases)).sum(axis=1)

    def ticks(self) -> Iterator[list[float]]:
        """Its values tick by tick, worked out many at once."""
        for first in itertools.count(0, self._TICKS_AT_ONCE):
            times_s = TICK_S * np.arange(first, first + self._TICKS_AT_ONCE)[:, None, None]
            yield from (self._sizes * np.sin(self._rates * times_s + self._phases)).sum(axis=2).tolist()
