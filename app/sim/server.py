"""The simulated Tello on loopback UDP, in real time."""

import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from threading import Event

from app.drones.interface import Datagram
from app.errors import BadInput
from app.sim.darkroom import Darkroom
from app.sim.tello import SimulatedTello

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Ports:
    command: int = 8889  # The drone's own; 0 takes any free one.
    state: int = 8890  # The client's, as is the next.
    video: int = 11111


class Server:
    def __init__(self, tello: SimulatedTello, ports: Ports) -> None:
        self._tello, self._ports = tello, ports
        self._client = HOST, 0
        self._socket = _listen(ports.command)
        self._darkroom = Darkroom(tello.truth.scene, tello.truth.unit, tello.options)

    @property
    def url(self) -> str:
        port = self._socket.getsockname()[1]
        return f"tello://{HOST}:{port}?state_port={self._ports.state}&video_port={self._ports.video}"

    def run(self, stop: Event) -> None:
        """Switches the drone on, and serves until told to stop."""
        tello = self._tello
        power_on_s = tello.truth.power_on_s = time.monotonic()
        while not stop.is_set():
            now_s = time.monotonic() - power_on_s
            self._hear_commands(now_s)
            if picture := self._darkroom.exchange(tello.advance(now_s), now_s):
                tello.transmit(*picture, drawn_s=now_s)
            for datagram in tello.receive(now_s):
                self._send(datagram)
            wait([self._socket, self._darkroom.connection], max(power_on_s + tello.next_event_s - time.monotonic(), 0))

    def close(self) -> None:
        self._darkroom.close()
        self._socket.close()

    def _hear_commands(self, now_s: float) -> None:
        # Windows reports an earlier datagram that nobody took as a reset here.
        with suppress(BlockingIOError, ConnectionResetError):
            while True:
                data, self._client = self._socket.recvfrom(65536)
                self._tello.send(data, now_s)

    def _send(self, datagram: Datagram) -> None:
        host, reply_port = self._client
        state_port, video_port = self._tello.firmware.host_ports or (self._ports.state, self._ports.video)
        port = {"reply": reply_port, "state": state_port, "video": video_port}[datagram.channel]
        with suppress(OSError):  # A full buffer loses the datagram, as the air would.
            self._socket.sendto(datagram.data, (host, port))


def _listen(port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    listener.setblocking(False)
    try:
        listener.bind((HOST, port))
    except OSError as error:
        listener.close()
        raise BadInput(f"Cannot listen on UDP port {port} ({error.strerror}). Choose another with --port.") from error
    return listener
