"""Tells a plug-in's jump from the drone's own motion."""

import math

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, Similarity
from app.slam.in_flight.working_map import FASTEST_MPS
from app.slam.tracking.places import Expectation

_SLACK_M = 0.35  # For noise, and for pictures that arrive in a bunch.


class Steps:
    """After a jump nothing is believed until the pose has jumped back, however long that takes."""

    def __init__(self, position_m: Floats, stamp_s: float) -> None:
        self._position_m, self._stamp_s = position_m, stamp_s  # The last that the plug-in gave, believed or not.
        self._jumped_m: Floats = np.zeros(3)

    def admits(self, pose: Pose, stamp_s: float, expected: Expectation) -> bool:
        if not self.can_reach(pose.translation, stamp_s):
            self._jumped_m = self._jumped_m + pose.translation - self._position_m
            if np.linalg.norm(self._jumped_m) < _SLACK_M:
                self._jumped_m = np.zeros(3)
        self._position_m, self._stamp_s = pose.translation, stamp_s
        is_expected = expected.supports(pose) if expected.knows_heading else expected.admits(pose)
        return is_expected and not self._jumped_m.any()

    def can_reach(self, position_m: Floats, stamp_s: float) -> bool:
        return math.dist(position_m, self._position_m) <= _SLACK_M + FASTEST_MPS * abs(stamp_s - self._stamp_s)

    def shift(self, revision_m: Floats) -> None:
        """The map has moved here, which is no jump."""
        self._position_m = self._position_m + revision_m

    def move(self, new_from_old: Similarity) -> None:
        self._position_m = new_from_old.apply(self._position_m)
