"""Commands and their acknowledgements: one of an id in flight, sent again on silence."""

import math
from dataclasses import dataclass

from pymavlink.dialects.v20 import common as mav

from app.drones.mavlink.transport.wire import COMPONENT, SYSTEM, Packet, Wire

_TRIES, _WAIT_S = 3, 1.5
_IN_PROGRESS_S = 10.0
_NO_POSITION = 2**31 - 1  # COMMAND_INT's NaN.
_RESULTS = ("accepted", "temporarily rejected", "denied", "unsupported", "failed", "in progress", "cancelled")


@dataclass(frozen=True)
class Command:
    name: str  # For the log.
    id: int
    params: tuple[float, ...] = ()
    component: int | None = None  # None for the autopilot.


@dataclass
class Exchange:
    command: Command
    began_s: float
    due_s: float
    tries: int = 0
    as_int: bool = False
    result: int | None = None  # The last that was heard.
    ended_s: float | None = None

    @property
    def accepted(self) -> bool:
        return self.result == mav.MAV_RESULT_ACCEPTED

    @property
    def failed(self) -> bool:
        """Refused, or never answered."""
        return self.ended_s is not None and not self.accepted

    @property
    def answer(self) -> str:
        if self.result is None:
            return "no answer"
        return _RESULTS[self.result] if self.result < len(_RESULTS) else f"result {self.result}"


class Commands:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._open: dict[int, Exchange] = {}

    def ask(self, command: Command, now_s: float) -> Exchange:
        """It takes the place of any open one of its id."""
        exchange = self._open[command.id] = Exchange(command, now_s, now_s)
        self._send(exchange, now_s)
        return exchange

    def withdraw(self, *ids: int) -> None:
        """These are not sent again."""
        for each in ids:
            self._open.pop(each, None)

    def hear(self, ack: Packet, stamp_s: float) -> None:
        exchange = self._open.get(ack.command)
        if exchange is None or ack.target_system not in (0, SYSTEM) or ack.target_component not in (0, COMPONENT):
            return
        if exchange.command.component not in (None, ack.get_srcComponent()):
            return
        exchange.result = ack.result
        self._wire.note_reply(f"{exchange.command.name}: {exchange.answer}", stamp_s)
        if ack.result == mav.MAV_RESULT_IN_PROGRESS:
            exchange.tries, exchange.due_s = _TRIES, stamp_s + _IN_PROGRESS_S
        elif ack.result == mav.MAV_RESULT_COMMAND_INT_ONLY and not exchange.as_int:
            exchange.as_int, exchange.tries, exchange.due_s = True, 0, stamp_s
        elif ack.result != mav.MAV_RESULT_TEMPORARILY_REJECTED:
            self._end(exchange, stamp_s)

    def repeat(self, now_s: float) -> None:
        for exchange in [each for each in self._open.values() if now_s >= each.due_s]:
            if exchange.tries < _TRIES:
                self._send(exchange, now_s)
            else:
                self._end(exchange, now_s)

    def _end(self, exchange: Exchange, now_s: float) -> None:
        exchange.ended_s = now_s
        del self._open[exchange.command.id]

    def _send(self, exchange: Exchange, now_s: float) -> None:
        command, (system, autopilot) = exchange.command, self._wire.target
        to, params = (system, command.component or autopilot), (*command.params, *[0.0] * 7)[:7]
        packet: Packet
        if exchange.as_int:
            x, y = (_NO_POSITION if math.isnan(each) else round(each) for each in params[4:6])
            frame = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT
            packet = mav.MAVLink_command_int_message(*to, frame, command.id, 0, 0, *params[:4], x, y, params[6])
        else:
            packet = mav.MAVLink_command_long_message(*to, command.id, exchange.tries, *params)
        self._wire.send(packet, now_s)
        self._wire.note_sent(command.name, now_s)
        exchange.tries, exchange.due_s = exchange.tries + 1, now_s + _WAIT_S
