"""The flight between take-off and landing: the opening, the scan and the way home, under the safety rules."""

import math
from collections.abc import Sequence
from dataclasses import replace

from app.drones.interface import Drone, DroneState
from app.flight.airspace import Airspace
from app.flight.checkup import Checkup
from app.flight.course import Course
from app.flight.event_handler import StepMode, turned
from app.flight.follower import Follower
from app.flight.helm import Helm
from app.flight.navigator import Navigator
from app.flight.opening import Opening
from app.flight.orders import Orders
from app.flight.safety import Action, Decision, Health, Limits, decide, is_blind
from app.flight.trail import Trail
from app.flight.vitals import Vitals
from app.flight.way_home import WayHome
from app.geometry.scan_plan import ScanPlan
from app.messages import Message, Phase, PoseEstimate, Proposal, SpaceMap, TargetLock, Telemetry, Waypoint

_LOOK_BACK_AFTER_S, _FURTHER_BACK_AFTER_S = 3.5, 13.0
_STALE_MAP_S = 6.0
_NOTICEABLE_S = 2.0
_LATE_POSE_S = 2.0  # No move begins on an older one, unless there is no hope of a newer.
_COMPLETE = "The scan is complete"


class Sortie:
    def __init__(
        self,
        drone: Drone,
        plan: ScanPlan,
        steps: StepMode,
        vitals: Vitals,
        takeoff: Telemetry,
        now_s: float,
        *,
        resumed: bool,
    ) -> None:
        self._drone, self._steps, self._vitals = drone, steps, vitals
        self._limits = Limits(plan.ceiling_m, plan.reserve_pct)
        self._airspace, self._trail = Airspace(plan), Trail()
        self.navigator = Navigator(takeoff, vitals.telemetry or takeoff, now_s, resumed=resumed)
        self.helm = Helm(drone, self.navigator, self._airspace)
        self._follower = Follower(self.helm, self.navigator, self._airspace, self._trail, drone.capabilities)
        self._opening = Opening(plan, self.helm, self.navigator, takeoff.yaw_rad, resumed=resumed)
        self._way_home = WayHome(self.helm, self._follower, self.navigator, self._airspace, self._trail)
        self.checkup = Checkup(vitals, self.navigator, self._airspace, self.helm, self._limits, now_s)
        self._proposal: Proposal | None = None
        self._course: Course | None = None
        self._scanning = False
        self._scan_ended: str | None = None
        self._waiting_since_s = self._felt_s = now_s
        self._waiting_for = ""
        self._wanted_step = 0  # The last that was headway, and not a return to a place or an escape from it.
        self.decision = Decision()
        self.progress = 0.0

    @property
    def completed(self) -> bool:
        return self._way_home.arrived and self.decision.return_reason == _COMPLETE

    @property
    def phase(self) -> Phase:
        if self.decision.action is Action.CONTINUE:
            return Phase.SCANNING if self._scanning else Phase.CLIMBING
        return Phase.HOLDING if self.decision.action is Action.HOLD else Phase.RETURNING

    @property
    def goal(self) -> Waypoint | None:
        return self._follower.goal if self.navigator.located else None

    @property
    def moving(self) -> bool:
        return self.helm.goal is not None or self._follower.cruising

    def detail(self, now_s: float) -> str:
        return self.decision.reason or (self._waiting_for if now_s - self._waiting_since_s > _NOTICEABLE_S else "")

    def catch_up(self, news: Sequence[Message], now_s: float) -> None:
        self.navigator.advance(now_s, linked=self._vitals.linked(now_s), braking=self._drone.state is DroneState.BUSY)
        for message in news:
            self._note(message)

    def _note(self, message: Message) -> None:
        match message:
            case Telemetry():
                self.navigator.hear(message)
            case PoseEstimate():
                before_m = self.navigator.position_m.copy()
                self.navigator.see(message)
                self._airspace.note_pose(message.correction, math.dist(before_m, self.navigator.position_m))
            case SpaceMap():
                self._airspace.see(message)
            case TargetLock():
                self._airspace.keep_out_of(message)
            case Proposal():
                self._proposal = message
                self._course = Course.through(message.waypoints) if message.smooth else None

    def fly(self, orders: Orders, now_s: float) -> list[Message]:
        """Leaves `decision` at LAND when the flight is over; the pilot then lands."""
        self._sense(now_s)
        health = self._health(orders, now_s)
        previous, self.decision = self.decision, decide(self.decision, health, self._limits)
        action = self.decision.action
        if action is Action.LAND:
            return []
        if (action, self.decision.reason) != (previous.action, previous.reason):
            self._waiting_since_s = now_s
            self._way_home.forget()
            self.helm.drop_plans()
            if self.decision.reason in (orders.hold, orders.go_home):
                self.helm.halt(now_s)
        self.helm.work(now_s)
        said: list[Message] = []
        if action is Action.HOLD:
            self._hold(orders, now_s)
        elif action is Action.RETURN or self._scanning or self._may_scan(now_s):
            self._travel(action, is_blind(health, self._limits), now_s)
        else:
            said = self._open(now_s)
        self.helm.work(now_s)
        return said

    def _sense(self, now_s: float) -> None:
        navigator, ahead = self.navigator, self._drone.range_ahead
        if navigator.located:
            self._trail.visit(navigator.position_m)
        self._airspace.forget(now_s)
        if ahead and ahead.stamp_s > self._felt_s:
            self._felt_s = ahead.stamp_s
            self._airspace.feel(navigator.position_m + turned((ahead.range_m, 0.0, 0.0), navigator.yaw_rad), now_s)

    def _hover(self, now_s: float, *, may_trim: bool = True) -> None:
        may_trim &= self._steps is StepMode.SMOOTH
        self._follower.hover(now_s, linked=self._vitals.linked(now_s), may_trim=may_trim)

    def _hold(self, orders: Orders, now_s: float) -> None:
        """A lost tracker knows the view that it last tracked, so the drone goes back there, and later further."""
        self._waiting_since_s = now_s
        self._opening.pause(now_s)
        navigator, lost_s = self.navigator, now_s - self.navigator.heard_s
        looking_back = orders.hold is None and lost_s > _LOOK_BACK_AFTER_S
        if looking_back and self._vitals.linked(now_s):
            view = navigator.tracked_earlier if lost_s > _FURTHER_BACK_AFTER_S else navigator.tracked
            self._follower.go_back_to(view, now_s)
        self._hover(now_s, may_trim=not looking_back)

    def _open(self, now_s: float) -> list[Message]:
        self._waiting_since_s = now_s  # The opening has its own patience.
        said = self._opening.advance(now_s)
        self._scan_ended = self._opening.failure
        return said

    def _may_scan(self, now_s: float) -> bool:
        proposal = self._proposal
        has_word = proposal is not None and bool(proposal.waypoints or proposal.done or proposal.problem)
        self._scanning = self._opening.climbed and has_word and proposal is not None and now_s <= proposal.expires_s
        return self._scanning

    def _travel(self, action: Action, blind: bool, now_s: float) -> None:
        navigator = self.navigator
        if not blind and ((navigator.pose_age_s or 0.0) > _LATE_POSE_S or not navigator.camera_believed):
            objection: str | None = "Poses come too late. Close other programs, and keep the laptop near the drone"
        elif not self._vitals.linked(now_s):
            objection = "The link keeps dropping. Keep the laptop nearer the drone"
        elif action is Action.RETURN:
            mode = StepMode.SMOOTH if self._steps is StepMode.SMOOTH else StepMode.GO
            objection = self._way_home.fly(now_s, mode, sticks_fit=self.checkup.sticks_fit(now_s), blind=blind)
        else:
            objection = self._scan(now_s)
        if self.moving and (objection is None or self.helm.step == self._wanted_step):
            self._waiting_since_s, self._wanted_step = now_s, self.helm.step
        if objection:
            self._waiting_for = objection
            if now_s - self._waiting_since_s > _NOTICEABLE_S and not blind:
                self._follower.escape(now_s)
            self._hover(now_s)

    def _scan(self, now_s: float) -> str | None:
        proposal = self._proposal
        if proposal is None or now_s > proposal.expires_s:
            return "The planner is silent"
        if self._airspace.map_age_s(now_s) > _STALE_MAP_S:
            return "The mapper is silent. Close other programs"
        self.progress = proposal.progress
        if proposal.done or proposal.problem:
            self._scan_ended = _COMPLETE if proposal.done else proposal.problem
            return None
        if not proposal.waypoints:
            return "The planner finds no way through the space that has been seen"
        # Flying sideways to the target would take it out of view, so the paper's steps are for the rings alone.
        mode = StepMode.GO if self._steps is StepMode.PAPER and not proposal.lapping else self._steps
        if not proposal.smooth:
            if proposal.step != self.helm.step:
                return "The planner lags behind the drone"
            return self._follower.step_to(proposal.waypoints[0], now_s, mode)
        if self._course is None:
            return "The next waypoint is not a number"
        return self._follower.follow(self._course, now_s, mode, sticks_fit=self.checkup.sticks_fit(now_s))

    def _health(self, orders: Orders, now_s: float) -> Health:
        homeward = self.decision.return_reason is not None
        arrived = self.decision.return_reason if self._way_home.arrived else None
        return replace(
            self.checkup.health(now_s),
            way_home_s=self._way_home.duration_s(now_s),
            homeward=homeward,
            nearly_home=homeward and self._way_home.nearly_there,
            waiting_s=now_s - self._waiting_since_s,
            waiting_for=self._waiting_for,
            asked_to_hold=orders.hold,
            asked_to_return=orders.go_home or self._scan_ended,
            asked_to_land=orders.land or arrived or self._opening.misplaced,
        )
