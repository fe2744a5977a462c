"""The live runner: a spawned process for each stage, and one connection for each pair that talks."""

import itertools
import multiprocessing
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from app.runtime.live.channel import Channel
from app.runtime.live.clock import LiveClock
from app.runtime.live.worker import StageBuilder, work
from app.runtime.mailbox import Mailbox
from app.runtime.routes import OPERATOR, Seat, talks_to

_FILES_A_STAGE = 32
_SPAWN = multiprocessing.get_context("spawn")
# The stages already fill the cores, and a library's idle threads would spin against the pilot.
_THREAD_LIMITS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
)


class StageProcesses:
    """The supervisor's hold on the stages. All that they tell it comes to `inbox`."""

    def __init__(self, builders: Mapping[Seat, StageBuilder], clock: LiveClock) -> None:
        self.inbox = Mailbox()
        _allow_open_files(_FILES_A_STAGE * len(builders))
        ends = _connect(list(builders))
        self.channels = {seat: Channel(end, self.inbox.put) for seat, end in ends.pop(OPERATOR).items()}
        self._processes = {
            seat: _SPAWN.Process(target=work, args=(seat, build, ends[seat], clock), name=f"meshpilot {seat.node}")
            for seat, build in builders.items()
        }
        try:
            with one_thread_each():
                for process in self._processes.values():
                    process.start()
        finally:
            for end in (end for seat_ends in ends.values() for end in seat_ends.values()):
                end.close()  # Or a stage's death would not show at the other ends of its connections.

    def kill(self, seat: Seat) -> int | None:
        """Returns its exit status, which is negative for a signal."""
        process = self._processes[seat]
        process.kill()
        process.join()
        return process.exitcode

    def wait(self, seat: Seat, timeout_s: float) -> None:
        self._processes[seat].join(timeout_s)


def _connect(seats: list[Seat]) -> dict[Seat, dict[Seat, Any]]:
    ends: dict[Seat, dict[Seat, Any]] = {seat: {} for seat in (*seats, OPERATOR)}
    for one, other in itertools.combinations(ends, 2):
        if other is OPERATOR or talks_to(one, other) or talks_to(other, one):
            ends[one][other], ends[other][one] = _SPAWN.Pipe()
    return ends


def _allow_open_files(count: int) -> None:
    """A fleet's connections are more than the 256 files that macOS allows a process at first."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, hard) if hard > 0 else count, hard))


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
