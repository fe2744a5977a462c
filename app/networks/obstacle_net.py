"""The obstacle CNNs: the paper's as printed, and a smaller one that also tells how far things are."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from app.geometry.arrays import Floats, Image
from app.networks.checkpoints import WrongWeights
from app.networks.weights_file import read_weights
from app.resources import resource_path

KIND = "obstacles"
_ROWS, _FINE = 5, 20  # Of the last features, and of those that are told where they lie.


class Outputs(NamedTuple):
    """Distances are natural logarithms of metres along the camera's axis."""

    logits: Tensor  # Above 0 is blocked.
    clear: Tensor | None = None  # The corridor's free length.
    fan: Tensor | None = None  # The nearest thing at flight height in each of 20 columns.
    depth: Tensor | None = None  # 20 x 20, only to learn from.


class ObstacleNet(nn.Module):
    """Takes N x 200 x 200 x 3 bytes, and each camera's height over the ground."""

    variant: str

    @torch.inference_mode()
    def look(self, pictures: Image, heights_m: Floats) -> tuple[Floats, Floats | None, Floats | None]:
        """The chance that each is blocked and, if this network knows them, the clear length and the fan in metres."""
        device = next(self.parameters()).device
        found = self(torch.from_numpy(pictures).to(device), torch.from_numpy(heights_m).float().to(device))
        clear_m, fan_m = (None if logs is None else logs.exp().cpu().numpy() for logs in (found.clear, found.fan))
        return found.logits.sigmoid().cpu().numpy(), clear_m, fan_m


class PaperNet(ObstacleNet):
    variant = "paper"

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 32, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(32, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(32 * 48 * 48, 64), nn.ReLU()),
            *(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 1)),
        )

    def forward(self, pictures: Tensor, _: Tensor) -> Outputs:
        return Outputs(self.layers(pictures.permute(0, 3, 1, 2) / 255)[:, 0].float())


class RangingNet(ObstacleNet):
    """A thing stands as far off as the ground at its foot, so each row is told how far the ground would be there."""

    variant = "ranging"

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_block(3, 32, stride=5, size=5, padding=0), _block(32, 44, stride=2))
        self.trunk = nn.Sequential(
            _Residual(48), _block(48, 96, stride=2), _Residual(96), _block(96, 128, stride=2), _Residual(128)
        )
        self.columns = _block(128, 128, size=(_ROWS, 3), padding=(0, 1))
        self.depth = nn.Sequential(nn.Conv2d(128, (_FINE // _ROWS) ** 2, 1), nn.PixelShuffle(_FINE // _ROWS))
        self.fan = nn.Conv2d(128, _FINE // _ROWS, 1)
        self.corridor = nn.Sequential(nn.Flatten(), nn.Linear(128 * _ROWS, 128), nn.ReLU(), nn.Linear(128, 2))

    def forward(self, pictures: Tensor, heights_m: Tensor) -> Outputs:
        early = self.stem(pictures.permute(0, 3, 1, 2).float().sub_(120).div_(64))
        places = _places(heights_m).to(early.dtype).contiguous(memory_format=torch.channels_last)
        features = self.trunk(torch.cat([early, places], dim=1))
        columns = self.columns(features)
        with torch.autocast(pictures.device.type, enabled=False):  # bfloat16 would round a distance by centimetres.
            columns = columns.float()
            logits, clear = self.corridor(columns).T
            fan = self.fan(columns)[:, :, 0].transpose(1, 2).flatten(1)
            return Outputs(4 * logits, 1 + clear, 1 + fan, 1 + self.depth(features.float())[:, 0])


VARIANTS: Mapping[str, type[ObstacleNet]] = {kind.variant: kind for kind in (RangingNet, PaperNet)}


def load_obstacle_net(weights: Path | None = None) -> ObstacleNet:
    def build(notes: Mapping[str, str]) -> ObstacleNet:
        if notes.get("variant") not in VARIANTS:
            raise WrongWeights("is of an obstacle network that this version of meshpilot does not have")
        return VARIANTS[notes["variant"]]()

    return read_weights(weights or resource_path("models") / f"{KIND}.safetensors", KIND, build)


def _places(heights_m: Tensor) -> Tensor:
    """Planes of the row, the column's offset, the height, and the ground's distance in a view 90° wide."""
    across = torch.linspace(-1 + 1 / _FINE, 1 - 1 / _FINE, _FINE, device=heights_m.device)
    down, height = across[None, :, None], heights_m.clamp(0.3, 12.0).log()[:, None, None]
    ground = (height - down.clamp(min=0.02).log()).clamp(max=2.5)
    return torch.stack(torch.broadcast_tensors(2 * down, 2 * across.abs() - 1, height - 0.7, 2 * ground - 3), dim=1)


def _block(
    inputs: int, outputs: int, stride: int = 1, size: int | tuple[int, int] = 3, padding: int | tuple[int, int] = 1
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.block = _block(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.block(features)
