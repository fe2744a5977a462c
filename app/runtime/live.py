"""The live runner: a spawned process for each stage, and one connection for each pair that talks."""

import multiprocessing
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from app.runtime.channel import Channel
from app.runtime.clock import LiveClock
from app.runtime.mailbox import Mailbox
from app.runtime.routes import ROUTES, Node
from app.runtime.worker import StageBuilder, work

_SPAWN = multiprocessing.get_context("spawn")
# The stages already fill the cores, and a library's idle threads would spin against the pilot.
_THREAD_LIMITS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
)


class StageProcesses:
    """The supervisor's hold on the stages. All that they tell it comes to `inbox`."""

    def __init__(self, builders: Mapping[Node, StageBuilder], clock: LiveClock) -> None:
        self.inbox = Mailbox()
        ends = _connect(list(builders))
        self.channels = {node: Channel(end, self.inbox.put) for node, end in ends.pop(Node.OPERATOR).items()}
        self._processes = {
            node: _SPAWN.Process(target=work, args=(node, build, ends[node], clock), name=f"meshpilot {node}")
            for node, build in builders.items()
        }
        try:
            with one_thread_each():
                for process in self._processes.values():
                    process.start()
        finally:
            for end in (end for node_ends in ends.values() for end in node_ends.values()):
                end.close()  # Or a stage's death would not show at the other ends of its connections.

    def kill(self, node: Node) -> int | None:
        """Returns its exit status, which is negative for a signal."""
        process = self._processes[node]
        process.kill()
        process.join()
        return process.exitcode

    def wait(self, node: Node, timeout_s: float) -> None:
        if node in self._processes:
            self._processes[node].join(timeout_s)


def _connect(nodes: list[Node]) -> dict[Node, dict[Node, Any]]:
    ends: dict[Node, dict[Node, Any]] = {node: {} for node in (*nodes, Node.OPERATOR)}
    for one, other in (*ROUTES, *((node, Node.OPERATOR) for node in nodes)):
        if one in ends and other in ends and other not in ends[one]:
            ends[one][other], ends[other][one] = _SPAWN.Pipe()
    return ends


@contextmanager
def one_thread_each() -> Iterator[None]:
    """The libraries read these as they load, which in a spawned process is before any code of ours."""
    before = {name: os.environ[name] for name in _THREAD_LIMITS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    try:
        yield
    finally:
        for name in _THREAD_LIMITS:
            del os.environ[name]
        os.environ.update(before)
