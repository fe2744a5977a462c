"""The last short moves to the place over which the drone lands."""

import math

import numpy as np

from app.flight.limits.trail import Trail
from app.flight.position.navigator import Navigator
from app.flight.steering.follower import Follower
from app.flight.steering.helm import Helm
from app.geometry.arrays import Floats
from app.messages import Waypoint, vector3

_DRIFTING_S = 3.0
_NUDGES = 2
_UNSEEN_NUDGE_M = 0.4  # From further off, a nudge need not wait for the camera.
_SHORTEST_MOVE_M = 0.25


class ClosingIn:
    def __init__(self, helm: Helm, follower: Follower, navigator: Navigator, trail: Trail, within_m: float) -> None:
        self._helm, self._follower, self._navigator, self._trail = helm, follower, navigator, trail
        self._within_m = within_m
        self._nudges = 0
        self.ended = False  # The drone is there, or as near as it can get.

    def upwind_m(self, place_m: Floats) -> Floats:
        """By as much as the drone will drift while it lands."""
        return place_m - _DRIFTING_S * self._navigator.drift_mps

    def fly(self, end_m: Floats, now_s: float, *, blind: bool) -> None:
        self._follower.coast(now_s)
        start_m = self._helm.start_m
        off_m = math.dist(end_m[:2], start_m[:2])
        if not self._helm.settled(now_s) or not (blind or self._navigator.seen_at_rest or off_m > _UNSEEN_NUDGE_M):
            return
        ends_m = [end_m]
        if np.abs(end_m - start_m).max() < _SHORTEST_MOVE_M:  # No move is that short, but it may also climb or sink.
            ends_m = [np.append(end_m[:2], start_m[2] + side * _SHORTEST_MOVE_M) for side in (1, -1)]
        self._nudges += 1
        self.ended = off_m < self._within_m or self._nudges > _NUDGES or not any(map(self._nudge_to, ends_m))

    def _nudge_to(self, end_m: Floats) -> bool:
        return self._helm.fly_to(Waypoint(vector3(end_m), self._navigator.yaw_rad), trail=self._trail) is None
