"""Socket.IO clients that take a flight's feed as browsers do, and draw nothing. One of them stops reading."""

import json
import multiprocessing
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any
from urllib.parse import urlsplit

from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, Message, Ping, Request

_EVENT = re.compile(r"4(?:5(\d+)-|2)(\d+)(\[.*)", re.DOTALL)  # Its binary parts, its number, and itself.
_STALL_S = 20.0  # By then the station has dropped it, so another takes its place.


class Watcher:
    def __init__(self, origin: str, token: str) -> None:
        address = urlsplit(origin)
        self.socket = socket.create_connection((address.hostname, address.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._protocol = WSConnection(ConnectionType.CLIENT)
        self._messages = self._receive()
        self.socket.sendall(self._protocol.send(Request(address.netloc, "/socket.io/?EIO=4&transport=websocket")))
        next(self._messages)
        self._send(f"40{json.dumps({'token': token})}")
        self.admitted = next(self._messages).startswith("40")

    def emit(self, event: str, content: object) -> None:
        self._send(f"42{json.dumps([event, content])}")

    def items(self) -> Iterator[dict[str, Any]]:
        """Until the station closes the connection or dismisses it."""
        for text in self._messages:
            if text == "2":
                self._send("3")
            elif text == "41":
                return
            elif event := _EVENT.match(text):
                for _ in range(int(event[1] or 0)):
                    while next(self._messages, "") == "2":
                        self._send("3")
                self._send(f"43{event[2]}[]")
                yield from json.loads(event[3])[1]["items"]

    def _send(self, text: str) -> None:
        self.socket.sendall(self._protocol.send(Message(text)))

    def _receive(self) -> Iterator[str]:
        """A binary message comes as an empty text."""
        text = ""
        while data := self.socket.recv(1 << 18):
            self._protocol.receive_data(data)
            for event in self._protocol.events():
                if isinstance(event, Message):
                    text += event.data if isinstance(event.data, str) else ""
                    if event.message_finished:
                        yield text
                        text = ""
                elif not isinstance(event, AcceptConnection | Ping):
                    return


@contextmanager
def watching(origin: str, token: str, count: int) -> Iterator[Callable[[], list[list[float]]]]:
    """Gives a call that fetches, for each watcher that reads, the age of each chunk that came since the last call."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_watch, args=(origin, token, count, theirs))
    process.start()
    theirs.close()

    def ages_s() -> list[list[float]]:
        ours.send(None)
        return ours.recv()

    try:
        ages_s()
        yield ages_s
    finally:
        process.kill()
        process.join()


def _watch(origin: str, token: str, count: int, parent: Connection) -> None:
    ages_s: list[list[float]] = [[] for _ in range(count - 1)]

    def read(index: int, watcher: Watcher) -> None:
        for item in watcher.items():
            if item["type"] == "chunk" and item.get("frame_age_s") is not None:
                ages_s[index].append(item["frame_age_s"])

    def stall() -> None:
        while True:
            with Watcher(origin, token).socket as connection:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                time.sleep(_STALL_S)

    for index in range(count - 1):
        threading.Thread(target=read, args=(index, Watcher(origin, token)), daemon=True).start()
    if count:
        threading.Thread(target=stall, daemon=True).start()
    while parent.recv() is None:
        taken, ages_s[:] = ages_s[:], [[] for _ in ages_s]
        parent.send(taken)
