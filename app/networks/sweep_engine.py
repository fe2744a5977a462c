"""The default stereo's `Engine` in torch. Nothing between `upload` and `download` waits for the GPU."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from app.geometry.arrays import Floats
from app.networks import sweep_filters, sweep_labels, sweep_matching

_one_at_a_time = threading.Lock()


class TorchEngine:
    where: Any = staticmethod(torch.where)
    minimum = staticmethod(torch.minimum)
    zeros_like = staticmethod(torch.zeros_like)
    blur = staticmethod(sweep_filters.blur)
    median = staticmethod(sweep_filters.median)
    spread = staticmethod(sweep_filters.spread)
    bilateral = staticmethod(sweep_filters.bilateral)
    doubled = staticmethod(sweep_filters.doubled)
    costs = staticmethod(sweep_matching.costs)
    parallax_px = staticmethod(sweep_matching.parallax_px)
    plausible = staticmethod(sweep_matching.plausible)
    aggregate = staticmethod(sweep_labels.aggregate)
    pick_labels = staticmethod(sweep_labels.pick_labels)

    def __init__(self, device: str) -> None:
        self._device = device

    @contextmanager
    def upload(self, arrays: Sequence[Floats]) -> Iterator[Sequence[Tensor]]:
        """Threads take turns: they would share one queue on the GPU anyway, and each would need its own memory."""
        packed = torch.from_numpy(np.concatenate([array.ravel() for array in arrays]))
        with _one_at_a_time, torch.inference_mode():
            parts = packed.to(self._device).split([array.size for array in arrays])
            yield [part.view(array.shape) for part, array in zip(parts, arrays, strict=True)]

    def download(self, arrays: Sequence[Tensor]) -> Sequence[NDArray[Any]]:
        packed = torch.cat([array.flatten().float() for array in arrays]).cpu()
        parts = packed.split([array.numel() for array in arrays])
        return [part.view(array.shape).to(array.dtype).numpy() for part, array in zip(parts, arrays, strict=True)]
