"""Adds to a depth map those guesses at plain surfaces that other views share, and that hardly any contradicts."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from app.depth.consistency import confirmed
from app.geometry.arrays import Floats, Image, Mask
from app.mapping.views import DepthMap

_SAMPLES = 3000
_MIN_SUPPORTERS = 2
_SUPPORTERS_PER_OBJECTOR = 3
_MIN_SUPPORT_SHARE, _MIN_OBJECTION_SHARE = 0.4, 0.2  # Of the part of a patch that lies in a view.
_SAME_PLACE_RAD = math.radians(2)  # A view from so near repeats the same mistakes.
_OTHER_SIDE_RAD = math.radians(70)
_SEEN_THROUGH = 4.0  # Tolerances.
_OTHER_COLOUR = 0.3  # In the logarithm: more than exposure drifts.
_BLACK_LEVEL = 16.0


def completed(
    measured: DepthMap, guessed: DepthMap, others: Iterable[tuple[DepthMap, DepthMap]], tolerance: float
) -> DepthMap:
    """`others` holds what each other view measured and what it guessed."""
    rows, columns = np.nonzero(guessed.depth)
    if not len(rows):
        return measured
    count, patches = cv2.connectedComponents((guessed.depth > 0).astype(np.uint8), connectivity=4)
    some = np.random.default_rng(0).permutation(len(rows))[:_SAMPLES]
    sampled = rows[some], columns[some]
    view, owners = measured.view, np.asarray(patches, dtype=np.int32)[sampled]
    points = view.mission_from_camera.apply(guessed.points_camera()[sampled])
    supporters, objectors = np.zeros((2, count), int)
    witnesses = []
    for other, other_guess in others:
        witnesses.append(DepthMap(other.view, other.depth + other_guess.depth))
        angles_rad = _angles_rad(
            points, view.mission_from_camera.translation, other.view.mission_from_camera.translation
        )
        seen, agrees, objects = _verdicts(points, view.image[sampled], other, witnesses[-1], tolerance)
        seen &= (angles_rad > _SAME_PLACE_RAD) & (angles_rad < _OTHER_SIDE_RAD)
        in_view, agreeing, objecting = (np.bincount(owners, seen & kind, count) for kind in (seen, agrees, objects))
        supporters += agreeing > _MIN_SUPPORT_SHARE * in_view
        objectors += objecting > _MIN_OBJECTION_SHARE * in_view
    accepted = supporters >= np.maximum(_MIN_SUPPORTERS, _SUPPORTERS_PER_OBJECTOR * objectors)
    if not accepted.any():
        return measured
    shared = confirmed(DepthMap(view, guessed.depth * accepted[patches]), witnesses, _MIN_SUPPORTERS, tolerance)
    return DepthMap(view, measured.depth + shared.depth)


def _verdicts(
    points: Floats, colours: Image, measured: DepthMap, with_guesses: DepthMap, tolerance: float
) -> tuple[Mask, Mask, Mask]:
    """Which points lie in a view, which it puts in the same place, and which it sees through or in another colour."""
    camera = measured.view.camera
    local = measured.view.mission_from_camera.inverse().apply(points)
    local[:, 2] = np.maximum(local[:, 2], 1e-9)
    pixels = camera.project(local)
    seen = camera.contains(pixels)
    across, down = (pixels * seen[:, None]).round().astype(int).T
    ratios = with_guesses.depth[down, across] / local[:, 2]
    change = np.log((measured.view.image[down, across] + _BLACK_LEVEL) / (colours + _BLACK_LEVEL))
    other_colour = (ratios == 0) & (np.abs(change).max(axis=1) > _OTHER_COLOUR)
    seen_through = measured.depth[down, across] > local[:, 2] * (1 + _SEEN_THROUGH * tolerance)
    return seen, np.abs(ratios - 1) < tolerance, seen_through | other_colour


def _angles_rad(points: Floats, eye: Floats, other_eye: Floats) -> Floats:
    first, second = points - eye, points - other_eye
    return np.arctan2(np.linalg.norm(np.cross(first, second), axis=1), np.sum(first * second, axis=1))
