"""Flies a course on the sticks where that is safe and fast, and in straight moves elsewhere. Also holds a place."""

import math
from dataclasses import replace

import numpy as np

from app.drones.interface import CENTRED, Capabilities, Sticks
from app.flight.limits.airspace import Airspace
from app.flight.limits.trail import Trail
from app.flight.position.logbook import LEVEL_LAG_S
from app.flight.position.navigator import Navigator
from app.flight.steering import stick_choice
from app.flight.steering.arcs import Motion
from app.flight.steering.course import ARRIVED_M, Course, towards_rad
from app.flight.steering.event_handler import StepMode
from app.flight.steering.helm import Helm
from app.geometry.arrays import Floats
from app.messages import Waypoint, vector3

_CHOOSE_EVERY_S = 0.25
_TAKE_UP_MPS, _GIVE_UP_MPS = 0.44, 0.3  # Moves, with their turns and stops, make about 0.45 m/s.
_SLOW_FOR_S = 1.5
_WORTH_STICKS_M = 2.0
_UNLEARNT, _LESSON_S = 0.07, 14.0  # While a gain is less sure than this, slow sticks are worth so much time in all.
_SHUNNED_S = 3.0
_WINDY_MPS = 0.04
_TRIM_FROM_M, _MOVE_BACK_FROM_M = 0.2, 0.4
_GOAL_AHEAD_S = 0.5


