"""Where the views see each other, and which depths each stage tries. Everything here is float32."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from app.networks.cds.layers import without_autocast


@dataclass(frozen=True)
class Pairs:
    """A source sees the reference's pixel p at depth d at `d * homography @ p + shift`, in working pixels."""

    homography: Tensor  # [batch, source, 3, 3]
    shift: Tensor  # [batch, source, 3]
    epipoles: Tensor  # [batch, source, in the reference or in the source, xy]
    inverse: bool  # Whether -1 / d stands in for each depth d.

    @classmethod
    def of(cls, intrinsics: Tensor, camera_from_world: Tensor, scale: float, inverse: bool) -> "Pairs":
        """`intrinsics` is [batch, view, 3, 3], for pictures that `scale` brings to the working size."""
        with without_autocast(intrinsics.device):
            # Products are summed by hand, because a GPU may round a matrix product's inputs to 10 bits.
            lenses = _scale_pixels(intrinsics.float(), scale)
            rotations, translations = camera_from_world[..., :3, :3], camera_from_world[..., :3, 3:]
            source_from_reference = _product(rotations[:, 1:], rotations[:, :1].mT)
            offset = (translations[:, 1:] - _product(source_from_reference, translations[:, :1])).float()
            source_from_reference = source_from_reference.float()
            unproject = torch.linalg.inv_ex(lenses[:, :1]).inverse  # Unlike `inv`, this does not wait for a GPU.
            homography = _product(_product(lenses[:, 1:], source_from_reference), unproject)
            shift = _product(lenses[:, 1:], offset)[..., 0]
            source_centre = _product(lenses[:, :1], _product(source_from_reference.mT, -offset))[..., 0]
            return cls(homography, shift, _to_pixel(torch.stack([source_centre, shift], 2)), inverse)

    def landing(self, source: int, depths: Tensor, scale: float) -> tuple[Tensor, Tensor]:
        """The source's x and y for `depths` [batch, depth, height, width], at `scale` times the working size."""
        height, width = depths.shape[-2:]
        xs = torch.arange(width, device=depths.device) / scale
        ys = torch.arange(height, device=depths.device)[:, None] / scale
        homography = _scale_pixels(self.homography[:, source], scale)[..., None, None, None]
        shift = _scale_pixels(self.shift[:, source, :, None], scale)[..., None, None]
        rays = homography[:, :, 0] * xs + (homography[:, :, 1] * ys + homography[:, :, 2])
        start, slope = (rays, -shift) if self.inverse else (shift, rays)  # The same point, divided by d.
        inverse_z = torch.addcmul(start[:, 2] + 1e-6, slope[:, 2], depths).reciprocal_()
        x, y = (torch.addcmul(start[:, axis], slope[:, axis], depths).mul_(inverse_z) for axis in (0, 1))
        return x, y


def even_hypotheses(near: Tensor, far: Tensor, count: int, size: tuple[int, int]) -> Tensor:
    """`near` and `far` are [batch, 1, 1, 1]."""
    shares = torch.linspace(0, 1, count, device=near.device)[:, None, None]
    return torch.lerp(near, far, shares).expand(-1, -1, *size)


def hypotheses_round(
    depth: Tensor, step: Tensor, near: Tensor, far: Tensor, count: int, working_size: tuple[int, int], scale: float
) -> Tensor:
    """Steps either side of the last stage's `depth`. They are laid out at the working size and then averaged down."""
    centre = F.interpolate(depth.detach()[:, None], working_size, mode="bilinear", align_corners=False)
    offsets = torch.arange(count, device=depth.device)[:, None, None] - (count / 2 - 1)
    hypotheses = (centre + offsets * step).clamp_(near, far)
    return hypotheses if scale == 1 else F.avg_pool2d(hypotheses, round(1 / scale))


def _product(left: Tensor, right: Tensor) -> Tensor:
    return (left[..., None] * right[..., None, :, :]).sum(-2)


def _scale_pixels(matrix: Tensor, scale: float) -> Tensor:
    return torch.cat([matrix[..., :2, :] * scale, matrix[..., 2:, :]], -2)


def _to_pixel(point: Tensor) -> Tensor:
    """Sideways motion puts an epipole at infinity; a very distant one gives the same directions."""
    sideways, forward = point[..., :2], point[..., 2:]
    least = (1e-8 * sideways.norm(dim=-1, keepdim=True)).clamp_min(1e-30)
    return sideways / torch.where(forward.abs() < least, least, forward)
