"""How a station reaches a running flight: a loopback port and a key, named in the mission folder."""

from __future__ import annotations

import json
import os
import secrets
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from pathlib import Path

from app.errors import MeshpilotError
from app.messages import Message, OperatorInput
from app.runtime.live.channel import Channel
from app.runtime.mailbox import Mailbox
from app.runtime.operator.left_orders import LeftOrders, clear_orders

LINK_FILE = "flight-link.json"
_VERSION = 1
_LOOPBACK = "127.0.0.1"
_WAKE_S = 0.2
_GREETING_S = 2.0
_FLUSH_S = 1.0


class FlightServer:
    """The flight's end. Each watcher has its own outbox, so a slow one skips ahead and holds nobody up."""

    def __init__(self, mission_dir: Path, on_order: Callable[[OperatorInput], None]) -> None:
        self._on_order = on_order
        self._key = secrets.token_bytes(32)
        self._present = Mailbox()
        self._watchers: list[Channel] = []
        self._joining = threading.Lock()
        self._closing = threading.Event()
        self._file = mission_dir / LINK_FILE
        self._left_orders = LeftOrders(mission_dir)
        self._take_left_orders()
        self._listener = socket.create_server((_LOOPBACK, 0))
        self._listener.settimeout(_WAKE_S)
        self._announce()
        self._acceptor = threading.Thread(target=self._accept, name="flight link", daemon=True)
        self._acceptor.start()

    def publish(self, message: Message) -> None:
        with self._joining:
            self._present.put(message)
            self._watchers = [watcher for watcher in self._watchers if watcher.is_open]
            for watcher in self._watchers:
                watcher.send(message)

    def close(self) -> None:
        self._file.unlink(missing_ok=True)
        self._closing.set()
        self._acceptor.join()
        self._listener.close()
        clear_orders(self._file.parent)
        with self._joining:
            for watcher in self._watchers:
                watcher.close(_FLUSH_S)

    def _announce(self) -> None:
        link = {"version": _VERSION, "host": _LOOPBACK, "port": self._listener.getsockname()[1], "key": self._key.hex()}
        descriptor, unfinished = tempfile.mkstemp(dir=self._file.parent)  # Which only this user may read.
        with os.fdopen(descriptor, "w", encoding="ascii") as file:
            json.dump(link, file)
        Path(unfinished).replace(self._file)

    def _accept(self) -> None:
        while not self._closing.is_set():
            with suppress(OSError):
                caller, _ = self._listener.accept()
                threading.Thread(target=self._admit, args=(_as_connection(caller),), daemon=True).start()
            self._take_left_orders()

    def _take_left_orders(self) -> None:
        for order in self._left_orders.take_new():
            self._on_order(order)

    def _admit(self, connection: Connection) -> None:
        try:
            deliver_challenge(connection, self._key)
            answer_challenge(connection, self._key)
        except (AuthenticationError, AssertionError, EOFError, OSError):
            connection.close()
            return
        with self._joining:
            watcher = Channel(connection, self._take_order)
            for message in self._present.peek_all():
                watcher.send(message)
            self._watchers.append(watcher)
            if self._closing.is_set():
                watcher.close(_FLUSH_S)

    def _take_order(self, message: Message) -> None:
        if isinstance(message, OperatorInput):
            self._on_order(message)


class FlightConnection:
    """A watcher's end. It first gets the present state: each slot's newest message, and every event so far."""

    def __init__(self, connection: Connection) -> None:
        self._inbox = Mailbox()
        self._channel = Channel(connection, self._inbox.put)

    @classmethod
    def open(cls, mission_dir: Path) -> FlightConnection | None:
        """None while no flight listens there."""
        try:
            link = json.loads((mission_dir / LINK_FILE).read_bytes())
            if link["version"] != _VERSION:
                raise MeshpilotError(f"Another version of meshpilot flies {mission_dir}. Use that version's station.")
            key = bytes.fromhex(link["key"])
            connection = _as_connection(socket.create_connection((_LOOPBACK, link["port"]), _GREETING_S))
        except (OSError, ValueError, KeyError, TypeError):
            return None
        # After a kill the file stays behind, and its port may have passed to another program.
        with suppress(AuthenticationError, AssertionError, EOFError, OSError):
            if connection.poll(_GREETING_S):
                answer_challenge(connection, key)
                deliver_challenge(connection, key)
                return cls(connection)
        connection.close()
        return None

    def receive(self, timeout_s: float) -> list[Message]:
        """Raises EOFError once the flight's process has gone and all that it said has been received."""
        was_open = self._channel.is_open
        messages = self._inbox.take_all(timeout_s if was_open else 0.0)
        if not (messages or was_open):
            raise EOFError("The flight's process has gone")
        return messages

    def send(self, order: OperatorInput) -> None:
        self._channel.send(order)

    def close(self) -> None:
        self._channel.close(_FLUSH_S)


def _as_connection(stream: socket.socket) -> Connection:
    stream.setblocking(True)
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Connection(stream.detach())
