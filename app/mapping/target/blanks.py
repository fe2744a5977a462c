"""Tells a plain wall, which was in full view and gave no depth, from surface that nobody has looked at."""

import math

import cv2
import numpy as np

from app.geometry.arrays import Floats, Ints, Mask
from app.mapping.sight import Sight
from app.mapping.target.evidence import GOOD_STANDOFFS, Evidence, compiled
from app.mapping.target.solid import Solid

ENOUGH_LOOKS = 4

_SIZE_PX = (64, 48)
_MIN_FACING = 0.5
_OWN_VOXELS = 2  # So near to a patch, the solid does not hide it.


class Blanks:
    def __init__(self) -> None:
        self._projections: list[Floats] = []
        self._eyes_m: list[Floats] = []
        self._blank: list[Mask] = []

    def add(self, sight: Sight) -> None:
        if not np.any(sight.depth_m > 0):
            return  # Stereo failed on the whole picture, which says nothing of walls.
        pose = sight.mission_from_camera
        self._projections.append(sight.camera.resized(*_SIZE_PX).matrix @ pose.rotation.T)
        self._eyes_m.append(pose.translation.astype(float))
        self._blank.append(cv2.resize(sight.depth_m, _SIZE_PX, interpolation=cv2.INTER_NEAREST_EXACT) == 0)

    def looks(self, points_m: Floats, normals: Floats, solid: Solid, evidence: Evidence) -> Ints:
        """How many near and square views had each patch before them and no depth there, up to `ENOUGH_LOOKS`."""
        if not self._blank:
            return np.zeros(len(points_m), int)
        corner_m = evidence.origin_m + evidence.cell_m * solid.corner
        points, eyes = ((each_m - corner_m) / evidence.cell_m for each_m in (points_m, np.array(self._eyes_m)))
        reach = GOOD_STANDOFFS * evidence.standoff_m / evidence.cell_m
        return _looks(points, normals, eyes, np.array(self._projections), np.array(self._blank), solid.filled, reach)


@compiled
def _looks(
    points: Floats, normals: Floats, eyes: Floats, projections: Floats, blank: Mask, filled: Mask, reach: float
) -> Ints:
    """Lengths are in voxels."""
    looks = np.zeros(len(points), np.int64)
    for patch in range(len(points)):
        px, py, pz = points[patch, 0], points[patch, 1], points[patch, 2]
        for view in range(len(eyes)):
            x, y, z = px - eyes[view, 0], py - eyes[view, 1], pz - eyes[view, 2]
            distance = math.sqrt(x * x + y * y + z * z)
            towards = -(normals[patch, 0] * x + normals[patch, 1] * y + normals[patch, 2] * z)
            if distance > reach or towards < _MIN_FACING * distance:
                continue
            to = projections[view]
            depth = to[2, 0] * x + to[2, 1] * y + to[2, 2] * z
            across = (to[0, 0] * x + to[0, 1] * y + to[0, 2] * z) / max(depth, 1e-6) + 0.5
            down = (to[1, 0] * x + to[1, 1] * y + to[1, 2] * z) / max(depth, 1e-6) + 0.5
            in_picture = depth > 0 and 0 <= across < blank.shape[2] and 0 <= down < blank.shape[1]
            if not (in_picture and blank[view, int(down), int(across)]):
                continue
            hidden = False
            for step in range(_OWN_VOXELS, int(distance)):
                back = step / distance
                i, j, k = int(px - back * x), int(py - back * y), int(pz - back * z)
                if hidden or not (0 < i < filled.shape[0] and 0 < j < filled.shape[1] and 0 < k < filled.shape[2]):
                    break
                hidden = filled[i, j, k]
            looks[patch] += not hidden
            if looks[patch] == ENOUGH_LOOKS:
                break
    return looks
