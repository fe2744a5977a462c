"""The planner stage: flies a pattern's legs through the space that has been seen to be free."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.scan_plan import ScanPlan
from app.mapping.space.grid_search import warm_up
from app.messages import Coverage, FlightStatus, Message, Phase, Proposal, SpaceMap, TargetLock, Waypoint, vector3
from app.planning.orbit.policy import Policy
from app.planning.scan.aim import tilts_along_rad
from app.planning.scan.approach import APPROACH_SHARE, Approach
from app.planning.scan.framing import headings_rad, unseen_on_m
from app.planning.scan.known import Known
from app.planning.scan.leg import Course, Leg, NoWayOn
from app.planning.scan.looks import Looks
from app.planning.scan.patterns import Pattern
from app.planning.scan.router import Route, route
from app.planning.scan.tours import tour_for

_PERIOD_S = 0.6
_VALID_S = 4.0
_WORTH_FLYING_M = 0.7
_BARRED_S = 1.5  # A stray obstacle may be gone from the next map.
_NO_HEADWAY_S = 45.0
_HEADWAY_M = 5.0
_SEARCHED = 0.4  # Of a ring round the region.
_NO_TARGET = "Nothing was found in or near the region. Check the take-off point and its heading on the map"


class ScanPlanner:
    """It plans from where the drone is about to be, so that the next path is ready when the drone gets there."""

    def __init__(self, plan: ScanPlan, policy: Policy, pattern: Pattern = Pattern.ADAPTIVE) -> None:
        warm_up()
        self._plan = plan
        self._approach = Approach(plan) if plan.is_far else None
        self._tour = tour_for(pattern, policy)
        self._looks = Looks()
        self._status: FlightStatus | None = None
        self._space: SpaceMap | None = None
        self._lock: TargetLock | None = None
        self._coverage: Coverage | None = None
        self._known: Known | None = None
        self._leg: Leg | None = None
        self._last = Proposal(-math.inf, -math.inf, (), 0.0, step=-1)
        self._moved_s = self._unbarred_s = self._headway_s = -math.inf
        self._headway_m = np.full(3, np.inf)
        self._headway_progress = 0.0

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        for message in inbox:
            self._note(message, now_s)
        status, last = self._status, self._last
        if status is None or status.goal is None or self._space is None:
            return []
        if status.phase not in (Phase.CLIMBING, Phase.SCANNING):
            self._unbarred_s = self._headway_s = now_s
            return []
        if status.step == last.step and now_s < last.expires_s - _VALID_S + _PERIOD_S:
            return []
        if status.step != last.step and last.waypoints and not last.smooth:
            self._looks.begun()
        if self._known is None:
            gimbal_answers = status.goal.tilt_down_rad is not None
            self._known = Known(self._plan, self._space, self._lock, self._coverage, gimbal_answers)
            self._looks.tell(self._known)
        blank = Proposal(
            status.stamp_s - (status.pose_age_s or 0.0), now_s + _VALID_S, (), last.progress, step=status.step
        )
        if last.done or last.problem:
            self._last = replace(blank, done=last.done, problem=last.problem)
        else:
            try:
                travel = self._travel(blank, self._known, status, now_s)
                self._last = travel or self._propose(blank, self._known, status.goal, now_s)
            except NoWayOn as error:
                self._last = replace(blank, problem=str(error))
        return [self._last]

    def _note(self, message: Message, now_s: float) -> None:
        match message:
            case FlightStatus():
                self._status = message
                self._moved_s = now_s if message.moving else self._moved_s
            case SpaceMap():
                self._space, self._known = message, None
            case TargetLock():
                self._lock, self._known = message, None
            case Coverage():
                self._coverage, self._known = message, None

    def _travel(self, blank: Proposal, known: Known, status: FlightStatus, now_s: float) -> Proposal | None:
        """None once the target is near."""
        proposal = self._approach.onward(blank, known, status, now_s) if self._approach else None
        if proposal is None:
            self._approach = None
        return proposal

    def _propose(self, blank: Proposal, known: Known, start: Waypoint, now_s: float) -> Proposal:
        at_m = np.array(start.position_m)
        while self._leg is None or (course := self._leg.course(known, at_m)) is None:
            if self._leg is not None and known.coverage is None:
                raise NoWayOn(_NO_TARGET)
            self._leg = self._tour.next_leg(known, at_m)
            self._unbarred_s = self._headway_s = now_s
            self._headway_progress = 0.0
            if self._leg is None:
                return replace(blank, progress=1.0, done=True)
        if known.coverage is None and self._leg.progress > _SEARCHED:
            raise NoWayOn(_NO_TARGET)
        way = route(known.room, at_m, course.points_m)
        if self._is_stuck(self._leg, way, at_m, now_s):
            self._leg.blocked()
            self._unbarred_s = self._headway_s = now_s
        before = APPROACH_SHARE if self._plan.is_far else 0.0
        progress = max(blank.progress, before + (1 - before) * self._tour.progress(self._leg.progress))
        return self._along(replace(blank, progress=progress), known, course, way, start, now_s)

    def _is_stuck(self, leg: Leg, way: Route, at_m: Floats, now_s: float) -> bool:
        if not (way.dead_end and way.flyable_length_m < _WORTH_FLYING_M):
            self._unbarred_s = now_s
        if leg.progress > self._headway_progress + 0.01 or math.dist(at_m, self._headway_m) > _HEADWAY_M:
            self._headway_s, self._headway_m, self._headway_progress = now_s, at_m, leg.progress
        return now_s - self._unbarred_s > _BARRED_S or now_s - self._headway_s > _NO_HEADWAY_S

    def _along(
        self, blank: Proposal, known: Known, course: Course, way: Route, start: Waypoint, now_s: float
    ) -> Proposal:
        if way.flyable_length_m >= _WORTH_FLYING_M or (way.all_free and not way.barred):
            yaws_rad = headings_rad(known, way, course.aside_rad, start.yaw_rad).tolist()
            return replace(
                blank,
                waypoints=tuple(map(Waypoint, map(vector3, way.flyable_m), yaws_rad, tilts_along_rad(known, way))),
                smooth=True,
                doing=course.doing,
                lapping=course.lapping,
                action=course.action,
                distance_m=course.distance_m,
                scored=course.scored,
            )
        if way.dead_end or not len(unseen_m := unseen_on_m(known, way)):
            return replace(blank, doing="Finding another way")
        look = self._looks.at(known, unseen_m, start, float(way.points_m[way.free, 2]), now_s - self._moved_s)
        return replace(blank, waypoints=(look,) if look else (), doing="Looking ahead")
