"""A Kalman filter that ties the logbook to the camera: where the drone was, and how it answers its commands."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.flight.position.logbook import Entry
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad

PLACE, YAW_OFFSET = slice(0, 3), 3
GAINS = slice(4, 8)  # Of the forward, left and up sticks, and of moves.
FORWARD, LEFT, UP, MOVE = range(4, 8)
SKEW = 8  # The angle by which the drone flies to the left of its sticks.
DRIFT = slice(9, 11)
VIDEO_LAG, STICK_LAG = 11, 12  # What is to be added to the tracker's figure, and to the logbook's.
PUSH = slice(13, 15)  # The wind's, on top of the drift, while the drone is under way.

_FIRST_SIGMAS = np.array([0.1, 0.1, 0.1, 0.03, 0.22, 0.22, 0.22, 0.04, 0.05, 0.025, 0.025, 0.2, 0.15, 0.04, 0.04])
# How much each may change in a second.
_WANDERS = np.array([0.0, 0.0, 0.03, 0.003, 0.002, 0.002, 0.004, 0.001, 0.001, 0.0, 0.0, 0.01, 0.002, 0.001, 0.001])
_LOWEST = np.array([*[-np.inf] * 4, 0.45, 0.45, 0.45, 0.5, -0.3, -0.6, -0.6, -0.5, -0.5, -0.4, -0.4])
_HIGHEST = np.array([*[np.inf] * 4, 1.7, 1.7, 1.7, 1.6, 0.3, 0.6, 0.6, 0.5, 0.5, 0.4, 0.4])
_MOVE_SCATTER_M = 0.04  # In a metre.
_TURN_SCATTER = 0.015
_POSE_M, _POSE_RAD = 0.045, math.radians(1.0)
_MOVE_TIMING_S = 0.2  # Nobody knows just how a drone speeds up and slows down in a move.
_RESCALING = 0.02
_EACH = np.eye(len(_FIRST_SIGMAS))
_TRAITS = np.vstack([_EACH[[FORWARD, LEFT, SKEW]], _EACH[DRIFT] + _EACH[PUSH]])


class Roughness(NamedTuple):
    shoves: float  # How far the air pushes the drone about in a second, in metres.
    veering: float  # How much its drift changes in a second, in metres a second.


@dataclass(frozen=True, eq=False)
class MotionFit:
    """As of `time_s`, when the logbook read `entry`."""

    time_s: float
    entry: Entry
    state: Floats
    covariance: Floats

    @classmethod
    def first(cls, time_s: float, entry: Entry, position_m: Floats) -> MotionFit:
        state = np.zeros(len(_FIRST_SIGMAS))
        state[PLACE], state[GAINS] = position_m, 1.0
        return cls(time_s, entry, state, np.diag(_FIRST_SIGMAS**2))

    @property
    def yaw_rad(self) -> float:
        return wrap_rad(self.entry.heading_rad + self.state[YAW_OFFSET])

    @property
    def yaw_sigma_rad(self) -> float:
        return math.sqrt(self.covariance[YAW_OFFSET, YAW_OFFSET])

    @property
    def sigma_m(self) -> float:
        """Of the place, level, in its least certain direction."""
        (xx, xy), (_, yy) = self.covariance[:2, :2].tolist()
        return math.sqrt((xx + yy) / 2 + math.hypot((xx - yy) / 2, xy))

    def traits(self) -> tuple[Floats, Floats]:
        """The level gains, the skew and the whole drift under way in x and y; and their covariance."""
        return _TRAITS @ self.state, _TRAITS @ self.covariance @ _TRAITS.T

    def by_sticks_m(self, responses_m: Floats) -> Floats:
        flown_m = self.state[FORWARD:MOVE] @ responses_m[:3]
        return flown_m + self.state[SKEW] * _leftwards(flown_m)

    def flown_m(self, span: Entry, span_s: float) -> Floats:
        flown_m = self.by_sticks_m(span.responses_m) + self.state[MOVE] * span.responses_m[3]
        flown_m[:2] += self.state[DRIFT] * span_s + self.state[PUSH] * span.under_way_s
        return flown_m

    def carried(self, time_s: float, entry: Entry, roughness: Roughness) -> MotionFit:
        span, span_s = entry - self.entry, time_s - self.time_s
        flown_m, moved_m = self.flown_m(span, span_s), span.responses_m[3]
        state = self.state.copy()
        state[PLACE] += flown_m
        step = _EACH.copy()
        step[PLACE, GAINS] = span.responses_m.T
        step[PLACE, SKEW] = _leftwards(flown_m - moved_m)
        step[PLACE, YAW_OFFSET] = _leftwards(flown_m)
        step[:2, DRIFT] = span_s * np.eye(2)
        step[:2, PUSH] = span.under_way_s * np.eye(2)
        noise = _WANDERS**2 * span_s
        noise[PLACE] += _MOVE_SCATTER_M**2 * math.hypot(*moved_m) + (span.slip_m / 2) ** 2
        noise[YAW_OFFSET] += (_TURN_SCATTER * span.heading_rad) ** 2
        noise[:2] += roughness.shoves**2 * span_s + roughness.veering**2 * span_s**3 / 3
        noise[DRIFT] += roughness.veering**2 * span_s
        return MotionFit(time_s, entry, state, step @ self.covariance @ step.T + np.diag(noise))

    def misses(self, position_m: Floats, yaw_rad: float, rates: Entry) -> Floats:
        """By how much a pose of this time differs in x, y, z and yaw. `rates` is a second's worth of the logbook."""
        expected_m = self.state[PLACE] - self.state[STICK_LAG] * self.by_sticks_m(rates.responses_m)
        return np.append(position_m - expected_m, wrap_rad(yaw_rad - self.yaw_rad))

    def corrected(self, misses: Floats, rates: Entry) -> MotionFit:
        seen = np.eye(4, len(self.state))
        seen[:, VIDEO_LAG] = -np.append(self.flown_m(rates, 0.0), rates.heading_rad)
        seen[:3, STICK_LAG] = -self.by_sticks_m(rates.responses_m)
        noise = np.array([_POSE_M] * 3 + [_POSE_RAD]) ** 2
        noise += (_MOVE_TIMING_S * np.append(rates.responses_m[3], rates.heading_rad / 2)) ** 2
        covariance = self.covariance.copy()
        # What no gain or drift could explain moves the place alone.
        surprising = misses**2 > 9 * (np.diag(seen @ covariance @ seen.T) + noise)
        covariance[range(4), range(4)] += surprising * misses**2
        weights = np.linalg.solve(seen @ covariance @ seen.T + np.diag(noise), seen @ covariance).T
        covariance -= weights @ seen @ covariance
        state = np.clip(self.state + weights @ misses, _LOWEST, _HIGHEST)
        return replace(self, state=state, covariance=(covariance + covariance.T) / 2)

    def placed(self, misses: Floats) -> MotionFit:
        """In a map that has just begun or moved."""
        state, covariance = self.state.copy(), self.covariance.copy()
        state[:4] += misses
        covariance[:4], covariance[:, :4] = 0.0, 0.0
        covariance[range(4), range(4)] = _FIRST_SIGMAS[:4] ** 2
        covariance[GAINS, GAINS] += _RESCALING**2
        covariance[VIDEO_LAG, VIDEO_LAG] += 0.1**2
        return replace(self, state=state, covariance=covariance)


def _leftwards(offset_m: Floats) -> Floats:
    return np.array([-offset_m[1], offset_m[0], 0.0])
