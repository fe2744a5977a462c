"""The cost volume: each source's features, warped to every hypothesis and weighed by how well it sees the pixel."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from app.networks.cds.layers import block_2d


@dataclass(frozen=True)
class Pair:
    """One source and the reference, at one stage."""

    reference: Tensor  # Features, [batch, channel, height, width].
    source: Tensor
    curvature: Tensor  # The reference's, [batch, 1, height, width].


class Matcher(nn.Module):
    def __init__(self, stages: int) -> None:
        super().__init__()
        self.vis = nn.ModuleList(
            nn.Sequential(block_2d(2, 16), block_2d(16, 16), block_2d(16, 16), nn.Conv2d(16, 1, 1))
            for _ in range(stages)
        )

    def product(self, pair: Pair, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The reference's features times the source's at (x, y), and their sum over the channels.

        x, y and the sum are [batch, depth, height, width]; the product is [batch, channel, depth, height, width].
        """
        height, width = pair.source.shape[-2:]
        grid = torch.stack([x * (2 / (width - 1)) - 1, y * (2 / (height - 1)) - 1], -1).flatten(1, 2)
        warped = F.grid_sample(pair.source.float(), grid, align_corners=True).unflatten(2, x.shape[1:3])
        product = multiply(warped, pair.reference.float()[:, :, None])
        return product, product.sum(1)

    def visibility(self, stage: int, similarity: Tensor, curvature: Tensor) -> Tensor:
        """How far to trust a source, [batch, 1, height, width]: one clear peak over the depths is a good sign."""
        log_shares = similarity.detach().log_softmax(1)
        entropy = -(log_shares.exp() * log_shares).sum(1, keepdim=True)
        clues = torch.cat([entropy, curvature.abs()], 1).contiguous(memory_format=torch.channels_last)
        return self.vis[stage](clues).float().sigmoid()


def multiply(volume: Tensor, factor: Tensor) -> Tensor:
    """In place unless training: on a CPU, fresh memory of a volume's size costs ten times the product."""
    return volume * factor if torch.is_grad_enabled() else volume.mul_(factor)
