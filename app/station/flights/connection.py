"""The station's end of one running flight: orders go in, and what the flight says goes to its scene."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import psutil

from app.messages import FlightEnded, Message, OperatorOrder, Order, StickInput, ToDrone
from app.runtime.operator.flight_link import FlightConnection
from app.runtime.operator.left_orders import leave_order
from app.station.flights.process import is_alive
from app.station.flights.scene import Scene

_POLL_S, _AFTER_FAULT_S = 0.05, 1.0
_log = logging.getLogger(__name__)


class Flight:
    def __init__(self, process: psutil.Process, folder: Path, scene: Scene, on_exit: Callable[[], None]) -> None:
        self.scene = scene
        self.down = threading.Event()  # The drone has landed, or the process has gone.
        self.over = threading.Event()  # The process has gone, and `on_exit` has run.
        self.given: set[Order] = set()
        self._process, self.folder, self._on_exit = process, folder, on_exit
        self._ordering = threading.Lock()
        self._connection: FlightConnection | None = None
        self._waiting_orders: list[OperatorOrder | ToDrone] = []
        self._leaving = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="flight watcher", daemon=True)
        self._watcher.start()

    def order(self, order: OperatorOrder, drone: int | None = None) -> None:
        """Goes out at once, whatever the watcher is busy with. While the flight is still starting, it waits."""
        addressed = order if drone is None else ToDrone(drone, order)
        with self._ordering:
            self.given.add(order.order)
            if self._connection:
                self._connection.send(addressed)
                return
            self._waiting_orders.append(addressed)
        leave_order(self.folder, order, drone)  # The station may die, or connect only after the take-off.

    def steer(self, sticks: StickInput) -> None:
        """Sticks never wait."""
        if connection := self._connection:
            connection.send(sticks)

    def hear(self, message: Message) -> None:
        self.scene.show(message)
        if isinstance(message, FlightEnded):
            self.down.set()

    def leave(self) -> None:
        """Stops watching. A flight that has had its orders goes on."""
        self._leaving.set()
        self._watcher.join()
        if self._waiting_orders and is_alive(self._process):
            # It is still starting, and must not take off with nobody left to pass on the order.
            with suppress(psutil.NoSuchProcess):
                self._process.terminate()

    def _watch(self) -> None:
        while is_alive(self._process):
            try:
                with suppress(EOFError, OSError):
                    if connection := FlightConnection.open(self.folder):
                        with closing(connection):
                            self._relay(connection)
            except Exception:  # Without this thread no order would get through, and the mission would never end.
                _log.exception("The flight in %s cannot be watched", self.folder)
                self._leaving.wait(_AFTER_FAULT_S)
            if self._leaving.is_set():
                return
            time.sleep(_POLL_S)
        try:
            self._on_exit()
        finally:
            self.down.set()
            self.over.set()

    def _relay(self, connection: FlightConnection) -> None:
        self.scene.expect_replay()
        with self._ordering:
            while self._waiting_orders:
                connection.send(self._waiting_orders.pop(0))
            self._connection = connection
        try:
            while not self._leaving.is_set():
                for message in connection.receive(_POLL_S):
                    self.hear(message)
        finally:
            with self._ordering:
                self._connection = None
