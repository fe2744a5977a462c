"""Keyframes, the edges between them, and the update that improves both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor

from app.geometry.arrays import Floats
from app.networks.droid.bundle import PoseDamping, Problem, bundle_step
from app.networks.droid.operator import Operator, Question
from app.networks.droid.projection import Grid, lengths

SETTLED_PX = 0.005  # Updates stop early once they move the matches by less.
ITERATIONS = 2  # Of the adjustment, in each update.
AGREES_PX, SURE_WEIGHT = 0.75, 0.05
_EDGES_AT_ONCE = 48
_LEAST_PARALLAX_PX = 1.0


@dataclass(eq=False)
class Node:
    """A keyframe, or a frame that is being placed."""

    index: int
    name: str
    encoded: Any  # The operator's, and None while it is not needed.
    camera_from_map: Floats
    inverse_depths: Tensor
    damping: Tensor = field(init=False)
    stiffness: Tensor = field(init=False)
    is_measured: Tensor = field(init=False)  # For each pixel: a sure match with parallax bears its depth out.
    partners: set[int] = field(default_factory=set)  # Earlier keyframes that it has had an edge to.
    scale: float = 1.0  # Grows as the back end stretches the map here.

    def __post_init__(self) -> None:
        self.damping = self.stiffness = torch.ones_like(self.inverse_depths)
        self.is_measured = torch.zeros_like(self.inverse_depths, dtype=torch.bool)

    def usual_inverse_depth(self) -> float:
        measured = self.inverse_depths[self.is_measured]
        return float((measured if len(measured) else self.inverse_depths).median())


@dataclass(eq=False)
class Edge:
    source: Node
    target: Node
    state: Any = None
    goals_px: Tensor = field(init=False)  # These two come with the first revision.
    weights: Tensor = field(init=False)

    @property
    def ends(self) -> tuple[int, int]:
        return self.source.index, self.target.index


class Updater:
    def __init__(self, grid: Grid, operator: Operator) -> None:
        self.grid, self.operator = grid, operator

    def settle(
        self, active: Sequence[Edge], resting: Sequence[Edge], first_free: int, damping: PoseDamping, updates: int
    ) -> None:
        """Updates, and then marks the measured depths. `resting` edges count with the goals that they have."""
        for _ in range(updates if active else 0):
            if self.update(active, resting, first_free, damping) < SETTLED_PX:
                break
        sources = {edge.source for edge in active}
        for edges in _batches([*active, *(edge for edge in resting if edge.source in sources)]):
            self._mark_measured(edges)

    def update(self, active: Sequence[Edge], resting: Sequence[Edge], first_free: int, damping: PoseDamping) -> float:
        """Gives about how many pixels it moved the matches."""
        for edges in _batches(active):
            for source, depth_damping in zip(_by_source(edges), self.revise(edges), strict=True):
                source.damping = depth_damping.clone()
        return self.adjust([*active, *resting], first_free, damping)

    def revise(self, edges: Sequence[Edge]) -> Tensor:
        """Asks the operator for new goals and weights. Gives the damping of each source's depths."""
        matches_px = self.grid.matches_px(*_geometry(edges))
        last_px = [
            match if edge.state is None else edge.goals_px for edge, match in zip(edges, matches_px, strict=True)
        ]
        answer = self.operator.answer(
            Question(
                [edge.source.encoded for edge in edges],
                [edge.target.encoded for edge in edges],
                list(_by_source(edges).values()),
                [edge.state for edge in edges],
                matches_px,
                torch.cat([matches_px - self.grid.pixels, torch.stack(last_px) - matches_px], 1),
            )
        )
        is_sound = (answer.corrections_px + answer.weights).isfinite()  # Half precision may overflow.
        goals_px, weights = matches_px + answer.corrections_px.where(is_sound, 0), answer.weights.where(is_sound, 0)
        for edge, *revised in zip(edges, goals_px, weights, answer.states, strict=True):
            edge.goals_px, edge.weights, edge.state = revised
        return answer.damping.nan_to_num(1.0)

    def _misses_px(self, edges: Sequence[Edge]) -> Tensor:
        """Edges x pixels: how far the poses and depths leave each match from its goal."""
        return lengths(torch.stack([edge.goals_px for edge in edges]) - self.grid.matches_px(*_geometry(edges)))

    def mean_miss_px(self, edges: Sequence[Edge]) -> float:
        """A match that does not agree counts as one that just fails to."""
        total = weight = 0.0
        for some in _batches(edges):
            weights, misses_px = _pixel_weights(some), self._misses_px(some).clamp(max=AGREES_PX)
            total, weight = total + float((weights * misses_px).sum()), weight + float(weights.sum())
        return total / weight if weight else 0.0

    def adjust(
        self, edges: Sequence[Edge], first_free: int, damping: PoseDamping, iterations: int = ITERATIONS
    ) -> float:
        """Towards the goals that the edges have. Gives about how many pixels it moved the matches."""
        edges = sorted(edges, key=lambda edge: edge.ends)
        nodes = sorted({node for edge in edges for node in (edge.source, edge.target)}, key=lambda node: node.index)
        indices = np.array([node.index for node in nodes])
        sources, targets = np.searchsorted(indices, [edge.ends for edge in edges]).T
        problem = Problem(
            sources,
            targets,
            *goals_and_weights(edges),
            torch.stack([node.damping for node in nodes]),
            indices >= first_free,
            damping,
        )
        poses = np.array([node.camera_from_map for node in nodes])
        inverse_depths, moved_px = torch.stack([node.inverse_depths for node in nodes]), 0.0
        for _ in range(iterations):
            step = bundle_step(self.grid, problem, poses, inverse_depths)
            poses, inverse_depths, moved_px = step.poses, step.inverse_depths, moved_px + step.shift_px
            if step.shift_px < SETTLED_PX:
                break
        for row, node in enumerate(nodes):  # Copies, since a view would keep the whole batch in memory.
            node.camera_from_map = poses[row].copy()
            node.inverse_depths, node.stiffness = inverse_depths[row].clone(), step.stiffness[row].clone()
        return moved_px

    def _mark_measured(self, edges: Sequence[Edge]) -> None:
        is_sure, agrees = _pixel_weights(edges) > SURE_WEIGHT, self._misses_px(edges) < AGREES_PX
        is_wide = self.grid.parallax_px(*_geometry(edges)) > _LEAST_PARALLAX_PX
        counts = _by_source(edges)
        votes = torch.stack([is_sure & agrees & is_wide, is_sure & ~agrees], 1).split(list(counts.values()))
        for source, own in zip(counts, votes, strict=True):
            in_favour, against = own.sum(0)
            source.is_measured = in_favour > against


