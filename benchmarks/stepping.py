"""Steps a flight's stages as the stepped runner does, but lets a study kill them and change what the pilot hears."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext

from app.drones.interface import Link
from app.drones.tello.rescue import TelloRescue
from app.errors import MeshpilotError
from app.messages import FlightEnded, Message, Stage
from app.runtime.outcome import StageFailed
from app.runtime.routes import Node, receivers
from app.sim.truth import Truth

_DELAY_S = {Node.TRACKER: 0.05, Node.MAPPER: 0.5, Node.PLANNER: 0.1}
_LONGEST_S = 900.0
_RESCUE_AFTER_S = 0.3
_SETTLING_S = 60.0

Tamper = Callable[[list[Message], float], list[Message]]


class Stepper:
    """A stage that raises anything but a `MeshpilotError` or an `OSError` has a bug, so that is not caught."""

    def __init__(
        self,
        link: Link,
        truth: Truth,
        stages: Mapping[Node, Stage],
        tick_s: float,
        tamper: Tamper | None = None,
        kill: Mapping[Node, float] | None = None,
        disk_full_s: float | None = None,
    ) -> None:
        """`kill` and `disk_full_s` count from take-off."""
        self._link, self._truth, self._tick_s, self._tamper = link, truth, tick_s, tamper
        self._stages = {node: stages[node] for node in Node if node in stages}
        self._kill, self._disk_full_s = kill or {}, disk_full_s
        self._timed: list[tuple[float, Message]] = []
        self._post: defaultdict[tuple[int, Node], list[Message]] = defaultdict(list)
        self._tick = 0
        self._ended = False

    def run(self) -> list[tuple[float, Message]]:
        """All that was said, and when, until the drone was down. It holds no `FlightEnded` if the pilot never ended."""
        while not self._ended and self._now_s < _LONGEST_S:
            for node in list(self._stages):
                if not self._ended or node is Node.RECORDER:
                    self._step(node)
            self._tick += 1
        until_s = self._now_s + _SETTLING_S
        while self._truth.takeoff_s and self._truth.landed_s is None and self._now_s < until_s:
            self._tick += 1
            self._link.receive(self._now_s)
        return self._timed

    @property
    def _now_s(self) -> float:
        return self._tick * self._tick_s

    def _step(self, node: Node) -> None:
        if self._has_come(self._kill.get(node)):
            self._lose(StageFailed(node, "it was killed"))
            return
        inbox = self._post.pop((self._tick, node), [])
        if node is Node.PILOT and self._tamper:
            inbox = self._tamper(inbox, self._now_s)
        try:
            with _full_disk() if self._has_come(self._disk_full_s) else nullcontext():
                said = self._stages[node].step(inbox, self._now_s)
        except (MeshpilotError, OSError) as error:
            self._lose(StageFailed.from_error(node, error))
            return
        for message in said:
            self._send(node, message)

    def _has_come(self, after_s: float | None) -> bool:
        takeoff_s = self._truth.takeoff_s
        return after_s is not None and takeoff_s is not None and self._now_s >= takeoff_s + after_s

    def _send(self, sender: Node, message: Message) -> None:
        self._timed.append((self._now_s, message))
        self._ended |= isinstance(message, FlightEnded)
        # The pilot steps first, so the others hear it within the tick.
        delay = 0 if sender is Node.PILOT else max(1, round(_DELAY_S.get(sender, 0.0) / self._tick_s))
        for receiver in receivers(sender, message):
            if receiver in self._stages:
                self._post[self._tick + delay, receiver].append(message)

    def _lose(self, failure: StageFailed) -> None:
        del self._stages[failure.node]
        self._timed.append((self._now_s, failure))
        for order in failure.orders:
            self._send(Node.OPERATOR, order)
        if failure.node is Node.PILOT:
            self._rescue()
            self._timed.append((self._now_s, FlightEnded(self._now_s, True, False, failure.line)))
            self._ended = True

    def _rescue(self) -> None:
        """As the supervisor does."""
        self._tick += round(_RESCUE_AFTER_S / self._tick_s)
        rescue = TelloRescue(self._link, self._now_s)
        while rescue.poll(self._now_s) is None and self._now_s < _LONGEST_S:
            self._tick += 1


@contextmanager
def _full_disk() -> Iterator[None]:
    """Every write to a file fails."""
    import resource  # Windows has none.

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
