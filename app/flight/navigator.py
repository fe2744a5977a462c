"""Where the drone is now: the tracker's late pose, if it can be believed, carried forward by the logbook."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from app.flight.cross_check import Accounts, Suspect, dispute, odd_one_out
from app.flight.event_handler import turned
from app.flight.logbook import Logbook
from app.flight.motion_fit import DRIFT, PLACE, PUSH, STICK_LAG, VIDEO_LAG, YAW_OFFSET, MotionFit
from app.flight.weather import Weather
from app.geometry.arrays import Floats
from app.geometry.pose import camera_yaw_rad, wrap_rad
from app.messages import PoseEstimate, Telemetry, Waypoint, vector3

_POSE_EVERY_S = 0.18
_WINDOWS_S = (1.5, 4.0)  # The short one is quick to tell, the long one tells at low speed.
_TIMING_S = 0.35  # How wrong a pose's time may be.
_JUMP_M, _JUMP_RAD = 0.6, math.radians(8)
_BEHIND_M, _DELAYS_S = 0.35, np.arange(0.7, 3.6, 0.3).tolist()
_UNBROKEN_S = 0.6
_UNSEEN_WIND_MPS = 0.3
_FROZEN_M, _FROZEN_RAD = 0.12, math.radians(4)
_PROBATION_S = (1.0, 2.0, 3.0)
_GRUDGE_S = 6.0
_WOBBLE_M = 0.04
_HOVER_M = (0.6, 1.2)


@dataclass(frozen=True, eq=False)
class _Glimpse:
    time_s: float
    position_m: Floats
    yaw_rad: float
    fit: MotionFit  # What was believed just before.


class Navigator:
    def __init__(self, takeoff: Telemetry, hovering: Telemetry, now_s: float, *, resumed: bool) -> None:
        self.logbook = Logbook(wrap_rad(hovering.yaw_rad - takeoff.yaw_rad), hovering, now_s)
        height_m = min(max(hovering.range_down_m or 0.8, _HOVER_M[0]), _HOVER_M[1])
        self.fit = MotionFit.first(now_s, self.logbook.latest, np.array([0.0, 0.0, height_m]))
        self._resumed = resumed
        self._now_s = now_s
        self._present: MotionFit | None = None
        self._glimpses: deque[_Glimpse] = deque(maxlen=math.ceil((max(_WINDOWS_S) + 1) / _POSE_EVERY_S))
        self._correction = 0
        self._suspect: _Glimpse | None = None  # What the camera showed when it was last caught out.
        self._jumped = self._thawed = False
        self._disobeyed_since: MotionFit | None = None
        self.weather = Weather(self.fit)
        self._telemetry_caught_s = -math.inf
        self.position_m: Floats = self.fit.state[PLACE]
        self.home_m: Floats = np.zeros(2)
        self.pose_s: float | None = None  # When the picture of the last believed pose arrived.
        self.tracked = Waypoint(vector3(self.position_m), 0.0)  # That pose.
        self.heard_s = math.inf  # As `pose_s`, believed or not.
        self.losses_s: list[float] = []  # Each time that a believed pose ended a long wait for one.
        self.camera_caught_s: list[float] = []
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
        return self._suspect is None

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
        return _WOBBLE_M + 2 * self.present.sigma_m + self._dispute(self._now_s)[0]

    @property
    def seen_at_rest(self) -> bool:
        """The position owes next to nothing to dead reckoning."""
        return self.fit.time_s > self.logbook.rested_s + _TIMING_S

    def advance(self, now_s: float, *, linked: bool, braking: bool) -> None:
        self._now_s = now_s
        self.logbook.advance(now_s, linked=linked, braking=braking)
        if self.telemetry_believed:
            self.telemetry_doubted_since_s = math.inf
        self._reckon()

    def hear(self, telemetry: Telemetry) -> None:
        if not self.logbook.hear(telemetry, believed=self.telemetry_believed):
            self.doubt_telemetry()

    def doubt_telemetry(self) -> None:
        self._telemetry_caught_s = self._now_s
        self.telemetry_doubted_since_s = min(self.telemetry_doubted_since_s, self._now_s)
        self.logbook.turn_gain.forget()

    def note_disobedience(self, since_s: float) -> None:
        self.disobeyed_s = self._now_s
        if self._glimpses and self.camera_believed:
            self._disobeyed_since = self._glimpse_before(since_s).fit

    def see(self, pose: PoseEstimate) -> None:
        position_m, yaw_rad = pose.mission_from_camera.translation, camera_yaw_rad(pose.mission_from_camera)
        if not np.isfinite([*position_m, yaw_rad, pose.filmed_s]).all():
            return
        time_s = min(max(pose.filmed_s - self.fit.state[VIDEO_LAG], self.fit.time_s), self._now_s)
        self._thawed |= pose.received_s - self.heard_s > max(_WINDOWS_S) / 2
        self.heard_s = pose.received_s
        new_map = not self.located or pose.correction != self._correction
        if not new_map and self._glimpses and 0 <= time_s - self._glimpses[-1].time_s < _POSE_EVERY_S:
            return
        glimpse = _Glimpse(time_s, position_m, yaw_rad, self.fit)
        fit = self.fit.carried(time_s, self.logbook.at(time_s), self.weather.roughness)
        rates = self.logbook.around(time_s, 0.5)
        misses = fit.misses(position_m, yaw_rad, rates)
        if self._resumed and not self.located:
            self.home_m = (position_m - turned(fit.state[PLACE], misses[3]))[:2]
        if new_map:
            self._correction = pose.correction
            self._glimpses.clear()
        self._glimpses.append(glimpse)
        if new_map and self.camera_believed:
            self._believe(fit.placed(misses), glimpse, pose.received_s)
        elif self._passes(glimpse, fit, misses):
            self._believe(fit.corrected(misses, rates), glimpse, pose.received_s)
            self._feel_the_air(glimpse)
        if self._disobeyed_since is not None and self.camera_believed:
            # What the drone did then says nothing of its gains or of the wind.
            fit = self._disobeyed_since.carried(time_s, fit.entry, self.weather.roughness)
            self.fit = fit.placed(fit.misses(position_m, yaw_rad, rates))
            self.weather.start_from(self.fit)
            self._disobeyed_since = None
            self._glimpses.clear()
        self._reckon()

    def _believe(self, fit: MotionFit, glimpse: _Glimpse, received_s: float) -> None:
        if self.pose_s is not None and received_s - self.pose_s > max(_WINDOWS_S):
            self.losses_s.append(received_s)
        self.fit, self.pose_s, self._suspect = fit, received_s, None
        self.tracked = Waypoint(vector3(glimpse.position_m), glimpse.yaw_rad)
        self.weather.note_fit(fit)

    def _feel_the_air(self, glimpse: _Glimpse) -> None:
        start = self._glimpse_before(glimpse.time_s - _WINDOWS_S[0])
        logged, span_s = self.fit.entry - self.logbook.at(start.time_s), glimpse.time_s - start.time_s
        if _WINDOWS_S[0] <= span_s < 2 * _WINDOWS_S[0] and not logged.responses_m[3].any():
            miss_m = glimpse.position_m - start.position_m - self.fit.flown_m(logged, span_s)
            self.weather.note_miss(math.hypot(*miss_m[:2]), span_s)

    def _reckon(self) -> None:
        fit, self._present = self.fit, None
        self.logbook.yaw_offset_rad = float(fit.state[YAW_OFFSET])
        flown_m = fit.flown_m(self.logbook.latest - fit.entry, self._now_s - fit.time_s)
        self.position_m = fit.state[PLACE] + flown_m - fit.state[STICK_LAG] * self.stick_velocity_mps

    def _passes(self, glimpse: _Glimpse, fit: MotionFit, misses: Floats) -> bool:
        within_reach, late = self._is_within_reach(fit, misses), self._shows_the_past(fit, misses)
        if self._suspect is not None:
            if recovered := self._has_recovered(glimpse, self._suspect) and within_reach and not late:
                self._glimpses = deque([glimpse], self._glimpses.maxlen)
            return recovered
        if late:
            self._catch_camera(glimpse, self._glimpse_before(glimpse.time_s - 1.5).fit, jumped=False)
            return False
        if not within_reach:
            self._catch_camera(glimpse, self.fit, jumped=glimpse.time_s - self.fit.time_s < _UNBROKEN_S)
            return False
        for window_s in _WINDOWS_S:
            start = self._glimpse_before(glimpse.time_s - window_s)
            match odd_one_out(self._accounts(start, glimpse), telemetry_believed=self.telemetry_believed):
                case Suspect.CAMERA:
                    self._catch_camera(glimpse, self._glimpse_before(start.time_s - 0.5).fit, jumped=False)
                    return False
                case Suspect.TELEMETRY:
                    self.doubt_telemetry()
                case Suspect.DRONE:
                    self.note_disobedience(start.time_s)
                    break
        return True

    def _is_within_reach(self, fit: MotionFit, misses: Floats) -> bool:
        disputed_m, disputed_rad = self._dispute(fit.time_s)
        jumped = self._suspect is not None and self._jumped
        blown_m = 0.0 if jumped else _UNSEEN_WIND_MPS * (fit.time_s - self.fit.time_s)
        near = self.logbook.around(fit.time_s, _TIMING_S)
        reach_m = _JUMP_M + 3 * fit.sigma_m + disputed_m + blown_m + near.ways_m[0] / 2
        reach_rad = _JUMP_RAD + disputed_rad + 3 * fit.yaw_sigma_rad + self.camera_believed * abs(near.heading_rad) / 2
        return math.hypot(*misses[:3]) <= reach_m and abs(misses[3]) <= reach_rad

    def _shows_the_past(self, fit: MotionFit, misses: Floats) -> bool:
        """A delayed or frozen picture puts the drone back on its own track, where telemetry says it no longer is."""
        miss_m = math.hypot(*misses[:3])
        if miss_m < _BEHIND_M + 2 * fit.sigma_m:
            return False
        for ago_s in _DELAYS_S:
            since = fit.entry - self.logbook.at(fit.time_s - ago_s)
            on_track = math.hypot(*(misses[:3] + fit.flown_m(since, ago_s))) < 0.4 * miss_m
            if on_track and (since.ways_m[1] > 0.5 * miss_m or not self.telemetry_believed):
                return True
        return False

    def _catch_camera(self, glimpse: _Glimpse, last_sound: MotionFit, *, jumped: bool) -> None:
        """What was learnt from it since it went wrong is dropped."""
        self.fit = last_sound
        self.weather.start_from(self.fit)
        self.tracked = Waypoint(vector3(last_sound.state[PLACE]), last_sound.yaw_rad)
        self._suspect, self._jumped, self._thawed, self._disobeyed_since = glimpse, jumped, jumped, None
        self._glimpses = deque([glimpse], self._glimpses.maxlen)
        self.camera_caught_s.append(self._now_s)

    def _has_recovered(self, glimpse: _Glimpse, suspect: _Glimpse) -> bool:
        """Its picture has changed, and for some seconds it has moved as the drone has."""
        self._thawed |= math.dist(glimpse.position_m, suspect.position_m) > _FROZEN_M
        self._thawed |= abs(wrap_rad(glimpse.yaw_rad - suspect.yaw_rad)) > _FROZEN_RAD
        return self._thawed and all(self._is_in_step(glimpse, window_s) for window_s in _PROBATION_S)

    def _is_in_step(self, glimpse: _Glimpse, window_s: float) -> bool:
        start = self._glimpse_before(glimpse.time_s - window_s)
        accounts = self._accounts(start, glimpse)
        off_m = math.dist(accounts.seen_m, accounts.expected_m) - accounts.slack_m
        off_rad = abs(accounts.seen_rad - accounts.logged.heading_rad) - accounts.slack_rad
        unbroken = window_s <= glimpse.time_s - start.time_s < window_s + 1
        return unbroken and off_m < 0.15 + 0.15 * window_s and off_rad < _FROZEN_RAD

    def _glimpse_before(self, time_s: float) -> _Glimpse:
        return next((each for each in reversed(self._glimpses) if each.time_s <= time_s), self._glimpses[0])

    def _accounts(self, start: _Glimpse, end: _Glimpse) -> Accounts:
        logged = self.logbook.at(end.time_s) - self.logbook.at(start.time_s)
        first, last = (self.logbook.around(each.time_s, _TIMING_S) for each in (start, end))
        return Accounts(
            logged,
            expected_m=start.fit.flown_m(logged, end.time_s - start.time_s),
            seen_m=end.position_m - start.position_m,
            seen_rad=logged.heading_rad + wrap_rad(end.yaw_rad - start.yaw_rad - logged.heading_rad),
            slack_m=math.hypot(*(last - first).responses_m.sum(axis=0)) / 2 + logged.slip_m,
            slack_rad=max(map(abs, (last - first).turns_rad)) / 2,
        )

    def _dispute(self, time_s: float) -> tuple[float, float]:
        way_m, turn_rad = dispute(self.logbook.at(time_s) - self.logbook.at(self.fit.time_s - _TIMING_S))
        return way_m if self.telemetry_believed else 0.0, turn_rad
