"""What a plan must know of the drone that flies it: what it sees, the room that it needs, and how long it lasts."""

import math
from dataclasses import dataclass

from app.geometry.camera import Camera

REST_TILT_RAD, STEEPEST_TILT_RAD = math.radians(12), math.radians(60)  # Of a gimbal, in a scan.


@dataclass(frozen=True)
class Aircraft:
    camera: Camera
    tilt_down_rad: float  # With a gimbal, where it rests.
    gimbal: bool
    gps: bool
    bulk_m: float  # Added to every level clearance, for a drone that is wider and heavier than a palm-sized one.
    takeoff_circle_m: float  # The radius that the user confirms is clear.
    nearest_standoff_m: float  # Nearer leaves no room to fly.
    default_standoff_m: float
    drain_pct_per_s: float
    range_m: float  # From take-off to the furthest place that a plan may name.
    highest_ceiling_m: float

    @property
    def half_width_rad(self) -> float:
        return math.atan(self.camera.width / 2 / self.camera.fx)

    @property
    def half_height_rad(self) -> float:
        return math.atan(self.camera.height / 2 / self.camera.fy)

    @property
    def sees_below(self) -> float:
        """Metres on a wall, for each metre of distance, with the camera at rest. So is the next."""
        return round(math.tan(min(self.half_height_rad + self.tilt_down_rad, STEEPEST_TILT_RAD)), 2)

    @property
    def sees_above(self) -> float:
        return round(math.tan(self.half_height_rad - self.tilt_down_rad), 2)

    def standoff_for_m(self, detail_mm: float) -> float:
        """The distance at which one pixel covers so many millimetres."""
        return detail_mm * self.camera.fx / 1000

    def detail_at_mm(self, standoff_m: float) -> float:
        return standoff_m * 1000 / self.camera.fx


PALM_SIZED = Aircraft(
    Camera.centred(960, 720, focal_px=920.0),
    math.radians(12),
    gimbal=False,
    gps=False,
    bulk_m=0.0,
    takeoff_circle_m=2.0,
    nearest_standoff_m=1.5,
    default_standoff_m=3.0,
    drain_pct_per_s=0.25,  # Logged Tellos with video use up to 15 % a minute.
    range_m=100.0,  # All that a Tello's Wi-Fi can reach.
    highest_ceiling_m=30.0,  # A Tello flies no higher.
)


def with_gps(camera: Camera, tilt_down_rad: float, *, gimbal: bool) -> Aircraft:
    """A camera drone of up to 0.8 m across its propellers, whose battery lasts 15 minutes or more."""
    return Aircraft(
        camera,
        REST_TILT_RAD if gimbal else tilt_down_rad,
        gimbal,
        gps=True,
        bulk_m=0.5,
        takeoff_circle_m=3.0,
        nearest_standoff_m=2.5,
        default_standoff_m=5.0,
        drain_pct_per_s=100 / (15 * 60),
        range_m=300.0,
        highest_ceiling_m=120.0,
    )
