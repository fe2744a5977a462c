"""The sortie of a drone that is placed by its one camera: the opening, the plan or the sticks, and the way home."""

import math
from collections.abc import Sequence
from dataclasses import replace

from app.drones.interface import Drone, DroneState
from app.flight.ferry.gps_reckoning import OVER_A_LINE, GpsReckoner, mission_yaw_rad
from app.flight.limits.airspace import Airspace
from app.flight.limits.trail import Trail
from app.flight.orders import Orders
from app.flight.phases.arrival import AT_THE_GOAL, SETTLED_M, Arrival
from app.flight.phases.closing_in import ClosingIn
from app.flight.phases.lead import COMPLETE, Lead
from app.flight.phases.manual import Manual
from app.flight.phases.opening import Opening
from app.flight.phases.way_home import WayHome
from app.flight.position.navigator import Navigator
from app.flight.safety.checkup import Checkup
from app.flight.safety.rules import ANOTHER_DRONE, Action, Decision, Health, Limits, decide, is_blind
from app.flight.safety.traffic import TrafficWatch
from app.flight.safety.vitals import Vitals
from app.flight.sortie import Readout
from app.flight.steering.camera_aim import CameraAim
from app.flight.steering.event_handler import StepMode, turned
from app.flight.steering.follower import Follower
from app.flight.steering.helm import Helm
from app.geometry.arrays import Floats
from app.geometry.flight_plan import FlightPlan
from app.geometry.goto_plan import GotoPlan
from app.messages import (
    OPERATOR_ASKED,
    Message,
    OperatorOrder,
    Order,
    Phase,
    PoseEstimate,
    Proposal,
    SpaceMap,
    StickInput,
    TargetLock,
    Telemetry,
    Traffic,
    Waypoint,
    vector3,
)

_LOOK_BACK_AFTER_S, _FURTHER_BACK_AFTER_S = 3.5, 13.0
_STALE_MAP_S = 6.0
_NOTICEABLE_S = 2.0
_LATE_POSE_S = 2.0  # No move begins on an older one, unless there is no hope of a newer.


