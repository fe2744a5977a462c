"""What a station holds of the computer."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from app.runtime.operator.flight_link import LINK_FILE

_SHARED_MEMORY = Path("/dev/shm")
_SCRATCH = ("jobs/*/scratch", "**/.unfinished*", "**/.spare", "**/.orders", f"**/{LINK_FILE}", "missions/*/tmp*")


@dataclass(frozen=True)
class Footprint:
    memory_mb: float
    threads: int
    processes: int  # Zombies and orphans too.
    descriptors: int  # Files, pipes and sockets.
    sockets: int
    temporary: list[str]
    shared_memory: list[str]  # The folder is the whole computer's, so another program may add to it.
    scratch: list[str]

    @property
    def counts(self) -> tuple[int, ...]:
        files = map(len, (self.temporary, self.shared_memory, self.scratch))
        return self.threads, self.processes, self.descriptors, self.sockets, *files


COUNTED = "Threads", "Processes", "Open files", "Sockets", "Temporary files", "Shared memory", "Scratch files"


class Gauge:
    def __init__(self, server: psutil.Process, data_dir: Path, temporary_dir: Path) -> None:
        self._server, self._data_dir, self._temporary_dir = server, data_dir, temporary_dir
        self._shared_before = set(_SHARED_MEMORY.glob("*"))
        self._started: set[psutil.Process] = set()

    def processes(self) -> set[psutil.Process]:
        """An orphan is nobody's child, so this must be asked often enough to meet each process with its parent."""
        self._started = {each for each in self._started if _is_at_work(each)} | {*self._server.children(recursive=True)}
        return self._started

    def read(self, missions: int) -> Footprint:
        """A folder beyond those of so many `missions` is a leftover."""
        scratch = [path for pattern in _SCRATCH for path in self._data_dir.glob(pattern)]
        folders = {path.name for kept in ("missions", "footage") for path in self._data_dir.glob(f"{kept}/*")}
        return Footprint(
            self._server.memory_info().rss / 1e6,
            self._server.num_threads(),
            len(self.processes()),
            self._server.num_fds(),
            len(self._server.net_connections("all")),
            [path.name for path in self._temporary_dir.iterdir()],
            [path.name for path in set(_SHARED_MEMORY.glob("*")) - self._shared_before],
            [path.name for path in scratch] + ["a folder with no mission"] * (len(folders) - missions),
        )


def _is_at_work(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
