"""Starts the simulator as a program, so that the product reaches it only through the drone's own protocol."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from app.errors import BadInput, MeshpilotError
from app.station.spawning import APART_ON_WINDOWS, APP_PARENT

_EXIT_WAIT_S = 20.0


def truth_file_of(truth_file: Path, index: int) -> Path:
    """The first drone's is the file that was named."""
    return truth_file.with_stem(f"{truth_file.stem}-drone{index + 1}") if index else truth_file


@contextmanager
def running_simulator(
    scene: str, seed: int, truth_file: Path | None = None, options: Sequence[str] = ()
) -> Iterator[str]:
    """Yields the URL of a lone drone."""
    with running_fleet(scene, seed, 1, truth_file, options) as urls:
        yield urls[0]


@contextmanager
def running_fleet(
    scene: str, seed: int, count: int, truth_file: Path | None = None, options: Sequence[str] = ()
) -> Iterator[list[str]]:
    """Yields each drone's URL. The truth files are complete once the block has ended.

    The program has its own process group, so that a terminal's Ctrl-C leaves it flying while the pilot lands.
    It ends when its standard input closes, which also happens if this process is killed.
    """
    # It works in the user's folder, where relative paths lead. Without -P, an app.py there would run in its place.
    search_path = os.pathsep.join(filter(None, [str(APP_PARENT), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", "app", "sim", f"--seed={seed}", "--port=0", "--until-eof"]
    command += ["--state-port=0", "--video-port=0", f"--drones={count}", *options]
    command += [] if truth_file is None else [f"--truth={truth_file}"]
    with (
        tempfile.TemporaryFile() as complaints,
        subprocess.Popen(
            [*command, "--", scene],
            env={**os.environ, "PYTHONPATH": search_path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=complaints,
            start_new_session=True,
            creationflags=APART_ON_WINDOWS,
        ) as process,
    ):
        assert process.stdin is not None and process.stdout is not None
        try:
            urls = [process.stdout.readline().decode().strip() for _ in range(count)]
            if not all(urls):
                raise _failure(process.wait(), complaints)
            yield urls
        finally:
            process.stdin.close()
            try:
                process.wait(_EXIT_WAIT_S)
            except subprocess.TimeoutExpired:
                process.kill()


def _failure(status: int, complaints: IO[bytes]) -> MeshpilotError:
    complaints.seek(0)
    lines = complaints.read().decode(errors="replace").splitlines()
    line = lines[-1].removeprefix("meshpilot: ") if lines else f"The simulator ended at once, with status {status}."
    return BadInput(line) if status == BadInput.exit_status else MeshpilotError(line)
