"""Features whose patch size follows the picture's curvature along the epipolar line."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from app.networks.cds.layers import without_autocast


@dataclass(frozen=True)
class Guide:
    """What steers the dynamic convolutions of one scale."""

    directions: Tensor  # [picture, 3, height, width]: u², 2uv and v² of the unit vector from the epipole.
    temperature: float

    @classmethod
    def of(cls, epipoles: Tensor, height: int, width: int, temperature: float) -> "Guide":
        u = torch.arange(width, device=epipoles.device) - epipoles[:, 0, None, None]
        v = torch.arange(height, device=epipoles.device)[:, None] - epipoles[:, 1, None, None]
        length = (u * u + v * v).sqrt_().add_(1e-6)
        u, v = u / length, v / length
        return cls(torch.stack([u * u, 2 * u * v, v * v], 1), temperature)


@dataclass(frozen=True)
class Features:
    values: Tensor  # [picture, channel, height, width]
    curvatures: tuple[Tensor, Tensor, Tensor]  # [picture, 1, height, width] from the scale's three dynamic layers.


class DynamicConv(nn.Module):
    """Convolutions of several sizes, and at each pixel a soft choice between them."""

    def __init__(self, inputs: int, outputs: int, sizes: Sequence[int], bias: bool = False) -> None:
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=bias) for size in sizes)
        self.att_convs = nn.ModuleList(nn.Conv2d(inputs, 3, size, padding=size // 2, bias=False) for size in sizes)
        self.att_weights = nn.Sequential(
            nn.Conv2d(len(sizes), 4, 1, bias=False),
            nn.BatchNorm2d(4),
            nn.ReLU(inplace=True),
            nn.Conv2d(4, len(sizes), 1, bias=False),
        )

    def forward(self, values: Tensor, guide: Guide) -> tuple[Tensor, Tensor]:
        """The output, and the curvature at the chosen size."""
        return self.choose(self.branches(values), guide)

    def branches(self, values: Tensor) -> list[Sequence[Tensor]]:
        """For each size, its output and its second derivatives. Neither depends on the epipole."""
        branches: list[Sequence[Tensor]] = []
        for conv, att_conv in zip(self.convs.children(), self.att_convs.children(), strict=True):
            assert isinstance(conv, nn.Conv2d) and isinstance(att_conv, nn.Conv2d)
            bias = None if conv.bias is None else F.pad(conv.bias, (0, 3))
            both = F.conv2d(values, torch.cat([conv.weight, att_conv.weight]), bias, padding=conv.padding)
            branches.append(both.split([conv.out_channels, 3], 1))
        return branches

    def choose(self, branches: Sequence[Sequence[Tensor]], guide: Guide) -> tuple[Tensor, Tensor]:
        with without_autocast(guide.directions.device):  # The low temperature would magnify rounding a hundredfold.
            curvatures = torch.stack([(derivatives * guide.directions).sum(1) for _, derivatives in branches], 1)
            hidden = _mix_channels(self.att_weights.get_parameter("0.weight"), curvatures)
            hidden = F.relu(self.att_weights[1](hidden), inplace=True)
            shares = _mix_channels(self.att_weights.get_parameter("3.weight") / guide.temperature, hidden).softmax(1)
            weights = shares.to(branches[0][0].dtype).split(1, 1)
            output = branches[0][0] * weights[0]
            for (branch, _), weight in zip(branches[1:], weights[1:], strict=True):
                output = torch.addcmul(output, branch, weight)
            return output, (shares * curvatures).sum(1, keepdim=True)


class DynamicLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.conv = DynamicConv(inputs, outputs, sizes)

    def forward(self, values: Tensor, guide: Guide) -> tuple[Tensor, Tensor]:
        output, curvature = self.conv(values, guide)
        return _activate(output), curvature


class StaticLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)

    def forward(self, values: Tensor) -> Tensor:
        return _activate(self.conv(values))


class FeatureNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv00 = DynamicLayer(3, 8, (3, 7, 11))
        self.conv01 = DynamicLayer(8, 8, (3, 5, 7))
        self.downsample1 = StaticLayer(8, 16, 3, stride=2)
        self.conv10 = DynamicLayer(16, 16, (3, 5))
        self.conv11 = DynamicLayer(16, 16, (3, 5))
        self.downsample2 = StaticLayer(16, 32, 3, stride=2)
        self.conv20 = DynamicLayer(32, 32, (1, 3))
        self.conv21 = DynamicLayer(32, 32, (1, 3))
        self.out1 = DynamicConv(32, 32, (1, 3), bias=True)
        self.inner1 = StaticLayer(48, 16, 1)
        self.out2 = DynamicConv(16, 16, (1, 3), bias=True)
        self.inner2 = StaticLayer(24, 8, 1)
        self.out3 = DynamicConv(8, 8, (1, 3), bias=True)

    def forward(self, pictures: Tensor, epipoles: Tensor, temperature: float) -> list[Features]:
        """Features at a quarter, half and all of the size of `pictures`, each of which has its own epipole."""
        height, width = pictures.shape[-2:]
        fine, middle, coarse = (Guide.of(epipoles / by, height // by, width // by, temperature) for by in (1, 2, 4))
        level0, curvature00 = self.conv00(pictures, fine)
        level0, curvature01 = self.conv01(level0, fine)
        level1, curvature10 = self.conv10(self.downsample1(level0), middle)
        level1, curvature11 = self.conv11(level1, middle)
        level2, curvature20 = self.conv20(self.downsample2(level1), coarse)
        level2, curvature21 = self.conv21(level2, coarse)
        first = _finish(self.out1(level2, coarse), curvature20, curvature21)
        second = _finish(self.out2(self.inner1(_join(level2, level1)), middle), curvature10, curvature11)
        third = _finish(self.out3(self.inner2(_join(second.values, level0)), fine), curvature00, curvature01)
        return [first, second, third]


def _mix_channels(weight: Tensor, values: Tensor) -> Tensor:
    """A 1x1 convolution. With so few channels a matrix product is several times faster."""
    return torch.bmm(weight.flatten(1).expand(len(values), -1, -1), values.flatten(2)).unflatten(2, values.shape[2:])


def _instance_norm(values: Tensor) -> Tensor:
    return F.group_norm(values, values.shape[1])


def _activate(values: Tensor) -> Tensor:
    return F.leaky_relu(_instance_norm(values), 0.1, inplace=True)


def _finish(last: tuple[Tensor, Tensor], first_curvature: Tensor, second_curvature: Tensor) -> Features:
    output, curvature = last
    return Features(_instance_norm(output).tanh(), (first_curvature, second_curvature, curvature))


def _join(coarse: Tensor, fine: Tensor) -> Tensor:
    return torch.cat([F.interpolate(coarse, scale_factor=2.0, mode="nearest"), fine], 1)
