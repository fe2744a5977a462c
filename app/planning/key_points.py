"""Key points (straight, turn, crossroad) from depth pictures."""

from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.messages import KeyPoint


class KeyPointFinder:
    def __init__(self) -> None:
        self.points: tuple[KeyPoint, ...] = ()

    def add(self, camera: Camera, mission_from_camera: Pose, depth_m: Floats) -> bool:
        """Whether the list changed."""
        return False
