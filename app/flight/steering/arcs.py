"""Where sticks take the drone if it holds them, as it may when the link drops. Level places are complex: x + iy."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.flight.limits.airspace import LEAST_CLEARANCE_M, LEAST_FREE_M, Airspace
from app.flight.position.logbook import CLIMB_LAG_S, LEVEL_LAG_S, TURN_LAG_S
from app.flight.position.motion_fit import STICK_LAG, UP, YAW_OFFSET
from app.flight.position.navigator import Navigator
from app.geometry.arrays import Floats, Mask
from app.mapping.space.room import FLOOR_M

Places = NDArray[np.complexfloating[Any, Any]]

_SIGMAS = 2.0
_COASTING_S, _LANDING_S = 0.6, 4.0  # After the hold. In the landing only the wind moves it.
_SAMPLES = 32
_LEAST_SIGMAS = np.array([0.012, 0.012, 0.012, 0.005, 0.005, 0.0])  # No real drone is as regular as the model.
_ACROSS = np.array([-1.0, -0.5, 0.5, 1.0])[:, None, None]


@dataclass(frozen=True, eq=False)
class Motion:
    """The drone now, and how it answers. Sticks are N x 4 rows, in the order of `Sticks`."""

    position_m: Floats
    velocity_mps: Floats  # What the sticks have given it, without the drift.
    yaw_rad: float
    turn_radps: float
    traits: Floats  # Forward gain, left gain, skew, drift in x and y, turn gain.
    spreads: Floats  # 6 x 6. Each row is one standard deviation of an independent error in the traits.
    climb_gain: float
    climb_sigma: float
    doubt_m: float
    hold_s: float
    lag_s: float = LEVEL_LAG_S

    @classmethod
    def of(cls, navigator: Navigator, hold_s: float) -> Motion:
        fit, turn_gain = navigator.present, navigator.logbook.turn_gain
        roughness = navigator.weather.roughness
        traits, traits_covariance = fit.traits()
        covariance = np.diag(_LEAST_SIGMAS**2)
        covariance[:5, :5] += traits_covariance
        covariance[2, 2] += fit.covariance[YAW_OFFSET, YAW_OFFSET]
        covariance[(3, 4), (3, 4)] += roughness.veering**2 * hold_s / 3 + roughness.shoves**2 / hold_s
        covariance[5, 5] = turn_gain.sigma**2
        return cls(
            navigator.position_m,
            navigator.stick_velocity_mps,
            navigator.yaw_rad,
            turn_gain.value * navigator.logbook.turn_radps,
            np.append(traits, turn_gain.value),
            np.linalg.cholesky(covariance).T,
            float(fit.state[UP]),
            math.sqrt(fit.covariance[UP, UP]),
            navigator.doubt_m,
            hold_s + _COASTING_S,
            LEVEL_LAG_S + float(fit.state[STICK_LAG]),
        )

    @property
    def fastest_climb_gain(self) -> float:
        return self.climb_gain + _SIGMAS * self.climb_sigma

    def sticks_for(self, velocities_mps: Places, up_mps: float, turns_radps: Floats) -> Floats:
        """Those that would give these velocities, in the mission frame and at the present heading."""
        forward_gain, left_gain, skew_rad, drift_x, drift_y, turn_gain = self.traits
        body = (velocities_mps - complex(drift_x, drift_y)) * np.exp(-1j * (self.yaw_rad + skew_rad))
        ups = np.full(len(body), up_mps / self.climb_gain)
        return np.column_stack([body.real / forward_gain, body.imag / left_gain, ups, turns_radps / turn_gain])

    def yaws_rad(self, sticks: Floats, times_s: Floats) -> Floats:
        turns_radps = self.traits[5] * sticks[:, 3:]
        return self.yaw_rad + turns_radps * times_s + (self.turn_radps - turns_radps) * TURN_LAG_S

    def places_m(self, sticks: Floats, times_s: Floats, traits: Floats | None = None) -> Places:
        """N x T, or K x N x T for K rows of traits."""
        forward_gain, left_gain, skew_rad, drift_x, drift_y, turn_gain = (
            self.traits if traits is None else traits.T[..., None, None]
        )
        turns_radps = turn_gain * sticks[:, 3:] + 1e-7
        facing_rad = self.yaw_rad + skew_rad + (self.turn_radps - turns_radps) * TURN_LAG_S
        asked_mps = (forward_gain * sticks[:, :1] + 1j * left_gain * sticks[:, 1:2]) * np.exp(1j * facing_rad)
        settled_mps = asked_mps / (1 + 1j * turns_radps * self.lag_s)
        held_s = np.minimum(times_s, self.hold_s)
        circling_m = settled_mps / (1j * turns_radps) * (np.exp(1j * turns_radps * held_s) - 1)
        momentum_m = (complex(*self.velocity_mps[:2]) - settled_mps) * self.lag_s * -np.expm1(-held_s / self.lag_s)
        return complex(*self.position_m[:2]) + circling_m + momentum_m + (drift_x + 1j * drift_y) * times_s

    def heights_m(self, sticks: Floats, times_s: Floats) -> tuple[Floats, Floats]:
        """The lowest and the highest that the drone might be, N x T."""
        start_m = self.position_m[2] + self.velocity_mps[2] * CLIMB_LAG_S
        nominal_m = sticks[:, 2:3] * np.minimum(times_s, self.hold_s)
        middle_m, spread_m = start_m + self.climb_gain * nominal_m, _SIGMAS * self.climb_sigma * np.abs(nominal_m)
        return middle_m - spread_m, middle_m + spread_m


def might_be_safe(motion: Motion, sticks: Floats, airspace: Airspace) -> Mask:
    """A quick look at a few points of each arc. It passes all that `are_safe` does."""
    times_s = _times_s(motion)[3::6]
    return _keeps_clear(motion.places_m(sticks, times_s), motion.heights_m(sticks, times_s), airspace)


def are_safe(motion: Motion, sticks: Floats, airspace: Airspace) -> Mask:
    """Whether each whole arc keeps its clearance, and stays in free space for any traits that the drone may have."""
    if (room := airspace.room) is None:
        return np.zeros(len(sticks), bool)
    times_s = _times_s(motion)
    arcs_m = motion.places_m(sticks, times_s, motion.traits + np.vstack([np.zeros(6), _SIGMAS * motion.spreads]))
    lowest_m, highest_m = motion.heights_m(sticks, times_s)
    # At each time the errors make an ellipse, which is covered by discs along its long axis.
    errors_m = arcs_m[1:] - arcs_m[0]
    total_m2, oval_m2 = (np.abs(errors_m) ** 2).sum(axis=0), (errors_m**2).sum(axis=0)
    width_m = np.sqrt(np.maximum(total_m2 - np.abs(oval_m2), 0) / 2 + motion.doubt_m**2)
    length_m = np.sqrt((total_m2 + np.abs(oval_m2)) / 2 + motion.doubt_m**2)
    discs_m = _positions_m(
        arcs_m[0] + _ACROSS * (length_m - 0.8 * width_m) * np.exp(0.5j * np.angle(oval_m2)), highest_m
    )
    roomy = (room.free_m(discs_m) >= LEAST_FREE_M + width_m) & (
        room.unblocked_m(discs_m) >= LEAST_CLEARANCE_M + width_m
    )
    return roomy.all(axis=(0, 2)) & _keeps_clear(arcs_m[0], (lowest_m, highest_m), airspace)


def _times_s(motion: Motion) -> Floats:
    return np.append(np.linspace(0, motion.hold_s, _SAMPLES + 1)[1:], motion.hold_s + _LANDING_S)


def _keeps_clear(places_m: Places, heights_m: tuple[Floats, Floats], airspace: Airspace) -> Mask:
    if (room := airspace.room) is None:
        return np.zeros(len(places_m), bool)
    lowest_m, highest_m = heights_m
    positions_m = _positions_m(places_m, highest_m)
    between = (highest_m <= airspace.ceiling_m) & (lowest_m >= room.ground_m(positions_m) + FLOOR_M)
    return np.asarray((between & (room.free_m(positions_m) >= airspace.clearance_m)).all(axis=1))


def _positions_m(places_m: Places, heights_m: Floats) -> Floats:
    """Each arc is judged at its greatest height. A column that is free to there is free below."""
    tops_m = np.broadcast_to(heights_m.max(axis=-1, keepdims=True), places_m.shape)
    return np.stack([places_m.real, places_m.imag, tops_m], axis=-1)
