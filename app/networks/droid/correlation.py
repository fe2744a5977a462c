"""How alike each pixel is to the surroundings of its present match, at four scales."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample

LEVELS, _RADIUS = 4, 3
CHANNELS = LEVELS * (2 * _RADIUS + 1) ** 2
_MOST_CELLS = 2**25  # Of correlation at one time: 128 MB.


def look_up(sources: Tensor, targets: Tensor, matches_px: Tensor) -> Tensor:
    """Edges x 196 x h x w, from both ends' features and `matches_px`, edges x 2 x h x w.

    No volume is kept: making one again costs a tenth of the update that reads it.
    """
    edges = max(1, _MOST_CELLS // (sources.shape[2] * sources.shape[3]) ** 2)
    slices = zip(sources.split(edges), targets.split(edges), matches_px.split(edges), strict=True)
    return torch.cat([_look_up(*some) for some in slices])


def _look_up(sources: Tensor, targets: Tensor, matches_px: Tensor) -> Tensor:
    edges, _, height, width = sources.shape
    # Each side takes half of the division by 16, so that half precision cannot overflow.
    rows, targets = sources.flatten(2).mT / 4, targets / 4
    x_px, y_px = matches_px.transpose(0, 1).reshape(2, -1, 1, 1)
    offsets_px = torch.arange(-_RADIUS, _RADIUS + 1, device=sources.device)
    levels = []
    for level in range(LEVELS):
        targets = avg_pool2d(targets, 2) if level else targets
        volume = (rows @ targets.flatten(2)).reshape(-1, 1, *targets.shape[2:]).float()
        across = (2 * (x_px / 2**level + offsets_px[:, None]) + 1) / targets.shape[3] - 1  # The slow index.
        down = (2 * (y_px / 2**level + offsets_px) + 1) / targets.shape[2] - 1
        window = grid_sample(volume, torch.stack(torch.broadcast_tensors(across, down), -1), align_corners=False)
        levels.append(window.reshape(edges, height, width, -1).to(sources.dtype))
    return torch.cat(levels, -1).permute(0, 3, 1, 2)
