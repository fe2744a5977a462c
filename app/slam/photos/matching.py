"""Features of photos, which photos to compare, and the matches between two of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2

from app.geometry.arrays import Floats, Image, Ints

_FEATURES = 4000
_DETECTION_SIDE_PX = 1600
_CONTRAST = 0.01  # Low, so that plain things get features too.
_CELLS_ALONG = 12
_DESCRIPTOR_GAIN = 512  # Spreads a unit descriptor over bytes.
_RATIO = 0.8
_ROWS_IN_CACHE = 256
_NEXT_IN_ORDER = 3
_MOST_ALIKE = 10
_WORDS = 32
_VOCABULARY_SAMPLES = 20_000


@dataclass(frozen=True, eq=False)
class Features:
    pixels: Floats  # N x 2
    descriptors: Image  # N x 128: RootSIFT, as bytes so that thousands of photos fit in memory.

    def unit_descriptors(self) -> Floats:
        descriptors = self.descriptors.astype(np.float32)
        return descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True).clip(1)


def detect_features(image: Image) -> Features:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    size = np.array(grey.shape[::-1])
    small = np.round(size * min(1.0, _DETECTION_SIDE_PX / size.max())).astype(int)
    # Without the precise upscale every position is a quarter of a pixel off.
    sift = cv2.SIFT.create(contrastThreshold=_CONTRAST, enable_precise_upscale=True)
    grey = cv2.resize(grey, small.tolist(), interpolation=cv2.INTER_AREA)
    keypoints = sift.detect(grey)
    if not keypoints:
        return Features(np.zeros((0, 2)), np.zeros((0, 128), np.uint8))
    keypoints, descriptors = sift.compute(grey, _best_spread(keypoints, small.max()))
    pixels = (np.array([keypoint.pt for keypoint in keypoints]) + 0.5) * size / small - 0.5
    roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
    return Features(pixels, np.rint(roots * _DESCRIPTOR_GAIN).clip(0, 255).astype(np.uint8))


def _best_spread(keypoints: Sequence[cv2.KeyPoint], side_px: int) -> list[cv2.KeyPoint]:
    """The best of each cell, then the second best, and so on: by strength alone, foliage would take them all."""
    worth = np.array([keypoint.response * keypoint.size for keypoint in keypoints])
    cells = (np.asarray(cv2.KeyPoint.convert(keypoints)) * _CELLS_ALONG // side_px) @ (1, _CELLS_ALONG)
    by_cell = np.lexsort((-worth, cells))
    rank_in_cell = np.arange(len(cells)) - np.searchsorted(cells[by_cell], cells[by_cell])
    return [keypoints[index] for index in by_cell[np.argsort(rank_in_cell, kind="stable")[:_FEATURES]]]


def match_features(first: Features, second: Features) -> Ints:
    """Pairs of indices, M x 2 and one to one, where the nearest is clearly nearer than the runner-up."""
    if min(len(first.pixels), len(second.pixels)) < 2:
        return np.zeros((0, 2), np.uint32)
    sought, among = first.unit_descriptors(), np.ascontiguousarray(second.unit_descriptors().T)
    blocks = [
        _two_best(sought[start : start + _ROWS_IN_CACHE] @ among) for start in range(0, len(sought), _ROWS_IN_CACHE)
    ]
    nearest, best, runner_up = map(np.concatenate, zip(*blocks, strict=True))
    by_likeness = np.argsort(-best, kind="stable")
    rows = by_likeness[np.unique(nearest[by_likeness], return_index=True)[1]]
    rows = rows[1 - best[rows] < _RATIO**2 * (1 - runner_up[rows])]
    return np.column_stack([rows, nearest[rows]]).astype(np.uint32)


def _two_best(cosines: Floats) -> tuple[Ints, Floats, Floats]:
    rows, nearest = np.arange(len(cosines)), cosines.argmax(axis=1)
    best = cosines[rows, nearest]
    cosines[rows, nearest] = -1
    return nearest, best, cosines.max(axis=1)


def choose_pairs(features: Sequence[Features]) -> list[tuple[int, int]]:
    """Each photo with the next few and with those that look most like it, so that pairs grow as the photos do."""
    count = len(features)
    pairs = {(first, second) for first in range(count) for second in range(count)[first + 1 :][:_NEXT_IN_ORDER]}
    summaries = _summaries(features)
    likeness = summaries @ summaries.T
    np.fill_diagonal(likeness, -np.inf)
    for first, alike in enumerate(np.argsort(-likeness, axis=1)[:, : min(_MOST_ALIKE, count - 1)].tolist()):
        pairs.update((min(first, second), max(first, second)) for second in alike)
    return sorted(pairs)


def _summaries(features: Sequence[Features]) -> Floats:
    """One unit vector for each photo (VLAD), on a vocabulary learned from the set itself."""
    random = np.random.default_rng(0)
    share = _VOCABULARY_SAMPLES // len(features)
    samples = np.unique(np.vstack([random.permutation(each.unit_descriptors())[:share] for each in features]), axis=0)
    if len(samples) < _WORDS:
        return np.zeros((len(features), 1))
    words, _ = kmeans2(samples, _WORDS, minit="points", rng=random)
    summaries = np.array([_residuals(each.unit_descriptors(), words) for each in features])
    summaries -= summaries.mean(axis=0)
    return summaries / np.linalg.norm(summaries, axis=1, keepdims=True).clip(1e-9)


def _residuals(descriptors: Floats, words: Floats) -> Floats:
    nearest = (descriptors @ words.T - (words**2).sum(axis=1) / 2).argmax(axis=1)
    sums = np.eye(len(words), dtype=np.float32)[nearest].T @ (descriptors - words[nearest])
    return (sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)).ravel()
