"""Where a drone with GPS is in the survey's frame."""

import cmath
import math

import numpy as np

from app.flight.fleet.separation import STILL, Own
from app.geometry.arrays import Floats
from app.geometry.geodesy import Takeoff
from app.geometry.pose import wrap_rad
from app.messages import Telemetry

_WORST_ERROR_M = 10.0  # A worse fix counts as none.


class GpsPlace:
    def __init__(self, frame: Takeoff, pad_m: tuple[float, float] = (0.0, 0.0)) -> None:
        self._frame = frame
        self._east_rad = math.radians(frame.heading_deg - 90)
        self.own = Own((*pad_m, 0.0), STILL, _WORST_ERROR_M)
        self.yaw_rad = 0.0
        self.placed_s = -math.inf
        self.pose_age_s: float | None = None

    @property
    def position_m(self) -> Floats:
        return np.array(self.own.position_m)

    @property
    def at_m(self) -> complex:
        return complex(*self.own.position_m[:2])

    def hear(self, telemetry: Telemetry) -> bool:
        """Says whether it held a place."""
        if (fix := telemetry.fix) is None or not fix.error_m <= _WORST_ERROR_M:
            return False
        ((x_m, y_m),) = self._frame.to_mission(np.array([[fix.longitude_deg, fix.latitude_deg]])).tolist()
        east_mps, north_mps, up_mps = telemetry.velocity_mps
        level_mps = complex(east_mps, north_mps) * cmath.rect(1.0, self._east_rad)
        self.own = Own((x_m, y_m, telemetry.height_m), (level_mps.real, level_mps.imag, up_mps), fix.error_m)
        self.yaw_rad, self.placed_s = wrap_rad(telemetry.yaw_rad + self._east_rad), telemetry.stamp_s
        return True
