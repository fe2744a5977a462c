"""A classifier's learning curve, saved beside its weights as a file and as a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from app.training.learning_curve import curve_png
from app.training.out_dir import replace_file


class Check(BaseModel, frozen=True):
    steps: int
    loss: float
    accuracy: float


class Curve(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    checks: tuple[Check, ...]


def save_with_curve(path: Path, weights: bytes, checks: Sequence[Check], title: str, checked_on: str) -> None:
    steps, losses, right_pct = zip(*((each.steps, each.loss, 100 * each.accuracy) for each in checks), strict=True)
    picture = curve_png(title, ("Steps", steps), losses, (f"{checked_on}: accuracy (%)", right_pct))
    replace_file(path, weights)
    replace_file(path.with_suffix(".curve.json"), Curve(checks=tuple(checks)).model_dump_json().encode() + b"\n")
    replace_file(path.with_suffix(".curve.png"), picture)
