"""A socket or a serial port, read by a thread of its own that opens it again whenever it breaks."""

import errno
import select
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Protocol

from app.drones.mavlink.address import Connection
from app.drones.network import resolve, why_not_open
from app.errors import MeshpilotError

Peer = tuple[str, int] | None  # The sender of a datagram to a listening port.

WAKE_S = 0.1
_CONNECT_S, _REOPEN_S = 2.0, 0.5
_LARGEST_READ_BYTES = 2**16
_LONGEST_QUEUE_BYTES = 1024  # Of a serial port. A set-point that waited behind more would be stale.


class Port(Protocol):
    def read(self) -> tuple[bytes, Peer]:
        """Waits a moment at most. Raises OSError if the port has broken."""

    def write(self, data: bytes, peer: Peer) -> None:
        """Never waits."""

    def close(self) -> None: ...


class _Socket:
    def __init__(self, connection: Connection) -> None:
        self._transport, place = connection.transport, (resolve(connection.host), connection.port)
        self._socket = socket.socket(type=socket.SOCK_STREAM if self._transport == "tcp" else socket.SOCK_DGRAM)
        try:
            self._socket.settimeout(_CONNECT_S)
            (self._socket.bind if self._transport == "udpin" else self._socket.connect)(place)
            if self._transport == "tcp":
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.setblocking(False)
        except OSError:
            self._socket.close()
            raise

    def read(self) -> tuple[bytes, Peer]:
        if not select.select([self._socket], [], [], WAKE_S)[0]:
            return b"", None
        if self._transport == "tcp":
            if not (data := self._socket.recv(_LARGEST_READ_BYTES)):
                raise ConnectionResetError(errno.ECONNRESET, "the other end closed it")
            return data, None
        with suppress(ConnectionError, BlockingIOError):  # How UDP reports that nothing listens yet.
            data, peer = self._socket.recvfrom(_LARGEST_READ_BYTES)
            return data, peer if self._transport == "udpin" else None
        return b"", None

    def write(self, data: bytes, peer: Peer) -> None:
        if self._transport != "udpin":
            self._socket.send(data)
        elif peer:
            self._socket.sendto(data, peer)

    def close(self) -> None:
        self._socket.close()


class _Serial:
    def __init__(self, connection: Connection) -> None:
        import serial

        try:
            self._port = serial.Serial(
                connection.host, connection.port, timeout=WAKE_S, write_timeout=0, exclusive=True
            )
        except ValueError as error:  # A baud rate that the device does not have.
            raise OSError(errno.EINVAL, str(error)) from error

    def read(self) -> tuple[bytes, Peer]:
        return self._port.read(self._port.in_waiting or 1), None

    def write(self, data: bytes, peer: Peer) -> None:
        if self._port.out_waiting < _LONGEST_QUEUE_BYTES:
            self._port.write(data)

    def close(self) -> None:
        self._port.close()


def open_port(connection: Connection) -> Port:
    try:
        return _Serial(connection) if connection.transport == "serial" else _Socket(connection)
    except OSError as error:
        raise MeshpilotError(_why_not(connection, error)) from error


def _why_not(connection: Connection, error: OSError) -> str:
    if connection.transport == "udpin":
        cause = why_not_open("UDP", connection.port, error)
        return f"{cause}. Give an address of this computer, and close any other ground station or give it another port."
    cause = f"{connection} cannot be opened ({error.strerror or error})"
    if connection.transport == "serial":
        return f"{cause}. Check the cable and your right to use the port, and close any other ground station."
    return f"{cause}. Switch it on, join its network, and check the address."


class KeptOpen:
    def __init__(
        self,
        connection: Connection,
        on_data: Callable[[bytes, Peer], None],
        on_fault: Callable[[str], None],
        *,
        at_once: bool,
        greeting: bytes = b"",
    ) -> None:
        """With `at_once` it raises MeshpilotError if the port cannot be opened. `greeting` starts each connection."""
        self._connection, self._on_data, self._on_fault, self._greeting = connection, on_data, on_fault, greeting
        self._port = open_port(connection) if at_once else None
        self._closing, self._writing = threading.Event(), threading.Lock()
        self._reader = threading.Thread(target=self._keep_reading, name=f"read {connection}", daemon=True)
        self._reader.start()

    def write(self, data: bytes, peer: Peer = None) -> None:
        with self._writing, suppress(OSError):  # With the link down, this is one more lost message.
            if self._port:
                self._port.write(data, peer)

    def close(self) -> None:
        self._closing.set()
        self._reader.join(2 * _CONNECT_S)

    def _keep_reading(self) -> None:
        while True:
            try:
                self._read(self._port or open_port(self._connection))
            except MeshpilotError as error:
                self._on_fault(str(error))
            except OSError as error:
                self._on_fault(f"{self._connection} broke ({error.strerror or error}). Check the cable or the network.")
            if self._closing.wait(_REOPEN_S):
                return

    def _read(self, port: Port) -> None:
        with closing(port):
            self._port = port
            try:
                if self._greeting:
                    self.write(self._greeting)
                while not self._closing.is_set():
                    data, peer = port.read()
                    if data:
                        self._on_data(data, peer)
            finally:
                with self._writing:
                    self._port = None