class CameraSortie:
    prepares_landing = False

    def __init__(
        self,
        drone: Drone,
        plan: FlightPlan,
        steps: StepMode,
        vitals: Vitals,
        takeoff: Telemetry,
        now_s: float,
        *,
        resumed: bool,
        manual: bool,
        start_m: Floats | None = None,
        ferry_s: float = 0.0,
    ) -> None:
        """A ferried drone hovers at `start_m`, and needs `ferry_s` to get back from there."""
        self._drone, self._steps, self._vitals = drone, steps, vitals
        self._limits = Limits.of(plan)
        self._airspace, self._trail = Airspace(plan), Trail()
        self._gps, self._aim = GpsReckoner(plan, takeoff), CameraAim(drone, plan.aircraft, now_s)
        self._is_placed_by_gps, self._ferry_s = plan.gps is not None, ferry_s
        hovering, takeoff = vitals.telemetry or takeoff, replace(takeoff, yaw_rad=mission_yaw_rad(plan, takeoff))
        self._navigator = Navigator(takeoff, hovering, now_s, resumed=resumed, start_m=start_m)
        self._helm = Helm(drone, self._navigator, self._airspace)
        self._follower = Follower(self._helm, self._navigator, self._airspace, self._trail, drone.capabilities)
        self._opening = Opening(plan, self._helm, self._navigator, takeoff.yaw_rad, resumed=resumed)
        self._way_home = WayHome(self._helm, self._follower, self._navigator, self._airspace, self._trail)
        self._manual = Manual(plan, self._helm, self._navigator, self._airspace, drone.capabilities)
        self._checkup = Checkup(vitals, self._navigator, self._airspace, self._helm, self._limits, now_s)
        self._arrival: Arrival | None = None
        if isinstance(plan, GotoPlan):
            closing_in = ClosingIn(self._helm, self._follower, self._navigator, self._trail, SETTLED_M)
            self._arrival = Arrival(plan, self._navigator, closing_in)
        # A held stick climbs slowly and needs a long, wide way, so a Go to is faster in moves.
        self._lead = Lead(self._helm, self._follower, StepMode.GO if self._arrival else steps, self._arrival)
        self._traffic = TrafficWatch()
        self._is_manual_mission = manual
        self._on_plan = self._steered = False
        self._waiting_since_s = self._felt_s = now_s
        self._waiting_for = ""
        self._wanted_step = 0  # The last that was headway, and not a return to a place or an escape from it.
        self.decision = Decision()

    def is_complete(self, landing_reason: str) -> bool:
        """A manual mission has no plan, so it is complete when the operator ends it before any failsafe does."""
        if self._is_manual_mission:
            on_purpose = landing_reason == OPERATOR_ASKED and self.decision.return_reason in (None, OPERATOR_ASKED)
            return on_purpose and self._manual.was_flown
        return landing_reason == AT_THE_GOAL or (self._way_home.arrived and self.decision.return_reason == COMPLETE)

    @property
    def can_leave(self) -> bool:
        """It is homeward, and could climb straight out: from home, from where it has not yet moved, or in the open."""
        is_open = self.decision.action is Action.RETURN and self._checkup.is_seeing() and not self._helm.busy
        is_unmapped = not self._navigator.located and self.decision.reason == self.decision.return_reason
        return self._way_home.arrived or is_unmapped or (is_open and self._airspace.has_open_sky(self._helm.start_m))

    @property
    def steerable(self) -> bool:
        """Without a pose and a map, nothing could keep the drone inside the fence."""
        is_mapped = self._opening.climbed and self._navigator.located and self._airspace.room is not None
        return is_mapped and self.decision.return_reason is None

    @property
    def step(self) -> int:
        return self._helm.step

    @property
    def phase(self) -> Phase:
        if self._steered:
            return Phase.MANUAL
        if self.decision.action is Action.CONTINUE and not self._on_plan:
            return Phase.CLIMBING
        if self.decision.action is Action.CONTINUE:
            return Phase.TRAVELLING if self._arrival else Phase.SCANNING
        return Phase.HOLDING if self.decision.action is Action.HOLD else Phase.RETURNING

    @property
    def _goal(self) -> Waypoint | None:
        if not self._navigator.located:
            return None
        telemetry = self._vitals.telemetry
        return replace(self._follower.goal, tilt_down_rad=telemetry.gimbal_down_rad if telemetry else None)

    @property
    def _is_moving(self) -> bool:
        on_sticks = self._follower.cruising or self._manual.under_way or self._way_home.is_by_gps
        return self._helm.goal is not None or on_sticks

    def detail(self, now_s: float) -> str:
        if self._steered:
            return self._manual.note
        return self.decision.reason or (self._waiting_for if now_s - self._waiting_since_s > _NOTICEABLE_S else "")

    def readout(self, now_s: float) -> Readout:
        return Readout(
            progress=self._lead.progress,
            battery_pct=self._checkup.battery.pct(now_s),
            position_m=vector3(self._navigator.position_m),
            yaw_rad=self._navigator.yaw_rad,
            pose_age_s=self._navigator.pose_age_s,
            moving=self._is_moving,
            goal=self._goal,
            blocked=self._manual.blocked,
            way_home_m=self._way_home.length_m,
        )

    def catch_up(self, news: Sequence[Message], now_s: float) -> None:
        self._navigator.advance(now_s, linked=self._vitals.linked(now_s), braking=self._drone.state is DroneState.BUSY)
        for message in news:
            self._note(message, now_s)

    def _note(self, message: Message, now_s: float) -> None:
        match message:
            case Telemetry():
                self._navigator.hear(message)
                self._gps.hear(message)
            case PoseEstimate():
                before_m = self._navigator.position_m.copy()
                self._navigator.see(message)
                self._airspace.note_pose(message.correction, math.dist(before_m, self._navigator.position_m))
            case SpaceMap():
                self._airspace.see(message)
            case TargetLock():
                self._airspace.keep_out_of(message)
            case Proposal():
                self._lead.hear(message, now_s)
                self._aim.hear(message)
            case Traffic():
                self._traffic.hear(message, now_s)
            case OperatorOrder(order=Order.RESUME) if self.decision.reason == ANOTHER_DRONE:
                self._traffic.waive(now_s)
            case StickInput() if self._steered:
                self._manual.dead_man.hear(message, now_s)

    def fly(self, orders: Orders, now_s: float) -> list[Message]:
        self._sense(now_s)
        health = self._health(orders, now_s)
        previous, self.decision = self.decision, decide(self.decision, health, self._limits)
        self._traffic.count(now_s, holding=self.decision.reason == ANOTHER_DRONE)
        action, blind = self.decision.action, is_blind(health, self._limits)
        self._navigator.go_by_gps(self._gps.in_map_m(now_s) if blind else None)
        if action is Action.LAND:
            return []
        if (action, self.decision.reason) != (previous.action, previous.reason):
            self._waiting_since_s = now_s
            self._way_home.forget()
            self._helm.drop_plans()
            if self.decision.reason in (orders.hold, orders.go_home, ANOTHER_DRONE):
                self._helm.halt(now_s)
        self._helm.work(now_s)
        self._hand_over(
            action is Action.CONTINUE and self.steerable and (orders.manual or self._is_manual_mission), now_s
        )
        said: list[Message] = []
        if self._steered:
            self._steer(now_s)
        elif action is Action.HOLD:
            self._hold(orders, now_s)
        elif action is Action.RETURN or self._on_plan or self._may_follow_plan(now_s):
            self._travel(action, blind, now_s)
        else:
            said = self._open(now_s)
        self._helm.work(now_s)
        return said

    def _sense(self, now_s: float) -> None:
        navigator, ahead = self._navigator, self._drone.range_ahead
        if navigator.located:
            self._trail.visit(navigator.position_m, navigator.yaw_rad)
        if is_seeing := self._checkup.is_seeing():
            self._gps.tie(navigator.position_m, now_s)
        on_plan = self.phase is Phase.SCANNING
        self._aim.work(float(navigator.position_m[2]), now_s, on_plan=on_plan, tracking=is_seeing)
        self._airspace.forget(now_s)
        if ahead and ahead.stamp_s > self._felt_s:
            self._felt_s = ahead.stamp_s
            self._airspace.feel(navigator.position_m + turned((ahead.range_m, 0.0, 0.0), navigator.yaw_rad), now_s)

    def _hover(self, now_s: float, *, may_trim: bool = True) -> None:
        may_trim &= self._steps is StepMode.SMOOTH
        self._follower.hover(now_s, linked=self._vitals.linked(now_s), may_trim=may_trim)

    def _hand_over(self, to_operator: bool, now_s: float) -> None:
        if to_operator != self._steered:
            self._steered = to_operator
            self._on_plan = not self._is_manual_mission  # The opening's sweeps are for the take-off point alone.
            self._manual.stop(now_s)
            self._manual.dead_man.void(now_s)
            self._helm.halt(now_s)
            self._follower.give_way()

    def _steer(self, now_s: float) -> None:
        self._waiting_since_s = now_s
        if objection := self._unfit_to_move(now_s, blind=False):
            self._manual.stop(now_s, objection)
        else:
            self._manual.fly(now_s, sticks_fit=self._has_new_map(now_s) and self._checkup.sticks_fit(now_s))
        if self._manual.under_way:
            self._follower.give_way()
        else:
            self._hover(now_s)

    def _hold(self, orders: Orders, now_s: float) -> None:
        """A lost tracker knows the view that it last tracked, so the drone goes back there, and later further."""
        self._waiting_since_s = now_s
        self._opening.pause(now_s)
        navigator, lost_s = self._navigator, now_s - self._navigator.heard_s
        looking_back = orders.hold is None and lost_s > _LOOK_BACK_AFTER_S
        if looking_back and self._vitals.linked(now_s):
            view = navigator.tracked_earlier if lost_s > _FURTHER_BACK_AFTER_S else navigator.tracked
            self._follower.go_back_to(view, now_s)
        self._hover(now_s, may_trim=not looking_back)

    def _open(self, now_s: float) -> list[Message]:
        self._waiting_since_s = now_s  # The opening has its own patience.
        said = self._opening.advance(now_s)
        self._lead.ended = self._opening.failure
        return said

    def _may_follow_plan(self, now_s: float) -> bool:
        self._on_plan = self._opening.climbed and not self._is_manual_mission and self._lead.has_word(now_s)
        return self._on_plan

    def _has_new_map(self, now_s: float) -> bool:
        return self._airspace.map_age_s(now_s) <= _STALE_MAP_S

    def _unfit_to_move(self, now_s: float, *, blind: bool) -> str | None:
        if not blind and ((self._navigator.pose_age_s or 0.0) > _LATE_POSE_S or not self._navigator.camera_believed):
            return "Poses come too late. Close other programs, and keep the laptop near the drone"
        return None if self._vitals.linked(now_s) else "The link keeps dropping. Keep the laptop nearer the drone"

    def _travel(self, action: Action, blind: bool, now_s: float) -> None:
        objection = self._unfit_to_move(now_s, blind=blind)
        if objection is None and action is Action.RETURN and blind and self._gps.in_map_m(now_s) is not None:
            self._way_home.fly_by_gps(self._gps.error_m, now_s)
        elif objection is None and action is Action.RETURN:
            mode = StepMode.SMOOTH if self._steps is StepMode.SMOOTH else StepMode.GO
            objection = self._way_home.fly(now_s, mode, sticks_fit=self._checkup.sticks_fit(now_s), blind=blind)
        elif objection is None:
            objection = self._lead.fly(
                now_s, has_new_map=self._has_new_map(now_s), sticks_fit=self._checkup.sticks_fit(now_s)
            )
        if self._is_moving and (objection is None or self._helm.step == self._wanted_step):
            self._waiting_since_s, self._wanted_step = now_s, self._helm.step
        if objection:
            self._waiting_for = objection
            if now_s - self._waiting_since_s > _NOTICEABLE_S and not blind:
                self._follower.escape(now_s)
            self._hover(now_s)

    def _trespass_by_gps(self, now_s: float) -> str | None:
        """The map may have turned or drifted away from the lines that were drawn on the Earth."""
        by_gps_m = self._gps.by_gps_m(now_s) if self._is_placed_by_gps else None
        return OVER_A_LINE if by_gps_m is not None and self._airspace.is_over_drawn_line(by_gps_m) else None

    def _health(self, orders: Orders, now_s: float) -> Health:
        homeward = self.decision.return_reason is not None
        arrived = self.decision.return_reason if self._way_home.arrived else self._arrival and self._arrival.reached
        by_itself = self._opening.climbed and not (orders.manual or self._is_manual_mission)
        health, way_home_s = self._checkup.health(now_s), self._way_home.duration_s(now_s) + self._ferry_s
        at_home_pct, stranded = health.battery_pct - way_home_s * self._limits.drain_pct_per_s, None
        if self._arrival and self._lead.ended and not homeward and at_home_pct <= self._limits.land_pct:
            stranded = f"{self._lead.ended}. The battery would not last the way home, so the drone landed there"
        return replace(
            health,
            way_home_s=way_home_s,
            goal_is_nearer=self._arrival is not None and self._arrival.sure_way_m(now_s) < self._way_home.length_m,
            homeward=homeward,
            nearly_home=homeward and self._way_home.nearly_there,
            waiting_s=now_s - self._waiting_since_s,
            waiting_for=self._waiting_for,
            traffic_near=by_itself and self._traffic.is_near(now_s),
            held_for_traffic_s=self._traffic.held_s,
            asked_to_hold=orders.hold,
            asked_to_return=orders.go_home or self._lead.ended or self._trespass_by_gps(now_s),
            asked_to_land=orders.land or arrived or stranded or self._opening.misplaced,
        )
