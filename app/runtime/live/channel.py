"""One connection to another process, served by two threads so that its owner never waits on it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from app.messages import Message
from app.runtime.mailbox import Mailbox

_WAKE_S = 0.2


class Channel:
    def __init__(self, connection: Connection, deliver: Callable[[Message], None]) -> None:
        self._connection = connection
        self._deliver = deliver
        self._outbox = Mailbox()
        self._closing = threading.Event()
        self._flushed = threading.Event()
        self._reader = threading.Thread(target=self._read, name="channel reader", daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, name="channel writer", daemon=True).start()

    @property
    def is_open(self) -> bool:
        """Once it is not, everything that the other end sent has been delivered."""
        return self._reader.is_alive()

    def send(self, message: Message) -> None:
        if self.is_open:
            self._outbox.put(message)

    def close(self, flush_s: float) -> None:
        """Waits up to `flush_s` for the other end to take what is left."""
        self._closing.set()
        self._flushed.wait(flush_s)

    def _read(self) -> None:
        with suppress(EOFError, OSError):
            while not self._flushed.is_set() or self._connection.poll():
                if self._connection.poll(_WAKE_S):
                    self._deliver(self._connection.recv())

    def _write(self) -> None:
        try:
            with suppress(OSError):
                last_round = False
                while self.is_open and not last_round:
                    last_round = self._closing.is_set()
                    for message in self._outbox.take_all(0.0 if last_round else _WAKE_S):
                        self._connection.send(message)
        finally:
            self._flushed.set()
            self._reader.join()
            self._connection.close()
