"""The simulated Tello with pictures that hold only their number, and so cost nothing to draw."""

import math

from app.drones.interface import Datagram
from app.messages import VideoPacket
from app.sim.options import SimOptions
from app.sim.shot import Shot
from app.sim.tello import SimulatedTello

_KEY_SLICE, _SLICE = b"\x00\x00\x00\x01\x65", b"\x00\x00\x00\x01\x41"
_KEY_INTERVAL_S = 2.0


class NumberedTello:
    """A `Link`. Its pictures meet the link's faults as real ones do."""

    def __init__(self, scene: str, seed: int, options: SimOptions) -> None:
        self._tello = SimulatedTello(scene, seed, options)
        self.truth = self._tello.truth
        self._sent: dict[bytes, tuple[int, Shot]] = {}
        self._key: tuple[int, float] = (-1, -math.inf)
        self._next_number: int | None = None

    def send(self, data: bytes, now_s: float) -> None:
        self._tello.send(data, now_s)

    def receive(self, now_s: float) -> list[Datagram]:
        for shot in self._tello.advance(now_s):
            self._tello.transmit(shot, [self._encode(shot)])
        return self._tello.receive(now_s)

    def close(self) -> None:
        """Nothing is open."""

    def decode(self, packet: VideoPacket) -> Shot | None:
        """As with H.264, a lost or damaged picture spoils all that follow until the next key picture."""
        number, shot = self._sent.get(packet.data, (-1, None))
        if shot is None or not (number == self._next_number or packet.data.startswith(_KEY_SLICE)):
            self._next_number = None
            return None
        self._next_number = number + 1
        return shot

    def _encode(self, shot: Shot) -> bytes:
        stream, key_s = self._key
        is_key = shot.stream != stream or shot.time_s - key_s >= _KEY_INTERVAL_S - 1e-6
        if is_key:
            self._key = shot.stream, shot.time_s
        data = (_KEY_SLICE if is_key else _SLICE) + b"picture %08d " % len(self._sent) * 4
        self._sent[data] = len(self._sent), shot
        return data
