"""A chosen depth method, built for this machine, with what the report says of it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.depth.final import FINAL_SWEEP, LIVE_SWEEP
from app.depth.gpu import FallingBack, Shrinking, best_device, device_warnings, on_best_device
from app.depth.gpu_fallbacks import warnings_of
from app.depth.guards import CheckedStereo, WithBrackets
from app.depth.interface import DepthRange, Stereo
from app.depth.sweep import SweepStereo
from app.formats.report import Method
from app.formats.versioned import read_versioned, write_versioned
from app.mapping.views import DepthMap, View
from app.missions.back_ends import CDS, SWEEP, BackEnds, Choice, Quality
from app.plug_ins import load_plug_in

_FLIGHT_SWEEP = replace(LIVE_SWEEP, brackets=True)
_WARNINGS_FILE, _VERSION = "warnings.json", 1


@dataclass(frozen=True)
class DepthMethod:
    choice: Choice
    stereo: Stereo
    parts: tuple[Stereo, ...]  # Those of `stereo` that may have warnings, the method itself first.
    device: str | None  # As it was built. A plug-in need not say.

    @classmethod
    def for_results(cls, back_ends: BackEnds, quality: Quality) -> DepthMethod:
        return cls._of(back_ends.depth_for(quality), FINAL_SWEEP if quality == "final" else LIVE_SWEEP)

    @classmethod
    def for_flight(cls, back_ends: BackEnds) -> DepthMethod:
        method = cls._of(back_ends.depth_for("live"), _FLIGHT_SWEEP)
        if method.choice.name == SWEEP:
            return method
        if method.choice.name == CDS and method.device == "cuda":
            guarded = FallingBack(method.stereo, _FLIGHT_SWEEP)
            method = replace(method, stereo=guarded, parts=(*method.parts, guarded))
        bracketing = _sweep(_FLIGHT_SWEEP)
        return replace(method, stereo=WithBrackets(method.stereo, bracketing), parts=(*method.parts, bracketing))

    @classmethod
    def _of(cls, choice: Choice, sweep: SweepStereo) -> DepthMethod:
        if choice.name == SWEEP:
            stereo = _sweep(sweep)
            return cls(choice, stereo, (stereo,), _device_of(stereo))
        device: str | None
        if choice.name == CDS:
            from app.depth.cds import CdsStereo

            device = best_device()
            stereo = CdsStereo(choice.weights, device)
        else:
            stereo = load_plug_in("depth method", choice.name, Stereo, choice.weights)
            device = str(stated) if (stated := getattr(stereo, "device", None)) else None
        shrinking = Shrinking(stereo)
        return cls(choice, CheckedStereo(choice.name, shrinking), (shrinking,), device)

    def cached_in(self, folder: Path) -> DepthMethod:
        """For maps that outlast this run. A job that resumes from them inherits the warnings that they came with."""
        noting = _Noting(self, folder / _WARNINGS_FILE)
        return replace(self, stereo=noting, parts=(*self.parts, noting))

    @property
    def warnings(self) -> tuple[str, ...]:
        """So far."""
        lines = [line for part in self.parts for line in warnings_of(part)]
        return tuple(dict.fromkeys([*lines, *(device_warnings() if self.choice.name == CDS else ())]))

    @property
    def ran(self) -> Method:
        return self.choice.ran_on(_device_of(self.parts[0]) if self.choice.name == SWEEP else self.device)


@dataclass(frozen=True)
class _Noted:
    warnings: tuple[str, ...] = ()


class _Noting:
    """Stores a method's warnings before it gives the map, as a job that is short of memory may be killed."""

    def __init__(self, method: DepthMethod, path: Path) -> None:
        self._method, self._path, self._writing = method, path, threading.Lock()
        self.warnings = (read_versioned(path, _Noted, _VERSION, "Delete its folder.") or _Noted()).warnings

    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        measured = self._method.stereo.measure(reference, sources, depths)
        with self._writing:
            if new := [line for line in self._method.warnings if line not in self.warnings]:
                self.warnings = (*self.warnings, *new)
                self._path.parent.mkdir(parents=True, exist_ok=True)
                write_versioned(self._path, _Noted(self.warnings), _VERSION)
        return measured


def _sweep(sweep: SweepStereo) -> Stereo:
    stereo = on_best_device(sweep)
    # The GPU's shrinks by itself. One with brackets must not: a smaller picture can lose a pole, and free its space.
    return Shrinking(sweep) if stereo is sweep and not sweep.brackets else stereo


def _device_of(sweep: Stereo) -> str:
    return getattr(sweep, "device", "cpu")
