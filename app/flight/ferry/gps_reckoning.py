"""Where GPS puts the drone in the mission frame, by itself or carried on from the camera's last pose."""

import cmath
import math

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.flight_plan import FlightPlan
from app.geometry.geodesy import Takeoff
from app.messages import GpsFix, Telemetry

OVER_A_LINE = "By its GPS the drone is outside the fence or in a no-fly zone. Check its fix and its compass"
_FRESH_S = 1.5
_TIE_EVERY_M = 1.0
_COMPASS_RAD = math.radians(5)


def unfit_for(plan: FlightPlan, telemetry: Telemetry | None) -> str | None:
    """Why the drone, as it stands on the ground, cannot fly this plan."""
    if telemetry is None:
        return None
    if plan.is_ferried and telemetry.gimbal_down_rad is None:
        return "No gimbal answers, so the drone cannot look for a place to come down. Take off beside the target"
    if plan.gps and telemetry.fix:
        off_m = math.hypot(*_placed_m(plan.gps, telemetry.fix))
        if off_m > plan.aircraft.takeoff_circle_m + plan.gps_margin_m:
            return f"The drone stands {off_m:.0f} m from this job's take-off point. Put it back there"
    return None


def mission_yaw_rad(plan: FlightPlan, takeoff: Telemetry) -> float:
    """The telemetry yaw that is the mission's x axis. The drone may have been turned since the plan was placed."""
    return takeoff.yaw_rad if plan.gps is None else math.radians(90 - plan.gps.heading_deg)


class GpsReckoner:
    """It knows nothing of a drone that had no fix at take-off."""

    def __init__(self, plan: FlightPlan, takeoff: Telemetry) -> None:
        self._frame: Takeoff | None = plan.gps
        if plan.gps is None and (fix := takeoff.fix):
            self._frame = Takeoff(fix.longitude_deg, fix.latitude_deg, 90 - math.degrees(takeoff.yaw_rad))
        self._last: tuple[float, Floats] | None = None
        self._ties: list[tuple[complex, complex]] = []  # By GPS, and by the camera.
        self._anchor: tuple[Floats, Floats] | None = None
        self._turn = complex(1)
        self.error_m = 0.0

    def hear(self, telemetry: Telemetry) -> None:
        if self._frame and telemetry.fix:
            self._last = telemetry.stamp_s, np.append(_placed_m(self._frame, telemetry.fix), telemetry.height_m)
            self.error_m = telemetry.fix.error_m

    def age_s(self, now_s: float) -> float:
        return now_s - self._last[0] if self._last else math.inf

    def by_gps_m(self, now_s: float) -> Floats | None:
        """In the frame in which the fence and the zones were placed."""
        return self._last[1] if self._last and self.age_s(now_s) <= _FRESH_S else None

    def tie(self, seen_m: Floats, now_s: float) -> None:
        """The camera puts the drone here."""
        if (by_gps_m := self.by_gps_m(now_s)) is None:
            return
        self._anchor = by_gps_m, seen_m
        if not self._ties or abs(complex(*seen_m[:2]) - self._ties[-1][1]) > _TIE_EVERY_M:
            self._ties.append((complex(*by_gps_m[:2]), complex(*seen_m[:2])))
            gps_m, camera_m = (np.array(self._ties) - np.mean(self._ties, axis=0)).T
            # Over a path that is short beside the receiver's error, the compass is the better guide.
            agreement = np.mean(camera_m * gps_m.conj()) + (self.error_m / _COMPASS_RAD) ** 2
            self._turn = cmath.rect(1.0, cmath.phase(agreement))

    def in_map_m(self, now_s: float) -> Floats | None:
        if (by_gps_m := self.by_gps_m(now_s)) is None or self._anchor is None:
            return None
        moved_m = by_gps_m - self._anchor[0]
        level_m = complex(*moved_m[:2]) * self._turn
        return self._anchor[1] + np.array([level_m.real, level_m.imag, moved_m[2]])


def _placed_m(frame: Takeoff, fix: GpsFix) -> Floats:
    return frame.to_mission(np.array([[fix.longitude_deg, fix.latitude_deg]]))[0]
