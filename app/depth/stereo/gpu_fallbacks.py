"""What stereo does when memory runs out, or the GPU fails."""

import threading
from collections.abc import Sequence

import cv2
import numpy as np

from app.depth.interface import DepthRange, Stereo
from app.errors import MeshpilotError
from app.mapping.views import DepthMap, View, undistorted_camera
from app.networks.device_faults import cause_of, is_out_of_memory

_SIDE_SHARES = (1.0, 0.71, 0.5, 0.35, 0.25)  # Each needs half the memory of the one before.
_MIN_SIDE_PX = 96
_SAME_SURFACE = 0.01  # A share of the depth.

_changing = threading.Lock()  # Not each object's own, so that they can be sent to another process.


class Shrinking:
    """Retries with smaller pictures when memory runs out, and keeps to the size that fitted."""

    def __init__(self, stereo: Stereo) -> None:
        self._stereo = stereo
        self._step = 0

    @property
    def warnings(self) -> list[str]:
        shrunk = (
            f"Memory ran out, so depth was measured on pictures {_SIDE_SHARES[self._step] * 100:.0f} % as wide, "
            "and shows less detail. Close other programs, above all those that use the GPU."
        )
        return [*warnings_of(self._stereo), *([shrunk] if self._step else [])]

    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        shorter_side_px = min(reference.camera.width, reference.camera.height)
        last_step = max(sum(share * shorter_side_px >= _MIN_SIDE_PX for share in _SIDE_SHARES) - 1, 0)
        for step in range(min(self._step, last_step), last_step + 1):
            small, *others = (_shrunk(view, _SIDE_SHARES[step]) if step else view for view in (reference, *sources))
            try:
                measured = self._stereo.measure(small, others, depths)
            except Exception as error:
                if not is_out_of_memory(error):
                    raise
                continue  # The error is not kept, since its traceback holds the memory.
            with _changing:
                self._step = max(self._step, step)
            return enlarged(measured, reference) if step else measured
        raise MeshpilotError("Memory ran out even for the smallest pictures. Close other programs and try again.")


class FallingBack:
    """Uses a method on the GPU until it first fails, and from then on the default stereo on the CPU."""

    def __init__(self, on_gpu: Stereo, on_cpu: Stereo, fault: str | None = None) -> None:
        """With a `fault`, the GPU is never tried."""
        self._on_gpu, self._on_cpu, self.fault = on_gpu, on_cpu, fault

    @property
    def device(self) -> str:
        return "cpu" if self.fault else "cuda"

    @property
    def warnings(self) -> list[str]:
        failed = f"The default stereo took over on the CPU, because the GPU failed: {self.fault}."
        return [*warnings_of(self._on_gpu), *([failed] if self.fault else [])]

    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        if self.fault is None:
            try:
                return self._on_gpu.measure(reference, sources, depths)
            except Exception as error:
                self.fault = self.fault or cause_of(error)  # After one CUDA error, later ones only echo it.
        return self._on_cpu.measure(reference, sources, depths)


def warnings_of(stereo: Stereo) -> list[str]:
    return [str(line) for line in getattr(stereo, "warnings", ())]


def _shrunk(view: View, side_share: float) -> View:
    camera = undistorted_camera(view.camera, round(view.camera.width * view.camera.height * side_share**2))
    image = cv2.resize(view.image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
    return View(np.asarray(image, np.uint8), camera, view.mission_from_camera)


def enlarged(small: DepthMap, reference: View) -> DepthMap:
    """Smooth within a surface, but never a blend of two surfaces, or of a depth and a gap."""
    size = (reference.camera.width, reference.camera.height)
    blocky = np.asarray(cv2.resize(small.depth, size, interpolation=cv2.INTER_NEAREST_EXACT), np.float32)
    blended = np.asarray(cv2.resize(small.depth, size, interpolation=cv2.INTER_LINEAR), np.float32)
    depth = np.where(np.abs(blended - blocky) < _SAME_SURFACE * blocky, blended, blocky)
    return DepthMap(reference, depth)  # With no bracket: a smaller picture can lose a pole, and free its space.
