"""A real Dask scheduler and workers on loopback, started as docs/cluster.md shows."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.running import ROOT

_PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_START_S = 120.0


class LocalCluster:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.processes: list[psutil.Popen] = []
        found = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(found))
        until_s = time.monotonic() + _START_S
        while not (found.exists() and found.read_text().endswith("}")):
            if time.monotonic() > until_s or self.scheduler.poll() is not None:
                self.close()
                raise RuntimeError("The Dask scheduler did not start.")
            time.sleep(0.1)
        self.address: str = json.loads(found.read_text())["address"]

    def add_worker(self) -> psutil.Popen:
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny")

    def close(self) -> None:
        for process in self.processes:
            if process.poll() is None:
                process.kill()
            process.wait()

    def _start(self, *arguments: str) -> psutil.Popen:
        own = self._folder / str(len(self.processes))
        own.mkdir()
        process = psutil.Popen(
            [sys.executable, "-m", "dask", *arguments, *_PRIVATE],
            cwd=own,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": str(ROOT), "TMPDIR": str(own)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process
