"""What a picture is to show: where the camera is, how it moves, and what is wrong."""

from dataclasses import dataclass
from enum import Flag, auto
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from app.geometry.arrays import Floats
from app.geometry.pose import Pose

KEY_INTERVAL_S = 2.0
NEAR_DEPTH_M = 3.5


class Flaw(Flag):
    NONE = 0
    FROZEN = auto()  # Repeats an earlier view.
    ASKEW = auto()  # Looks to one side of where the drone faces.
    DARK = auto()  # Shows next to nothing.
    GLARED = auto()  # Is washed out, at least in part.
    DAMAGED = auto()  # Cannot be decoded: it, or one since the last key picture, lost bytes on the way.


class Stride(NamedTuple):
    """A walking person at one moment."""

    x_m: float
    y_m: float
    yaw_rad: float
    swing_rad: float  # Of the left leg, forward.


class OtherDrone(NamedTuple):
    """Someone else's drone at one moment."""

    design: int  # As `multicopter` takes it.
    mission_from_drone: Pose


@dataclass(frozen=True)
class Shot:
    """A picture that the camera has exposed, and that is still to be drawn."""

    stream: int
    time_s: float
    mission_from_camera: Pose
    camera_velocity: Floats  # In the camera's axes: three of m/s, then three of rad/s.
    flaws: Flaw = Flaw.NONE
    light: float = 1.0  # As a share of daylight.
    glare: float = 0.0  # From 0 to 1.
    glare_bearing_rad: float = 0.0  # Of the low sun, in the mission frame.
    person: Stride | None = None
    frozen_s: float | None = None  # When the view that it repeats was taken.
    others: tuple[OtherDrone, ...] = ()
    drone: int = 0  # Whose it is, in a fleet.
    depth_m: float = NEAR_DEPTH_M  # Typical of what it shows: one motion blur serves the whole picture.


def velocity_between(before: Pose, after: Pose, interval_s: float) -> Floats:
    step = before.inverse() @ after
    return np.concatenate([step.translation, Rotation.from_matrix(step.rotation).as_rotvec()]) / interval_s
