"""One step of learning. Muon takes the inner kernels, which learn faster by it, and AdamW the rest."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from app.networks.device import quick_precision
from app.networks.obstacle_net import VARIANTS, Outputs
from app.perception.obstacles import FARTHEST_M, REACH_M

_RATES = {"ranging": 0.004, "paper": 0.0005}
_WARM_UP = 0.02  # Of the run.
_NEAREST_M = 0.3
_HEIGHT_ERROR_M = 0.04


class Learner:
    def __init__(self, variant: str, device: str) -> None:
        self.network, self._device = VARIANTS[variant](), device
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        weights = list(self.network.parameters())
        self._kernels = [each for each in weights if each.dim() == 4 and each.shape[-1] == 3 < each.shape[1]]
        self._matrices = [_flat(kernel.detach()) for kernel in self._kernels]
        others = [each for each in weights if all(each is not kernel for kernel in self._kernels)]
        self._optimisers = (
            torch.optim.Muon(self._matrices, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.05, fused=True),
        )

    def state(self) -> dict[str, Any]:
        return {"network": self.network.state_dict(), "optimisers": [each.state_dict() for each in self._optimisers]}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

    def learn(self, records: Sequence[np.void], progress: float, rng: np.random.Generator) -> float:
        """`progress` is the share of the run that has passed. Gives the loss."""
        batch = _batch(records, rng, self._device)
        with quick_precision(torch.device(self._device)):
            found = self.network.train()(batch["picture"], batch["height_m"])
        loss = _loss(found, batch)
        self.network.zero_grad()
        loss.backward()
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _flat(kernel.grad)
        rate = _RATES[self.network.variant] * min(progress / _WARM_UP, 1.0, 1.4 * (1 - progress))
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        return loss.item()


def _flat(kernel: Tensor) -> Tensor:
    """A view, since Muon takes only matrices."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def _batch(records: Sequence[np.void], rng: np.random.Generator, device: str) -> dict[str, Tensor]:
    """Half are mirrored, and each gets other colours."""
    pictures, mirrored = (
        np.empty((len(records), *records[0]["picture"].shape), np.uint8),
        rng.random(len(records)) < 0.5,
    )
    for picture, record, is_mirrored in zip(pictures, records, mirrored, strict=True):
        mixing = rng.uniform(0.7, 1.25) * (np.eye(3) + rng.normal(0, 0.08, (3, 3)))
        recolouring = np.column_stack([mixing, np.full(3, rng.normal(0, 10))])
        cv2.transform(cv2.flip(record["picture"], 1) if is_mirrored else record["picture"], recolouring, picture)
    batch = {
        name: np.array([record[name] for record in records]) for name in ("height_m", "clear_m", "fan_m", "depth_m")
    }
    for name in ("fan_m", "depth_m"):
        batch[name][mirrored] = batch[name][mirrored, ..., ::-1]
    batch["height_m"] += rng.normal(0, _HEIGHT_ERROR_M, len(records))
    return {name: torch.from_numpy(values).to(device) for name, values in (batch | {"picture": pictures}).items()}


def _loss(found: Outputs, batch: dict[str, Tensor]) -> Tensor:
    loss = functional.binary_cross_entropy_with_logits(found.logits, (batch["clear_m"] < REACH_M).float())
    for logs, name, weight in ((found.clear, "clear_m", 2), (found.fan, "fan_m", 3), (found.depth, "depth_m", 4)):
        if logs is not None:
            wanted = batch[name].clamp(_NEAREST_M, FARTHEST_M).log()
            error = torch.where(batch[name] >= FARTHEST_M, (logs - wanted).clamp(max=0.0), logs - wanted)
            loss = loss + weight * functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.03)
    return loss
