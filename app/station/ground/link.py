"""The station's end of one ground program: it keeps the newest readings and picture."""

import math
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress

from app.drones.readings import Readings
from app.errors import MeshpilotError
from app.runtime.unpiloted.findings import Finding
from app.station.leftovers import clear_free_drone_locks
from app.station.spawning import APART_ON_WINDOWS, APP_PARENT

_EXIT_WAIT_S = 2.0
_FRESH_S = 5.0


class GroundLink:
    def __init__(self, drone: str) -> None:
        self.drone = drone
        self.failure: str | None = None  # Why the program ended by itself.
        self._seen: Readings | Finding | None = None
        self._jpeg: bytes | None = None
        self._seen_s = self._pictured_s = -math.inf
        self._process = subprocess.Popen(
            [sys.executable, "-m", "app.station.ground.program", drone],
            cwd=APP_PARENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=APART_ON_WINDOWS,
        )
        self._reader = threading.Thread(target=self._read, name="ground link", daemon=True)
        self._reader.start()

    @property
    def seen(self) -> Readings | Finding | None:
        """None once it is stale, as is the picture: a program that hangs must not leave its checks passed."""
        return self._seen if time.monotonic() - self._seen_s < _FRESH_S else None

    @property
    def jpeg(self) -> bytes | None:
        return self._jpeg if time.monotonic() - self._pictured_s < _FRESH_S else None

    def close(self) -> None:
        """Returns once the program has gone, and its ports and lock with it."""
        assert self._process.stdin is not None
        self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_WAIT_S)
        self._process.kill()
        self._reader.join()
        clear_free_drone_locks()

    def _read(self) -> None:
        assert self._process.stdout is not None
        failure = None
        with self._process.stdout as output, suppress(EOFError, pickle.UnpicklingError):
            while True:
                seen, jpeg = pickle.load(output)
                if isinstance(seen, MeshpilotError):
                    failure = str(seen)
                    break
                self._seen, self._seen_s = seen, time.monotonic()
                if jpeg:
                    self._jpeg, self._pictured_s = jpeg, self._seen_s
        self._seen = self._jpeg = None
        status = self._process.wait()
        self.failure = failure or f"The link to the drone ended with status {status}. Connect again."
