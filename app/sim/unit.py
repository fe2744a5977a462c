"""No two drones are alike: a seed draws one, within the spread that public logs and calibrations show."""

from __future__ import annotations

import cmath
import math
import random
import zlib
from dataclasses import dataclass, replace

import numpy as np

from app.drones import rig_protocol
from app.geometry.camera import Camera

_PUT_BACK_WITHIN_M, _PUT_BACK_WITHIN_RAD = 0.5, math.radians(15)
_FULL_RATE_FROM_FPS = 5
DRONE_RADIUS_M, _COPTER_RADIUS_M = 0.1, 0.3


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Independent for each purpose, so that drawing more for one leaves the others as they were."""
    return np.random.default_rng([seed % 2**64, zlib.crc32(purpose.encode())])


def quick_stream(seed: int, purpose: str) -> random.Random:
    """The same for single numbers, which NumPy is slow to draw."""
    return random.Random(int(random_stream(seed, purpose).integers(2**63)))


def flight_seed(seed: int, flight: int) -> int:
    """For what differs between two flights of one drone in one scene."""
    return int(random_stream(seed, f"flight {flight}").integers(2**63)) if flight else seed


def drone_seed(seed: int, index: int) -> int:
    """For what differs between the drones of a fleet."""
    return int(random_stream(seed, f"drone {index}").integers(2**63)) if index else seed


@dataclass(frozen=True)
class Unit:
    camera: Camera
    tilt_down_rad: float
    video_lag_s: float
    exposure_s: float
    noise_levels: float  # Standard deviation, of 255.
    yaw_at_start_deg: float  # What `yaw` reads while the drone faces the mission's x.
    odometry_gain: float  # Truncation to dm/s brings the integral down further, to about 75 %.
    range_gain: float
    height_bias_m: float
    baro_offset_m: float
    hover_height_m: float
    move_gain: float
    turn_gain: float
    stick_gains: tuple[float, ...]  # Forward, left, up, anticlockwise.
    stick_lags_s: tuple[float, ...]  # Level, up, turning.
    wobble_m: float
    drift_mps: float
    start_m: complex = 0j  # Where it is put down: x + iy.
    start_yaw_rad: float = 0.0
    radius_m: float = DRONE_RADIUS_M
    video_kbps: int = 1200

    @classmethod
    def draw(cls, seed: int) -> Unit:
        between = random_stream(seed, "unit").uniform
        focal_px = between(900, 940)
        centre_px = 479.5 + between(-15, 15), 359.5 + between(-15, 15)
        lens = between(-0.05, 0.0), between(0.0, 0.09), between(-4e-4, 4e-4), between(-4e-4, 4e-4), 0.0
        return cls(
            camera=Camera(960, 720, focal_px, focal_px * between(0.998, 1.002), *centre_px, lens),
            tilt_down_rad=math.radians(between(10, 14)),
            video_lag_s=between(0.3, 0.8),
            exposure_s=between(0.004, 0.008),
            noise_levels=between(1.5, 3.0),
            yaw_at_start_deg=between(-179, 179),
            odometry_gain=between(0.8, 0.95),
            range_gain=between(0.99, 1.01),
            height_bias_m=between(-0.2, -0.1),
            baro_offset_m=between(-40, 300),
            hover_height_m=between(0.78, 0.84),
            move_gain=between(0.96, 1.04),
            turn_gain=between(0.985, 1.015),
            wobble_m=between(0.015, 0.03),
            drift_mps=between(0.004, 0.009),
            stick_gains=tuple(between(0.6, 1.4, 4).tolist()),
            stick_lags_s=(between(0.8, 1.3), between(0.4, 0.7), between(0.25, 0.35)),
        )

    def as_rig(self) -> Unit:
        """Its autopilot has a satellite fix, so it flies the speed that is asked for, and promptly."""
        front = replace(self, camera=rig_protocol.CAMERA, tilt_down_rad=0.0, video_lag_s=rig_protocol.LAG_S)
        gains = tuple(1 + (gain - 1) / 10 for gain in self.stick_gains)
        return replace(front, stick_gains=gains, stick_lags_s=(0.35, 0.3, 0.25))

    def as_copter(self, seed: int, nominal: Camera) -> Unit:
        """A larger drone with an autopilot and a better camera. Its tilt is what its gimbal is off by."""
        between = random_stream(seed, "copter").uniform
        focal_px = nominal.fx * between(0.975, 1.025)
        centre_px = nominal.cx + between(-10, 10), nominal.cy + between(-10, 10)
        lens = between(-0.03, 0.0), between(0.0, 0.02), between(-2e-4, 2e-4), between(-2e-4, 2e-4), 0.0
        return replace(
            self,
            camera=Camera(nominal.width, nominal.height, focal_px, focal_px * between(0.999, 1.001), *centre_px, lens),
            tilt_down_rad=math.radians(between(-0.7, 0.7)),
            video_lag_s=between(0.15, 0.4),
            exposure_s=between(0.001, 0.003),
            noise_levels=between(1.0, 2.0),
            stick_lags_s=(0.25, 0.2, 0.15),
            wobble_m=between(0.02, 0.04),
            radius_m=_COPTER_RADIUS_M,
            video_kbps=2400,
        )

    def kbps_at(self, fps: float) -> int:
        """Fewer pictures do not grow without end: each must fit a socket's buffer."""
        return round(self.video_kbps * min(fps / _FULL_RATE_FROM_FPS, 1))

    def on_pad(self, pad_m: complex, yaw_rad: float) -> Unit:
        return replace(self, start_m=pad_m + self.start_m, start_yaw_rad=yaw_rad + self.start_yaw_rad)

    def for_flight(self, seed: int, flight: int) -> Unit:
        """After the first, the drone has been rebooted in someone's hand, and put back about where it stood."""
        if not flight:
            return self
        between = random_stream(flight_seed(seed, flight), "put back").uniform
        return replace(
            self,
            yaw_at_start_deg=between(-179, 179),
            start_m=cmath.rect(_PUT_BACK_WITHIN_M * math.sqrt(between(0, 1)), between(0, math.tau)),
            start_yaw_rad=between(-_PUT_BACK_WITHIN_RAD, _PUT_BACK_WITHIN_RAD),
        )
