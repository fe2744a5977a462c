"""How rough the air is, judged by how badly the drone's motion can be foretold."""

import math

from app.flight.position.motion_fit import DRIFT, MotionFit, Roughness

_CALM = Roughness(shoves=0.025, veering=0.002)
_UNKNOWN_SHOVES = 0.07  # Calm has to be proved: a lull may last ten seconds.
_MOST_SHOVES = 0.16
_WOBBLE_M = 0.06  # Of a hover in still air, and of the poses.
_RISING, _FALLING = 0.2, 0.012  # The weight of each new reading.
_VEER_EVERY_S, _VEER_MEMORY = 2.0, 0.85


class Weather:
    def __init__(self, fit: MotionFit) -> None:
        self.roughness = _CALM._replace(shoves=_UNKNOWN_SHOVES)
        self._mark = fit

    def note_miss(self, miss_m: float, span_s: float) -> None:
        """The drone ended so far from where its sticks should have taken it."""
        known, new = self.roughness.shoves**2, min(max(miss_m**2 - _WOBBLE_M**2, 0) / (2 * span_s), _MOST_SHOVES**2)
        shoves = math.sqrt(known + (new - known) * (_RISING if new > known else _FALLING))
        self.roughness = self.roughness._replace(shoves=max(shoves, _CALM.shoves))

    def note_fit(self, fit: MotionFit) -> None:
        """A drift that keeps being corrected is one that changes."""
        if (span_s := fit.time_s - self._mark.time_s) >= _VEER_EVERY_S:
            change = math.dist(fit.state[DRIFT], self._mark.state[DRIFT]) ** 2 / (2 * span_s)
            veering = math.sqrt(_VEER_MEMORY * self.roughness.veering**2 + (1 - _VEER_MEMORY) * change)
            self.roughness, self._mark = self.roughness._replace(veering=max(veering, _CALM.veering)), fit

    def start_from(self, fit: MotionFit) -> None:
        self._mark = fit
