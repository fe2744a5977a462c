"""Runs a program for work that is too heavy for the station, and that must not take a flight's cores."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from app.station.spawning import APP_PARENT

_POLL_S = 0.1


def run_between_flights(module: str, arguments: Sequence[str], is_flying: Callable[[], bool], limit_s: float) -> bytes:
    """Gives what it printed: nothing if it failed, took too long, or was ended for a flight."""
    deadline_s = time.monotonic() + limit_s
    command = [sys.executable, "-m", module, *arguments]
    with subprocess.Popen(command, cwd=APP_PARENT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        while not is_flying() and time.monotonic() < deadline_s:
            with suppress(subprocess.TimeoutExpired):
                printed, _ = process.communicate(timeout=_POLL_S)
                return b"" if process.returncode else printed
        process.kill()
    return b""
