"""The network's building blocks. Attributes carry the names that the authors' checkpoint gives them."""

from contextlib import AbstractContextManager, nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Block(nn.Module):
    """A convolution, batch norm and ReLU."""

    def __init__(self, conv: nn.Module, bn: nn.Module) -> None:
        super().__init__()
        self.conv = conv
        self.bn = bn

    def forward(self, values: Tensor) -> Tensor:
        return F.relu(self.bn(self.conv(values)), inplace=True)


def block_2d(inputs: int, outputs: int) -> Block:
    return Block(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs))


def block_3d(inputs: int, outputs: int, stride: int = 1) -> Block:
    return Block(nn.Conv3d(inputs, outputs, 3, stride, padding=1, bias=False), nn.BatchNorm3d(outputs))


def doubling_block_3d(inputs: int, outputs: int) -> Block:
    conv = nn.ConvTranspose3d(inputs, outputs, 3, stride=2, padding=1, output_padding=1, bias=False)
    return Block(conv, nn.BatchNorm3d(outputs))


def without_autocast(device: torch.device) -> AbstractContextManager[object]:
    """Geometry needs float32: bfloat16 would place a pixel to one part in 256."""
    return torch.autocast(device.type, enabled=False) if torch.amp.is_autocast_available(device.type) else nullcontext()
