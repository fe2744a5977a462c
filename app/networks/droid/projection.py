"""Carries a frame's pixels into another frame. Poses are 4 x 4 on the host; what is dense stays on the device."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from app.geometry.arrays import Floats
from app.geometry.camera import Camera

CELL_PX = 8
# As shares of a point's depth in its source frame.
_NEAREST_LOOKED_UP, _NEAREST_TRUSTED = 0.1, 0.25
_FAR_APART_PX, _LEAST_IN_FRONT = 1000.0, 0.75
_TURN_SHARE = 0.3


def grid_camera(picture: Camera) -> Camera:
    """A cell stands for its first pixel, as in the network's training."""
    fx, fy, cx, cy = (value / CELL_PX for value in (picture.fx, picture.fy, picture.cx, picture.cy))
    return Camera(picture.width // CELL_PX, picture.height // CELL_PX, fx, fy, cx, cy)


def grid_pixels(grid: Camera) -> Floats:
    """Pixels x 2, row by row."""
    return np.indices((grid.height, grid.width), dtype=float)[::-1].reshape(2, -1).T


class Grid:
    """Methods take `target_from_source`, edges x 4 x 4, and the sources' inverse depths, edges x pixels."""

    def __init__(self, camera: Camera, device: str) -> None:
        self.camera, self._device = camera, device
        self.pixels, self._rays = self.tensor(grid_pixels(camera).T), self.tensor(camera.rays(grid_pixels(camera)).T)
        self._focal_px = self.tensor([[camera.fx], [camera.fy]])
        self._centre_px = self.tensor([[camera.cx], [camera.cy]])

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32, order="C")).to(self._device)

    def rows(self, numbers: ArrayLike) -> Tensor:
        return torch.from_numpy(np.array(numbers, np.int64)).to(self._device)

    def matches_px(self, target_from_source: Floats, inverse_depths: Tensor) -> Tensor:
        points = _carried(self.tensor(target_from_source), self._rays, inverse_depths)
        depths = torch.where(points[:, 2:] < _NEAREST_LOOKED_UP, 1.0, points[:, 2:])
        return torch.addcmul(self._centre_px, points[:, :2] / depths, self._focal_px)

    def linearised(
        self, target_from_source: Floats, inverse_depths: Tensor, goals_px: Tensor, weights: Tensor
    ) -> Tensor:
        """Edges x 8 x 2 x pixels, times the root of each weight.

        The eight are the match's derivatives by a step of the target (shift, then turn) and by the inverse depth, and
        then what is left to its goal.
        """
        moves = self.tensor(target_from_source)
        points = _carried(moves, self._rays, inverse_depths)
        nearness = points[:, 2:].clamp(min=_NEAREST_TRUSTED).reciprocal()
        ideal = points[:, :2] * nearness
        (x, y), near = ideal.unbind(1), inverse_depths * nearness[:, 0]
        by_depth = (moves[:, :2, 3:] - ideal * moves[:, 2:3, 3:]) * nearness
        left = (goals_px - self._centre_px) / self._focal_px - ideal
        zero, xy = torch.zeros_like(x), x * y
        shifts, turns = (near, zero, zero, near, -near * x, -near * y), (-xy, -1 - y * y, 1 + x * x, xy, -y, x)
        terms = torch.stack([*shifts, *turns, *by_depth.unbind(1), *left.unbind(1)], 1).unflatten(1, (8, 2))
        return terms.mul_((weights.sqrt() * self._focal_px * (points[:, 2:] >= _NEAREST_TRUSTED))[:, None])

    def distances_px(self, target_from_source: Floats, inverse_depths: Tensor) -> Tensor:
        """The mean flow of each edge, in which turning counts for less than moving. Every third pixel serves."""
        moves, rays, inverse_depths = self.tensor(target_from_source), self._rays[:, ::3], inverse_depths[:, ::3]
        whole, shifted = _carried(moves, rays, inverse_depths), rays + moves[:, :3, 3:] * inverse_depths[:, None]
        flow_px, in_front = torch.zeros_like(moves[:, 0, 0]), torch.zeros_like(moves[:, 0, 0])
        for share, points in ((_TURN_SHARE, whole), (1 - _TURN_SHARE, shifted)):
            counts = share * (points[:, 2] > _NEAREST_TRUSTED)
            flows_px = (points[:, :2] / points[:, 2:].clamp(min=_NEAREST_TRUSTED) - rays[:2]) * self._focal_px
            flow_px += (counts * lengths(flows_px)).mean(1)
            in_front += counts.mean(1)
        return torch.where(in_front < _LEAST_IN_FRONT, _FAR_APART_PX, flow_px / in_front)

    def parallax_px(self, target_from_source: Floats, inverse_depths: Tensor) -> Tensor:
        """How far each match lies from where it would be if its point were infinitely far."""
        at_infinity_px = self.matches_px(target_from_source, torch.zeros_like(inverse_depths))
        return lengths(self.matches_px(target_from_source, inverse_depths) - at_infinity_px)


def lengths(vectors: Tensor) -> Tensor:
    """Of edges x 2 x pixels."""
    return torch.hypot(vectors[:, 0], vectors[:, 1])


def _carried(moves: Tensor, rays: Tensor, inverse_depths: Tensor) -> Tensor:
    """Each point in the target's frame, divided by its depth in the source's."""
    return torch.addcmul(moves[:, :3, :3] @ rays, moves[:, :3, 3:], inverse_depths[:, None])
