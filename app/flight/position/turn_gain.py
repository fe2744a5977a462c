"""Learns how fast this drone turns for its stick, from the yaw that it reports."""

import math

import numpy as np

_FIRST_SIGMA, _LEAST_SIGMA = 0.22, 0.015
_BOUNDS = (0.5, 1.6)
_READING_RAD = math.radians(0.6)  # Whole degrees, and the air's shaking.
_WANDER_RAD = math.radians(0.06)  # For each reading.
_TIMING_S = 0.15  # How wrong the stick's lag may be.


class TurnGain:
    """A Kalman filter on the gain, and on how far the reported yaw is ahead of the last reading."""

    def __init__(self) -> None:
        self._state = np.array([0.0, 1.0])
        self._covariance = np.diag([_READING_RAD**2, _FIRST_SIGMA**2])
        self._rate_radps = 0.0

    @property
    def value(self) -> float:
        return float(self._state[1])

    @property
    def sigma(self) -> float:
        return max(math.sqrt(self._covariance[1, 1]), _LEAST_SIGMA)

    def forget(self) -> None:
        self._covariance = np.diag([_READING_RAD**2, _FIRST_SIGMA**2])

    def learn(self, nominal_rad: float, reported_rad: float, rate_radps: float) -> None:
        """The turn between two readings, as a nominal drone would have made it and as this one did."""
        change_radps, self._rate_radps = rate_radps - self._rate_radps, rate_radps
        if abs(rate_radps) < 1e-3:
            self._state[0] = 0.0
            return
        step = np.array([[1.0, nominal_rad], [0.0, 1.0]])
        noise = np.diag([_WANDER_RAD**2 + (2 * _TIMING_S * change_radps) ** 2, 1e-6])
        state, covariance = step @ self._state - (reported_rad, 0.0), step @ self._covariance @ step.T + noise
        if state[0] ** 2 > 16 * (covariance[0, 0] + _READING_RAD**2):  # A lost command or a gust, not the gain.
            covariance[0, 0] += state[0] ** 2
        weights = covariance[0] / (covariance[0, 0] + _READING_RAD**2)
        self._state = state - weights * state[0]
        self._state[1] = min(max(self._state[1], _BOUNDS[0]), _BOUNDS[1])
        self._covariance = covariance - np.outer(weights, covariance[0])
