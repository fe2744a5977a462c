"""Which keyframes to link: neighbours in time, and those that see nearly the same."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from app.geometry.arrays import Floats
from app.networks.droid.graph import Edge, Node, link
from app.networks.droid.projection import Grid

_NEIGHBOURS = 3
_MOST_PARTNERS = 24  # Eliminating a frame's depths costs the square of its edges.


@dataclass(frozen=True)
class Reach:
    distance_px: float
    spacing: int  # An edge stands for those whose ends lie within so many keyframes of its own.
    most_edges: int


def proximity_edges(
    grid: Grid, nodes: Sequence[Node], newest: int, reach: Reach, known: Collection[Edge] = ()
) -> list[Edge]:
    """Edges both ways between the `newest` few of these consecutive keyframes and any, less those that are `known`."""
    first, offset = max(len(nodes) - newest, 0), nodes[0].index
    taken = {(edge.source.index - offset, edge.target.index - offset) for edge in known}
    pairs = [(late, early) for late in range(first, len(nodes)) for early in range(max(late - _NEIGHBOURS, 0), late)]
    covered = {near for pair in taken for near in _around(*pair, reach.spacing)}
    partners = Counter(end for pair in pairs for end in pair)
    distances_px = _distances_px(grid, nodes, first)
    close = np.argwhere(distances_px <= reach.distance_px)
    for late, early in close[np.argsort(distances_px[tuple(close.T)], kind="stable")].tolist():
        if 2 * len(pairs) + 2 > reach.most_edges:
            break
        if (late, early) not in covered and max(partners[late], partners[early]) < _MOST_PARTNERS:
            pairs.append((late, early))
            partners.update((late, early))
            covered.update(_around(late, early, reach.spacing))
    return [
        link(nodes[one], nodes[other])
        for pair in pairs
        for one, other in (pair, pair[::-1])
        if (one, other) not in taken
    ]


def _around(late: int, early: int, spacing: int) -> list[tuple[int, int]]:
    span = max(min(abs(late - early) - 2, spacing), 0)
    steps = range(-span, span + 1)
    return [(late + one, early + other) for one in steps for other in steps if abs(one) + abs(other) <= span]


def _distances_px(grid: Grid, nodes: Sequence[Node], first: int) -> Floats:
    """Later by earlier keyframe, as the mean of both ways. Infinite where the pair is no candidate."""
    poses = np.array([node.camera_from_map for node in nodes])
    inverses, inverse_depths = np.linalg.inv(poses), torch.stack([node.inverse_depths for node in nodes])
    distances_px = np.full((len(nodes), len(nodes)), np.inf)
    for late in range(max(first, _NEIGHBOURS + 1), len(nodes)):
        count = late - _NEIGHBOURS
        there = grid.distances_px(poses[:count] @ inverses[late], inverse_depths[late].expand(count, -1))
        back = grid.distances_px(poses[late] @ inverses[:count], inverse_depths[:count])
        distances_px[late, :count] = ((there + back) / 2).cpu().numpy()
    return distances_px
