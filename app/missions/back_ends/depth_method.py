"""A chosen depth method, built for this machine, with what the report says of it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from app.depth.final.maps import FINAL_SWEEP, LIVE_SWEEP
from app.depth.guards import CheckedStereo, WithBrackets
from app.depth.interface import Stereo
from app.depth.stereo.gpu import FallingBack, Shrinking, best_device, device_warnings, on_best_device
from app.depth.stereo.gpu_fallbacks import warnings_of
from app.depth.stereo.sweep import SweepStereo
from app.formats.report.report_file import Method
from app.missions.back_ends.choice import CDS, SWEEP, BackEnds, Choice, Quality
from app.plug_ins import load_plug_in

_FLIGHT_SWEEP = replace(LIVE_SWEEP, brackets=True)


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
            from app.depth.stereo.cds import CdsStereo

            device = best_device()
            stereo = CdsStereo(choice.weights, device)
        else:
            stereo = load_plug_in("depth method", choice.name, Stereo, choice.weights)
            device = str(stated) if (stated := getattr(stereo, "device", None)) else None
        shrinking = Shrinking(stereo)
        return cls(choice, CheckedStereo(choice.name, shrinking), (shrinking,), device)

    @property
    def warnings(self) -> tuple[str, ...]:
        """So far."""
        lines = [line for part in self.parts for line in warnings_of(part)]
        return tuple(dict.fromkeys([*lines, *(device_warnings() if self.choice.name == CDS else ())]))

    @property
    def ran(self) -> Method:
        return self.choice.ran_on(_device_of(self.parts[0]) if self.choice.name == SWEEP else self.device)


def _sweep(sweep: SweepStereo) -> Stereo:
    stereo = on_best_device(sweep)
    # The GPU's shrinks by itself. One with brackets must not: a smaller picture can lose a pole, and free its space.
    return Shrinking(sweep) if stereo is sweep and not sweep.brackets else stereo


def _device_of(sweep: Stereo) -> str:
    return getattr(sweep, "device", "cpu")
