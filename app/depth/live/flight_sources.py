"""Stereo sources for a flight's keyframe, chosen from the poses alone.

After a turn a keyframe shares no landmarks with the others, and a move straight ahead shows no depth in the middle of
the picture. So each part of the picture looks for the sources that see it from the side.
"""

import math
from collections.abc import Sequence

import numpy as np

from app.geometry.arrays import Floats
from app.messages import Keyframe

_PROBE_DEPTH_M = 5.0
_PROBES = np.stack(np.meshgrid(np.linspace(0.1, 0.9, 5), np.linspace(0.15, 0.85, 3)), axis=-1).reshape(-1, 2)
_MIN_BASELINE_M, _MAX_BASELINE_M = 0.1, 2.0
_MIN_ANGLE_RAD = math.radians(1.0)
_BEST_ANGLE_RAD = math.radians(5.0)
_ANGLE_SPREAD = 0.7  # In the logarithm of the angle.
_COVERED = 0.5  # How much less a part of the picture needs a source once it has a good one.
_SAME_SIDE = 0.5  # Likewise once it has one on that side. What one side hides, the other shows.
_MIN_WORTH = 0.01  # Of a source that sees all the picture at the best angle.


def sources_by_pose(reference: Keyframe, keyframes: Sequence[Keyframe], count: int) -> list[Keyframe]:
    """Best first."""
    pose = reference.mission_from_camera
    offsets_m = np.array([keyframe.mission_from_camera.translation for keyframe in keyframes]) - pose.translation
    baselines_m = np.linalg.norm(offsets_m, axis=1)
    rows = np.flatnonzero((baselines_m > _MIN_BASELINE_M) & (baselines_m < _MAX_BASELINE_M))
    if not len(rows):
        return []
    camera, offsets_m = reference.camera.without_distortion(), offsets_m[rows]
    probes_m = _PROBE_DEPTH_M * camera.rays(_PROBES * (camera.width, camera.height)) @ pose.rotation.T
    from_sources_m = probes_m - offsets_m[:, None]
    seen_m = from_sources_m @ np.array([keyframes[row].mission_from_camera.rotation for row in rows.tolist()])
    seen_m[..., 2] = np.maximum(seen_m[..., 2], 1e-6)
    worth = _worth(probes_m, from_sources_m) * camera.contains(camera.project(seen_m))
    directions = offsets_m / baselines_m[rows, None]
    need = np.full(len(probes_m), 1 / len(probes_m))
    chosen: list[Keyframe] = []
    while len(chosen) < count and (gains := worth @ need).max() > _MIN_WORTH:
        best = int(np.argmax(gains))
        chosen.append(keyframes[rows[best]])
        need *= 1 - _COVERED * worth[best]
        # A second source in the same place has the same occlusions and the same false matches.
        elsewhere = np.minimum(np.linalg.norm(offsets_m - offsets_m[best], axis=1) / baselines_m[rows[best]], 1)
        worth *= (elsewhere * (1 - _SAME_SIDE * np.maximum(directions @ directions[best], 0)))[:, None]
    return chosen


def _worth(from_reference: Floats, from_sources: Floats) -> Floats:
    sines = np.linalg.norm(np.cross(from_reference, from_sources), axis=-1)
    angles_rad = np.maximum(np.arctan2(sines, np.sum(from_reference * from_sources, axis=-1)), 1e-9)
    return np.exp(-0.5 * (np.log(angles_rad / _BEST_ANGLE_RAD) / _ANGLE_SPREAD) ** 2) * (angles_rad > _MIN_ANGLE_RAD)
