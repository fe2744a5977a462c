"""Gives landmarks their first depths: at the start, and after a turn on the spot has left none in view.

Two close views of a mostly flat scene allow several motions, and an adjustment keeps whichever it
starts near. So each is tried against all the views between, and the one that fits best is kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from app.geometry.arrays import Floats
from app.geometry.pose import Pose
from app.slam.tracking.bundle import Bundle, Points, adjust
from app.slam.tracking.landmark_map import LandmarkMap, View

_FEWEST_SHARED = 30
_PARALLAX_RAD = np.radians(0.5)  # What no turn of the camera explains, for a third of the points.
_CALM_PX = 2.0  # What sways more shows a parallax of its own.
_CLEAR_WIN = 0.9  # Another motion must fit this much better than the present one to replace it.


def find_first_depth(world: LandmarkMap, recent: Sequence[View]) -> bool:
    """Whether the last of the `recent` views now has parallax enough. If so the map is set right."""
    pair = _widest_pair(world, recent)
    if pair is None:
        return False
    start, rays = pair[0], pair[1:]
    selection = world.select(recent[start + 1 :], [recent[start]])
    if selection is None or _parallax_rad(*rays) < _PARALLAX_RAD:
        return False
    inverse_depth = float(np.median(selection.bundle.expected_inverse_depths))
    present = adjust(selection.bundle, rounds=12)
    rivals = [
        adjust(_restarted(selection.bundle, motion, inverse_depth), rounds=12)
        for motion in motions(*rays, world.camera.fx)
    ]
    best = min(rivals, key=lambda solution: solution.cost, default=present)
    world.accept(selection, best if best.cost < _CLEAR_WIN * present.cost else present)
    return bool(world.measured(recent[-1].ids).sum() >= _FEWEST_SHARED)


def usual_parallax_rad(world: LandmarkMap, views: Sequence[View]) -> float:
    """What most of the views show. It is read from the pictures, since poses can explain a turn as a move."""
    pairs = (_widest_pair(world, views[max(0, end - 30) : end]) for end in range(3, len(views) + 1))
    angles = [_parallax_rad(*pair[1:]) for pair in pairs if pair]
    return float(np.percentile(angles, 75)) if angles else 0.0


def _widest_pair(world: LandmarkMap, views: Sequence[View]) -> tuple[int, Floats, Floats] | None:
    """The earliest view that shares much with the last, and the shared landmarks' rays in both."""
    last = views[-1]
    for start, first in enumerate(views[:-2]):
        _, in_first, in_last = np.intersect1d(first.ids, last.ids, return_indices=True)
        if len(in_first) >= max(_FEWEST_SHARED, 0.3 * len(last.ids)):
            noise = world.landmarks["noise"][last.ids[in_last]]
            calm = noise <= max(_CALM_PX, np.sort(noise)[_FEWEST_SHARED - 1])
            in_first, in_last = in_first[calm], in_last[calm]
            return start, world.camera.rays(first.pixels[in_first]), world.camera.rays(last.pixels[in_last])
    return None


def _parallax_rad(first_rays: Floats, last_rays: Floats) -> float:
    first, last = (rays / np.linalg.norm(rays, axis=1, keepdims=True) for rays in (first_rays, last_rays))
    turn, _ = Rotation.align_vectors(first, last)
    return float(np.percentile(np.linalg.norm(first - turn.apply(last), axis=1), 67))


def motions(first_rays: Floats, last_rays: Floats, focal_px: float) -> Iterator[Pose]:
    """Each `first_from_last` that the rays allow, at the scale that makes the middle depth 1."""
    first, last, unit = first_rays[:, :2].copy(), last_rays[:, :2].copy(), np.eye(3)
    candidates, tolerance = [], 1.5 / focal_px
    essential, inliers = cv2.findEssentialMat(first, last, unit, cv2.RANSAC, 0.999, tolerance)
    if essential is not None:
        candidates.append(cv2.recoverPose(essential[:3], first, last, unit, mask=inliers)[1:3])
    homography, _ = cv2.findHomography(first, last, cv2.RANSAC, 2 * tolerance)
    if homography is not None:
        candidates.extend(zip(*cv2.decomposeHomographyMat(homography, unit)[1:3], strict=True))
    for rotation, shift in candidates:
        per_inverse_depth = np.cross(last_rays, shift.ravel())
        unexplained = np.cross(last_rays, first_rays @ rotation.T)
        inverse_depths = -np.sum(per_inverse_depth * unexplained, axis=1) / (np.sum(per_inverse_depth**2, 1) + 1e-12)
        if np.mean(inverse_depths > 0) > 0.7:
            yield Pose(rotation.astype(float), shift.ravel() * np.median(inverse_depths)).inverse()


def _restarted(bundle: Bundle, first_from_last: Pose, inverse_depth: float) -> Bundle:
    """The bundle with its views spread along a motion and its points triangulated afresh."""
    shares = np.linspace(0, 1, len(bundle.centres))[:, None]
    start = Pose(bundle.rotations[0], bundle.centres[0])
    centres = start.apply(shares * first_from_last.translation / inverse_depth)
    # The turns between the views need not be even, so only their common error is spread.
    fix = Rotation.from_matrix(start.rotation @ first_from_last.rotation @ bundle.rotations[-1].T).as_rotvec()
    rotations = Rotation.from_rotvec(shares * fix).as_matrix() @ bundle.rotations

    count = len(bundle.expected_inverse_depths)
    firsts = np.searchsorted(bundle.point_of, np.arange(count))
    lasts = np.append(firsts[1:], len(bundle.point_of)) - 1
    rays = bundle.camera.rays(bundle.pixels)
    bearings = np.einsum("nij,nj->ni", rotations[bundle.pose_of], rays)
    anchors = bundle.pose_of[firsts]
    per_inverse_depth = np.cross(bearings[lasts], centres[anchors] - centres[bundle.pose_of[lasts]])
    unexplained = np.cross(bearings[lasts], bearings[firsts])
    inverse_depths = -np.sum(per_inverse_depth * unexplained, axis=1) / (np.sum(per_inverse_depth**2, 1) + 1e-12)
    coordinates = np.column_stack([rays[firsts, :2], np.clip(inverse_depths, 0, 10 * inverse_depth)])
    points = Points(rotations[anchors], centres[anchors], coordinates)
    return replace(bundle, rotations=rotations, centres=centres, points=points)
