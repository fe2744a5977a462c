"""From a cost volume to depth: a 3D U-Net for each stage, and the last doubling of half mode."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from app.networks.cds.layers import block_2d, block_3d, doubling_block_3d

REFINED_SPAN = 10.0  # The refinement sees the range of depths as 0 to this.


class Regulariser(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv0 = block_3d(channels, 8)
        self.conv1 = block_3d(8, 16, stride=2)
        self.conv2 = block_3d(16, 16)
        self.conv3 = block_3d(16, 32, stride=2)
        self.conv4 = block_3d(32, 32)
        self.conv5 = block_3d(32, 64, stride=2)
        self.conv6 = block_3d(64, 64)
        self.conv7 = doubling_block_3d(64, 32)
        self.conv9 = doubling_block_3d(32, 16)
        self.conv11 = doubling_block_3d(16, 8)
        self.prob = nn.Conv3d(8, 1, 3, padding=1, bias=False)

    def forward(self, volume: Tensor) -> Tensor:
        """Logits [batch, depth, height, width] of a volume [batch, channel, depth, height, width]."""
        whole = self.conv0(volume.contiguous(memory_format=torch.channels_last_3d))
        half = self.conv2(self.conv1(whole))
        quarter = self.conv4(self.conv3(half))
        quarter = quarter + self.conv7(self.conv6(self.conv5(quarter)))
        half = half + self.conv9(quarter)
        return self.prob(whole + self.conv11(half))[:, 0].float()


class Refiner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv0 = block_2d(3, 8)
        self.conv1 = block_2d(1, 8)
        self.conv2 = block_2d(8, 8)
        self.deconv = nn.ConvTranspose2d(8, 8, 3, stride=2, padding=1, output_padding=1, bias=False)
        self.bn = nn.BatchNorm2d(8)
        self.conv3 = block_2d(16, 8)
        self.res = nn.Conv2d(8, 1, 3, padding=1, bias=False)

    def forward(self, picture: Tensor, depth: Tensor, near: Tensor, far: Tensor) -> Tensor:
        """`depth` [batch, height, width] at twice its size, which is the picture's."""
        unit = (far - near) / REFINED_SPAN
        level = (depth.detach()[:, None] - near) / unit
        from_depth = F.relu(self.bn(self.deconv(self.conv2(self.conv1(level)))), inplace=True)
        residual = self.res(self.conv3(torch.cat([from_depth, self.conv0(picture)], 1))).float()
        doubled = F.interpolate(level, scale_factor=2.0, mode="bilinear", align_corners=True)
        return (near + unit * (doubled + residual))[:, 0]


def expected_depth(logits: Tensor, hypotheses: Tensor) -> tuple[Tensor, Tensor]:
    """The depth, and as its confidence the probability of the four hypotheses round it."""
    probabilities = logits.softmax(1)
    depth = (probabilities * hypotheses).sum(1)
    probabilities = probabilities.detach()
    count = logits.shape[1]
    indices = torch.arange(count, device=logits.device)[:, None, None]
    below = (probabilities * indices).sum(1, keepdim=True).long()
    window = below + (indices[:4] - 1)
    inside = window.clamp(0, count - 1)
    return depth, (probabilities.gather(1, inside) * (inside == window)).sum(1)
