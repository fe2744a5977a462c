"""The network rearranged for inference. It gives the same numbers as the plain layers, in less time."""

import copy
import itertools

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from app.networks.cds.layers import Block
from app.networks.cds.network import CdsMvsNet

_LANES = 16  # oneDNN computes this many output channels at once, whether a layer has them or not.
_MAX_PACKED = 4  # The packed kernel widens as it goes, so more gains nothing. Every volume's width is a multiple of 8.
_TAPS = {(0, 0): 1, (1, 0): 2, (1, 1): 0}  # Of a doubling kernel, by the output's parity and the input's offset.


def tuned(network: CdsMvsNet, device: str = "cpu") -> CdsMvsNet:
    """A copy on `device`, which can be neither trained nor saved."""
    network = copy.deepcopy(network).eval().requires_grad_(False)
    for block in [module for module in network.modules() if isinstance(module, Block)]:
        assert isinstance(block.conv, nn.Conv2d | nn.Conv3d | nn.ConvTranspose3d)
        assert isinstance(block.bn, nn.BatchNorm2d | nn.BatchNorm3d)
        block.conv = fuse_conv_bn_eval(block.conv, block.bn, transpose=block.conv.transposed)
        block.bn = nn.Identity()
    if torch.device(device).type == "cpu":
        for name, module in list(network.named_modules()):
            if isinstance(module, nn.Conv3d):
                network.set_submodule(name, _PackedConv(module))
            elif isinstance(module, nn.ConvTranspose3d):
                network.set_submodule(name, _DoublingConv(module))
    return network.to(device)


class _Convolution(nn.Module):
    """Goes straight to oneDNN. For a batch of one, torch itself picks a routine that is several times slower."""

    def __init__(self, weight: Tensor, bias: Tensor | None, stride: tuple[int, ...]) -> None:
        super().__init__()
        self.weight = weight.contiguous(memory_format=torch.channels_last_3d)
        self.bias = None if bias is None else bias.repeat(len(weight) // len(bias))
        self.stride = stride

    def convolve(self, volume: Tensor) -> Tensor:
        """The result's axes are [batch, depth, height, width, channel]."""
        if torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled:
            volume = volume.contiguous(memory_format=torch.channels_last_3d)
            result = torch.mkldnn_convolution(volume, self.weight, self.bias, (1, 1, 1), self.stride, (1, 1, 1), 1)
        else:
            result = F.conv3d(volume, self.weight, self.bias, self.stride, padding=1)
        return result.movedim(1, -1)


class _PackedConv(_Convolution):
    """Fills the idle lanes of a layer of few channels: neighbours along a row come out as further channels."""

    def __init__(self, conv: nn.Conv3d) -> None:
        packed = min(max(_LANES // conv.out_channels, 1), _MAX_PACKED) if conv.stride == (1, 1, 1) else 1
        weight = torch.cat([F.pad(conv.weight, (shift, packed - 1 - shift)) for shift in range(packed)])
        super().__init__(weight, conv.bias, (*conv.stride[:2], conv.stride[2] * packed))
        self.channels = conv.out_channels

    def forward(self, volume: Tensor) -> Tensor:
        result = self.convolve(volume)
        return result.reshape(*result.shape[:3], -1, self.channels).movedim(-1, 1)


class _DoublingConv(_Convolution):
    """A transposed convolution as a plain one, whose channels are the eight outputs that each input cell becomes."""

    def __init__(self, conv: nn.ConvTranspose3d) -> None:
        weight = conv.weight.new_zeros(2, 2, 2, conv.out_channels, conv.in_channels, 2, 2, 2)
        for taps in itertools.product(_TAPS, repeat=3):
            parities, offsets = zip(*taps, strict=True)
            first, second, third = (_TAPS[tap] for tap in taps)
            weight[(*parities, ..., *offsets)] = conv.weight[..., first, second, third].T
        super().__init__(weight.flatten(0, 3), conv.bias, (1, 1, 1))

    def forward(self, volume: Tensor) -> Tensor:
        batch, _, depth, height, width = volume.shape
        cells = self.convolve(volume)[:, 1:, 1:, 1:].unflatten(-1, (2, 2, -1))  # Only the far ends need padding.
        return cells.permute(0, 1, 4, 2, 5, 3, 6).reshape(batch, 2 * depth, 2 * height, 2 * width, -1).movedim(-1, 1)
