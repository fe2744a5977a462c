"""Runs our own network at several scales, since it knows drones of 10 to 128 pixels only."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image
from app.perception.drones_boxes import PART_OVERLAP, Box, best_boxes, overlaps

COARSEST_PX = 128  # A drone that fills the picture is then of a size that the network knows.
_WIDEST_STEP = 2.5  # Between two scales.
_GRAIN_PX = 16  # The network's coarsest cell.
_SMALL_PX = 40  # On a coarser scale, a box under this is left to the finer one, which sees it better.
_WHOLE_SCORE, _LARGEST_PART = 0.65, 0.6  # As shares of the part's score, and of the whole's area.


class PyramidDetector:
    def __init__(self, look: Callable[[Image, float], list[Floats]], least_score: float, side_px: int) -> None:
        self._look, self._least_score, self._side_px = look, least_score, side_px

    def detect(self, images: Sequence[Image]) -> list[list[Box]]:
        batches: defaultdict[tuple[int, ...], list[tuple[int, int, Image]]] = defaultdict(list)
        for index, image in enumerate(images):
            for level, picture in enumerate(self._levels(image)):
                batches[picture.shape].append((index, level, picture))
        candidates: list[dict[int, Floats]] = [{} for _ in images]  # By level.
        for (height, width, _), batch in batches.items():
            found = self._look(np.stack([picture for *_, picture in batch]), self._least_score)
            for (index, level, _), rows in zip(batch, found, strict=True):
                large = (rows[:, 2:4] - rows[:, :2]).max(axis=1) >= (_SMALL_PX if level else 0)
                across, down = images[index].shape[1] / width, images[index].shape[0] / height
                candidates[index][level] = rows[large] * (across, down, across, down, 1)
        return [
            best_boxes(reduce(_joined, map(rows.__getitem__, sorted(rows))), image.shape[1], image.shape[0])
            for rows, image in zip(candidates, images, strict=True)
        ]

    def _levels(self, image: Image) -> list[Image]:
        """From the finest."""
        longest_px = max(image.shape[:2])
        finest_px = max(min(self._side_px, longest_px), COARSEST_PX)
        levels, picture = [], image
        for side_px in np.geomspace(
            finest_px, COARSEST_PX, 1 + math.ceil(math.log(finest_px / COARSEST_PX, _WIDEST_STEP) - 1e-9)
        ):
            size = [_GRAIN_PX * max(round(px * side_px / longest_px / _GRAIN_PX), 1) for px in image.shape[1::-1]]
            picture = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
            levels.append(picture)
        return levels


def _joined(finer: Floats, coarser: Floats) -> Floats:
    """At a fine scale the middle of a large drone looks like a whole one, and may score higher than the whole does."""
    for whole in coarser:
        of_union, of_smaller = overlaps(whole, finer)
        is_part = (
            (of_smaller > PART_OVERLAP) & (of_union < _LARGEST_PART) & (finer[:, 2] - finer[:, 0] < whole[2] - whole[0])
        )
        finer = finer[~(is_part & (whole[4] > _WHOLE_SCORE * finer[:, 4]))]
    return np.concatenate([finer, coarser])