def link(source: Node, target: Node) -> Edge:
    if target.index < source.index:
        source.partners.add(target.index)
    return Edge(source, target)


def goals_and_weights(edges: Sequence[Edge]) -> tuple[Tensor, Tensor]:
    return torch.stack([edge.goals_px for edge in edges]), torch.stack([edge.weights for edge in edges])


def _pixel_weights(edges: Sequence[Edge]) -> Tensor:
    return torch.stack([edge.weights for edge in edges]).mean(1)


def _geometry(edges: Sequence[Edge]) -> tuple[Floats, Tensor]:
    poses = np.array([(edge.source.camera_from_map, edge.target.camera_from_map) for edge in edges])
    return poses[:, 1] @ np.linalg.inv(poses[:, 0]), torch.stack([edge.source.inverse_depths for edge in edges])


def _by_source(edges: Sequence[Edge]) -> dict[Node, int]:
    return {source: len(list(own)) for source, own in groupby(edges, key=lambda edge: edge.source)}


def _batches(edges: Sequence[Edge]) -> Iterator[list[Edge]]:
    """The edges that leave one frame stay together, since the operator pools them."""
    batch: list[Edge] = []
    for _, group in groupby(sorted(edges, key=lambda edge: edge.ends), key=lambda edge: edge.source):
        own = list(group)
        if batch and len(batch) + len(own) > _EDGES_AT_ONCE:
            yield batch
            batch = []
        batch += own
    if batch:
        yield batch
