"""A flight as the terminal sees it: the checklist, a line for each change, then the bars of the work after landing."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TextIO

import click

from app.cli.progress import Bars
from app.errors import BadInput, MeshpilotError
from app.messages import FlightStatus, JobProgress, Message
from app.runtime.outcome import StageFailed
from app.station.checklist import CHECKLIST

_PROGRESS_STEPS = 10


class FlightConsole:
    """A thread does the writing, so that a paused or closed terminal cannot hold up the flight."""

    def __init__(self, confirmed: bool) -> None:
        self._confirmed = confirmed
        self._writer = ThreadPoolExecutor(max_workers=1)
        self._shown: object = None
        self._bars = Bars()

    def confirm_checklist(self) -> None:
        if self._confirmed:
            return
        click.echo("\n".join(["Before take-off:", *(f"  - {item}" for item in CHECKLIST)]))
        try:
            confirmed = click.confirm("Is all of this so?")
        except click.Abort:
            if sys.stdin.isatty():
                raise
            raise BadInput("Nobody answered the pre-flight checklist. Check it yourself, then add --yes.") from None
        if not confirmed:
            raise MeshpilotError("The checklist was not confirmed, so the drone did not take off.")

    def say(self, line: str) -> None:
        self._writer.submit(_write, self._bars.finish, sys.stderr)
        self._writer.submit(_write, partial(click.echo, line), sys.stdout)

    def show(self, message: Message) -> None:
        match message:
            case FlightStatus():
                news = (message.phase, message.detail, int(message.progress * _PROGRESS_STEPS))
                self._say_if_new(news, _describe(message))
            case JobProgress() if sys.stderr.isatty():
                self._writer.submit(_write, partial(self._bars.show, message), sys.stderr)
            case JobProgress():
                self._say_if_new(message.stage, f"{message.stage} ...")
            case StageFailed():
                self.say(f"Warning: {message.line}")

    def close(self) -> None:
        self._writer.submit(_write, self._bars.close, sys.stderr)
        self._writer.shutdown()

    def _say_if_new(self, news: object, line: str) -> None:
        if news != self._shown:
            self._shown = news
            self.say(line)


def _describe(status: FlightStatus) -> str:
    battery = "  -" if status.battery_pct is None else f"{status.battery_pct:3.0f}"
    doing = f"{status.phase}: {status.detail}" if status.detail else status.phase
    return f"{status.airborne_s:4.0f} s  battery {battery} %  lap {100 * status.progress:3.0f} %  {doing}"


def _write(writing: Callable[[], None], stream: TextIO) -> None:
    try:
        writing()
    except OSError:  # The terminal or the pipe has gone. Without this, Python's last flush would fail the run.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
