"""Watches over a live flight, and sees that every drone comes down whatever dies."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from app.messages import CALLING_OFF, FlightEnded, Message, OperatorOrder, Order, Phase
from app.runtime.live.clock import LiveClock
from app.runtime.live.runner import StageProcesses
from app.runtime.live.worker import Built, Finished, Pulse, StageBuilder, Start, build_locked
from app.runtime.outcome import LEFT_ALONE, Operator, Outcome, StageFailed, about
from app.runtime.routes import OPERATOR, Node, Place, Seat, deliveries, from_drone, opened, seated, to_drone

_TICK_S = 0.005  # An order waits for the next tick.
_LONGEST_TICK_S = 0.5  # Time for which the supervisor itself was held up does not count against a pilot.
_STATUS_S = 0.05  # For a dead stage to give its exit status. Orders and a rescue wait for it.
_EXIT_S = 5.0
_IN_FLIGHT_ONLY = (Node.MAPPER, Node.PLANNER, Node.SENTRY, Node.CAMERA, Node.SPOTTER)
_LAST_TO_END = (Seat(Node.COORDINATOR), Seat(Node.TRACKER), Seat(Node.RECORDER))

Rescue = Callable[[int | None], str]  # Lands that drone without its pilot, and says how it went.


@dataclass(frozen=True)
class Patience:
    pilot_s: float = 3.0  # For a hung pilot. Meanwhile the drone flies on by its last stick.
    map_s: float = 900.0  # For a tracker's last adjustment.


def run_live(
    builders: Mapping[Place, StageBuilder],
    operator: Operator,
    clock: LiveClock,
    rescue: Rescue,
    patience: Patience = Patience(),
    lock_file: Path | None = None,
) -> Outcome:
    """Flies, and returns once the maps are saved. The stage that is the last to end holds `lock_file`."""
    seats = seated(builders)
    if lock_file and (last := next(filter(seats.__contains__, _LAST_TO_END), None)):
        seats[last] = partial(build_locked, seats[last], lock_file)
    return _Supervisor(seats, operator, clock, rescue, patience).run()


@dataclass
class _Ward:
    """What is known of one drone's pilot."""

    silent_s: float | None = None  # None until its first pulse.
    rescue: Future[str] | None = None
    is_cut: bool = False  # The desk has sent the operator's motor cut to the drone.


