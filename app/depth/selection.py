"""Which keyframes get a depth map, from which sources, and over which depths."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from app.depth.interface import DepthRange
from app.geometry.arrays import Floats
from app.messages import Keyframe

_MIN_LANDMARKS = 8
_MIN_ANGLE_RAD = math.radians(1.5)
_BEST_ANGLE_RAD = math.radians(5.5)
_ANGLE_SPREAD = 0.7  # In the logarithm of the angle.
_MAX_CANDIDATES = 24
_SCORED_LANDMARKS = 400
_RANGE_MARGIN = 0.3  # Of the landmarks' span in inverse depth.
_MIN_MARGIN = 0.1  # Of the nearest landmark's inverse depth, for a flat scene.
_TURN_WEIGHT = 0.4  # Turning shows a surface from no new side, so it counts for less than moving.


def has_landmarks(keyframe: Keyframe) -> bool:
    return len(_landmark_depths(keyframe)) >= _MIN_LANDMARKS


def typical_depth(keyframe: Keyframe) -> float:
    return float(np.median(_landmark_depths(keyframe)))


def foreground_depth(keyframe: Keyframe) -> float:
    return float(np.percentile(_landmark_depths(keyframe), 25))


def depth_range(keyframe: Keyframe) -> DepthRange:
    """Wider than the landmarks. A deep scene is searched to infinity, so that clouds match there and not nearby."""
    farthest, nearest = np.percentile(1 / _landmark_depths(keyframe), [1, 99])
    margin = max(_RANGE_MARGIN * (nearest - farthest), _MIN_MARGIN * nearest)
    return DepthRange(1 / (nearest + margin), 1 / (farthest - margin) if farthest > margin else math.inf)


def view_changes(keyframe: Keyframe, others: Sequence[Keyframe], depth: float) -> Floats:
    """How differently each of the others sees a scene at `depth`, roughly in radians."""
    return np.linalg.norm(_viewpoints(others, depth) - _viewpoints([keyframe], depth), axis=1)


def nearest_views(keyframe: Keyframe, others: Sequence[Keyframe], count: int) -> list[Keyframe]:
    others = [other for other in others if other.id != keyframe.id]
    changes = view_changes(keyframe, others, typical_depth(keyframe))
    return [others[row] for row in np.argsort(changes, kind="stable")[:count]]


def spread_views(keyframes: Sequence[Keyframe], count: int, max_gap_rad: float) -> list[Keyframe]:
    """Keyframes as unlike each other as can be, in their given order: `count`, and more while a gap is wider."""
    if len(keyframes) <= count:
        return list(keyframes)
    viewpoints = _viewpoints(keyframes, float(np.median([typical_depth(keyframe) for keyframe in keyframes])))
    gaps = np.full(len(keyframes), np.inf)
    chosen: set[int] = set()
    while gaps.max() > (0 if len(chosen) < count else max_gap_rad):
        row = int(np.argmax(gaps))
        chosen.add(row)
        gaps = np.minimum(gaps, np.linalg.norm(viewpoints - viewpoints[row], axis=1))
    return [keyframes[row] for row in sorted(chosen)]


def most_redundant(keyframes: Sequence[Keyframe]) -> Keyframe:
    """The earlier of the two that are most alike."""
    viewpoints = _viewpoints(keyframes, typical_depth(keyframes[-1]))
    return keyframes[int(np.argmin(KDTree(viewpoints).query(viewpoints, k=[2])[0]))]


def choose_sources(reference: Keyframe, keyframes: Sequence[Keyframe], count: int) -> list[Keyframe]:
    """The keyframes that see the reference's landmarks under a good angle, from different places. Best first."""
    baselines = np.linalg.norm(_positions(keyframes) - reference.mission_from_camera.translation, axis=1)
    apart = np.flatnonzero(baselines > _MIN_ANGLE_RAD * foreground_depth(reference))
    candidates = nearest_views(reference, [keyframes[row] for row in apart.tolist()], _MAX_CANDIDATES)
    if not candidates:
        return []
    scores = np.array([_source_score(reference, candidate) for candidate in candidates])
    offsets = _positions(candidates) - reference.mission_from_camera.translation
    chosen: list[Keyframe] = []
    floor = 0.03 * scores.max()
    while len(chosen) < count and scores.max() > floor:
        row = int(np.argmax(scores))
        chosen.append(candidates[row])
        # A second source in the same place has the same occlusions and the same false matches.
        apart = np.linalg.norm(offsets - offsets[row], axis=1) / np.linalg.norm(offsets[row])
        scores *= np.minimum(apart, 1.0)
    return chosen


def _source_score(reference: Keyframe, source: Keyframe) -> float:
    some = slice(None, None, len(reference.landmark_ids) // _SCORED_LANDMARKS + 1)
    shared = reference.landmarks_camera[some][np.isin(reference.landmark_ids[some], source.landmark_ids)]
    centre = reference.mission_from_camera.inverse().apply(source.mission_from_camera.translation)
    lengths = np.linalg.norm(shared, axis=1) * np.linalg.norm(shared - centre, axis=1)
    angles_rad = np.arccos(np.clip(np.sum(shared * (shared - centre), axis=1) / lengths, -1, 1))
    angles_rad = angles_rad[angles_rad > _MIN_ANGLE_RAD]
    if len(angles_rad) < _MIN_LANDMARKS:
        return 0.0
    return float(np.sum(np.exp(-0.5 * (np.log(angles_rad / _BEST_ANGLE_RAD) / _ANGLE_SPREAD) ** 2)))


def _landmark_depths(keyframe: Keyframe) -> Floats:
    depths = keyframe.landmarks_camera[:, 2]
    return depths[depths > 0]


def _positions(keyframes: Sequence[Keyframe]) -> Floats:
    return np.array([keyframe.mission_from_camera.translation for keyframe in keyframes]).reshape(-1, 3)


def _viewpoints(keyframes: Sequence[Keyframe], depth: float) -> Floats:
    axes = np.array([keyframe.mission_from_camera.rotation[:, 2] for keyframe in keyframes]).reshape(-1, 3)
    return np.hstack([_positions(keyframes) / depth, _TURN_WEIGHT * axes])
