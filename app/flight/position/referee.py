"""Holds each pose against the logbook, and keeps a camera that was caught out on probation."""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.flight.position.cross_check import Accounts, Suspect, dispute, odd_one_out
from app.flight.position.logbook import Logbook
from app.flight.position.motion_fit import MotionFit
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad

POSE_EVERY_S = 0.18
TIMING_S = 0.35  # How wrong a pose's time may be.
SHORT_WINDOW_S, _LONG_WINDOW_S = 1.5, 4.0  # The short one is quick to tell, the long one tells at low speed.
_JUMP_M, _JUMP_RAD = 0.6, math.radians(8)
_BEHIND_M, _DELAYS_S = 0.35, np.arange(0.7, 3.6, 0.3).tolist()
_UNBROKEN_S = 0.6
_UNSEEN_WIND_MPS = 0.3
_FROZEN_M, _FROZEN_RAD = 0.12, math.radians(4)
_PROBATION_S = (1.0, 2.0, 3.0)


@dataclass(frozen=True, eq=False)
class Glimpse:
    time_s: float
    position_m: Floats
    yaw_rad: float
    fit: MotionFit  # What was believed just before.


class Ruling(NamedTuple):
    suspect: Suspect | None
    last_sound: MotionFit  # From before the trouble began.


