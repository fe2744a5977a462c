"""A rig's flight between take-off and landing, under the same orders and safety rules as a Tello's."""

import math
from collections.abc import Sequence

from app.drones.interface import Drone
from app.flight.limits.bounds import Bounds
from app.flight.orders import Orders
from app.flight.phases.arrival import AT_THE_GOAL
from app.flight.rig.fix import RigFix
from app.flight.rig.helm import RigHelm
from app.flight.rig.lead import RigLead
from app.flight.rig.way_home import RigWayHome
from app.flight.safety.battery import Battery
from app.flight.safety.rules import Action, Decision, Health, Limits, decide
from app.flight.safety.traffic import TrafficWatch
from app.flight.safety.vitals import Vitals
from app.flight.sortie import Readout
from app.geometry.goto_plan import GotoPlan
from app.messages import Message, OperatorOrder, Order, Phase, Proposal, RigReading, Traffic, vector3

_DECIDE_EVERY_S = 0.1
_HEADWAY_M = 0.4
_NOTICEABLE_S = 2.0
_PHASES = {Action.CONTINUE: Phase.TRAVELLING, Action.HOLD: Phase.HOLDING, Action.RETURN: Phase.RETURNING}
_TRAFFIC = "Another drone is in the way"
_STUCK = "The drone makes no headway. Fly in still air, to a goal with more room round it"


class RigSortie:
    steerable = False  # The sticks need a map to be checked against.
    prepares_landing = False

    def __init__(self, drone: Drone, plan: GotoPlan, vitals: Vitals, now_s: float) -> None:
        assert vitals.rig_reading is not None
        self._vitals, self._bounds, self._limits = vitals, Bounds(plan), Limits(plan.ceiling_m, plan.reserve_pct)
        self._fix = RigFix(vitals.rig_reading)
        self._helm = RigHelm(drone, self._fix, self._bounds, plan.ceiling_m)
        self._lead = RigLead(plan, self._fix, self._helm)
        self._battery = Battery(vitals.battery_pct, self._limits.drain_pct_per_s, now_s)
        self._way_home, self._traffic = RigWayHome(self._fix, self._helm), TrafficWatch()
        self._decided_s, self._orders = -math.inf, Orders()
        self._waiting_since_s, self._waiting_at_m, self._waiting_for = now_s, self._fix.position_m, ""
        self.decision = Decision()

    def is_complete(self, landing_reason: str) -> bool:
        return landing_reason == AT_THE_GOAL

    @property
    def phase(self) -> Phase:
        return _PHASES[self.decision.action]

    @property
    def step(self) -> int:
        return self._helm.step

    def readout(self, now_s: float) -> Readout:
        return Readout(
            progress=self._lead.progress,
            battery_pct=self._battery.pct(now_s),
            position_m=vector3(self._fix.position_m),
            yaw_rad=self._fix.yaw_rad,
            pose_age_s=self._fix.pose_age_s,
            moving=self._helm.goal is not None,
            goal=self._helm.goal,
        )

    def detail(self, now_s: float) -> str:
        is_refused = self._helm.goal is None and now_s - self._waiting_since_s > _NOTICEABLE_S
        return self.decision.reason or (self._waiting_for if is_refused else "")

    def catch_up(self, news: Sequence[Message], now_s: float) -> None:
        for message in news:
            match message:
                case RigReading():
                    self._fix.hear(message, self._vitals.range_down_m(now_s))
                case Proposal():
                    self._lead.hear(message)
                case OperatorOrder(order=Order.RESUME) if self._waiting_for == _TRAFFIC:
                    self._traffic.waive(now_s)
                case Traffic():
                    self._traffic.hear(message, now_s)
        self._fix.advance(now_s)

    def fly(self, orders: Orders, now_s: float) -> list[Message]:
        if orders == self._orders and now_s - self._decided_s < _DECIDE_EVERY_S - 1e-6:
            return []
        self._decided_s, self._orders = now_s, orders
        self._way_home.note_place()
        self._battery.read(self._vitals.battery_pct, now_s)
        previous, self.decision = self.decision, decide(self.decision, self._health(orders, now_s), self._limits)
        action, position_m = self.decision.action, self._fix.position_m
        if action is Action.LAND:
            return []
        if action is Action.HOLD or action != previous.action or math.dist(position_m, self._waiting_at_m) > _HEADWAY_M:
            self._waiting_since_s, self._waiting_at_m = now_s, position_m
        if action is Action.HOLD:
            self._helm.hover(now_s)
        elif objection := self._travel(action, now_s):
            self._waiting_for = objection
            self._helm.hover(now_s)
        else:
            self._waiting_for = _STUCK
        return []

    def _travel(self, action: Action, now_s: float) -> str | None:
        if action is Action.CONTINUE:
            return "The LiDARs are in doubt" if self._fix.doubts_lidars else self._lead.fly(now_s)
        if self._fix.ground.is_below is False and now_s - self._waiting_since_s > self._limits.patience_s:
            self._traffic.waive(now_s)  # Over the ground it would land now. Here it could only run its battery flat.
        return _TRAFFIC if self._traffic.is_near(now_s) else self._way_home.fly(now_s)

    def _health(self, orders: Orders, now_s: float) -> Health:
        vitals, fix, homeward = self._vitals, self._fix, self.decision.return_reason is not None
        here_m = fix.position_m[None]
        return Health(
            vitals.telemetry_age_s(now_s),
            vitals.video_age_s(now_s),
            fix.pose_age_s,
            battery_pct=self._battery.pct(now_s),
            height_m=float(fix.position_m[2]),
            temperature_c=vitals.temperature_c,
            way_home_s=self._way_home.duration_s(now_s),
            homeward=homeward,
            outside_fence_m=max(-float(self._bounds.fence_gaps_m(here_m)[0]), 0.0),
            inside_zone_m=max(-float(self._bounds.zone_gaps_m(here_m)[0]), 0.0),
            # As over a scan's target, a landing that can wait does, until the trail has led off the roof.
            over_target=homeward and fix.is_fresh and fix.ground.is_below is False,
            drift_mps=self._helm.wind_mps,
            waiting_s=now_s - self._waiting_since_s,
            waiting_for=self._waiting_for,
            landing_by_itself=not vitals.airborne and not (fix.is_fresh and fix.below_m > _HEADWAY_M),
            asked_to_hold=orders.hold,
            asked_to_return=orders.go_home or self._lead.ended or fix.failure,
            asked_to_land=self.decision.return_reason if self._way_home.arrived else self._lead.reached,
        )
