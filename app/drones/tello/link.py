"""The live link to a Tello.

Commands and replies go through djitellopy, by the calls that neither wait nor resend. State and video arrive on
sockets of our own, because djitellopy keeps only their newest value and not when it came.
"""

import ipaddress
import logging
import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress

from djitellopy import Tello

from app.drones.interface import Datagram
from app.drones.network import resolve, why_not_open
from app.drones.urls import TelloAddress
from app.errors import MeshpilotError

_RECEIVE_BUFFER_BYTES = 2**21
_LARGEST_DATAGRAM_BYTES = 2**16
_WAKE_S = 0.1
_AFTER_ERROR_S = 0.01
_receive_replies = Tello.udp_response_receiver


class _Commands(Tello):
    def __del__(self) -> None:
        """djitellopy's would cut off a newer link to the same drone."""


class TelloLink:
    def __init__(self, address: TelloAddress, clock: Callable[[], float]) -> None:
        self._host = resolve(address.host)
        self._clock = clock
        self._arrived: deque[Datagram] = deque()
        self._closing = threading.Event()
        with ExitStack() as opened:
            self._sockets = opened.enter_context(selectors.DefaultSelector())
            for channel, port in (("state", address.state_port), ("video", address.video_port)):
                listener = opened.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
                self._bind(listener, port)
                self._sockets.register(listener, selectors.EVENT_READ, channel)
            self._commands = _open_commands(self._host, address.port)
            self._opened = opened.pop_all()
        self._listener = threading.Thread(target=self._listen, name="tello link", daemon=True)
        self._listener.start()

    def send(self, data: bytes, now_s: float) -> None:
        with suppress(OSError):  # With the Wi-Fi gone, this is one more lost datagram.
            self._commands.send_command_without_return(data.decode())

    def receive(self, now_s: float) -> list[Datagram]:
        datagrams = []
        while self._arrived and self._arrived[0].stamp_s <= now_s:
            datagrams.append(self._arrived.popleft())
        replies = self._commands.get_own_udp_object()["responses"]
        while replies:
            datagrams.append(Datagram("reply", replies.pop(0), now_s))
        return datagrams

    def close(self) -> None:
        self._closing.set()
        self._listener.join()
        self._opened.close()

    def _bind(self, listener: socket.socket, port: int) -> None:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
        listener.setblocking(False)
        try:
            listener.bind(("127.0.0.1" if ipaddress.ip_address(self._host).is_loopback else "", port))
        except OSError as error:
            cause = why_not_open("UDP", port, error)
            raise MeshpilotError(f"{cause}. Close any other program that talks to the drone.") from error

    def _listen(self) -> None:
        while not self._closing.is_set():
            for key, _ in self._sockets.select(_WAKE_S):
                assert isinstance(key.fileobj, socket.socket)
                with suppress(OSError):
                    data, (sender, _port) = key.fileobj.recvfrom(_LARGEST_DATAGRAM_BYTES)
                    if sender == self._host:
                        self._arrived.append(Datagram(key.data, data, self._clock()))


def _keep_receiving_replies() -> None:
    """djitellopy's thread ends for good at its first error, and Windows gives one if a command meets a closed port."""
    while True:
        _receive_replies()
        time.sleep(_AFTER_ERROR_S)


def _open_commands(host: str, port: int) -> Tello:
    Tello.LOGGER.setLevel(logging.CRITICAL)
    Tello.CONTROL_UDP_PORT = Tello.STATE_UDP_PORT = 0  # It binds both for good, so let it have any free ones.
    Tello.udp_response_receiver = _keep_receiving_replies
    commands = _Commands(host, retry_count=1)
    commands.address = (host, port)
    return commands
