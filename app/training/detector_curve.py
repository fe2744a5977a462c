"""A detector's learning curve: its file and its picture."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from app.training.learning_curve import curve_png
from app.training.out_dir import replace_file


class Check(BaseModel, frozen=True):
    steps: int
    loss: float  # The mean since the last check.
    ap50: float  # On held-out pictures.


class Curve(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    checks: tuple[Check, ...]

    def write_beside(self, weights: Path, title: str) -> None:
        steps, losses = [check.steps for check in self.checks], [check.loss for check in self.checks]
        measure = "Held-out AP50", [check.ap50 for check in self.checks]
        replace_file(weights.with_suffix(".curve.json"), self.model_dump_json().encode() + b"\n")
        replace_file(weights.with_suffix(".curve.png"), curve_png(title, ("Steps", steps), losses, measure))
