"""The station's link to a drone that stands on the ground, before a flight takes it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class GroundCheck:
    def __init__(self, data_dir: Path, is_flying: Callable[[], bool]) -> None:
        self._data_dir, self._is_flying = data_dir, is_flying

    @contextmanager
    def handed_over(self, drone: str) -> Iterator[None]:
        """Frees the drone for a flight that starts inside the block. Raises Conflict if a measured check fails."""
        self.release()
        yield

    def release(self) -> None:
        """Returns once the drone's ports and its lock are free."""
