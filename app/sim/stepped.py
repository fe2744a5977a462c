"""The simulated Tello as an in-memory link. The same commands at the same times give the same datagrams."""

from app.drones.interface import Datagram
from app.sim.options import DEFAULT_OPTIONS, SimOptions
from app.sim.streams import open_stream
from app.sim.tello import SimulatedTello


class SteppedTello:
    """Is switched on at time 0. With `video` off it answers `streamon` and sends no pictures, at almost no cost."""

    def __init__(self, scene: str, seed: int, video: bool = True, options: SimOptions = DEFAULT_OPTIONS) -> None:
        self._tello = SimulatedTello(scene, seed, options)
        self.truth = self._tello.truth
        self._video = open_stream(self.truth.scene, self.truth.unit, options, pictures=video)

    def send(self, data: bytes, now_s: float) -> None:
        self._tello.send(data, now_s)

    def receive(self, now_s: float) -> list[Datagram]:
        for shot in self._tello.advance(now_s):
            if self._video is not None:
                self._tello.transmit(shot, self._video.develop(shot))
        return self._tello.receive(now_s)

    def close(self) -> None:
        if self._video is not None:
            self._video.close()
            self._video = None
