"""Pictures with true depth, wherever they come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from app.geometry.arrays import Floats, Image


@dataclass(frozen=True, eq=False)
class Pair:
    name: str
    image: Image
    depth_m: Floats  # Of the picture's size, along the axis. 0 where unknown.
    is_metric: bool = True  # Else the depth is right up to a scale of its own.


Pairs = Sequence[Callable[[], Pair]]  # Each is read when it is called: a data set need not fit in memory.


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"  # Checks a run, and fits an ensemble.
    TEST = "test"


class Source(Protocol):
    """Its `str` tells it from any other."""

    def pairs(self, split: Split) -> Pairs:
        """Raises BadInput if there are none."""


def spread(pairs: Pairs, most: int) -> Pairs:
    """At most so many, evenly from first to last."""
    count = min(most, len(pairs))
    return [pairs[number * len(pairs) // count] for number in range(count)]
