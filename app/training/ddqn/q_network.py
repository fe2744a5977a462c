"""The Q-network of the paper's 3.2.2, and its export for flight."""

import torch
from torch import nn

from app.planning.orbit.polar import ACTION_COUNT, Variant
from app.planning.orbit.q_weights import QWeights


def build_network(variant: Variant) -> nn.Sequential:
    """Only the paper's variant has BatchNorm and dropout."""
    paper = variant is Variant.PAPER
    return nn.Sequential(
        nn.Linear(variant.state_size, 32),
        nn.ReLU(),
        nn.BatchNorm1d(32) if paper else nn.Identity(),
        nn.Linear(32, 64),
        nn.ReLU(),
        nn.BatchNorm1d(64) if paper else nn.Identity(),
        nn.Linear(64, 128),
        nn.ReLU(),
        nn.Dropout(0.2) if paper else nn.Identity(),
        nn.Linear(128, ACTION_COUNT),
    )


@torch.no_grad()
def export(network: nn.Sequential, variant: Variant) -> QWeights:
    """The network as it acts. Then a BatchNorm only scales and shifts, so it folds into the layer after it."""
    layers = []
    for before, layer in zip([nn.Identity(), *network], network, strict=False):
        if not isinstance(layer, nn.Linear):
            continue
        weight, bias = layer.weight.clone(), layer.bias.clone()
        if isinstance(before, nn.BatchNorm1d):
            scale = before.weight / torch.sqrt(before.get_buffer("running_var") + before.eps)
            shift = before.bias - scale * before.get_buffer("running_mean")
            weight, bias = weight * scale, bias + weight @ shift
        layers.append((weight.numpy(), bias.numpy()))
    return QWeights(variant, tuple(layers))
