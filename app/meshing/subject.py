"""Finds the one thing that a set of pictures was taken of, if there is one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from app.geometry.arrays import Floats, Ints, Mask
from app.messages import Keyframe

# Lengths are in ranges: the usual distance from a camera to the point that all of them look at.
_MIN_CONVERGENCE = 0.04  # As from cameras spread evenly over an arc of 40 degrees.
_MIN_AIMED_SHARE = 0.85  # Of the cameras, that have that point in their picture.
_REACH_RANGES = 2.0
_CELL_RANGES = 0.04
_GROUND_CELL_RANGES = 0.1
_STANDING_RANGES = 0.04
_CORE_RANGES = 0.7
_APRON_RANGES = 0.22
_WATCHED_SHARE = 0.6  # Of the cameras. What so many have in view, near that point, is part of the subject.
_MIN_CORE_POINTS_SHARE = 1e-3
_MIN_PICTURE_SHARE = 0.15  # Of all that was measured. Anything smaller just stands in the middle of a room or yard.
_ROUND_CONVERGENCE, _MIN_ROUND_SHARE = 0.3, 0.06  # A slim thing is the subject too if the cameras go round it.
_CAMERAS = 40


@dataclass(frozen=True, eq=False)
class Subject:
    outline: shapely.Polygon
    with_apron: shapely.Polygon  # With ground round it.
    ground: float  # This and the top are each a z.
    top: float


def subject_of(points: Floats, keyframes: Sequence[Keyframe]) -> Subject | None:
    """`points` are spread evenly over the pictures' pixels."""
    focus = _focus(keyframes)
    if focus is None:
        return None
    range_ = float(np.median([np.linalg.norm(each.mission_from_camera.translation - focus) for each in keyframes]))
    offsets = (points - focus) / range_
    distances = np.linalg.norm(offsets, axis=1)
    core = distances < _CORE_RANGES
    core[core] = _share_in_view(points[core], keyframes[:: len(keyframes) // _CAMERAS + 1]) >= _WATCHED_SHARE
    if not core.any():
        return None
    ground = _ground_level(offsets[distances < 1])
    standing = (distances < _REACH_RANGES) & (offsets[:, 2] > ground + _STANDING_RANGES)
    clumps = _clumps(offsets, standing)
    watched = np.bincount(clumps, core & standing) > _MIN_CORE_POINTS_SHARE * len(points)
    subject = watched[clumps]
    least_share = _MIN_ROUND_SHARE if _convergence(_off_axis(keyframes)) > _ROUND_CONVERGENCE else _MIN_PICTURE_SHARE
    if subject.mean() < least_share or np.any(distances[subject] > _REACH_RANGES - _CELL_RANGES):
        return None  # Small, or it runs on like a street front.
    hull = shapely.LineString(points[subject, :2]).convex_hull
    outline, with_apron = (hull.buffer(ranges * range_) for ranges in (_CELL_RANGES, _APRON_RANGES))
    return Subject(outline, with_apron, focus[2] + ground * range_, float(np.quantile(points[subject, 2], 0.999)))


def _focus(keyframes: Sequence[Keyframe]) -> Floats | None:
    """The point nearest to the cameras' axes, if they converge on it."""
    eyes, off_axis = np.array([each.mission_from_camera.translation for each in keyframes]), _off_axis(keyframes)
    if _convergence(off_axis) < _MIN_CONVERGENCE:
        return None
    focus = np.linalg.solve(off_axis.sum(axis=0), np.einsum("nij,nj->i", off_axis, eyes))
    return focus if _share_in_view(focus[None], keyframes)[0] >= _MIN_AIMED_SHARE else None


def _off_axis(keyframes: Sequence[Keyframe]) -> Floats:
    """For each camera, the matrix that keeps the part of a vector across its axis."""
    axes = np.array([keyframe.mission_from_camera.rotation[:, 2] for keyframe in keyframes])
    return np.eye(3) - axes[:, :, None] * axes[:, None, :]


def _convergence(off_axis: Floats) -> float:
    """From 0 for parallel cameras to 0.5 for a level ring of them."""
    return float(np.linalg.eigvalsh(off_axis.mean(axis=0))[0])


def _share_in_view(points: Floats, keyframes: Sequence[Keyframe]) -> Floats:
    counts = np.zeros(len(points))
    for keyframe in keyframes:
        camera, local = keyframe.camera.without_distortion(), keyframe.mission_from_camera.inverse().apply(points)
        ahead = local[:, 2] > 0
        counts[ahead] += camera.contains(camera.project(local[ahead]))
    return counts / len(keyframes)


def _ground_level(offsets: Floats) -> float:
    """Low among the lowest points of each column. Too low a level only makes the subject larger."""
    columns = np.unique(np.floor(offsets[:, :2] / _GROUND_CELL_RANGES) @ (1, 1000), return_inverse=True)[1]
    lowest = np.full(columns.max() + 1, np.inf)
    np.minimum.at(lowest, columns, offsets[:, 2])
    return float(np.percentile(lowest, 25))


def _clumps(offsets: Floats, standing: Mask) -> Ints:
    """Numbers the standing points by what they touch when seen from above. The others get 0."""
    cells = tuple(((offsets[standing, :2] + _REACH_RANGES) / _CELL_RANGES).astype(int).T)
    occupied = np.zeros((round(2 * _REACH_RANGES / _CELL_RANGES) + 1,) * 2, bool)
    occupied[cells] = True
    clumps = np.zeros(len(offsets), int)
    clumps[standing] = ndimage.label(occupied, np.ones((3, 3)))[0][cells]
    return clumps
