"""Runs the building detector's network on a picture, turned and zoomed several ways, and averages what it says."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import nms, roi_align

from app.formats.aerial.photo import resized
from app.geometry.arrays import Floats, Image
from app.networks.building_backbone import LEVELS
from app.networks.building_net import PROPOSALS, BuildingNet, image_list

_BOX_NMS = 0.5  # Only thins them. The boxes of neighbours that stand askew overlap by far more than their roofs.
_LEAST_SCORE = 0.05


@dataclass(frozen=True)
class _Turn:
    """Each is its own inverse, but for its zoom."""

    half: bool
    transposed: bool
    zoom: float

    def maps(self, maps: Tensor) -> Tensor:
        maps = maps.flip(-2, -1) if self.half else maps
        return maps.transpose(-2, -1) if self.transposed else maps

    def boxes(self, shares: Tensor) -> Tensor:
        shares = 1 - shares[:, [2, 3, 0, 1]] if self.half else shares
        return shares[:, [1, 0, 3, 2]] if self.transposed else shares


_TURNS = _Turn(False, False, 1.0), _Turn(True, True, 1.3), _Turn(True, False, 1.45), _Turn(False, True, 1.1)


class _View:
    """One turn of the picture. Boxes come and go unturned, in shares of the picture's width and height."""

    def __init__(self, network: BuildingNet, picture: Image, turn: _Turn) -> None:
        stride_px = 2 ** (len(network.design.blocks) + 1)
        # Stretched a little rather than padded, so that its edges look as they did in training.
        height, width = (max(round(side * turn.zoom / stride_px), 1) * stride_px for side in picture.shape[:2])
        upright = torch.tensor(resized(picture, (width, height)), device=next(network.parameters()).device)
        turned = turn.maps(upright.permute(2, 0, 1)).permute(1, 2, 0)[None].contiguous()
        self._network, self._turn, self._images = network, turn, image_list(turned)
        self._features, self.zooms = network.backbone(turned)
        self.roofs: Tensor = turn.maps(network.roofs(self._features[LEVELS[0]])[:, :1].sigmoid())
        self._sides_px = self.roofs.new_tensor(self._images.image_sizes[0][::-1] * 2)

    def proposals(self, count: int) -> Tensor:
        rpn = self._network.rpn
        rpn._pre_nms_top_n["testing"], rpn._post_nms_top_n["testing"] = 2 * count, count
        [boxes_px], _ = rpn(self._images, self._features)
        return self._turn.boxes(boxes_px / self._sides_px)

    def judged(self, boxes: Tensor) -> Tensor:
        """Rows of a better box and its score."""
        heads, turned_px = self._network.roi_heads, [self._turn.boxes(boxes) * self._sides_px]
        pooled = heads.box_roi_pool(self._features, turned_px, self._images.image_sizes)
        logits, shifts = heads.box_predictor(heads.box_head(pooled))
        better = self._turn.boxes(heads.box_coder.decode(shifts, turned_px)[:, 1] / self._sides_px)
        return torch.column_stack([better.clamp(0, 1), logits.softmax(1)[:, 1]])

    def masks(self, boxes: Tensor) -> Tensor:
        """Over each box, the mask head's chances and then the dense head's."""
        heads, turned_px = self._network.roi_heads, [self._turn.boxes(boxes) * self._sides_px]
        logits = heads.mask_predictor(heads.mask_roi_pool(self._features, turned_px, self._images.image_sizes))
        cells = boxes * boxes.new_tensor(self.roofs.shape[:1:-1] * 2)
        roofs = roi_align(self.roofs, [cells], logits.shape[-1], sampling_ratio=1, aligned=True)
        return torch.stack([self._turn.maps(logits[:, 1].sigmoid()), roofs[:, 0]])


@torch.inference_mode()
def look(network: BuildingNet, picture: Image, turns: int) -> tuple[Floats, Floats, Floats]:
    """Boxes as x0, y0, x1, y1 in shares of the picture, their scores, and a mask over each."""
    views = [_View(network, picture, turn) for turn in _TURNS[:turns]]
    count = math.ceil(PROPOSALS * max(math.prod(picture.shape[:2]) / network.design.crop_px**2, 1))
    rows = _thinned(torch.cat([view.judged(view.proposals(count)) for view in views]), picture)
    if len(rows):
        rows = _thinned(torch.stack([view.judged(rows[:, :4]) for view in views]).mean(0), picture)
    if not len(rows):
        return np.empty((0, 4)), np.empty(0), np.empty((0, 1, 1))
    batches = rows[:, :4].split(PROPOSALS)
    masks, roofs = torch.cat([torch.stack([view.masks(boxes) for view in views]).mean(0) for boxes in batches], 1)
    # The box head is too sure of itself. A building must also lie where the dense head sees a roof.
    on_roof = (roofs * (masks > 0.5)).sum((1, 2)) / (masks > 0.5).sum((1, 2)).clamp(min=1)
    return rows[:, :4].cpu().numpy(), (rows[:, 4] * on_roof).cpu().numpy(), masks.cpu().numpy()


@torch.inference_mode()
def judge_zoom(network: BuildingNet, picture: Image) -> tuple[float, float]:
    """The log of how much larger its roofs look than those that the network knows, and their share of it."""
    view = _View(network, picture, _TURNS[0])
    roofs = functional.adaptive_avg_pool2d(view.roofs[:, 0] ** 2, view.zooms.shape[1:])
    return float((roofs * view.zooms).sum() / roofs.sum().clamp(min=1e-6)), float(roofs.mean())


def _thinned(rows: Tensor, picture: Image) -> Tensor:
    sides_px = (rows[:, 2:4] - rows[:, :2]) * rows.new_tensor(picture.shape[1::-1])
    rows = rows[(rows[:, 4] >= _LEAST_SCORE) & (sides_px >= 2).all(1)]
    return rows[nms(rows[:, :4], rows[:, 4], _BOX_NMS)]
