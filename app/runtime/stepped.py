"""The stepped runner: every stage in turn in one process, on a made-up clock, so that a run repeats exactly."""

from collections import defaultdict
from collections.abc import Mapping

from app.errors import MeshpilotError
from app.messages import FlightEnded, Message, Stage
from app.runtime.mailbox import Mailbox
from app.runtime.outcome import Operator, Outcome, StageFailed
from app.runtime.routes import Node, receivers

TICK_S = 0.02
# How long each stage's words take to arrive: about what its work costs in a live flight.
_DELAY_TICKS = dict.fromkeys(Node, 1) | {Node.TRACKER: 3, Node.MAPPER: 25, Node.PLANNER: 5, Node.SENTRY: 3}
_LONGEST_RUN_S = 1800.0  # Several batteries.


def run_stepped(stages: Mapping[Node, Stage], operator: Operator) -> Outcome:
    """Runs until the flight has ended and the tracker, if there is one, has saved its map."""
    return _SteppedRun(stages, operator).run()


class _SteppedRun:
    def __init__(self, stages: Mapping[Node, Stage], operator: Operator) -> None:
        self._stages = dict(stages)
        self._operator = operator
        self._outcome = Outcome()
        self._tick = 0
        self._post: defaultdict[tuple[int, Node], Mailbox] = defaultdict(Mailbox)

    def run(self) -> Outcome:
        while self._outcome.ended is None or (self._outcome.awaits_map and Node.TRACKER in self._stages):
            if self._tick * TICK_S > _LONGEST_RUN_S:
                raise MeshpilotError("The stepped flight did not end in 30 minutes of its own time. Check the planner.")
            for order in self._operator.take_orders():
                self._send(Node.OPERATOR, order)
            for node in Node:
                self._step(node)
            self._tick += 1
        return self._outcome

    def _step(self, node: Node) -> None:
        mailbox = self._post.pop((self._tick, node), None)
        inbox = mailbox.take_all() if mailbox else []
        if node is Node.OPERATOR:
            for message in inbox:
                self._show(message)
        elif node in self._stages:
            for message in self._guarded_step(node, inbox):
                self._send(node, message)
                if isinstance(message, FlightEnded):
                    del self._stages[node]

    def _guarded_step(self, node: Node, inbox: list[Message]) -> list[Message]:
        try:
            return self._stages[node].step(inbox, self._tick * TICK_S)
        except Exception as error:
            if node is Node.PILOT:
                raise
            failure = StageFailed.from_error(node, error)
        del self._stages[node]
        self._show(failure)
        for order in failure.orders:
            self._send(Node.OPERATOR, order)
        return []

    def _send(self, sender: Node, message: Message) -> None:
        for receiver in receivers(sender, message):
            self._post[self._tick + _DELAY_TICKS[sender], receiver].put(message)

    def _show(self, message: Message) -> None:
        self._outcome.note(message)
        self._operator.show(message)
