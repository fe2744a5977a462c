"""Where a camera is, and how it moves, while it takes a picture."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from app.geometry.arrays import Floats
from app.geometry.pose import Pose


@dataclass(frozen=True)
class Shot:
    """A picture that the camera has exposed, and that is still to be drawn."""

    stream: int
    time_s: float
    mission_from_camera: Pose
    camera_velocity: Floats  # In the camera's axes: three of m/s, then three of rad/s.


def velocity_between(before: Pose, after: Pose, interval_s: float) -> Floats:
    step = before.inverse() @ after
    return np.concatenate([step.translation, Rotation.from_matrix(step.rotation).as_rotvec()]) / interval_s


def carried(mission_from_camera: Pose, camera_velocity: Floats, interval_s: float) -> Pose:
    step = camera_velocity * interval_s
    return mission_from_camera @ Pose(Rotation.from_rotvec(step[3:]).as_matrix(), step[:3])
