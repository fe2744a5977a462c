"""A flight as the terminal sees it: the checklist, a line for each change, then the bars of the work after landing."""

import math
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Protocol, TextIO

import click

from app.cli.console.progress import Bars
from app.errors import BadInput, MeshpilotError
from app.geometry.goto_plan import GotoPlan, Sensing
from app.messages import Caution, Coverage, FlightStatus, JobProgress, Message, Phase, Proposal
from app.runtime.outcome import StageFailed
from app.station.plans.checklist import checklist_for

_REMINDER_S = 10.0
_UNDER_WAY = (Phase.SCANNING, Phase.TRAVELLING)
_TELLO_SCAN = partial(checklist_for, "scan", gps=False)


class Checklist(Protocol):
    def __call__(self, *, again: bool) -> Sequence[str]: ...


class FlightConsole:
    """A thread does the writing, so that a paused or closed terminal cannot hold up the flight."""

    def __init__(self, confirmed: bool, checklist: Checklist = _TELLO_SCAN) -> None:
        self._confirmed, self._checklist = confirmed, checklist
        self._writer = ThreadPoolExecutor(max_workers=1)
        self._shown: object = None
        self._bars = Bars()
        self._coverage: float | None = None
        self._doing = ""

    def confirm_checklist(self, resumed: bool) -> None:
        self.say("Before take-off, as --yes confirms:" if self._confirmed else "Before take-off:")
        for item in self._checklist(again=resumed):
            self.say(f"  - {item}")
        if self._confirmed:
            return
        self._writer.submit(lambda: None).result()  # The question must follow all that was said.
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
                detail = message.detail or (self._doing if message.phase in _UNDER_WAY else "")
                news = (message.phase, detail, message.airborne_s // _REMINDER_S)
                self._say_if_new(news, _describe(message, self._headway(message), detail))
            case Coverage():
                self._coverage = message.share
            case Proposal():
                self._doing = message.doing or self._doing
            case JobProgress() if sys.stderr.isatty():
                self._writer.submit(_write, partial(self._bars.show, message), sys.stderr)
            case JobProgress():
                self._say_if_new(message.stage, f"{message.stage} ...")
            case StageFailed() | Caution():
                self.say(f"Warning: {message.line}")

    def close(self) -> None:
        self._writer.submit(_write, self._bars.close, sys.stderr)
        self._writer.shutdown()

    def _headway(self, status: FlightStatus) -> str:
        return "coverage   - %" if self._coverage is None else f"coverage {100 * self._coverage:3.0f} %"

    def _say_if_new(self, news: object, line: str) -> None:
        if news != self._shown:
            self._shown = news
            self.say(line)


class GotoConsole(FlightConsole):
    def __init__(self, confirmed: bool, plan: GotoPlan, sensing: Sensing) -> None:
        super().__init__(confirmed, partial(checklist_for, "goto", gps=plan.aircraft.gps, sensing=sensing))
        self._goal_m = plan.goal_m

    def _headway(self, status: FlightStatus) -> str:
        place_m = status.position_m or (0.0, 0.0, 0.0)
        return f"goal {math.dist(place_m[:2], self._goal_m[:2]):4.1f} m away"


def _describe(status: FlightStatus, headway: str, detail: str) -> str:
    battery = "  -" if status.battery_pct is None else f"{status.battery_pct:3.0f}"
    doing = f"{status.phase}: {detail}" if detail else status.phase
    return f"{status.airborne_s:4.0f} s  battery {battery} %  {headway}  {doing}"


def _write(writing: Callable[[], None], stream: TextIO) -> None:
    try:
        writing()
    except OSError:  # The terminal or the pipe has gone. Without this, Python's last flush would fail the run.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
