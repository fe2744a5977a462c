"""What the geometry asks of the network. Pixels are those of the grid, an eighth of the picture's size, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from torch import Tensor

from app.geometry.arrays import Image


@dataclass(frozen=True, eq=False)
class Question:
    """About some edges, each from a source frame to a target frame. The edges that leave one frame lie together."""

    sources: Sequence[Any]  # As `encode` gave them.
    targets: Sequence[Any]
    edge_counts: list[int]  # For each source frame.
    states: Sequence[Any]  # From the edge's last answer, or None.
    matches_px: Tensor  # Edges x 2 x pixels: where the present poses and depths put each of the source's pixels.
    motion_px: Tensor  # Edges x 4 x pixels: the flow to there, and from there to the edge's last goals.


@dataclass(frozen=True, eq=False)
class Answer:
    corrections_px: Tensor  # Edges x 2 x pixels, to add to the matches.
    weights: Tensor  # The same shape, from 0 to 1.
    damping: Tensor  # Source frames x pixels: how firmly each inverse depth stays where it is.
    states: Sequence[Any]


class Operator(Protocol):
    def encode(self, name: str, picture: Image) -> Any:
        """Whatever `answer` needs of a frame. The picture is undistorted, and its sides are multiples of 8."""

    def answer(self, question: Question) -> Answer: ...
