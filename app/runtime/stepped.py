"""The stepped runner: every stage in turn in one process, on a made-up clock, so that a run repeats exactly."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from app.errors import MeshpilotError
from app.messages import FlightEnded, Message, Stage
from app.runtime.mailbox import Mailbox
from app.runtime.outcome import LEFT_ALONE, Operator, Outcome, StageFailed
from app.runtime.routes import OPERATOR, Node, Place, Seat, deliveries, from_drone, seated, to_drone

TICK_S = 0.02
# How long each stage's words take to arrive: about what its work costs in a live flight.
_DELAY_TICKS = dict.fromkeys(Node, 1) | {Node.TRACKER: 3, Node.MAPPER: 25, Node.PLANNER: 5, Node.SENTRY: 3}
_LONGEST_RUN_S = 4500.0  # More than the longest survey.

Landing = Callable[[float], str | None]  # Called at each tick, until it says how it went.
Rescuer = Callable[[int | None, float], Landing]  # Begins, at that time, to land that drone without its pilot.


def run_stepped(
    stages: Mapping[Place, Stage], operator: Operator, rescuer: Rescuer | None = None, start_s: float = 0.0
) -> Outcome:
    """Runs until every drone is down and each tracker has saved its map. With no rescuer a pilot's error is raised."""
    return _SteppedRun(seated(stages), operator, rescuer, start_s).run()


@dataclass(frozen=True)
class _Rescue:
    """It takes a dead pilot's seat."""

    landing: Landing
    outcome: Outcome

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        how = self.landing(now_s)
        return [self.outcome.ending_without_pilot(how, now_s)] if how else []


class _SteppedRun:
    def __init__(self, stages: dict[Seat, Stage], operator: Operator, rescuer: Rescuer | None, start_s: float) -> None:
        self._stages, self._operator, self._rescuer, self._start_s = stages, operator, rescuer, start_s
        self._seats = sorted([*stages, OPERATOR], key=lambda seat: (list(Node).index(seat.node), seat.drone or 0))
        self._outcome = Outcome.for_drones({seat.drone for seat in stages})
        self._tick = 0
        self._post: defaultdict[tuple[int, Seat], Mailbox] = defaultdict(Mailbox)

    @property
    def _now_s(self) -> float:
        return self._start_s + self._tick * TICK_S

    def run(self) -> Outcome:
        while self._outcome.ended is None or any(map(self._is_saving_map, self._stages)):
            if self._tick * TICK_S > _LONGEST_RUN_S:
                raise MeshpilotError("The stepped flight did not end in 75 minutes of its own time. Check the planner.")
            for order in self._operator.take_orders():
                self._send(OPERATOR, order)
            for seat in self._seats:
                self._step(seat)
            self._tick += 1
        return self._outcome

    def _is_saving_map(self, seat: Seat) -> bool:
        return seat.node is Node.TRACKER and self._outcome.of(seat.drone).awaits_map

    def _step(self, seat: Seat) -> None:
        mailbox = self._post.pop((self._tick, seat), None)
        inbox = mailbox.take_all() if mailbox else []
        if seat is OPERATOR:
            for message in inbox:
                self._show(message)
            if inbox and (ended := self._outcome.fleet_ending(self._now_s)):
                self._end_fleet(ended)
        elif seat in self._stages:
            for message in self._guarded_step(seat, inbox):
                self._send(seat, message)
                if isinstance(message, FlightEnded):
                    del self._stages[seat]

    def _end_fleet(self, ended: FlightEnded) -> None:
        self._show(ended)
        if (coordinator := Seat(Node.COORDINATOR)) in self._stages:
            for message in self._guarded_step(coordinator, [ended]):
                for _, shown in deliveries(coordinator, message, [OPERATOR]):
                    self._show(shown)
            self._stages.pop(coordinator, None)

    def _guarded_step(self, seat: Seat, inbox: list[Message]) -> list[Message]:
        try:
            return self._stages[seat].step(inbox, self._now_s)
        except Exception as error:
            if seat.node is not Node.PILOT:
                del self._stages[seat]
            elif self._rescuer and Node.PILOT not in (outcome := self._outcome.of(seat.drone)).failures:
                landing = (lambda _: LEFT_ALONE) if outcome.is_taken_over else self._rescuer(seat.drone, self._now_s)
                self._stages[seat] = _Rescue(landing, outcome)
            else:
                raise
            failure = StageFailed.from_error(seat.node, error)
        self._show(from_drone(seat.drone, failure))
        for order in failure.orders:
            self._send(OPERATOR, to_drone(seat.drone, order))
        return []

    def _send(self, sender: Seat, message: Message) -> None:
        for receiver, delivered in deliveries(sender, message, self._seats):
            self._post[self._tick + _DELAY_TICKS[sender.node], receiver].put(delivered)

    def _show(self, message: Message) -> None:
        self._outcome.note(message)
        self._operator.show(message)
