"""Pairs a Tello's replies, which carry no id and may be late, lost or unasked, with our commands."""

import math
from dataclasses import dataclass

from app.drones.interface import Link
from app.drones.tello.commands import Command
from app.drones.tello.range_finder import ASK_RANGE, RangeFinder
from app.messages import CommandLogged, Message

_OWED_S = 15.0  # A reply that has not come by then is taken as lost.
_PROMPT_S = 1.0  # A refusal comes within this of its command.
_UNASKED = ("forced stop", "unknown command: keepalive", "unknown command: tof")
_REFUSALS = ("error", "out of range", "unknown command", "unactive")


@dataclass
class Exchange:
    """One command that was sent, and what has been heard of it."""

    command: Command
    sent_s: float
    reply: str | None = None
    reply_s: float = math.inf
    doubtful: bool = False  # The reply may be an earlier command's, or cannot be true yet.

    @property
    def accepted(self) -> bool:
        return self.reply is not None and self.reply.lower() == "ok"

    @property
    def refused(self) -> bool:
        return self.reply is not None and not self.accepted

    def overdue(self, now_s: float) -> bool:
        return now_s - self.sent_s >= self.command.timeout_s


class Dialogue:
    """Keeps one exchange open at a time, and remembers those that were closed without an answer."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._log: list[Message] = []
        self._open: Exchange | None = None
        self._unanswered: list[Exchange] = []
        self.range_finder = RangeFinder()
        self.last_sent_s = -math.inf
        self.commanded_s = -math.inf  # A query may not count against the drone's 15 s of silence.

    def tell(self, text: str, now_s: float) -> None:
        """Sends a command whose reply, if it has one, nobody waits for."""
        self._link.send(text.encode(), now_s)
        self._log.append(CommandLogged(now_s, "sent", text))
        self.last_sent_s = now_s
        if not text.endswith("?"):
            self.commanded_s = now_s

    def ask(self, command: Command, now_s: float) -> Exchange:
        if self._open and self._open.reply is None:
            self._unanswered.append(self._open)
        self._open = Exchange(command, now_s)
        self.tell(command.text, now_s)
        return self._open

    def hear(self, data: bytes, stamp_s: float) -> None:
        text = data.decode("ascii", errors="replace").strip("\x00\r\n ")
        if not (text and text.isascii() and text.isprintable()):
            return  # A packet of the phone app's protocol.
        self._log.append(CommandLogged(stamp_s, "reply", text))
        is_range = self.range_finder.hear(text, stamp_s)
        is_awaited = self._open is not None and self._open.command.text == ASK_RANGE
        if text.lower() not in _UNASKED and (is_awaited or not is_range):
            self._credit(text, stamp_s)

    def take_log(self) -> list[Message]:
        log, self._log = self._log, []
        return log

    def _credit(self, text: str, stamp_s: float) -> None:
        self._unanswered = [old for old in self._unanswered if not old.overdue(stamp_s - _OWED_S)]
        exchange = self._open
        if exchange is None or not _could_answer(text, exchange.command) or stamp_s < exchange.sent_s:
            del self._unanswered[:1]
            return
        if exchange.reply is not None:
            del self._unanswered[:1]
            if not exchange.doubtful:
                return
        exchange.reply, exchange.reply_s = text, stamp_s
        too_soon = stamp_s - exchange.sent_s < exchange.command.shortest_s / 2
        exchange.doubtful = (too_soon or bool(self._unanswered)) if exchange.accepted else self._may_be_stray(exchange)

    def _may_be_stray(self, exchange: Exchange) -> bool:
        late = exchange.reply_s - exchange.sent_s > _PROMPT_S
        return late or any(exchange.reply_s - old.sent_s <= 2 * _PROMPT_S for old in self._unanswered)


def _could_answer(text: str, command: Command) -> bool:
    if command.text.endswith("?"):
        return text.lower() != "ok"
    return text.lower() == "ok" or text.lower().startswith(_REFUSALS)
