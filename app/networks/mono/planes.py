"""Depth from a plane through each pixel's nearest points. The picture decides which of them lie on its surface."""

import torch
from torch import Tensor

_LOOKS = 8  # Values that describe a surface: pixels of one surface learn to have the same.
CONTROL_COUNT = 6 + _LOOKS


def log_depth_from_planes(controls: Tensor, linear: Tensor, points: Tensor, neighbours: Tensor, at: Tensor) -> Tensor:
    """Batch x pixels, for the pixels whose flat indices are `at`. `controls` is the decoder's output; see `Hints`.

    With controls of zero this is the mean of linear interpolation and a plane weighted by nearness, so an untrained
    network already interpolates. A plane in space is a plane in inverse depth through any pinhole.
    """
    height, width = controls.shape[2:]
    controls = controls.flatten(2).transpose(1, 2)
    columns, rows = (points[..., 0] + 0.5).long().clamp(0, width - 1), (points[..., 1] + 0.5).long()
    at_points = _gathered(controls, rows.clamp(0, height - 1) * width + columns)
    near = neighbours.flatten(1, 2)[:, at]
    x, y, inverse = _gathered(points, near).unbind(-1)
    x, y = x - (at % width)[:, None], y - (at // width)[:, None]

    here = controls[:, at]
    residual, blend, stiffness, reach, fussiness = here[..., :5].unbind(-1)
    guess = linear.flatten(1)[:, at] + 0.3 * residual
    votes = (
        _gathered(at_points[..., 5:6], near)[..., 0] * 2  # Low for a point that looks mismeasured.
        - (_gathered(at_points[..., 6:], near) - here[:, :, None, 6:]).square().sum(-1)
        - 4 * reach.sigmoid()[..., None] * (x * x + y * y + 1).log()
        - 16 * (fussiness - 2).sigmoid()[..., None] * (inverse.log() + guess[..., None]).abs()
    )
    plane = _plane_at_origin(x, y, inverse, votes.softmax(-1), ridge=0.02 + (2 * stiffness).clamp(max=10).exp())
    return torch.lerp(guess, -plane.log(), blend.sigmoid())


def _gathered(rows: Tensor, indices: Tensor) -> Tensor:
    """From each of a batch of tables, by that batch's indices."""
    starts = torch.arange(len(rows), device=rows.device)[:, None] * rows.shape[1]
    return rows.flatten(0, 1).index_select(0, (indices.flatten(1) + starts).flatten()).view(*indices.shape, -1)


def _plane_at_origin(x: Tensor, y: Tensor, values: Tensor, weights: Tensor, ridge: Tensor) -> Tensor:
    """Weighted least squares over the last axis. `ridge` holds the slopes back."""
    mean_x, mean_y, mean = ((weights * each).sum(-1) for each in (x, y, values))
    x, y = x - mean_x[..., None], y - mean_y[..., None]
    weighted_x, weighted_y = weights * x, weights * y
    xx, xy, yy = (weighted_x * x).sum(-1) + ridge, (weighted_x * y).sum(-1), (weighted_y * y).sum(-1) + ridge
    xv, yv = (weighted_x * values).sum(-1), (weighted_y * values).sum(-1)
    fall = ((yy * xv - xy * yv) * mean_x + (xx * yv - xy * xv) * mean_y) / (xx * yy - xy * xy).clamp(min=1e-4)
    return (mean - fall).clamp(mean / 2, mean * 4)  # A plane may run to the horizon, and a wall does not.
