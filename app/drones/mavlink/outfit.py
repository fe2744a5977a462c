"""What is fitted to one drone: what its owner says, else what the drone says, else the nominal."""

import math
from dataclasses import dataclass, replace

from app.drones.interface import Capabilities
from app.drones.mavlink import MAVLINK
from app.drones.mavlink.address import MavlinkAddress
from app.formats.mission.camera_file import read_camera
from app.geometry.camera import Camera


@dataclass(frozen=True)
class Outfit:
    """The owner's word."""

    camera: Camera | None = None
    tilt_down_rad: float | None = None  # The camera is fixed so.
    system: int | None = None
    endurance_s: float | None = None

    @classmethod
    def of(cls, address: MavlinkAddress) -> "Outfit":
        camera = read_camera(address.camera) if address.camera else None
        return cls(
            camera_with_fov(address.fov_deg) if address.fov_deg else camera,
            None if address.tilt_deg is None else math.radians(address.tilt_deg),
            address.system,
            None if address.endurance_min is None else 60 * address.endurance_min,
        )

    @property
    def capabilities(self) -> Capabilities:
        return replace(
            MAVLINK,
            camera=self.camera or MAVLINK.camera,
            camera_tilt_down_rad=self.tilt_down_rad or 0.0,
            gimbal=self.tilt_down_rad is None,
        )


def camera_with_fov(across_deg: float) -> Camera:
    width, height = MAVLINK.camera.width, MAVLINK.camera.height
    return Camera.centred(width, height, width / 2 / math.tan(math.radians(across_deg) / 2))


def for_picture(camera: Camera, width: int, height: int) -> Camera:
    """The same lens for pictures of any size. Another shape keeps the view across, as a video mode's crop does."""
    scale = width / camera.width
    cx, cy = (camera.cx + 0.5) * scale - 0.5, (camera.cy + 0.5 - camera.height / 2) * scale + height / 2 - 0.5
    return Camera(width, height, camera.fx * scale, camera.fy * scale, cx, cy, camera.dist)
