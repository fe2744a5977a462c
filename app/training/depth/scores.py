"""The paper's five measures of a depth estimate, on a set of pairs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from pydantic import BaseModel

from app.errors import BadInput
from app.geometry.arrays import Floats, Image
from app.networks.mono.ensemble import Points
from app.training.depth.pairs import Pairs
from app.training.depth.points import even_points

Estimator = Callable[[Image, Points | None], Floats | None]
USUAL_POINTS = 200
_CROP = (45 / 480, 471 / 480), (41 / 640, 601 / 640)  # Eigen's, of NYU's rows and columns.


class Scores(BaseModel, frozen=True):
    """Means over the pixels whose depth is known. Every picture counts the same, whatever its size."""

    pictures: int
    rmse_m: float
    rel: float
    deltas: tuple[float, float, float]  # The shares within a factor of 1.25, of 1.25² and of 1.25³.

    @classmethod
    def of(cls, means: Floats) -> Self:
        """From each picture's `_pixel_means`."""
        squared, rel, *deltas = np.mean(means, axis=0).tolist()
        return cls(pictures=len(means), rmse_m=squared**0.5, rel=rel, deltas=(deltas[0], deltas[1], deltas[2]))

    def __str__(self) -> str:
        deltas = ", ".join(f"delta{power} {share:.3f}" for power, share in enumerate(self.deltas, start=1))
        return f"RMSE {self.rmse_m:.3f} m, REL {self.rel:.3f}, {deltas}"


def _pixel_means(estimate_m: Floats, truth_m: Floats) -> list[Floats]:
    errors_m, factors = estimate_m - truth_m, np.maximum(estimate_m / truth_m, truth_m / estimate_m)
    measures = errors_m**2, np.abs(errors_m) / truth_m, *(factors < 1.25**power for power in (1, 2, 3))
    return [np.asarray(measure, float).mean(axis=-1) for measure in measures]


@dataclass(frozen=True)
class Trial:
    """How pairs are put to an estimator. It draws the same points for each."""

    points: int = 0  # Drawn evenly from the true depth.
    align: bool = False  # Whether each estimate is scaled to have the truth's median.
    crop: bool = False  # Whether to leave out the border.

    @classmethod
    def usual(cls, pairs: Pairs, *, sparse: bool) -> Self:
        return cls(USUAL_POINTS if sparse else 0, align=not pairs[0]().is_metric)

    def score(self, estimator: Estimator, pairs: Pairs) -> Scores:
        return self.score_each(estimator, pairs)[0]

    def score_each(self, estimator: Estimator, pairs: Pairs) -> list[Scores]:
        """Of an estimator that stacks several estimates."""
        means = np.array([_pixel_means(*picture) for picture in self.depths(estimator, pairs)])
        return [Scores.of(each) for each in means.transpose(2, 0, 1)]

    def depths(self, estimator: Estimator, pairs: Pairs) -> Iterator[tuple[Floats, Floats]]:
        """Each picture's stack of estimates, and its truth, where that is known."""
        rng, is_empty = np.random.default_rng(0), True
        for pair in (read() for read in pairs):
            if not (pair.is_metric or self.align):
                raise BadInput(f"The depth of {pair.name} has 8 bits, and so no known scale. Score with --align.")
            truth_m = _cropped(pair.depth_m) if self.crop else pair.depth_m
            known = truth_m > 0
            estimates_m = estimator(pair.image, even_points(truth_m, self.points, rng) if self.points else None)
            if estimates_m is None or not known.any():
                continue
            stack = estimates_m.reshape(-1, *estimates_m.shape[-2:])
            stack = np.array([cv2.resize(each, truth_m.shape[::-1])[known] for each in stack])
            if self.align:
                stack *= np.median(truth_m[known]) / np.median(stack, axis=1, keepdims=True)
            is_empty = False
            yield stack, truth_m[known]
        if is_empty:
            raise BadInput("No picture has enough true depth to score. Check the depth files, and --points.")


def _cropped(depth_m: Floats) -> Floats:
    (top, bottom), (left, right) = np.round(np.multiply(_CROP, np.array(depth_m.shape)[:, None])).astype(int)
    cropped = np.zeros_like(depth_m)
    cropped[top:bottom, left:right] = depth_m[top:bottom, left:right]
    return cropped
