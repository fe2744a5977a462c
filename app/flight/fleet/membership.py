"""A pilot's part in a fleet: its assignment, its turn to take off, its neighbours' claims and its word to them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from app.drones.interface import Failsafe
from app.flight.fleet.berths import LAYER_GAP_M, Berth
from app.flight.fleet.claims import SILENT_S, Claim, Conduct, claims_of
from app.flight.fleet.drain import Drain
from app.flight.fleet.separation import STILL, Own, bearing_down, in_the_column
from app.flight.orders import Orders
from app.geometry.survey_plan import SurveyPlan
from app.messages import Assignment, Duty, FlightStatus, FromDrone, MemberStatus, Message, Phase, Telemetry

ROUTE_FLOWN, TIME_IS_UP, NOT_NEEDED = "The route is flown", "The survey's time is up", "The drone was not needed"
ON_PAD_M = 4.0  # By GPS.
_IDLE_S = 40.0
_TAKEOFF_M = 5.0  # A drone's own take-off goes no higher, and stops for nothing.
_SETTLING_S = 1.0  # The others get their assignments at the same moment, and must be heard first.
_TURN_S = 25.0  # For each drone ahead. One that takes longer is not waited for.
_QUEUE_S, _BESIDE_M = 12.0, 12.0  # For each lower drone, with a pad so near, that may be landing first.
_LATEST_FAILSAFE_S = 15.0
_LINGERS = (
    f"In a fleet, a drone must return or land within {_LATEST_FAILSAFE_S:g} s of losing its link. "
    "Set its failsafe so in QGroundControl or Mission Planner"
)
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
        self.plan, self._berths = plan, {berth.drone: berth for berth in berths}
        self.berth = self._berths[drone]
        self.pad_m = complex(*self.berth.pad.place_m)
        lower = (each for each in berths if each.height_m < self.berth.height_m)
        self._beside = [each.drone for each in lower if abs(complex(*each.pad.place_m) - self.pad_m) < _BESIDE_M]
        self.assignment = Assignment(0, np.empty((0, 3)), self.berth.speed_mps, last=False)
        self.done = 0
        self.way_home_s = 0.0  # Until it would be down.
        self._drain = Drain(drain_pct_per_s)
        self.dropped_out: str | None = None
        self.shelter: str | None = None  # Why it goes back down to its pad, to take off again later.
        self._neighbours: dict[int, MemberStatus] = {}
        self._telemetry: Telemetry | None = None
        self._duty = Duty.WAITING
        self._airborne_s = self._flown_s = 0.0  # Since the first take-off, and of that in the air.
        self._busy_s, self._wanted_s = 0.0, math.inf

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

    def flies_again(self, landing_reason: str) -> bool:
        was_sheltering, self.shelter, self._wanted_s = landing_reason == self.shelter, None, math.inf
        return was_sheltering and not self.dropped_out

    def catch_up(self, news: Sequence[Message], failsafe: Failsafe | None, now_s: float) -> list[Message]:
        """Gives what the drone's other stages must hear."""
        is_lingering = failsafe is not None and (failsafe.action == "hold" or failsafe.after_s > _LATEST_FAILSAFE_S)
        if is_lingering and len(self._berths) > 1:  # The others presume that a silent drone is soon out of the air.
            self.dropped_out = self.dropped_out or _LINGERS
        return [said for message in news for said in self._note(message, now_s)]

    def _note(self, message: Message, now_s: float) -> list[Message]:
        match message:
            case Telemetry():
                self._telemetry = message
            case FromDrone(message=MemberStatus() as status):
                self._neighbours[message.drone] = status
            case Assignment() if message.revision > self.assignment.revision and not self.dropped_out:
                self.dropped_out = self._refusal(message)
                if not self.dropped_out:
                    self.assignment, self.done, self._busy_s = message, 0, now_s
        return []

    def amend(self, orders: Orders, now_s: float) -> Orders:
        """The operator's orders, with what the fleet asks for."""
        self.dropped_out = self.dropped_out or orders.land or orders.go_home or self._end_of_work(now_s)
        hold = orders.hold or (self._reason_to_wait(now_s) if self._duty is Duty.WAITING else None)
        return replace(orders, hold=hold, go_home=orders.go_home or self.dropped_out or self.shelter, manual=False)

    def claims(self, now_s: float, *, over_pad: bool) -> list[Claim]:
        """Those that stand on their own pads are far enough from this one, as the user has measured it."""
        found = []
        for drone, status in self._neighbours.items():
            pad = self._berths[drone].pad
            is_parked = math.dist(status.position_m[:2], pad.place_m) < ON_PAD_M and over_pad
            found += [c for c in claims_of(pad, status, now_s) if not (is_parked and c.conduct is Conduct.STANDING)]
        return found

    def is_alone(self, now_s: float) -> bool:
        """Nobody needs to know where this drone is."""
        return all(each.duty is Duty.DOWN or now_s - each.stamp_s > SILENT_S for each in self._neighbours.values())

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
        if self._duty in (Duty.ADRIFT, Duty.DOWN) or (
            self._duty in (Duty.RETURNING, Duty.LANDING) and not self.shelter
        ):
            self.dropped_out = self.dropped_out or status.detail or status.phase.value
        placed_s, own, yaw_rad = self._placed(status)
        seconds_left = self._seconds_left(status) if is_fit and math.isfinite(placed_s) else None
        return MemberStatus(
            *(now_s, self._duty, max(placed_s, 0.0), own.position_m, own.velocity_mps, yaw_rad, own.error_m),
            *(status.battery_pct, seconds_left, self.assignment.revision, self.done, self.dropped_out),
        )

    def _seconds_left(self, status: FlightStatus) -> float | None:
        if (battery_pct := status.battery_pct) is None:
            return None
        self._drain.read(battery_pct, self._flown_s)
        battery_s = (battery_pct - self.plan.reserve_pct) / self.drain_pct_per_s
        return max(min(battery_s, self.plan.budget_s - status.airborne_s) - self.queue_s, 0.0)

    def _refusal(self, assignment: Assignment) -> str | None:
        points_m = assignment.points_m
        if not (np.isfinite(points_m).all() and assignment.speed_mps > 0 and assignment.lift_m >= 0):
            return "The drone was given a route that makes no sense"
        if self.berth.territory_m is None and self.berth.height_m + assignment.lift_m > self.plan.ceiling_m:
            return "The drone was given a route above the ceiling"
        # The first may be where the drone is, and that is the safety rules' to judge.
        checked_m = points_m[1:, :2] if len(points_m) > 1 else points_m[:, :2]
        line_m = shapely.linestrings(checked_m) if len(checked_m) > 1 else shapely.multipoints(checked_m)
        if len(checked_m) and not self.plan.allowed_m.covers(line_m):
            return "The drone was given a route beyond the fence, or through a no-fly zone"
        return None

    @property
    def _leaves_pad(self) -> bool:
        return bool((np.abs(self.assignment.points_m[:, :2] @ [1, 1j] - self.pad_m) > 1).any())

    def _end_of_work(self, now_s: float) -> str | None:
        if self._duty is Duty.WAITING:
            self._busy_s = now_s
            return NOT_NEEDED if self.assignment.last and not self._leaves_pad else None
        if self._airborne_s + self.way_home_s + self.queue_s >= self.plan.budget_s:
            return TIME_IS_UP
        if self.done < len(self.assignment.points_m):
            self._busy_s = now_s
        elif self.assignment.last:
            return ROUTE_FLOWN
        return "No further route came" if now_s - self._busy_s > _IDLE_S else None

    def _reason_to_wait(self, now_s: float) -> str | None:
        """The highest layer goes first, so that nobody climbs through another's."""
        if not self._leaves_pad:
            return "Waiting for a route"
        self._wanted_s = min(self._wanted_s, now_s)
        if now_s - self._wanted_s < _SETTLING_S:
            return "Waiting for the other drones"
        rank = (self.berth.height_m, -self.berth.drone)
        ahead = [drone for drone, each in self._berths.items() if (each.height_m, -drone) > rank]
        is_patient = now_s - self._wanted_s < _TURN_S * len(ahead)
        for drone, status in self._neighbours.items():
            is_next = status.duty is Duty.WAITING and status.revision > 0 and drone in ahead and is_patient
            is_leaving = status.duty is Duty.CLIMBING and status.position_m[2] < 1.5 * LAYER_GAP_M
            if (is_next or is_leaving) and now_s - status.stamp_s < SILENT_S:
                return f"Waiting for drone {drone} to take off"
        own = Own((*self.berth.pad.place_m, _TAKEOFF_M), STILL, self._own.error_m)
        claims = self.claims(now_s, over_pad=True)
        if blockers := in_the_column(own, claims) + bearing_down(own, claims):
            return f"Waiting for drone {blockers[0].drone} to leave the air over the pad"
        return None
