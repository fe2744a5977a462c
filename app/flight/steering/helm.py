"""Hands the drone its sticks, or one waypoint at a time, and checks each move at the last moment."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from app.drones.interface import CENTRED, Drone, DroneState, Move, Sticks, Turn
from app.flight.limits.airspace import Airspace, Doubt
from app.flight.limits.trail import Trail
from app.flight.position.logbook import BRAKING_LAG_S
from app.flight.position.motion_fit import MOVE
from app.flight.position.navigator import Navigator
from app.flight.steering.course import LONGEST_STEP_M
from app.flight.steering.event_handler import MOVE_MPS, StepMode, duration_s, manoeuvres, turned
from app.geometry.arrays import Floats
from app.messages import Waypoint, vector3

_PAUSE_AFTER_FAILURE_S, _PAUSE_AFTER_STOP_S, _PAUSE_AFTER_SURPRISE_S = 2.0, 0.8, 1.2
_SETTLED_MPS = 0.25
_CENTRED_FOR_S = 0.35  # Long enough for centred sticks to have been sent twice.
_MOVE_ERROR = 0.045  # Of its length.
_SHIFTED_M, _ROUNDING_M = 0.3, 0.06
_LEAST_RANGE_M = 0.45  # Below the floor, so that long grass alone stops no move.
_WATCH_EVERY_S = 0.2
_WORTH_AIMING_OFF_MPS = 0.025


class Helm:
    def __init__(self, drone: Drone, navigator: Navigator, airspace: Airspace) -> None:
        self._drone, self._navigator, self._airspace = drone, navigator, airspace
        self._queue: deque[Move | Turn] = deque()
        self._running: Move | Turn | None = None
        self._line_m: tuple[Floats, Floats] = (np.zeros(3), np.zeros(3))  # Of the running move.
        self._trail: Trail | None = None
        self._presumed = self._stopped = self._under_way = False
        self._unconfirmed_m: Floats | None = None  # Where the last failed move should have ended.
        self._pause_until_s = self._deflected_s = self._watched_s = -math.inf
        self.sticks = CENTRED
        self.goal: Waypoint | None = None
        self.step = 0
        self.active_s = -math.inf  # When a manoeuvre was last running.
        self.failed_moves = 0
        self.failure = ""

    @property
    def busy(self) -> bool:
        return self.goal is not None or self._running is not None or self._drone.state is not DroneState.READY

    @property
    def start_m(self) -> Floats:
        """Where a move would begin."""
        return self._navigator.position_m + BRAKING_LAG_S * self._navigator.stick_velocity_mps

    @property
    def doubt(self) -> Doubt:
        drift_sigma_mps = math.sqrt(self._navigator.present.traits()[1].diagonal()[3:].max())
        return Doubt(self._navigator.doubt_m, math.hypot(_MOVE_ERROR, 2 * drift_sigma_mps / MOVE_MPS))

    def settled(self, now_s: float) -> bool:
        """Whether a waypoint may be given."""
        if self.busy or now_s < max(self._pause_until_s, self._deflected_s + _CENTRED_FOR_S):
            return False
        obedient = now_s - self._navigator.disobeyed_s > _PAUSE_AFTER_SURPRISE_S
        return obedient and math.hypot(*self._navigator.stick_velocity_mps) < _SETTLED_MPS

    def steer(self, sticks: Sticks, now_s: float) -> None:
        if self._drone.state is not DroneState.READY:
            return
        if sticks != CENTRED or self.sticks != CENTRED:
            self._deflected_s = now_s
        self.sticks = sticks
        self._drone.steer(sticks, now_s)
        self._navigator.logbook.steer(sticks)

    def fly_to(
        self,
        waypoint: Waypoint,
        mode: StepMode = StepMode.GO,
        speed_mps: float = MOVE_MPS,
        *,
        trail: Trail | None = None,
        presumed: bool = False,
    ) -> str | None:
        """Takes the waypoint, or says why not. A `presumed` one lies in the take-off circle and needs no map."""
        if not np.isfinite([*waypoint.position_m, waypoint.yaw_rad]).all():
            return "The next waypoint is not a number"
        start_m, end_m = self.start_m, np.array(waypoint.position_m)
        if math.dist(start_m, end_m) > LONGEST_STEP_M + 0.3:
            return "The next move is too long"
        self._trail, self._presumed = trail, presumed
        planned = self._planned(start_m, waypoint, mode, speed_mps)
        if not planned:
            return "The next move is too short to fly"
        if not any(isinstance(each, Move) for each in planned):
            waypoint = replace(waypoint, position_m=vector3(start_m))
        elif objection := self._objection(start_m, end_m):
            return objection
        self._queue.extend(planned)
        self.goal = waypoint
        self.step += 1
        return None

    def halt(self, now_s: float) -> None:
        """Stops as fast as this drone can."""
        moving = self._running is not None or math.hypot(*self._navigator.stick_velocity_mps) > _SETTLED_MPS
        self.steer(CENTRED, now_s)
        if moving and not self._stopped and now_s >= self._pause_until_s:
            self._drone.stop(now_s)
            self._stopped = self._running is not None
            self._pause_until_s = now_s + _PAUSE_AFTER_STOP_S
        if self._running is not None and not self._drone.under_way:
            self._navigator.logbook.end(whole=False)
        self._abandon()

    def drop_plans(self) -> None:
        """A running manoeuvre is left to end, which keeps the dead reckoning good."""
        if self._queue:
            self._abandon()

    def work(self, now_s: float) -> None:
        """Follows the running manoeuvre, and begins the next when the drone is ready for it."""
        if self._running is not None and self._drone.state is DroneState.BUSY:
            self.active_s = now_s
            self._watch(self._running, now_s)
        elif self._running is not None:
            self._collect(self._running, now_s)
        if self._unconfirmed_m is not None and self._is_seen_at(self._unconfirmed_m):
            self.failed_moves, self._unconfirmed_m = 0, None
        if self._queue and self._running is None and self._drone.state is DroneState.READY:
            self._begin(self._queue.popleft(), now_s)

    def _planned(self, start_m: Floats, waypoint: Waypoint, mode: StepMode, speed_mps: float) -> list[Move | Turn]:
        """Aims off for the wind, and for this drone's habit of flying long or short."""
        navigator, capabilities = self._navigator, self._drone.capabilities
        planned = manoeuvres(vector3(start_m), navigator.yaw_rad, waypoint, mode, capabilities, speed_mps)
        if not any(isinstance(each, Move) for each in planned):
            return planned
        offset_m = waypoint.position_m - start_m - self._drifted_m(sum(map(duration_s, planned)))
        aim = replace(waypoint, position_m=vector3(start_m + offset_m / self._move_gain))
        return manoeuvres(vector3(start_m), navigator.yaw_rad, aim, mode, capabilities, speed_mps)

    @property
    def _move_gain(self) -> float:
        return min(max(float(self._navigator.fit.state[MOVE]), 0.96), 1.15)

    def _drifted_m(self, time_s: float) -> Floats:
        drift_mps = self._navigator.drift_under_way_mps
        return drift_mps * time_s * (math.hypot(*drift_mps) > _WORTH_AIMING_OFF_MPS)

    def _begin(self, manoeuvre: Move | Turn, now_s: float) -> None:
        start_m = end_m = self.start_m
        if isinstance(manoeuvre, Move):
            flown_m = self._move_gain * turned(manoeuvre.offset_m, self._navigator.yaw_rad)
            end_m = start_m + flown_m + self._drifted_m(duration_s(manoeuvre))
            if self.goal and math.dist(end_m, self.goal.position_m) < _ROUNDING_M:
                end_m = np.array(self.goal.position_m)
            if self._objection(start_m, end_m):
                self._abandon()
                return
        self._drone.begin(manoeuvre, now_s)
        self._running, self._line_m = manoeuvre, (start_m, end_m)
        self._watch(manoeuvre, now_s)

    def _watch(self, manoeuvre: Move | Turn, now_s: float) -> None:
        was_under_way, self._under_way = self._under_way, self._drone.under_way
        if self._under_way and not was_under_way:
            self._navigator.logbook.begin(manoeuvre, now_s)
        elif was_under_way and not self._under_way:
            self._navigator.logbook.end(whole=False)
        if isinstance(manoeuvre, Turn) or self._presumed or now_s - self._watched_s < _WATCH_EVERY_S:
            return
        self._watched_s = now_s
        shifted = not self._under_way and math.dist(self.start_m, self._line_m[0]) > _SHIFTED_M
        position_m = self._navigator.position_m
        if shifted or self._airspace.nears_something(position_m, position_m + self._navigator.logbook.to_go_m):
            self.halt(now_s)

    def _collect(self, manoeuvre: Move | Turn, now_s: float) -> None:
        failure = self._drone.failure
        if not self._navigator.logbook.end(whole=failure is None, seen_s=self._navigator.fit.time_s):
            self._navigator.note_disobedience(now_s - duration_s(manoeuvre))
        if failure is not None and not self._stopped:
            self.failed_moves, self.failure = self.failed_moves + 1, failure
            self._pause_until_s = now_s + _PAUSE_AFTER_FAILURE_S
            self._unconfirmed_m = self._line_m[1] if math.dist(*self._line_m) > 2 * _SHIFTED_M else None
            self._abandon()
        elif isinstance(manoeuvre, Move) and not self._stopped:
            self.failed_moves = 0  # Not after a turn: in dim light a Tello turns but will not move.
        self._running, self._stopped, self._under_way = None, False, False
        if not self._queue:
            self.goal = None

    def _is_seen_at(self, place_m: Floats) -> bool:
        return math.dist(self._navigator.tracked.position_m, place_m) < _SHIFTED_M

    def _objection(self, start_m: Floats, end_m: Floats) -> str | None:
        range_m, drop_m = self._navigator.logbook.range_down_m, start_m[2] - end_m[2]
        if range_m and self._navigator.telemetry_believed and drop_m > max(_ROUNDING_M, range_m - _LEAST_RANGE_M):
            return "The next move would come too near the ground"
        if self._presumed:
            return self._airspace.trespass(start_m, end_m, Doubt())
        return self._airspace.objection(start_m, end_m, self.doubt, self._trail)

    def _abandon(self) -> None:
        self._queue.clear()
        if self.goal is not None:
            self.goal = None
            self.step += 1
