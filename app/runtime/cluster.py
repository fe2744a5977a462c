"""Runs independent tasks on a Dask cluster that shares no disk with this computer."""

from __future__ import annotations

import logging
import pickle
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from app.errors import BadInput, MeshpilotError
from app.tasks import Item, Result, TaskMap

if TYPE_CHECKING:
    from distributed import Client, Future

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):(?P<port>\d{1,5})/?")
_CONNECT_S, _LOOK_EVERY_S, _NO_WORKER_S = 10, 2.0, 60.0
_TASKS_A_THREAD = 3  # Enough that no worker waits while its next task travels.
_AGAIN = "run the same command again, with or without --scheduler."
_QUIET = {"distributed.admin.large-graph-warning-threshold": "1GB"}  # Weights are large by design.
_LOGGERS = "distributed", "distributed.client"  # Importing it gives each a level of its own.


@contextmanager
def open_cluster(address: str | None, local: TaskMap = map) -> Iterator[TaskMap]:
    """With no address, the tasks run here."""
    if address is None:
        yield local
        return
    parts = _ADDRESS.fullmatch(address)
    if not (parts and 0 < int(parts["port"]) < 2**16):  # The resolver would wrap a larger one round to another port.
        raise BadInput(f"'{address}' is not a Dask scheduler's address. Write tcp://HOST:PORT, as the scheduler does.")
    import dask

    with dask.config.set(_QUIET), _connect(address.rstrip("/")) as client:
        cluster = _Cluster(client)
        cluster.check_versions()
        yield cluster.map


def _connect(address: str) -> Client:
    from distributed import Client

    for name in _LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL)  # The failures that matter are raised.
    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, RuntimeError, TypeError) as error:
        raise BadInput(
            f"No Dask scheduler answers at {address}. Start one as docs/cluster.md shows, or leave out --scheduler."
        ) from error


class _Cluster:
    def __init__(self, client: Client) -> None:
        self._client = client

    def check_versions(self) -> None:
        """Another version might give other results, and nothing would show it."""
        ours = version("meshpilot")
        with self._explained():
            self._count_threads()
            found = self._client.run(version, "meshpilot", on_error="return")
            try:
                self._client.run_on_scheduler(version, "meshpilot")  # It must import `_run` to read a task.
            except ImportError:
                raise BadInput(f"The Dask scheduler does not have meshpilot {ours}. Install it there.") from None
        for worker, theirs in found.items():
            if theirs != ours and not isinstance(theirs, OSError):  # One that has just died does no harm.
                raise BadInput(f"The Dask worker {worker} does not have meshpilot {ours}. Install it there.")

    def map(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
        """Nothing is scattered: the scheduler keeps each task's bytes, and so can repeat what a dead worker held."""
        running: deque[Future] = deque()
        ours = version("meshpilot")
        with self._explained():
            shared = self._client.submit(bytes, pickle.dumps(work), pure=False)
            threads, counted_s = self._count_threads(), time.monotonic()
            for item in items:
                running.append(self._client.submit(_run, ours, shared, pickle.dumps(item), pure=False))
                if time.monotonic() - counted_s > _LOOK_EVERY_S:
                    threads, counted_s = self._count_threads(), time.monotonic()
                while len(running) > _TASKS_A_THREAD * threads:
                    yield self._result(running.popleft())
            while running:
                yield self._result(running.popleft())

    def _result(self, future: Future) -> Any:
        while True:
            with suppress(TimeoutError):
                if error := future.exception(timeout=_LOOK_EVERY_S):
                    break
                return future.result(timeout=_NO_WORKER_S)
            self._count_threads()
        raise error

    def _count_threads(self) -> int:
        """Waits a while if there is no worker, as one may be restarting."""
        try:
            self._client.wait_for_workers(1, timeout=_NO_WORKER_S)
        except TimeoutError:
            raise MeshpilotError(f"The Dask cluster has no worker. Start one, and {_AGAIN}") from None
        return max(sum(self._client.nthreads().values()), 1)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker as error:
            raise MeshpilotError(f"One task ended several Dask workers. Give them more memory, and {_AGAIN}") from error
        except Exception as error:
            is_lost = isinstance(error, CancelledError | FutureCancelledError | CommClosedError)
            if is_lost or self._client.status != "running":
                raise MeshpilotError(f"The Dask scheduler stopped answering. Mend that, and {_AGAIN}") from error
            raise


def _run(sender: str, work: bytes, item: bytes) -> Any:
    """On a worker. The scheduler sees only bytes, so it loads none of the libraries that the work needs."""
    return _unpickled(sender, work)(pickle.loads(item))


@lru_cache(maxsize=2)
def _unpickled(sender: str, work: bytes) -> Callable[[Any], Any]:
    if version("meshpilot") != sender:  # It joined after the versions were checked.
        raise MeshpilotError(f"A Dask worker does not have meshpilot {sender}. Install it there, and {_AGAIN}")
    return pickle.loads(work)
