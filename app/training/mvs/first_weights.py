"""Weights that start as a classical matcher: band-pass features, their correlation, and a box filter over it.

Random weights would spend much of a short run finding that out.
"""

import torch
from torch import Tensor, nn

from app.networks.cds.features import DynamicConv, FeatureNet
from app.networks.cds.network import TEMPERATURE, CdsMvsNet
from app.networks.cds.regularisation import Regulariser

_BLUR = torch.outer(torch.tensor([1.0, 2.0, 1.0]), torch.tensor([1.0, 2.0, 1.0])) / 6  # Of length 1.


@torch.no_grad()
def start_as_matcher(network: CdsMvsNet) -> None:
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.Conv3d | nn.ConvTranspose2d | nn.ConvTranspose3d):
            nn.init.kaiming_normal_(module.weight)
            if module.bias is not None:
                module.bias.zero_()
    _start_features(network.feature)
    for regulariser in network.cost_regularization.children():
        assert isinstance(regulariser, Regulariser)
        _pass_similarity(regulariser)
    for visibility in network.stage_net.vis.children():
        visibility.get_parameter("3.weight").mul_(0.05)  # All sources count alike.
    network.refine_network.res.weight.zero_()


def _start_features(features: FeatureNet) -> None:
    """Each layer mixes its channels without loss and mostly keeps its place; the first and the last find edges."""
    for name, module in features.named_modules():
        if not isinstance(module, DynamicConv):
            continue
        outputs, inputs = module.get_parameter("convs.0.weight").shape[:2]
        kernel = _mixing(outputs, inputs) * nn.functional.pad(torch.ones(1, 1), (1, 1, 1, 1))
        edges = torch.randn(outputs, 1 if inputs == 3 else inputs, 3, 3)
        edges -= edges.mean((2, 3), keepdim=True)
        edges /= edges.flatten(1).norm(dim=1)[:, None, None, None]
        kernel = 0.1 * kernel + edges * 0.6 if inputs == 3 else kernel + edges * (1.0 if "out" in name else 0.3)
        for weight in (conv.get_parameter("weight") for conv in module.convs.children()):
            weight.copy_(nn.functional.pad(kernel, ((weight.shape[-1] - 3) // 2,) * 4))
        module.att_weights.get_parameter("3.weight").mul_(0.3 * TEMPERATURE)  # The choice of size starts soft.
    for layer in (features.downsample1, features.downsample2):
        layer.conv.weight.copy_(_mixing(*layer.conv.weight.shape[:2]) * _BLUR + 0.2 * layer.conv.weight)
    for layer in (features.inner1, features.inner2):
        layer.conv.weight.copy_(_mixing(*layer.conv.weight.shape[:2]))
        layer.conv.weight[:, : -len(layer.conv.weight)] *= 0.3  # The coarser level's channels.


def _mixing(outputs: int, inputs: int) -> Tensor:
    mixing = nn.init.orthogonal_(torch.empty(outputs, inputs))
    return (mixing / mixing.norm(dim=1, keepdim=True))[..., None, None]


def _pass_similarity(regulariser: Regulariser) -> None:
    """Channels 0 and 1 carry the summed similarity to the logits; 2 to 4 offer its slope and its peak along depth."""
    first, last = regulariser.conv0.get_parameter("conv.weight"), regulariser.prob.weight
    along_depth = torch.tensor([[0, 1, 0], [0, -1, 0], [-1, 0, 1], [1, 0, -1], [-1, 2, -1]])
    first[:5] = along_depth[:, None, :, None, None] * _BLUR / first.shape[1] ** 0.5
    last.mul_(0.1)
    last[0, 0, 1] += _BLUR
    last[0, 1, 1] -= _BLUR
    for name in ("conv7", "conv9", "conv11"):
        regulariser.get_parameter(f"{name}.bn.weight").fill_(0.5)
