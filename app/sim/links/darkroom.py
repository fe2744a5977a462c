"""Draws and encodes shots in a process of its own, so that replies and state never wait for a picture."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from app.errors import MeshpilotError
from app.sim.options import SimOptions
from app.sim.scenes.scene import Scene
from app.sim.shot import Shot
from app.sim.unit import Unit

_WORK_MARGIN = 1.5
_DIED = "The simulator's renderer has stopped. Check the free memory and the OpenGL driver."


class Darkroom:
    """Shots wait here while the renderer is busy. One that could not be sent on time is dropped undrawn."""

    def __init__(self, scene: Scene, cameras: Sequence[tuple[Unit, SimOptions]]) -> None:
        spawn = multiprocessing.get_context("spawn")
        self.connection, theirs = spawn.Pipe()
        self._process = spawn.Process(target=_develop_shots, args=(theirs, scene, cameras), daemon=True)
        self._process.start()
        theirs.close()
        self._lags_s = [unit.video_lag_s for unit, _ in cameras]
        self._waiting = [deque[Shot]() for _ in cameras]
        self._turns = deque(self._waiting)  # The drones take turns, so that a starved renderer starves none of them.
        self._in_hand: Shot | None = None
        self._begun_s = self._work_s = 0.0
        if (failure := self._receive()) is not None:
            raise MeshpilotError(failure)

    def exchange(self, shots: list[Shot], now_s: float) -> tuple[Shot, list[bytes]] | None:
        """Takes new shots, and gives a finished one with its NAL units if there is one. Never waits."""
        finished = None
        if self.connection.poll():
            units = self._receive()
            assert self._in_hand is not None
            finished, self._in_hand, self._work_s = (self._in_hand, units), None, now_s - self._begun_s
        for shot in shots:
            self._waiting[shot.drone].append(shot)
        ready_s = now_s + _WORK_MARGIN * self._work_s
        for waiting, lag_s in zip(self._waiting, self._lags_s, strict=True):
            while len(waiting) > 1 and waiting[0].time_s + lag_s < ready_s:
                waiting.popleft()
        if self._in_hand is None and any(self._waiting):
            self._turns.rotate(-1)
            while not self._turns[0]:
                self._turns.rotate(-1)
            self._in_hand, self._begun_s = self._turns[0].popleft(), now_s
            self.connection.send(self._in_hand)
        return finished

    def close(self) -> None:
        self.connection.close()
        self._process.kill()
        self._process.join()

    def _receive(self) -> Any:
        try:
            return self.connection.recv()
        except (EOFError, ConnectionError) as error:
            raise MeshpilotError(_DIED) from error


def _develop_shots(connection: Connection, scene: Scene, cameras: Sequence[tuple[Unit, SimOptions]]) -> None:
    """First says None, or why it cannot start. Ends when the simulator does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import cv2  # Only this process pays for loading OpenCV, FFmpeg and OpenGL.

    from app.sim.links.streams import Studio

    cv2.setNumThreads(1)
    with suppress(EOFError, ConnectionError):
        try:
            studio = Studio(scene, cameras)
        except MeshpilotError as error:
            connection.send(str(error))
            return
        connection.send(None)
        while True:
            connection.send(studio.develop(connection.recv()))
