"""Finds plain walls, which give no depth, by the ground that they hide."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
import shapely
from scipy import ndimage
from shapely import Polygon

from app.geometry.arrays import Floats, Mask
from app.geometry.pose import camera_yaw_rad
from app.messages import PoseEstimate
from app.planning.framing import SEES_BELOW

_VIEW_SPACING_M = 0.5
_VIEWS = 40
_MAPPING_DELAY_S = 2.5  # A younger view may not be in the cloud yet.
_HALF_VIEW_RAD = math.radians(22)  # Stereo loses the picture's edges.
_BIN_RAD = math.radians(4)
_RANGE_M = 7.0
_CELL_M = 0.2
_RIM_CELLS = 3  # Taken off all round, which leaves nothing of mere gaps in the ground's depth.


class Views:
    """Where the camera has lately looked from."""

    def __init__(self) -> None:
        self._poses: deque[PoseEstimate] = deque(maxlen=_VIEWS)

    def add(self, pose: PoseEstimate) -> None:
        last_m = self._poses[-1].mission_from_camera.translation if self._poses else np.full(3, np.inf)
        if math.dist(pose.mission_from_camera.translation, last_m) >= _VIEW_SPACING_M:
            self._poses.append(pose)

    def mapped_by(self, stamp_s: float) -> Floats:
        """N x 4: position and yaw."""
        poses = [pose.mission_from_camera for pose in self._poses if pose.received_s < stamp_s - _MAPPING_DELAY_S]
        return np.array([[*pose.translation, camera_yaw_rad(pose)] for pose in poses]).reshape(-1, 4)


def unexplained_shadow_m(
    views: Floats, region_m: Polygon, standing_m: Floats, ground_seen: Callable[[Floats], Mask]
) -> Floats:
    """N x 2 places in the region where the camera looked past all that is known, and yet saw no ground."""
    if not len(views):
        return np.empty((0, 2))
    steps_m = np.arange(-_RANGE_M, _RANGE_M, _CELL_M)
    cells_m = views[-1, :2] + np.stack(np.meshgrid(steps_m, steps_m), axis=-1)
    shadow = shapely.contains_xy(region_m, cells_m[..., 0], cells_m[..., 1])
    shadow[shadow] = ~ground_seen(cells_m[shadow])
    unseen_m = cells_m[shadow]
    blockers_m = np.unique(np.round(standing_m[:, :2] / _CELL_M * 2), axis=0) * _CELL_M / 2
    shadow[shadow] = np.any([_in_plain_view(unseen_m, view, blockers_m) for view in views], axis=0)
    return cells_m[ndimage.binary_erosion(shadow, iterations=_RIM_CELLS)]


def _in_plain_view(ground_m: Floats, view: Floats, blockers_m: Floats) -> Mask:
    bins, ranges_m = _polar(blockers_m, view)
    free_m = np.full(round(math.tau / _BIN_RAD) + 1, _RANGE_M)
    np.minimum.at(free_m, bins, ranges_m)
    bins, ranges_m = _polar(ground_m, view)
    framed = (np.abs(bins * _BIN_RAD - math.pi) < _HALF_VIEW_RAD) & (ranges_m * SEES_BELOW > view[2])
    return framed & (ranges_m < free_m[bins])


def _polar(points_m: Floats, view: Floats) -> tuple[np.ndarray, Floats]:
    """The bin of each point's bearing, counted from straight behind, and its range."""
    x_m, y_m = (points_m - view[:2]).T
    bearings_rad = (np.arctan2(y_m, x_m) - view[3] + math.pi) % math.tau
    return np.round(bearings_rad / _BIN_RAD).astype(int), np.hypot(x_m, y_m)
