"""Follows a line of corners at speed, on velocities, and faces along it."""

import cmath
import itertools
import math
from collections.abc import Sequence

from app.drones.interface import CENTRED, Drone, DroneState, Sticks
from app.flight.fleet.fairway import Fairway
from app.flight.fleet.gps_place import GpsPlace
from app.flight.fleet.separation import STILL
from app.geometry.pose import wrap_rad
from app.messages import Vector3

_BRAKING_MPS2, _LAG_S = 1.8, 0.5
_CLOSING_PER_S, _CROSSING_MPS = 0.7, 2.0
_PASSED_M, _STRAYED_M = 1.0, 4.0
_UP_MPS, _DOWN_MPS = 2.5, 1.5
_TURNING_PER_S, _TURN_RADPS = 1.2, math.radians(45)  # Faster would blur the pictures.
_FACING_FROM_M = 4.0


class Cruise:
    step = 0  # No planner waits on its moves.

    def __init__(self, drone: Drone, place: GpsPlace, fairway: Fairway) -> None:
        self._drone, self._place, self._fairway = drone, place, fairway
        self._corners_m: list[complex] = []  # The next is last, as with the points.
        self._points_m: list[complex] = []
        self._end_m = place.at_m
        self.passed_m = [place.at_m]  # Where each leg began.
        self._heading_rad = place.yaw_rad

    @property
    def points_left(self) -> int:
        return len(self._points_m)

    @property
    def corner_m(self) -> complex:
        return self._corners_m[-1] if self._corners_m else self._end_m

    def follow(self, points_m: Sequence[complex]) -> None:
        """It finds its own way to the first. With none it stays where it comes to a stop."""
        speed_mps = complex(*self._place.own.velocity_mps[:2])
        self._end_m = points_m[-1] if points_m else self._place.at_m + speed_mps * _LAG_S
        self._points_m, self._corners_m = list(points_m)[::-1], []
        if points_m:
            self._rejoin()

    def level_mps(self, speed_mps: float) -> complex:
        """Also notes what has been passed."""
        at_m, moving_mps = self._place.at_m, math.hypot(*self._place.own.velocity_mps[:2])
        while self._corners_m and abs(self.corner_m - at_m) < max(_PASSED_M, _LAG_S * moving_mps):
            self._pass_corner()
        leg_m = self.corner_m - self.passed_m[-1]
        if not self._corners_m or abs(leg_m) < _PASSED_M:
            return self.closing_mps(self.corner_m)
        along = leg_m / abs(leg_m)
        to_go_m = (self.corner_m - at_m) / along
        if abs(to_go_m.imag) > _STRAYED_M or not 0 <= to_go_m.real <= abs(leg_m) + _STRAYED_M:
            self._rejoin()
            return 0j
        if to_go_m.real > _FACING_FROM_M:
            self._heading_rad = cmath.phase(along)
        onward_mps = self._braking_mps(to_go_m.real - _LAG_S * moving_mps, along, speed_mps)
        return along * (onward_mps + _limited(1j * _CLOSING_PER_S * to_go_m.imag, _CROSSING_MPS))

    def closing_mps(self, place_m: complex) -> complex:
        return _limited(_CLOSING_PER_S * (place_m - self._place.at_m), _CROSSING_MPS)

    def rising_mps(self, height_m: float) -> float:
        return min(max(_CLOSING_PER_S * (height_m - self._place.own.position_m[2]), -_DOWN_MPS), _UP_MPS)

    def steer(self, velocity_mps: Vector3, now_s: float) -> None:
        if self._drone.state is DroneState.READY:
            body_mps = complex(*velocity_mps[:2]) * cmath.rect(1.0, -self._place.yaw_rad)
            turn_radps = _TURNING_PER_S * wrap_rad(self._heading_rad - self._place.yaw_rad)
            turn_radps = min(max(turn_radps, -_TURN_RADPS), _TURN_RADPS)
            sticks = Sticks(body_mps.real, body_mps.imag, velocity_mps[2], turn_radps)
            self._drone.steer(CENTRED if velocity_mps == STILL else sticks, now_s)

    def _rejoin(self) -> None:
        self.passed_m.append(self._place.at_m)
        self._corners_m = self._fairway.way_m(self._place.at_m, self._points_m[-1])[::-1]

    def _pass_corner(self) -> None:
        self.passed_m.append(self._corners_m.pop())
        if not self._corners_m:
            self._points_m.pop()
            self._corners_m = self._points_m[-1:]

    def _braking_mps(self, to_go_m: float, along: complex, speed_mps: float) -> float:
        """So that it takes each corner ahead slowly enough, and stops at a right angle and at the end."""
        at_m, fastest_mps = self.corner_m, speed_mps
        for next_m in itertools.chain(self._corners_m[-2::-1], self._points_m[-2::-1], [None]):
            room_mps = math.sqrt(2 * _BRAKING_MPS2 * max(to_go_m, 0.0))
            if room_mps > fastest_mps or next_m is None:
                break
            if (length_m := abs(next_m - at_m)) > 0:
                onward = (next_m - at_m) / length_m
                fastest_mps = min(fastest_mps, math.hypot(room_mps, speed_mps * max((onward / along).real, 0.0) ** 2))
                at_m, along, to_go_m = next_m, onward, to_go_m + length_m
        return max(min(fastest_mps, room_mps), min(speed_mps, 1.0))


def _limited(vector: complex, longest: float) -> complex:
    return vector * longest / abs(vector) if abs(vector) > longest else vector