class Follower:
    def __init__(
        self, helm: Helm, navigator: Navigator, airspace: Airspace, trail: Trail, capabilities: Capabilities
    ) -> None:
        self._helm, self._navigator, self._airspace, self._trail = helm, navigator, airspace, trail
        self._capabilities = capabilities
        self._chosen_s = self._trimmed_s = self._fast_s = self._shunned_s = -math.inf
        self._lesson_s = 0.0
        self._objection: str | None = None
        self._anchor_m: Floats | None = None
        self.cruising = False  # Along a course, on the sticks.

    @property
    def goal(self) -> Waypoint:
        navigator = self._navigator
        ahead_s = _GOAL_AHEAD_S if self.cruising else 0.0
        position_m = navigator.position_m + _GOAL_AHEAD_S * navigator.stick_velocity_mps
        return self._helm.goal or Waypoint(
            vector3(position_m), navigator.yaw_rad + ahead_s * navigator.logbook.turn_radps
        )

    def follow(
        self, course: Course, now_s: float, mode: StepMode, *, sticks_fit: bool, retracing: bool = False
    ) -> str | None:
        """Says why not, if the drone cannot go on. `sticks_fit` is whether its inputs are good enough for them."""
        if self.cruising and not sticks_fit:
            self._shunned_s = now_s
            self.coast(now_s)
        waiting = not self.cruising and (self._objection is not None or not self._helm.settled(now_s))
        if self._helm.busy or ((self.cruising or waiting) and now_s - self._chosen_s < _CHOOSE_EVERY_S - 1e-6):
            return None if self._helm.busy else self._objection
        self._chosen_s, self._objection = now_s, None
        course.reach(self._navigator.position_m)
        may_cruise = mode is StepMode.SMOOTH and sticks_fit and now_s - self._shunned_s > _SHUNNED_S
        if not (may_cruise and self._cruise(course, now_s)):
            self.coast(now_s)
            if self._helm.settled(now_s):
                self._objection = self._take_step(course, mode, retracing)
        return self._objection

    def step_to(self, waypoint: Waypoint, now_s: float, mode: StepMode = StepMode.GO) -> str | None:
        self._chosen_s = now_s
        self.coast(now_s)
        return self._set_off(waypoint, mode) if self._helm.settled(now_s) else None

    def coast(self, now_s: float) -> None:
        """Centres the sticks, and brakes if the drone would roll on towards something."""
        was_cruising, self.cruising = self.cruising, False
        self._helm.steer(CENTRED, now_s)
        if was_cruising and self._airspace.nears_something(self._navigator.position_m, self._rest_m(1.5)):
            self._helm.halt(now_s)

    def hover(self, now_s: float, *, linked: bool, may_trim: bool) -> None:
        """Stays where the drone comes to rest, against the wind."""
        if self.cruising or not linked:
            self.coast(now_s)
        if self._helm.busy or not linked or not self._navigator.located:
            return
        if self._anchor_m is None:
            if math.hypot(*self._navigator.stick_velocity_mps) > 0.3:
                self._helm.steer(CENTRED, now_s)
                return
            self._anchor_m = self._rest_m(1.0)
        if now_s - self._trimmed_s < _CHOOSE_EVERY_S - 1e-6:
            return
        self._trimmed_s = now_s
        may_trim &= now_s - self._chosen_s > 2 * _CHOOSE_EVERY_S  # No move can begin while the sticks are out.
        off_m = math.dist(self._anchor_m[:2], self._navigator.position_m[:2])
        trim = self._trim(self._anchor_m, off_m) if may_trim else None
        self._helm.steer(trim or CENTRED, now_s)
        if trim is None and off_m > _MOVE_BACK_FROM_M and self._helm.settled(now_s):
            back = Waypoint(vector3(self._anchor_m), self._navigator.yaw_rad)
            if self._helm.fly_to(back, trail=self._trail):
                self.escape(now_s)

    def give_way(self) -> None:
        """Another flies the drone, so the next hover finds its own place."""
        self.cruising, self._anchor_m = False, None

    def go_back_to(self, place: Waypoint, now_s: float) -> None:
        """One step of the way to where the drone has been."""
        if self._helm.settled(now_s):
            offset_m = place.position_m - self._helm.start_m
            end_m = self._helm.start_m + offset_m * min(1.0, 2.5 / (math.hypot(*offset_m) + 1e-9))
            step = Waypoint(vector3(end_m), towards_rad(self._navigator.yaw_rad, place.yaw_rad))
            if math.hypot(*offset_m) < 2 * ARRIVED_M or self._set_off(step, retracing=True):
                self._helm.fly_to(replace(step, position_m=vector3(self._helm.start_m)))

    def escape(self, now_s: float) -> None:
        """Gets out, if the map has turned bad round the drone."""
        start_m = self._helm.start_m
        if self._helm.settled(now_s) and self._airspace.is_tight(start_m):
            end_m = self._airspace.escape_m(start_m, self._helm.doubt, self._trail)
            if end_m is not None:
                self._set_off(Waypoint(vector3(end_m), self._navigator.yaw_rad), retracing=True)

    def _set_off(self, waypoint: Waypoint, mode: StepMode = StepMode.GO, *, retracing: bool = False) -> str | None:
        objection = self._helm.fly_to(waypoint, mode, trail=self._trail if retracing else None)
        if objection is None:
            self._anchor_m = None
        return objection

    def _rest_m(self, share: float) -> Floats:
        return self._navigator.position_m + share * LEVEL_LAG_S * self._navigator.stick_velocity_mps

    def _motion(self) -> Motion:
        return Motion.of(self._navigator, self._capabilities.stick_hold_s)

    def _trim(self, anchor_m: Floats, off_m: float) -> Sticks | None:
        needed = math.hypot(*self._navigator.drift_mps) > _WINDY_MPS or off_m > _TRIM_FROM_M
        if not needed or off_m > 2 * _MOVE_BACK_FROM_M:
            return None
        return stick_choice.to_stay(anchor_m, self._motion(), self._capabilities.stick_steps, self._airspace)

    def _cruise(self, course: Course, now_s: float) -> bool:
        if course.left_m < (ARRIVED_M if self.cruising else _WORTH_STICKS_M):
            return False
        motion, steps = self._motion(), self._capabilities.stick_steps
        choice = stick_choice.to_follow(course, motion, self._helm.sticks, steps, self._airspace)
        if choice is None:
            return False
        learning = self._lesson_s < _LESSON_S and _doubt_of(choice.sticks, motion) > _UNLEARNT
        self._lesson_s += _CHOOSE_EVERY_S * (learning and choice.pace_mps < _TAKE_UP_MPS)
        if learning or choice.pace_mps >= (_GIVE_UP_MPS if self.cruising else _TAKE_UP_MPS):
            self._fast_s = now_s
        elif not self.cruising or now_s - self._fast_s > _SLOW_FOR_S:
            return False
        self._helm.step += not self.cruising
        self._helm.steer(choice.sticks, now_s)
        self.cruising, self._anchor_m = True, None
        return True

    def _take_step(self, course: Course, mode: StepMode, retracing: bool) -> str | None:
        start_m, yaw_rad = self._helm.start_m, self._navigator.yaw_rad
        objection = "The path begins too far from the drone"
        if math.dist(start_m, course.end.position_m) < ARRIVED_M and course.left_m < 2 * ARRIVED_M:
            turn = Waypoint(vector3(start_m), towards_rad(yaw_rad, course.end.yaw_rad))
            return self._helm.fly_to(turn) and "The path leads no further"
        for waypoint in course.chords(start_m, yaw_rad):
            refusal = self._set_off(waypoint, mode, retracing=retracing)
            if refusal is None:
                return None
            objection = refusal
        return objection


def _doubt_of(sticks: Sticks, motion: Motion) -> float:
    """One standard deviation of the speed that they give, as a share of it."""
    errors_mps = motion.spreads[:, :2] * sticks[:2]
    return float(np.linalg.norm(errors_mps)) / (math.hypot(*sticks[:2]) + 1e-9)
