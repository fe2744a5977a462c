"""Gathers the flight's health for the safety rules, from readings that may each be wrong."""

import math
import statistics
from dataclasses import replace

from app.flight.limits.airspace import Airspace
from app.flight.position.motion_fit import MOVE
from app.flight.position.navigator import Navigator
from app.flight.safety.battery import Battery
from app.flight.safety.rules import Health, Limits
from app.flight.safety.vitals import Vitals
from app.flight.steering.helm import Helm

_SURVEY_EVERY_S = 0.2
_MEMORY_S = 90.0
_ALOFT_M = 0.6
_DRIFT_AHEAD_S = 7.0  # A little longer than a landing.
_LULL_MPS_PER_S = 0.04  # A gust must last, to count as wind.
_FRESH_S, _FRESH_POSE_S = 0.6, 1.5
_DISOBEYED_S = 5.0


class Checkup:
    def __init__(
        self, vitals: Vitals, navigator: Navigator, airspace: Airspace, helm: Helm, limits: Limits, now_s: float
    ) -> None:
        self._vitals, self._navigator, self._airspace, self._helm = vitals, navigator, airspace, helm
        self.battery = Battery(vitals.battery_pct, limits.drain_pct_per_s, now_s)
        self._surveyed_s = -math.inf
        self._wind_mps = 0.0
        self._surveyed = Health(0.0, 0.0, None, vitals.battery_pct, 0.0)

    def health(self, now_s: float) -> Health:
        if now_s - self._surveyed_s >= _SURVEY_EVERY_S - 1e-6:
            self._surveyed_s, self._surveyed = now_s, self._survey(now_s)
        return replace(
            self._surveyed,
            telemetry_age_s=self._vitals.telemetry_age_s(now_s),
            video_age_s=self._vitals.video_age_s(now_s),
            pose_age_s=self._navigator.pose_age_s,
            failed_moves=self._helm.failed_moves,
            failure=self._helm.failure,
        )

    def sticks_fit(self, now_s: float) -> bool:
        """The sticks need all three witnesses: fresh, and of one mind."""
        navigator, vitals = self._navigator, self._vitals
        fresh = max(vitals.telemetry_age_s(now_s), vitals.video_age_s(now_s)) <= _FRESH_S and self.is_seeing()
        return fresh and navigator.telemetry_believed and now_s - navigator.disobeyed_s > _DISOBEYED_S

    def is_seeing(self) -> bool:
        age_s = self._navigator.pose_age_s
        return age_s is not None and age_s <= _FRESH_POSE_S and self._navigator.camera_believed

    def _survey(self, now_s: float) -> Health:
        vitals, navigator, airspace = self._vitals, self._navigator, self._airspace
        position_m, drift_mps = navigator.position_m, navigator.drift_mps
        over_ground_m = float(position_m[2]) - airspace.ground_m(position_m)
        seen_aloft = self.is_seeing() and over_ground_m > _ALOFT_M
        if seen_aloft and not vitals.airborne:
            navigator.doubt_telemetry()
        if navigator.telemetry_believed:
            self.battery.read(vitals.battery_pct, now_s)
        self._wind_mps = min(
            math.hypot(*navigator.drift_under_way_mps), self._wind_mps + _LULL_MPS_PER_S * _SURVEY_EVERY_S
        )
        height_m = float(position_m[2])
        has_gps = vitals.telemetry is not None and vitals.telemetry.fix is not None  # Then the navigator knows best.
        if not self.is_seeing() and navigator.telemetry_believed and not has_gps:
            height_m = statistics.median([height_m, *vitals.heights_m])
        return Health(
            0.0,
            0.0,
            None,
            battery_pct=self.battery.pct(now_s),
            height_m=height_m,
            temperature_c=vitals.temperature_c if navigator.telemetry_believed else 0.0,
            outside_fence_m=airspace.outside_fence_m(position_m),
            inside_zone_m=airspace.inside_zone_m(position_m),
            over_target=airspace.over_target(position_m),
            drifting_into_something=self._helm.failed_moves > 0
            and airspace.nears_something(position_m, position_m + _DRIFT_AHEAD_S * drift_mps),
            drift_mps=self._wind_mps,
            scale_error=abs(math.log(navigator.fit.state[MOVE])),
            telemetry_doubted_s=max(now_s - navigator.telemetry_doubted_since_s, 0.0),
            camera_faults=sum(now_s - each_s < _MEMORY_S for each_s in navigator.referee.caught_s),
            tracking_losses=sum(now_s - each_s < _MEMORY_S for each_s in navigator.losses_s),
            landing_by_itself=not vitals.airborne and not seen_aloft,
        )
