"""The paper's fusion network: a location, a tilt and six flags in, a score for each of ten actions out."""

from pathlib import Path

import torch
from torch import nn

from app.geometry.arrays import Floats
from app.networks.weights_file import read_weights
from app.resources import resource_path

KIND, FILE_NAME = "fusion", "fusion.safetensors"


class FusionNet(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(nn.Linear(8, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 10))

    @torch.inference_mode()
    def scores(self, inputs: Floats) -> Floats:
        """Before the softmax, which keeps their order."""
        return self(torch.from_numpy(inputs)).numpy()


def load_fusion(weights: Path | None = None) -> FusionNet:
    return read_weights(weights or resource_path("models") / FILE_NAME, KIND, lambda _: FusionNet())
