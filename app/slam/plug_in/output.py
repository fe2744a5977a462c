"""What a plug-in tracker says is checked before anything is built on it."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from app.errors import MeshpilotError
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.sparse_map import SparseMap
from app.messages import Keyframe
from app.slam.interface import VideoTracker

TrackerBuilder = Callable[[Path, Camera], VideoTracker]

_LARGEST = 1e9  # So that nothing overflows later.
_SKEW = 1e-3  # Single precision leaves far less.
_FEWEST_KEYFRAMES = 2
_MEND = "Mend the tracker, or leave out --tracker."


def sound_pose(pose: Pose | None) -> Pose | None:
    """A copy, since a tracker may go on writing to its arrays. None unless it is finite, and its rotation is one."""
    if pose is None:
        return None
    _require(pose, Pose)
    rotation, translation = np.array(pose.rotation, dtype=float), np.array(pose.translation, dtype=float)
    if rotation.shape != (3, 3) or translation.shape != (3,):
        raise MeshpilotError(f"A pose needs a 3 x 3 rotation and a translation of 3 numbers. {_MEND}")
    is_finite = np.abs(translation).max() < _LARGEST and np.abs(rotation).max() < _LARGEST
    is_rigid = is_finite and np.abs(rotation @ rotation.T - np.eye(3)).max() < _SKEW and np.linalg.det(rotation) > 0
    return Pose(rotation, translation) if is_rigid else None


def sound_keyframe(keyframe: Keyframe, pose: Pose, rescale: float = 1.0) -> Keyframe:
    """At a pose that is known to be sound, with only the landmarks that are finite and in front of it."""
    ids, points = np.asarray(keyframe.landmark_ids, np.int64), np.asarray(keyframe.landmarks_camera, np.float32)
    if points.size != 3 * len(ids) or (len(ids) and points.shape != (len(ids), 3)):
        raise MeshpilotError(f"Keyframe {keyframe.id} needs a row of 3 numbers for each landmark id. {_MEND}")
    camera, points = keyframe.camera, points.reshape(-1, 3)
    if not (np.isfinite([*camera.matrix.flat, *camera.dist]).all() and min(camera.fx, camera.fy) > 0):
        raise MeshpilotError(f"Keyframe {keyframe.id} has no usable camera. {_MEND}")
    kept = (np.abs(points) < _LARGEST).all(axis=1) & (points[:, 2] > 0)
    points = points[kept] * np.float32(rescale)
    return Keyframe(int(keyframe.id), keyframe.name, keyframe.image_path, camera, pose, ids[kept], points)


def sound_map(sparse: SparseMap, map_dir: Path) -> SparseMap:
    """Less what cannot be used, which a warning counts. Its lengths are not taken for metres, whatever it claims."""
    _require(sparse, SparseMap)
    for keyframe in sparse.keyframes:
        _require(keyframe, Keyframe)
        _require(keyframe.image_path, Path)
    frame_poses = {name: pose for name, given in sparse.frame_poses.items() if (pose := sound_pose(given))}
    keyframes = tuple(
        sound_keyframe(keyframe, pose)
        for keyframe in sparse.keyframes
        if (pose := sound_pose(keyframe.mission_from_camera))
    )
    for keyframe in keyframes:
        if not (keyframe.image_path.is_relative_to(map_dir) and keyframe.image_path.is_file()):
            raise MeshpilotError(f"The tracker left no picture of keyframe {keyframe.id} under {map_dir}. {_MEND}")
    if len({keyframe.id for keyframe in keyframes}) < len(keyframes):
        raise MeshpilotError(f"The tracker gave two keyframes the same id. {_MEND}")
    if not frame_poses or sum(len(keyframe.landmark_ids) > 0 for keyframe in keyframes) < _FEWEST_KEYFRAMES:
        raise MeshpilotError(f"The tracker's map lacks usable poses, or keyframes with landmarks. {_MEND}")
    if not math.isfinite(sparse.reprojection_px):
        raise MeshpilotError(f"The tracker's reprojection error is not a number, so its map is in doubt. {_MEND}")
    dropped = len(sparse.frame_poses) - len(frame_poses) + len(sparse.keyframes) - len(keyframes)
    warnings = (
        *sparse.warnings,
        *[f"Of the tracker's poses, {dropped} were unusable and are left out."] * (dropped > 0),
    )
    return SparseMap(keyframes, frame_poses, sparse.frames, None, float(sparse.reprojection_px), warnings)


def _require(given: object, kind: type) -> None:
    if not isinstance(given, kind):
        raise MeshpilotError(f"The tracker gave a {type(given).__name__} in place of a {kind.__name__}. {_MEND}")
