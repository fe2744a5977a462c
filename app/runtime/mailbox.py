"""Messages that wait, in order. One with a slot replaces the older one in that slot."""

import itertools
import threading
from collections import OrderedDict

from app.messages import Message


class Mailbox:
    """Safe between threads. Putting never waits."""

    def __init__(self) -> None:
        self._waiting: OrderedDict[str | int, Message] = OrderedDict()
        self._serial = itertools.count()
        self._filled = threading.Condition()

    def put(self, message: Message) -> None:
        with self._filled:
            key = message.slot or next(self._serial)
            self._waiting.pop(key, None)
            self._waiting[key] = message
            self._filled.notify()

    def take_all(self, timeout_s: float = 0.0) -> list[Message]:
        with self._filled:
            self._filled.wait_for(lambda: self._waiting, timeout_s)
            messages, self._waiting = list(self._waiting.values()), OrderedDict()
            return messages

    def peek_all(self) -> list[Message]:
        with self._filled:
            return list(self._waiting.values())
