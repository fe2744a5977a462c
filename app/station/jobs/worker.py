"""Inside a job's two processes: the worker, and the keeper that holds it on the station's behalf.

The keeper is never suspended and runs no native code, so it always sees its input close when the station dies.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import psutil

from app.errors import MeshpilotError

ORDER_FILE, EVENTS_FILE, LOG_FILE = "order.json", "events.jsonl", "job.log"
PAUSE, RESUME = b"p", b"r"
_PROGRESS_EVERY_S = 0.2
_NICENESS = 5  # At the very lowest priority, any busy program would all but stop a job that someone waits for.


def job_command(job_dir: Path) -> list[str]:
    return [sys.executable, "-m", "app", "job", f"--job-dir={job_dir}"]


def keep(job_dir: Path) -> None:
    """Returns once the worker, and all that it started, has gone."""
    worker = subprocess.Popen([*job_command(job_dir), "--work"], stdin=subprocess.DEVNULL, process_group=0)
    threading.Thread(target=_obey, args=(psutil.Process(worker.pid),), daemon=True).start()
    exit_status = worker.wait()
    _kill_group(worker.pid)
    _tell(job_dir, exit_status=exit_status)


def work(job_dir: Path) -> None:
    process = psutil.Process()
    process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else process.nice() + _NICENESS)
    order = json.loads((job_dir / ORDER_FILE).read_bytes())
    told_stage, told_s = None, 0.0

    def progress(now: Any) -> None:
        nonlocal told_stage, told_s
        if now.stage != told_stage or time.monotonic() - told_s > _PROGRESS_EVERY_S:
            told_stage, told_s = now.stage, time.monotonic()
            _tell(job_dir, stage=now.stage, share=float(now.share))

    try:
        _tell(job_dir, result=resolve_name(order["function"])(Path(order["folder"]), order["params"], progress))
    except Exception as error:
        _tell(job_dir, reason=_cause(error, job_dir))
        traceback.print_exc()


def kill_tree(process: psutil.Process) -> None:
    for each in _frozen_tree(process):
        with suppress(psutil.Error):
            each.kill()
    _kill_group(process.pid)


def _obey(worker: psutil.Process) -> None:
    frozen: list[psutil.Process] = []
    while order := os.read(0, 1):
        if order == PAUSE:
            frozen = _frozen_tree(worker)
        while order == RESUME and frozen:
            with suppress(psutil.Error):
                frozen.pop().resume()
    kill_tree(worker)


def _frozen_tree(process: psutil.Process) -> list[psutil.Process]:
    """A parent stops before its children are listed, so that it starts none unseen."""
    try:
        process.suspend()
        return [process, *(each for child in process.children() for each in _frozen_tree(child))]
    except psutil.Error:
        return []


def _kill_group(leader_pid: int) -> None:
    """Reaches the children of a worker that died before them."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader_pid, signal.SIGKILL)


def _tell(job_dir: Path, **event: Any) -> None:
    line = json.dumps(event, allow_nan=False)
    with (job_dir / EVENTS_FILE).open("ab") as events:
        events.write(f"{line}\n".encode())


def _cause(error: Exception, job_dir: Path) -> str:
    match error:
        case MeshpilotError():
            return str(error)
        case MemoryError():
            return "The computer ran out of memory. Close other programs, then retry."
        case OSError():
            return f"A file could not be read or written: {error.strerror or error}. Check the disk, then retry."
    return f"Unexpected {type(error).__name__}: {error}. The data folder's jobs/{job_dir.name}/{LOG_FILE} has more."
