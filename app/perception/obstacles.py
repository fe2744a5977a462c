"""Whether the way is blocked in front of each of a rig's cameras. They are level, square and 90° wide."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image, Mask

SIDE_PX = 200
# A way is blocked by any surface in this box, which starts at the camera and lies along its axis.
REACH_M, HALF_WIDTH_M, HALF_HEIGHT_M = 3.0, 0.6, 0.5
FARTHEST_M = 8.0  # Anything further reads as this.
FAN_COLUMNS = 20


@dataclass(frozen=True, eq=False)
class Sight:
    """A row for each camera. Distances are along its axis."""

    chances: Floats  # That the way is blocked.
    clear_m: Floats  # How far the box could be drawn out before it meets something.
    fan_m: Floats  # The nearest thing at flight height in each column of the picture, from the left. NaN if unknown.

    @property
    def blocked(self) -> Mask:
        return self.chances >= 0.5


class ObstacleSensor:
    def __init__(self, weights: Path | None = None) -> None:
        from app.networks.obstacle_net import load_obstacle_net

        self._network = load_obstacle_net(weights)

    def see(self, images: Sequence[Image], height_m: float) -> Sight:
        """`height_m` is over the ground."""
        pictures = np.stack([shrunk(image) for image in images])
        chances, clear_m, fan_m = self._network.look(pictures, np.full(len(images), height_m))
        if clear_m is None or fan_m is None:  # The paper's network gives its verdict alone.
            return Sight(chances, np.where(chances < 0.5, REACH_M, 0.0), np.full((len(images), FAN_COLUMNS), np.nan))
        return Sight(chances, np.minimum(clear_m, FARTHEST_M), np.minimum(fan_m, FARTHEST_M))


def decoded(jpeg: bytes) -> Image:
    """Raises ValueError if it is no picture."""
    if not jpeg or (image := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)) is None:
        raise ValueError("not a picture")
    return np.asarray(image, np.uint8)


def shrunk(image: Image) -> Image:
    return np.asarray(cv2.resize(image, (SIDE_PX, SIDE_PX)), np.uint8)


def sight_from_depth(depths_m: Floats) -> Sight:
    """The right answer, from a depth picture for each camera."""
    side_px = depths_m.shape[-1]
    slopes = (2 * np.arange(side_px) + 1) / side_px - 1
    level_m = np.where(np.abs(slopes[:, None] * depths_m) <= HALF_HEIGHT_M, depths_m, np.inf)
    columns_m = np.minimum(level_m.min(axis=1), FARTHEST_M)
    clear_m = np.where(np.abs(slopes * columns_m) <= HALF_WIDTH_M, columns_m, FARTHEST_M).min(axis=1)
    fan_m = np.minimum.reduceat(columns_m, np.arange(FAN_COLUMNS) * side_px // FAN_COLUMNS, axis=1)
    return Sight((clear_m < REACH_M).astype(float), clear_m, fan_m)
