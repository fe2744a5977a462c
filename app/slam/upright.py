"""Stands up a map that has no gravity and no scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Similarity
from app.mapping.sparse_map import SparseMap
from app.messages import Keyframe

_VIEWING_DISTANCE = 4.0  # The usual depth afterwards: about that of a flight in metres, so viewers open it well.
_MAX_POINTS = 20_000
_PLANE_TRIALS = 300
_PLANE_THICKNESS = 0.01  # Of the usual depth.
_MIN_PLANE_SHARE = 0.15
_MIN_HEADING_SPREAD = 0.02  # Of the right axes: as from headings spread evenly over 30 degrees.
_MAX_ROLL_RAD = np.radians(12)
_MAX_DOUBT_RAD = np.radians(8)
_STEEP_RAD = np.radians(60)
_GIMBAL_STEADINESS_RAD = np.radians(1)
_MIN_RETURN_SHARE = 0.1
_MIN_FLOOR_SHARE = 0.08
# Each kind of guess, with its usual error.
_HELD = math.radians(3), "how the camera was held"
_HELD_ONE_WAY = math.radians(15), "how the camera was held"
_GROUND = math.radians(3), "the largest flat surface"
_NO_SCALE = "The model has no scale: its lengths are in arbitrary units."


@dataclass(frozen=True, eq=False)
class Up:
    direction: Floats  # In the map.
    doubt_rad: float
    guessed_from: str | None  # None when it was measured.

    @property
    def warnings(self) -> tuple[str, ...]:
        return (f"Which way is up is a guess, from {self.guessed_from}.",) if self.guessed_from else ()


def upright(sparse: SparseMap, up: Up | None = None) -> SparseMap:
    """Turns z up, centres the scene on the origin with its foot near z = 0, and gives it a handy size."""
    up = up or guess_up(sparse)
    moved = sparse.moved(standing(sparse, level_axes(sparse, up), handy_scale(sparse)))
    return replace(moved, warnings=(*sparse.warnings, _NO_SCALE, *up.warnings))


def guess_up(sparse: SparseMap) -> Up:
    rotations = np.array([keyframe.mission_from_camera.rotation for keyframe in sparse.keyframes])
    centres = np.array([keyframe.mission_from_camera.translation for keyframe in sparse.keyframes])
    direction, (doubt_rad, clue) = _find_up(
        rotations, centres, landmarks(sparse), _PLANE_THICKNESS * usual_depth(sparse)
    )
    return Up(direction, doubt_rad, clue)


def looking_ahead(sparse: SparseMap) -> Up:
    """Up, if the camera was held about level."""
    tops = [-keyframe.mission_from_camera.rotation[:, 1] for keyframe in sparse.keyframes]
    return Up(_unit(np.mean(tops, axis=0)), *_HELD_ONE_WAY)


def level_axes(sparse: SparseMap, up: Up) -> Floats:
    """Rows are the mission's axes in the map. As in a flight, x is where the first camera faces."""
    right, _, forward = sparse.keyframes[0].mission_from_camera.rotation.T
    z = up.direction
    ahead = _unit(np.cross(z, right)) if abs(z @ right) < 0.9 else _square_to(z, forward)
    return np.array([ahead, np.cross(z, ahead), z])


def standing(sparse: SparseMap, axes: Floats, scale: float) -> Similarity:
    """The `mission_from_map` that puts the origin under the middle of the scene, at its foot."""
    turned = landmarks(sparse) @ axes.T
    return Similarity(
        scale, axes, -scale * np.array([*np.median(turned[:, :2], axis=0), np.percentile(turned[:, 2], 3)])
    )


def handy_scale(sparse: SparseMap) -> float:
    return _VIEWING_DISTANCE / usual_depth(sparse)


def usual_depth(sparse: SparseMap) -> float:
    return float(np.median(np.concatenate([keyframe.landmarks_camera[:, 2] for keyframe in sparse.keyframes])))


def landmarks(sparse: SparseMap) -> Floats:
    return distinct_landmarks(sparse.keyframes, _MAX_POINTS)


