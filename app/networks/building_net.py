"""The building detector's network: torchvision's Mask R-CNN, with a dense head that marks roofs and their edges."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNN, MaskRCNNHeads, MaskRCNNPredictor
from torchvision.models.detection.rpn import RPNHead
from torchvision.ops import MultiScaleRoIAlign

from app.networks.building_backbone import LEVELS, Backbone
from app.networks.building_designs import DESIGNS, PAPER_ANCHORS_PX
from app.networks.checkpoints import WrongWeights
from app.networks.device import quick_precision
from app.networks.weights_file import read_weights

KIND = "buildings"
PROPOSALS = 256  # The paper's, for a picture as large as a training crop.
_PROPOSAL_NMS = 0.7  # The paper's. Its 0.1 for the results is applied to their outlines, in app.perception.
_RATIOS = (0.5, 1.0, 2.0)


class _Quick(nn.Module):
    """Layers in bfloat16 where that is fast. Their results are float32, or boxes would be rounded to whole pixels."""

    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, given: Any) -> Any:
        with quick_precision(next(self.parameters()).device):
            return tree_map(Tensor.float, self.layers(given))


class BuildingNet(MaskRCNN):
    """Pictures come at the design's scale already, so its parts are called without torchvision's resizing."""

    def __init__(self, backbone: str, pretrained: Mapping[str, Tensor] | None = None) -> None:
        design = DESIGNS[backbone]
        width, narrow, levels = design.width, design.width * 3 // 4, list(LEVELS)
        anchors_px = tuple((side_px // design.shrink,) for side_px in PAPER_ANCHORS_PX)
        mask_layers = MaskRCNNHeads(width, [narrow] * 3, 1), MaskRCNNPredictor(narrow, width // 2, 2)
        super().__init__(
            Backbone(design, pretrained),
            rpn_anchor_generator=AnchorGenerator(anchors_px, (_RATIOS,) * len(LEVELS)),
            rpn_head=_Quick(RPNHead(width, len(_RATIOS))),
            rpn_pre_nms_top_n_train=PROPOSALS,
            rpn_post_nms_top_n_train=PROPOSALS,
            rpn_nms_thresh=_PROPOSAL_NMS,
            rpn_fg_iou_thresh=0.55,  # With one size an octave, few buildings have an anchor that fits by 0.7.
            box_roi_pool=MultiScaleRoIAlign(levels, 7, 1, canonical_scale=design.crop_px // 2),
            box_head=_Quick(TwoMLPHead(width * 7**2, 4 * width)),
            box_predictor=FastRCNNPredictor(4 * width, 2),
            box_batch_size_per_image=PROPOSALS // design.shrink,
            box_positive_fraction=0.35,
            mask_roi_pool=MultiScaleRoIAlign(levels[:1], 14, 1),
            mask_head=nn.Identity(),
            mask_predictor=_Quick(nn.Sequential(*mask_layers)),
        )
        self.backbone: nn.Module = _Quick(self.backbone)
        self.roofs = _Quick(nn.Sequential(nn.Conv2d(width, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 2, 1)))
        self.backbone_name, self.design = backbone, design
        self.to(memory_format=torch.channels_last)


def image_list(pictures: Tensor) -> ImageList:
    """What torchvision's heads want to know of N x height x width x 3."""
    count, height, width, _ = pictures.shape
    return ImageList(pictures.permute(0, 3, 1, 2), [(height, width)] * count)


def read_network(path: Path) -> BuildingNet:
    def blank(notes: Mapping[str, str]) -> BuildingNet:
        if notes.get("backbone") not in DESIGNS:
            raise WrongWeights("has a backbone that this version of meshpilot does not know")
        return BuildingNet(notes["backbone"])

    return read_weights(path, KIND, blank)
