"""The simulated Tello as an in-memory link whose pictures are empty, and so cost nothing to make."""

import math

from app.drones.interface import Datagram
from app.sim.options import DEFAULT_OPTIONS, SimOptions
from app.sim.radio import DATAGRAM_BYTES
from app.sim.shot import KEY_INTERVAL_S, Shot
from app.sim.tello import SimulatedTello

_KEY_SLICE, _SLICE = b"\x00\x00\x00\x01\x65\x88", b"\x00\x00\x00\x01\x41\x9a"
_DATAGRAMS_OF_KEY, _DATAGRAMS_OF_OTHERS = 25, 6


class UnrenderedTello:
    """Video faults act on the stream as ever, and `truth.picture_of(packet)` says what a picture would have shown."""

    def __init__(self, scene: str, seed: int, options: SimOptions = DEFAULT_OPTIONS) -> None:
        self._tello = SimulatedTello(scene, seed, options)
        self.truth = self._tello.truth
        self._is_lossy = options.has("video-loss")
        self._count, self._stream, self._key_s = 0, -1, -math.inf

    def send(self, data: bytes, now_s: float) -> None:
        self._tello.send(data, now_s)

    def receive(self, now_s: float) -> list[Datagram]:
        for shot in self._tello.advance(now_s):
            self._tello.transmit(shot, [self._empty_picture(shot)])
        return self._tello.receive(now_s)

    def close(self) -> None:
        pass

    def _empty_picture(self, shot: Shot) -> bytes:
        """Holds only its number. It has a real one's size only where that matters: when datagrams get lost."""
        self._count += 1
        if is_key := shot.stream != self._stream or shot.time_s - self._key_s >= KEY_INTERVAL_S - 1e-6:
            self._stream, self._key_s = shot.stream, shot.time_s
        datagrams = (_DATAGRAMS_OF_KEY if is_key else _DATAGRAMS_OF_OTHERS) if self._is_lossy else 1
        padding = b"." * (DATAGRAM_BYTES * (datagrams - 1))
        return (_KEY_SLICE if is_key else _SLICE) + b"%012d" % self._count + padding
