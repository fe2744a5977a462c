"""The paper's three losses, as means over the pixels whose depth is known."""

import torch
from torch import Tensor

from app.training.depth.recipe import Loss


def mean_loss(loss: Loss, errors: Tensor) -> Tensor:
    sizes = errors.abs()
    if not sizes.numel():
        return sizes.sum()
    match loss:
        case Loss.MAE:
            return sizes.mean()
        case Loss.MSE:
            return sizes.square().mean()
        case Loss.BERHU:
            knee = (0.2 * sizes.max().detach()).clamp(min=1e-6)
            return torch.where(sizes <= knee, sizes, (sizes.square() + knee**2) / (2 * knee)).mean()
