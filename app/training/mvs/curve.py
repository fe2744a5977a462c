"""A run's learning curve: its file and its picture."""

import io
from typing import Literal, Self

import numpy as np
from matplotlib.figure import Figure
from pydantic import BaseModel

from app.geometry.arrays import Floats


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
        figure = Figure(figsize=(6.5, 6), layout="constrained")
        above, below = figure.subplots(2, 1, sharex=True)
        minutes = [check.minutes for check in self.checks]
        above.plot(minutes, [check.loss for check in self.checks], ".-", color="tab:blue")
        above.set(title=f"CDS-MVSNet ({self.checks[-1].steps:,} steps)", ylabel="Training loss")
        below.plot(minutes, [100 * check.median_error for check in self.checks], ".-", color="black")
        below.set(xlabel="Minutes", ylabel="Held-out median depth error (%)", ylim=(0, None))
        for axes in (above, below):
            axes.grid(alpha=0.3)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=80)
        return picture.getvalue()
