"""Follows how late the video is, from the turns and climbs that both it and the telemetry show."""

import math
from collections import deque

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.slam.metric.telemetry_log import LAGS_S, Signal, TelemetryLog

_WINDOW_S, _EVERY_S = 5.0, 0.5
_BREAK_S = 0.35  # After such a gap the lag may be another.
_FEWEST_FRAMES = 12
_YAW_NOISE_RAD, _RANGE_NOISE_M = math.radians(0.6), 0.03  # A misfit smaller than this tells nothing more.
# If even the best lag fits so badly, the reading or the video is wrong, or the ground is rough.
_YAW_UNRELATED_RAD, _RANGE_UNRELATED_M = math.radians(2.5), 0.035
# Evidence is a sum of log misfit ratios. A new lag needs this much, and more the further it lies from the present one.
_DECIDING, _PER_SECOND, _ANY_JUMP = 0.3, 3.0, 2.5
_FORGETTING, _FIRMEST = 0.8, 6.0  # So that old evidence soon gives way.


class VideoLag:
    """A steady turn fits every lag alike, so each window adds only as much evidence as it holds."""

    def __init__(self, log: TelemetryLog, lag_s: float) -> None:
        self._log, self.lag_s = log, lag_s
        self._seen: deque[tuple[float, float, float]] = deque()
        self._against = np.zeros(len(LAGS_S))
        self._next_s = -math.inf

    def add(self, received_s: float, yaw_rad: float, height_m: float) -> None:
        if self._seen and received_s - self._seen[-1][0] > _BREAK_S:
            self._seen.clear()
            self._against /= _FIRMEST
        if self._seen:
            yaw_rad = self._seen[-1][1] + wrap_rad(yaw_rad - self._seen[-1][1])
        self._seen.append((received_s, yaw_rad, height_m))
        while self._seen[0][0] < received_s - _WINDOW_S:
            self._seen.popleft()
        if received_s >= self._next_s and len(self._seen) >= _FEWEST_FRAMES:
            self._next_s = received_s + _EVERY_S
            self._refit()

    def forget_frames(self) -> None:
        """For when the map has moved under them."""
        self._seen.clear()

    def _refit(self) -> None:
        received_s, yaws_rad, heights_m = np.array(self._seen).T
        against = _FORGETTING * self._against
        against += _evidence(self._log.yaw_rad, received_s, yaws_rad, _YAW_NOISE_RAD, _YAW_UNRELATED_RAD)
        climbs_m = self._log.climb_m if self._log.has_gps else self._log.range_m
        against += _evidence(climbs_m, received_s, heights_m, _RANGE_NOISE_M, _RANGE_UNRELATED_M)
        self._against = np.minimum(against - against.min(), _FIRMEST)
        costs = self._against + np.minimum(_PER_SECOND * np.abs(LAGS_S - self.lag_s), _ANY_JUMP)
        if np.interp(self.lag_s, LAGS_S, costs) > costs.min() + _DECIDING:
            self.lag_s = float(LAGS_S[costs.argmin()])


def _evidence(signal: Signal, received_s: Floats, seen: Floats, noise: float, unrelated: float) -> Floats:
    """Against each lag. A steady drift between the two is allowed for: a gyro has one, and so does a slope."""
    gaps = signal.at(received_s - LAGS_S[:, None]) - seen
    known = ~np.isnan(gaps).any(axis=0)
    if known.sum() < _FEWEST_FRAMES:
        return np.zeros(len(LAGS_S))
    terms = np.column_stack([np.ones(known.sum()), received_s[known] - received_s[0]])
    left = gaps[:, known].T - terms @ np.linalg.lstsq(terms, gaps[:, known].T)[0]
    misfits = np.mean(left**2, axis=0) / noise**2
    if misfits.min() > (unrelated / noise) ** 2:
        return np.zeros(len(LAGS_S))
    return np.log((1 + misfits) / (1 + misfits.min()))
