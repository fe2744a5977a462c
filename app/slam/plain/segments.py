"""Straight edges in a picture. Segments are N x 2 ends x 2, and the darker side is always on the same hand."""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from app.geometry.arrays import Floats, Image, Ints

_DETECTION_SCALE = 0.6  # Averages noise away, so that faint edges are found.
_SHORTEST_PIECE_PX, _SHORTEST_PX = 10.0, 25.0
_MOST_PIECES, _MOST_SEGMENTS = 400, 120
_FRAME_PX = 8  # An edge that runs along the frame is the frame's own.
_IN_LINE_PX, _WIDEST_GAP_PX = 1.3, 20.0
_SAME_WAY = np.cos(np.radians(12))
_JUNCTION_REACH_PX = 12.0
_SHARPEST_JUNCTION = np.sin(np.radians(20))
_ALONG = np.linspace(0.05, 0.95, 10)


def detect_segments(grey: Image) -> Floats:
    """The longest first."""
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, _DETECTION_SCALE, 0.7, 0.7).detect(grey)[0]
    if found is None:
        return np.zeros((0, 2, 2))
    pieces = found.reshape(-1, 2, 2).astype(float) + 0.5 / _DETECTION_SCALE - 0.5
    last = np.array(grey.shape[::-1]) - 1
    on_frame = ((pieces < _FRAME_PX).all(axis=1) | (pieces > last - _FRAME_PX).all(axis=1)).any(axis=1)
    pieces = _longest(pieces[~on_frame], _SHORTEST_PIECE_PX, _MOST_PIECES)
    return _longest(_joined(pieces), _SHORTEST_PX, _MOST_SEGMENTS)


def lengths_px(segments: Floats) -> Floats:
    return np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)


def axes_of(segments: Floats) -> Floats:
    """For each segment, the unit vectors across it and along it."""
    along = (segments[:, 1] - segments[:, 0]) / lengths_px(segments)[:, None].clip(1e-9)
    return np.stack([along[:, ::-1] * (1, -1), along], axis=1)


def samples_of(segments: Floats) -> Floats:
    return segments[:, :1] + _ALONG[:, None] * (segments[:, 1:] - segments[:, :1])


def match_segments(expected: Floats, segments: Floats, reach_px: float) -> Ints:
    """Pairs of indices, one to one. `expected` holds the samples of each edge, moved to where they should now be."""
    if not len(expected) or not len(segments):
        return np.zeros((0, 2), dtype=np.int64)
    across, along = np.abs(_offsets(expected, segments))
    beside = along < lengths_px(segments)[:, None] / 2 + reach_px
    overlap = (beside & (across < reach_px)).mean(axis=2)
    closeness = (beside / (1 + (2 * across / reach_px) ** 2)).mean(axis=2)
    same_way = axes_of(expected[:, [1, -2]])[:, 1] @ axes_of(segments)[:, 1].T > _SAME_WAY
    scores = closeness * (same_way & (overlap >= 0.4))
    rows, best = np.arange(len(expected)), scores.argmax(axis=1)
    return np.column_stack([rows, best])[(scores[rows, best] > 0) & (scores.argmax(axis=0)[best] == rows)]


def junctions(segments: Floats) -> tuple[Ints, Floats]:
    """The pairs of segments that end at each other, and the pixels where they cross."""
    first, second = np.triu_indices(len(segments), 1)
    normals = axes_of(segments)[:, 0]
    pairs = np.column_stack([first, second])
    pairs = pairs[np.abs(np.linalg.det(normals[pairs])) > _SHARPEST_JUNCTION]
    levels = np.einsum("na,na->n", normals, segments[:, 0])
    pixels = np.linalg.solve(normals[pairs], levels[pairs][..., None])[..., 0]
    gaps_px = np.linalg.norm(segments[pairs] - pixels[:, None, None], axis=3).min(axis=2)
    meet = (gaps_px < _JUNCTION_REACH_PX).all(axis=1)
    return pairs[meet], pixels[meet]


def _offsets(points: Floats, segments: Floats) -> Floats:
    """Of groups of points from the middle of each segment: (across, along) x group x segment x point."""
    axes = axes_of(segments)
    middles = np.einsum("sab,sb->as", axes, segments.mean(axis=1))
    return np.einsum("sab,gpb->agsp", axes, points, optimize=True) - middles[:, None, :, None]


def _longest(segments: Floats, shortest_px: float, count: int) -> Floats:
    segments = segments[lengths_px(segments) >= shortest_px]
    return segments[np.argsort(-lengths_px(segments), kind="stable")[:count]]


def _joined(pieces: Floats) -> Floats:
    """Noise and highlights break an edge into pieces. Each piece joins a longer one whose line it lies on."""
    across, along = _offsets(pieces, pieces)
    directions = axes_of(pieces)[:, 1]
    in_line = (np.abs(across).max(axis=2) < _IN_LINE_PX) & (directions @ directions.T > _SAME_WAY)
    near = np.abs(along).min(axis=2) < lengths_px(pieces) / 2 + _WIDEST_GAP_PX
    count, groups = connected_components(np.tril(in_line & near), directed=False)
    return np.array([_fitted(pieces[groups == group]) for group in range(count)]).reshape(-1, 2, 2)


def _fitted(pieces: Floats) -> Floats:
    if len(pieces) == 1:
        return pieces[0]
    points, weights = samples_of(pieces).reshape(-1, 2), np.repeat(lengths_px(pieces), len(_ALONG))
    middle = np.average(points, axis=0, weights=weights)
    direction = np.linalg.eigh(np.cov(points.T, aweights=weights))[1][:, 1]
    direction *= np.sign(direction @ (pieces[0, 1] - pieces[0, 0]))
    reach = (pieces - middle) @ direction
    return middle + np.outer([reach.min(), reach.max()], direction)
