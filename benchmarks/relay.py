"""Stands between a pilot and the simulator on loopback, and notes when each command passes."""

import socket
import threading
import time
from collections.abc import Collection
from contextlib import suppress

from app.errors import MeshpilotError

_LOOPBACK = "127.0.0.1"


class Relay:
    def __init__(self, drone_port: int) -> None:
        self._drone = _LOOPBACK, drone_port
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((_LOOPBACK, 0))
        self._socket.settimeout(0.2)
        self.port: int = self._socket.getsockname()[1]
        self._passed: list[tuple[float, bytes]] = []
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._pass_on, daemon=True)
        self._thread.start()

    def first_s(self, commands: Collection[bytes], after_s: float) -> float:
        """On the wall clock."""
        for time_s, data in self._passed:
            if time_s >= after_s and data in commands:
                return time_s
        raise MeshpilotError(f"The drone was never sent {b' or '.join(commands).decode()}.")

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._socket.close()

    def _pass_on(self) -> None:
        pilot = None
        while not self._closing.is_set():
            with suppress(OSError):
                data, sender = self._socket.recvfrom(65536)
                if sender != self._drone:
                    pilot = sender
                    self._passed.append((time.time(), data))
                    self._socket.sendto(data, self._drone)
                elif pilot:
                    self._socket.sendto(data, pilot)
