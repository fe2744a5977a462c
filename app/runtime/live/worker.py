"""One stage in a process of its own."""

import os
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock

from app.messages import FlightEnded, LatestWins, MapSaved, Message, OperatorOrder, Order, Stage
from app.runtime.live.channel import Channel
from app.runtime.live.clock import LiveClock
from app.runtime.mailbox import Mailbox
from app.runtime.operator.signals import catching_signals
from app.runtime.outcome import StageFailed
from app.runtime.routes import OPERATOR, Node, Seat, deliveries, from_drone

StageBuilder = Callable[[], Stage]  # Picklable, and it imports what its stage needs only when it is called.

_TICK_S = 0.02
_PULSE_S = 0.5
_FLUSH_S = 10.0
_SWITCH_S = 0.001  # How long one of the pilot's threads may keep Python from the one that hears an order.
# The pilot and the supervisor stay ahead of all these. Poses steer the drone, so the tracker yields least.
_NICENESS = {Node.TRACKER: 2, Node.PLANNER: 5, Node.CAMERA: 5, Node.COORDINATOR: 5, Node.SENTRY: 8}
_NICENESS |= {Node.MAPPER: 10, Node.SPOTTER: 10}
_ENDING_WITH_FLIGHT = (Node.RECORDER, Node.COORDINATOR)

_held_locks: list[BaseFileLock] = []


@dataclass(frozen=True)
class Built(Message):
    node: Node


@dataclass(frozen=True)
class Finished(Message):
    node: Node


class Start(Message):
    """To the pilot, once every other stage is built."""


class Pulse(LatestWins):
    """From the pilot, to show that its loop still turns."""


def build_locked(build: StageBuilder, lock_file: Path) -> Stage:
    """The lock lasts as long as this process."""
    _held_locks.append(FileLock(lock_file))
    _held_locks[-1].acquire()
    return build()


def work(seat: Seat, build: StageBuilder, connections: Mapping[Seat, Connection], clock: LiveClock) -> None:
    if sys.platform != "win32":
        os.setpgid(0, 0)  # What the terminal sends to the supervisor's group, a kill included, must not end a stage.
    worker = _Worker(seat, connections, clock)
    with catching_signals(worker.on_signal):
        worker.run(build)


class _Worker:
    def __init__(self, seat: Seat, connections: Mapping[Seat, Connection], clock: LiveClock) -> None:
        self._seat, self._node = seat, seat.node
        self._clock = clock
        self._inbox = Mailbox()
        self._ordered = threading.Event()
        self._channels = {peer: Channel(connection, self._deliver) for peer, connection in connections.items()}
        self._supervisor = self._channels[OPERATOR]
        self._signal_reason: str | None = None

    def on_signal(self, _name: str, reason: str) -> None:
        self._signal_reason = reason

    def _deliver(self, message: Message) -> None:
        self._inbox.put(message)
        if isinstance(message, OperatorOrder):
            self._ordered.set()

    def run(self, build: StageBuilder) -> None:
        try:
            if self._node is Node.PILOT:
                self._fly(build)
            else:
                self._serve(build())
            self._report(Finished(self._node))
        except Exception as error:
            self._report(StageFailed.from_error(self._node, error))
        for channel in self._channels.values():
            channel.close(0.0)
        for channel in self._channels.values():
            channel.close(_FLUSH_S)

    def _fly(self, build: StageBuilder) -> None:
        inbox = self._await_start()
        if inbox is None:
            return
        sys.setswitchinterval(_SWITCH_S)
        pilot = build()
        pulse_s, told_to_land = 0.0, False
        while True:
            now_s = self._clock()
            if now_s >= pulse_s:
                self._report(Pulse())
                pulse_s = now_s + _PULSE_S
            if not told_to_land and (reason := self._reason_to_land()):
                inbox.append(OperatorOrder(Order.LAND, reason, automatic=True))
                told_to_land = True
            if _holds(self._step(pilot, inbox, now_s), FlightEnded):
                return
            self._ordered.wait(max(0.0, now_s + _TICK_S - self._clock()))
            self._ordered.clear()
            inbox = self._inbox.take_all()

    def _await_start(self) -> list[Message] | None:
        """Returns the orders that came early, or None if there is to be no flight."""
        early: list[Message] = []
        while not _holds(early, Start):
            if not self._supervisor.is_open:
                return None
            early += self._inbox.take_all(_TICK_S)
        return [message for message in early if not isinstance(message, Start)]

    def _reason_to_land(self) -> str | None:
        return self._signal_reason if self._supervisor.is_open else "The flight's supervisor died"

    def _serve(self, stage: Stage) -> None:
        self._report(Built(self._node))
        if self._node in _NICENESS:
            has_mapper = Seat(Node.MAPPER, self._seat.drone) in self._channels
            is_rigs_eyes = self._node is Node.PLANNER and not has_mapper  # As urgent as poses.
            _lower_priority(_NICENESS[Node.TRACKER if is_rigs_eyes else self._node])
        masters = [channel for peer, channel in self._channels.items() if peer.node in (Node.PILOT, Node.OPERATOR)]
        while True:
            is_alone = not any(channel.is_open for channel in masters)
            inbox = self._inbox.take_all(_TICK_S)
            said = self._step(stage, inbox, self._clock())
            if is_alone or _holds(said, MapSaved) or (self._node in _ENDING_WITH_FLIGHT and _holds(inbox, FlightEnded)):
                return

    def _step(self, stage: Stage, inbox: list[Message], now_s: float) -> list[Message]:
        said = stage.step(inbox, now_s)
        for message in said:
            for receiver, delivered in deliveries(self._seat, message, self._channels):
                self._channels[receiver].send(delivered)
        return said

    def _report(self, message: Message) -> None:
        self._supervisor.send(from_drone(self._seat.drone, message))


def _holds(messages: list[Message], kind: type[Message]) -> bool:
    return any(isinstance(message, kind) for message in messages)


def _lower_priority(niceness: int) -> None:
    process = psutil.Process()
    process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else process.nice() + niceness)
