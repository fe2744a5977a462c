"""The station's end of one job's processes."""

import json
import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from app.station.jobs.kinds import KINDS
from app.station.jobs.time_left import TimeLeft
from app.station.jobs.worker import EVENTS_FILE, LOG_FILE, ORDER_FILE, PAUSE, RESUME, job_command, kill_tree
from app.station.spawning import APART_ON_WINDOWS, APP_PARENT
from app.store.models import Job

_SCRATCH_DIR = "scratch"
_LONGEST_TICK_S = 5.0  # A longer one means that the computer slept.
_STOP_WAIT_S = 5.0


class JobRun:
    def __init__(self, job: Job, folder: Path, params: dict[str, Any], job_dir: Path) -> None:
        self.job_id, self.mission_id = job.id, job.mission_id
        self.stage, self.share, self.elapsed_s = "Starting", job.share, job.elapsed_s
        self.paused = False
        self.ending: dict[str, Any] = {}  # `result` or `reason` from the worker, and `exit_status` from the keeper.
        self._job_dir, self._time_left = job_dir, TimeLeft()
        self._heard_s, self._looked_s, self._read_bytes = self.elapsed_s, time.monotonic(), 0
        scratch = job_dir / _SCRATCH_DIR  # Its temporary files, which a killed worker cannot clear.
        scratch.mkdir(parents=True, exist_ok=True)
        order = {"function": KINDS[job.kind].function, "folder": str(folder), "params": params}
        (job_dir / ORDER_FILE).write_bytes(json.dumps(order).encode())
        (job_dir / EVENTS_FILE).write_bytes(b"")
        with (job_dir / LOG_FILE).open("wb") as log:
            # A group of its own keeps Ctrl-C away. A session of its own would make Linux ignore its low priority.
            self._keeper = subprocess.Popen(
                job_command(job_dir),
                bufsize=0,
                cwd=APP_PARENT,
                env={**os.environ, "TMPDIR": str(scratch), "PYTHONIOENCODING": "utf-8"},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.STDOUT,
                process_group=0,
                creationflags=APART_ON_WINDOWS,
            )

    @property
    def left_s(self) -> float | None:
        return None if self.paused else self._time_left.at(self.elapsed_s)

    @property
    def silent_s(self) -> float:
        return self.elapsed_s - self._heard_s

    def look(self) -> bool:
        """Takes in what the job has said since the last look. False once it has gone."""
        is_alive = self._keeper.poll() is None
        before_s, self._looked_s = self._looked_s, time.monotonic()
        if not self.paused:
            self.elapsed_s += min(self._looked_s - before_s, _LONGEST_TICK_S)
        for event in self._new_events():
            self._heard_s = self.elapsed_s
            if "stage" in event:
                self.stage, self.share = event["stage"], min(max(event["share"], 0.0), 1.0)
                self._time_left.note(self.elapsed_s, self.share)
            else:
                self.ending |= event
        return is_alive

    def pause(self, paused: bool) -> None:
        if paused != self.paused and self._keeper.stdin:
            self.paused = paused
            with suppress(OSError, ValueError):  # It has just ended.
                self._keeper.stdin.write(PAUSE if paused else RESUME)

    def stop(self) -> None:
        """Returns once all its processes have gone. It does no harm to a job that has ended."""
        if self._keeper.stdin:
            self._keeper.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(_STOP_WAIT_S)
        if self._keeper.returncode != 0:
            kill_strays([self._job_dir])
            self._keeper.wait()
        shutil.rmtree(self._job_dir / _SCRATCH_DIR, ignore_errors=True)

    def _new_events(self) -> list[dict[str, Any]]:
        events = []
        with suppress(OSError), (self._job_dir / EVENTS_FILE).open("rb") as file:
            file.seek(self._read_bytes)
            while (line := file.readline()).endswith(b"\n"):
                self._read_bytes += len(line)
                with suppress(ValueError):  # A full disk cut it short.
                    events.append(json.loads(line))
        return events


def kill_strays(job_dirs: list[Path]) -> None:
    """For workers whose keeper was killed. By their command line, since a process id may have passed to another."""
    marks = {job_command(job_dir)[-1] for job_dir in job_dirs}
    for process in psutil.process_iter(["cmdline"]) if marks else ():
        if marks.intersection(process.info["cmdline"] or ()):
            kill_tree(process)
