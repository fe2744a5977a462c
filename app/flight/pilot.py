"""The one stage that talks to the drone: from the checks on the ground to the last word after landing."""

import math
from collections.abc import Sequence

from app.drones.interface import Drone, DroneState, TakeOff
from app.drones.light import MORE_LIGHT, TOO_DARK, LightMeter
from app.flight.ferry.gps_reckoning import unfit_for
from app.flight.fleet.membership import Membership
from app.flight.orders import Orders
from app.flight.safety.failsafe_return import return_fault
from app.flight.safety.rules import Action, Limits
from app.flight.safety.vitals import Vitals
from app.flight.sortie import Readout, Sortie
from app.flight.sortie_choice import begin_sortie
from app.flight.steering.event_handler import StepMode
from app.geometry.flight_plan import FlightPlan
from app.messages import (
    FlightEnded,
    FlightStatus,
    MappingEnded,
    Message,
    OperatorOrder,
    Order,
    Phase,
    RigReading,
    SpaceMap,
    TargetLock,
    Telemetry,
    Vector3,
    VideoPacket,
)

_STATUS_EVERY_S = 0.2
_STREAMS_WAIT_S = 15.0
_OLD_MAP_WAIT_S = 150.0  # A Tello that stands idle for four minutes overheats.
_CUT = "The operator cut the motors"
_COMING_DOWN = (Phase.LANDING, Phase.MOTORS_CUT)
_OVER = (*_COMING_DOWN, Phase.TAKEN_OVER, Phase.LANDED)
_NO_OLD_MAP = "The old map took too long to load. Close other programs, let the drone cool, and start again"
_DOWN_FOR_S, _UNHEARD_S = 3.0, 60.0  # When a drone that was taken over is no longer followed.


