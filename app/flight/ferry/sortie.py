"""A scan of a far target: out by GPS, the scan's own sortie, and back the same way."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from app.drones.interface import CENTRED, Drone, DroneState, Sticks
from app.flight.camera_sortie import CameraSortie
from app.flight.ferry.descent import HOVER_M, Descent, NoWayDown
from app.flight.ferry.gps_flight import FERRY_MPS, GpsFlight, sky_way_s
from app.flight.ferry.gps_reckoning import OVER_A_LINE, GpsReckoner, mission_yaw_rad
from app.flight.limits.airspace import Airspace
from app.flight.orders import Orders
from app.flight.phases.lead import COMPLETE
from app.flight.safety.battery import Battery
from app.flight.safety.rules import Action, Decision, Health, Limits, decide, may_hold
from app.flight.safety.vitals import Vitals
from app.flight.sortie import Readout
from app.flight.steering.event_handler import StepMode
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.geometry.scan_plan import ScanPlan
from app.messages import MappingEnded, Message, Phase, SpaceMap, TargetLock, Telemetry, VideoPacket, vector3

_STUCK_M = 0.5
_NO_HEADWAY = "The drone makes no headway by GPS. Check its fix, and the wind"


class Ferry:
    """While the scan flies, that has the drone, and this only waits for it to be ready to leave."""

    prepares_landing = False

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
        manual: bool,
    ) -> None:
        self._drone, self._plan, self._vitals = drone, plan, vitals
        self._limits, self._airspace = Limits.of(plan), Airspace(plan)
        self._gps, self._zero_yaw_rad = GpsReckoner(plan, takeoff), mission_yaw_rad(plan, takeoff)
        self._gps.hear(vitals.telemetry or takeoff)
        self._home_m = self._position_m = self._by_gps_m(now_s, np.zeros(3))
        self._ferry_s = sky_way_s(plan.ferry_way_m)
        self._new_scan = partial(CameraSortie, drone, plan, steps, vitals, takeoff, resumed=resumed, manual=manual)
        self._descent: Descent | None = Descent(drone, plan)
        self._old_map: dict[type[Message], Message] = {}
        self._way_home: GpsFlight | None = None
        self._ended: str | None = None
        self._is_scanned = False
        self._headway_m, self._headway_s = self._position_m, now_s
        self._battery = Battery(vitals.battery_pct, self._limits.drain_pct_per_s, now_s)
        self._decision = Decision()
        self._progress, self._step = 0.0, 0
        self._scan: CameraSortie | None = None

    @property
    def decision(self) -> Decision:
        return self._scan.decision if self._scan else self._decision

    @property
    def phase(self) -> Phase:
        if self._scan:
            return self._scan.phase
        return {Action.CONTINUE: Phase.TRAVELLING, Action.HOLD: Phase.HOLDING}.get(
            self._decision.action, Phase.RETURNING
        )

    @property
    def step(self) -> int:
        return self._scan.step if self._scan else self._step

    @property
    def steerable(self) -> bool:
        return self._scan is not None and self._scan.steerable

    @property
    def _yaw_rad(self) -> float:
        telemetry = self._vitals.telemetry
        assert telemetry is not None
        return wrap_rad(telemetry.yaw_rad - self._zero_yaw_rad)

    def readout(self, now_s: float) -> Readout:
        if self._scan:
            return replace(self._scan.readout(now_s), battery_pct=self._battery.pct(now_s))
        return Readout(
            progress=self._progress,
            battery_pct=self._battery.pct(now_s),
            position_m=vector3(self._position_m),
            yaw_rad=self._yaw_rad,
            pose_age_s=None,
            moving=self._decision.action is not Action.HOLD,
        )

    def detail(self, now_s: float) -> str:
        if self._scan:
            return self._scan.detail(now_s)
        return self._decision.reason or (self._descent.doing if self._descent else "")

    def is_complete(self, landing_reason: str) -> bool:
        if self._scan:
            return self._scan.is_complete(landing_reason)
        return self._is_scanned and self._way_home is not None and self._way_home.arrived

    def catch_up(self, news: Sequence[Message], now_s: float) -> None:
        for message in news:
            if isinstance(message, Telemetry):
                self._gps.hear(message)
            if self._descent and isinstance(message, Telemetry | VideoPacket):
                self._descent.see(message)
            if self._descent and isinstance(message, SpaceMap | TargetLock):
                self._old_map[type(message)] = message
        self._position_m = self._by_gps_m(now_s, self._position_m)
        self._battery.read(self._vitals.battery_pct, now_s)
        if self._scan:
            self._scan.catch_up(news, now_s)

    def fly(self, orders: Orders, now_s: float) -> list[Message]:
        if self._scan:
            said = self._scan.fly(orders, now_s)
            return [*said, self._leave(self._scan, now_s)] if self._scan.can_leave else said
        before, self._decision = self._decision, decide(self._decision, self._health(orders, now_s), self._limits)
        is_held = self._decision.action is Action.HOLD
        if (
            is_held
            or self._decision.action is not before.action
            or math.dist(self._position_m, self._headway_m) > _STUCK_M
        ):
            self._headway_m, self._headway_s = self._position_m, now_s
        if self._decision.action is not Action.LAND and self._drone.state is DroneState.READY:
            self._drone.steer(CENTRED if is_held or self._gps.by_gps_m(now_s) is None else self._sticks(now_s), now_s)
        if self._descent and self._descent.over_ground_m is not None:
            start_m = np.append(self._position_m[:2], self._descent.over_ground_m)
            self._scan, self._descent = self._new_scan(now_s=now_s, start_m=start_m, ferry_s=self._ferry_s), None
            self._scan.catch_up(list(self._old_map.values()), now_s)
        return []

    def _sticks(self, now_s: float) -> Sticks:
        if self._descent and self._decision.action is Action.CONTINUE:
            try:
                return self._descent.sticks(self._position_m, self._yaw_rad, now_s)
            except NoWayDown as error:
                self._ended = str(error)
                return CENTRED
        if self._way_home is None:
            self._descent, self._way_home = None, GpsFlight(self._way_home_m(), FERRY_MPS)
        return self._way_home.sticks(self._position_m, self._yaw_rad)

    def _way_home_m(self) -> Floats:
        at_m, home_m = self._position_m, self._home_m[:2]
        over_m = self._plan.sky_way_m(at_m, home_m)
        if math.dist(at_m[:2], home_m) < self._plan.aircraft.takeoff_circle_m / 2:
            over_m[:, 2] = at_m[2]
        return np.vstack([at_m, over_m, np.append(home_m, min(HOVER_M, over_m[0, 2]))])

    def _leave(self, scan: CameraSortie, now_s: float) -> MappingEnded:
        reason = scan.decision.return_reason
        self._is_scanned = reason == COMPLETE or (reason is not None and scan.is_complete(reason))
        self._progress, self._step = scan.readout(now_s).progress, scan.step
        self._scan, self._decision = None, Decision(Action.RETURN, reason or "", reason)
        self._headway_s = now_s
        return MappingEnded(now_s)

    def _by_gps_m(self, now_s: float, otherwise_m: Floats) -> Floats:
        by_gps_m = self._gps.by_gps_m(now_s)
        return otherwise_m if by_gps_m is None else by_gps_m

    def _health(self, orders: Orders, now_s: float) -> Health:
        vitals, at_m, homeward = self._vitals, self._position_m, self._way_home
        telemetry_age_s = max(vitals.telemetry_age_s(now_s), self._gps.age_s(now_s))
        health = Health(
            telemetry_age_s,
            vitals.telemetry_age_s(now_s) if self._decision.return_reason else vitals.video_age_s(now_s),
            pose_age_s=0.0,
            battery_pct=self._battery.pct(now_s),
            height_m=min(float(at_m[2]), self._limits.ceiling_m + self._limits.runaway_m),  # It may be over a roof.
            way_home_s=self._ferry_s,
            waiting_s=now_s - self._headway_s,
            waiting_for=_NO_HEADWAY,
            landing_by_itself=not vitals.airborne,
        )
        trespass = OVER_A_LINE if self._airspace.is_over_drawn_line(at_m) else None
        arrived = self._decision.return_reason if homeward and homeward.arrived else None
        return replace(
            health,
            asked_to_hold=orders.hold if may_hold(health.battery_pct, health.way_home_s, self._limits) else None,
            asked_to_return=orders.go_home or self._ended or trespass,
            asked_to_land=orders.land or arrived,
        )