class Referee:
    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook
        self._glimpses: deque[Glimpse] = deque(maxlen=math.ceil((_LONG_WINDOW_S + 1) / POSE_EVERY_S))
        self._caught: Glimpse | None = None
        self._jumped = self._thawed = False
        self.caught_s: list[float] = []

    @property
    def camera_believed(self) -> bool:
        return self._caught is None

    def is_due(self, time_s: float) -> bool:
        return not (self._glimpses and 0 <= time_s - self._glimpses[-1].time_s < POSE_EVERY_S)

    def start_afresh(self, glimpse: Glimpse) -> None:
        """Nothing earlier compares with what follows."""
        self._glimpses = deque([glimpse], self._glimpses.maxlen)
        self._jumped = False

    def before(self, time_s: float) -> Glimpse:
        """Or the earliest that is left."""
        return next((each for each in reversed(self._glimpses) if each.time_s <= time_s), self._glimpses[0])

    def judge(self, glimpse: Glimpse, expected: MotionFit, misses: Floats, *, telemetry_believed: bool) -> Ruling:
        self._thawed |= glimpse.time_s - self._glimpses[-1].time_s > SHORT_WINDOW_S
        self._glimpses.append(glimpse)
        within_reach = self._is_within_reach(glimpse.fit, expected, misses, telemetry_believed)
        late = self._shows_the_past(expected, misses, telemetry_believed)
        if self._caught is not None:
            if not (self._has_recovered(glimpse, self._caught) and within_reach and not late):
                return Ruling(Suspect.CAMERA, glimpse.fit)
            self._caught = None
            self.start_afresh(glimpse)
        elif late:
            return self._catch(glimpse, self.before(glimpse.time_s - SHORT_WINDOW_S).fit)
        elif not within_reach:
            return self._catch(glimpse, glimpse.fit, jumped=glimpse.time_s - glimpse.fit.time_s < _UNBROKEN_S)
        for window_s in (SHORT_WINDOW_S, _LONG_WINDOW_S):
            start = self.before(glimpse.time_s - window_s)
            suspect = odd_one_out(self._accounts(start, glimpse), telemetry_believed=telemetry_believed)
            if suspect is Suspect.CAMERA:
                return self._catch(glimpse, self.before(start.time_s - TIMING_S).fit)
            if suspect:
                return Ruling(suspect, start.fit)
        return Ruling(None, glimpse.fit)

    def disputed(self, fit: MotionFit, time_s: float, telemetry_believed: bool) -> tuple[float, float]:
        """The metres and radians by which commands and telemetry have differed since the fit."""
        way_m, turn_rad = dispute(self._logbook.at(time_s) - self._logbook.at(fit.time_s - TIMING_S))
        return way_m if telemetry_believed else 0.0, turn_rad

    def _catch(self, glimpse: Glimpse, last_sound: MotionFit, *, jumped: bool = False) -> Ruling:
        self.start_afresh(glimpse)
        self._caught, self._jumped, self._thawed = glimpse, jumped, jumped
        self.caught_s.append(glimpse.time_s)
        return Ruling(Suspect.CAMERA, last_sound)

    def _is_within_reach(self, last: MotionFit, expected: MotionFit, misses: Floats, telemetry_believed: bool) -> bool:
        """Wind may have carried the drone off unseen, but not from one picture to the next."""
        disputed_m, disputed_rad = self.disputed(last, expected.time_s, telemetry_believed)
        blown_m = 0.0 if self._jumped else _UNSEEN_WIND_MPS * (expected.time_s - last.time_s)
        near = self._logbook.around(expected.time_s, TIMING_S)
        turning_rad = abs(near.heading_rad) / 2 if self.camera_believed else 0.0
        reach_m = _JUMP_M + 3 * expected.sigma_m + disputed_m + blown_m + near.ways_m[0] / 2
        reach_rad = _JUMP_RAD + 3 * expected.yaw_sigma_rad + disputed_rad + turning_rad
        return math.hypot(*misses[:3]) <= reach_m and abs(misses[3]) <= reach_rad

    def _shows_the_past(self, expected: MotionFit, misses: Floats, telemetry_believed: bool) -> bool:
        """A delayed or frozen picture puts the drone back on its own track, where telemetry says it no longer is."""
        miss_m = math.hypot(*misses[:3])
        if miss_m < _BEHIND_M + 2 * expected.sigma_m:
            return False
        for ago_s in _DELAYS_S:
            since = expected.entry - self._logbook.at(expected.time_s - ago_s)
            on_track = math.hypot(*(misses[:3] + expected.flown_m(since, ago_s))) < 0.4 * miss_m
            if on_track and (since.ways_m[1] > 0.5 * miss_m or not telemetry_believed):
                return True
        return False

    def _has_recovered(self, glimpse: Glimpse, caught: Glimpse) -> bool:
        """Its picture has changed, and for some seconds it has moved as the drone has."""
        self._thawed |= math.dist(glimpse.position_m, caught.position_m) > _FROZEN_M
        self._thawed |= abs(wrap_rad(glimpse.yaw_rad - caught.yaw_rad)) > _FROZEN_RAD
        return self._thawed and all(self._is_in_step(glimpse, window_s) for window_s in _PROBATION_S)

    def _is_in_step(self, glimpse: Glimpse, window_s: float) -> bool:
        start = self.before(glimpse.time_s - window_s)
        accounts = self._accounts(start, glimpse)
        off_m = math.dist(accounts.seen_m, accounts.expected_m) - accounts.slack_m
        off_rad = abs(accounts.seen_rad - accounts.logged.heading_rad) - accounts.slack_rad
        unbroken = window_s <= glimpse.time_s - start.time_s < window_s + 1
        return unbroken and off_m < _UNSEEN_WIND_MPS * (1 + window_s) / 2 and off_rad < _FROZEN_RAD

    def _accounts(self, start: Glimpse, end: Glimpse) -> Accounts:
        logged = self._logbook.at(end.time_s) - self._logbook.at(start.time_s)
        change = self._logbook.around(end.time_s, TIMING_S) - self._logbook.around(start.time_s, TIMING_S)
        return Accounts(
            logged,
            expected_m=start.fit.flown_m(logged, end.time_s - start.time_s),
            seen_m=end.position_m - start.position_m,
            seen_rad=logged.heading_rad + wrap_rad(end.yaw_rad - start.yaw_rad - logged.heading_rad),
            slack_m=math.hypot(*change.responses_m.sum(axis=0)) / 2 + logged.slip_m,
            slack_rad=max(map(abs, change.turns_rad)) / 2,
        )
