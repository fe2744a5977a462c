"""Scale, and perhaps up, from a printed ArUco marker that the keyframes show."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from app.geometry.arrays import Floats
from app.mapping.sparse_map import SparseMap
from app.messages import JobProgress, Keyframe
from app.slam.placing.scale import NoScale, Scale
from app.slam.upright import Up

_FAMILIES = ("4X4_1000", "5X5_1000", "6X6_1000", "7X7_1000", "ARUCO_ORIGINAL", "ARUCO_MIP_36H12", "APRILTAG_36H11")
_MOST_PAIRS = 60
_MAX_ERROR_PX = 3.0
_LEAST_PARALLAX_RAD = math.radians(3)
_MAX_SKEW = 0.06  # Of a side. A pattern that passes for a marker is seldom a true square.
_CORNER_BIAS_PX = 0.25  # Blur and glare move every corner the same way, so more views do not help.
_PRINT_DOUBT = 0.003
_MAX_DOUBT = 0.1
_SAME_SIZE = 0.1


@dataclass(frozen=True, eq=False)
class _Sighting:
    keyframe: Keyframe
    corners_px: Floats  # 4 x 2, clockwise.

    @property
    def directions(self) -> Floats:
        rays = self.keyframe.camera.rays(self.corners_px) @ self.keyframe.mission_from_camera.rotation.T
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def error_px(self, corners: Floats) -> float:
        seen = self.keyframe.mission_from_camera.inverse().apply(corners)
        if seen[:, 2].min() <= 0:
            return math.inf
        return float(np.linalg.norm(self.keyframe.camera.project(seen) - self.corners_px, axis=1).max())


@dataclass(frozen=True, eq=False)
class _Square:
    side: float  # In the map's units.
    doubt: float
    normal: Floats  # Out of the printed face.
    normal_doubt_rad: float


def fit_marker(sparse: SparseMap, size_m: float, up: Up, progress: Callable[[JobProgress], None]) -> tuple[Scale, Up]:
    """`size_m` is the side of the black square. Several markers must all have that size."""
    squares = [square for sightings in _find(sparse.keyframes, progress) if (square := _measure(sightings))]
    if not squares:
        raise NoScale(
            "No marker was found that could be measured. "
            "Film it lying still, from several sides, sharp, whole and at least 30 pixels wide."
        )
    sides, weights = np.array([(square.side, square.doubt**-2) for square in squares]).T
    side = float(np.average(sides, weights=weights))
    if np.any(np.abs(sides / side - 1) > np.maximum(_SAME_SIZE, 3 / np.sqrt(weights))):
        raise NoScale("The pictures show markers of different sizes. Use markers of one size, or give --distance.")
    scale = Scale("marker", size_m / side, math.hypot(min(square.doubt for square in squares), _PRINT_DOUBT))
    flat = [square for square in squares if square.normal @ up.direction > math.cos(min(3 * up.doubt_rad, math.pi / 4))]
    best = min(flat, key=lambda square: square.normal_doubt_rad, default=None)
    if best is None or best.normal_doubt_rad > up.doubt_rad:
        return scale, up
    return scale, Up(best.normal, best.normal_doubt_rad, None)


def _find(keyframes: Sequence[Keyframe], progress: Callable[[JobProgress], None]) -> list[list[_Sighting]]:
    """The sightings of each marker."""
    options = cv2.aruco.DetectorParameters()
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    families = [cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}")) for name in _FAMILIES]
    detector = cv2.aruco.ArucoDetector(families, options)
    sightings = defaultdict(list)
    for done, keyframe in enumerate(keyframes, start=1):
        grey = np.asarray(cv2.imdecode(np.fromfile(keyframe.image_path, np.uint8), cv2.IMREAD_GRAYSCALE))
        corners, ids, _, found_families = detector.detectMarkersMultiDict(grey)
        for row, corners_px in enumerate(corners):
            name = int(np.ravel(found_families)[row]), int(np.ravel(ids)[row])
            sightings[name].append(_Sighting(keyframe, corners_px.reshape(4, 2).astype(float)))
        progress(JobProgress("Finding the marker", done / len(keyframes)))
    return list(sightings.values())


def _measure(sightings: list[_Sighting]) -> _Square | None:
    agreeing = _largest_agreement(sightings)
    if len(agreeing) < 2:
        return None
    corners, cofactors = _triangulate(agreeing)
    lengths = np.array([np.linalg.norm(corners[a] - corners[b]) for a, b in combinations(range(4), 2)])
    sides = lengths / (1, math.sqrt(2), 1, 1, math.sqrt(2), 1)
    side, skew = float(sides.mean()), float(sides.std() / sides.mean())
    normal = np.cross(corners[3] - corners[1], corners[2] - corners[0])
    normal /= np.linalg.norm(normal)
    pixel = float(np.median([_pixel_size(sighting.keyframe, corners) for sighting in agreeing]))
    noise_px = max(0.3, float(np.mean([sighting.error_px(corners) for sighting in agreeing])) / 2)
    corner_doubt = noise_px * pixel * math.sqrt(np.trace(cofactors) / 3) / side
    doubt = math.hypot(corner_doubt / math.sqrt(2), 2 * _CORNER_BIAS_PX * pixel / side, skew)
    if skew > _MAX_SKEW or doubt > _MAX_DOUBT:
        return None
    return _Square(side, doubt, normal, math.sqrt(2 * normal @ cofactors @ normal) * noise_px * pixel / side)


def _pixel_size(keyframe: Keyframe, corners: Floats) -> float:
    return float(np.linalg.norm(corners.mean(axis=0) - keyframe.mission_from_camera.translation)) / keyframe.camera.fx


def _largest_agreement(sightings: list[_Sighting]) -> list[_Sighting]:
    """The marker may have been moved, misread, or printed twice."""
    best: list[_Sighting] = []
    for first, second in np.random.default_rng(0).integers(len(sightings), size=(_MOST_PAIRS, 2)):
        pair = [sightings[first], sightings[second]]
        if len(best) < len(sightings) and pair[0].directions[0] @ pair[1].directions[0] < math.cos(_LEAST_PARALLAX_RAD):
            corners, _ = _triangulate(pair)
            best = max(best, [each for each in sightings if each.error_px(corners) < _MAX_ERROR_PX], key=len)
    return best


def _triangulate(sightings: Sequence[_Sighting]) -> tuple[Floats, Floats]:
    """The points nearest to the corners' rays, and their covariance for rays that are off by one unit."""
    directions = np.array([sighting.directions for sighting in sightings])
    eyes = np.array([sighting.keyframe.mission_from_camera.translation for sighting in sightings])
    across = np.eye(3) - directions[..., :, None] * directions[..., None, :]
    cofactors = np.linalg.pinv(across.sum(axis=0))
    return np.einsum("cij,vcjk,vk->ci", cofactors, across, eyes), cofactors.mean(axis=0)
