"""Work in the background, each job in a process of its own."""

from collections.abc import Callable
from pathlib import Path

from app.station.missions import Missions
from app.store.store import Store


class JobQueue:
    def __init__(self, store: Store, missions: Missions, data_dir: Path, is_flying: Callable[[], bool]) -> None:
        self._store, self._missions, self._data_dir, self._is_flying = store, missions, data_dir, is_flying

    def close(self) -> None:
        """The next station goes on with what is left."""