class Pilot:
    def __init__(
        self,
        drone: Drone,
        plan: FlightPlan,
        steps: StepMode = StepMode.SMOOTH,
        resumed: bool = False,
        manual: bool = False,
        member: Membership | None = None,
    ) -> None:
        """A `manual` mission makes its opening climb, and then waits for the sticks."""
        self._drone = drone
        self._plan, self._member = plan, member
        self._steps = steps
        self._resumed, self._manual = resumed, manual
        self._old_map: dict[type[Message], Message] = {}  # What the mapper said before take-off.
        self._limits = Limits.of(plan)
        self._vitals = Vitals(self._limits)
        self._given = self._orders = Orders()  # The operator's, and those with what a fleet adds.
        self._light = LightMeter()
        self._phase = Phase.CONNECTING
        self._detail = ""
        self._waiting_since_s = self._aloft_s = math.inf
        self._takeoff: Telemetry | None = None
        self._sortie: Sortie | None = None
        self._landing_at_m: Vector3 | None = None
        self._is_fit = self._flew = self._completed = False
        self._status: FlightStatus | None = None

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        if self._phase is Phase.LANDED:
            return []
        if self._phase is not Phase.MOTORS_CUT and any(map(_is_motor_cut, inbox)):  # Before the driver sends anything.
            self._drone.cut_motors(now_s)
            self._come_down(Phase.MOTORS_CUT, _CUT, now_s)
        said = self._drone.poll(now_s)
        for message in (*said, *inbox):
            self._note(message)
        if self._member:
            said += self._member.catch_up((*said, *inbox), self._drone.failsafe, now_s)
        self._orders = self._member.amend(self._given, now_s) if self._member else self._given
        if self._sortie is not None:
            self._sortie.catch_up((*said, *inbox), now_s)

        if self._drone.state is DroneState.TAKEN_OVER and self._phase is not Phase.MOTORS_CUT:
            if self._phase is not Phase.TAKEN_OVER:
                said.append(MappingEnded(now_s))  # What a person flies may be too fast to track.
            self._follow_takeover(now_s)
        elif self._phase is Phase.CONNECTING:
            self._check_and_take_off(now_s)
        elif self._phase is Phase.TAKING_OFF:
            self._watch_takeoff(now_s)
        elif self._phase in _COMING_DOWN:
            self._watch_landing()
        elif self._orders.land and not (self._sortie and self._sortie.prepares_landing):
            self._land(self._orders.land, now_s)
        elif self._sortie is not None:
            said += self._fly(self._sortie, now_s)
        return said + self._report(now_s)

    def _note(self, message: Message) -> None:
        self._vitals.note(message)
        if isinstance(message, OperatorOrder) and (message.order is not Order.MANUAL or self._is_steerable):
            # Under a drone with GPS there may be a roof, so it lands in place only when a person says so.
            comes_home = message.automatic and message.order is Order.LAND and (self._plan.aircraft.gps or self._member)
            self._given = self._given.after(OperatorOrder(Order.RETURN, message.reason) if comes_home else message)
        if isinstance(message, Telemetry) and message.airborne and self._takeoff is not None:
            self._flew = True
        if self._phase is Phase.CONNECTING and not self._is_fit and isinstance(message, VideoPacket | RigReading):
            self._light.add(message)
        if self._sortie is None and isinstance(message, SpaceMap | TargetLock):
            self._old_map[type(message)] = message

    @property
    def _is_steerable(self) -> bool:
        return self._sortie is not None and self._sortie.steerable and self._phase not in _OVER and not self._member

    def _enter(self, phase: Phase, detail: str = "") -> None:
        self._phase, self._detail = phase, detail

    def _check_and_take_off(self, now_s: float) -> None:
        if self._vitals.airborne and self._drone.state is DroneState.READY and not self._flew:
            self._land("The drone was already in the air. Start again with it on the ground", now_s)
        elif cancelled := self._orders.land or self._orders.go_home:
            self._completed = self._member is not None and self._member.is_complete(cancelled)
            self._enter(Phase.LANDED, f"The flight was called off before take-off. {cancelled}")
        elif self._drone.state is DroneState.UNREACHABLE:
            self._enter(Phase.LANDED, self._drone.failure or "The drone does not answer. Check its link")
        elif self._drone.state is not DroneState.READY:
            return
        elif unfit := self._vitals.unfit() or unfit_for(self._plan, self._vitals.telemetry):
            self._enter(Phase.LANDED, unfit)
        elif not self._member and (unsafe := return_fault(self._drone.failsafe, self._plan)):  # A member vets its own.
            self._enter(Phase.LANDED, unsafe)
        elif self._is_fit and self._orders.hold:
            self._detail = "Held on the ground" if self._given.hold else self._orders.hold
        elif missing := self._vitals.missing_stream(now_s):
            self._wait("Waiting for telemetry and video", _STREAMS_WAIT_S, missing, now_s)
        elif self._light.too_dark:
            self._enter(Phase.LANDED, f"{TOO_DARK}. {MORE_LIGHT}")
        elif self._resumed and SpaceMap not in self._old_map:
            self._wait("Loading the old map", _OLD_MAP_WAIT_S, _NO_OLD_MAP, now_s)
        elif self._orders.hold:
            self._is_fit = True
        else:
            self._is_fit, self._takeoff = True, self._takeoff or self._vitals.telemetry
            self._drone.begin(TakeOff(), now_s)
            self._enter(Phase.TAKING_OFF)

    def _wait(self, detail: str, longest_s: float, failure: str, now_s: float) -> None:
        if detail != self._detail:
            self._detail, self._waiting_since_s = detail, now_s
        elif now_s - self._waiting_since_s > longest_s:
            self._enter(Phase.LANDED, failure)

    def _watch_takeoff(self, now_s: float) -> None:
        assert self._takeoff is not None
        if cancelled := self._orders.land or self._orders.go_home:
            self._land(cancelled, now_s)
        elif self._vitals.telemetry_age_s(now_s) > self._limits.stream_lost_s:
            self._land("Telemetry stopped during take-off. Keep the laptop nearer the drone", now_s)
        elif self._drone.state is DroneState.BUSY:
            return
        elif self._vitals.airborne and self._drone.failure is None:
            self._begin_sortie(self._takeoff, now_s)
        else:
            self._land(self._drone.failure or "The drone did not take off. Check its propellers and battery", now_s)

    def _begin_sortie(self, takeoff: Telemetry, now_s: float) -> None:
        self._sortie = begin_sortie(
            *(self._drone, self._plan, self._steps, self._vitals, takeoff, now_s),
            member=self._member,
            resumed=self._resumed,
            manual=self._manual,
        )
        self._sortie.catch_up(list(self._old_map.values()), now_s)
        self._enter(Phase.CLIMBING)

    def _fly(self, sortie: Sortie, now_s: float) -> list[Message]:
        said = sortie.fly(self._orders, now_s)
        if sortie.decision.action is Action.LAND:
            self._land(sortie.decision.reason, now_s)
        else:
            self._enter(sortie.phase, sortie.detail(now_s))
        return said

    def _land(self, reason: str, now_s: float) -> None:
        self._drone.land(now_s)
        self._come_down(Phase.LANDING, reason, now_s)

    def _come_down(self, phase: Phase, reason: str, now_s: float) -> None:
        self._landing_at_m = self._position_m(self._sortie.readout(now_s)) if self._sortie else None
        judge = self._member or self._sortie
        self._completed = phase is Phase.LANDING and judge is not None and judge.is_complete(reason)
        self._enter(phase, reason)

    def _watch_landing(self) -> None:
        if self._drone.state is DroneState.LANDING:
            return
        if self._member and self._drone.failure is None and self._member.flies_again(self._detail):
            self._sortie = self._landing_at_m = None
            self._enter(Phase.CONNECTING)
        else:
            self._enter(Phase.LANDED, f"{self._detail.rstrip('.')}. {self._drone.failure or ''}".strip())

    def _follow_takeover(self, now_s: float) -> None:
        """It listens until the drone is down. If our heartbeat stopped, a failsafe would take it from its pilot."""
        if self._phase is not Phase.TAKEN_OVER or self._vitals.airborne:
            self._aloft_s, self._landing_at_m, self._completed = now_s, None, False
        is_gone = now_s - self._aloft_s > _DOWN_FOR_S or self._vitals.telemetry_age_s(now_s) > _UNHEARD_S
        is_over = self._phase is Phase.TAKEN_OVER and is_gone
        self._enter(Phase.LANDED if is_over else Phase.TAKEN_OVER, self._drone.failure or "The drone was taken over")

    def _report(self, now_s: float) -> list[Message]:
        last, sortie = self._status, self._sortie
        step = sortie.step if sortie else 0
        if last and (last.phase, last.step) == (self._phase, step) and now_s - last.stamp_s < _STATUS_EVERY_S - 1e-6:
            return []
        vitals, readout = self._vitals, sortie.readout(now_s) if sortie else None
        on_ground_pct = vitals.battery_pct if vitals.telemetry else None
        flying = self._phase not in _OVER
        self._status = FlightStatus(
            stamp_s=now_s,
            phase=self._phase,
            detail=self._detail,
            airborne_s=now_s - self._takeoff.stamp_s if self._takeoff and self._flew else 0.0,
            progress=readout.progress if readout else 0.0,
            battery_pct=round(readout.battery_pct) if readout else on_ground_pct,
            telemetry_age_s=_known(vitals.telemetry_age_s(now_s)),
            video_age_s=_known(vitals.video_age_s(now_s)),
            pose_age_s=readout.pose_age_s if readout else None,
            position_m=self._position_m(readout) if readout else None,
            yaw_rad=readout.yaw_rad if readout else None,
            step=step,
            goal=readout.goal if readout and flying else None,
            moving=readout is not None and flying and readout.moving,
            steerable=self._is_steerable,
            blocked=readout is not None and self._phase is Phase.MANUAL and readout.blocked,
        )
        said: list[Message] = [self._status]
        if self._member:
            self._member.way_home_m = readout.way_home_m if readout else 0.0
            said.append(self._member.report(self._status, is_fit=self._is_fit))
        if self._phase is not Phase.LANDED:
            return said
        completed = self._completed and self._drone.failure is None
        return [*said, FlightEnded(now_s, self._flew, completed, self._detail.rstrip(".") + ".")]

    def _position_m(self, readout: Readout) -> Vector3:
        """The navigator knows nothing of a landing, so there the range stands in for it."""
        if self._landing_at_m is None:
            return readout.position_m
        x_m, y_m, z_m = self._landing_at_m
        return x_m, y_m, min(z_m, max(self._vitals.heights_m[1], 0.0)) if self._vitals.airborne else 0.0


def _is_motor_cut(message: Message) -> bool:
    return isinstance(message, OperatorOrder) and message.order is Order.EMERGENCY


def _known(age_s: float) -> float | None:
    return age_s if math.isfinite(age_s) else None
