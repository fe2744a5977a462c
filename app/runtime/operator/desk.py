"""The operator's side of a flight: orders from signals and stations go in, news goes out to them."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from app.errors import MeshpilotError
from app.messages import Caution, FlightEnded, JobProgress, Message, OperatorInput, OperatorOrder, Order
from app.runtime.operator.flight_link import FlightServer
from app.runtime.operator.signals import catching_signals
from app.runtime.outcome import StageFailed
from app.runtime.routes import opened

ADJUSTING = "Adjusting the map"


class Interrupted(BaseException):
    """Like KeyboardInterrupt, it must not be taken for a stage's own failure."""


class Desk:
    """While a drone may be flying, a signal lands it. At other times it ends the program."""

    def __init__(self, mission_dir: Path, tell: Callable[[Message], None]) -> None:
        self._tell = tell
        self._orders: deque[OperatorInput] = deque()
        self._motor_cuts: dict[int | None, Callable[[], None]] = {}
        self._is_gentle = False
        self._server = FlightServer(mission_dir, self._hear)
        self._when_down: Callable[[], None] | None = None
        self._next_stage = ADJUSTING

    def expect_flight(
        self,
        when_down: Callable[[], None],
        motor_cuts: Mapping[int | None, Callable[[], None]] | None = None,
        next_stage: str = ADJUSTING,
        *,
        over_roofs: bool = False,
    ) -> None:
        """From `over_roofs` the first signal brings a drone home, and only another Ctrl-C lands it at once."""
        self._when_down, self._motor_cuts, self._next_stage = when_down, dict(motor_cuts or {}), next_stage
        self._is_gentle = over_roofs

    def take_orders(self) -> list[OperatorInput]:
        return [self._orders.popleft() for _ in range(len(self._orders))]

    def show(self, message: Message) -> None:
        self._tell(message)
        drone, said = opened(message)
        if not isinstance(said, StageFailed | Caution):  # Watchers learn of these from the status and the report.
            self._server.publish(message)
        if isinstance(said, FlightEnded):
            self._motor_cuts.pop(drone, None)
        if isinstance(message, FlightEnded) and self._when_down:
            self._when_down()
            self._when_down, self._motor_cuts = None, {}
            if message.flew:
                self.show(JobProgress(self._next_stage, 0.0))

    def on_signal(self, name: str, reason: str) -> None:
        if self._when_down:
            is_pressed = name in ("SIGINT", "SIGQUIT", "SIGTSTP", "SIGBREAK")
            self._orders.append(OperatorOrder(Order.LAND, reason, automatic=self._is_gentle or not is_pressed))
            self._is_gentle = False
        elif name not in ("SIGHUP", "SIGTSTP"):  # The results need no terminal.
            raise Interrupted(reason)

    def close(self) -> None:
        self._server.close()

    def _hear(self, given: OperatorInput) -> None:
        self._orders.append(given)
        named, order = opened(given)
        if isinstance(order, OperatorOrder) and order.order is Order.EMERGENCY:
            for drone, cut in self._motor_cuts.copy().items():
                if named in (None, drone):
                    threading.Thread(target=cut, name="motor cut", daemon=True).start()


@contextmanager
def open_desk(mission_dir: Path, tell: Callable[[Message], None]) -> Iterator[Desk]:
    try:
        with closing(Desk(mission_dir, tell)) as desk, catching_signals(desk.on_signal):
            yield desk
    except Interrupted as interruption:
        raise MeshpilotError(f"{interruption}. Nothing is lost: run the same command to go on.") from None
