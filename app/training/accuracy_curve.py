"""A classifier's learning curve, saved beside its weights as a file and as a picture."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from matplotlib.figure import Figure
from pydantic import BaseModel

from app.training.out_dir import replace_file


class Check(BaseModel, frozen=True):
    steps: int
    loss: float
    accuracy: float


class Curve(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    checks: tuple[Check, ...]


def save_with_curve(path: Path, weights: bytes, checks: Sequence[Check], title: str, checked_on: str) -> None:
    figure = Figure(figsize=(6.5, 6), layout="constrained")
    above, below = figure.subplots(2, 1, sharex=True)
    steps = [check.steps for check in checks]
    above.plot(steps, [check.loss for check in checks], ".-", color="tab:blue")
    above.set(title=title, ylabel="Training loss")
    below.plot(steps, [100 * check.accuracy for check in checks], ".-", color="black")
    below.set(xlabel="Steps", ylabel=f"{checked_on}: accuracy (%)")
    for axes in (above, below):
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=80)
    replace_file(path, weights)
    replace_file(path.with_suffix(".curve.json"), Curve(checks=tuple(checks)).model_dump_json().encode() + b"\n")
    replace_file(path.with_suffix(".curve.png"), picture.getvalue())
