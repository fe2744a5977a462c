"""A simulated drone's sockets, all on loopback."""

import socket
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from typing import NamedTuple

from app.drones.interface import Datagram
from app.errors import BadInput
from app.sim.body.aircraft import Aircraft
from app.sim.tello.drone import SimulatedTello

HOST = "127.0.0.1"
PORT_STRIDE = 10  # From one drone's ports to the next one's.
Peer = tuple[str, int]


class Ports(NamedTuple):
    """0 is any free one."""

    command: int  # The drone's own.
    state: int  # The client's, as is the next.
    video: int


TELLO_PORTS = Ports(8889, 8890, 11111)
MAVLINK_PORTS = Ports(14580, 0, 5600)  # 14550 is left to a ground station on this computer.


class Outlet(ABC):
    def __init__(self, drone: Aircraft, port: int) -> None:
        self._drone = drone
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        try:
            self.socket.bind((HOST, port))
        except OSError as error:
            self.socket.close()
            mend = "Choose another with --port."
            raise BadInput(f"Cannot listen on UDP port {port} ({error.strerror}). {mend}") from error
        self._port: int = self.socket.getsockname()[1]

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def send(self, datagram: Datagram) -> None: ...

    def hear(self, now_s: float) -> None:
        with suppress(BlockingIOError):
            while True:
                with suppress(ConnectionResetError):  # Windows reports an earlier datagram that nobody took so.
                    data, peer = self.socket.recvfrom(65536)
                    self._note(peer, now_s)
                    self._drone.send(data, now_s)

    def close(self) -> None:
        self.socket.close()

    @abstractmethod
    def _note(self, peer: Peer, now_s: float) -> None:
        """Of whoever has just spoken."""

    def _send_to(self, data: bytes, peer: Peer) -> None:
        with suppress(OSError):  # A full buffer loses the datagram, as the air would.
            self.socket.sendto(data, peer)


class TelloOutlet(Outlet):
    def __init__(self, tello: SimulatedTello, ports: Ports) -> None:
        super().__init__(tello, ports.command)
        self._firmware, self._ports = tello.firmware, ports
        self._client: Peer = HOST, 0

    @property
    def url(self) -> str:
        return f"tello://{HOST}:{self._port}?state_port={self._ports.state}&video_port={self._ports.video}"

    def send(self, datagram: Datagram) -> None:
        host, reply_port = self._client
        state_port, video_port = self._firmware.host_ports or (self._ports.state, self._ports.video)
        port = {"reply": reply_port, "state": state_port, "video": video_port}[datagram.channel]
        self._send_to(datagram.data, (host, port))

    def _note(self, peer: Peer, now_s: float) -> None:
        self._client = peer


def choose_ports(first: Ports, count: int) -> list[Ports]:
    """Each drone's. Only a command port may still be 0, as it is chosen when it is bound."""
    if max(first) + PORT_STRIDE * (count - 1) >= 2**16:
        raise BadInput(f"Each drone's ports are {PORT_STRIDE} above the last one's, past 65535. Give lower ports.")
    with ExitStack() as held:
        chosen = []
        for index in range(count):
            command, state, video = (port and port + PORT_STRIDE * index for port in first)
            chosen.append(Ports(command, state or _free_pair(held), video or _free_pair(held)))
        return chosen


def _free_pair(held: ExitStack) -> int:
    """The lower of two free ports in a row: whoever receives RTP takes the next one too, for RTCP."""
    while True:
        first, second = (held.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2))
        first.bind((HOST, 0))
        port: int = first.getsockname()[1]
        with suppress(OSError, OverflowError):
            second.bind((HOST, port + 1))
            return port
