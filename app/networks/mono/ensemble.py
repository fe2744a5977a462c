"""Networks whose depths are added in set shares. One network is an ensemble of one."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from app.geometry.arrays import Floats, Image
from app.networks.mono.hints import NEIGHBOURS, hints_from, usable_points
from app.networks.mono.network import DepthNetwork

Points = tuple[Floats, Floats]  # Pixels (N x 2; x, y), and their depths in metres.


class Ensemble(torch.nn.Module):
    def __init__(self, networks: Sequence[DepthNetwork], shares: Sequence[float] = ()) -> None:
        """Without `shares`, they are equal."""
        super().__init__()
        self.networks, self.shares = tuple(networks), tuple(shares) or (1 / len(networks),) * len(networks)
        self.members = torch.nn.ModuleList(networks)
        self.eval()

    @property
    def needs_points(self) -> bool:
        return any(network.design.sparse for network in self.networks)

    def estimate(self, image: Image, points: Points | None) -> Floats | None:
        """Metres, at the size of the largest member's depth. None if there are too few points."""
        depths_m = self.each_estimate(image, points)
        return None if depths_m is None else np.tensordot(np.array(self.shares, np.float32), depths_m, 1)

    def each_estimate(self, image: Image, points: Points | None) -> Floats | None:
        """Members x height x width."""
        image = np.dstack([image] * 3) if image.ndim == 2 else image
        depths_m = []
        for network in self.networks:
            if (depth_m := _estimate(network, image, points)) is None:
                return None
            depths_m.append(depth_m)
        size = max(depth_m.shape[::-1] for depth_m in depths_m)
        return np.array([cv2.resize(depth_m, size) for depth_m in depths_m], np.float32)


@torch.inference_mode()
def _estimate(network: DepthNetwork, image: Image, points: Points | None) -> Floats | None:
    picture_size = image.shape[1], image.shape[0]
    width, height = network.design.input_size(image.shape[1] / image.shape[0])
    hints = None
    if network.design.sparse:
        hints = hints_from(*points, picture_size, (width // 2, height // 2)) if points else None
        if hints is None:
            return None
    small = np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
    log_depth = network(network.inputs([small], [hints] if hints else []))
    depth = log_depth.exp().view(height // 2, width // 2).cpu().numpy()
    if hints:
        return depth * hints.median_m
    return _scaled(depth, *usable_points(*points, picture_size), picture_size) if points else depth


def _scaled(depth: Floats, pixels: Floats, depths_m: Floats, picture_size: tuple[int, int]) -> Floats | None:
    """A picture alone gives metres only in places like those of its training, so the points set the scale."""
    if len(depths_m) < NEIGHBOURS:
        return None
    columns, rows = ((pixels + 0.5) / picture_size * depth.shape[::-1]).astype(int).T
    return depth * float(np.median(depths_m / depth[rows, columns]))
