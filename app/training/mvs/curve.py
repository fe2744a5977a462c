"""A run's learning curve: its file and its picture."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from app.geometry.arrays import Floats
from app.training.learning_curve import curve_png


class Check(BaseModel, frozen=True):
    minutes: float
    steps: int
    loss: float  # The mean since the last check.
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


class Curve(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    checks: tuple[Check, ...]

    def to_png(self) -> bytes:
        return curve_png(
            f"CDS-MVSNet ({self.checks[-1].steps:,} steps)",
            ("Minutes", [check.minutes for check in self.checks]),
            [check.loss for check in self.checks],
            ("Held-out median depth error (%)", [100 * check.median_error for check in self.checks]),
        )
