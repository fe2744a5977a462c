"""Chooses between the GPU and the CPU. Torch is imported only on a machine that has an NVIDIA card."""

import ctypes
import sys
from functools import cache

from app.depth.interface import Stereo
from app.depth.stereo.gpu_fallbacks import FallingBack, Shrinking
from app.depth.stereo.sweep import SweepStereo
from app.errors import BadInput
from app.networks.device_faults import cause_of
from app.settings import load_settings

__all__ = ["FallingBack", "Shrinking", "best_device", "device_warnings", "has_driver", "on_best_device"]

_NO_CARD_STATUSES = (34, 100)  # CUDA_ERROR_STUB_LIBRARY, CUDA_ERROR_NO_DEVICE.


def has_driver() -> bool:
    """Whether a GPU is worth trying. It never imports torch. Raises BadInput if the settings ask for a missing one."""
    wanted = load_settings().device
    if wanted == "cuda" and not _has_card():
        raise BadInput("MESHPILOT_DEVICE is cuda, but no NVIDIA card with a driver was found. Unset it to use the CPU.")
    return wanted != "cpu" and _has_card()


def best_device() -> str:
    """Either "cuda" or "cpu". Raises BadInput if the settings ask for a GPU that cannot be used."""
    return "cuda" if has_driver() and not _refused(_torch_fault()) else "cpu"


def device_warnings() -> list[str]:
    """Why `best_device` passes over a card that is there."""
    fault = _torch_fault() if has_driver() else None
    return [f"The GPU was not used, because torch cannot compute on it: {fault}."] if fault else []


def on_best_device(stereo: SweepStereo) -> Stereo:
    """Where there is a card, the result has `warnings`, and `device` says where it measures by now."""
    if not has_driver():
        return stereo
    if fault := _refused(_torch_fault() or _trial_fault()):
        return FallingBack(stereo, stereo, fault)
    from app.depth.stereo.gpu_sweep import TorchSweep

    on_gpu = TorchSweep(stereo, "cuda")
    # A smaller picture can lose a thin pole, and its brackets would free the space there. The CPU keeps up in a flight.
    return FallingBack(on_gpu if stereo.brackets else Shrinking(on_gpu), stereo)


def _refused(fault: str | None) -> str | None:
    if fault and load_settings().device == "cuda":
        raise BadInput(f"MESHPILOT_DEVICE is cuda, but the GPU failed: {fault}. Unset it to use the CPU.")
    return fault


@cache
def _has_card() -> bool:
    """Asks the driver itself. One that is there but fails counts, so that torch can say what is wrong."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) not in _NO_CARD_STATUSES


@cache
def _torch_fault() -> str | None:
    try:
        from app.networks.device import try_gpu

        try_gpu()
    except Exception as error:
        return cause_of(error)
    return None


@cache
def _trial_fault() -> str | None:
    from app.depth.stereo.gpu_sweep import mismatch_on

    try:
        return mismatch_on("cuda")
    except Exception as error:
        return cause_of(error)
