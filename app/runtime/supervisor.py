"""Watches over a live flight, and sees that the drone comes down whatever dies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from app.messages import FlightEnded, FlightStatus, Message, OperatorOrder, Order, Phase
from app.runtime.clock import LiveClock
from app.runtime.live import StageProcesses
from app.runtime.outcome import Operator, Outcome, StageFailed
from app.runtime.routes import Node, receivers
from app.runtime.worker import Built, Finished, Pulse, StageBuilder, Start, build_locked

_TICK_S = 0.005  # An order waits for the next tick.
_LONGEST_TICK_S = 0.5  # Time for which the supervisor itself was held up does not count against the pilot.
_STATUS_S = 0.05  # For a dead stage to give its exit status. Orders and a rescue wait for it.
_EXIT_S = 5.0
_CALLING_OFF = (Order.LAND, Order.RETURN, Order.EMERGENCY)


@dataclass(frozen=True)
class Patience:
    pilot_s: float = 3.0  # For a hung pilot. Meanwhile the drone flies on by its last stick.
    map_s: float = 900.0  # For the tracker's last adjustment.


def run_live(
    builders: Mapping[Node, StageBuilder],
    operator: Operator,
    clock: LiveClock,
    rescue: Callable[[], str],
    patience: Patience = Patience(),
    lock_file: Path | None = None,
) -> Outcome:
    """Flies, and returns once the map is saved. `rescue` lands the drone without the pilot, and says how it went.

    The stage that is the last to end holds `lock_file`: the tracker, or with none the recorder.
    """
    last = Node.TRACKER if Node.TRACKER in builders else Node.RECORDER
    if lock_file and last in builders:
        builders = {**builders, last: partial(build_locked, builders[last], lock_file)}
    return _Supervisor(builders, operator, clock, rescue, patience).run()


class _Supervisor:
    def __init__(
        self,
        builders: Mapping[Node, StageBuilder],
        operator: Operator,
        clock: LiveClock,
        rescue: Callable[[], str],
        patience: Patience,
    ) -> None:
        self._operator, self._clock, self._rescue, self._patience = operator, clock, rescue, patience
        self._stages = StageProcesses(builders, clock)
        self._running = set(builders)
        self._unbuilt = set(builders) - {Node.PILOT}
        self._outcome = Outcome()
        self._started = False
        self._status: FlightStatus | None = None
        self._pilot_silent_s: float | None = None  # None until its first pulse.

    def run(self) -> Outcome:
        try:
            self._prepare()
            if self._started:
                self._fly()
                self._collect()
        finally:
            self._shut_down()
        return self._outcome

    def _prepare(self) -> None:
        while self._outcome.ended is None and not self._started:
            orders = self._tick()
            objections = [failure.line for failure in self._outcome.failures.values() if not failure.is_dispensable]
            objections += [f"{order.reason}." for order in orders if order.order in _CALLING_OFF]
            if objections:
                self._show(FlightEnded(self._clock(), False, False, f"The drone did not take off. {objections[0]}"))
            elif not self._unbuilt:
                self._started = True
                self._stages.channels[Node.PILOT].send(Start())

    def _fly(self) -> None:
        while self._outcome.ended is None:
            before_s = self._clock()
            self._tick()
            if self._pilot_silent_s is not None:
                self._pilot_silent_s += min(self._clock() - before_s, _LONGEST_TICK_S)
                if self._pilot_silent_s > self._patience.pilot_s:
                    self._fail(StageFailed(Node.PILOT, "it hung"))
            if Node.PILOT in self._outcome.failures and self._outcome.ended is None:
                self._land_without_pilot()

    def _land_without_pilot(self) -> None:
        self._stages.kill(Node.PILOT)  # It may still hold the drone's ports.
        flew = self._status is not None and self._status.phase is not Phase.CONNECTING
        self._show_phase(Phase.LANDING)
        reason = f"{self._outcome.failures[Node.PILOT].line} {self._rescue()}"
        orders = [each.order for each in self._operator.take_orders() if isinstance(each, OperatorOrder)]
        if Order.EMERGENCY in orders:  # The desk has sent it to the drone.
            reason = f"{self._outcome.failures[Node.PILOT].line} The operator cut the motors."
        self._show_phase(Phase.LANDED)
        ended = FlightEnded(self._clock(), flew, False, reason)
        for node in self._running.intersection(receivers(Node.PILOT, ended)):
            self._stages.channels[node].send(ended)
        self._show(ended)

    def _show_phase(self, phase: Phase) -> None:
        if self._status:
            self._show(replace(self._status, stamp_s=self._clock(), phase=phase, detail="The pilot stopped"))

    def _collect(self) -> None:
        for node in self._running & {Node.MAPPER, Node.PLANNER, Node.SENTRY}:
            self._running.remove(node)
            self._stages.kill(node)
        deadline_s = self._clock() + self._patience.map_s
        while awaited := self._running & {Node.RECORDER, Node.TRACKER if self._outcome.awaits_map else None}:
            self._tick()
            if self._clock() > deadline_s:
                self._fail(StageFailed(min(awaited), "it hung"))

    def _shut_down(self) -> None:
        """If the supervisor itself failed in flight, the stages outlive it: the pilot lands and the map is saved."""
        for channel in self._stages.channels.values():
            channel.close(0.0)
        if self._outcome.ended or not self._started:
            if self._started:
                self._stages.wait(Node.RECORDER, _EXIT_S)
            for node in self._stages.channels:
                self._stages.kill(node)

    def _tick(self) -> list[OperatorOrder]:
        orders = self._operator.take_orders()
        for order in orders:
            self._stages.channels[Node.PILOT].send(order)
        gone = {node for node in self._running if not self._stages.channels[node].is_open}
        for message in self._stages.inbox.take_all(_TICK_S):  # After that check, so that last words are heard first.
            self._hear(message)
        for node in sorted(gone & self._running):
            self._stages.wait(node, _STATUS_S)
            self._fail(StageFailed(node, f"its process ended with status {self._stages.kill(node)}"))
        return [order for order in orders if isinstance(order, OperatorOrder)]

    def _hear(self, message: Message) -> None:
        match message:
            case Built():
                self._unbuilt.discard(message.node)
            case Finished():
                self._running.discard(message.node)
            case Pulse():
                self._pilot_silent_s = 0.0
            case StageFailed():
                self._fail(message)
            case FlightStatus():
                self._status = message
                self._show(message)
            case _:
                self._show(message)

    def _fail(self, failure: StageFailed) -> None:
        self._running.discard(failure.node)
        self._unbuilt.discard(failure.node)
        self._show(failure)
        for order in failure.orders:
            self._stages.channels[Node.PILOT].send(order)

    def _show(self, message: Message) -> None:
        self._outcome.note(message)
        self._operator.show(message)
