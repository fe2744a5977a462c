"""Chooses between the GPU and the CPU. Torch is imported only on a machine that has an NVIDIA card."""

import ctypes
import sys
from functools import cache

from app.depth.gpu_fallbacks import FallingBack, Shrinking
from app.depth.interface import Stereo
from app.depth.sweep import SweepStereo
from app.errors import BadInput
from app.settings import load_settings

__all__ = ["FallingBack", "Shrinking", "best_device", "on_best_device"]

_CUDA_ERROR_NO_DEVICE, _CUDA_ERROR_STUB_LIBRARY = 100, 34


def best_device() -> str:
    """Either "cuda" or "cpu". Raises BadInput if the settings ask for a GPU that cannot be used."""
    wanted = load_settings().device
    if wanted == "cpu":
        return "cpu"
    fault = _torch_fault() if _has_card() else "no NVIDIA card with a driver was found"
    if fault and wanted == "cuda":
        raise BadInput(f"MESHPILOT_DEVICE is cuda, but {fault}. Unset it to use the CPU.")
    return "cpu" if fault else "cuda"


def on_best_device(stereo: SweepStereo) -> Stereo:
    return stereo


@cache
def _has_card() -> bool:
    """Asks the driver itself. One that is there but fails counts, so that torch can say what is wrong."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) not in (_CUDA_ERROR_NO_DEVICE, _CUDA_ERROR_STUB_LIBRARY)


@cache
def _torch_fault() -> str | None:
    from app.networks.device import gpu_fault

    return gpu_fault()
