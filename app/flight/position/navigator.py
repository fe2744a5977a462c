"""Where the drone is now: the tracker's late pose, if it can be believed, carried forward by the logbook."""

import math
from dataclasses import replace

import numpy as np

from app.flight.position.cross_check import Suspect
from app.flight.position.logbook import Logbook
from app.flight.position.motion_fit import DRIFT, PLACE, PUSH, STICK_LAG, VIDEO_LAG, YAW_OFFSET, MotionFit
from app.flight.position.referee import SHORT_WINDOW_S, TIMING_S, Glimpse, Referee
from app.flight.position.weather import Weather
from app.flight.steering.event_handler import turned
from app.geometry.arrays import Floats
from app.geometry.pose import camera_yaw_rad, wrap_rad
from app.messages import PoseEstimate, Telemetry, Waypoint, vector3

_GRUDGE_S = 6.0
_MILESTONE_M = 0.9
_LOSS_S = 4.0
_WOBBLE_M = 0.04
_HOVER_M = (0.6, 1.2)


class Navigator:
    def __init__(
        self, takeoff: Telemetry, hovering: Telemetry, now_s: float, *, resumed: bool, start_m: Floats | None = None
    ) -> None:
        """It hovers over the take-off point, or at `start_m` if GPS has brought it elsewhere."""
        has_gps = hovering.fix is not None
        self.logbook = Logbook(wrap_rad(hovering.yaw_rad - takeoff.yaw_rad), hovering, now_s, measured=has_gps)
        if start_m is None:
            height_m = hovering.range_down_m or (hovering.height_m if has_gps else 0.8)
            start_m = np.array([0.0, 0.0, height_m if has_gps else min(max(height_m, _HOVER_M[0]), _HOVER_M[1])])
        self.fit = MotionFit.first(now_s, self.logbook.latest, start_m)
        self._start_m = start_m * (1, 1, 0)
        self._by_gps_m: Floats | None = None
        self._resumed = resumed
        self._now_s = now_s
        self._present: MotionFit | None = None
        self._correction: int | None = None
        self._obedient_fit: MotionFit | None = None  # From before the drone failed to do as it was told.
        self.referee = Referee(self.logbook)
        self.weather = Weather(self.fit)
        self._telemetry_caught_s = -math.inf
        self.position_m: Floats = self.fit.state[PLACE]
        self.home_m: Floats = start_m[:2]
        self.pose_s: float | None = None  # When the picture of the last believed pose arrived.
        self.tracked = Waypoint(vector3(self.position_m), 0.0)  # That pose.
        self._milestone = self.tracked_earlier = self.tracked  # That is one or two milestones back.
        self.heard_s = math.inf  # As `pose_s`, believed or not.
        self.losses_s: list[float] = []  # Each time that a believed pose ended a long wait for one.
        self.disobeyed_s = -math.inf
        self.telemetry_doubted_since_s = math.inf

    @property
    def located(self) -> bool:
        return self.pose_s is not None

    @property
    def pose_age_s(self) -> float | None:
        """From its picture's arrival, so a tracker that falls behind counts like one that is lost."""
        return None if self.pose_s is None else self._now_s - self.pose_s

    @property
    def camera_believed(self) -> bool:
        return self.referee.camera_believed

    @property
    def telemetry_believed(self) -> bool:
        return self._now_s - self._telemetry_caught_s > _GRUDGE_S

    @property
    def yaw_rad(self) -> float:
        return wrap_rad(self.logbook.latest.heading_rad + self.logbook.yaw_offset_rad)

    @property
    def stick_velocity_mps(self) -> Floats:
        return self.fit.by_sticks_m(self.logbook.rates_mps)

    @property
    def drift_mps(self) -> Floats:
        return np.append(self.fit.state[DRIFT], 0.0)

    @property
    def drift_under_way_mps(self) -> Floats:
        return np.append(self.fit.state[DRIFT] + self.fit.state[PUSH], 0.0)

    @property
    def present(self) -> MotionFit:
        if self._present is None:
            self._present = self.fit.carried(self._now_s, self.logbook.latest, self.weather.roughness)
        return self._present

    @property
    def doubt_m(self) -> float:
        """The true place is this near, level, 19 times in 20."""
        disputed_m = self.referee.disputed(self.fit, self._now_s, self.telemetry_believed)[0]
        return _WOBBLE_M + 2 * self.present.sigma_m + disputed_m

    @property
    def seen_at_rest(self) -> bool:
        """The position owes next to nothing to dead reckoning."""
        return self.fit.time_s > self.logbook.rested_s + TIMING_S

    def advance(self, now_s: float, *, linked: bool, braking: bool) -> None:
        self._now_s = now_s
        self.logbook.advance(now_s, linked=linked, braking=braking)
        if self.telemetry_believed:
            self.telemetry_doubted_since_s = math.inf
        self._reckon()

    def hear(self, telemetry: Telemetry) -> None:
        if not self.logbook.hear(telemetry, believed=self.telemetry_believed):
            self.doubt_telemetry()

    def go_by_gps(self, position_m: Floats | None) -> None:
        """With no hope of a pose, this is surer than dead reckoning. None ends it."""
        if position_m is not None or self._by_gps_m is not None:
            self._by_gps_m = position_m
            self._reckon()

    def doubt_telemetry(self) -> None:
        self._telemetry_caught_s = self._now_s
        self.telemetry_doubted_since_s = min(self.telemetry_doubted_since_s, self._now_s)
        self.logbook.turn_gain.forget()

    def note_disobedience(self, since_s: float) -> None:
        self.disobeyed_s = self._now_s
        if self.located and self.camera_believed:
            self._obedient_fit = self.referee.before(since_s).fit

    def see(self, pose: PoseEstimate) -> None:
        position_m, yaw_rad = pose.mission_from_camera.translation, camera_yaw_rad(pose.mission_from_camera)
        if not np.isfinite([*position_m, yaw_rad, pose.filmed_s]).all():
            return
        self.heard_s = pose.received_s
        time_s = min(max(pose.filmed_s - self.fit.state[VIDEO_LAG], self.fit.time_s), self._now_s)
        new_map, self._correction = pose.correction != self._correction, pose.correction
        if new_map or self.referee.is_due(time_s):
            glimpse = Glimpse(time_s, position_m, yaw_rad, self.fit)
            if self._weigh(glimpse, new_map):
                if self.pose_s is not None and pose.received_s - self.pose_s > _LOSS_S:
                    self.losses_s.append(pose.received_s)
                self.pose_s, self.tracked = pose.received_s, Waypoint(vector3(position_m), yaw_rad)
                if math.dist(position_m, self._milestone.position_m) > _MILESTONE_M:
                    self.tracked_earlier, self._milestone = self._milestone, self.tracked
            self._reckon()

    def _weigh(self, glimpse: Glimpse, new_map: bool) -> bool:
        """Learns from a pose, if it can be believed."""
        rates = self.logbook.around(glimpse.time_s, 0.5)
        expected = self.fit.carried(glimpse.time_s, self.logbook.at(glimpse.time_s), self.weather.roughness)
        misses = expected.misses(glimpse.position_m, glimpse.yaw_rad, rates)
        if self._resumed and not self.located:
            self.home_m = (glimpse.position_m - turned(expected.state[PLACE] - self._start_m, misses[3]))[:2]
        if new_map and self.camera_believed:
            self._start_from(expected.placed(misses), glimpse)
            return True
        if new_map:
            self.referee.start_afresh(glimpse)
        suspect, last_sound = self.referee.judge(glimpse, expected, misses, telemetry_believed=self.telemetry_believed)
        if suspect is Suspect.CAMERA:  # What was learnt from it since it went wrong is dropped.
            self.fit, self._obedient_fit = last_sound, None
            self.tracked = Waypoint(vector3(last_sound.state[PLACE]), last_sound.yaw_rad)
            self.weather.start_from(last_sound)
            return False
        if suspect is Suspect.TELEMETRY:
            self.doubt_telemetry()
        elif suspect is Suspect.DRONE:
            self.disobeyed_s, self._obedient_fit = self._now_s, last_sound
        if self._obedient_fit is not None:  # What the drone has done since says nothing of its gains or of the wind.
            fit = self._obedient_fit.carried(glimpse.time_s, expected.entry, self.weather.roughness)
            self._start_from(fit.placed(fit.misses(glimpse.position_m, glimpse.yaw_rad, rates)), glimpse)
        else:
            self.fit = expected.corrected(misses, rates)
            self._feel_the_air(glimpse)
        return True

    def _start_from(self, fit: MotionFit, glimpse: Glimpse) -> None:
        self.fit, self._obedient_fit = fit, None
        self.weather.start_from(fit)
        self.referee.start_afresh(replace(glimpse, fit=fit))

    def _feel_the_air(self, glimpse: Glimpse) -> None:
        self.weather.note_fit(self.fit)
        start = self.referee.before(glimpse.time_s - SHORT_WINDOW_S)
        logged, span_s = self.fit.entry - self.logbook.at(start.time_s), glimpse.time_s - start.time_s
        if SHORT_WINDOW_S <= span_s < 2 * SHORT_WINDOW_S and not logged.responses_m[3].any():
            miss_m = glimpse.position_m - start.position_m - self.fit.flown_m(logged, span_s)
            self.weather.note_miss(math.hypot(*miss_m[:2]), span_s)

    def _reckon(self) -> None:
        fit, self._present = self.fit, None
        self.logbook.yaw_offset_rad = float(fit.state[YAW_OFFSET])
        flown_m = fit.flown_m(self.logbook.latest - fit.entry, self._now_s - fit.time_s)
        self.position_m = fit.state[PLACE] + flown_m - fit.state[STICK_LAG] * self.stick_velocity_mps
        if self._by_gps_m is not None:
            self.position_m = self._by_gps_m
