"""A ResNet under a feature pyramid. Batch normalisation is folded into the convolutions, as if frozen."""

from collections.abc import Mapping
from itertools import pairwise

import torch
from torch import Tensor, nn
from torchvision.models.resnet import BasicBlock, Bottleneck, ResNet
from torchvision.ops import FeaturePyramidNetwork

from app.networks.building_designs import Design

LEVELS = ("fine", "middle", "coarse")
_MEAN, _SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)  # ImageNet's, in levels.


class Backbone(nn.Module):
    def __init__(self, design: Design, pretrained: Mapping[str, Tensor] | None = None) -> None:
        super().__init__()
        block = Bottleneck if design.bottlenecks else BasicBlock
        resnet = ResNet(block, [*design.blocks, 1][:4], num_classes=1, zero_init_residual=True).eval()
        if pretrained:
            resnet.load_state_dict({name: pretrained[name] for name in resnet.state_dict() if "fc." not in name}, False)
        _fold_norms(resnet)
        first, *later = (resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4)[: len(design.blocks)]
        self.stages = nn.ModuleList([nn.Sequential(resnet.conv1, resnet.maxpool, resnet.relu, first), *later])
        widths = [64 * block.expansion * 2**stage for stage in range(len(design.blocks))][-len(LEVELS) :]
        self.pyramid = FeaturePyramidNetwork(widths, design.width)
        self.zoom = nn.Conv2d(widths[-1], 1, 1)
        nn.init.zeros_(self.zoom.weight)
        self.out_channels = design.width

    def forward(self, pictures: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """From bytes, N x height x width x 3: the pyramid, and the log of how much too large things look."""
        mean, spread = (torch.tensor(levels, device=pictures.device) for levels in (_MEAN, _SPREAD))
        maps = [((pictures - mean) / spread).permute(0, 3, 1, 2)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return self.pyramid(dict(zip(LEVELS, maps[-len(LEVELS) :], strict=True))), self.zoom(maps[-1])[:, 0].float()


def _fold_norms(resnet: nn.Module) -> None:
    for parent in list(resnet.modules()):
        for (name, layer), (norm_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, nn.utils.fuse_conv_bn_eval(layer, norm))
                setattr(parent, norm_name, nn.Identity())
