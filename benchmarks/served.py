"""A station in a process of its own, as a user has it, which can be given another program to fly with."""

import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import click
import psutil
import requests

from app.cli.commands.serve import run_station
from app.settings import load_settings
from app.station.flights.process import PROGRAM
from app.web.server import listen
from benchmarks.running import ROOT


@dataclass(frozen=True)
class Served:
    process: psutil.Popen
    link: str
    origin: str
    token: str
    api: requests.Session  # It holds the token.

    @property
    def v1(self) -> str:
        return f"{self.origin}/api/v1"


@contextmanager
def served(data_dir: Path, program: Sequence[str] = PROGRAM, port: int = 0) -> Iterator[Served]:
    with serving_by([sys.executable, "-m", "benchmarks.served", str(data_dir), str(port), *program]) as station:
        yield station


@contextmanager
def serving_by(command: Sequence[str]) -> Iterator[Served]:
    """The command must print the station's link first. What it has started is ended with it."""
    with psutil.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process, requests.Session() as api:
        try:
            if not (link := re.search(r"(http://\S+)/#token=(\S+)", process.stdout.readline())):
                raise click.ClickException("The station did not start.")
            api.headers["Authorization"] = f"Bearer {unquote(link[2])}"
            yield Served(process, link[0], link[1], unquote(link[2]), api)
        finally:
            with suppress(psutil.NoSuchProcess):
                for member in (process, *process.children(recursive=True)):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()


def _serve(data_dir: str, port: str, *program: str) -> int:
    settings = load_settings(data_dir=data_dir, host="127.0.0.1")
    return run_station(listen(settings.host, int(port)), settings, program=program)


if __name__ == "__main__":
    sys.exit(_serve(*sys.argv[1:]))
