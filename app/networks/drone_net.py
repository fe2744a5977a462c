"""The drone detector's network: MobileNetV2 down to a sixteenth, and a head that marks the centres of boxes.

Batch normalisation is folded into the convolutions, so a flight needs no timm.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from app.geometry.arrays import Floats, Image
from app.networks.device import quick_precision
from app.networks.weights_file import read_weights

STRIDE_PX = 8
KIND = "drones"
_MEAN, _SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)  # ImageNet's, in levels.
_HEAD_WIDTH = 48
_USUAL_SIDE_PX = 24.0
_FIRST_LOGIT = -4.0


class _Bottleneck(nn.Sequential):
    def __init__(self, before: int, after: int, stride: int = 1, widening: int = 6, dilation: int = 1) -> None:
        wide = before * widening
        widen = [nn.Conv2d(before, wide, 1), nn.ReLU6(inplace=True)] if widening > 1 else []
        depthwise = nn.Conv2d(wide, wide, 3, stride, dilation, dilation, groups=wide)
        super().__init__(*widen, depthwise, nn.ReLU6(inplace=True), nn.Conv2d(wide, after, 1))
        self._skips = before == after and stride == 1

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = super().forward(input)
        return output + input if self._skips else output


def _stage(before: int, after: int, stride: int, blocks: int) -> list[nn.Module]:
    return [_Bottleneck(before, after, stride), *(_Bottleneck(after, after) for _ in range(blocks - 1))]


class DroneNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stem = nn.Conv2d(3, 32, 3, 2, 1), nn.ReLU6(inplace=True), _Bottleneck(32, 16, widening=1)
        self.quarter = nn.Sequential(*stem, *_stage(16, 24, 2, 2))
        self.eighth = nn.Sequential(*_stage(24, 32, 2, 3))
        self.sixteenth = nn.Sequential(*_stage(32, 64, 2, 4), *_stage(64, 96, 1, 3))
        self.context = nn.Sequential(_Bottleneck(96, 96, widening=3, dilation=2), nn.Conv2d(96, _HEAD_WIDTH, 1))
        self.detail = nn.Conv2d(32, _HEAD_WIDTH, 1)
        verdict = nn.Conv2d(_HEAD_WIDTH, 5, 3, padding=1)
        self.head = nn.Sequential(_Bottleneck(_HEAD_WIDTH, _HEAD_WIDTH, widening=3), nn.ReLU(), verdict)
        nn.init.normal_(verdict.weight, std=0.003)
        verdict.bias = nn.Parameter(torch.tensor([_FIRST_LOGIT, 0, 0, 0, 0]))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """From bytes, N x height x width x 3: for each cell a logit, and a box as x0, y0, x1, y1 in pixels."""
        mean, spread = (torch.tensor(levels, device=pictures.device) for levels in (_MEAN, _SPREAD))
        fine = self.eighth(self.quarter(((pictures - mean) / spread).permute(0, 3, 1, 2)))
        coarse = functional.interpolate(self.context(self.sixteenth(fine)), fine.shape[2:], mode="bilinear")
        verdicts = self.head(self.detail(fine) + coarse).float().permute(0, 2, 3, 1)
        centres_px = cell_centres_px(fine) + STRIDE_PX * verdicts[..., 1:3]
        halves_px = _USUAL_SIDE_PX / 2 * verdicts[..., 3:].clamp(-4, 4).exp()
        return verdicts[..., 0], torch.cat([centres_px - halves_px, centres_px + halves_px], dim=-1)

    @torch.inference_mode()
    def look(self, pictures: Image, least_score: float) -> list[Floats]:
        """For each picture, rows of x0, y0, x1, y1 and score: one for each peak of the score."""
        with quick_precision(device := self.detail.weight.device):
            logits, boxes = self(torch.tensor(pictures, device=device))
        scores = logits.sigmoid()
        peaks = (logits == functional.max_pool2d(logits, 3, 1, 1)) & (scores >= least_score)
        rows = torch.cat([boxes, scores[..., None]], dim=-1)
        return [np.asarray(row[peak].cpu()) for row, peak in zip(rows, peaks, strict=True)]


def cell_centres_px(cells: Tensor) -> Tensor:
    """Rows x columns x 2, x and y, for a tensor that ends in those rows and columns."""
    axes = (torch.arange(count, device=cells.device) for count in (cells.shape[-1], cells.shape[-2]))
    return STRIDE_PX * (torch.stack(torch.meshgrid(*axes, indexing="xy"), dim=-1) + 0.5)


def read_network(path: Path) -> DroneNet:
    return read_weights(path, KIND, lambda _: DroneNet()).to(memory_format=torch.channels_last)
