"""Times a job's stages by the progress that they announce."""

from __future__ import annotations

import time
from collections.abc import Callable

from app.messages import JobProgress


class StageClock:
    """Stands in for a progress callback. A stage lasts until the next one is announced."""

    def __init__(self, show: Callable[[JobProgress], None], now_s: Callable[[], float] = time.monotonic) -> None:
        self._show = show
        self._now_s = now_s
        self._starts_s: list[tuple[str, float]] = []

    @classmethod
    def of(cls, progress: Callable[[JobProgress], None]) -> StageClock:
        """The clock that has been running since the job began, or else one that starts now."""
        return progress if isinstance(progress, cls) else cls(progress)

    def __call__(self, progress: JobProgress) -> None:
        self.begin(progress.stage)
        self._show(progress)

    def begin(self, stage: str) -> None:
        """Times a stage without showing it."""
        if not self._starts_s or self._starts_s[-1][0] != stage:
            self._starts_s.append((stage, self._now_s()))

    def seconds(self) -> dict[str, float]:
        """So far, in the order in which the stages began."""
        ends_s = [start_s for _, start_s in self._starts_s[1:]] + [self._now_s()]
        totals_s: dict[str, float] = {}
        for (stage, start_s), end_s in zip(self._starts_s, ends_s, strict=False):
            totals_s[stage] = round(totals_s.get(stage, 0.0) + end_s - start_s, 2)
        return totals_s
