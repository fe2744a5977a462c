"""The default stereo in torch, and how far its results may be from the CPU's. Importing this imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from app.depth.interface import BracketedMap, DepthRange
from app.depth.stereo.sweep import SweepStereo
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, View
from app.networks.sweep_engine import TorchEngine

SAME_DEPTH = 0.005  # A share of the depth.

_WALL_M, _WALL_SLOPE = 4.0, 0.4
_POLE_M, _POLE_RADIUS_M = 2.4, 0.08
_POLE_PATCH_M = (5.0, 0.0, 0.0)
_SOURCE_PLACES_M = ((0.5, 0.05, 0.0), (-0.3, -0.3, 0.1))


@dataclass(frozen=True)
class TorchSweep:
    stereo: SweepStereo
    device: str

    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        return self.stereo.measure_with(TorchEngine(self.device), reference, sources, depths)


@dataclass(frozen=True)
class Difference:
    """Shares of all pixels."""

    depth: float  # Known in one map alone, or further apart than SAME_DEPTH.
    bracket: float = 0.0  # With either end changed.
    bolder: float = 0.0  # Free further out than the CPU has it.

    @classmethod
    def between(cls, on_cpu: DepthMap, other: DepthMap) -> "Difference":
        depth = 1 - float(np.isclose(other.depth, on_cpu.depth, rtol=SAME_DEPTH, atol=0).mean())
        if not (isinstance(on_cpu, BracketedMap) and isinstance(other, BracketedMap)):
            return cls(depth)
        changed = (other.bracket.near != on_cpu.bracket.near) | (other.bracket.far != on_cpu.bracket.far)
        as_cautious = other.bracket.near <= on_cpu.bracket.near  # NaN is not.
        return cls(depth, float(changed.mean()), float(np.mean(~as_cautious)))

    def is_tolerable(self) -> bool:
        return self.depth <= TOLERANCE.depth and self.bracket <= TOLERANCE.bracket and self.bolder <= TOLERANCE.bolder


TOLERANCE = Difference(depth=0.01, bracket=0.03, bolder=0.0002)


def mismatch_on(device: str) -> str | None:
    """Measures one small scene both ways, and says what is amiss."""
    stereo, scene = SweepStereo(brackets=True), pole_and_wall(160, 128)
    difference = Difference.between(stereo.measure(*scene), TorchSweep(stereo, device).measure(*scene))
    if difference.is_tolerable():
        return None
    return (
        f"in a trial, {difference.depth * 100:.1f} % of its depths "
        f"and {difference.bracket * 100:.1f} % of its free space differed from the CPU's"
    )


def pole_and_wall(width: int, height: int) -> tuple[View, list[View], DepthRange]:
    """Three views of a mottled pole before a slanting wall, as a stereo method takes them."""
    camera = Camera.centred(width, height, float(width))
    mottle = np.random.default_rng(0).uniform(-1, 1, (256, 256, 3)).astype(np.float32)
    rays = camera.rays(np.dstack(np.meshgrid(np.arange(width), np.arange(height))))
    views = []
    for place_m in np.array([(0.0, 0.0, 0.0), *_SOURCE_PLACES_M]):
        to_wall_m = (_WALL_M + _WALL_SLOPE * place_m[0] - place_m[2]) / (1 - _WALL_SLOPE * rays[..., :1])
        on_wall_m, on_pole_m = place_m + rays * to_wall_m, place_m + rays * (_POLE_M - place_m[2])
        # The pole's mottle is from elsewhere, or it would match the wall behind it.
        points_m = np.where(np.abs(on_pole_m[..., :1]) < _POLE_RADIUS_M, on_pole_m + _POLE_PATCH_M, on_wall_m)
        texels = (points_m[..., :2] * width / (3 * _WALL_M)).astype(np.float32)  # About three pixels wide.
        grain = cv2.remap(mottle, texels[..., 0], texels[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        # Bright and faint higher up, where sums of squares need all of float32.
        image = 190 + grain * np.interp(points_m[..., 1:2], (-1.0, 1.0), (12.0, 60.0))
        views.append(View(np.asarray(image, np.uint8), camera, Pose(np.eye(3), place_m)))
    return views[0], views[1:], DepthRange(1.6, np.inf)
