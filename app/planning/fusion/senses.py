"""What a rig knows at one moment, and the sensor frame that it knows it in."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from app.geometry.arrays import Floats, Mask
from app.planning.fusion.rule import LEVEL_SIDES, Side

TILT_RAD = -math.pi / 4
_BEARINGS_RAD = np.array([0.0, -math.pi / 2, math.pi / 2, math.pi])  # Of the level sides.
KEEP_SECTOR_RAD = math.radians(37)  # Past the sector's edge at 22.5°, since each change of tilt is a stop and a turn.


@dataclass(frozen=True, eq=False)
class Senses:
    time_s: float
    position_m: Floats
    yaw_rad: float
    blocked: Mask  # Each camera's verdict.
    clear_m: Floats  # For all six sides. Infinite where a LiDAR has no return.
    fan_m: Floats  # For each camera and column, the depth of the nearest thing at flight height.
    dodge: Side | None = None  # Up or down, away from another drone.
    traffic: frozenset[Side] = frozenset()  # Where other drones are.

    @property
    def directions(self) -> Floats:
        """A unit vector for each side."""
        yaws_rad = self.yaw_rad + _BEARINGS_RAD
        return np.vstack([np.column_stack([np.cos(yaws_rad), np.sin(yaws_rad), np.zeros(4)]), (0, 0, 1), (0, 0, -1)])


@dataclass(frozen=True, eq=False)
class Aim:
    """What the fusion network is told of its target, which an escape or a dodge puts in the goal's place."""

    location: Side
    tilted: bool
    left_m: float  # To the target, along that side.
    doing: str
    shunned: Mask = field(default_factory=lambda: np.zeros(len(Side), bool))  # Sides that count as blocked.
    is_goal: bool = False

    @classmethod
    def only(cls, location: Side, tilted: bool, left_m: float, doing: str, is_goal: bool = False) -> Self:
        return cls(location, tilted, left_m, doing, np.arange(len(Side)) != location, is_goal)


def locate(offset_m: Floats, tilted: bool, keep_rad: float = KEEP_SECTOR_RAD) -> tuple[Side, bool]:
    """A level target's location and tilt. The tilt changes once the target is `keep_rad` off every camera."""
    bearing_rad = math.atan2(offset_m[1], offset_m[0])

    def nearest(is_tilted: bool) -> tuple[float, Side]:
        yaws_rad = _BEARINGS_RAD + is_tilted * TILT_RAD
        return min((abs(math.remainder(bearing_rad - yaws_rad[side], math.tau)), side) for side in LEVEL_SIDES)

    tilted ^= nearest(tilted)[0] > keep_rad
    return nearest(tilted)[1], tilted
