"""The network in training: its batches, its errors and its optimiser."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from app.errors import BadInput
from app.networks.device import quick_precision
from app.networks.mono.network import DepthNetwork, Inputs
from app.training.depth.losses import mean_loss
from app.training.depth.recipe import Recipe
from app.training.depth.samples import Sample

_PRETRAINED_GAIN = 0.05  # On the rate, so that the encoder keeps what it knows.
_PIXELS_A_STEP = 1200  # Of each picture with points: a plane costs more to fit than its neighbour's has to teach.
_GAPS = (0.06, 0.16)  # From a pixel to its nearest point, in widths. Across these, caution comes in.
_TOO_FAR_COST = 2.5  # A wall that is nearer than it seems is flown into; one that is farther only costs a detour.


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: Inputs
    features: list[Tensor] | None  # Of a frozen encoder.
    depth: Tensor  # Batch x pixels, in the network's unit.
    too_far_cost: Tensor | None  # The same, with points.


class Learner:
    def __init__(self, recipe: Recipe, device: str) -> None:
        torch.manual_seed(recipe.seed)
        self._recipe, self._device = recipe, torch.device(device)
        self.network = _first_network(recipe).to(self._device)
        self.steps = 0
        groups: list[dict[str, Any]] = [{"params": self.network.decoder.parameters(), "gain": 1.0}]
        if not recipe.frozen:
            gain = _PRETRAINED_GAIN if recipe.pretrained else 0.5
            groups.append({"params": self.network.encoder.parameters(), "gain": gain})
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)

    def batch(self, samples: list[Sample]) -> Batch:
        hints = [sample.hints for sample in samples if sample.hints]
        inputs = self.network.inputs([sample.image for sample in samples], hints)
        depth, features, too_far_cost = np.array([sample.depth_m for sample in samples]), None, None
        if hints:
            depth = depth / np.array([each.median_m for each in hints])[:, None, None]
            gaps = np.array([each.gap_px for each in hints]) / depth.shape[2]
            too_far_cost = self._flat(np.interp(gaps, _GAPS, (1, _TOO_FAR_COST)))
        if self._recipe.frozen:
            self.network.encoder.train(not self._recipe.pretrained)  # Random weights still need their statistics.
            with torch.no_grad(), quick_precision(self._device):
                features = self.network.encoder(inputs.pictures)
        return Batch(inputs, features, self._flat(depth), too_far_cost)

    def learn(self, batch: Batch, rng: Generator) -> float:
        """One step. Returns its loss."""
        (self.network.decoder if self._recipe.frozen else self.network).train()
        pixels = np.arange(batch.depth.shape[1])
        if batch.too_far_cost is not None:
            pixels = np.sort(rng.permutation(pixels)[:_PIXELS_A_STEP])
        at = torch.from_numpy(pixels).to(self._device)
        with quick_precision(self._device):
            log_depth = self.network(batch.inputs, batch.features, at)
        known = batch.depth[:, at] > 0
        log_depth, depth = log_depth[known], batch.depth[:, at][known]
        if batch.too_far_cost is None:
            errors = log_depth.exp() - depth
        else:  # Of the logarithm, since nothing else here depends on the scale.
            errors = log_depth - depth.log()
            errors = torch.where(errors > 0, errors * batch.too_far_cost[:, at][known], errors)
        loss = mean_loss(self._recipe.loss, errors)
        self.network.zero_grad()
        loss.backward()
        learning = [weight for group in self._optimiser.param_groups for weight in group["params"]]
        if nn.utils.clip_grad_norm_(learning, 1.0, foreach=True).isfinite():
            for group in self._optimiser.param_groups:
                group["lr"] = self._recipe.rate(self.steps) * group["gain"]
            self._optimiser.step()
        self.steps += 1
        return loss.item()

    def state(self) -> dict[str, Any]:
        return {"network": self.network.state_dict(), "optimiser": self._optimiser.state_dict(), "steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.steps = state["steps"]

    def _flat(self, maps: np.ndarray) -> Tensor:
        return torch.from_numpy(maps.astype(np.float32)).flatten(1).to(self._device)


def _first_network(recipe: Recipe) -> DepthNetwork:
    logging.getLogger("timm").setLevel(logging.ERROR)  # It warns that the classifier's own layers are not used.
    try:
        return DepthNetwork(recipe.design, pretrained=recipe.pretrained)
    except Exception as error:  # The hub's client raises its own kinds, and its HTTP library's.
        if not recipe.pretrained:
            raise
        raise BadInput(
            f"Cannot get the ImageNet weights timm/{recipe.design.encoder.timm_name} from Hugging Face "
            f"({type(error).__name__}). Connect to the internet, or add --from-scratch."
        ) from error
