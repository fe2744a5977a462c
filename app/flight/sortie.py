"""The flight between take-off and landing: the opening, the lap and the way home, under the safety rules."""

import math

import numpy as np

from app.drones.interface import Drone, DroneState
from app.flight.airspace import Airspace
from app.flight.event_handler import StepMode
from app.flight.helm import Helm
from app.flight.navigator import Navigator
from app.flight.opening import Opening
from app.flight.orders import Orders
from app.flight.safety import Action, Decision, Health, Limits, decide
from app.flight.vitals import Vitals
from app.flight.way_home import WayHome
from app.geometry.pose import wrap_rad
from app.geometry.scan_plan import ScanPlan
from app.messages import Message, Phase, PoseEstimate, Proposal, SpaceMap, TargetLock, Telemetry, Waypoint, vector3

_UNMAPPED_M = 4.5  # Flown since the last grid. A hovering drone gets no new grids, so age is not counted in seconds.
_HOME_M = 0.3
_HOME_TRIES = 3
_TURN_BACK_AFTER_S = 4.0
_TURN_BACK_RAD = math.radians(5)
_COMPLETE = "The scan is complete"
_NO_SCALE = "The climb gave no scale. Take off in good light, over textured ground, facing something within 10 m"
_NO_MAP = "No surface was mapped after the climb. Take off nearer the target, in good light"


