"""The first map's shape. Over a short way, near and far can swap and a turn stand in for the move, at little cost."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from app.geometry.arrays import Floats
from app.networks.droid.bundle import LOCAL
from app.networks.droid.graph import Edge, Node, Updater

_ITERATIONS = 12


def choose_relief(updater: Updater, nodes: Sequence[Node], edges: Sequence[Edge]) -> None:
    """Adjusts again from the mirror image and from four slopes, with the same goals, and keeps the best fit."""
    size = updater.grid.camera
    across, down = updater.grid.pixels[0] / size.width, updater.grid.pixels[1] / size.height
    mirrored = [(2 - node.inverse_depths / node.usual_inverse_depth()).clamp(min=0.1) for node in nodes]
    slopes = [[0.1 + 1.8 * share] * len(nodes) for share in (down, 1 - down, across, 1 - across)]
    fits = [_fit(updater, nodes, edges)]
    for start in (mirrored, *slopes):
        for node, inverse_depths in zip(nodes, start, strict=True):
            node.camera_from_map, node.inverse_depths = np.eye(4), inverse_depths
        fits.append(_fit(updater, nodes, edges))
    for node, state in zip(nodes, min(fits, key=lambda fit: fit[0])[1], strict=True):
        node.camera_from_map, node.inverse_depths = state


def _fit(updater: Updater, nodes: Sequence[Node], edges: Sequence[Edge]) -> tuple[float, list[tuple[Floats, Tensor]]]:
    updater.adjust(edges, 1, LOCAL, _ITERATIONS)
    return updater.mean_miss_px(edges), [(node.camera_from_map, node.inverse_depths) for node in nodes]
