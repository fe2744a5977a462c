"""The network as it learns: its pretrained start, its losses and its steps."""

import copy
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from app.errors import MeshpilotError
from app.geometry.arrays import Ints
from app.networks.building_backbone import LEVELS
from app.networks.building_designs import DESIGNS
from app.networks.building_net import BuildingNet, image_list
from app.training.buildings.crops import Crop

_BACKBONE_RATE, _HEAD_RATE = 0.005, 0.0008  # The first as a share of each layer's own size.
_AVERAGE_EVERY, _AVERAGE_SHARE = 5, 0.02
_LEAST_AREA_PX = 16
_ZOOM_WEIGHT = 0.5


class Learner:
    def __init__(self, start: BuildingNet, device: str) -> None:
        self._network, self._device, self._steps = start.to(device).train(), device, 0
        self.averaged = copy.deepcopy(start).eval().requires_grad_(False)
        stages = start.get_submodule("backbone.layers.stages")
        first, *later = stages.children()
        first.requires_grad_(False)  # Its edges and colours are a photograph's, and it is dear to train.
        # Folded layers differ in size a hundredfold, and Adam's steps do not.
        groups: list[dict[str, Any]] = [
            {"params": list(layer.parameters()), "rate": _BACKBONE_RATE * max(layer.weight.std().item(), 0.005)}
            for layer in nn.ModuleList(later).modules()
            if isinstance(layer, nn.Conv2d)
        ]
        heads = [each for name, each in start.named_parameters() if ".stages." not in name]
        groups.append({"params": heads, "rate": _HEAD_RATE, "weight_decay": 0.05})
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)

    def learn(self, crops: Sequence[Crop], rate_share: float) -> float:
        for group in self._optimiser.param_groups:
            group["lr"] = group["rate"] * rate_share
        loss = torch.stack(list(self._losses(crops).values())).sum()
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        if nn.utils.clip_grad_norm_(self._network.parameters(), 5.0, foreach=True).isfinite():
            self._optimiser.step()
        self._steps += 1
        if self._steps % _AVERAGE_EVERY == 1:
            share = max(_AVERAGE_SHARE, min(8 * _AVERAGE_EVERY / self._steps, 1))
            for mean, now in zip(self.averaged.parameters(), self._network.parameters(), strict=True):
                mean.lerp_(now.detach(), share)
        return loss.item()

    def state(self) -> dict[str, Any]:
        return {"steps": self._steps, **{name: part.state_dict() for name, part in self._parts().items()}}

    def restore(self, state: dict[str, Any]) -> None:
        self._steps = state["steps"]
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"network": self._network, "averaged": self.averaged, "optimiser": self._optimiser}

    def _losses(self, crops: Sequence[Crop]) -> dict[str, Tensor]:
        """Mask R-CNN's, and dense ones. Those teach the backbone at every pixel, and the heads only at a few."""
        network, pictures = self._network, self._tensor([crop.colours for crop in crops])
        images, targets = image_list(pictures), [self._instances(crop.buildings) for crop in crops]
        features, zooms = network.backbone(pictures)
        proposals, losses = network.rpn(images, features, targets)
        losses |= network.roi_heads(features, proposals, images.image_sizes, targets)[1]
        logits = network.roofs(features[LEVELS[0]])
        true = self._tensor([_roofs_and_edges(crop.buildings, logits.shape[-1]) for crop in crops])
        chances = logits.sigmoid()
        dice = (2 * (chances * true).sum((0, 2, 3)) + 1) / ((chances.square() + true.square()).sum((0, 2, 3)) + 1)
        losses["roofs"] = 2 * functional.binary_cross_entropy_with_logits(logits, true) + 1 - dice.mean()
        weights = functional.adaptive_avg_pool2d(true[:, 0], zooms.shape[1:]) + 0.05
        judged = (zooms * weights).sum((1, 2)) / weights.sum((1, 2))
        errors = judged - self._tensor([np.float32(crop.zoom) for crop in crops])
        return {**losses, "zoom": _ZOOM_WEIGHT * errors.square().mean()}

    def _instances(self, buildings: Ints) -> dict[str, Tensor]:
        boxes, masks = [], []
        for number, place in enumerate(ndimage.find_objects(buildings), 1):
            if place and np.count_nonzero(buildings[place] == number) >= _LEAST_AREA_PX:
                boxes.append((place[1].start, place[0].start, place[1].stop, place[0].stop))
                masks.append(buildings == number)
        return {
            "boxes": self._tensor(boxes).float().reshape(-1, 4),
            "masks": self._tensor(masks).byte().reshape(-1, *buildings.shape),
            "labels": torch.ones(len(boxes), dtype=torch.int64, device=self._device),
        }

    def _tensor(self, rows: Sequence[Any]) -> Tensor:
        return torch.from_numpy(np.array(rows)).to(self._device)


def pretrained_start(backbone: str) -> BuildingNet:
    import timm

    name = DESIGNS[backbone].pretrained
    try:
        source = timm.create_model(name, pretrained=True)
    except (OSError, RuntimeError) as error:
        raise MeshpilotError(
            f"Cannot fetch the pretrained timm/{name} from Hugging Face. The first run with a --backbone needs the "
            "internet, or a copy of that model in the folder that HF_HUB_CACHE names."
        ) from error
    return BuildingNet(backbone, source.state_dict())


def _roofs_and_edges(buildings: Ints, side: int) -> np.ndarray:
    edges = cv2.morphologyEx(buildings, cv2.MORPH_GRADIENT, np.ones((buildings.shape[0] // side + 1,) * 2))
    maps = ((each > 0).astype(np.float32) for each in (buildings, edges))
    return np.stack([cv2.resize(each, (side, side), interpolation=cv2.INTER_AREA) for each in maps])
