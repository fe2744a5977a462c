"""The depth maps of a result, measured on every core here or on a cluster, by the same code."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from app.depth.final.maps import FINAL_DEPTH, LIVE_DEPTH, measure_all
from app.depth.final.stereo_task import StereoTask, StereoWorker
from app.formats.report.report_file import Method
from app.formats.versioned import read_versioned, write_versioned
from app.geometry.scan_plan import ScanPlan
from app.mapping.depth_store import DepthStore
from app.mapping.threads import on_all_cores
from app.mapping.views import DepthMap
from app.messages import Keyframe
from app.missions.back_ends.choice import BackEnds, Choice, Quality
from app.missions.back_ends.depth_method import DepthMethod
from app.runtime.cluster import open_cluster

_WARNINGS_FILE, _VERSION = "warnings.json", 1


@dataclass(frozen=True)
class _Noted:
    warnings: tuple[str, ...] = ()


class ResultDepth:
    def __init__(self, back_ends: BackEnds, quality: Quality) -> None:
        self._scheduler = back_ends.scheduler
        self._options = FINAL_DEPTH if quality == "final" else LIVE_DEPTH
        self._work = _Work(back_ends, quality)
        self.method = self._work.method
        self.settings = self._options, self.method.choice.recipe, self.method.device  # What the maps depend on.
        self.warnings = self.method.warnings
        self.ran = self.method.ran

    def measure(
        self,
        keyframes: Sequence[Keyframe],
        folder: Path,
        progress: Callable[[float], None],
        plan: ScanPlan | None = None,
    ) -> DepthStore:
        """A job that resumes from the maps in `folder` inherits the warnings that they came with."""
        notes = folder / _WARNINGS_FILE
        noted = read_versioned(notes, _Noted, _VERSION, "Delete its folder.") or _Noted()
        self.warnings = tuple(dict.fromkeys([*noted.warnings, *self.warnings]))
        return measure_all(keyframes, partial(self._maps, notes), self._options, folder, progress, plan)

    def _maps(self, notes: Path, tasks: Iterable[StereoTask]) -> Iterator[DepthMap]:
        with open_cluster(self._scheduler, local=on_all_cores) as task_map:
            for measured, warnings, ran in task_map(self._work, tasks):
                self.ran = ran
                # Before the map is stored, as a job that is short of memory may be killed.
                if new := [line for line in warnings if line not in self.warnings]:
                    self.warnings = (*self.warnings, *new)
                    notes.parent.mkdir(parents=True, exist_ok=True)
                    write_versioned(notes, _Noted(self.warnings), _VERSION)
                yield measured


class _Work:
    """Sent to a worker, it takes its weights along and builds the method again for that machine's hardware."""

    def __init__(self, back_ends: BackEnds, quality: Quality, kept: object = None) -> None:
        self.method = DepthMethod.for_results(back_ends, quality)
        self._quality, self._worker = quality, StereoWorker(self.method.stereo)
        self._kept = kept  # A user's class may read its weights at any time.

    def __call__(self, task: StereoTask) -> tuple[DepthMap, tuple[str, ...], Method]:
        return self._worker.measure(task), self.method.warnings, self.method.ran

    def __reduce__(self) -> tuple[Any, ...]:
        name, path = self.method.choice.name, self.method.choice.weights
        return _rebuilt, (name, (path.name, path.read_bytes()) if path else None, self._quality)


def _rebuilt(name: str, weights: tuple[str, bytes] | None, quality: Quality) -> _Work:
    if weights is None:
        return _Work(BackEnds(depth=Choice(name)), quality)
    folder = tempfile.TemporaryDirectory(prefix="meshpilot-")
    path = Path(folder.name, weights[0])
    path.write_bytes(weights[1])
    return _Work(BackEnds(depth=Choice(name, path)), quality, folder)
