"""Which client commands the flight. The others watch, and may stop it."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from app.errors import Conflict

SCRIPT = "script"  # Every client that gives no name.
CLIENT_LENGTH = 64  # The rest of a name is ignored.


@dataclass(frozen=True)
class Holder:
    client: str | None  # None while control is free to take.


class Control:
    """A page that has gone leaves control free, and has it again on its return unless another took it."""

    def __init__(self, on_change: Callable[[Holder], None]) -> None:
        self._on_change = on_change
        self._lock = threading.RLock()
        self._sockets: Counter[str] = Counter()
        self._client: str | None = None
        self._has_gone = False

    @property
    def holder(self) -> Holder:
        with self._lock:
            return Holder(None if self._has_gone else self._client)

    def give(self, client: str | None) -> None:
        with self._lock:
            self._set(client, has_gone=False)

    def require(self, client: str) -> None:
        """Takes control if it is free."""
        with self._lock:
            if self.holder.client is None:
                self.give(client)
            elif client != self._client:
                raise Conflict("Another client holds control. Take control first, or use Hold or Land.")

    def arrive(self, client: str) -> None:
        """A socket of this client has connected."""
        with self._lock:
            self._sockets[client] += 1
            if client == self._client:
                self._set(client, has_gone=False)

    def leave(self, client: str) -> None:
        with self._lock:
            self._sockets -= Counter([client])
            if client == self._client and client not in self._sockets:
                self._set(client, has_gone=True)

    def _set(self, client: str | None, *, has_gone: bool) -> None:
        self._client, self._has_gone = client, has_gone
        self._on_change(self.holder)
