"""Fuzzes one target in this process, which it then ends. It goes on after a finding."""

import os
import resource
import signal
import time
import traceback
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random
from typing import NoReturn

import atheris

from app.errors import MeshpilotError
from benchmarks.fuzz.mutations import mutated

_HANG_S = 2.0  # Of CPU, for one input, and with the fuzzer's instruments.
_MEMORY_BYTES = 3 * 2**30
_GROWTH_BYTES = 5000  # Long inputs run seldom. `benchmarks.limits` has those that are costly by their length.


class Hang(BaseException):
    """No parser's `except` may swallow it."""


class Campaign:
    def __init__(self, target: Callable[[bytes], None], seeds: list[bytes], folder: Path, cpu_s: float) -> None:
        self._target, self._seeds, self._folder, self._cpu_s = target, seeds, folder, cpu_s
        self._runs = self._refused = 0
        self._findings: dict[str, str] = {}

    def fuzz(self, results: Connection) -> None:
        """Sends the CPU seconds, the inputs run and refused, and each finding by the file that holds its input."""
        self._results, corpus = results, self._folder / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(self._seeds):
            (corpus / f"seed-{number}").write_bytes(seed)
        with (self._folder / "log.txt").open("w") as log:
            os.dup2(log.fileno(), 2)
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
        signal.signal(signal.SIGPROF, _raise_hang)
        warnings.simplefilter("error", RuntimeWarning)  # An overflow is a wrong result, and noise on the screen.
        longest = max(map(len, self._seeds)) + _GROWTH_BYTES
        flags = [f"-max_len={longest}", "-mutate_depth=3", "-timeout=60", f"-artifact_prefix={self._folder}/"]
        atheris.Setup(["fuzz", *flags, str(corpus)], self._run, custom_mutator=self._mutate)
        atheris.Fuzz()

    def _mutate(self, data: bytes, longest: int, seed: int) -> bytes:
        """Often from a seed again: most of the corpus is refused early, and only a nearly sound input gets far."""
        random = Random(seed)
        data = random.choice(self._seeds) if random.random() < 0.3 else data
        return mutated(data, random)[:longest] if random.random() < 0.6 else atheris.Mutate(data, longest)

    def _run(self, data: bytes) -> None:
        self._runs += 1
        try:
            signal.setitimer(signal.ITIMER_PROF, _HANG_S)
            self._target(data)
        except MeshpilotError:
            self._refused += 1
        except (Exception, Hang) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._note(error, data)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() >= self._cpu_s:
            self._results.send((time.process_time(), self._runs, self._refused, self._findings))
            os._exit(0)  # libFuzzer can stop only by the wall clock.

    def _note(self, error: BaseException, data: bytes) -> None:
        """One input is kept for each kind of error and line of ours."""
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "app" in Path(frame.filename).parts] or frames[1:2]
        path = self._folder / f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
        if str(path) not in self._findings or len(data) < path.stat().st_size:
            path.write_bytes(data)
            self._findings[str(path)] = str(error)[:100]


def _raise_hang(*_: object) -> NoReturn:
    raise Hang
