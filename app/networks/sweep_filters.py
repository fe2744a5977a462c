"""OpenCV's filters in torch, with the same borders, for float32 pictures of height x width.

None uses a convolution or a matrix product, which a GPU may round to TF32.
"""

import torch
from torch import Tensor
from torch.nn import functional


def window_means(pictures: Tensor, width: int, height: int) -> Tensor:
    """Of each whole window, over the last two of three or four axes."""
    return functional.avg_pool2d(functional.avg_pool2d(pictures, (height, 1), stride=1), (1, width), stride=1)


def blur(picture: Tensor, window: tuple[int, int]) -> Tensor:
    width, height = window
    padded = functional.pad(picture[None], (width // 2, width // 2, height // 2, height // 2), "reflect")
    return window_means(padded, width, height)[0]


def median(picture: Tensor, side: int) -> Tensor:
    """By counting, since on a GPU `torch.median` spends a whole block of threads on each window."""
    values = _windows(picture, side, "replicate").flatten(0, 1)
    lower = (values[:, None] > values).view(torch.uint8).sum(1, dtype=torch.uint8)
    return values.masked_fill(lower > len(values) // 2, -torch.inf).amax(0)


def spread(picture: Tensor, side: int) -> Tensor:
    return functional.max_pool2d(torch.stack([picture, -picture]), side, stride=1, padding=side // 2).sum(0)


def bilateral(picture: Tensor, side: int, sigma_value: float, sigma_px: float) -> Tensor:
    radius = side // 2
    squares = torch.arange(-radius, radius + 1, dtype=torch.float32, device=picture.device).square()
    square_px = (squares[:, None] + squares)[..., None, None]
    nearness = (square_px * (-0.5 / sigma_px**2)).masked_fill_(square_px > radius**2, -torch.inf)
    changes = _windows(picture, side, "reflect") - picture
    weights = torch.addcmul(nearness, changes, changes, value=-0.5 / sigma_value**2).exp_()
    return torch.addcdiv(picture, (weights * changes).sum((0, 1)), weights.sum((0, 1)))


def doubled(picture: Tensor, *, blend: bool) -> Tensor:
    return functional.interpolate(picture[None, None], scale_factor=2.0, mode="bilinear" if blend else "nearest")[0, 0]


def _windows(picture: Tensor, side: int, border: str) -> Tensor:
    """Side x side x height x width: the picture, shifted to each place in the window."""
    height, width = picture.shape
    return functional.pad(picture[None], (side // 2,) * 4, border)[0].unfold(0, height, 1).unfold(1, width, 1)
