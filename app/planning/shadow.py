"""Finds plain walls, which give no depth, by the ground that they hide."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
import shapely
from scipy import ndimage
from shapely import Point, Polygon

from app.geometry.arrays import Floats, Mask
from app.geometry.pose import camera_yaw_rad
from app.geometry.scan_plan import ScanPlan
from app.messages import PoseEstimate
from app.planning.framing import SEES_BELOW

_VIEW_SPACING_M = 0.5
_VIEWS = 40
_MAPPING_DELAY_S = 2.5  # A younger view may not be in the cloud yet.
_HALF_VIEW_RAD = math.radians(22)  # Stereo loses the picture's edges.
_BIN_RAD = math.radians(4)
_RANGE_M = 7.0
_EDGE_M = 1.0
_CELL_M = 0.2
_RIM_CELLS = 2  # Taken off all round, which leaves nothing of mere gaps in the ground's depth.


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


def shadow_m(views: Floats, plan: ScanPlan, standing_m: Floats, ground_seen: Callable[[Floats], Mask]) -> Floats:
    """N x 2 places in the region that must be taken for the target, because no ground has been seen there.

    The region's edge is often drawn wide. There the camera must also have looked, with nothing known in the way.
    """
    if not len(views):
        return np.empty((0, 2))
    steps_m = np.arange(-_RANGE_M, _RANGE_M, _CELL_M)
    cells_m = views[-1, :2] + np.stack(np.meshgrid(steps_m, steps_m), axis=-1)
    unseen_m = cells_m[ndimage.binary_erosion(~ground_seen(cells_m), iterations=_RIM_CELLS)]
    unseen_m = unseen_m[shapely.contains_xy(plan.region_m, *unseen_m.T)]
    blockers_m = np.unique(np.round(standing_m[:, :2] / _CELL_M * 2), axis=0) * _CELL_M / 2
    looked_at = np.any([_in_plain_view(unseen_m, view, blockers_m) for view in views], axis=0)
    return unseen_m[looked_at | shapely.contains_xy(_core_m(plan), *unseen_m.T)]


def _core_m(plan: ScanPlan) -> Polygon:
    """The region less its edge, which is wider if need be so that the drone starts a stand-off outside."""
    takeoff_m = Point(0, 0)
    outside_m = plan.region_m.boundary.distance(takeoff_m) * (-1 if plan.region_m.contains(takeoff_m) else 1)
    return plan.region_m.buffer(-max(_EDGE_M, plan.standoff_m - outside_m))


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
