"""What one picture tells of the space in front of it."""

from dataclasses import dataclass

from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose


@dataclass(frozen=True, eq=False)
class Guess:
    """A network's, as maps like a sight's own."""

    depth_m: Floats
    clear_m: Floats  # It frees only space of which nothing has been measured.
    wall_m: Floats  # To broad things that face the camera. They turn a way aside, until they are seen from near.


@dataclass(frozen=True, eq=False)
class Sight:
    """Both maps are float32, of the camera's size, and measured along its axis. 0 is unknown."""

    camera: Camera  # Has no distortion.
    mission_from_camera: Pose
    depth_m: Floats  # To a surface that another view confirms.
    clear_m: Floats  # Nothing is nearer than this. Sky and far things have it too. Where 0, the depth stands in.
    guess: Guess | None = None
