"""A job's stages as progress bars, with the time left."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import click

from app.messages import JobProgress
from app.missions.results.stage_clock import StageClock

_STEPS = 1000


class Bars:
    """A bar for each stage, on standard error, if that is a terminal."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._stage: str | None = None
        self._bar: Any = None  # Click keeps the type private.

    def show(self, progress: JobProgress) -> None:
        if not sys.stderr.isatty():
            return
        if progress.stage != self._stage:
            self.finish()
            bar = click.progressbar(length=_STEPS, label=f"{progress.stage:<24}", width=30, file=sys.stderr)
            self._stage, self._bar = progress.stage, self._open.enter_context(bar)
        self._advance_to(progress.share)

    def finish(self) -> None:
        self._advance_to(1.0)
        self.close()

    def close(self) -> None:
        """Leaves the bar where it stands, and gives the terminal its cursor back."""
        self._open.close()
        self._stage = self._bar = None

    def _advance_to(self, share: float) -> None:
        if self._bar is not None:
            self._bar.update(max(0, int(share * _STEPS) - self._bar.pos))


@contextmanager
def progress_bars() -> Iterator[Callable[[JobProgress], None]]:
    """The callback also times the stages, for the report. The last bar fills unless the block raises."""
    with closing(Bars()) as bars:
        yield StageClock(bars.show)
        bars.finish()
