"""Boxes round drones, and the choice among those that overlap."""

from typing import NamedTuple

import numpy as np

from app.geometry.arrays import Floats

SURE = 0.6  # The score from which a flight heeds a box.
_MOST_BOXES, _MOST_CANDIDATES = 100, 1000
_SAME_OVERLAP = 0.45  # Intersection over union.
PART_OVERLAP = 0.75  # Intersection over the smaller box.


class Box(NamedTuple):
    """In pixels from the picture's top left corner."""

    x0: float
    y0: float
    x1: float
    y1: float
    score: float = 1.0

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.y1 - self.y0)


def overlaps(box: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Each intersection over the union, and over the smaller box. A row starts with x0, y0, x1, y1."""
    shared = np.maximum(np.minimum(box[2:4], others[:, 2:4]) - np.maximum(box[:2], others[:, :2]), 0).prod(axis=1)
    area, areas = (box[2:4] - box[:2]).prod(), (others[:, 2:4] - others[:, :2]).prod(axis=1)
    return shared / (area + areas - shared), shared / np.minimum(area, areas)


def best_boxes(candidates: Floats, width: int, height: int) -> list[Box]:
    """Of rows as in `Box`: cut to the picture, without any that repeats a better one, is part of it or holds it."""
    rows = candidates[np.isfinite(candidates).all(axis=1)].astype(float)
    rows[:, :4] = rows[:, :4].clip(0, (width, height, width, height))
    rows = rows[(rows[:, 2:4] - rows[:, :2] >= 1).all(axis=1)]
    rows = rows[np.argsort(-rows[:, 4], kind="stable")[:_MOST_CANDIDATES]]
    kept: list[Box] = []
    while len(rows) and len(kept) < _MOST_BOXES:
        kept.append(Box(*rows[0].tolist()))
        of_union, of_smaller = overlaps(rows[0], rows)
        rows = rows[(of_union < _SAME_OVERLAP) & (of_smaller < PART_OVERLAP)]
    return kept
