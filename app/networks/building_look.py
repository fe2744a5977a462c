"""Runs the building detector's network on a picture, turned several ways, and averages what it says."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import clip_boxes_to_image, nms, remove_small_boxes

from app.geometry.arrays import Floats, Image
from app.networks.building_backbone import LEVELS
from app.networks.building_net import PROPOSALS, BuildingNet, image_list

_BOX_NMS = 0.5  # Only thins them. The boxes of neighbours that stand askew overlap by far more than their roofs.
_LEAST_SCORE = 0.05


@dataclass(frozen=True)
class _Turn:
    """Each is its own inverse, given the size of what it is applied to."""

    half: bool
    transposed: bool

    def maps(self, maps: Tensor) -> Tensor:
        maps = maps.flip(-2, -1) if self.half else maps
        return maps.transpose(-2, -1) if self.transposed else maps

    def boxes(self, boxes: Tensor, shape: tuple[int, int]) -> Tensor:
        boxes = boxes.new_tensor(shape[::-1] * 2) - boxes[:, [2, 3, 0, 1]] if self.half else boxes
        return boxes[:, [1, 0, 3, 2]] if self.transposed else boxes


_TURNS = _Turn(False, False), _Turn(True, True), _Turn(True, False), _Turn(False, True)


class _View:
    """One turn of the picture. Boxes and maps come and go unturned."""

    def __init__(self, network: BuildingNet, picture: Image, turn: _Turn) -> None:
        upright = torch.tensor(picture, device=next(network.parameters()).device).permute(2, 0, 1)
        turned = turn.maps(upright).permute(1, 2, 0)[None].contiguous()
        self._network, self._turn, self._images = network, turn, image_list(turned)
        self._shape, self._turned_shape = (picture.shape[0], picture.shape[1]), self._images.image_sizes[0]
        self._features, self.zooms = network.backbone(turned)
        self.roofs: Tensor = turn.maps(network.roofs(self._features[LEVELS[0]]).sigmoid())

    def proposals(self) -> Tensor:
        rpn = self._network.rpn
        count = math.ceil(PROPOSALS * max(math.prod(self._shape) / self._network.design.crop_px**2, 1))
        rpn._pre_nms_top_n["testing"], rpn._post_nms_top_n["testing"] = 2 * count, count
        [boxes], _ = rpn(self._images, self._features)
        return self._turn.boxes(boxes, self._turned_shape)

    def judged(self, boxes: Tensor) -> Tensor:
        """Rows of a better box and its score."""
        heads, turned = self._network.roi_heads, [self._turn.boxes(boxes, self._shape)]
        logits, shifts = heads.box_predictor(
            heads.box_head(heads.box_roi_pool(self._features, turned, [self._turned_shape]))
        )
        better = self._turn.boxes(heads.box_coder.decode(shifts, turned)[:, 1], self._turned_shape)
        return torch.column_stack([clip_boxes_to_image(better, self._shape), logits.softmax(1)[:, 1]])

    def masks(self, boxes: Tensor) -> Tensor:
        heads, turned = self._network.roi_heads, [self._turn.boxes(boxes, self._shape)]
        logits = heads.mask_predictor(heads.mask_roi_pool(self._features, turned, [self._turned_shape]))
        return self._turn.maps(logits[:, 1].sigmoid())


@torch.inference_mode()
def look(network: BuildingNet, picture: Image, turns: int) -> tuple[Floats, Floats, Floats]:
    """Boxes as x0, y0, x1, y1, their scores, and a mask over each. The picture's sides are multiples of 32."""
    views = [_View(network, picture, turn) for turn in _TURNS[:turns]]
    boxes = _thinned(torch.cat([view.judged(view.proposals()) for view in views]))[:, :4]
    if len(boxes):
        boxes = _thinned(torch.stack([view.judged(boxes) for view in views]).mean(0))
    if not len(boxes):
        return np.empty((0, 4)), np.empty(0), np.empty((0, 1, 1))
    boxes, scores = boxes[:, :4], boxes[:, 4]
    masks = torch.stack([view.masks(boxes) for view in views]).mean(0)
    return boxes.cpu().numpy(), scores.cpu().numpy(), masks.cpu().numpy()


@torch.inference_mode()
def judge_zoom(network: BuildingNet, picture: Image) -> tuple[float, float]:
    """The log of how much larger its roofs look than those that the network knows, and their share of it."""
    view = _View(network, picture, _TURNS[0])
    roofs = functional.adaptive_avg_pool2d(view.roofs[:, 0] ** 2, view.zooms.shape[1:])
    return float((roofs * view.zooms).sum() / roofs.sum().clamp(min=1e-6)), float(roofs.mean())


def _thinned(rows: Tensor) -> Tensor:
    rows = rows[rows[:, 4] >= _LEAST_SCORE]
    rows = rows[remove_small_boxes(rows[:, :4], 2)]
    return rows[nms(rows[:, :4], rows[:, 4], _BOX_NMS)]