class Sortie:
    def __init__(
        self, drone: Drone, plan: ScanPlan, steps: StepMode, vitals: Vitals, takeoff: Telemetry, now_s: float
    ) -> None:
        self._drone = drone
        self._steps = steps
        self._vitals = vitals
        self._limits = Limits(plan.ceiling_m, plan.reserve_pct)
        self._takeoff_s = takeoff.stamp_s
        self._airspace = Airspace(plan)
        self.navigator = Navigator(takeoff)
        self.navigator.hear(vitals.telemetry or takeoff)
        self.helm = Helm(drone, self.navigator, self._airspace, vitals)
        self._opening = Opening(plan, self.helm, self.navigator, takeoff.yaw_rad, now_s)
        self._way_home = WayHome(self._opening.top_m)
        self._look_at_m = np.array(plan.region_m.centroid.coords[0])
        self._proposal: Proposal | None = None
        self._mapped_at_m = 0.0
        self._scanning = False
        self._scan_ended: str | None = None
        self._finished: str | None = None
        self._home_tries = 0
        self._waiting_since_s = now_s
        self._waiting_for = ""
        self.decision = Decision()
        self.progress = 0.0

    @property
    def completed(self) -> bool:
        return self._finished == _COMPLETE

    @property
    def phase(self) -> Phase:
        if self.decision.action is Action.CONTINUE:
            return Phase.SCANNING if self._scanning else Phase.CLIMBING
        return Phase.HOLDING if self.decision.action is Action.HOLD else Phase.RETURNING

    def detail(self, now_s: float) -> str:
        noticeable = now_s - self._waiting_since_s > 2.0
        return self.decision.reason or (self._waiting_for if noticeable else "")

    def goal(self, now_s: float) -> Waypoint | None:
        if not self.navigator.located or not self.navigator.sure:
            return None
        return self.helm.goal or Waypoint(vector3(self.navigator.position_m(now_s)), self.navigator.yaw_rad)

    def note(self, message: Message) -> None:
        match message:
            case Telemetry():
                self.navigator.hear(message)
            case PoseEstimate():
                self.navigator.see(message)
            case SpaceMap():
                self._airspace.see(message)
                self._mapped_at_m = self.helm.flown_m
            case Proposal():
                self._proposal = message
            case TargetLock():
                self._airspace.keep_out_of(message)
                self._look_at_m = np.mean(message.outline_m, axis=0)

    def fly(self, orders: Orders, now_s: float) -> list[Message]:
        """Leaves `decision` at LAND when the flight is over; the pilot then lands."""
        self.helm.collect(now_s)
        previous, self.decision = self.decision, decide(self.decision, self._health(orders, now_s), self._limits)
        action = self.decision.action
        if action is Action.LAND:
            return []
        if action is not previous.action or (action is Action.HOLD and self.decision.reason != previous.reason):
            self.helm.halt(now_s)
        if action is not previous.action or action is Action.HOLD or self.helm.goal is not None:
            self._opening.busy(now_s)
            self._waiting_since_s = now_s

        said: list[Message] = []
        if self.helm.idle(now_s):
            said = self._choose_step(action, orders, now_s)
        self.helm.steer(now_s)
        return said

    def _choose_step(self, action: Action, orders: Orders, now_s: float) -> list[Message]:
        if action is Action.HOLD:
            if orders.hold is None:
                self._look_back(now_s)
        elif not self._vitals.fresh(now_s) or not self.navigator.sure:
            self._waiting_for = "Poses come too late. Close other programs, and keep the laptop near the drone"
        elif action is Action.RETURN:
            self._step_home(now_s)
        elif self._scanning or (
            self._opening.climbed
            and (first := self._usable_proposal(now_s))
            and (first.waypoints or first.done or first.problem)
        ):
            self._scanning = True
            self._step_round(now_s)
        else:
            self._waiting_since_s = now_s  # The opening has its own patience.
            if self._opening.exhausted:
                self._scan_ended = _NO_MAP if self.navigator.located else _NO_SCALE
            return self._opening.advance(now_s)
        return []

    def _usable_proposal(self, now_s: float) -> Proposal | None:
        proposal = self._proposal
        if proposal is None or (proposal.step != self.helm.step and not proposal.smooth) or now_s > proposal.expires_s:
            return None
        return proposal

    def _step_round(self, now_s: float) -> None:
        self._way_home.visit(self.navigator.position_m(now_s), self._airspace)
        proposal = self._usable_proposal(now_s)
        if proposal is None:
            self._waiting_for = "The planner is silent"
            return
        self.progress = proposal.progress
        if proposal.lapping:
            self._way_home.lap_begins()
        if proposal.done or proposal.problem:
            self._scan_ended = _COMPLETE if proposal.done else proposal.problem
        elif not proposal.waypoints:
            self._waiting_for = "The planner is waiting for the map"
        elif self.helm.flown_m - self._mapped_at_m > _UNMAPPED_M:
            self._waiting_for = "The map has stopped growing"
        elif proposal.smooth:
            self._waiting_for = self.helm.fly_to(self._chord_end(proposal, now_s), now_s) or ""
        else:
            # Flying sideways to the target would take it out of view, so the paper's steps are for the lap alone.
            mode = self._steps if proposal.lapping else StepMode.GO
            self._waiting_for = self.helm.fly_to(proposal.waypoints[0], now_s, mode) or ""

    def _chord_end(self, proposal: Proposal, now_s: float) -> Waypoint:
        position_m = self.navigator.position_m(now_s)
        points_m = np.array([each.position_m for each in proposal.waypoints])
        first = int(np.linalg.norm(points_m[:12] - position_m, axis=1).argmin())
        best = proposal.waypoints[min(first + 1, len(points_m) - 1)]
        for waypoint in proposal.waypoints[first + 2 : first + 11]:
            if abs(wrap_rad(waypoint.yaw_rad - self.navigator.yaw_rad)) > math.radians(33):
                break
            if self._airspace.objection(position_m, np.array(waypoint.position_m)) is None:
                best = waypoint
        return best

    def _step_home(self, now_s: float) -> None:
        position_m = self.navigator.position_m(now_s)
        distance_m = math.hypot(position_m[0], position_m[1])
        if distance_m < 3 * _HOME_M and not self.navigator.seen_at_rest:
            return
        if distance_m < _HOME_M or (distance_m < 3 * _HOME_M and self._home_tries >= _HOME_TRIES):
            self._finished = self.decision.reason
            return
        waypoint = self._way_home.next_waypoint(position_m, self.navigator.yaw_rad, self._look_at_m, self._airspace)
        if waypoint is None:
            self._waiting_for = "Something stands on the trail"
            return
        self._waiting_for = self.helm.fly_to(waypoint, now_s) or ""
        self._home_tries += distance_m < 3 * _HOME_M

    def _look_back(self, now_s: float) -> None:
        """A lost tracker knows the view that it last tracked."""
        lost = (self._vitals.pose_age_s(now_s) or 0.0) > _TURN_BACK_AFTER_S
        linked = max(self._vitals.telemetry_age_s(now_s), self._vitals.video_age_s(now_s)) < self._limits.stale_s
        if lost and linked and abs(wrap_rad(self.navigator.tracked_yaw_rad - self.navigator.yaw_rad)) > _TURN_BACK_RAD:
            self.helm.face(self.navigator.tracked_yaw_rad, now_s)

    def _health(self, orders: Orders, now_s: float) -> Health:
        vitals, position_m = self._vitals, self.navigator.position_m(now_s)
        return Health(
            telemetry_age_s=vitals.telemetry_age_s(now_s),
            video_age_s=vitals.video_age_s(now_s),
            pose_age_s=vitals.pose_age_s(now_s),
            battery_pct=vitals.battery_pct,
            height_m=max(vitals.height_m, position_m[2]) if self.navigator.located else vitals.height_m,
            airborne_s=now_s - self._takeoff_s,
            way_home_s=self._way_home.duration_s,
            way_on_s=self._way_home.duration_by_lap_s(self.progress),
            outside_fence_m=self._airspace.outside_fence_m(position_m),
            over_target=self._airspace.over_target(position_m),
            waiting_s=now_s - self._waiting_since_s,
            waiting_for=self._waiting_for,
            failed_moves=self.helm.failed_moves,
            failure=self.helm.failure,
            stray_moves=self.navigator.stray_moves,
            tracking_losses=vitals.tracking_losses,
            landing_by_itself=not vitals.airborne or self._drone.state is DroneState.LANDING,
            asked_to_hold=orders.hold,
            asked_to_return=orders.go_home or self._scan_ended,
            asked_to_land=orders.land or self._finished,
        )