def distinct_landmarks(keyframes: Sequence[Keyframe], most: int) -> Floats:
    ids = np.concatenate([keyframe.landmark_ids for keyframe in keyframes])
    points = np.vstack([keyframe.mission_from_camera.apply(keyframe.landmarks_camera) for keyframe in keyframes])
    _, once = np.unique(ids, return_index=True)
    return points[once[:: len(once) // most + 1]]


def _find_up(rotations: Floats, centres: Floats, points: Floats, thickness: float) -> tuple[Floats, tuple[float, str]]:
    """People and gimbals keep the picture's rows level, so up is square to every camera's right axis."""
    rights, tops, backs = rotations[:, :, 0], -rotations[:, :, 1], -rotations[:, :, 2]
    normal = _dominant_normal(points, centres, thickness)
    spread, axes = np.linalg.eigh(rights.T @ rights / len(rights))
    if spread[1] > max(_MIN_HEADING_SPREAD, 4 * spread[0]):
        # Between level and straight down, a camera's top or its back points up.
        up = axes[:, 0] * np.copysign(1.0, axes[:, 0] @ (tops + backs / 2).mean(axis=0))
        # Ground is taken as level only as far as the cameras' own roll leaves room for doubt.
        doubt_rad = min(_MAX_DOUBT_RAD, np.sqrt(abs(spread[0]) / spread[1]))
        return (normal, _GROUND) if normal is not None and normal @ up > np.cos(doubt_rad) else (up, _HELD)
    # With one heading, or its opposite, the right axes leave the pitch open.
    right = axes[:, 2]
    outward, leaning = rights @ right > 0, tops + backs
    if _MIN_RETURN_SHARE < outward.mean() < 1 - _MIN_RETURN_SHARE:  # There and back, the same pitch cancels.
        return _unit(leaning[outward].mean(axis=0) + leaning[~outward].mean(axis=0)), _HELD
    top = tops.mean(axis=0)
    if normal is None or abs(normal @ right) > np.sin(_MAX_ROLL_RAD):
        return _unit(top), _HELD_ONE_WAY
    pitch_rad = np.arctan2(backs @ normal, tops @ normal)  # How far down each looks, if the surface is ground.
    if -_MAX_ROLL_RAD < np.median(pitch_rad) < _STEEP_RAD:
        return normal, _GROUND
    # They face the surface. Only a gimbal does that steadily, and then it is ground unless it stands on a floor.
    steady = np.std(pitch_rad) < _GIMBAL_STEADINESS_RAD
    if steady and not _has_floor(points @ _square_to(normal, top), thickness):
        return _square_to(right, normal), _GROUND
    return _unit(top), _HELD_ONE_WAY


def _has_floor(heights: Floats, thickness: float) -> bool:
    return bool(np.mean(heights < np.percentile(heights, 1) + 2 * thickness) > _MIN_FLOOR_SHARE)


def _square_to(axis: Floats, vector: Floats) -> Floats:
    return _unit(vector - (vector @ axis) * axis)


def _unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector)


def _dominant_normal(points: Floats, centres: Floats, thickness: float) -> Floats | None:
    """Of the plane that holds most points and has the cameras on one side, to which it points."""
    corners = points[np.random.default_rng(0).integers(len(points), size=(_PLANE_TRIALS, 3))]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    normals /= lengths.clip(1e-30)[:, None]
    offsets = np.sum(normals * corners[:, 0], axis=1)
    one_sided = np.abs(np.sign(centres @ normals.T - offsets).mean(axis=0)) > 0.9
    inside = (np.abs(points @ normals.T - offsets) < thickness) & one_sided & (lengths > 0)
    flat = points[inside[:, inside.sum(axis=0).argmax()]]
    if len(flat) < max(3, _MIN_PLANE_SHARE * len(points)):
        return None
    normal = np.linalg.eigh(np.cov(flat.T))[1][:, 0]
    return normal * np.copysign(1.0, normal @ (centres.mean(axis=0) - flat.mean(axis=0)))
