"""The network in training: its loss, its optimisers, and the running average of its weights."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from app.geometry.arrays import Floats
from app.networks.cds.network import TEMPERATURE, CdsMvsNet, Prediction, Stage
from app.networks.device import quick_precision
from app.training.mvs.first_weights import start_as_matcher
from app.training.mvs.samples import Sample

_STAGE_WEIGHTS = (0.7, 1.0, 1.0)
_AVERAGED_STEPS = 200


class Learner:
    def __init__(self, device: str, seed: int) -> None:
        torch.manual_seed(seed)
        self._device = torch.device(device)
        self._network = CdsMvsNet()
        start_as_matcher(self._network)
        # Batch norm keeps its first statistics: those of a few small crops would not suit a whole picture.
        self._network.to(self._device).eval()
        self.average = copy.deepcopy(self._network).requires_grad_(False)
        self.steps = 0
        named = dict(self._network.named_parameters())
        # The temperature magnifies the choice of kernel, and the range of depths the refinement, so they move slowly.
        gentle = [named.pop(name) for name in list(named) if name.endswith(("att_weights.3.weight", "res.weight"))]
        self._kernels = [named.pop(name) for name in list(named) if named[name].ndim > 1 and len(named[name]) >= 8]
        self._matrices = [kernel.detach().flatten(1) for kernel in self._kernels]  # Views: Muon takes only matrices.
        groups: list[dict[str, Any]] = [{"params": list(named.values())}, {"params": gentle, "gain": TEMPERATURE}]
        self._optimisers: dict[str, torch.optim.Optimizer] = {
            "adam": torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.01, fused=True),
            "muon": torch.optim.Muon(self._matrices, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        }

    def learn(self, samples: list[Sample], hypothesis_counts: tuple[int, int, int], rate: float) -> float:
        """One step. Returns its loss."""
        with quick_precision(self._device):
            prediction = self._network(*self._inputs(samples), hypothesis_counts=hypothesis_counts)
        truth = self._tensor([sample.depth for sample in samples])
        loss = _loss(prediction, truth, self._tensor([sample.interval for sample in samples])[:, None, None])
        self._network.zero_grad()
        loss.backward()
        self.steps += 1
        if nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True).isfinite():
            self._descend(rate)
        return loss.item()

    @torch.no_grad()
    def relative_errors(self, network: CdsMvsNet, samples: list[Sample]) -> Floats:
        """Of the depth, at every known pixel."""
        network.to(self._device)
        with quick_precision(self._device):
            depths = np.array([network(*self._inputs([sample])).depth[0].cpu().numpy() for sample in samples])
        truth = np.array([sample.depth for sample in samples])
        return np.abs(depths[truth > 0] / truth[truth > 0] - 1)

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()} | {"steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.steps = state["steps"]

    def _parts(self) -> dict[str, Any]:
        return {"network": self._network, "average": self.average} | self._optimisers

    @torch.no_grad()
    def _descend(self, rate: float) -> None:
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = kernel.grad.flatten(1)
        for optimiser in self._optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = rate * group.get("gain", 1.0)
            optimiser.step()
        for mean, weight in zip(self.average.parameters(), self._network.parameters(), strict=True):
            mean.lerp_(weight, 1 / min(1 + self.steps / 10, _AVERAGED_STEPS))

    def _inputs(self, samples: list[Sample]) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, int]:
        views = [sample.views for sample in samples]
        return (
            self._tensor([[view.image for view in each] for each in views]).movedim(-1, 2) / 255,
            self._tensor([[view.camera.matrix for view in each] for each in views]),
            self._tensor([[view.mission_from_camera.inverse().matrix for view in each] for each in views]),
            self._tensor([sample.near for sample in samples]),
            self._tensor([sample.interval for sample in samples]),
            samples[0].depth_count,
        )

    def _tensor(self, values: list) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32)).to(self._device)


def _loss(prediction: Prediction, truth: Tensor, interval: Tensor) -> Tensor:
    loss = _depth_loss(prediction.depth, truth, interval)
    for stage, weight in zip(prediction.stages, _STAGE_WEIGHTS, strict=True):
        every = truth.shape[-1] // stage.depth.shape[-1]
        sparse = truth[:, ::every, ::every]
        loss = loss + weight * (_depth_loss(stage.depth, sparse, interval) + _cross_entropy(stage, sparse))
    return loss


def _depth_loss(depth: Tensor, truth: Tensor, interval: Tensor) -> Tensor:
    """Grows as a logarithm, so that the hidden pixels do not drown the rest."""
    return _mean_where(((depth - truth).abs() / interval).log1p(), truth > 0)


def _cross_entropy(stage: Stage, truth: Tensor) -> Tensor:
    """The two hypotheses either side of the truth share its label."""
    hypotheses = stage.hypotheses
    step = hypotheses.diff(dim=1).amax(1, keepdim=True).clamp_min(1e-9)
    labels = (1 - (hypotheses - truth[:, None]).abs() / step).clamp_min(0)
    labels = labels / labels.sum(1, keepdim=True).clamp_min(1e-6)
    within = (truth >= hypotheses[:, 0]) & (truth <= hypotheses[:, -1])
    return _mean_where(-(labels * stage.logits.log_softmax(1)).sum(1) * within, truth > 0)


def _mean_where(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp_min(1)
