"""A run's learning curve: its file and its picture."""

from typing import Literal

from pydantic import BaseModel

from app.training.learning_curve import curve_png


class Check(BaseModel, frozen=True):
    steps: int
    loss: float  # The mean since the last check.
    ap50: float  # On whole renders of held-out scenes and designs.


class Curve(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    checks: tuple[Check, ...]

    def to_png(self) -> bytes:
        steps, losses = [check.steps for check in self.checks], [check.loss for check in self.checks]
        measure = "Held-out AP50", [check.ap50 for check in self.checks]
        return curve_png("Drone detector", ("Steps", steps), losses, measure)