class _Supervisor:
    def __init__(
        self,
        builders: dict[Seat, StageBuilder],
        operator: Operator,
        clock: LiveClock,
        rescue: Rescue,
        patience: Patience,
    ) -> None:
        self._operator, self._clock, self._rescue, self._patience = operator, clock, rescue, patience
        self._stages = StageProcesses(builders, clock)
        self._wards = {seat: _Ward() for seat in builders if seat.node is Node.PILOT}
        self._running, self._unbuilt = set(builders), set(builders) - set(self._wards)
        self._outcome = Outcome.for_drones({seat.drone for seat in builders})
        self._objections: list[str] = []
        self._started = False

    def run(self) -> Outcome:
        try:
            self._prepare()
            if self._started:
                with ThreadPoolExecutor(len(self._wards), "rescue") as rescuers:
                    self._fly(rescuers)
                self._collect()
        finally:
            self._shut_down()
        return self._outcome

    def _prepare(self) -> None:
        while self._outcome.ended is None and not self._started:
            self._tick()
            if self._objections:
                reason = f"{'No drone took' if self._outcome.members else 'The drone did not take'} off."
                self._show(FlightEnded(self._clock(), False, False, f"{reason} {self._objections[0]}"))
            elif not self._unbuilt:
                self._started = True
                for pilot in self._wards:
                    self._stages.channels[pilot].send(Start())

    def _fly(self, rescuers: ThreadPoolExecutor) -> None:
        while self._outcome.ended is None:
            before_s = self._clock()
            self._tick()
            for pilot in self._wards:
                if self._outcome.of(pilot.drone).ended is None:
                    self._watch(pilot, min(self._clock() - before_s, _LONGEST_TICK_S), rescuers)
            if ended := self._outcome.fleet_ending(self._clock()):
                self._show(ended)
                self._send(OPERATOR, ended)

    def _watch(self, pilot: Seat, tick_s: float, rescuers: ThreadPoolExecutor) -> None:
        ward, outcome = self._wards[pilot], self._outcome.of(pilot.drone)
        if Node.PILOT not in outcome.failures:
            ward.silent_s = None if ward.silent_s is None else ward.silent_s + tick_s
            if (ward.silent_s or 0.0) > self._patience.pilot_s:
                self._fail(pilot, StageFailed(Node.PILOT, "it hung"))
        elif ward.rescue is None:
            self._stages.kill(pilot)  # It may still hold the drone's ports.
            if outcome.is_taken_over:
                self._end_for(pilot, LEFT_ALONE)
            else:
                ward.rescue = rescuers.submit(self._rescue, pilot.drone)
                self._show_phase(pilot, Phase.LANDING)
        elif ward.rescue.done():
            self._show_phase(pilot, Phase.LANDED)
            self._end_for(pilot, "The operator cut the motors." if ward.is_cut else ward.rescue.result())

    def _end_for(self, pilot: Seat, how: str) -> None:
        ended = self._outcome.of(pilot.drone).ending_without_pilot(how, self._clock())
        self._send(pilot, ended)
        self._show(from_drone(pilot.drone, ended))

    def _show_phase(self, pilot: Seat, phase: Phase) -> None:
        if status := self._outcome.of(pilot.drone).status:
            status = replace(status, stamp_s=self._clock(), phase=phase, detail="The pilot stopped")
            self._show(from_drone(pilot.drone, status))

    def _collect(self) -> None:
        for seat in [seat for seat in self._running if seat.node in _IN_FLIGHT_ONLY]:
            self._running.remove(seat)
            self._stages.kill(seat)
        deadline_s = self._clock() + self._patience.map_s
        while awaited := list(filter(self._is_awaited, self._running)):
            self._tick()
            if self._clock() > deadline_s:
                self._fail(awaited[0], StageFailed(awaited[0].node, "it hung"))

    def _is_awaited(self, seat: Seat) -> bool:
        if seat.node is Node.TRACKER:
            return self._outcome.of(seat.drone).awaits_map
        return seat.node in (Node.RECORDER, Node.COORDINATOR)

    def _shut_down(self) -> None:
        """If the supervisor itself failed in flight, the stages outlive it: the pilots land and the maps are saved."""
        for channel in self._stages.channels.values():
            channel.close(0.0)
        if self._outcome.ended or not self._started:
            for seat in self._stages.channels:
                if self._started and seat.node is Node.RECORDER:
                    self._stages.wait(seat, _EXIT_S)
                self._stages.kill(seat)

    def _tick(self) -> None:
        for given in self._operator.take_orders():
            for pilot, order in self._send(OPERATOR, given):
                self._wards[pilot].is_cut |= isinstance(order, OperatorOrder) and order.order is Order.EMERGENCY
            if isinstance(given, OperatorOrder) and given.order in CALLING_OFF:
                self._objections.append(f"{given.reason}.")
        gone = [seat for seat, each in self._stages.channels.items() if seat in self._running and not each.is_open]
        for message in self._stages.inbox.take_all(_TICK_S):  # After that check, so that last words are heard first.
            self._hear(message)
        for seat in filter(self._running.__contains__, gone):
            self._stages.wait(seat, _STATUS_S)
            self._fail(seat, StageFailed(seat.node, f"its process ended with status {self._stages.kill(seat)}"))

    def _hear(self, message: Message) -> None:
        drone, said = opened(message)
        match said:
            case Built():
                self._unbuilt.discard(Seat(said.node, drone))
            case Finished():
                self._running.discard(Seat(said.node, drone))
            case Pulse():
                self._wards[Seat(Node.PILOT, drone)].silent_s = 0.0
            case StageFailed():
                self._fail(Seat(said.node, drone), said)
            case _:
                self._show(message)

    def _fail(self, seat: Seat, failure: StageFailed) -> None:
        self._running.discard(seat)
        self._unbuilt.discard(seat)
        self._objections += [] if failure.is_dispensable else [about(seat.drone, failure.line)]
        self._show(from_drone(seat.drone, failure))
        for order in failure.orders:
            self._send(OPERATOR, to_drone(seat.drone, order))

    def _send(self, sender: Seat, message: Message) -> list[tuple[Seat, Message]]:
        sent = deliveries(sender, message, self._stages.channels)
        for seat, delivered in sent:
            self._stages.channels[seat].send(delivered)
        return sent

    def _show(self, message: Message) -> None:
        self._outcome.note(message)
        self._operator.show(message)
