"""The stage that gives each drone its route: a high pass if the buildings are unknown, then a close look at them."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import shapely

from app.flight.fleet.berths import Berth
from app.formats.survey.state import FlightLog
from app.geometry.arrays import Floats
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import SurveyPlan
from app.messages import FlightEnded, FromDrone, MemberStatus, Message
from app.messages.survey import Spotted, SurveyPicture
from app.missions.survey.hand import Hand, member_at_rest
from app.missions.survey.ledger import Ledger
from app.planning.survey import overview_height_m, overview_routes, plan_routes

_THINK_EVERY_S, _SHOW_EVERY_S, _KEEP_EVERY_S = 0.5, 1.0, 5.0
_REPLAN_EVERY_S = 15.0  # Unless a drone has dropped out, or is running out of work.
_GATHER_S = 20.0  # So long the first drone to be ready waits for the others.
_STRAGGLER_S = 45.0  # And so long, the first to finish the high pass.
_STRAGGLER_SHARE = 0.3  # Or this much of a long one's time.
_RENEW_S = 20.0
_LATE_S = 5.0
_HIGH_PASS_FROM = 0.5  # The share of the cells that no first look has covered.

Keep = Callable[[FlightLog, dict[int, Floats]], None]  # Also given the points that each drone has yet to fly.


class Coordinator:
    """It plans again only for a reason, and leaves alone a drone whose cells come out as they were."""

    def __init__(
        self,
        plan: SurveyPlan,
        frame: Takeoff,
        berths: Sequence[Berth],
        known: Spotted,
        unreachable: Collection[int] = (),
        keep: Keep = lambda *_: None,
    ) -> None:
        self._plan, self._frame, self._keep = plan, frame, keep
        self._hands = {berth.drone: Hand(plan, berth) for berth in berths}
        self._ledger = Ledger(plan, known, unreachable)
        self._cells_m = shapely.get_coordinates(plan.grid.outlines_m).reshape(-1, 5, 2)[:, :4]
        self._is_high = wants_high_pass(plan, berths, self._ledger.unseen)
        at_rest = [member_at_rest(berth, plan.budget_s) for berth in berths]
        self._lift_m = overview_height_m(plan, at_rest) - plan.height_m
        self._crew: set[int] = set()
        self._considered: frozenset[int] = frozenset()  # The cells that were wanted at the last planning.
        # When the first drone was ready, when the first had flown its high pass, and when all began to come down.
        self._ready_s = self._finished_s = self._sinking_s = math.inf
        self._thought_s = self._planned_s = self._shown_s = self._kept_s = -math.inf

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        self._ledger.advance(now_s)
        for message in inbox:
            match message:
                case FromDrone(drone, MemberStatus() | FlightEnded() as said):
                    self._ledger.pass_over(self._hands[drone].hear(said), high=self._is_high)
                case Spotted():
                    self._ledger.hear(message)
        if any(isinstance(message, FlightEnded) for message in inbox):
            self._write_log(now_s)
            return [self._picture(now_s, "Landed")]
        news: list[Message] = []
        if now_s - self._thought_s >= _THINK_EVERY_S:
            self._thought_s = now_s
            news += self._think([hand for hand in self._hands.values() if hand.can_work(now_s)], now_s)
        if now_s - self._kept_s >= _KEEP_EVERY_S:
            self._write_log(now_s)
        if now_s - self._shown_s >= _SHOW_EVERY_S:
            news.append(self._picture(now_s, self._doing(now_s)))
        return news

    def _think(self, crew: list[Hand], now_s: float) -> list[Message]:
        if not crew:
            return []
        if self._planned_s == -math.inf:
            self._ready_s = min(self._ready_s, now_s)
            is_gathered = len(crew) == sum(not hand.is_lost for hand in self._hands.values())
            return self._replan(crew, now_s) if is_gathered or now_s - self._ready_s > _GATHER_S else []
        if self._is_high:
            return self._mind_high_pass(crew, now_s)
        if self._has_reason(crew, now_s):
            return self._replan(crew, now_s)
        return [] if any(hand.route for hand in crew) else [hand.release(now_s) for hand in crew]

    def _mind_high_pass(self, crew: list[Hand], now_s: float) -> list[Message]:
        """All come down together, so that their layers keep their order. Meanwhile the spotter catches up."""
        is_sinking = self._sinking_s < math.inf
        if not is_sinking and self._orphans(crew) & self._ledger.unseen:
            return self._replan(crew, now_s)
        flying = [hand for hand in crew if hand.route]
        finished = [hand for hand in flying if not hand.cells_ahead]
        self._finished_s = min(self._finished_s, now_s if finished else math.inf)
        is_short_of_time = any(hand.spare_s < 0 for hand in flying)
        is_down = all(hand.is_on_layer for hand in flying) or now_s - self._sinking_s > _STRAGGLER_S
        if is_short_of_time or (is_sinking and is_down):
            self._is_high = False
            return self._replan(crew, now_s)
        patience_s = max(_STRAGGLER_S, _STRAGGLER_SHARE * (self._finished_s - self._ready_s))
        if not is_sinking and (len(finished) == len(flying) or now_s - self._finished_s > patience_s):
            self._sinking_s = now_s
            return [hand.hover(now_s, sinking=True) for hand in flying if hand.has_flown]
        waiting = [hand for hand in flying if hand.is_hovering or hand in finished]
        return [hand.hover(now_s) for hand in waiting if not hand.is_hovering or now_s - hand.told_s > _RENEW_S]

    def _has_reason(self, crew: list[Hand], now_s: float) -> bool:
        done, wanted, drones = self._ledger.done, self._ledger.wanted, {hand.berth.drone for hand in crew}
        if self._orphans(crew) - done or drones - self._crew:
            return True
        self._considered &= wanted  # So that a cell whose picture never came is news again.
        is_news = bool(wanted - self._considered - {cell for hand in crew for cell in hand.cells_ahead})
        is_idle = any(hand.has_flown and not hand.cells_ahead for hand in crew)
        if now_s - self._planned_s < _REPLAN_EVERY_S / (3 if is_idle else 1):
            return False
        busy = [hand for hand in crew if hand.cells_ahead]
        return is_news or any(hand.spare_s < -_LATE_S or done.issuperset(hand.cells_ahead) for hand in busy)

    def _orphans(self, crew: list[Hand]) -> set[int]:
        """The cells of those that have dropped out since the last planning."""
        gone = (self._hands[drone] for drone in self._crew)
        return {cell for hand in gone if hand not in crew for cell in hand.cells_ahead}

    def _replan(self, crew: list[Hand], now_s: float) -> list[Message]:
        ledger, members = self._ledger, [hand.member for hand in crew]
        if self._is_high:
            height_m, self._finished_s = min(each.height_m for each in members) + self._lift_m, math.inf
            routes = overview_routes(self._plan, members, height_m, set(range(len(ledger.gains))) - ledger.unseen)
        else:
            routes = plan_routes(self._plan, ledger.spotted.buildings, members, ledger.done, ledger.unseen)
        self._crew, self._considered, self._planned_s = {member.drone for member in members}, ledger.wanted, now_s
        changed = [(hand, route) for hand, route in zip(crew, routes, strict=True) if hand.needs(route)]
        return [hand.assign(route, now_s, self._lift_m if self._is_high else None) for hand, route in changed]

    def _doing(self, now_s: float) -> str:
        if self._planned_s == -math.inf:
            return "Waiting for the drones"
        if self._is_high:
            return "Finding the buildings from high up"
        if not (routed := self._routed(now_s)):
            return "Waiting for the drones to land"
        return "Looking closely" if any(hand.cells_ahead for hand in routed) else "Coming home"

    def _routed(self, now_s: float) -> list[Hand]:
        return [hand for hand in self._hands.values() if hand.route and hand.can_work(now_s)]

    def _picture(self, now_s: float, doing: str) -> SurveyPicture:
        self._shown_s, ledger, hands = now_s, self._ledger, self._routed(now_s)
        routes = tuple(replace(hand.route, cells=hand.cells_ahead, cells_at_m=()) for hand in hands if hand.route)
        states = ledger.states(() if self._is_high else [cell for route in routes for cell in route.cells])
        buildings = ledger.spotted.buildings
        return SurveyPicture(
            self._frame, doing, ledger.progress, buildings, routes, self._cells_m, states, ledger.gains
        )

    def _write_log(self, now_s: float) -> None:
        if any(hand.has_flown for hand in self._hands.values()):
            self._kept_s, ledger = now_s, self._ledger
            passed = () if ledger.has_spotter else tuple(sorted(ledger.done - ledger.spotted.seen))
            log = FlightLog(tuple(hand.stint for hand in self._hands.values()), passed, bool(ledger.wanted))
            self._keep(log, {hand.berth.drone: np.array(hand.points_ahead_m) for hand in self._routed(now_s)})


def wants_high_pass(plan: SurveyPlan, berths: Sequence[Berth], unseen: Collection[int]) -> bool:
    """A drone with no GPS can neither fly high nor look down."""
    return len(unseen) > _HIGH_PASS_FROM * len(plan.grid) and all(berth.territory_m is None for berth in berths)
