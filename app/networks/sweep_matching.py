"""The default stereo's costs in torch, for many planes and all sources at once."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from app.networks.sweep_constants import (
    BEST_SHARE,
    MARGIN_GROWTH,
    MAX_GREY,
    MAX_MARGIN,
    MIN_DEPTH_RATIO,
    MIN_MARGIN,
    NO_MATCH,
    NOISE_VARIANCE,
    OUTSIDE,
    RADIUS,
    SECOND_SHARE,
)
from app.networks.sweep_filters import window_means

_BATCH_SAMPLES = 10_000_000  # Pixels x planes x sources. Each takes about 40 bytes meanwhile.
_ROUNDING = 1e-3  # Several times what a cost differs from the CPU's, where there is texture.


def costs(grey: Tensor, sources: Sequence[Tensor], projections: Tensor, surface: Tensor, offsets: Tensor) -> Tensor:
    height, width = grey.shape
    canvases = _on_canvases(sources)
    mean = _means(grey[None])
    variance = torch.addcmul(_means(grey.square()[None]), mean, mean, value=-1).clamp_(min=0).add_(NOISE_VARIANCE)
    volume = grey.new_full((height, len(offsets), width), NO_MATCH)
    inner = volume[RADIUS:-RADIUS, :, RADIUS:-RADIUS].transpose(0, 1)
    planes = max(_BATCH_SAMPLES // (len(sources) * height * width), 1)
    for batch, out in zip(offsets.split(planes), inner.split(planes), strict=True):
        warped = _sampled(canvases, _source_pixels(projections, surface + batch[:, None, None]))
        out.copy_(_of_two_best(_mismatch(grey, mean, variance, warped)))
    return volume


def parallax_px(projections: Tensor, sizes: Tensor, inverse_depth: Tensor) -> Tensor:
    near, far = _source_pixels(projections, torch.stack([inverse_depth, torch.zeros_like(inverse_depth)])).unbind(2)
    inside = ((near >= 0) & (near < sizes[..., None, None])).all(1)
    return (torch.hypot(*(near - far).unbind(1)) * inside).amax(0)


def plausible(tight: Tensor, wide: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Rounding must not rule out a near plane that the CPU allows, so the last plane and the cost err to caution."""
    best = tight.amin(1, keepdim=True)
    planes = torch.arange(tight.shape[1], dtype=torch.int16, device=tight.device)[:, None]
    first = torch.where(_fits(tight, wide, best, 0.0), planes, tight.shape[1] - 1).amin(1)
    last = torch.where(_fits(tight, wide, best, _ROUNDING), planes, 0).amax(1)
    return best[:, 0] + _ROUNDING, first, last


def _fits(tight: Tensor, wide: Tensor, best: Tensor, doubt: float) -> Tensor:
    limit = _limit(best)
    wide_best = torch.where(tight < limit - doubt, wide, torch.inf).amin(1, keepdim=True)
    return (tight < limit + doubt) & ((wide < _limit(wide_best) + doubt) | (tight <= best + doubt))


def _limit(cost: Tensor) -> Tensor:
    return cost + (MIN_MARGIN + MARGIN_GROWTH * cost).clamp_(max=MAX_MARGIN)


def _source_pixels(projections: Tensor, inverse_depths: Tensor) -> Tensor:
    """Sources x 2 x planes x height x width."""
    _, height, width = inverse_depths.shape
    counts = torch.arange(max(height, width), dtype=torch.float32, device=inverse_depths.device)
    per_column, per_row, origin, per_inverse_depth = projections[..., None, None, None].unbind(2)
    at_infinity = torch.addcmul(torch.addcmul(origin, per_row, counts[:height, None]), per_column, counts[:width])
    seen = torch.addcmul(at_infinity, per_inverse_depth, inverse_depths)
    return seen[:, :2] / seen[:, 2:].clamp_(min=MIN_DEPTH_RATIO)


def _on_canvases(greys: Sequence[Tensor]) -> Tensor:
    """Sources x 1 x side x side, each with a rim of OUTSIDE, so that pictures of any size make one batch."""
    side = max(max(grey.shape) for grey in greys) + 2
    canvases = greys[0].new_full((len(greys), 1, side, side), OUTSIDE)
    for canvas, grey in zip(canvases, greys, strict=True):
        canvas[0, 1 : 1 + grey.shape[0], 1 : 1 + grey.shape[1]] = grey
    return canvases


def _sampled(canvases: Tensor, pixels: Tensor) -> Tensor:
    """Sources x planes x height x width. It spoils `pixels`."""
    half_side = (canvases.shape[-1] - 1) / 2
    grid = pixels.sub_(half_side - 1).div_(half_side).flatten(2, 3).permute(0, 2, 3, 1)
    sampled = functional.grid_sample(canvases, grid, padding_mode="border", align_corners=True)
    return sampled[:, 0].unflatten(1, pixels.shape[2:4])


def _mismatch(grey: Tensor, mean: Tensor, variance: Tensor, warped: Tensor) -> Tensor:
    warped_mean = _means(warped)
    warped_variance = _means(warped.square()).addcmul_(warped_mean, warped_mean, value=-1).abs_()
    covariance = _means(warped * grey).addcmul_(warped_mean, mean, value=-1)
    outside = (warped_variance >= MAX_GREY**2) | (warped_mean >= MAX_GREY)
    correlation = covariance.div_(warped_variance.add_(NOISE_VARIANCE).mul_(variance).sqrt_())
    return (1 - correlation).clamp_(max=NO_MATCH).masked_fill_(outside, NO_MATCH)


def _of_two_best(mismatches: Tensor) -> Tensor:
    if len(mismatches) == 1:
        return mismatches[0]
    one, another, *rest = mismatches
    best, second = torch.minimum(one, another), torch.maximum(one, another)
    for mismatch in rest:
        best, second = torch.minimum(best, mismatch), torch.minimum(second, torch.maximum(best, mismatch))
    return best.mul_(BEST_SHARE).add_(second, alpha=SECOND_SHARE)


def _means(pictures: Tensor) -> Tensor:
    return window_means(pictures, 2 * RADIUS + 1, 2 * RADIUS + 1)
