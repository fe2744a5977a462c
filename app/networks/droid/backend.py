"""The back end: links all keyframes afresh and adjusts them together, which closes loops."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from app.networks.droid.bundle import GLOBAL
from app.networks.droid.graph import Node, Updater
from app.networks.droid.options import DroidOptions
from app.networks.droid.proximity import Reach, proximity_edges

_PASSES = (7, 12)  # Updates. The second pass links what the first has brought together.
_EDGES_PER_KEYFRAME = 16
_OVERLAP = 4  # Keyframes of the stretch before, which hold the next one's place and scale.


def adjust_all(updater: Updater, nodes: Sequence[Node], options: DroidOptions, encode: Callable[[Node], Any]) -> float:
    """A stretch at a time, so that memory is bounded. Gives the mean miss of the matches, in pixels of the grid."""
    misses_px = []
    for first in range(0, max(len(nodes) - _OVERLAP, 1), options.back_keyframes - _OVERLAP):
        stretch, later = nodes[first : first + options.back_keyframes], nodes[first + options.back_keyframes :]
        last = stretch[-1]
        map_from_last, old_scale, held = np.linalg.inv(last.camera_from_map), last.scale, [n.encoded for n in stretch]
        for node in stretch:
            node.encoded = encode(node) if node.encoded is None else node.encoded
        for updates in _PASSES:
            miss_px = _adjust(updater, stretch, first + (_OVERLAP if first else 1), options, updates)
        misses_px.append(miss_px)
        for node, encoded in zip(stretch, held, strict=True):
            node.encoded = encoded
        for node in later:  # They follow the last one.
            node.camera_from_map = node.camera_from_map @ map_from_last
            _grow(node, last.scale / old_scale)
            node.camera_from_map = node.camera_from_map @ last.camera_from_map
    return float(np.mean(misses_px))


def _adjust(updater: Updater, nodes: Sequence[Node], first_free: int, options: DroidOptions, updates: int) -> float:
    unit = float(np.median([node.usual_inverse_depth() for node in nodes]))  # The damping suits depths of about 1.
    for node in nodes:
        _grow(node, unit)
    before = [node.inverse_depths for node in nodes]
    reach = Reach(options.back_distance_px, 3, min(_EDGES_PER_KEYFRAME * len(nodes), options.back_edges))
    edges = proximity_edges(updater.grid, nodes, len(nodes), reach)
    updater.settle(edges, (), first_free, GLOBAL, updates)
    miss_px = updater.mean_miss_px(edges)
    for node, old in zip(nodes, before, strict=True):
        if node.is_measured.any():
            node.scale *= float((old / node.inverse_depths)[node.is_measured].median())
        _grow(node, 1 / unit)
    return miss_px


def _grow(node: Node, factor: float) -> None:
    """About the map's origin."""
    node.camera_from_map = node.camera_from_map.copy()
    node.camera_from_map[:3, 3] *= factor
    node.inverse_depths, node.stiffness = node.inverse_depths / factor, node.stiffness * factor**2
    node.scale *= factor
