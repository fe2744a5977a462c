"""Landmarks from DROID-SLAM's dense depth. One is a pixel of a keyframe, and is handed on to those that see it too."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import map_coordinates

from app.geometry.arrays import Floats, Ints
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.messages import Keyframe
from app.networks.droid.graph import Node
from app.networks.droid.projection import grid_pixels

_SAME_DEPTH = 0.04
_BLOCK_PX = 2  # A square of the grid with no landmark gets a new one.


def landmarks(node: Node, grid: Camera, partners: Sequence[Keyframe]) -> tuple[Ints, Floats]:
    """Ids, and points in the keyframe's own frame: at most one for each pixel of the grid."""
    inverse_depths, is_measured = node.inverse_depths.cpu().numpy(), node.is_measured.cpu().numpy()
    ids, points = _offered(Pose.from_matrix(node.camera_from_map), grid, partners)
    across, down = grid.project(points).T
    cells = (down.round() * grid.width + across.round()).astype(int)
    seen = map_coordinates(inverse_depths.reshape(grid.height, grid.width), [down, across], order=1)
    kept = np.flatnonzero(is_measured[cells] & (np.abs(seen * points[:, 2] - 1) < _SAME_DEPTH))
    kept = kept[np.unique(cells[kept], return_index=True)[1]]  # The oldest in a cell, which the most keyframes share.

    pixels = grid_pixels(grid)
    blocks = (pixels // _BLOCK_PX) @ (1, grid.width)
    new = np.flatnonzero(is_measured & ~np.isin(blocks, blocks[cells[kept]]))
    new = new[np.unique(blocks[new], return_index=True)[1]]
    new_points = grid.rays(pixels[new]) / inverse_depths[new, None]
    all_points = np.vstack([points[kept], new_points]).astype(np.float32)
    return np.concatenate([ids[kept], node.index * len(pixels) + new]), all_points


def _offered(camera_from_map: Pose, grid: Camera, partners: Sequence[Keyframe]) -> tuple[Ints, Floats]:
    """The partners' landmarks that are in view, by ascending id."""
    if not partners:
        return np.empty(0, np.int64), np.empty((0, 3))
    ids, rows = np.unique(np.concatenate([partner.landmark_ids for partner in partners]), return_index=True)
    moved = [(camera_from_map @ partner.mission_from_camera).apply(partner.landmarks_camera) for partner in partners]
    points = np.vstack(moved)[rows]
    ahead = np.flatnonzero(points[:, 2] > 0)
    in_view = ahead[grid.contains(grid.project(points[ahead]))]
    return ids[in_view], points[in_view]
