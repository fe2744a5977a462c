"""A point of the learning curve: how well the weights do on held-out scenes."""

from typing import Self

import numpy as np

from app.geometry.arrays import Floats
from app.training.learning_curve import Check


class MvsCheck(Check, frozen=True):
    minutes: float
    median_error: float  # Of depth, relative, on the held-out scenes.
    share_within_1_percent: float

    @classmethod
    def of(cls, minutes: float, steps: int, loss: float, errors: Floats) -> Self:
        return cls(
            minutes=round(minutes, 2),
            steps=steps,
            loss=round(loss, 3),
            median_error=round(float(np.median(errors)), 6),
            share_within_1_percent=round(float(np.mean(errors < 0.01)), 4),
        )

    def describe(self) -> str:
        return (
            f"minute {self.minutes:3.0f}, step {self.steps:>7,}: median depth error {100 * self.median_error:.2f} % "
            f"on held-out scenes, {100 * self.share_within_1_percent:.0f} % of pixels within 1 %"
        )
