"""What pushes a drone off its place: wind, and a position hold that slips. Level vectors are complex: x + iy."""

import cmath
import math

from app.sim.body.motion import TICK_S
from app.sim.faults.schedule import Schedule
from app.sim.unit import quick_stream

_BREEZE_MPS = 2.0
_GUST_PEAKS_MPS, _GUST_LENGTHS_S, _LULLS_S = (2.5, 4.0), (2.0, 3.5), (4.0, 11.0)
_GUST_VEER_RAD = 0.7
# Shares of the wind's speed.
_SLIP_IN_HOLD = 0.0075  # The drone does not notice this.
_PUSH_UNDER_WAY = 0.03
_SHOVE_OF_GUST = 0.08  # Position hold wins this back.
_RECOVERY_S = 1.5
_SLIPS_MPS = {"drift": 0.04, "no-imu": 0.04, "dark": 0.04, "long-grass": 0.01}


class Air:
    def __init__(self, faults: Schedule, seed: int, steady_mps: float = 0.0) -> None:
        self._faults, self._between = faults, quick_stream(seed, "air").uniform
        self._downwind, self._slip_way = (cmath.rect(1, self._between(0, math.tau)) for _ in range(2))
        self._gust_peak_mps, self._gust_start_s, self._gust_length_s, self._next_gust_s = 0j, 0.0, 1.0, 0.0
        self._slips_mps = {name: slip_mps for name, slip_mps in _SLIPS_MPS.items() if faults.includes(name)}
        self._steady_mps, self._shoved_m = steady_mps, 0j
        self.wind_mps = 0j
        self.unseen_mps = 0j  # The part of the push that odometry misses.

    def push_mps(self, under_way: bool) -> complex:
        """Moves on by one tick."""
        faults = self._faults
        gust_mps = self._gust_mps(faults.now_s) if "gusts" in faults else 0j
        self.wind_mps = gust_mps + (self._steady_mps + _BREEZE_MPS * ("breeze" in faults)) * self._downwind
        self.unseen_mps = _SLIP_IN_HOLD * self.wind_mps
        if self._slips_mps:
            slips_mps = [slip_mps for name, slip_mps in self._slips_mps.items() if name in faults]
            self.unseen_mps += self._slip_way * max(slips_mps, default=0.0)
        shove_mps = _SHOVE_OF_GUST * gust_mps - self._shoved_m / _RECOVERY_S
        self._shoved_m += shove_mps * TICK_S
        return self.unseen_mps + shove_mps + under_way * _PUSH_UNDER_WAY * self.wind_mps

    def _gust_mps(self, now_s: float) -> complex:
        between = self._between
        if now_s >= self._next_gust_s:
            veer = cmath.rect(between(*_GUST_PEAKS_MPS), between(-_GUST_VEER_RAD, _GUST_VEER_RAD))
            self._gust_peak_mps, self._gust_start_s = veer * self._downwind, now_s
            self._gust_length_s = between(*_GUST_LENGTHS_S)
            self._next_gust_s = now_s + self._gust_length_s + between(*_LULLS_S)
        share = min((now_s - self._gust_start_s) / self._gust_length_s, 1.0)
        return self._gust_peak_mps * math.sin(math.pi * share) ** 2
