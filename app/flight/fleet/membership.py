"""A pilot's part in a fleet: its assignment, its turn to take off, its neighbours' claims and its word to them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.drones.interface import Failsafe
from app.flight.fleet.berths import Berth
from app.flight.fleet.claims import Claim, Conduct, claims_of
from app.flight.fleet.drain import Drain
from app.flight.fleet.separation import Own
from app.flight.fleet.turns import before_its_turn, over_the_pad
from app.flight.fleet.vetting import failsafe_fault, route_fault
from app.flight.orders import Orders
from app.geometry.survey_plan import SurveyPlan
from app.messages import Assignment, Duty, FlightStatus, FromDrone, MemberStatus, Message, Phase, Telemetry

ROUTE_FLOWN, TIME_IS_UP, NOT_NEEDED = "The route is flown", "The survey's time is up", "The drone was not needed"
ON_PAD_M = 4.0  # By GPS.
_ASIDE_M = 6.0
_IDLE_S, _WORTH_A_CLIMB_S = 40.0, 60.0
_GROUNDED_S = 240.0  # With a route. Then the others must have its work.
_QUEUE_S, _BESIDE_M = 12.0, 12.0  # For each lower drone, with a pad so near, that may be landing first.
_DUTIES = {
    Phase.CONNECTING: Duty.WAITING,
    Phase.TAKING_OFF: Duty.CLIMBING,
    Phase.CLIMBING: Duty.CLIMBING,
    Phase.SURVEYING: Duty.WORKING,
    Phase.TRAVELLING: Duty.WORKING,
    Phase.RETURNING: Duty.RETURNING,
    Phase.LANDING: Duty.LANDING,
    Phase.MOTORS_CUT: Duty.LANDING,
    Phase.TAKEN_OVER: Duty.ADRIFT,
}


class Membership(ABC):
    def __init__(self, plan: SurveyPlan, berths: Sequence[Berth], drone: int, drain_pct_per_s: float) -> None:
        self.plan, self._berths, self._pads = plan, berths, {berth.drone: berth.pad for berth in berths}
        self.berth = next(berth for berth in berths if berth.drone == drone)
        self.pad_m = complex(*self.berth.pad.place_m)
        lower = (each for each in berths if each.height_m < self.berth.height_m)
        self._beside = [each.drone for each in lower if abs(complex(*each.pad.place_m) - self.pad_m) < _BESIDE_M]
        self.assignment = Assignment(0, np.empty((0, 3)), self.berth.speed_mps, last=False)
        self.done = 0
        self.way_home_s = 0.0  # Until it would be down.
        self.way_home_m = 0.0  # As its sortie has measured it.
        self._drain = Drain(drain_pct_per_s)
        self.dropped_out: str | None = None
        self.shelter: str | None = None  # Why it goes back down to its pad, to take off again later.
        self._neighbours: dict[int, MemberStatus] = {}
        self._telemetry: Telemetry | None = None
        self._failsafe: Failsafe | None = None
        self._duty = Duty.WAITING
        self._airborne_s = self._flown_s = 0.0  # Since the first take-off, and of that in the air.
        self._busy_s, self._wanted_s = 0.0, math.inf
        self._lined_up_s = math.inf  # Counts afresh after whatever held them all, or they would start together.

    @property
    @abstractmethod
    def _own(self) -> Own: ...

    @abstractmethod
    def _placed(self, status: FlightStatus) -> tuple[float, Own, float]:
        """When it was last placed, where, and its yaw."""

    @property
    def drain_pct_per_s(self) -> float:
        return self._drain.pct_per_s

    @property
    def progress(self) -> float:
        return self.done / max(len(self.assignment.points_m), 1)

    def is_complete(self, ending: str) -> bool:
        return ending in (ROUTE_FLOWN, TIME_IS_UP, NOT_NEEDED)

    def goes_after(self, drone: int) -> bool:
        return any(each.drone == drone and each.height_m > self.berth.height_m for each in self._berths)

    def flies_again(self, landing_reason: str) -> bool:
        was_sheltering, self.shelter = landing_reason == self.shelter, None
        return was_sheltering and not self.dropped_out

    def catch_up(self, news: Sequence[Message], failsafe: Failsafe | None, now_s: float) -> list[Message]:
        """Gives what the drone's other stages must hear."""
        said = [said for message in news for said in self._note(message, now_s)]
        if failsafe is not None and failsafe != self._failsafe:
            self._failsafe, is_alone = failsafe, len(self._berths) == 1
            self.dropped_out = self.dropped_out or failsafe_fault(failsafe, self.plan, self.berth, is_alone=is_alone)
        return said

    def _note(self, message: Message, now_s: float) -> list[Message]:
        match message:
            case Telemetry():
                self._telemetry = message
            case FromDrone(message=MemberStatus() as status):
                self._neighbours[message.drone] = status
            case Assignment() if message.revision > self.assignment.revision and not self.dropped_out:
                self.dropped_out = route_fault(message, self.plan, self.berth)
                if not self.dropped_out:
                    self.assignment, self.done, self._busy_s = message, 0, now_s
        return []

    def amend(self, orders: Orders, now_s: float) -> Orders:
        """The operator's orders, with what the fleet asks for."""
        self.dropped_out = self.dropped_out or orders.land or orders.go_home or self._end_of_work(now_s)
        if orders.hold or self._duty is not Duty.WAITING:
            self._wanted_s = self._lined_up_s = math.inf
        hold = orders.hold or (self._reason_to_wait(now_s) if self._duty is Duty.WAITING else None)
        return replace(orders, hold=hold, go_home=orders.go_home or self.dropped_out or self.shelter, manual=False)

    def claims(self, now_s: float, *, over_pad: bool) -> list[Claim]:
        """Over its own pad, a drone on the ground counts only if it has come down much nearer than the pads are."""
        found = []
        for drone, status in self._neighbours.items():
            pad, place_m = self._pads[drone], status.position_m[:2]
            is_parked = math.dist(place_m, pad.place_m) < ON_PAD_M
            is_aside = over_pad and (is_parked or math.dist(place_m, self._own.position_m[:2]) > _ASIDE_M)
            found += [c for c in claims_of(pad, status, now_s) if not (is_aside and c.conduct is Conduct.STANDING)]
        return found

    @property
    def queue_s(self) -> float:
        """For so long it may have to wait over its pad."""
        return _QUEUE_S * sum(each.duty is not Duty.DOWN for each in map(self._neighbours.get, self._beside) if each)

    def report(self, status: FlightStatus, *, is_fit: bool) -> MemberStatus:
        """It offers no time for work until it has passed the checks on the ground."""
        self._flown_s += (status.airborne_s - self._airborne_s) * (self._duty is not Duty.WAITING)
        now_s, telemetry, self._airborne_s = status.stamp_s, self._telemetry, status.airborne_s
        self._duty = _DUTIES.get(status.phase, self._duty)
        if status.phase is Phase.LANDED:  # A pilot also ends when it has lost its drone.
            is_down = self._duty is Duty.WAITING or (telemetry is not None and not telemetry.airborne)
            self._duty = Duty.DOWN if is_down else Duty.ADRIFT
        is_sheltering = self.shelter and self._duty in (Duty.RETURNING, Duty.LANDING)
        if not (is_sheltering or self._duty in (Duty.WAITING, Duty.CLIMBING, Duty.WORKING)):
            self.dropped_out = self.dropped_out or status.detail or status.phase.value
        placed_s, own, yaw_rad = self._placed(status)
        seconds_left = self._seconds_left(status) if is_fit and math.isfinite(placed_s) else None
        return MemberStatus(
            *(now_s, self._duty, max(placed_s, 0.0), own.position_m, own.velocity_mps, yaw_rad, own.error_m),
            *(status.battery_pct, seconds_left, self.assignment.revision, self.done, self.dropped_out),
            may_fly_home=self._failsafe is None or self._failsafe.action != "land",
        )

    def _seconds_left(self, status: FlightStatus) -> float | None:
        if (battery_pct := status.battery_pct) is None:
            return None
        self._drain.read(battery_pct, self._flown_s)
        battery_s = (battery_pct - self.plan.reserve_pct) / self.drain_pct_per_s
        return max(min(battery_s, self.plan.budget_s - status.airborne_s) - self.queue_s, 0.0)

    @property
    def _leaves_pad(self) -> bool:
        return bool((np.abs(self.assignment.points_m[:, :2] @ [1, 1j] - self.pad_m) > 1).any())

    def _end_of_work(self, now_s: float) -> str | None:
        if self._duty is Duty.WAITING:
            self._busy_s = now_s
            if self._airborne_s and self.plan.budget_s - self._airborne_s < _WORTH_A_CLIMB_S:
                return TIME_IS_UP
            return NOT_NEEDED if self.assignment.last and not self._leaves_pad else None
        if self._airborne_s + self.way_home_s + self.queue_s >= self.plan.budget_s:
            return TIME_IS_UP
        if self.done < len(self.assignment.points_m):
            self._busy_s = now_s
        elif self.assignment.last:
            return ROUTE_FLOWN
        return "No further route came" if now_s - self._busy_s > _IDLE_S else None

    def _reason_to_wait(self, now_s: float) -> str | None:
        if not self._leaves_pad:
            return "Waiting for a route"
        self._wanted_s = min(self._wanted_s, now_s)
        reason = over_the_pad(self.berth, self._own.error_m, self.claims(now_s, over_pad=True))
        self._lined_up_s = math.inf if reason else min(self._lined_up_s, now_s)
        reason = reason or before_its_turn(self.berth, self._berths, self._neighbours, now_s - self._lined_up_s, now_s)
        if reason and now_s - self._wanted_s > _GROUNDED_S:
            self.dropped_out = self.dropped_out or f"{reason} took too long"
        return reason
