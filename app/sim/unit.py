"""No two Tellos are alike: a seed draws one, within the spread that public logs and calibrations show."""

from __future__ import annotations

import math
import zlib
from dataclasses import dataclass

import numpy as np

from app.geometry.camera import Camera


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Independent for each purpose, so that drawing more for one leaves the others as they were."""
    return np.random.default_rng([seed % 2**64, zlib.crc32(purpose.encode())])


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
    stick_gain: float
    wobble_m: float
    drift_mps: float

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
            stick_gain=between(0.92, 1.08),
            wobble_m=between(0.015, 0.03),
            drift_mps=between(0.004, 0.009),
        )
