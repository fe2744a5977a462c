"""Flies one waypoint at a time, and checks each of its moves at the last moment."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from app.drones.interface import Drone, DroneState, Manoeuvre, Move
from app.flight.airspace import LONGEST_STEP_M, Airspace
from app.flight.event_handler import CRUISE_MPS, StepMode, manoeuvres, turned
from app.flight.navigator import Navigator
from app.flight.vitals import Vitals
from app.geometry.arrays import Floats
from app.messages import Waypoint, vector3

_PAUSE_AFTER_FAILURE_S = 1.0  # A Tello that was merely still busy takes the next command by then.


class Helm:
    def __init__(self, drone: Drone, navigator: Navigator, airspace: Airspace, vitals: Vitals) -> None:
        self._drone = drone
        self._navigator = navigator
        self._airspace = airspace
        self._vitals = vitals
        self._queue: deque[Manoeuvre] = deque()
        self._running: Manoeuvre | None = None
        self._stopped = False
        self._pause_until_s = -math.inf
        self.goal: Waypoint | None = None
        self.step = 0
        self.flown_m = 0.0
        self.failed_moves = 0
        self.failure = ""

    def idle(self, now_s: float) -> bool:
        return self.goal is None and self._ready(now_s)

    def fly_to(
        self, waypoint: Waypoint, now_s: float, mode: StepMode = StepMode.GO, speed_mps: float = CRUISE_MPS
    ) -> str | None:
        """Takes the waypoint, or says why not."""
        if not np.isfinite([*waypoint.position_m, waypoint.yaw_rad]).all():
            return "The next waypoint is not a number"
        start_m = self._navigator.position_m(now_s)
        if math.dist(start_m, waypoint.position_m) > LONGEST_STEP_M:
            return "The next move is too long"
        if objection := self._objection(start_m, np.array(waypoint.position_m)):
            return objection
        planned = manoeuvres(vector3(start_m), self._navigator.yaw_rad, waypoint, mode, self._drone.capabilities)
        if not planned:
            return "The next move is too short to fly"
        self._queue.extend(
            replace(each, speed_mps=min(each.speed_mps, speed_mps)) if isinstance(each, Move) else each
            for each in planned
        )
        self.goal = waypoint
        self.step += 1
        return None

    def face(self, yaw_rad: float, now_s: float) -> None:
        self.fly_to(Waypoint(vector3(self._navigator.position_m(now_s)), yaw_rad), now_s)

    def halt(self, now_s: float) -> None:
        if self._running is not None and not self._stopped:
            self._drone.stop(now_s)
            self._stopped = True
        self._abandon()

    def collect(self, now_s: float) -> None:
        """Takes note of a manoeuvre that has ended."""
        if self._running is None or self._drone.state is DroneState.BUSY:
            return
        failure = None if self._stopped else self._drone.failure
        if isinstance(self._running, Move):
            self._navigator.move_ended(now_s, whole=not self._stopped and failure is None)
        if failure is not None:
            self.failed_moves += 1
            self.failure = failure
            self._pause_until_s = now_s + _PAUSE_AFTER_FAILURE_S
            self._abandon()
        elif isinstance(self._running, Move) and not self._stopped:
            self.failed_moves = 0  # Not after a turn: in dim light a Tello turns but will not move.
        self._running, self._stopped = None, False
        if not self._queue:
            self.goal = None

    def steer(self, now_s: float) -> None:
        """Begins the waypoint's next manoeuvre when the drone is ready for it."""
        if not self._queue or not self._ready(now_s):
            return
        manoeuvre = self._queue.popleft()
        if isinstance(manoeuvre, Move):
            start_m = self._navigator.position_m(now_s)
            end_m = start_m + turned(manoeuvre.offset_m, self._navigator.yaw_rad)
            if not self._vitals.fresh(now_s) or self._objection(start_m, end_m):
                self._abandon()
                return
            self._navigator.move_began(manoeuvre, now_s)
            self.flown_m += math.hypot(*manoeuvre.offset_m)
        self._drone.begin(manoeuvre, now_s)
        self._running = manoeuvre

    def _ready(self, now_s: float) -> bool:
        return self._running is None and self._drone.state is DroneState.READY and now_s >= self._pause_until_s

    def _objection(self, start_m: Floats, end_m: Floats) -> str | None:
        return self._airspace.objection(start_m, end_m, self._vitals.range_down_m)

    def _abandon(self) -> None:
        self._queue.clear()
        if self.goal is not None:
            self.goal = None
            self.step += 1
