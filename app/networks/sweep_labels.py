"""Semi-global matching in torch, of costs that are height x labels x width.

A path is a scan down the rows, and a GPU would spend its time starting a few tiny kernels for each. But a path soon
forgets where it began. So the rows are cut into bands, each of which takes a run-up through the rows before it, and
all bands and all six paths step together.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from app.networks.sweep_constants import JUMP_PENALTY, MAX_FRACTION, MIN_DIP, STEP_PENALTY

_BAND_ROWS, _RUN_UP_ROWS = 24, 40  # With half that run-up, 2 % of depths differed from the CPU's by plain walls.
_SLANTS = 3


def aggregate(costs: Tensor) -> Tensor:
    height, labels, width = costs.shape
    bands = math.ceil(height / _BAND_ROWS)
    # Rows that cost nothing leave a path as it starts.
    both_ways = functional.pad(
        torch.stack([costs, costs.flip(0)]), (0, 0, 0, 0, _RUN_UP_ROWS, bands * _BAND_ROWS - height)
    )
    rows = both_ways.unfold(1, _RUN_UP_ROWS + _BAND_ROWS, _BAND_ROWS).unbind(-1)
    paths = costs.new_empty((_BAND_ROWS, _SLANTS, 2, bands, labels, width))
    outs = paths.unbind()
    _scan(rows, (outs[0],) * _RUN_UP_ROWS + outs)
    down, up = paths.sum(1).permute(1, 2, 0, 3, 4).flatten(1, 2)[:, :height]
    return down + up.flip(0)


def _scan(rows: tuple[Tensor, ...], outs: tuple[Tensor, ...]) -> None:
    """Seven kernels a row. Every view is made beforehand, as one costs the host about as much as a kernel."""
    shape = outs[0].shape
    # What each label of the row before costs above the lowest, with a margin all round.
    before = outs[0].new_zeros((*shape[:-2], shape[-2] + 2, shape[-1] + 2))
    before[..., 0, :], before[..., -1, :] = torch.inf, torch.inf
    after = before[..., 1:-1, 1:-1]
    slanted = (before.stride(0) + 1, *before.stride()[1:])  # Each slant reads one column further right.
    below, same, above = (before.as_strided(shape, slanted, label * before.stride(-2)) for label in range(3))
    for row, out in zip(rows, outs, strict=True):
        torch.minimum(below, above, out=out).add_(STEP_PENALTY)
        torch.minimum(out, same, out=out).clamp_(max=JUMP_PENALTY).add_(row)
        torch.sub(out, out.amin(-2, keepdim=True), out=after)


def pick_labels(total: Tensor, costs: Tensor) -> tuple[Tensor, Tensor]:
    last = total.shape[1] - 1
    winner = total.argmin(1)
    around = (winner[:, None] + torch.arange(-1, 2, device=total.device)[:, None]).clamp_(0, last)
    plain = costs.gather(1, around)
    # The penalties pull `total` towards whole labels, so the plain costs decide where they have a dip.
    deciding = torch.where(_dip(plain)[:, None] < MIN_DIP, total.gather(1, around), plain)
    fraction = 0.5 * (deciding[:, 0] - deciding[:, 2]) / _dip(deciding).clamp_(min=1e-6)
    return winner + fraction.clamp_(-MAX_FRACTION, MAX_FRACTION) * ((winner > 0) & (winner < last)), plain[:, 1]


def _dip(three: Tensor) -> Tensor:
    left, middle, right = three.unbind(1)
    return (left + right).sub_(middle, alpha=2)
