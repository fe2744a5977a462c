"""The encoder-decoder: an ImageNet classifier's features, and up-sampling blocks that join them level by level."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import timm
import torch
from torch import Tensor, nn

from app.geometry.arrays import Image
from app.networks.mono.design import Design, Encoder
from app.networks.mono.hints import MAP_COUNT, Hints
from app.networks.mono.planes import CONTROL_COUNT, log_depth_from_planes

_WIDTHS = (16, 24, 40, 64, 96)  # At a half of the picture's size, a quarter, and so on.
_IMAGENET_MEAN, _IMAGENET_SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_USUAL_LOG_DEPTH = 1.0
_MOST_LOG_DEPTH = 6.0


class Inputs(NamedTuple):
    """A batch. The last three are as in `Hints`, and empty for a network that takes no points."""

    pictures: Tensor
    maps: Tensor
    points: Tensor
    neighbours: Tensor


class DepthNetwork(nn.Module):
    def __init__(self, design: Design, *, pretrained: bool = False) -> None:
        """`pretrained` downloads the encoder's weights, unless timm has them already."""
        super().__init__()
        self.design = design
        # Points give the layout, so the last level, which holds most of an encoder's weights, is left out.
        self.encoder = _encoder(design.encoder, len(_WIDTHS) - design.sparse, pretrained)
        self.decoder = _Decoder(self.encoder.feature_info.channels(), design.sparse)

    def inputs(self, images: Sequence[Image], hints: Sequence[Hints]) -> Inputs:
        """The images have the design's input size."""
        mean, spread = np.array([_IMAGENET_MEAN, _IMAGENET_SPREAD], np.float32)
        pictures = (np.array(images, np.float32) - mean) / spread
        rest = (np.array([getattr(each, name) for each in hints]) for name in Inputs._fields[1:])
        arrays = pictures.transpose(0, 3, 1, 2), *rest
        return Inputs(*(torch.from_numpy(array).to(self.decoder.head.weight.device) for array in arrays))

    def forward(self, inputs: Inputs, features: list[Tensor] | None = None, at: Tensor | None = None) -> Tensor:
        """Log depth, batch x pixels: of metres, or with points of their median.

        Training may bring the encoder's `features`, and ask only for the pixels whose flat indices are `at`.
        """
        output = self.decoder(features or self.encoder(inputs.pictures), inputs).float()
        at = torch.arange(output[0, 0].numel(), device=output.device) if at is None else at
        if self.design.sparse:
            log_depth = log_depth_from_planes(output, inputs.maps[:, 0], inputs.points, inputs.neighbours, at)
        else:
            log_depth = output.flatten(1)[:, at] + _USUAL_LOG_DEPTH
        return log_depth.clamp(-_MOST_LOG_DEPTH, _MOST_LOG_DEPTH)


class _Decoder(nn.Module):
    def __init__(self, channels: list[int], sparse: bool) -> None:
        super().__init__()
        self.skips = nn.ModuleList(_block(*pair, kernel=1) for pair in zip(channels, _WIDTHS, strict=False))
        # The points' maps go down beside the picture's features, with the picture and each pixel's place.
        downs = [_block(MAP_COUNT + 5, _WIDTHS[0]), *(_block(*pair, stride=2) for pair in pairwise(_WIDTHS))]
        self.downs = nn.ModuleList(downs if sparse else [])
        self.whole = nn.Conv2d(_WIDTHS[-1], _WIDTHS[-1], 1)
        self.place = nn.Conv2d(2, _WIDTHS[-1], 1)
        self.blocks = nn.ModuleList(_block(width, width) for width in _WIDTHS)
        self.narrowings = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairwise(_WIDTHS))
        self.head = nn.Conv2d(_WIDTHS[0], CONTROL_COUNT if sparse else 1, 1)
        with torch.no_grad():
            for tensor in self.head.parameters():
                tensor.mul_(0.2)  # Nearly silent, but not quite: equal looks would never part.

    def forward(self, features: list[Tensor], inputs: Inputs) -> Tensor:
        levels = [skip(feature) for skip, feature in zip(self.skips, features, strict=True)]
        if self.downs:
            flow = torch.cat([inputs.maps, nn.functional.avg_pool2d(inputs.pictures, 2), _places(inputs.maps)], 1)
            flow, skips, levels = flow.contiguous(memory_format=torch.channels_last), levels, []
            for level, down in enumerate(self.downs):
                flow = down(flow)
                flow = flow + _resized(skips[level], flow) if level < len(skips) else flow
                levels.append(flow)
        flow = levels.pop()
        flow = self.blocks[-1](flow + self.whole(flow.mean((2, 3), keepdim=True)) + self.place(_places(flow)))
        for level, skip in reversed(list(enumerate(levels))):
            flow = self.blocks[level](_resized(self.narrowings[level](flow), skip) + skip)
        return self.head(flow)


def _encoder(encoder: Encoder, levels: int, pretrained: bool) -> Any:
    network: Any = timm.create_model(encoder.timm_name, pretrained, features_only=True, out_indices=range(levels))
    if encoder is Encoder.MOBILENET_V2:  # timm drops the unused levels of the others only.
        network.blocks = network.blocks[: network.feature_info.get("stage")[-1]]
    return network.to(memory_format=torch.channels_last)


def _block(before: int, after: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def _places(like: Tensor) -> Tensor:
    """Each pixel's row and column, from -1 to 1."""
    axes = [torch.linspace(-1, 1, length, device=like.device) for length in like.shape[2:]]
    return torch.stack(torch.meshgrid(axes, indexing="ij")).expand(len(like), -1, -1, -1)


def _resized(tensor: Tensor, like: Tensor) -> Tensor:
    if tensor.shape[2:] == like.shape[2:]:
        return tensor
    return nn.functional.interpolate(tensor, like.shape[2:], mode="bilinear")
