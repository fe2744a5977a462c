"""Starts the simulator as a program, so that the product reaches it only through the drone's own protocol."""

import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from app.errors import BadInput, MeshpilotError
from app.messages import Vector3
from app.station.spawning import APART_ON_WINDOWS

SUGGESTED_GOALS_M: dict[str, tuple[Vector3, ...]] = {
    "maze": ((26.0, 0.0, 1.2),),
    "l-corridor": ((16.0, -5.0, 1.2),),
    "yard": ((20.0, 0.0, 1.2),),
    "shelter": ((7.0, 0.0, 4.5), (0.0, 7.0, 4.5)),
    "u-buildings": ((11.5, 0.0, 1.2),),
    "roofed-u-small": ((8.0, 0.0, 1.2),),
    "roofed-u-large": ((9.0, 0.0, 1.2),),
    "open-field": ((16.0, 0.0, 2.0),),
}
RIG_SCENES = frozenset({"shelter", "u-buildings", "roofed-u-small", "roofed-u-large", "open-field"})
_EXIT_WAIT_S = 20.0


@contextmanager
def running_simulator(
    scene: str, seed: int, truth_file: Path | None = None, options: Sequence[str] = ()
) -> Iterator[str]:
    """Yields the drone's URL. The truth file is complete once the block has ended.

    The program has its own process group, so that a terminal's Ctrl-C leaves it flying while the pilot lands.
    It ends when its standard input closes, which also happens if this process is killed.
    """
    state_port, video_port = _free_ports()
    command = [sys.executable, "-m", "app", "sim", f"--seed={seed}", "--port=0", "--until-eof"]
    command += [f"--state-port={state_port}", f"--video-port={video_port}", *options]
    command += [] if truth_file is None else [f"--truth={truth_file}"]
    with (
        tempfile.TemporaryFile() as complaints,
        subprocess.Popen(
            [*command, "--", scene],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=complaints,
            start_new_session=True,
            creationflags=APART_ON_WINDOWS,
        ) as process,
    ):
        assert process.stdin is not None and process.stdout is not None
        try:
            if not (url := process.stdout.readline().decode().strip()):
                raise _failure(process.wait(), complaints)
            yield url
        finally:
            process.stdin.close()
            try:
                process.wait(_EXIT_WAIT_S)
            except subprocess.TimeoutExpired:
                process.kill()


def _free_ports() -> tuple[int, int]:
    with socket.socket(type=socket.SOCK_DGRAM) as first, socket.socket(type=socket.SOCK_DGRAM) as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


def _failure(status: int, complaints: IO[bytes]) -> MeshpilotError:
    complaints.seek(0)
    lines = complaints.read().decode(errors="replace").splitlines()
    line = lines[-1].removeprefix("meshpilot: ") if lines else f"The simulator ended at once, with status {status}."
    return BadInput(line) if status == BadInput.exit_status else MeshpilotError(line)
