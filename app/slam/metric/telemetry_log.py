"""The drone's own readings, and how late the video is against them."""

from bisect import bisect
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Telemetry

LAGS_S = np.arange(0.0, 3.2, 0.02)
_LONGEST_GAP_S = 0.5


class Signal:
    """One reading over time."""

    def __init__(self) -> None:
        self._samples = np.empty((1024, 2))
        self._count = 0

    def add(self, stamp_s: float, value: float) -> None:
        if self._count == len(self._samples):
            self._samples = np.concatenate([self._samples, self._samples])
        self._samples[self._count] = stamp_s, value
        self._count += 1

    def between(self, start_s: float, end_s: float) -> Floats:
        times, values = self._samples[: self._count].T
        return values[np.searchsorted(times, start_s) : np.searchsorted(times, end_s)]

    def at(self, stamps_s: Floats) -> Floats:
        """NaN where no reading is near in time."""
        times, values = self._samples[: self._count].T
        if not self._count:
            return np.full(np.shape(stamps_s), np.nan)
        after = np.searchsorted(times, stamps_s).clip(0, self._count - 1)
        gaps = np.maximum(np.abs(times[after] - stamps_s), np.abs(times[np.maximum(after - 1, 0)] - stamps_s))
        return np.where(gaps < _LONGEST_GAP_S, np.interp(stamps_s, times, values), np.nan)


class TelemetryLog:
    def __init__(self) -> None:
        self.range_m, self.height_m, self.yaw_rad = Signal(), Signal(), Signal()
        self._unwrapped_yaw_rad = 0.0
        self.climb_m = Signal()  # This and the rest are kept only of a drone with GPS.
        self._readings: list[Telemetry] = []
        self._flown_m = Signal(), Signal(), self.climb_m
        self._sum_m = np.zeros(3)

    def add(self, telemetry: Telemetry) -> None:
        self._unwrapped_yaw_rad += wrap_rad(telemetry.yaw_rad - self._unwrapped_yaw_rad)
        self.yaw_rad.add(telemetry.stamp_s, self._unwrapped_yaw_rad)
        self.height_m.add(telemetry.stamp_s, telemetry.height_m)
        if telemetry.range_down_m is not None:
            self.range_m.add(telemetry.stamp_s, telemetry.range_down_m)
        if telemetry.fix or self._readings:
            last = self._readings[-1] if self._readings else telemetry
            self._sum_m += (telemetry.stamp_s - last.stamp_s) * np.add(telemetry.velocity_mps, last.velocity_mps) / 2
            self._readings.append(telemetry)
            for signal, sum_m in zip(self._flown_m, self._sum_m.tolist(), strict=True):
                signal.add(telemetry.stamp_s, sum_m)

    @property
    def has_gps(self) -> bool:
        return bool(self._readings)

    def reading(self, stamp_s: float) -> Telemetry | None:
        """The nearest in time, if it is near."""
        after = bisect(self._readings, stamp_s, key=lambda each: each.stamp_s)
        near = self._readings[max(after - 1, 0) : after + 1]
        nearest = min(near, key=lambda each: abs(each.stamp_s - stamp_s), default=None)
        return nearest if nearest and abs(nearest.stamp_s - stamp_s) < _LONGEST_GAP_S else None

    def flown_m(self, stamp_s: float) -> Floats:
        """East, north and up from anywhere, by the velocity. NaN where it is not known."""
        if not self._readings:
            return np.full(3, np.nan)
        return np.concatenate([signal.at(np.array([stamp_s])) for signal in self._flown_m])

    def tilt_down_rad(self, stamp_s: float, fixed_rad: float) -> float:
        reading = self.reading(stamp_s)
        return fixed_rad if reading is None or reading.gimbal_down_rad is None else reading.gimbal_down_rad


@dataclass(frozen=True)
class Match:
    """The reading at `stamp - lag_s` is `gain` times what the video shows at `stamp`, plus a constant."""

    lag_s: float
    gain: float
    span: float  # Of the reading.
    unexplained: float  # The share of the reading's spread that the video does not show.


def match(signal: Signal, received_s: Floats, seen: Floats) -> Match | None:
    """Slides one quantity, as the video shows it, along the drone's reading of it."""
    readings = signal.at(received_s - LAGS_S[:, None])
    known = ~np.isnan(readings).any(axis=0)
    if known.sum() < max(8, 0.6 * len(seen)):
        return None
    readings, seen = readings[:, known], seen[known] - seen[known].mean()
    readings -= readings.mean(axis=1, keepdims=True)
    gains = readings @ seen / (seen @ seen + 1e-12)
    misfits = np.sqrt(
        (np.sum((readings - np.outer(gains, seen)) ** 2, axis=1) + 1e-9) / (np.sum(readings**2, 1) + 1e-9)
    )
    best = int(misfits.argmin())
    return Match(float(LAGS_S[best]), float(gains[best]), float(np.ptp(readings[best])), float(misfits[best]))
